#include "core/run/replay/replay.h"

#include "core/base/cancel.h"
#include "core/base/log.h"
#include "core/host/caches.h"
#include "core/run/client/result_cache.h"
#include "core/run/client/settle.h"
#include "core/run/payloads.h"
#include "core/run/profile/recording.h"
#include "core/run/replay/chain_pass.h"
#include "core/run/replay/post_test.h"
#include "core/run/reset/chain.h"
#include "core/run/reset/warm_up.h"

/* After so many samples that stayed disturbed, the host is busy for good and no retake helps. */
#define MAX_DISTURBED_IN_A_ROW 3

struct rw_replay {
    struct rw_baseline *baseline;
    struct rw_step_sender *sender;
    struct rw_client *client;
    const struct rw_client_spec *spec;
    const struct rw_strategy *strategy;
    struct rw_phase_timer *timer;
    struct rw_block_set cleared_blocks; /* A trace has shown that these touch no precompile. */
    unsigned disturbed_in_a_row;        /* So many samples stayed disturbed despite retakes. */
    struct rw_chain_pass pass;

    /* The rest belongs to the current test. */
    const struct rw_test *test;
    enum rw_replay_mode mode;
    struct rw_block_set known_blocks;
    struct rw_step_outcome outcome;
    bool is_retake_asked; /* The strategy says that it has slowed the timed step. */
    struct rw_sample sample;
    char *full_reset;
};

struct rw_replay *rw_replay_new(struct rw_baseline *baseline)
{
    struct rw_replay *r = rw_alloc(1, sizeof *r);
    r->baseline = baseline;
    r->sender = rw_baseline_sender(baseline);
    r->client = r->sender->client;
    r->spec = rw_client_spec(r->client);
    r->strategy = &r->spec->reset->plugin.strategy;
    r->timer = rw_client_timer(r->client);
    return r;
}

void rw_replay_free(struct rw_replay *r)
{
    rw_block_set_free(&r->cleared_blocks);
    rw_block_set_free(&r->known_blocks);
    free(r->full_reset);
    free(r);
}

/* After a failure outside the steps' own calls, the client's state is unknown. */
static int lose_client(struct rw_replay *r, struct rw_error *failure, struct rw_error *err)
{
    if (rw_cancel_check(err) < 0)
        return -1;
    rw_client_died(r->client, failure);
    rw_client_quote_log(r->client, failure);
    if (!r->outcome.failed)
        r->outcome.reason = *failure;
    r->outcome.failed = true;
    r->outcome.client_lost = true;
    return 0;
}

static int call_plugin(struct rw_replay *r, int (*callback)(void *, struct rw_error *),
                       const char *name, struct rw_error *err)
{
    struct rw_error failure;
    if (r->outcome.client_lost)
        return 0;
    int answer = rw_plugin_host_call(rw_baseline_plugin(r->baseline), callback, name, &failure);
    r->is_retake_asked |= answer == RW_ASK_RETAKE;
    if (answer == 0 || answer == RW_ASK_RETAKE)
        return 0;
    rw_error_prefix(&failure, "%s, %s", r->strategy->name, name);
    return lose_client(r, &failure, err);
}

static int play(struct rw_replay *r, enum rw_stage stage, struct rw_error *err)
{
    static const enum rw_result_step steps[] = {
        [RW_STAGE_SETUP] = RW_RESULT_SETUP,
        [RW_STAGE_TEST] = RW_RESULT_TEST,
        [RW_STAGE_CLEANUP] = RW_RESULT_CLEANUP,
    };
    bool is_profiled = r->spec->instance->profiler.preset;
    struct rw_step_spec spec = {.step = steps[stage],
                                .path = rw_test_path(r->test, stage),
                                .test = r->test,
                                .known_blocks = &r->known_blocks,
                                .is_at_rest = stage == RW_STAGE_TEST && !is_profiled};
    if (!spec.path && stage == RW_STAGE_TEST && !r->outcome.failed) {
        r->outcome.failed = true;
        rw_error_set(&r->outcome.reason, ENOENT,
                     "it has no test step: no file of its name matches the globs in steps.test");
    }
    if (!spec.path || r->outcome.client_lost)
        return 0;
    RW_PHASE(r->timer, rw_stage_names[stage]);
    struct rw_event begins = {RW_EVENT_STEP_BEGINS, .step = spec.step};
    if (rw_recorder_tell(&r->sender->recorder, begins, err) < 0)
        return -1;
    /* The harness steps aside only for the step, since a program that it starts would too. */
    const struct rw_host_limits *limits = &rw_client_setup(r->client)->limits;
    rw_host_limits_step_aside(limits, true);
    int result = rw_step_play(r->sender, &spec, &r->outcome, err);
    rw_host_limits_step_aside(limits, false);
    return result;
}

