#include "results/compare/gate.h"

#include "results/model/manifest.h"

/* The gate never passes timings that allow the suite to take this many times as long. */
#define SUITE_SLOWDOWN 2.0
/* Nor does it pass a test that took so many times as long that a stall seldom explains it. That
 * factor depends on how noisy the runs are, and lies between these two. */
#define LEAST_TEST_SLOWDOWN 2.0
#define TEST_SLOWDOWN 4.0
/* If the host disturbed over this share of A's samples, a slower B can hide behind them. */
#define DISTURBED_SHARE 0.25

enum { ADVISED_CAPTURES = 5, NAME_BYTES = 200 };

static void judge_slowdown(struct rw_gate *gate, const char *subject, double lowest_ratio)
{
    double at_least = (lowest_ratio - 1) * 100;
    if (at_least > gate->percent)
        rw_strv_addf(&gate->reasons, "%s is slower by at least %.2f%%", subject, at_least);
}

/* Whether the ratio is neither surely above the gate's limit, nor surely within it. */
static bool is_undecided(const struct rw_ratio *ratio, struct rw_interval interval, double limit)
{
    return !ratio->has_interval || (interval.low <= limit && interval.high > limit);
}

/* Stalls hit A as they hit B, so the test that gained most shows what noise can do. */
static double suspect_slowdown(const struct rw_run_comparison *c)
{
    double gain = 1;
    for (const struct rw_compared *test = c->tests; test < c->tests + c->count; test++)
        if (test->standing == RW_COMPARED)
            gain = RW_MAX(gain, 1 / test->ratio.value);
    return RW_MIN(LEAST_TEST_SLOWDOWN * gain, TEST_SLOWDOWN);
}

/* Returns what the timings leave open, or NULL if they can be judged. */
static char *find_doubt(const struct rw_run_comparison *c, double limit)
{
    const struct rw_ratio *suite = &c->suite.ratio;
    if (!suite->has_interval)
        return rw_strdup("one test with so few samples cannot tell a change from noise");
    if (is_undecided(suite, suite->interval, limit) && suite->interval.high > SUITE_SLOWDOWN)
        return rw_strdup("the samples are too few or too noisy to rule out a suite twice as slow");
    const struct rw_ratio *tail = &c->chain.tail;
    if (tail->value > RW_MAX(limit, TEST_SLOWDOWN) && is_undecided(tail, tail->corrected, limit))
        return rw_format("the tail took %.1f times as long, and its samples are too few or too "
                         "noisy to confirm that",
                         tail->value);
    /* Among the many blocks of a chain, some block always meets a stall. */
    if (c->is_chain)
        return NULL;
    double suspect = RW_MAX(limit, suspect_slowdown(c));
    for (const struct rw_compared *test = c->tests; test < c->tests + c->count; test++) {
        const struct rw_ratio *ratio = &test->ratio;
        if (ratio->value <= suspect || !is_undecided(ratio, ratio->corrected, limit))
            continue;
        RW_AUTO_FREE char *name = rw_excerpt(rw_span_of(test->name), NAME_BYTES);
        return rw_format("%s took %.1f times as long, and its samples are too few or too noisy to "
                         "confirm that",
                         name, ratio->value);
    }
    return NULL;
}

static size_t count_uncompared(const struct rw_run_comparison *comparison)
{
    const size_t *standings = comparison->standings;
    return standings[RW_FAILS_IN_A] + standings[RW_FAILS_IN_BOTH] + standings[RW_ONLY_IN_A] +
           standings[RW_ONLY_IN_B];
}

/* Runs that took turns met the same neighbours. */
static bool was_base_disturbed(const struct rw_run_comparison *c)
{
    size_t samples = 0;
    for (size_t i = 0; i < c->a.count; i++)
        samples += c->a.rows[i].samples;
    return !c->paired && (double)c->a.disturbed > DISTURBED_SHARE * (double)samples;
}

