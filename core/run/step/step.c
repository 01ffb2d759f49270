#include "core/run/step/step.h"

#include "core/base/cancel.h"
#include "core/base/log.h"
#include "core/run/client/settle.h"
#include "core/run/payloads.h"
#include "core/run/step/call.h"

#include <inttypes.h>

#define MAX_UNANSWERED_IN_A_ROW 3

struct step_state {
    struct rw_step_sender *sender;
    const struct rw_step_spec *spec;
    struct rw_step_outcome *outcome;
    uint64_t line_number;
    unsigned unanswered;
    bool is_at_rest;
    bool sent_block, measured_block;
};

static void note_failure(struct step_state *p, const char *method, const struct rw_error *why)
{
    if (p->outcome->failed)
        return;
    p->outcome->failed = true;
    rw_error_set(&p->outcome->reason, why->code, "%s step, line %" PRIu64 "%s%s: %s",
                 rw_result_step_name(p->spec->step), p->line_number, *method ? ", " : "", method,
                 why->message);
    rw_client_quote_log(p->sender->client, &p->outcome->reason);
}

/* Says why a measured block's time would be that of a look-up, or NULL if it would not. */
static const char *why_cached(const struct step_state *p, const struct rw_exchange *call,
                              bool resent)
{
    if (resent)
        return "was sent before, and no reset since has made the client forget it";
    if (p->spec->known_blocks && rw_block_set_has(p->spec->known_blocks, call->request.block_hash))
        return "was known to the client before the test";
    if (call->known_before_retry)
        return "had to be sent again, and by then the client knew it";
    return NULL;
}

static void note_measured(struct step_state *p, const struct rw_exchange *call, bool resent)
{
    struct rw_step_outcome *outcome = p->outcome;
    const char *why = why_cached(p, call, resent);
    outcome->retried |= call->retried;
    rw_client_use_add(&outcome->use, &call->use);
    if (!why || outcome->cached || outcome->failed)
        return;
    outcome->cached = true;
    rw_error_set(&outcome->reason, EEXIST,
                 "block %s %s: a client answers for such a block without executing it",
                 call->request.block_hash, why);
}

static int record(const struct step_state *p, const struct rw_exchange *call, struct rw_error *err)
{
    const struct rw_request *request = &call->request;
    struct rw_call row = {
        .method = request->method,
        .duration_ns = call->duration_ns,
        .ok = call->outcome == RW_CALL_OK,
        .must_be_rejected = call->rejection != NULL,
        .gas = request->gas_used,
        .block_hash = request->kind == RW_REQUEST_PAYLOAD ? request->block_hash : NULL,
        .response = call->response,
        .resources = call->resources,
    };
    return rw_recorder_tell(&p->sender->recorder, (struct rw_event){RW_EVENT_CALL, .call = &row},
                            err);
}

/* An earlier block of this very step may have woken work too. If none of them was measured, they
 * are the setup of this one. */
static int settle(struct step_state *p, struct rw_error *err)
{
    struct rw_error failure;
    enum rw_garbage garbage =
        p->sent_block && !p->measured_block ? RW_GARBAGE_OF_SETUP : RW_GARBAGE_TO_KEEP;
    if (rw_client_settle(p->sender->client, garbage, &failure) == 0)
        return 0;
    note_failure(p, "", &failure);
    return rw_cancel_check(err);
}

static int play_request(struct step_state *p, struct rw_exchange *call, struct rw_error *err)
{
    const struct rw_test *test = p->spec->test;
    const struct rw_request *request = &call->request;
    bool resent = false;
    if (test && request->kind == RW_REQUEST_PAYLOAD && *request->block_hash) {
        call->rejection = rw_test_rejection(test, request->block_hash);
        resent = rw_block_set_has(&p->sender->test_blocks, request->block_hash);
        rw_block_set_add(&p->sender->test_blocks, request->block_hash);
    } else if (request->kind == RW_REQUEST_PAYLOAD && *request->block_hash) {
        rw_block_set_add(&p->sender->pre_run_blocks, request->block_hash);
    }
    call->measured = test && p->spec->step == RW_RESULT_TEST && rw_test_measures(test, request);
    call->sample_resources = test != NULL;
    call->is_first_payload = !p->sender->has_sent_payload;
    /* The blocks that follow a failed one can only wait for it in vain. */
    call->may_retry = !p->outcome->failed;
    bool must_wait = call->measured && !p->is_at_rest && !p->outcome->failed;
    p->is_at_rest = false;
    if ((must_wait && settle(p, err) < 0) || rw_call_make(p->sender->client, call, err) < 0)
        return -1;
    p->measured_block |= call->measured;
    if (request->kind == RW_REQUEST_PAYLOAD) {
        p->sender->has_sent_payload = true;
        rw_copy_text(p->outcome->last_block, sizeof p->outcome->last_block, request->block_hash);
    }

    p->unanswered = call->answered ? 0 : p->unanswered + 1;
    p->outcome->client_lost = call->client_lost || p->unanswered == MAX_UNANSWERED_IN_A_ROW;
    p->outcome->suspended |= call->suspended && p->spec->step == RW_RESULT_TEST;
    bool is_tested_block = request->kind == RW_REQUEST_PAYLOAD && p->spec->step == RW_RESULT_TEST;
    p->sent_block |= is_tested_block;
    if (call->outcome == RW_CALL_OK && is_tested_block && !request->states_gas &&
        !call->rejection) {
        call->outcome = RW_CALL_FAILED;
        rw_error_set(&call->failure, ENODATA,
                     "the block's gas cannot be read from the request, so it gives no figure");
    }
    if (call->outcome == RW_CALL_OK && call->measured)
        note_measured(p, call, resent);
    return 0;
}

static int play_line(struct step_state *p, struct rw_span line, struct rw_error *err)
{
    RW_AUTO_EXCHANGE struct rw_exchange call = {.line = line, .outcome = RW_CALL_FAILED};
    if (rw_request_scan(line, &call.request, &call.failure) == 0 && play_request(p, &call, err) < 0)
        return -1;
    if (call.outcome != RW_CALL_OK)
        note_failure(p, call.request.method, &call.failure);
    return record(p, &call, err);
}

int rw_step_play(struct rw_step_sender *sender, const struct rw_step_spec *spec,
                 struct rw_step_outcome *outcome, struct rw_error *err)
{
    struct step_state p = {
        .sender = sender, .spec = spec, .outcome = outcome, .is_at_rest = spec->is_at_rest};
    RW_AUTO_STEP struct rw_step_reader reader = {0};
    struct rw_span line;
    int got = spec->test && spec->step == RW_RESULT_TEST ? rw_test_open(&reader, spec->test, err)
                                                         : rw_step_open(&reader, spec->path, err);
    while (got >= 0 && (got = rw_step_next(&reader, &line, err)) > 0) {
        p.line_number = reader.line_number;
        if (p.line_number < spec->first_line)
            continue;
        if (play_line(&p, line, err) < 0)
            return -1;
        if (outcome->client_lost || (outcome->failed && !spec->test))
            return 0;
        if (spec->test)
            continue;
        rw_progress("sending the pre-run step %s up to line %" PRIu64, spec->path, p.line_number);
        if (rw_sleep(rw_client_spec(sender->client)->context->pre_run_pause_ns, err) < 0)
            return -1;
    }
    if (got == 0 && !p.sent_block && spec->step == RW_RESULT_TEST && !outcome->failed) {
        outcome->failed = true;
        rw_error_set(&outcome->reason, ENODATA, "the test step's file holds no %s",
                     p.line_number ? "block" : "request");
    }
    return got;
}
