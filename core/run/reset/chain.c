#include "core/run/reset/chain.h"

#include "core/run/client/rollback_call.h"
#include "core/run/payloads.h"
#include "core/run/reset/state.h"

#include <inttypes.h>

enum rw_call_outcome rw_baseline_verify(struct rw_baseline *b, struct rw_error *err)
{
    RW_PHASE(rw_client_timer(b->client), "verify");
    struct rw_block head;
    enum rw_call_outcome outcome = rw_client_head(b->client, &head, err);
    if (outcome < 0)
        return rw_wrap_as(outcome, err, "verifying the reset");
    if (!rw_streq(head.hash, b->head.hash))
        return rw_fail(err, EBADMSG,
                       "the reset left the head at block %" PRIu64
                       " (%s), not at the baseline, block %" PRIu64 " (%s)",
                       head.number, head.hash, b->head.number, b->head.hash);
    if (!rw_streq(head.state_root, b->head.state_root))
        return rw_fail(err, EBADMSG,
                       "the reset left the state root at %s, not at the baseline's, %s",
                       head.state_root, b->head.state_root);
    return 0;
}

static enum rw_call_outcome client_has(struct rw_baseline *b, const char *hash, bool *known,
                                       struct rw_error *err)
{
    *known = false;
    enum rw_call_outcome outcome = *hash ? rw_client_has_block(b->client, hash, known, err) : 0;
    if (outcome == RW_CALL_UNKNOWN_METHOD)
        rw_error_append(err,
                        "; the client must offer that call on its Engine port, or a block that it "
                        "only looks up could pass for one that it executes");
    return outcome;
}

static enum rw_call_outcome list_known(struct rw_baseline *b, const struct rw_test *test,
                                       struct rw_block_set *known, struct rw_error *err)
{
    RW_AUTO_STEP struct rw_step_reader reader = {0};
    struct rw_request payload;
    int got = 0;
    rw_block_set_free(known);
    while ((got = rw_test_next_measured(&reader, test, &payload, err)) > 0) {
        bool has = rw_block_set_has(&b->sender.pre_run_blocks, payload.block_hash);
        enum rw_call_outcome outcome = has ? 0 : client_has(b, payload.block_hash, &has, err);
        if (outcome < 0)
            return rw_wrap_as(outcome, err, "asking whether the client knows the test's block");
        if (has)
            rw_block_set_add(known, payload.block_hash);
    }
    return got;
}

/* A payload without its forkchoice call leaves a block known while the head is at the baseline. The
 * rollback call forgets all that lies above its target, but geth takes it only for a higher head.
 */
static enum rw_call_outcome forget(struct rw_baseline *b, const struct rw_test *test,
                                   struct rw_error *err)
{
    struct rw_request first;
    rw_first_payload(test->steps, RW_STAGE_COUNT, &first);
    if (!(b->strategy->flags & RW_STRATEGY_BY_RPC) ||
        !b->spec->instance->client->rollback_forgets ||
        !rw_streq(first.parent_hash, b->head.hash) ||
        rw_block_set_has(&b->sender.pre_run_blocks, first.block_hash))
        return 0;
    if (rw_client_choose_head(b->client, first.block_hash, NULL) < 0)
        return rw_baseline_verify(b, err);
    return rw_client_set_head(b->client, &b->head, err) ?: rw_baseline_verify(b, err);
}

enum rw_lookup rw_baseline_find_known(struct rw_baseline *b, const struct rw_test *test,
                                      struct rw_block_set *known, struct rw_error *err)
{
    enum rw_call_outcome outcome = list_known(b, test, known, err);
    if (outcome == RW_CALL_OK && known->count)
        outcome = forget(b, test, err) ?: list_known(b, test, known, err);
    if (outcome == RW_CALL_OK)
        return RW_LOOKUP_DONE;
    bool is_unanswered = outcome == RW_CALL_UNREACHABLE || outcome == RW_CALL_TIMED_OUT ||
                         outcome == RW_CALL_CLIENT_EXITED || outcome == RW_CALL_MALFORMED;
    return is_unanswered ? RW_LOOKUP_UNANSWERED : RW_LOOKUP_FAILED;
}

int rw_baseline_find_unapplied(struct rw_baseline *b, const char *path, uint64_t *line,
                               struct rw_error *err)
{
    *line = 0;
    struct rw_block head;
    if (rw_client_head(b->client, &head, err) < 0)
        return -1;
    if (head.number == 0)
        return 0;
    RW_AUTO_STEP struct rw_step_reader reader = {0};
    struct rw_request payload;
    int got = rw_step_open(&reader, path, err);
    while (got >= 0 && (got = rw_step_next_payload(&reader, &payload, err)) > 0) {
        /* A number alone would also pass over the blocks of another chain. */
        bool applied = false;
        if (payload.block_number <= head.number &&
            client_has(b, payload.block_hash, &applied, err) < 0)
            return -1;
        if (!applied) {
            *line = *line ? reader.line_number : 0;
            return 0;
        }
        *line = UINT64_MAX;
    }
    return got;
}

int rw_baseline_check_depth(const struct rw_baseline *b, uint64_t number, struct rw_error *err)
{
    uint64_t depth = rw_client_status(b->client)->rollback_depth;
    if (!depth || number <= b->head.number + depth)
        return 0;
    return rw_fail(err, ERANGE,
                   "block %" PRIu64 " is not sent: this client goes back at most %" PRIu64
                   " blocks, and would lose its chain on the way to the baseline, block %" PRIu64
                   ". Let rewind-bench start the client on a copy of its data",
                   number, depth, b->head.number);
}

int rw_baseline_check_test_depth(const struct rw_baseline *b, const struct rw_test *test,
                                 struct rw_error *err)
{
    for (size_t i = 0; rw_client_status(b->client)->rollback_depth && i < RW_STAGE_COUNT; i++) {
        RW_AUTO_STEP struct rw_step_reader reader = {0};
        struct rw_request payload;
        if (!test->steps[i].path || rw_step_open(&reader, test->steps[i].path, NULL) < 0)
            continue;
        while (rw_step_next_payload(&reader, &payload, NULL) > 0)
            if (rw_baseline_check_depth(b, payload.block_number, err) < 0)
                return -1;
    }
    return 0;
}
