#include "core/run/instance/schedule.h"

#include "core/base/cancel.h"
#include "core/base/log.h"
#include "core/base/units.h"
#include "core/run/instance/pace.h"
#include "core/run/opcodes/extraction.h"
#include "results/stats/median.h"

#include <stdio.h>

struct schedule {
    struct rw_instance_run *const *runs;
    size_t run_count;
    const struct rw_plan *plan;
    const struct rw_suite *suite;
    struct rw_pace *pace; /* It is NULL unless the plan has `compare_until`. */

    const struct rw_genesis_group *group;
    const struct rw_test *tests; /* These are the group's tests. */
    size_t test_count;
    uint64_t capture; /* Captures count from 0. */

    uint64_t turns_due; /* The progress line shows it. Extra rounds are not foreseen. */
    uint64_t turns_done;
    int64_t turns_ns;
    uint64_t starts_due; /* A start lasts from the boot to the capture, and includes the stop. */
    uint64_t starts_done;
    int64_t starts_ns;
    int64_t extra_ns;
};

static struct rw_test_history history(const struct rw_instance_run *run, const struct rw_test *test)
{
    return run->ended ? (struct rw_test_history){.failed = true}
                      : rw_results_history(run->record.results, test->name);
}

/* Whether the instance lacks its sample number `index`, from 0. A failed test is not run again. */
static bool lacks(const struct rw_instance_run *run, const struct rw_test *test, uint64_t index)
{
    struct rw_test_history taken = history(run, test);
    return !taken.failed && taken.count <= index;
}

static bool wants_precision(const struct schedule *s, const struct rw_instance_run *run,
                            const struct rw_test *test)
{
    const struct rw_plan_until *until = &s->plan->until;
    struct rw_test_history taken = history(run, test);
    if (until->interval_percent <= 0 || taken.failed || taken.count >= until->max_repeats ||
        (until->budget_ns && s->extra_ns >= until->budget_ns))
        return false;
    return !rw_median_is_precise(taken.times_ns, taken.count, s->plan->repeats,
                                 until->interval_percent / 100);
}

static bool has_work(const struct schedule *s, const struct rw_instance_run *run,
                     const struct rw_test *test)
{
    /* A test that has failed in one instance is of no further use to their comparison. */
    if (s->pace)
        return lacks(run, test, 0) ||
               !(history(s->runs[0], test).failed || history(s->runs[1], test).failed);
    /* Instances that take turns also take their extra samples together. */
    bool wanted = false;
    for (size_t i = 0; i < s->run_count; i++)
        wanted = wanted || wants_precision(s, s->runs[i], test);
    return lacks(run, test,
                 wanted ? s->plan->until.max_repeats - 1 : (s->capture + 1) * s->plan->repeats - 1);
}

static int64_t time_left(int64_t spent_ns, uint64_t done, uint64_t due)
{
    return done && done < due ? spent_ns / (int64_t)done * (int64_t)(due - done) : 0;
}

/* Under any other strategy the warm-up comes before the capture, or after each start. */
static uint64_t warm_up_rounds(const struct schedule *s, const struct rw_instance_run *run)
{
    return run->record.reset->plugin.strategy.caches == RW_CACHES_WARM ? s->plan->warmup : 0;
}

static void show_progress(const struct schedule *s, const struct rw_instance_run *run,
                          const struct rw_test *test)
{
    if (s->pace) {
        rw_progress("capture %ju: %s", (uintmax_t)s->capture + 1, test->name);
        return;
    }
    char left[64] = "";
    if (s->turns_done && s->turns_done < s->turns_due) {
        int64_t ns = time_left(s->turns_ns, s->turns_done, s->turns_due) +
                     time_left(s->starts_ns, s->starts_done, s->starts_due);
        snprintf(left, sizeof left, ", about %s left",
                 rw_show_go_duration((ns / RW_SECOND + 1) * RW_SECOND).text);
    }
    rw_progress("%s: test %ju of %ju%s: %s", run->record.instance->id, (uintmax_t)s->turns_done + 1,
                (uintmax_t)RW_MAX(s->turns_due, s->turns_done + 1), left, test->name);
}

static struct rw_instance_run *run_at(const struct schedule *s, size_t place, uint64_t flips)
{
    return s->runs[flips % 2 ? s->run_count - 1 - place : place];
}

/* All clients then stop and start again, since those that take turns stop in a fixed order. */
static bool must_fall_back(const struct schedule *s)
{
    for (size_t i = 0; i < s->run_count; i++)
        if (!s->runs[i]->ended && s->runs[i]->probation.has_failed)
            return true;
    return false;
}

static bool is_due(const struct schedule *s, const struct rw_instance_run *run,
                   const struct rw_test *test, uint64_t round, bool warm_up)
{
    if (!run->client || !has_work(s, run, test))
        return false;
    if (warm_up)
        return round < warm_up_rounds(s, run);
    return s->pace ? lacks(run, test, 0) || rw_pace_is_due(s->pace, test, round)
                   : lacks(run, test, s->capture * s->plan->repeats + round);
}