/* A profiler that fails ends the run, unless the client's end is the cause. */
static int blame_profiler(struct rw_replay *r, struct rw_error *failure, struct rw_error *err)
{
    if (r->outcome.client_lost || rw_client_died(r->client, NULL))
        return lose_client(r, failure, err);
    return rw_fail(err, failure->code, "profiling the test '%s': %s", r->test->name,
                   failure->message);
}

static int play_measured(struct rw_replay *r, struct rw_error *err)
{
    struct rw_error failure;
    bool profiled = !r->outcome.client_lost && r->mode != RW_REPLAY_WARM_UP;
    if (profiled && rw_profile_begin_test(r->client, &failure) < 0)
        return blame_profiler(r, &failure, err);
    if (play(r, RW_STAGE_TEST, err) < 0)
        return -1;
    if (rw_profile_end_test(r->client, r->test, r->outcome.client_lost, &failure) < 0)
        return blame_profiler(r, &failure, err);
    return 0;
}

static int await_rest(struct rw_replay *r, struct rw_error *err)
{
    return r->outcome.client_lost ? 0 : rw_client_await_rest(r->client, RW_REST_BEFORE_TIMING, err);
}

/* In a chain the blocks follow each other as they do on a running node, collections included. */
static int settle(struct rw_replay *r, struct rw_error *err)
{
    struct rw_error failure;
    enum rw_garbage garbage = RW_GARBAGE_TO_KEEP;
    if (!r->test->chain)
        garbage = rw_test_path(r->test, RW_STAGE_SETUP) ? RW_GARBAGE_OF_SETUP : RW_GARBAGE_OF_RESET;
    if (r->outcome.client_lost || rw_client_settle(r->client, garbage, &failure) == 0)
        return 0;
    return lose_client(r, &failure, err);
}

static int drop_caches(struct rw_replay *r, struct rw_error *err)
{
    /* Work that is still going on would fill the cache again. */
    if (await_rest(r, err) < 0)
        return -1;
    RW_PHASE(r->timer, "drop_caches");
    if (rw_plugin_host_call(rw_baseline_plugin(r->baseline), r->strategy->before_cache_drop,
                            "drop_caches", err) != 0)
        return -1;
    return rw_caches_drop(r->spec->context->plan->drop_caches_path, err);
}

static int drop_between(struct rw_replay *r, enum rw_stage after, struct rw_error *err)
{
    const struct rw_step_file *steps = r->test->steps;
    if (r->outcome.client_lost || !steps[after].path || !steps[after + 1].path ||
        !rw_streq(r->spec->instance->drop_memory_caches, "steps"))
        return 0;
    return drop_caches(r, err);
}

/* The cache matters where it can hold results that the test's own setup did not put there. This
 * follows the timed step, since a trace executes the block again. */
static int rule_out_result_cache(struct rw_replay *r, struct rw_error *err)
{
    struct rw_step_outcome *outcome = &r->outcome;
    bool remembers_others = r->strategy->caches == RW_CACHES_WARM || rw_warm_up_is_asked(r->spec) ||
                            rw_baseline_remembers_pre_run(r->baseline);
    if (outcome->failed || outcome->cached || !rw_client_status(r->client)->has_result_cache ||
        !remembers_others)
        return 0;
    RW_AUTO_STEP struct rw_step_reader reader = {0};
    struct rw_request payload;
    int got = 0;
    while (!outcome->cached && (got = rw_test_next_measured(&reader, r->test, &payload, err)) > 0) {
        if (rw_block_set_has(&r->cleared_blocks, payload.block_hash))
            continue;
        RW_PHASE(r->timer, "trace");
        outcome->cached =
            rw_result_cache_rule_out(r->client, payload.block_hash, &outcome->reason) < 0;
        if (!outcome->cached)
            rw_block_set_add(&r->cleared_blocks, payload.block_hash);
    }
    return got < 0 ? -1 : rw_cancel_check(err);
}

