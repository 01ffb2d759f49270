#include "core/run/instance/instance_run.h"

#include "core/base/cancel.h"
#include "core/base/child.h"
#include "core/base/log.h"
#include "core/base/units.h"
#include "core/host/caches.h"
#include "core/host/process_tree.h"
#include "core/host/run_lock.h"
#include "core/run/instance/fallback.h"
#include "core/run/instance/publish.h"
#include "core/run/instance/storage.h"
#include "core/run/live/reporter.h"
#include "core/run/opcodes/extraction.h"
#include "core/run/preflight/preflight.h"
#include "core/runtime/pins.h"
#include "results/render/summary.h"

#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

#define MAX_LOST_IN_A_ROW 3
#define TURN_PATIENCE_NS (30 * RW_SECOND)
#define FULL_RESETS_BEFORE_ADVICE 3

static void signal_client(const struct rw_instance_run *run, int signal)
{
    if (run->takes_turns && !run->is_booting)
        rw_process_tree_signal(rw_client_pid(run->client), signal);
}

/* From here until `leave` it is this instance's turn: its log, its time limit, its client. */
static void enter(struct rw_instance_run *run)
{
    if (run->takes_turns && run->record.results)
        rw_log_to_file(rw_results_paths(run->record.results)->harness_log, NULL);
    rw_cancel_at(RW_MIN(run->record.context->deadline_ns, run->deadline_ns));
    signal_client(run, SIGCONT);
}

static void note_end(struct rw_instance_run *run, struct rw_error *err)
{
    struct rw_record *record = &run->record;
    run->ended = rw_cancel_check(NULL) < 0 ? RW_ENDED_CANCELLED : RW_ENDED_FAILED;
    if (run->ended == RW_ENDED_CANCELLED && !rw_cancel_signal() &&
        run->deadline_ns < record->context->deadline_ns)
        run->ended = RW_ENDED_TIMED_OUT;
    if (run->ended == RW_ENDED_TIMED_OUT)
        rw_error_set(err, ECANCELED, "the run_timeout of %s was reached",
                     rw_show_go_duration(record->instance->run_timeout_ns).text);
    else if (run->ended == RW_ENDED_CANCELLED)
        rw_error_set(err, ECANCELED, "run was cancelled");
    else if (run->client && rw_client_spec(run->client)->group)
        rw_error_append(err, " (genesis group %s)", rw_client_spec(run->client)->group->hash);
    run->end = *err;
    rw_log(RW_LOG_ERROR, "%s: %s", record->instance->id, err->message);
    if (!run->client)
        return;
    const struct rw_client_status *status = rw_client_status(run->client);
    rw_baseline_break(run->baseline, err->message);
    record->info.container_died = status->died && run->ended == RW_ENDED_FAILED;
    record->info.container_exit_code = status->exit.code;
    record->info.container_oom_killed = status->exit.oom_killed;
}

static void leave(struct rw_instance_run *run, int result, struct rw_error *err)
{
    if (result < 0)
        note_end(run, err);
    if (run->client)
        rw_phase_timer_move(rw_client_timer(run->client), &run->record.timer);
    signal_client(run, SIGSTOP);
    rw_cancel_at(run->record.context->deadline_ns);
}

void rw_instance_run_open(struct rw_instance_run *run)
{
    struct rw_error err;
    run->deadline_ns = RW_NEVER;
    if (rw_record_open(&run->record, &err) < 0) {
        rw_results_free(RW_TAKE(run->record.results));
        note_end(run, &err);
    }
}

static void announce(const struct rw_record *record)
{
    const struct rw_reset_plan *reset = record->reset;
    const struct rw_instance *instance = record->instance;
    rw_info("%s: %s (%s), reset by %s", instance->id, instance->client->name,
            record->context->plan->runtime, reset->plugin.strategy.name);
    if (reset->why)
        rw_info("auto chose %s: %s", reset->plugin.strategy.name, reset->why);
    if (*reset->datadir.why)
        rw_info("auto chose the datadir method %s: %s", reset->datadir.method, reset->datadir.why);
    if (reset->datadir.bias)
        rw_info("note on the datadir method %s: %s", reset->datadir.method, reset->datadir.bias);
}

