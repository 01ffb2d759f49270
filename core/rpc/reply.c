#include "core/rpc/reply.h"

#include "core/json/scan.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define METHOD_NOT_FOUND "-32601"

static bool same_id(struct rw_span asked, struct rw_span answered)
{
    if (!rw_scan_is_given(asked) || !rw_scan_is_given(answered))
        return rw_scan_is_given(asked) == rw_scan_is_given(answered);
    if (asked.length == answered.length && memcmp(asked.data, answered.data, asked.length) == 0)
        return true;
    /* A client may spell the same string or number another way. */
    if (!strchr("\"0", rw_scan_type(asked)) || rw_scan_type(answered) != rw_scan_type(asked))
        return false;
    RW_AUTO_JSON cJSON *a = cJSON_ParseWithLength(asked.data, asked.length);
    RW_AUTO_JSON cJSON *b = cJSON_ParseWithLength(answered.data, answered.length);
    if (!cJSON_IsNumber(a))
        return cJSON_Compare(a, b, true);
    /* cJSON_Compare() has a tolerance, within which infinity equals any number. */
    double number = cJSON_GetNumberValue(a);
    return fabs(number) < RW_JSON_MAX_EXACT && number == cJSON_GetNumberValue(b);
}

static enum rw_call_outcome refuse(const char *fact, struct rw_span quoted,
                                   enum rw_call_outcome outcome, struct rw_error *err)
{
    RW_AUTO_FREE char *quote = rw_excerpt(quoted, 300);
    /* A plugin's `rpc` service can report these two only by the error's code. */
    int code = outcome == RW_CALL_UNKNOWN_METHOD ? ENOSYS
               : outcome == RW_CALL_ERROR_REPLY  ? EREMOTEIO
                                                 : EPROTO;
    return rw_fail_as(outcome, err, code, "%s%s%s", fact, *quote ? ": " : "", quote);
}

/* Everything but the outcome: the status, the form and the id. */
static enum rw_call_outcome check_envelope(const struct rw_reply *reply, struct rw_span id,
                                           struct rw_error *err)
{
    struct rw_span body = rw_span_trim(reply->body);
    if (reply->http_status != 200) {
        bool refused = reply->http_status == 401 || reply->http_status == 403;
        RW_AUTO_FREE char *fact = rw_format("HTTP status %d%s", reply->http_status,
                                            refused ? " (is the JWT secret the client's?)" : "");
        return refuse(fact, body, RW_CALL_MALFORMED, err);
    }
    if (!body.length)
        return rw_fail_as(RW_CALL_MALFORMED, err, EPROTO, "the answer is empty");
    if (rw_scan_check(body, err) < 0)
        return rw_wrap_as(RW_CALL_MALFORMED, err, "the answer");
    if (rw_scan_type(body) != '{')
        return refuse("the answer is not a JSON object", body, RW_CALL_MALFORMED, err);
    /* An error about a request that could not be read has no id. */
    struct rw_span answered = rw_scan_member(body, "id");
    if (!same_id(id, answered) &&
        (rw_scan_is_given(answered) || !rw_scan_is_given(rw_scan_member(body, "error"))))
        return refuse("the answer has another request's id", body, RW_CALL_MALFORMED, err);
    return 0;
}

enum rw_call_outcome rw_reply_result(const struct rw_reply *reply, struct rw_span id,
                                     struct rw_span *result, struct rw_error *err)
{
    if (check_envelope(reply, id, err) < 0)
        return RW_CALL_MALFORMED;
    struct rw_span error = rw_scan_member(reply->body, "error");
    if (rw_scan_is_given(error)) {
        bool unknown = rw_span_is(rw_scan_member(error, "code"), METHOD_NOT_FOUND);
        return refuse("the client answered with an error", error,
                      unknown ? RW_CALL_UNKNOWN_METHOD : RW_CALL_ERROR_REPLY, err);
    }
    *result = rw_scan_member(reply->body, "result");
    return result->data ? 0
                        : refuse("the answer has no result", reply->body, RW_CALL_MALFORMED, err);
}