static char *why_not_judged(const struct rw_run_comparison *comparison, double percent)
{
    if (comparison->suite.tests == 0)
        return rw_strdup("no test was measured in both runs, so there is nothing to judge; give "
                         "both the same runner.benchmark.tests");
    if (comparison->standings[RW_NOT_RUN_IN_A] > 0 ||
        comparison->suite.tests < count_uncompared(comparison))
        return rw_strdup("the tests that were measured in both runs do not stand for the suite; "
                         "run all of it on both sides, with the same runner.benchmark.tests");
    if (rw_manifest_method(comparison->a.config) != rw_manifest_method(comparison->b.config))
        return rw_strdup("the runs were measured by different methods, which alone can change a "
                         "figure several times over; measure both with this release");
    if (comparison->mixes_resets)
        return rw_strdup(RW_MIXED_RESETS);
    if (comparison->mixes_caches)
        return rw_format("the client's caches were %s in A and %s in B, which alone can change a "
                         "figure several times over; give both the same rollback_strategy and "
                         "warm-up",
                         comparison->a.caches, comparison->b.caches);
    RW_AUTO_FREE char *doubt = find_doubt(comparison, 1 + percent / 100);
    if (!doubt && was_base_disturbed(comparison))
        return rw_format("other work on the host slowed %zu of A's samples; measure A again on a "
                         "quiet host, or both together with runner.benchmark.interleave",
                         comparison->a.disturbed);
    if (!doubt)
        return NULL;
    if (comparison->is_paced)
        return rw_format("%s; raise the budget, and run both again", doubt);
    size_t captures = RW_MIN(comparison->a_captures, comparison->b_captures);
    return rw_format("%s; set runner.benchmark.captures to %zu or more, and run both again", doubt,
                     RW_MAX(2 * captures, (size_t)ADVISED_CAPTURES));
}

void rw_gate_judge(struct rw_gate *gate, const struct rw_run_comparison *comparison)
{
    /* The gate looks at one end only, so the suite's plain interval errs in just 2.5% of cases. */
    if (comparison->suite.ratio.has_interval)
        judge_slowdown(gate, comparison->is_chain ? "the mean" : "the suite",
                       comparison->suite.ratio.interval.low);
    if (comparison->chain.tail.has_interval)
        judge_slowdown(gate, "the tail", comparison->chain.tail.corrected.low);
    if (comparison->standings[RW_NOT_RUN_IN_B] > 0)
        rw_strv_addf(&gate->reasons, "B did not run %zu of the tests that passed in A",
                     comparison->standings[RW_NOT_RUN_IN_B]);
    for (size_t i = 0; i < comparison->count; i++) {
        const struct rw_compared *test = &comparison->tests[i];
        if (test->standing == RW_FAILS_IN_B)
            rw_strv_addf(&gate->reasons, "%s fails only in B", test->name);
        if (test->ratio.has_interval)
            judge_slowdown(gate, test->name, test->ratio.corrected.low);
    }
    gate->why_not_judged = why_not_judged(comparison, gate->percent);
    if (gate->reasons.count > 0)
        gate->outcome = RW_GATE_TRIPPED;
    else
        gate->outcome = gate->why_not_judged ? RW_GATE_NOT_JUDGED : RW_GATE_PASSED;
}

int rw_gate_check(const struct rw_gate *gate, struct rw_error *err)
{
    if (gate->outcome == RW_GATE_NOT_JUDGED)
        return rw_fail(err, EINVAL, "the gate could not judge the timings: %s",
                       gate->why_not_judged);
    if (gate->outcome == RW_GATE_PASSED)
        return 0;
    RW_AUTO_FREE char *first = rw_excerpt(rw_span_of(gate->reasons.items[0]), SIZE_MAX);
    rw_error_set(err, 0, "the gate of %g%% tripped: %s", gate->percent, first);
    if (gate->reasons.count > 1)
        rw_error_append(err, " (and %zu more)", gate->reasons.count - 1);
    return -1;
}

void rw_gate_free(struct rw_gate *gate)
{
    rw_strv_free(&gate->reasons);
    free(RW_TAKE(gate->why_not_judged));
}
