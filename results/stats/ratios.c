/* Paired runs make one matrix, of differences. Others make a matrix each, whose variances add. */
#include "results/stats/ratios.h"

#include "core/base/mem.h"
#include "results/stats/sample_matrix.h"

#include <math.h>

#define ALPHA 0.05
/* The suite's verdict may err this often, and so may all the tests' verdicts together. What is left
 * of ALPHA is a reserve, since real times have longer tails than Student's t expects. */
#define SUITE_ALPHA 0.025
#define TESTS_ALPHA 0.01
/* An early stop must clear a bar that errs this much less often (Haybittle and Peto). */
#define STRICTNESS 5
/* Sampling that stops when it looks precise tends to stop where its variance is too low, by about
 * this share divided by the degrees of freedom. */
#define STOPPING_BIAS 2.0
/* A change that exceeds the verdict's margin by this two-sided margin is missed one time in ten. */
#define MISS_ALPHA 0.2
/* Half of all differences between two normal values are below this many standard deviations. */
#define MEDIAN_DIFFERENCE 0.9539
/* A handful of values say little about their scatter. They are pooled with a prior, as if PRIOR_DF
 * more values had shown the noise of a busy machine, which is PRIOR_NOISE in each log time. */
#define PRIOR_NOISE 0.1
#define PRIOR_DF 2
/* Far below the clock's resolution: it keeps rounding from making equal times differ. */
#define SMALLEST_MARGIN 1e-12

const char *rw_change_name(enum rw_change change)
{
    static const char *const names[] = {[RW_CHANGE_CANNOT_TELL] = "cannot tell",
                                        [RW_CHANGE_FASTER] = "faster",
                                        [RW_CHANGE_SLOWER] = "slower"};
    return names[change];
}

bool rw_ratio_is_too_wide(const struct rw_ratio *ratio, struct rw_interval interval)
{
    return ratio->has_interval && rw_interval_is_too_wide(interval) && interval.low <= 1 &&
           interval.high >= 1;
}

bool rw_ratio_is_informative(const struct rw_ratio *ratio, struct rw_interval interval)
{
    return ratio->has_interval && !rw_ratio_is_too_wide(ratio, interval);
}

/* The log times of `series`, less those of the samples of `base` (if any) that they pair with. The
 * caller frees the items. */
static struct rw_series logs_of(const struct rw_series *series, const struct rw_series *base)
{
    struct rw_series logs = {.items = rw_alloc(series->count, sizeof *logs.items)};
    size_t base_first = 0;
    for (size_t first = 0, end; first < series->count; first = end) {
        end = rw_series_capture_end(series, first);
        uint64_t capture = series->items[first].capture;
        while (base && base_first < base->count && base->items[base_first].capture < capture)
            base_first++;
        if (base && (base_first == base->count || base->items[base_first].capture != capture))
            continue;
        size_t base_end = base ? rw_series_capture_end(base, base_first) : SIZE_MAX;
        for (size_t i = 0; i < RW_MIN(end - first, base_end - base_first); i++)
            logs.items[logs.count++] =
                (struct rw_timing){log(series->items[first + i].time_ns /
                                       (base ? base->items[base_first + i].time_ns : 1)),
                                   capture};
        base_first = base ? base_end : 0;
    }
    return logs;
}

/* The standard deviation within a capture, which neither stalls nor the captures' luck inflate. */
static double scatter_of(const struct rw_series *logs)
{
    RW_AUTO_FREE double *steps = rw_alloc(logs->count + 1, sizeof *steps);
    size_t count = 0;
    for (size_t i = 1; i < logs->count; i++)
        if (logs->items[i].capture == logs->items[i - 1].capture)
            steps[count++] = fabs(logs->items[i].time_ns - logs->items[i - 1].time_ns);
    return rw_median(steps, count) / MEDIAN_DIFFERENCE;
}