void rw_instance_run_begin(struct rw_instance_run *run, const char *const partners[])
{
    struct rw_record *record = &run->record;
    const struct rw_instance *instance = record->instance;
    struct rw_error err;
    if (!record->results)
        return;
    enter(run);
    int result = rw_record_begin(record, partners, &err);
    if (result == 0)
        rw_reporter_start(&record->context->plan->live_reporting,
                          rw_results_paths(record->results)->dir);
    if (result == 0 && !run->ended) {
        announce(record);
        result = rw_runtime_fetch_image(record->context->runtime, instance->image,
                                        instance->pull_policy, &record->image_digest, &err);
    }
    leave(run, result, &err);
}

/* Whoever gives a run CPUs of its own means it to work beside others. */
static bool has_own_cpus(const struct rw_instance *instance)
{
    cpu_set_t allowed;
    return instance->limits.cpuset.count || (sched_getaffinity(0, sizeof allowed, &allowed) == 0 &&
                                             CPU_COUNT(&allowed) < sysconf(_SC_NPROCESSORS_ONLN));
}

/* Another run that keeps its turn, as it does when it hangs, costs the full wait only once. */
static void await_host_turn(struct rw_instance_run *run)
{
    struct rw_record *record = &run->record;
    int lock = record->context->run_lock;
    bool is_shared = rw_run_lock_is_shared(lock);
    if (is_shared && !rw_json_true(record->extra, "host_shared")) {
        rw_json_set(record->extra, "host_shared", cJSON_CreateTrue());
        rw_warn("another run is going on this host; --queue waits for its end");
    }
    if (has_own_cpus(record->instance))
        return;
    RW_PHASE(&record->timer, is_shared ? "other_runs" : "");
    run->missed_host_turn =
        !rw_run_lock_begin_turn(lock, run->missed_host_turn ? 0 : rw_deadline(TURN_PATIENCE_NS));
}

static int launch(struct rw_instance_run *run, struct rw_error *err)
{
    return rw_record_update(&run->record, run->client, NULL, err) < 0
               ? -1
               : rw_client_launch(run->client, err);
}

static int boot(struct rw_instance_run *run, const struct rw_genesis_group *const later[],
                struct rw_error *err)
{
    struct rw_client *client = run->client;
    int64_t started_ns = rw_now_ns();
    bool is_launched = run->is_booting;
    run->is_booting = false;
    if (!is_launched && launch(run, err) < 0)
        return -1;
    rw_boot_ahead_launch(&run->ahead, client, later);
    if (rw_client_await_boot(client, err) < 0)
        return -1;
    if (*later && !run->ahead.width) {
        if (rw_client_await_rest(client, RW_REST_BEFORE_TIMING, err) < 0)
            return -1;
        rw_boot_ahead_learn(&run->ahead, client, rw_now_ns() - started_ns);
    }
    rw_boot_ahead_finish(&run->ahead);
    return 0;
}

/* A failure of a strategy that `auto` chose ends only that strategy. */
static int fail_tests(struct rw_instance_run *run, struct rw_error *err)
{
    return rw_probation_takes_blame(&run->probation, run->baseline, run->record.results, err)
               ? 0
               : rw_wrap(err, "test execution failed");
}

