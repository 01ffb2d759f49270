/* Matches two runs' tests, and says what limits the comparison. */
#include "results/compare/compare.h"

#include "results/compare/chain.h"
#include "results/model/manifest.h"

#include <math.h>
#include <string.h>

static const char *standing_name(enum rw_standing standing)
{
    static const char *const names[RW_STANDINGS] = {
        [RW_FAILS_IN_B] = "fails only in B",  [RW_NOT_RUN_IN_B] = "not run in B",
        [RW_FAILS_IN_A] = "fails only in A",  [RW_NOT_RUN_IN_A] = "not run in A",
        [RW_FAILS_IN_BOTH] = "fails in both", [RW_ONLY_IN_A] = "only in A",
        [RW_ONLY_IN_B] = "only in B",         [RW_NOT_MEASURED] = "not measured",
        [RW_COMPARED] = "compared",
    };
    return names[standing];
}

const char *rw_compared_verdict(const struct rw_compared *test)
{
    return test->standing == RW_COMPARED ? rw_change_name(test->ratio.change)
                                         : standing_name(test->standing);
}

const char *rw_compared_reason(const struct rw_compared *test)
{
    if (test->standing == RW_COMPARED)
        return test->remark;
    if (test->b && test->b->reason && test->standing != RW_FAILS_IN_A)
        return test->b->reason;
    return test->a ? test->a->reason : NULL;
}

struct rw_compared_rates rw_compared_rates(const struct rw_compared *test)
{
    double a = test->a && rw_row_has_rate(test->a) ? rw_row_rate(test->a) : 0;
    double b = test->b && rw_row_has_rate(test->b) ? rw_row_rate(test->b) : 0;
    double shift = test->is_of_pairs ? sqrt(test->ratio.value * b / a) : 1;
    return (struct rw_compared_rates){a * shift, b / shift};
}

/* ---- matching ---- */

static bool is(const struct rw_row *row, enum rw_verdict verdict)
{
    return row && row->verdict == verdict;
}

static bool fails(const struct rw_row *row)
{
    return is(row, RW_VERDICT_FAILED) || is(row, RW_VERDICT_CACHED);
}

/* benchmarkoor never names the tests that it did not reach, and one that it cut short lacks its
 * test step. When it is killed, it does not even count them. */
static bool did_not_reach(const struct rw_run_table *run, const struct rw_row *row)
{
    bool is_ours = run->rewind->child != NULL;
    bool ended_early =
        run->unlisted > 0 || (!is_ours && run->config && !rw_streq(run->status, "completed"));
    return is(row, RW_VERDICT_NOT_RUN) || (ended_early && (!row || row->samples == 0));
}

static enum rw_standing standing_of(const struct rw_run_comparison *c, const struct rw_row *a,
                                    const struct rw_row *b)
{
    if (fails(b))
        return fails(a) ? RW_FAILS_IN_BOTH : RW_FAILS_IN_B;
    if (fails(a))
        return RW_FAILS_IN_A;
    /* A test without a test step has no samples on either side. */
    if (is(a, RW_VERDICT_OK) && did_not_reach(&c->b, b) &&
        (a->samples > 0 || !is(b, RW_VERDICT_OK)))
        return RW_NOT_RUN_IN_B;
    if (!a || !b)
        return a ? RW_ONLY_IN_A : RW_ONLY_IN_B;
    if (is(a, RW_VERDICT_NOT_RUN) && is(b, RW_VERDICT_OK))
        return RW_NOT_RUN_IN_A;
    return rw_row_has_rate(a) && rw_row_has_rate(b) ? RW_COMPARED : RW_NOT_MEASURED;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct rw_compared *)a)->name, ((const struct rw_compared *)b)->name);
}

