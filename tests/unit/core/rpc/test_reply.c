#include "core/base/strv.h"
#include "core/rpc/jwt.h"
#include "core/rpc/reply.h"
#include "core/rpc/response.h"
#include "tests/unit/support/scratch.h"

#include <criterion/criterion.h>
#include <string.h>

static struct rw_error err;

static struct rw_request payload(void)
{
    struct rw_request request;
    assert_ok(rw_request_scan(
        rw_span_of(
            "{\"params\":[{\"transactions\":[\"gasUsed\"],\"withdrawals\":[{\"gasUsed\":"
            "\"0x1\"}],\"gasUsed\":\"0x5208\",\"blockHash\":\"0xAB\",\"parentHash\":\"0xaa\","
            "\"blockNumber\":\"0x10\"}],\"id\":7,\"method\":\"engine_newPayloadV4\"}"),
        &request, &err));
    return request;
}

static int judge(int status, const char *body)
{
    struct rw_request request = payload();
    return rw_reply_judge(&(struct rw_reply){status, rw_span_of(body), 1}, &request, &err);
}

static int judge_rejection(const char *body, const int64_t *code)
{
    struct rw_request request = payload();
    return rw_reply_judge_rejection(&(struct rw_reply){200, rw_span_of(body), 1}, &request, code,
                                    &err);
}

Test(request, reads_only_the_payloads_own_fields)
{
    struct rw_request request = payload();
    cr_assert_eq(request.kind, RW_REQUEST_PAYLOAD);
    cr_assert_eq(request.gas_used, 21000);
    cr_assert_eq(request.block_number, 16);
    cr_assert_str_eq(request.block_hash, "0xab");
    assert_fails_with(rw_request_scan(rw_span_of("{\"id\":1}"), &request, &err), "no method");
}

Test(reply, counts_only_with_200_the_id_and_valid)
{
    const char *valid = "{\"id\":7,\"error\":null,\"result\":{\"status\":\"VALID\"}}\n";
    assert_ok(judge(200, valid));
    assert_fails_with(judge(500, valid), "HTTP status 500");
    assert_fails_with(judge(401, "signature is invalid"), "JWT secret");
    assert_fails_with(judge(200, ""), "empty");
    assert_fails_with(judge(200, "{\"id\":7,\"result\":{\"status\":\"VALID\""), "cut short");
    assert_fails_with(judge(200, "{\"id\":8,\"result\":{\"status\":\"VALID\"}}"), "id");
    assert_fails_with(judge(200, "{\"result\":{\"status\":\"VALID\"}}"), "id");
    assert_fails_with(judge(200, "{\"id\":7,\"result\":null}"), "no status");
    assert_fails_with(judge(200, "{\"id\":7,\"result\":{\"status\":\"ACCEPTED\"}}"), "ACCEPTED");
    assert_fails_with(
        judge(200,
              "{\"id\":7,\"result\":{\"status\":\"INVALID\",\"validationError\":\"bad root\"}}"),
        "INVALID: bad root");
    assert_fails_with(judge(200, "{\"id\":7,\"result\":{\"status\":\"SYNCING\"}}"), "SYNCING");
    cr_assert_eq(judge(200, "{\"id\":7,\"result\":{\"status\":\"SYNCING\"}}"), RW_CALL_SYNCING);
    cr_assert_eq(judge(200, "{\"id\":7,\"result\":{\"status\":\"INVALID\"}}"), RW_CALL_REJECTED);
    cr_assert_eq(judge(200, "{\"id\":7,\"error\":{\"code\":-32601}}"), RW_CALL_UNKNOWN_METHOD);
    cr_assert_eq(judge(200, "{\"id\":7,\"error\":{\"code\":-32000}}"), RW_CALL_ERROR_REPLY);
    cr_assert_eq(judge(500, valid), RW_CALL_MALFORMED);
}

static int judge_id(const char *asked, const char *answered)
{
    RW_AUTO_FREE char *body = rw_format("{\"id\":%s,\"result\":1}", answered);
    struct rw_span result;
    return rw_reply_result(&(struct rw_reply){200, rw_span_of(body), 1}, rw_span_of(asked), &result,
                           &err);
}