static int check_files(const struct rw_test *test, struct rw_error *err)
{
    for (size_t i = 0; i < RW_STAGE_COUNT; i++)
        if (rw_step_file_check(&test->steps[i], err) < 0)
            return -1;
    return 0;
}

static int reach_start(struct rw_replay *r, struct rw_error *err)
{
    bool drops_caches = r->spec->instance->drop_memory_caches;
    int64_t started = rw_now_ns();
    RW_AUTO_FREE char *full_reset = NULL;
    bool is_reset =
        r->mode == RW_REPLAY_AFTER_RESET || !rw_chain_pass_reaches(&r->pass, r->baseline, r->test);
    if (r->mode == RW_REPLAY_AFTER_RESET)
        r->mode = RW_REPLAY_MEASURE; /* A second attempt needs a reset of its own. */
    else if (is_reset && rw_baseline_reset(r->baseline, &full_reset, err) < 0)
        return rw_wrap(err, "resetting before the test '%s'", r->test->name);
    if (!r->full_reset)
        r->full_reset = RW_TAKE(full_reset);
    /* Neither the warm-up nor the wait for rest is part of the reset. */
    r->sample.reset_ns = rw_now_ns() - started;
    const char **caches = &r->sample.caches;
    if (rw_chain_pass_begin_test(&r->pass, r->baseline, r->test, is_reset, caches, err) < 0 ||
        (drops_caches && await_rest(r, err) < 0))
        return -1;
    started = rw_now_ns();

    /* The question comes before the cache drop, since it reads the client's database. */
    RW_PHASE(r->timer, "verify");
    struct rw_error failure;
    enum rw_lookup lookup =
        rw_baseline_find_known(r->baseline, r->test, &r->known_blocks, &failure);
    int result = 0;
    if (lookup == RW_LOOKUP_FAILED)
        result = rw_fail(err, failure.code, "%s", failure.message);
    else if (lookup == RW_LOOKUP_UNANSWERED)
        result = lose_client(r, &failure, err);
    else if (drops_caches)
        result = drop_caches(r, err);
    r->sample.reset_ns += rw_now_ns() - started;
    return result;
}

static int run_once(struct rw_replay *r, struct rw_error *err)
{
    const struct rw_strategy *strategy = r->strategy;
    struct rw_event begins = {RW_EVENT_TEST_BEGINS, .name = r->test->name};
    r->outcome = (struct rw_step_outcome){0};
    r->is_retake_asked = false;
    if (check_files(r->test, err) < 0 || reach_start(r, err) < 0 ||
        rw_recorder_tell(&r->sender->recorder, begins, err) < 0)
        return -1;
    if (rw_reset_plan_hands_back(r->spec->reset) &&
        rw_baseline_check_test_depth(r->baseline, r->test, &r->outcome.reason) < 0) {
        r->outcome.failed = true;
        return 0;
    }
    if (play(r, RW_STAGE_SETUP, err) < 0 || drop_between(r, RW_STAGE_SETUP, err) < 0 ||
        settle(r, err) < 0 || call_plugin(r, strategy->before_timed, "before_timed", err) < 0 ||
        play_measured(r, err) < 0 ||
        call_plugin(r, strategy->after_timed, "after_timed", err) < 0 ||
        rule_out_result_cache(r, err) < 0 ||
        (!r->outcome.client_lost && rw_post_test_calls(r->sender, err) < 0) ||
        drop_between(r, RW_STAGE_TEST, err) < 0 || play(r, RW_STAGE_CLEANUP, err) < 0 ||
        call_plugin(r, strategy->after_test, "after_test", err) < 0 ||
        check_files(r->test, err) < 0)
        return -1;
    rw_client_note_executed(r->client, RW_EXECUTED_TEST_OR_WARM_UP);
    rw_chain_pass_end_test(&r->pass, r->test, &r->outcome);
    if (r->outcome.client_lost)
        rw_baseline_break(r->baseline, r->outcome.reason.message);
    /* A shutdown signals the client too. That is not the test's failure, and a resumed run would
     * never try it again. */
    return r->outcome.failed && rw_cancel_signal() ? rw_cancel_check(err) : 0;
}