/* `run->client` may be one that was booted ahead. Otherwise this opens one. */
static int adopt_client(struct rw_instance_run *run, const struct rw_genesis_group *group,
                        bool restart_clock, struct rw_error *err)
{
    struct rw_record *record = &run->record;
    const struct rw_run_paths *paths = rw_results_paths(record->results);
    struct rw_client_spec spec = {.context = record->context,
                                  .instance = record->instance,
                                  .reset = record->reset,
                                  .short_id = paths->short_id,
                                  .log_path = paths->container_log,
                                  .run_dir = paths->dir};
    rw_client_spec_select(&spec, group);
    int opened = run->client ? 0 : rw_client_open(&spec, &run->client, err);
    run->baseline = rw_baseline_new(run->client, (struct rw_recorder){rw_record_event, record});
    run->replay = rw_replay_new(run->baseline);
    run->probation.unchecked = 0;
    if (opened < 0)
        return -1;
    rw_client_inherit_history(run->client, &run->rest_history);
    if (restart_clock || run->deadline_ns == RW_NEVER)
        run->deadline_ns = rw_deadline(record->instance->run_timeout_ns);
    enter(run);
    return 0;
}

void rw_instance_run_evict_program(const struct rw_instance_run *run)
{
    if (!rw_streq(run->record.context->plan->runtime, "process"))
        return;
    const char *executable = run->record.instance->executable;
    RW_AUTO_FREE char *path = executable ? rw_which(executable) : NULL;
    rw_caches_drop_file(path);
    rw_caches_drop_file(run->program);
}

void rw_instance_run_launch(struct rw_instance_run *run, const struct rw_genesis_group *group,
                            bool restart_clock)
{
    struct rw_error err;
    /* It would boot outside its turn on the host, and so disturb the other run. */
    if (run->ended || rw_run_lock_is_shared(run->record.context->run_lock))
        return;
    if (restart_clock)
        run->deadline_ns = RW_NEVER;
    enter(run);
    int result = adopt_client(run, group, restart_clock, &err) ?: launch(run, &err);
    run->is_booting = result == 0;
    leave(run, result, &err);
}

static void note_program(struct rw_instance_run *run)
{
    const struct rw_pins *pins = rw_task_pins(rw_client_task(run->client));
    for (size_t i = 0; !run->program && i < pins->count; i++)
        if (rw_streq(pins->items[i].name, RW_PIN_PROGRAM))
            run->program = rw_strdup(pins->items[i].path);
}

static int start(struct rw_instance_run *run, const struct rw_genesis_group *group,
                 const struct rw_genesis_group *const later[], bool restart_clock,
                 struct rw_error *err)
{
    struct rw_record *record = &run->record;
    bool is_booted = !run->is_booting && (run->client = rw_boot_ahead_take(&run->ahead, group));
    if (!run->is_booting && adopt_client(run, group, restart_clock, err) < 0)
        return -1;
    if (rw_record_storage(record, run->client, err) < 0 ||
        (!is_booted && boot(run, later, err) < 0) ||
        rw_record_update(record, run->client, NULL, err) < 0)
        return -1;
    note_program(run);
    if (!record->context->suite) {
        rw_info("%s is up at block %" PRIu64 ", and the config names no tests",
                record->instance->id, rw_client_status(run->client)->start.number);
        return 0;
    }
    const struct rw_block *earlier = *record->baseline.hash && !group ? &record->baseline : NULL;
    if (rw_baseline_prepare(run->baseline, earlier, err) < 0)
        return fail_tests(run, err);
    return rw_record_update(record, run->client, rw_baseline_head(run->baseline), err);
}

void rw_instance_run_start(struct rw_instance_run *run, const struct rw_genesis_group *group,
                           const struct rw_genesis_group *const later[], bool restart_clock)
{
    struct rw_error err;
    if (run->ended)
        return;
    if (restart_clock && !run->is_booting)
        run->deadline_ns = RW_NEVER;
    enter(run);
    await_host_turn(run);
    leave(run, start(run, group, later, restart_clock, &err), &err);
    rw_run_lock_end_turn(run->record.context->run_lock);
}

static void advise_another_strategy(const struct rw_record *record)
{
    RW_AUTO_FREE char *other =
        rw_preflight_alternative(record->context, record->instance, record->reset);
    rw_warn("%s keeps needing full resets, which are slow and leave the client's caches cold%s%s",
            record->reset->plugin.strategy.name, other ? "; use rollback_strategy: " : "",
            other ? other : "");
}