Test(reply, an_id_may_be_spelt_another_way_but_not_be_another_number)
{
    assert_ok(judge_id("7", "0.7e1"));
    assert_ok(judge_id("\"a\"", "\"\\u0061\""));
    assert_ok(judge_id("9007199254740993", "9007199254740993"));
    assert_fails_with(judge_id("7", "1e999"), "another request's id");
    assert_fails_with(judge_id("7", "7.000000000000001"), "another request's id");
    assert_fails_with(judge_id("9007199254740993", "9007199254740992"), "another request's id");
}

Test(reply, a_rejection_must_be_the_expected_one)
{
    const char *error = "{\"id\":7,\"error\":{\"code\":-32602}}";
    assert_ok(judge_rejection(error, &(int64_t){-32602}));
    assert_fails_with(judge_rejection(error, &(int64_t){-38005}), "-38005");
    assert_fails_with(judge_rejection(error, NULL), "error");
    assert_ok(judge_rejection(
        "{\"id\":7,\"result\":{\"status\":\"INVALID\",\"latestValidHash\":\"0xAA\"}}", NULL));
    assert_fails_with(
        judge_rejection(
            "{\"id\":7,\"result\":{\"status\":\"INVALID\",\"latestValidHash\":\"0x01\"}}", NULL),
        "not the parent");
    assert_fails_with(judge_rejection("{\"id\":7,\"result\":{\"status\":\"VALID\"}}", NULL),
                      "expects INVALID");
}

Test(reply, valid_must_be_said_of_the_block_that_was_sent)
{
    assert_ok(
        judge(200, "{\"id\":7,\"result\":{\"status\":\"VALID\",\"latestValidHash\":\"0xaB\"}}"));
    assert_fails_with(
        judge(200, "{\"id\":7,\"result\":{\"status\":\"VALID\",\"latestValidHash\":\"0xaa\"}}"),
        "another block");
}

Test(reply, a_rejection_may_take_each_form_that_its_version_allows)
{
    assert_ok(judge_rejection(
        "{\"id\":7,\"result\":{\"status\":\"INVALID\",\"latestValidHash\":\"" RW_ZERO_HASH "\"}}",
        NULL));
    const char *bad_hash = "{\"id\":7,\"result\":{\"status\":\"INVALID_BLOCK_HASH\"}}";
    assert_fails_with(judge_rejection(bad_hash, NULL), "expects INVALID");
    struct rw_request first = payload();
    rw_copy_text(first.method, sizeof first.method, "engine_newPayloadV1");
    assert_ok(rw_reply_judge_rejection(&(struct rw_reply){200, rw_span_of(bad_hash), 1}, &first,
                                       NULL, &err));
}

/* The expected token is from Python's hmac and base64 modules. */
Test(jwt, equals_an_independent_implementation)
{
    uint8_t secret[RW_JWT_SECRET_BYTES];
    assert_ok(rw_jwt_parse_secret(
        "0x000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f\n", secret, &err));
    RW_AUTO_BUF struct rw_buf token = {0};
    rw_jwt_append(&token, secret, 1700000000);
    cr_assert_str_eq(token.data, "eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9.eyJpYXQiOjE3MDAwMDAwMDB9."
                                 "uAxdaUtr1_HpYPtNDLNlQ_sHMiP5eBV-ra8EjL3ScS8");
    assert_fails_with(rw_jwt_parse_secret("abcd", secret, &err), "64 hex digits");
}

Test(response, is_whole_at_its_last_byte_and_cut_before_that)
{
    const char *const *answers = RW_ARGV(
        "HTTP/1.1 200 OK\r\ncontent-LENGTH: 5\r\n\r\nhello",
        "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nhello",
        "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2;x\r\nhe\r\n3\r\nllo\r\n0\r\n\r\n");
    for (; *answers; answers++) {
        RW_AUTO_BUF struct rw_buf received = {0};
        struct rw_response response = {0};
        for (const char *at = *answers; *at; at++) {
            cr_assert_lt(rw_response_advance(&response, &received, true, NULL), 0);
            rw_buf_add_char(&received, *at);
            cr_assert_eq(rw_response_advance(&response, &received, false, &err), at[1] == '\0');
        }
        cr_assert_eq(response.status, 200);
        cr_assert(rw_span_is(
            (struct rw_span){received.data + response.body_start, response.body_length}, "hello"));
    }
}