static enum rw_call_outcome refuse_status(struct rw_span status, const char *instead,
                                          struct rw_error *err)
{
    struct rw_span word = rw_scan_inside(rw_scan_member(status, "status"));
    if (!word.length)
        return refuse("the answer has no status", status, RW_CALL_MALFORMED, err);
    RW_AUTO_FREE char *name = rw_excerpt(word, 40);
    RW_AUTO_FREE char *fact = rw_format("the client answered %s%s", name, instead);
    struct rw_span why = rw_scan_member(status, "validationError");
    RW_AUTO_FREE char *text = rw_scan_string(why);
    if (text || !rw_scan_is_given(why))
        why = rw_span_of(text);
    return refuse(fact, why, rw_span_is(word, "SYNCING") ? RW_CALL_SYNCING : RW_CALL_REJECTED, err);
}

static bool has_status(struct rw_span status, const char *word)
{
    return rw_span_is(rw_scan_inside(rw_scan_member(status, "status")), word);
}

/* A call that we do not know may still have carried a block. Other calls have a `status` too, as a
 * receipt does, so only the Engine API's words for a block that was not accepted count. */
static enum rw_call_outcome judge_unknown_call(struct rw_span result, struct rw_error *err)
{
    struct rw_span nested = rw_scan_member(result, "payloadStatus");
    struct rw_span status = nested.data ? nested : result;
    RW_AUTO_FREE char *word = rw_scan_string(rw_scan_member(status, "status"));
    if (word && !rw_streq(word, "VALID") &&
        (nested.data || rw_scan_member(status, "latestValidHash").data ||
         rw_starts_with(word, "INVALID") || rw_streq(word, "SYNCING") ||
         rw_streq(word, "ACCEPTED")))
        return refuse_status(status, "", err);
    return 0;
}

enum rw_call_outcome rw_reply_judge(const struct rw_reply *reply, const struct rw_request *request,
                                    struct rw_error *err)
{
    struct rw_span status;
    enum rw_call_outcome outcome = rw_reply_result(reply, request->id, &status, err);
    if (outcome < 0)
        return outcome;
    if (request->kind == RW_REQUEST_FORKCHOICE)
        status = rw_scan_member(status, "payloadStatus");
    if (request->kind == RW_REQUEST_OTHER)
        return judge_unknown_call(status, err);
    if (!has_status(status, "VALID"))
        return refuse_status(status, "", err);
    /* Otherwise the time is not that of this block. */
    char valid[RW_HASH_SIZE];
    rw_hash_from_json(rw_scan_member(status, "latestValidHash"), valid);
    if (request->kind == RW_REQUEST_PAYLOAD && *valid && *request->block_hash &&
        !rw_streq(valid, request->block_hash))
        return refuse("the client answered VALID for another block", status, RW_CALL_REJECTED, err);
    return 0;
}

enum rw_call_outcome rw_reply_judge_rejection(const struct rw_reply *reply,
                                              const struct rw_request *request,
                                              const int64_t *error_code, struct rw_error *err)
{
    if (error_code) {
        if (check_envelope(reply, request->id, err) < 0)
            return RW_CALL_MALFORMED;
        RW_AUTO_FREE char *code = rw_format("%" PRId64, *error_code);
        if (rw_span_is(rw_scan_member(rw_scan_member(reply->body, "error"), "code"), code))
            return 0;
        RW_AUTO_FREE char *fact = rw_format("the fixture expects the error %s", code);
        return refuse(fact, reply->body, RW_CALL_REJECTED, err);
    }
    struct rw_span status;
    enum rw_call_outcome outcome = rw_reply_result(reply, request->id, &status, err);
    if (outcome < 0)
        return outcome;
    /* Only the first version of the call has a status of its own for a wrong hash. */
    if (rw_streq(request->method, "engine_newPayloadV1") &&
        has_status(status, "INVALID_BLOCK_HASH"))
        return 0;
    if (!has_status(status, "INVALID"))
        return refuse_status(status, " where the fixture expects INVALID", err);
    char last_valid[RW_HASH_SIZE];
    rw_hash_from_json(rw_scan_member(status, "latestValidHash"), last_valid);
    /* The zero hash stands for a parent with proof of work, as a genesis with a difficulty is. */
    if (*last_valid && !rw_streq(last_valid, request->parent_hash) &&
        !rw_streq(last_valid, RW_ZERO_HASH))
        return rw_fail_as(RW_CALL_REJECTED, err, EPROTO,
                          "INVALID as expected, but latestValidHash is %s, not the parent",
                          last_valid);
    return 0;
}