static void match_tests(struct rw_run_comparison *c)
{
    c->tests = rw_alloc(c->a.count + c->b.count + 1, sizeof *c->tests);
    for (const struct rw_row *row = c->a.rows; c->count < c->a.count; row++)
        c->tests[c->count++] = (struct rw_compared){.name = row->name, .a = row};
    qsort(c->tests, c->count, sizeof *c->tests, by_name);
    for (size_t i = 0; i < c->b.count; i++) {
        struct rw_compared alone = {.name = c->b.rows[i].name, .b = &c->b.rows[i]};
        struct rw_compared *known = bsearch(&alone, c->tests, c->a.count, sizeof alone, by_name);
        if (known)
            known->b = alone.b;
        else
            c->tests[c->count++] = alone;
    }
    for (struct rw_compared *test = c->tests; test < c->tests + c->count; test++) {
        test->standing = standing_of(c, test->a, test->b);
        c->standings[test->standing]++;
    }
}

/* Runs that took turns carry the same list, so the directories may have been renamed since. */
static bool were_interleaved(const struct rw_run_table *a, const struct rw_run_table *b)
{
    const cJSON *partners = rw_json_get(a->rewind, "interleaved");
    return cJSON_GetArraySize(partners) > 1 &&
           cJSON_Compare(partners, rw_json_get(b->rewind, "interleaved"), true);
}

static void estimate_ratios(struct rw_run_comparison *c)
{
    RW_AUTO_FREE struct rw_ratio_test *inputs = rw_alloc(c->count + 1, sizeof *inputs);
    struct rw_compared *end = c->tests + c->count;
    size_t count = 0;
    for (const struct rw_compared *test = c->tests; test < end; test++) {
        if (test->standing != RW_COMPARED)
            continue;
        inputs[count++] =
            (struct rw_ratio_test){.a = test->a->series,
                                   .b = test->b->series,
                                   .scale = (double)test->a->gas / (double)test->b->gas};
        c->a_captures = RW_MAX(c->a_captures, rw_series_captures(&test->a->series));
        c->b_captures = RW_MAX(c->b_captures, rw_series_captures(&test->b->series));
    }
    struct rw_sampling sampling = {.paired = c->paired,
                                   .a_restarts = rw_streq(c->a.caches, "cold"),
                                   .b_restarts = rw_streq(c->b.caches, "cold"),
                                   .stops_early =
                                       c->is_paced && !rw_streq(c->stopped_by, "budget")};
    if (rw_compare_chain(c, sampling))
        return;
    c->suite = rw_ratios_estimate(inputs, count, sampling);
    const struct rw_ratio_test *input = inputs;
    for (struct rw_compared *test = c->tests; test < end; test++) {
        if (test->standing != RW_COMPARED)
            continue;
        test->is_of_pairs = input->is_of_pairs;
        test->ratio = input++->ratio;
        c->changes[test->ratio.change]++;
    }
}

static bool kept_samples_of_another_strategy(const struct rw_run_table *run)
{
    const cJSON *fallbacks = rw_json_get(run->rewind, "fallbacks");
    const cJSON *fallback = NULL;
    cJSON_ArrayForEach (fallback, fallbacks)
        if (rw_json_int(fallback, "samples_kept") > 0)
            return true;
    return false;
}

static void withhold_verdicts(struct rw_run_comparison *c)
{
    c->suite.ratio = (struct rw_ratio){.value = c->suite.ratio.value};
    c->chain.tail = (struct rw_ratio){.value = c->chain.tail.value};
    for (struct rw_compared *test = c->tests; test < c->tests + c->count; test++)
        test->ratio = (struct rw_ratio){.value = test->ratio.value};
    memset(c->changes, 0, sizeof c->changes);
    c->changes[RW_CHANGE_CANNOT_TELL] = c->standings[RW_COMPARED];
    rw_strv_add(&c->warnings, RW_MIXED_RESETS);
}

static int worst_first(const void *a, const void *b)
{
    const struct rw_compared *left = a;
    const struct rw_compared *right = b;
    if (left->standing != right->standing)
        return (int)left->standing - (int)right->standing;
    if (left->ratio.change != right->ratio.change)
        return (int)right->ratio.change - (int)left->ratio.change;
    if (left->ratio.value != right->ratio.value)
        return left->ratio.value > right->ratio.value ? -1 : 1;
    return by_name(a, b);
}