Test(response, without_a_length_ends_when_the_connection_does)
{
    RW_AUTO_BUF struct rw_buf received = {0};
    struct rw_response response = {0};
    rw_buf_add_text(&received, "HTTP/1.0 200 OK\r\n\r\nhello");
    cr_assert_eq(rw_response_advance(&response, &received, false, &err), 0);
    cr_assert_eq(rw_response_advance(&response, &received, true, &err), 1);
    cr_assert_eq(response.body_length, 5);
}

#define OK "HTTP/1.1 200 OK\r\n"
#define CHUNKED OK "Transfer-Encoding: chunked\r\n\r\n"

static struct rw_response framed;

/* The connection stays open, so that a wait for more shows as 0. */
static int frame(const char *start, const char *repeated)
{
    RW_AUTO_BUF struct rw_buf received = {0};
    rw_buf_add_text(&received, start);
    while (repeated && received.length < 70000)
        rw_buf_add_text(&received, repeated);
    framed = (struct rw_response){0};
    return rw_response_advance(&framed, &received, false, &err);
}

Test(response, keeps_the_connection_only_where_the_next_answer_can_use_it)
{
    cr_assert(frame(CHUNKED "1\t;x\r\na\r\n0\r\n\r\n", NULL) == 1 && framed.keep_alive);
    cr_assert(frame(CHUNKED "0\r\n\r\nmore", NULL) == 1 && !framed.keep_alive);
    cr_assert(frame(OK "Connection: TE, Close\r\nContent-Length: 0, 0\r\n\r\n", NULL) == 1 &&
              !framed.keep_alive);
    cr_assert(frame("HTTP/1.0 200 OK\r\nConnection: TE\r\nContent-Length: 0\r\n\r\n", NULL) == 1 &&
              !framed.keep_alive);
}

Test(response, of_a_status_without_a_body_ends_with_its_header)
{
    cr_assert_eq(frame("HTTP/1.1 204 None\r\nContent-Length: 5\r\n\r\n", NULL), 1);
    cr_assert_eq(frame("HTTP/1.1 304 Same\r\n\r\n", NULL), 1);
}

Test(response, whose_end_is_in_doubt_is_refused)
{
    assert_fails_with(frame("HTTP/1.1 2000 OK\r\n\r\n", NULL), "not HTTP");
    assert_fails_with(frame(OK "Content-Length: 9\r\nContent-Length: 1\r\n\r\na", NULL),
                      "two different lengths");
    assert_fails_with(frame(OK "Transfer-Encoding: gzip, chunked\r\n\r\n", NULL), "'gzip'");
    assert_fails_with(frame(CHUNKED "1\r\nabc0\r\n\r\n", NULL), "longer than it says");
    assert_fails_with(frame(CHUNKED "0x1\r\na\r\n", NULL), "malformed chunk");
}

Test(response, past_a_limit_is_refused_without_waiting_for_the_rest)
{
    cr_assert_eq(frame(OK "Content-Length: 1073741824\r\n\r\n", NULL), 0);
    assert_fails_with(frame(OK "Content-Length: 1073741825\r\n\r\n", NULL), "more than 1.0 GiB");
    assert_fails_with(frame(CHUNKED "1\r\na\r\n40000000\r\n", NULL), "more than 1.0 GiB");
    assert_fails_with(frame(OK, "A: b\r\n"), "64.0 KiB");
    assert_fails_with(frame(CHUNKED "1;", "x"), "64.0 KiB");
    assert_fails_with(frame(CHUNKED "0\r\n", "A: b\r\n"), "64.0 KiB");
    assert_fails_with(frame("", "HTTP/1.1 100 Continue\r\n\r\n"), "interim");
}