/* Says why the attempt's time cannot be trusted. It is NULL if it can, or if there is no time. */
static const char *why_again(const struct rw_step_outcome *outcome)
{
    if (outcome->failed)
        return NULL;
    if (outcome->suspended)
        return "rewind-bench was suspended during a timed call";
    /* The client may have executed the block between the two attempts, untimed. */
    return outcome->retried ? "a measured payload had to be sent again" : NULL;
}

/* A profiler runs beside the client on purpose, and a second try needs a reset that forgets. In a
 * chain it would also need all the blocks before it again, so the sample only keeps its mark. */
static bool can_retake(const struct rw_replay *r)
{
    return !r->outcome.failed && !r->outcome.cached && !r->test->chain &&
           r->mode != RW_REPLAY_WARM_UP && !r->spec->instance->profiler.preset &&
           rw_strategy_forgets(r->strategy, r->spec->instance);
}

static bool is_worth_a_retake(const struct rw_replay *r)
{
    return r->outcome.use.disturbed && r->sample.retakes < r->spec->context->plan->retakes &&
           r->disturbed_in_a_row < MAX_DISTURBED_IN_A_ROW;
}

static int run_until_sound(struct rw_replay *r, struct rw_error *err)
{
    for (bool has_run_again = false, has_obliged = false;;) {
        if (run_once(r, err) < 0)
            return -1;
        if (why_again(&r->outcome) && !has_run_again) {
            rw_info("%s: %s, so the test runs once more", r->test->name, why_again(&r->outcome));
            has_run_again = true;
        } else if (can_retake(r) && r->is_retake_asked && !has_obliged) {
            rw_debug("%s: the strategy slowed the sample, so it is taken again", r->test->name);
            has_obliged = true;
        } else if (can_retake(r) && is_worth_a_retake(r)) {
            rw_debug("%s: the host disturbed the sample, so it is taken again", r->test->name);
            r->sample.retakes++;
        } else {
            break;
        }
        /* A sample's counters are those of the attempt that it keeps. */
        rw_tally_free(&r->timer->counters);
    }
    r->disturbed_in_a_row = r->outcome.use.disturbed ? r->disturbed_in_a_row + 1 : 0;
    return 0;
}

static void complete_sample(struct rw_replay *r)
{
    struct rw_step_outcome *outcome = &r->outcome;
    struct rw_sample *sample = &r->sample;
    if (outcome->suspended && !outcome->failed) {
        rw_error_set(&outcome->reason, EINTR, "%s", why_again(outcome));
        outcome->failed = true;
    }
    if (outcome->failed || outcome->cached) {
        sample->verdict = outcome->failed ? RW_VERDICT_FAILED : RW_VERDICT_CACHED;
        sample->reason = outcome->reason.message;
    }
    sample->retried = outcome->retried;
    sample->use = outcome->use;
    sample->full_reset = r->full_reset;
    /* Strategies differ in which of its pages a client finds in place, and this count shows it. */
    if (rw_client_use_is_seen(&outcome->use))
        rw_tally_add(&r->timer->counters, "page_faults", outcome->use.page_faults);
}

int rw_replay_test(struct rw_replay *r, const struct rw_test *test, enum rw_replay_mode mode,
                   struct rw_test_outcome *outcome, struct rw_error *err)
{
    r->test = test;
    r->mode = mode;
    r->sample = (struct rw_sample){
        .verdict = RW_VERDICT_OK, .phases = &r->timer->phases, .counters = &r->timer->counters};
    free(RW_TAKE(r->full_reset));
    rw_plugin_host_set_test(rw_baseline_plugin(r->baseline), test->name);
    int result = run_until_sound(r, err);
    rw_plugin_host_set_test(rw_baseline_plugin(r->baseline), NULL);
    if (result < 0)
        return -1;
    complete_sample(r);
    *outcome = (struct rw_test_outcome){r->sample, r->outcome.client_lost};
    return 0;
}