/* ---- what limits it ---- */

static void warn_of_run(struct rw_run_comparison *c, const struct rw_run_table *run,
                        const char *name)
{
    if (!run->config)
        rw_strv_addf(&c->warnings, "%s has no config.json, so its conditions are unknown", name);
    else if (!rw_streq(run->status, "completed"))
        rw_strv_addf(&c->warnings, "%s did not complete: its status is %s", name, run->status);
    const cJSON *shared = rw_json_get(run->rewind, "host_shared");
    if (shared && !cJSON_IsFalse(shared))
        rw_strv_addf(&c->warnings, "%s shared its host with another run", name);
}

static bool are_unlike_caches(const char *a, const char *b)
{
    if (rw_streq(a, "mixed") || rw_streq(b, "mixed"))
        return true;
    return !rw_streq(a, b) && !rw_streq(a, "unknown") && !rw_streq(b, "unknown");
}

static bool remark_on_samples(struct rw_strv *remarks, const char *state, size_t in_a, size_t in_b)
{
    if (in_a + in_b > 0)
        rw_strv_addf(remarks, "%s in %zu of A's samples and %zu of B's", state, in_a, in_b);
    return in_a + in_b > 0;
}

static void warn_of_samples(struct rw_run_comparison *c, size_t tests, const char *event)
{
    if (tests > 0)
        rw_strv_addf(&c->warnings,
                     "in %zu of the tests %s for some samples; their rows say how many", tests,
                     event);
}

static void add_remarks(struct rw_run_comparison *c)
{
    size_t mixed = 0;
    size_t unrested = 0;
    size_t disturbed = 0;
    for (struct rw_compared *test = c->tests; test < c->tests + c->count; test++) {
        if (test->standing != RW_COMPARED)
            continue;
        const struct rw_row *a = test->a;
        const struct rw_row *b = test->b;
        RW_AUTO_STRV struct rw_strv remarks = {0};
        const char *in_a = a->caches ? a->caches : c->a.caches;
        const char *in_b = b->caches ? b->caches : c->b.caches;
        if (are_unlike_caches(in_a, in_b)) {
            rw_strv_addf(&remarks, "caches %s in A and %s in B", in_a, in_b);
            /* The manifest's warning covers a test that differs just as its two runs do. */
            mixed += !rw_streq(in_a, c->a.caches) || !rw_streq(in_b, c->b.caches);
        }
        unrested += remark_on_samples(&remarks, "not at rest", a->unrested, b->unrested);
        disturbed += remark_on_samples(&remarks, "disturbed", a->disturbed, b->disturbed);
        if (rw_ratio_is_too_wide(&test->ratio, test->ratio.corrected))
            rw_strv_add(&remarks, "the interval is too wide to say anything");
        if (remarks.count > 0)
            test->remark = rw_list_join(rw_strv_view(&remarks), "; ");
    }
    if (mixed > 0)
        rw_strv_addf(&c->warnings,
                     "%zu of the ratios mix kinds of caches, which alone can change a time "
                     "several times over; their rows say which",
                     mixed);
    warn_of_samples(c, unrested, "the client was not at rest");
    warn_of_samples(c, disturbed, "other work on the host slowed the client");
}

static void add_warnings(struct rw_run_comparison *c)
{
    (void)rw_manifest_check(RW_TO_COMPARE, rw_manifest_of(&c->a, "A"), rw_manifest_of(&c->b, "B"),
                            &c->warnings, NULL);
    if (c->a.config && cJSON_Compare(c->a.config, c->b.config, true) &&
        rw_streq(c->a.run_id, c->b.run_id) && rw_json_get(c->a.config, "timestamp"))
        rw_strv_add(&c->warnings, "A and B are the same run");
    warn_of_run(c, &c->a, "A");
    warn_of_run(c, &c->b, "B");
    size_t other_gas = 0;
    for (const struct rw_compared *test = c->tests; test < c->tests + c->count; test++)
        other_gas += test->standing == RW_COMPARED && test->a->gas != test->b->gas;
    if (other_gas > 0)
        rw_strv_addf(&c->warnings,
                     "the gas differs in %zu of the tests; their ratio is of the time per gas",
                     other_gas);
}

