#include "core/run/reset/warm_up.h"

#include "core/base/cancel.h"
#include "core/base/log.h"
#include "core/rpc/reply.h"
#include "core/run/client/rollback_call.h"
#include "core/run/payloads.h"
#include "core/run/reset/chain.h"
#include "core/run/reset/pre_run.h"
#include "suites/altered_payload.h"

#include <inttypes.h>

/* A client that can be made to forget blocks gets the files as they are, and is rolled back. With
 * any other client the head never moves, and a measured block is replaced by a valid copy. */
struct warm_up {
    struct rw_baseline *baseline;
    bool can_forget;
    struct rw_block_set accepted;
    char tip[RW_HASH_SIZE]; /* The last new block that the client has accepted. */
    char replaced[RW_HASH_SIZE], replacement[RW_HASH_SIZE];
    uint64_t payloads, executed;
    uint64_t copies, executed_copies; /* These count the copies with a wrong state root. */
};

static uint64_t self_warm_ups(const struct rw_client_spec *spec)
{
    const struct rw_plan *plan = spec->context->plan;
    return plan->self_warm_up +
           (spec->reset->plugin.strategy.caches == RW_CACHES_WARM ? 0 : plan->warmup);
}

bool rw_warm_up_is_asked(const struct rw_client_spec *spec)
{
    const struct rw_suite *suite = spec->context->suite;
    return suite && (suite->warm_up_count || self_warm_ups(spec));
}

enum answer { ACCEPTED, EXECUTED_AND_REJECTED, NOT_EXECUTED };

/* Fails only where no answer came. */
static int send(const struct warm_up *p, struct rw_span line, struct rw_request *request,
                enum answer *answer, struct rw_error *err)
{
    struct rw_reply reply;
    if (rw_request_scan(line, request, err) < 0 ||
        rw_client_send(p->baseline->client, line, &reply, NULL, NULL, err) < 0)
        return -1;
    struct rw_error refusal;
    if (rw_reply_judge(&reply, request, &refusal) == 0)
        *answer = ACCEPTED;
    else if (rw_reply_judge_rejection(&reply, request, NULL, &refusal) == 0)
        *answer = EXECUTED_AND_REJECTED;
    else
        *answer = NOT_EXECUTED;
    return 0;
}

static void note_accepted(struct warm_up *p, const char *hash, bool is_new)
{
    rw_block_set_add(&p->accepted, hash);
    if (is_new)
        rw_copy_text(p->tip, sizeof p->tip, hash);
}

static const char *new_parent(const struct warm_up *p, const struct rw_request *payload)
{
    return *p->replaced && rw_streq(payload->parent_hash, p->replaced) ? p->replacement : NULL;
}

static int play_payload(struct warm_up *p, struct rw_span line, const struct rw_request *payload,
                        struct rw_error *err)
{
    struct rw_baseline *b = p->baseline;
    bool is_known = false;
    p->payloads++;
    if (rw_client_has_block(b->client, payload->block_hash, &is_known, err) < 0)
        return -1;
    /* There is no way back from a fork below the start, nor is the user's own chain ours to cut. */
    bool keeps_data = rw_reset_plan_keeps_data(b->spec->reset);
    if (payload->block_number <=
        (keeps_data ? b->head.number : rw_client_status(b->client)->start.number))
        return 0;
    if (rw_baseline_check_depth(b, payload->block_number, err) < 0)
        return -1;
    RW_AUTO_BUF struct rw_buf copy = {0};
    if (new_parent(p, payload) || rw_block_set_has(&b->measured_blocks, payload->block_hash)) {
        rw_payload_alter(line, &(struct rw_alteration){.parent_hash = new_parent(p, payload)},
                         &copy);
        line = (struct rw_span){copy.data, copy.length};
        is_known = false;
    }
    struct rw_request sent;
    enum answer answer = NOT_EXECUTED;
    if (send(p, line, &sent, &answer, err) < 0)
        return -1;
    if (copy.length) {
        rw_copy_text(p->replaced, sizeof p->replaced, payload->block_hash);
        rw_copy_text(p->replacement, sizeof p->replacement, sent.block_hash);
    }
    p->executed += !is_known && answer != NOT_EXECUTED;
    if (answer == ACCEPTED)
        note_accepted(p, sent.block_hash, !is_known);
    return 0;
}

