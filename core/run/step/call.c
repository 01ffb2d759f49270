#include "core/run/step/call.h"

#include "core/base/cancel.h"
#include "core/rpc/reply.h"
#include "core/run/client/settle.h"
#include "core/run/live/reporter.h"

#include <inttypes.h>

/* A client whose head stands still for this long is not replaying blocks. */
#define REPLAY_GAP_NS RW_SECOND

static enum rw_call_outcome judge(const struct rw_exchange *call, const struct rw_reply *reply,
                                  struct rw_error *err)
{
    const struct rw_rejection *rejection = call->rejection;
    if (!rejection)
        return rw_reply_judge(reply, &call->request, err);
    return rw_reply_judge_rejection(reply, &call->request,
                                    rejection->has_error_code ? &rejection->error_code : NULL, err);
}

/* Fails only when cancelled. */
static int attempt(struct rw_client *client, struct rw_exchange *call, bool first,
                   struct rw_error *err)
{
    struct rw_reply reply = {0};
    struct rw_error *failure = &call->failure;
    struct rw_client_use *use = call->measured ? &call->use : NULL;
    struct rw_resources *resources = first && call->sample_resources ? &call->resources : NULL;
    int continuations = rw_cancel_continuations();
    rw_reporters_pause();
    call->outcome = rw_client_send(client, call->line, &reply, use, resources, failure);
    rw_reporters_resume();
    call->answered = call->outcome == RW_CALL_OK;
    call->suspended = rw_cancel_continuations() != continuations;
    if (call->answered)
        call->outcome = judge(call, &reply, failure);
    else if (rw_cancel_check(err) < 0)
        return -1;

    if (first || call->outcome == RW_CALL_OK) {
        call->duration_ns = reply.duration_ns;
        call->response = reply.body;
        call->retried = !first;
    }
    if (!call->answered)
        call->client_lost = rw_client_died(client, failure) || call->outcome != RW_CALL_MALFORMED;
    if (call->outcome == RW_CALL_TIMED_OUT)
        rw_error_append(failure, " (call_timeout): the client hangs");
    return 0;
}

/* Any other call to the Engine port would overwrite it. */
static void keep_response(struct rw_exchange *call)
{
    if (call->response.data != call->kept_response.data) {
        rw_buf_add(&call->kept_response, call->response.data, call->response.length);
        call->response.data = call->kept_response.data;
    }
}

static int attempt_again(struct rw_client *client, struct rw_exchange *call, struct rw_error *err)
{
    keep_response(call);
    /* The client may be executing the block by now, so the question comes after the wait. */
    if (call->measured && rw_client_settle(client, RW_GARBAGE_TO_KEEP, err) < 0)
        return -1;
    /* Where the question gets no answer, the block counts as known. */
    call->known_before_retry = call->measured;
    if (call->measured)
        rw_client_has_block(client, call->request.block_hash, &call->known_before_retry, NULL);
    return attempt(client, call, false, err);
}

static int retry(struct rw_client *client, struct rw_exchange *call, struct rw_error *err)
{
    const struct rw_instance *instance = rw_client_spec(client)->instance;
    bool for_syncing = call->outcome == RW_CALL_SYNCING && instance->retry_syncing.enabled;
    const struct rw_plan_retry *policy =
        for_syncing ? &instance->retry_syncing : &instance->retry_failed;
    uint64_t tries = 0;
    for (; policy->enabled && tries < policy->max_retries && call->outcome != RW_CALL_OK &&
           !call->client_lost;
         tries++) {
        if (for_syncing && call->outcome != RW_CALL_SYNCING && call->outcome != RW_CALL_MALFORMED)
            break;
        if (rw_sleep(policy->backoff_ns, err) < 0 || attempt_again(client, call, err) < 0)
            return -1;
    }
    if (tries && call->outcome != RW_CALL_OK)
        rw_error_append(&call->failure, " (sent %" PRIu64 " times)", tries + 1);
    return 0;
}

/* A client that lacks the parent of the very first payload is on another chain, and every test
 * would fail; unless it is still replaying its blocks. */
static int find_parent(struct rw_client *client, struct rw_exchange *call, struct rw_error *err)
{
    const struct rw_request *payload = &call->request;
    struct rw_block before = {0};
    keep_response(call);
    for (;;) {
        bool has_parent = false;
        struct rw_block head;
        if (rw_client_has_block(client, payload->parent_hash, &has_parent, NULL) < 0 ||
            rw_client_head(client, &head, NULL) < 0)
            return rw_cancel_check(err);
        if (has_parent)
            return *before.hash ? attempt_again(client, call, err) : 0;
        if (*before.hash && head.number <= before.number) {
            rw_error_set(err, ENOLINK,
                         "the first payload, block %" PRIu64 ", stays SYNCING: the client lacks "
                         "its parent %s, and its head is block %" PRIu64 " (%s). Check the "
                         "genesis, the datadir and the client's database path",
                         payload->block_number, payload->parent_hash, head.number, head.hash);
            rw_client_quote_log(client, err);
            return -1;
        }
        before = head;
        if (rw_sleep(REPLAY_GAP_NS, err) < 0)
            return -1;
    }
}

int rw_call_make(struct rw_client *client, struct rw_exchange *call, struct rw_error *err)
{
    if (attempt(client, call, true, err) < 0)
        return -1;
    if (call->request.kind != RW_REQUEST_PAYLOAD)
        return 0;
    if (call->may_retry && !call->rejection && retry(client, call, err) < 0)
        return -1;
    bool first = call->is_first_payload;
    if (first && call->outcome == RW_CALL_SYNCING && *call->request.parent_hash &&
        find_parent(client, call, err) < 0)
        return -1;
    if (call->outcome == RW_CALL_REJECTED && first && rw_client_status(client)->start.number > 0)
        rw_error_append(&call->failure,
                        " (a fork that is scheduled inside the snapshot's own blocks does this)");
    return 0;
}