static struct rw_sample_matrix_test units_of(const struct rw_series *series,
                                             const struct rw_series *base, bool of_captures)
{
    struct rw_series logs = logs_of(series, base);
    struct rw_sample_matrix_test test = {.units = rw_alloc(series->count, sizeof *test.units)};
    double scatter = of_captures ? scatter_of(&logs) : 0;
    for (size_t first = 0, end; first < logs.count; first = end) {
        end = of_captures ? rw_series_capture_end(&logs, first) : first + 1;
        double *values = test.units + test.count++;
        for (size_t i = first; i < end; i++)
            values[i - first] = logs.items[i].time_ns;
        if (end - first > 1)
            values[0] = rw_robust_centre(values, end - first, scatter);
    }
    free(logs.items);
    return test;
}

struct estimator {
    struct rw_sampling sampling;
    struct rw_sample_matrix a; /* A's matrix is empty for paired runs. */
    struct rw_sample_matrix b;
    size_t *members; /* These are the indexes of the tests that are in the matrices. */
    size_t count;
    /* These are the log ratios of the other tests, which have a single unit on some side. */
    double *singles;
    size_t single_count;
};

static void choose_units(struct estimator *e, const struct rw_ratio_test tests[], size_t count)
{
    for (size_t t = 0; t < count; t++) {
        e->a.of_captures = e->a.of_captures || rw_series_captures(&tests[t].a) > 1;
        e->b.of_captures = e->b.of_captures || rw_series_captures(&tests[t].b) > 1;
    }
    if (e->sampling.paired)
        e->a.of_captures = e->b.of_captures = e->a.of_captures && e->b.of_captures;
}

static void add_test(struct estimator *e, struct rw_ratio_test tests[], size_t index)
{
    struct rw_ratio_test *test = &tests[index];
    bool paired = e->sampling.paired;
    test->ratio = (struct rw_ratio){.value = rw_series_median(&test->b) /
                                             rw_series_median(&test->a) * test->scale};
    struct rw_sample_matrix_test b = units_of(&test->b, paired ? &test->a : NULL, e->b.of_captures);
    struct rw_sample_matrix_test a = {0};
    if (!paired)
        a = units_of(&test->a, NULL, e->a.of_captures);
    if (b.count > 1 && (paired || a.count > 1)) {
        *RW_APPEND(e->members, e->count) = index;
        *RW_APPEND(e->b.tests, e->b.count) = b;
        if (!paired)
            *RW_APPEND(e->a.tests, e->a.count) = a;
        return;
    }
    *RW_APPEND(e->singles, e->single_count) = log(test->ratio.value);
    free(a.units);
    free(b.units);
}

/* ---- variances ---- */

static struct rw_variance known(double value)
{
    return (struct rw_variance){value, INFINITY};
}

static struct rw_variance weighted(struct rw_variance variance, double weight)
{
    return (struct rw_variance){variance.value * weight * weight, variance.df};
}

static struct rw_variance with_prior(struct rw_variance measured, double prior)
{
    return rw_variance_pool(measured, (struct rw_variance){prior, PRIOR_DF});
}

/* Two units leave a variance one degree of freedom, whose t of 12.7 would hide any slowdown. Such a
 * variance gets a prior. `runs` is 2 for a matrix of differences, and 1 otherwise. */
static void analyse(struct rw_sample_matrix *matrix, double runs)
{
    if (matrix->count == 0)
        return;
    rw_sample_matrix_analyse(matrix);
    double shared_prior = matrix->of_captures ? runs * pow(RW_PROCESS_LUCK, 2) / 2 : 0;
    for (struct rw_sample_matrix_test *test = matrix->tests; test < matrix->tests + matrix->count;
         test++) {
        if (test->variance.df < 2)
            test->variance = with_prior(test->variance, runs * pow(PRIOR_NOISE, 2) / 2);
        shared_prior += test->variance.value / pow((double)matrix->count, 2);
    }
    if (matrix->shared.df < 2)
        matrix->shared = with_prior(matrix->shared, shared_prior);
}

/* Single units show their noise only in how the tests' ratios spread. True differences between the
 * tests count as noise too, which can only widen the interval. Returns the variance of the mean. */