static int play_rejected_copy(struct warm_up *p, struct rw_span line,
                              const struct rw_request *payload, struct rw_error *err)
{
    RW_AUTO_BUF struct rw_buf copy = {0};
    struct rw_alteration how = {.wrong_state_root = true, .parent_hash = new_parent(p, payload)};
    struct rw_request sent;
    enum answer answer = NOT_EXECUTED;
    rw_payload_alter(line, &how, &copy);
    bool is_altered = rw_request_scan((struct rw_span){copy.data, copy.length}, &sent, NULL) == 0 &&
                      !rw_streq(sent.block_hash, payload->block_hash);
    if (is_altered && send(p, (struct rw_span){copy.data, copy.length}, &sent, &answer, err) < 0)
        return -1;
    if (!is_altered || (answer != ACCEPTED && !rw_payload_hash_matches(line)))
        return rw_fail(err, ENOTSUP,
                       "no altered copy can be made of block %s: its hash is not that of a header "
                       "of any known fork. Use warm_up_steps instead",
                       payload->block_hash);
    if (answer == ACCEPTED)
        note_accepted(p, sent.block_hash, true);
    p->copies++;
    p->executed_copies += answer != NOT_EXECUTED;
    return 0;
}

static int play_line(struct warm_up *p, struct rw_span line, const struct rw_request *request,
                     struct rw_error *err)
{
    if (request->kind == RW_REQUEST_PAYLOAD)
        return play_payload(p, line, request, err);
    /* A head that the client lacks would set it syncing. */
    if (request->kind == RW_REQUEST_FORKCHOICE &&
        !(p->can_forget && rw_block_set_has(&p->accepted, request->block_hash)))
        return 0;
    struct rw_request sent;
    enum answer answer = NOT_EXECUTED;
    return send(p, line, &sent, &answer, err);
}

static int count_measured(const struct rw_test *test, size_t *count, struct rw_block_set *hashes,
                          struct rw_error *err)
{
    RW_AUTO_STEP struct rw_step_reader reader = {0};
    struct rw_request payload;
    int got = 0;
    for (*count = 0; (got = rw_test_next_measured(&reader, test, &payload, err)) > 0; ++*count)
        if (hashes)
            rw_block_set_add(hashes, payload.block_hash);
    return got;
}

/* With a `test`, the file is its test step: each measured block is first sent in altered copies,
 * and the last one in nothing else. */
static int play_file(struct warm_up *p, const struct rw_step_file *file, const struct rw_test *test,
                     struct rw_error *err)
{
    size_t measured = 0;
    if (!file->path)
        return 0;
    if (rw_step_file_check(file, err) < 0 ||
        (test && count_measured(test, &measured, NULL, err) < 0))
        return -1;
    RW_AUTO_STEP struct rw_step_reader reader = {0};
    struct rw_span line;
    const char *name = file->shown_path ? file->shown_path : file->path;
    int got = rw_step_open(&reader, file->path, err);
    while (got >= 0 && (!test || measured) && (got = rw_step_next(&reader, &line, err)) > 0) {
        struct rw_request request;
        rw_progress("warming up: line %" PRIu64 " of %s", reader.line_number, name);
        got = rw_request_scan(line, &request, err);
        bool is_measured = got == 0 && test && rw_test_measures(test, &request);
        for (uint64_t i = 0; got == 0 && is_measured && i < self_warm_ups(p->baseline->spec); i++)
            got = play_rejected_copy(p, line, &request, err);
        if (got == 0 && (!is_measured || --measured))
            got = play_line(p, line, &request, err);
    }
    return got < 0 ? rw_wrap(err, "%s, line %" PRIu64, name, reader.line_number) : 0;
}

/* A chain that forks below the baseline has displaced the blocks of the pre-run steps. */
static int forget_new_blocks(struct warm_up *p, struct rw_error *err)
{
    struct rw_baseline *b = p->baseline;
    RW_AUTO_FREE char *number = rw_format("0x%" PRIx64, b->head.number);
    struct rw_block block = {0};
    rw_client_choose_head(b->client, p->tip, NULL);
    rw_chain_block(rw_client_rpc(b->client, RW_PORT_RPC), number,
                   b->spec->instance->call_timeout_ns, &block, NULL);
    /* On the user's own data no block that could fork below the baseline was sent. */
    bool is_on_baseline =
        rw_reset_plan_keeps_data(b->spec->reset) || rw_streq(block.hash, b->head.hash);
    struct rw_error refusal;
    if (rw_client_set_head(b->client,
                           is_on_baseline ? &b->head : &rw_client_status(b->client)->start,
                           &refusal) < 0)
        rw_warn("after the warm-up: %s", refusal.message);
    return !is_on_baseline && rw_pre_run_play(b, err) < 0 ? -1 : 0;
}