static void add_notes(struct rw_run_comparison *c)
{
    size_t singles = 0;
    size_t too_wide = 0;
    const char *advice = c->is_paced ? "raise the budget" : "set runner.benchmark.captures";
    for (const struct rw_compared *test = c->tests; test < c->tests + c->count; test++) {
        singles += test->standing == RW_COMPARED && !test->ratio.has_interval;
        too_wide += rw_ratio_is_too_wide(&test->ratio, test->ratio.corrected);
    }
    if (singles > 0 && !c->is_chain)
        rw_strv_addf(&c->notes,
                     "%zu of the tests have a single sample or capture, so they count only towards "
                     "the suite; to judge each by itself, %s",
                     singles, advice);
    if (too_wide > 0)
        rw_strv_addf(&c->notes,
                     "%zu of the tests have an interval too wide to say anything, so they count "
                     "only towards the suite; raise %s",
                     too_wide, c->is_paced ? "the budget" : "runner.benchmark.captures");
    if (c->suite.assumes_luck)
        rw_strv_addf(&c->notes,
                     "with %s, the intervals allow for %g%% of luck in each client process; to "
                     "find smaller changes, %s",
                     RW_MIN(c->a_captures, c->b_captures) > 1 ? "so few captures" : "one capture",
                     RW_PROCESS_LUCK * 100, advice);
    if (!c->paired && c->suite.ratio.has_interval)
        rw_strv_addf(&c->notes,
                     "the runs were not interleaved, so the intervals allow for %g%% of change in "
                     "the machine's speed in each; runner.benchmark.interleave cancels any change",
                     RW_RUN_DRIFT * 100);
}

int rw_run_comparison_load(struct rw_run_comparison *comparison, const char *a_dir,
                           const char *b_dir, struct rw_error *err)
{
    if (rw_run_table_load(&comparison->a, a_dir, err) < 0 ||
        rw_run_table_load(&comparison->b, b_dir, err) < 0)
        return -1;
    comparison->paired = were_interleaved(&comparison->a, &comparison->b);
    const cJSON *until = rw_json_get(comparison->a.rewind, "compare_until");
    comparison->is_paced = comparison->paired && until;
    comparison->stopped_by = comparison->paired ? rw_json_text(until, "stopped_by") : NULL;
    match_tests(comparison);
    estimate_ratios(comparison);
    comparison->mixes_resets =
        comparison->is_paced && (!rw_streq(comparison->a.strategy, comparison->b.strategy) ||
                                 kept_samples_of_another_strategy(&comparison->a) ||
                                 kept_samples_of_another_strategy(&comparison->b));
    comparison->mixes_caches = are_unlike_caches(comparison->a.caches, comparison->b.caches);
    if (comparison->mixes_resets)
        withhold_verdicts(comparison);
    qsort(comparison->tests, comparison->count, sizeof *comparison->tests, worst_first);
    add_warnings(comparison);
    add_remarks(comparison);
    if (!comparison->mixes_resets)
        add_notes(comparison);
    return 0;
}

void rw_run_comparison_free(struct rw_run_comparison *comparison)
{
    rw_run_table_free(&comparison->a);
    rw_run_table_free(&comparison->b);
    for (size_t i = 0; i < comparison->count; i++)
        free(comparison->tests[i].remark);
    free(comparison->tests);
    rw_strv_free(&comparison->warnings);
    rw_strv_free(&comparison->notes);
    *comparison = (struct rw_run_comparison){0};
}