static struct rw_variance spread_over_tests(const double shifts[], size_t count, double mean)
{
    if (count == 0)
        return (struct rw_variance){0};
    double squares = 0;
    for (size_t t = 0; t < count; t++)
        squares += pow(shifts[t] - mean, 2);
    double n = (double)count;
    struct rw_variance spread = {count > 1 ? squares / (n - 1) : 0, n - 1};
    return weighted(with_prior(spread, 2 * pow(PRIOR_NOISE, 2)), 1 / sqrt(n));
}

/* The variance that process luck adds to a log ratio, unseen, for each run with only one process.
 */
static double unseen_luck(const struct estimator *e, bool of_singles)
{
    bool in_a = !e->sampling.a_restarts && (of_singles || !e->a.of_captures);
    bool in_b = !e->sampling.b_restarts && (of_singles || !e->b.of_captures);
    return (in_a + in_b) * pow(RW_PROCESS_LUCK, 2);
}

static double unseen_drift(const struct estimator *e)
{
    return e->sampling.paired ? 0 : 2 * pow(RW_RUN_DRIFT, 2);
}

/* Neighbouring rounds of a drifting machine are alike, so they hold less evidence than their number
 * says. The means of long stretches show by how much. Stretch is set against stretch, since a trend
 * that both runs have, such as warming up, does not move the ratio. */
static struct rw_variance drift_beyond(const struct estimator *e, struct rw_variance shared)
{
    if (!e->a.has_batches || !e->b.has_batches)
        return (struct rw_variance){0};
    double squares = 0;
    for (size_t i = 0; i < RW_DRIFT_BATCHES; i++)
        squares += pow(e->b.batches[i] - e->a.batches[i], 2);
    double df = RW_DRIFT_BATCHES - 1;
    return (struct rw_variance){fmax(squares * RW_DRIFT_BATCHES / df - shared.value, 0), df};
}

/* ---- intervals ---- */

/* These turn a variance into the margins of the intervals. */
struct levels {
    struct rw_margins plain;
    struct rw_margins corrected;
    struct rw_margins strict;
    struct rw_margins miss;
    double drift_margin; /* Drift is one event for all tests, so it needs no correction. */
    bool stops_early;
};

static struct levels levels_at(const struct estimator *e, double corrected_alpha)
{
    return (struct levels){.plain.alpha = ALPHA,
                           .corrected.alpha = corrected_alpha,
                           .strict.alpha = corrected_alpha / STRICTNESS,
                           .miss.alpha = MISS_ALPHA,
                           .stops_early = e->sampling.stops_early};
}

/* The centre is more precise than a `value` that comes from medians. Where the two disagree, the
 * interval also holds half of its margin on either side of the value, which is never its end. */
static struct rw_interval interval_around(double centre, double margin, double value)
{
    margin = fmax(margin, SMALLEST_MARGIN);
    return (struct rw_interval){fmin(exp(centre - margin), value * exp(-margin / 2)),
                                fmax(exp(centre + margin), value * exp(margin / 2))};
}

static void add_intervals(struct rw_ratio *ratio, double centre, struct rw_variance variance,
                          struct levels *levels)
{
    if (levels->stops_early)
        variance.value *= 1 + STOPPING_BIAS / fmax(variance.df, 1);
    double plain = hypot(rw_margin(&levels->plain, variance), levels->drift_margin);
    double corrected = hypot(rw_margin(&levels->corrected, variance), levels->drift_margin);
    double strict = hypot(rw_margin(&levels->strict, variance), levels->drift_margin);
    ratio->has_interval = true;
    ratio->interval = interval_around(centre, plain, ratio->value);
    ratio->corrected = interval_around(centre, corrected, ratio->value);
    ratio->strict = interval_around(centre, strict, ratio->value);
    ratio->detectable = expm1(corrected + rw_margin(&levels->miss, variance));
    if (ratio->corrected.low > 1)
        ratio->change = RW_CHANGE_SLOWER;
    if (ratio->corrected.high < 1)
        ratio->change = RW_CHANGE_FASTER;
}