static int return_to_baseline(struct warm_up *p, struct rw_error *err)
{
    struct rw_baseline *b = p->baseline;
    int result = p->can_forget && *p->tip ? forget_new_blocks(p, err) : 0;
    *p->tip = *p->replaced = '\0';
    rw_block_set_free(&p->accepted);
    if (result < 0 || rw_baseline_verify(b, NULL) == 0)
        return result;
    rw_client_choose_head(b->client, b->head.hash, NULL);
    return rw_baseline_verify(b, err) < 0 ? rw_wrap(err, "returning to the baseline") : 0;
}

/* Files may build on each other, so the chain goes back only after the last. */
static int play_steps(struct warm_up *p, struct rw_error *err)
{
    const struct rw_suite *suite = p->baseline->spec->context->suite;
    for (size_t i = 0; i < suite->warm_up_count; i++) {
        uint64_t payloads = p->payloads, executed = p->executed;
        if (play_file(p, &suite->warm_up_steps[i], NULL, err) < 0)
            return -1;
        if (p->payloads > payloads && p->executed == executed)
            rw_warn("the client executed no block of the warm-up step %s",
                    suite->warm_up_steps[i].shown_path);
    }
    if (p->payloads && !p->executed)
        return rw_fail(err, ENOLINK,
                       "the client executed no block of warm_up_steps: it had them already, or "
                       "they belong to another chain");
    return return_to_baseline(p, err);
}

static int play_test(struct warm_up *p, const struct rw_test *test, struct rw_error *err)
{
    /* Such a test is refused when its turn comes. */
    if (rw_baseline_check_test_depth(p->baseline, test, NULL) < 0)
        return 0;
    if (play_file(p, &test->steps[RW_STAGE_SETUP], NULL, err) < 0 ||
        play_file(p, &test->steps[RW_STAGE_TEST], test, err) < 0)
        return -1;
    return return_to_baseline(p, err);
}

static int play_all(struct warm_up *p, const struct rw_test *only, struct rw_error *err)
{
    struct rw_baseline *b = p->baseline;
    size_t count = b->spec->test_count, measured = 0;
    const struct rw_test *tests = b->spec->tests;
    bool must_list = !p->can_forget && !b->measured_blocks.count;
    for (size_t i = 0; must_list && i < count; i++)
        if (count_measured(&tests[i], &measured, &b->measured_blocks, err) < 0)
            return -1;
    if (play_steps(p, err) < 0)
        return -1;
    for (size_t i = 0; self_warm_ups(b->spec) && i < count; i++)
        if ((!only || only == &tests[i]) && play_test(p, &tests[i], err) < 0)
            return -1;
    /* With a single test, its own verdict names the cause, and the other tests still run. */
    if (!only && p->copies && !p->executed_copies)
        return rw_fail(err, ENOLINK, "the client executed none of the tests' altered blocks");
    return 0;
}

int rw_warm_up(struct rw_baseline *b, const struct rw_test *test, struct rw_error *err)
{
    if (!rw_warm_up_is_asked(b->spec))
        return 0;
    RW_PHASE(rw_client_timer(b->client), "warm_up");
    struct warm_up p = {.baseline = b, .can_forget = b->spec->instance->client->rollback_forgets};
    int result = play_all(&p, test, err);
    if (result < 0 && rw_cancel_check(NULL) == 0) {
        rw_client_died(b->client, err);
        rw_client_quote_log(b->client, err);
    }
    /* The user's own client is left at the baseline, whatever stopped the warm-up. */
    if (result < 0 && rw_client_rpc(b->client, RW_PORT_RPC) &&
        rw_reset_plan_keeps_data(b->spec->reset)) {
        struct rw_error later;
        rw_cancel_hold();
        if (return_to_baseline(&p, &later) < 0)
            rw_warn("%s", later.message);
        rw_cancel_release();
    }
    rw_block_set_free(&p.accepted);
    rw_tally_add(&rw_client_timer(b->client)->counters, "warm_up_blocks",
                 (int64_t)(p.executed + p.executed_copies));
    if (p.executed + p.executed_copies)
        rw_client_note_executed(b->client, RW_EXECUTED_TEST_OR_WARM_UP);
    return result < 0 ? rw_wrap(err, "warming up") : 0;
}