/* `round` counts from 0 within the capture, warm-up rounds apart. Returns whether any instance ran.
 */
static bool run_round(struct schedule *s, uint64_t round, bool warm_up)
{
    const struct rw_plan *plan = s->plan;
    bool extra = !warm_up && round >= plan->repeats;
    struct rw_turn turn = {.capture = plan->captures > 1 ? s->capture + 1 : 0, .warm_up = warm_up};
    bool any = false;
    for (size_t t = 0; t < s->test_count && !must_fall_back(s); t++) {
        const struct rw_test *test = &s->tests[t];
        /* Decided for all before one of them runs, or its sample could end the other's turn. */
        RW_AUTO_FREE bool *due = rw_alloc(s->run_count, sizeof *due);
        /* A test that is not due in every round must still change its order each time. */
        uint64_t flips = t + (s->pace ? history(s->runs[0], test).count : round + s->capture);
        for (size_t i = 0; i < s->run_count; i++)
            due[i] = is_due(s, run_at(s, i, flips), test, round, warm_up);
        for (size_t i = 0; i < s->run_count; i++) {
            struct rw_instance_run *run = run_at(s, i, flips);
            if (!due[i])
                continue;
            show_progress(s, run, test);
            int64_t started = rw_now_ns();
            rw_instance_run_test(run, test, &turn);
            if (s->pace && !warm_up)
                rw_pace_note_turn(s->pace, test, rw_now_ns() - started);
            s->turns_done++;
            s->turns_ns += rw_now_ns() - started;
            s->extra_ns += extra ? rw_now_ns() - started : 0;
            any = true;
        }
    }
    return any;
}

static bool needs_client(const struct schedule *s, const struct rw_instance_run *run)
{
    for (size_t t = 0; t < s->test_count; t++)
        if (has_work(s, run, &s->tests[t]))
            return true;
    return !s->suite;
}

static bool anyone_needs_client(const struct schedule *s)
{
    for (size_t i = 0; i < s->run_count; i++)
        if (s->runs[i]->client && needs_client(s, s->runs[i]))
            return true;
    return false;
}

/* The last check may drop samples, which the same clients then take again. */
static bool lacks_samples_after_check(const struct schedule *s)
{
    for (size_t i = 0; i < s->run_count; i++)
        rw_instance_run_confirm(s->runs[i]);
    return anyone_needs_client(s);
}

/* A client that is given a genesis, or is not ours to start, serves all groups. */
static bool uses_groups(const struct schedule *s)
{
    bool any = false;
    for (size_t i = 0; i < s->run_count; i++)
        any = any || !s->runs[i]->record.instance->genesis;
    return any && s->suite && s->suite->group_count &&
           rw_runtime_traits(s->plan->runtime)->owns_client;
}

static void select_group(struct schedule *s, size_t index)
{
    s->group = uses_groups(s) ? &s->suite->groups[index] : NULL;
    if (s->suite) {
        s->tests = s->suite->tests + (s->group ? s->group->first_test : 0);
        s->test_count = s->group ? s->group->test_count : s->suite->test_count;
    }
}

static void start_instance(struct schedule *s, struct rw_instance_run *run)
{
    const struct rw_genesis_group *later[RW_COUNT(run->ahead.clients) + 1] = {0};
    if (s->group && s->plan->captures == 1 && !run->record.context->stop_after_pre_run) {
        struct schedule future = *s;
        size_t count = 0;
        for (size_t g = (size_t)(s->group - s->suite->groups) + 1;
             g < s->suite->group_count && count + 1 < RW_COUNT(later); g++) {
            select_group(&future, g);
            if (needs_client(&future, run))
                later[count++] = future.group;
        }
    }
    rw_instance_run_start(run, s->group, later, s->capture == 0);
    s->starts_done++;
}

/* A resumed run may have all its samples, and still lack opcode counts. */
static bool needs_counts(const struct schedule *s, const struct rw_instance_run *run)
{
    return !run->ended &&
           rw_extraction_is_due(run->record.instance, run->record.results, s->tests, s->test_count);
}

static void start_instances(struct schedule *s)
{
    RW_AUTO_FREE bool *needed = rw_alloc(s->run_count, sizeof *needed);
    for (size_t i = 0; i < s->run_count; i++) {
        const struct rw_instance_run *run = run_at(s, i, s->capture);
        needed[i] = needs_client(s, run) || needs_counts(s, run);
        if (needed[i] && s->plan->captures > 1)
            rw_instance_run_evict_program(run);
    }
    /* With one capture of several groups, the clients of the later groups boot ahead instead. */
    bool boot_together = s->run_count > 1 && (!s->group || s->plan->captures > 1);
    for (size_t i = 0; boot_together && i < s->run_count; i++)
        if (needed[i])
            rw_instance_run_launch(run_at(s, i, s->capture), s->group, s->capture == 0);
    for (size_t i = 0; i < s->run_count; i++)
        if (needed[i])
            start_instance(s, run_at(s, i, s->capture));
}