static int take_sample(struct rw_instance_run *run, const struct rw_test *test,
                       const struct rw_turn *turn, struct rw_test_outcome *outcome,
                       struct rw_error *err)
{
    enum rw_replay_mode mode = turn->warm_up ? RW_REPLAY_WARM_UP : RW_REPLAY_MEASURE;
    if (rw_replay_test(run->replay, test, mode, outcome, err) < 0)
        return -1;
    RW_PHASE(rw_client_timer(run->client), "save");
    outcome->sample.capture = turn->capture;
    if (turn->warm_up && outcome->sample.verdict == RW_VERDICT_OK)
        rw_results_discard(run->record.results);
    else if (rw_results_finish_test(run->record.results, &outcome->sample, err) < 0)
        return -1;
    return rw_task_drain_log(rw_client_task(run->client), err);
}

static int test_once(struct rw_instance_run *run, const struct rw_test *test,
                     const struct rw_turn *turn, struct rw_error *err)
{
    struct rw_record *record = &run->record;
    struct rw_probation *probation = &run->probation;
    struct rw_test_outcome outcome = {0};
    await_host_turn(run);
    int result = rw_probation_before_test(probation, run->baseline, record->results, test, err);
    /* A check's time and counters belong to the run, and not to the sample that follows it. */
    rw_phase_timer_move(rw_client_timer(run->client), &record->timer);
    if (result == 0 && !probation->has_failed)
        result = take_sample(run, test, turn, &outcome, err)
                     ?: rw_probation_after_test(probation, run->baseline, record->results, test,
                                                &outcome, err);
    rw_run_lock_end_turn(record->context->run_lock);
    if (result < 0 || probation->has_failed)
        return result < 0 ? fail_tests(run, err) : 0;
    const struct rw_sample *sample = &outcome.sample;
    if (sample->verdict != RW_VERDICT_OK)
        rw_warn("%s: %s: %s", test->name, rw_verdict_name(sample->verdict), sample->reason);
    if (sample->full_reset && !run->lost_in_a_row &&
        ++run->plugin_misses == FULL_RESETS_BEFORE_ADVICE)
        advise_another_strategy(record);
    run->lost_in_a_row = outcome.client_lost ? run->lost_in_a_row + 1 : 0;
    if (run->lost_in_a_row == MAX_LOST_IN_A_ROW)
        return rw_fail(err, ESRCH, "%s: the client crashed or hung in %d tests in a row",
                       rw_client_status(run->client)->died
                           ? "container exited during test execution"
                           : "test execution failed",
                       MAX_LOST_IN_A_ROW);
    RW_PHASE(&record->timer, record->instance->post_test_sleep_ns ? "post_test_sleep" : "");
    return record->instance->post_test_sleep_ns
               ? rw_sleep(record->instance->post_test_sleep_ns, err)
               : 0;
}

void rw_instance_run_test(struct rw_instance_run *run, const struct rw_test *test,
                          const struct rw_turn *turn)
{
    struct rw_error err;
    enter(run);
    leave(run, test_once(run, test, turn, &err), &err);
}

void rw_instance_run_confirm(struct rw_instance_run *run)
{
    struct rw_error err;
    if (!run->client)
        return;
    enter(run);
    if (rw_results_held_count(run->record.results))
        await_host_turn(run);
    int result = rw_probation_conclude(&run->probation, run->baseline, run->record.results, &err);
    rw_run_lock_end_turn(run->record.context->run_lock);
    if (result < 0 && run->ended)
        rw_warn("%s", err.message);
    leave(run, run->ended ? 0 : result, &err);
}