/* Gives the matrices' tests their intervals, and returns the sum of their centres. */
static double estimate_tests(const struct estimator *e, struct rw_ratio_test tests[],
                             struct rw_variance shared, double drift_margin)
{
    struct levels levels = levels_at(e, TESTS_ALPHA / fmax((double)e->count, 1));
    levels.drift_margin = drift_margin;
    /* A test has the luck that its process has in all tests, and as much again of its own. */
    struct rw_variance unseen = known(2 * unseen_luck(e, false) + unseen_drift(e));
    double sum = 0;
    for (size_t t = 0; t < e->count; t++) {
        struct rw_sample_matrix_test a =
            e->sampling.paired ? (struct rw_sample_matrix_test){0} : e->a.tests[t];
        struct rw_sample_matrix_test b = e->b.tests[t];
        struct rw_variance variance = rw_variance_sum(a.variance, b.variance);
        if (e->b.split)
            variance = rw_variance_sum(variance, shared);
        struct rw_ratio_test *test = &tests[e->members[t]];
        double centre = b.centre - a.centre + log(test->scale);
        test->is_of_pairs = e->sampling.paired && e->b.of_captures;
        if (test->is_of_pairs)
            test->ratio.value = exp(centre);
        add_intervals(&test->ratio, centre, rw_variance_sum(variance, unseen), &levels);
        sum += centre;
    }
    return sum;
}

static double geometric_mean(const struct rw_ratio_test tests[], size_t count)
{
    double mean = 0;
    for (size_t t = 0; t < count; t++)
        mean += log(tests[t].ratio.value) / (double)count;
    return exp(mean);
}

/* The suite is the weighted mean of two groups: the matrices' tests, and the singles. */
static void estimate(struct estimator *e, struct rw_ratio_test tests[],
                     struct rw_suite_ratio *suite)
{
    analyse(&e->a, 1);
    analyse(&e->b, e->sampling.paired ? 2 : 1);
    struct rw_variance shared = rw_variance_sum(e->a.shared, e->b.shared);
    struct levels levels = levels_at(e, SUITE_ALPHA);
    levels.drift_margin = rw_margin(&levels.plain, drift_beyond(e, shared));
    double matrix_sum = estimate_tests(e, tests, shared, levels.drift_margin);
    double single_sum = 0;
    for (size_t t = 0; t < e->single_count; t++)
        single_sum += e->singles[t];

    double n = (double)suite->tests;
    double single_share = (double)e->single_count / n;
    struct rw_variance spread = spread_over_tests(e->singles, e->single_count,
                                                  single_sum / fmax((double)e->single_count, 1));
    struct rw_variance measured =
        rw_variance_sum(weighted(shared, 1 - single_share), weighted(spread, single_share));
    /* Both groups may have met the same process, so their standard deviations add. */
    double luck = (1 - single_share) * sqrt(unseen_luck(e, false)) +
                  single_share * sqrt(unseen_luck(e, true));
    struct rw_variance unseen = known(luck * luck * (1 + 1 / n) + unseen_drift(e));
    suite->ratio.value = geometric_mean(tests, suite->tests);
    add_intervals(&suite->ratio, (matrix_sum + single_sum) / n, rw_variance_sum(measured, unseen),
                  &levels);
    suite->assumes_luck = luck > 0;
}

struct rw_suite_ratio rw_ratios_estimate(struct rw_ratio_test tests[], size_t count,
                                         struct rw_sampling sampling)
{
    struct estimator e = {.sampling = sampling};
    choose_units(&e, tests, count);
    for (size_t t = 0; t < count; t++)
        add_test(&e, tests, t);
    struct rw_suite_ratio suite = {.ratio.value = geometric_mean(tests, count), .tests = count};
    if (e.count > 0 || e.single_count > 1)
        estimate(&e, tests, &suite);
    rw_sample_matrix_free(&e.a);
    rw_sample_matrix_free(&e.b);
    free(e.members);
    free(e.singles);
    return suite;
}