static void run_paced_rounds(struct schedule *s)
{
    rw_pace_begin_rounds(s->pace, s->tests, s->test_count);
    for (uint64_t round = 0; !s->runs[0]->ended && !s->runs[1]->ended &&
                             rw_pace_wants_round(s->pace, round) && run_round(s, round, false);)
        round++;
    rw_pace_end_rounds(s->pace);
}

static void run_rounds(struct schedule *s)
{
    for (uint64_t round = 0; round < s->plan->warmup; round++)
        run_round(s, round, true);
    if (s->pace) {
        run_paced_rounds(s);
        return;
    }
    for (uint64_t round = 0;
         !must_fall_back(s) &&
         (run_round(s, round, false) || anyone_needs_client(s) || lacks_samples_after_check(s));)
        round++;
}

static void run_clients(struct schedule *s)
{
    int64_t started = rw_now_ns();
    start_instances(s);
    s->starts_ns += rw_now_ns() - started;
    if (s->suite && !s->runs[0]->record.context->stop_after_pre_run)
        run_rounds(s);
    started = rw_now_ns();
    for (size_t i = s->run_count; i > 0; i--)
        rw_instance_run_stop(run_at(s, i - 1, s->capture));
    s->starts_ns += rw_now_ns() - started;
}

static void run_capture(struct schedule *s)
{
    for (bool again = true; again;) {
        run_clients(s);
        again = false;
        for (size_t i = 0; i < s->run_count; i++)
            again = rw_instance_run_fall_back(s->runs[i]) || again;
    }
}

static void count_turns(struct schedule *s)
{
    const struct rw_plan *plan = s->plan;
    uint64_t samples = plan->captures * plan->repeats;
    for (size_t i = 0; i < s->run_count; i++) {
        for (size_t t = 0; s->suite && t < s->suite->test_count; t++) {
            if (!lacks(s->runs[i], &s->suite->tests[t], samples - 1))
                continue;
            uint64_t taken = history(s->runs[i], &s->suite->tests[t]).count;
            s->turns_due +=
                samples - taken +
                (plan->captures - taken / plan->repeats) * warm_up_rounds(s, s->runs[i]);
        }
    }
}

static void count_starts(struct schedule *s)
{
    for (size_t i = 0; i < s->run_count; i++)
        s->starts_due += needs_client(s, s->runs[i]);
}

static void for_each_capture(struct schedule *s, void (*visit)(struct schedule *))
{
    bool once = !s->suite || s->runs[0]->record.context->stop_after_pre_run;
    size_t group_count = uses_groups(s) && !once ? s->suite->group_count : 1;
    for (size_t g = 0; g < group_count; g++) {
        select_group(s, g);
        for (s->capture = 0; s->capture < (once ? 1 : s->plan->captures); s->capture++)
            visit(s);
    }
}

/* The last check of a capture may have dropped all samples of a test, and it must not stay unrun.
 */
static bool lacks_first_sample(const struct schedule *s)
{
    for (size_t t = 0; t < s->test_count; t++)
        if (lacks(s->runs[0], &s->tests[t], 0) || lacks(s->runs[1], &s->tests[t], 0))
            return !s->runs[0]->ended && !s->runs[1]->ended;
    return false;
}

static void run_until_precise(struct schedule *s)
{
    size_t group_count = uses_groups(s) ? s->suite->group_count : 1;
    s->pace = rw_pace_new(s->runs, group_count);
    do {
        for (size_t g = 0; g < group_count; g++) {
            select_group(s, g);
            do
                run_capture(s);
            while (lacks_first_sample(s));
        }
        s->capture++;
    } while (rw_pace_goes_on(s->pace));
    rw_pace_free(RW_TAKE(s->pace));
}

enum rw_outcome rw_schedule_run(struct rw_instance_run *const runs[], size_t count)
{
    const struct rw_context *context = runs[0]->record.context;
    struct schedule s = {
        .runs = runs, .run_count = count, .plan = context->plan, .suite = context->suite};
    RW_AUTO_STRV struct rw_strv partners = {0};
    for (size_t i = 0; i < count; i++) {
        runs[i]->takes_turns = count > 1;
        rw_instance_run_open(runs[i]);
        if (count > 1 && runs[i]->record.results)
            rw_strv_add(&partners, rw_results_paths(runs[i]->record.results)->run_id);
    }
    for (size_t i = 0; i < count; i++)
        rw_instance_run_begin(runs[i], rw_strv_view(&partners));
    if (s.plan->compare_until.enabled && s.suite && !context->stop_after_pre_run) {
        run_until_precise(&s);
    } else {
        count_turns(&s);
        for_each_capture(&s, count_starts);
        for_each_capture(&s, run_capture);
    }
    enum rw_outcome worst = RW_OUTCOME_OK;
    for (size_t i = 0; i < count; i++) {
        enum rw_outcome outcome = rw_instance_run_finish(runs[i]);
        worst = RW_MAX(worst, outcome);
    }
    return worst;
}