bool rw_instance_run_fall_back(struct rw_instance_run *run)
{
    struct rw_error err;
    if (run->ended || !run->probation.has_failed)
        return false;
    enter(run);
    rw_boot_ahead_close(&run->ahead);
    int result = rw_fall_back(&run->record, run->probation.reason.message, &err);
    leave(run, result < 0 ? rw_wrap(&err, "test execution failed") : 0, &err);
    rw_probation_free(&run->probation);
    run->lost_in_a_row = run->plugin_misses = 0;
    return true;
}

static void extract_opcodes(struct rw_instance_run *run)
{
    struct rw_error err;
    enter(run);
    await_host_turn(run);
    leave(run, rw_extract_opcodes(run->client, run->replay, run->record.results, &err), &err);
    rw_run_lock_end_turn(run->record.context->run_lock);
}

void rw_instance_run_stop(struct rw_instance_run *run)
{
    struct rw_record *record = &run->record;
    if (!run->client)
        return;
    rw_instance_run_confirm(run);
    if (!run->ended && !run->probation.has_failed && record->instance->opcode_extraction.enabled)
        extract_opcodes(run);
    enter(run);
    struct rw_client *client = RW_TAKE(run->client);
    struct rw_baseline *baseline = RW_TAKE(run->baseline);
    rw_replay_free(RW_TAKE(run->replay));
    rw_results_discard(record->results);
    record->info.full_resets += rw_baseline_full_resets(baseline);
    run->rest_history = rw_client_status(client)->history;
    struct rw_error err;
    int result = 0;
    RW_PHASE(&record->timer, "teardown");
    if (record->context->stop_after_pre_run && !run->ended) {
        rw_info("stopped after the pre-run steps. The client stays at %s, with its data in %s; "
                "'rewind-bench cleanup' removes both",
                rw_task_rpc_url(rw_client_task(client)),
                rw_client_datadir(client) ? rw_datadir_path(rw_client_datadir(client))
                                          : "its own directory");
        rw_baseline_abandon(baseline);
        run->left_client = true;
    } else {
        result = rw_baseline_close(baseline, &err);
    }
    if (result < 0 && run->ended)
        rw_warn("%s", err.message);
    leave(run, run->ended ? 0 : result, &err);
}

static int save(struct rw_instance_run *run, struct rw_error *err)
{
    struct rw_record *record = &run->record;
    if (!run->ended && record->context->stop_after_pre_run)
        return rw_record_finish(record, "cancelled", "stopped after the pre-run steps", err);
    if (!run->ended)
        return rw_record_finish(record, "completed", NULL, err);
    const char *status = record->info.container_died ? "container_died" : "failed";
    if (run->ended != RW_ENDED_FAILED)
        status = run->ended == RW_ENDED_TIMED_OUT ? "timeout" : "cancelled";
    return rw_record_finish(record, status, run->end.message, err);
}

enum rw_outcome rw_instance_run_finish(struct rw_instance_run *run)
{
    struct rw_record *record = &run->record;
    rw_boot_ahead_close(&run->ahead);
    rw_probation_free(&run->probation);
    free(RW_TAKE(run->program));
    if (!record->results)
        return RW_OUTCOME_FAILED;
    const char *dir = rw_results_paths(record->results)->dir;
    struct rw_test_counts counts = rw_results_counts(record->results);
    struct rw_error err;
    rw_progress_end();
    int result = save(run, &err);
    rw_reporter_finish(dir);
    if (result == 0 && counts.passed + counts.failed && !record->context->is_quiet)
        result = rw_summary_print(dir, "text", stdout, &err);
    fflush(stdout);
    rw_log_to_file(NULL, NULL);
    if (result == 0) {
        rw_info("results: %s", dir);
        result = rw_publish_run(record->context->plan, dir, record->info.suite_hash, &err);
    }
    if (result < 0)
        rw_log(RW_LOG_ERROR, "%s: %s", record->instance->id, err.message);
    if (result < 0 || run->ended)
        return RW_OUTCOME_FAILED;
    return counts.failed ? RW_OUTCOME_TESTS_FAILED : RW_OUTCOME_OK;
}
