#include "results/history/trend.h"

#include "results/stats/steps.h"

#include <math.h>
#include <string.h>

/* These chances of a false step, for the suite and for all tests together, are shared out among the
 * places where one could be. They were set by simulation, so that each comes true in at most about
 * 2% of flat histories: neighbouring places overlap, and a single test's noise has a long tail. */
#define SUITE_CHANCE 0.1
#define TESTS_CHANCE 0.002

/* ---- the figures ---- */

static size_t column_of(struct rw_trend *trend, const char *name)
{
    size_t low = 0;
    for (size_t high = trend->test_count; low < high;) {
        size_t middle = (low + high) / 2;
        int order = strcmp(name, trend->tests[middle].name);
        if (order == 0)
            return trend->tests[middle].column;
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    size_t column = trend->test_count;
    (void)RW_APPEND(trend->tests, trend->test_count);
    memmove(trend->tests + low + 1, trend->tests + low, (column - low) * sizeof *trend->tests);
    trend->tests[low] = (struct rw_trend_test){rw_strdup(name), column};
    return column;
}

void rw_trend_add(struct rw_trend *trend, const struct rw_run_table *table, const char *build)
{
    struct rw_trend_run run = {.id = rw_strdup(table->run_id),
                               .timestamp = rw_json_int(table->config, "timestamp"),
                               .build = rw_strdup(build ? build : "")};
    RW_AUTO_FREE float *rates = rw_alloc(trend->test_count + table->count + 1, sizeof *rates);
    for (const struct rw_row *row = table->rows; row < table->rows + table->count; row++)
        if (rw_row_has_rate(row))
            rates[column_of(trend, row->name)] = (float)rw_row_rate(row);
    run.rate_count = trend->test_count;
    run.rates = rw_alloc(run.rate_count + 1, sizeof *rates);
    for (size_t i = 0; i < run.rate_count; i++) {
        run.rates[i] = rates[i];
        run.measured += rates[i] > 0;
    }
    *RW_APPEND(trend->runs, trend->run_count) = run;
}

double rw_trend_rate(const struct rw_trend_run *run, const struct rw_trend_test *test)
{
    return test->column < run->rate_count ? run->rates[test->column] : 0;
}

/* Sets the run's figure from those of its tests whose offset, in logs, from the suite's figure is
 * known. So a test that is missing counts as if it had moved with the others. */
static void follow_suite(struct rw_trend_run *run, double offsets[], size_t needed)
{
    double sum = 0;
    size_t known = 0;
    for (size_t i = 0; i < run->rate_count; i++) {
        if (run->rates[i] > 0 && !isnan(offsets[i])) {
            sum += log((double)run->rates[i]) - offsets[i];
            known++;
        }
    }
    if (known == 0 || known < needed)
        return;
    double level = sum / (double)known;
    run->suite_rate = exp(level);
    for (size_t i = 0; i < run->rate_count; i++)
        if (run->rates[i] > 0)
            offsets[i] = log((double)run->rates[i]) - level;
}

/* The run with the most tests sets the scale, and the others follow from it in both directions. */
static void find_suite_rates(struct rw_trend *trend)
{
    size_t fullest = 0;
    for (size_t i = 0; i < trend->run_count; i++)
        if (trend->runs[i].measured > trend->runs[fullest].measured)
            fullest = i;
    const struct rw_trend_run *scale = &trend->runs[fullest];
    size_t half = (scale->measured + 1) / 2;
    RW_AUTO_FREE double *offsets = rw_alloc(trend->test_count + 1, sizeof *offsets);
    for (int backwards = 0; backwards < 2; backwards++) {
        for (size_t i = 0; i < trend->test_count; i++)
            offsets[i] = i < scale->rate_count && scale->rates[i] > 0 ? 0 : NAN;
        for (size_t i = fullest; i < trend->run_count; i = backwards ? i - 1 : i + 1)
            follow_suite(&trend->runs[i], offsets, half);
    }
}

/* ---- the steps ---- */

double rw_trend_step_ratio(const struct rw_trend_step *step)
{
    return step->before / step->after;
}

/* The figures of the suite or of one test, without the runs that have none. */
struct sequence {
    size_t count;
    double *logs;
    size_t *runs;
    bool *suite_steps; /* The suite has a step at each marked figure, or in the gap before it. */
};

/* Returns whether there are figures enough for a step. `test` is NULL for the suite. */
static bool gather(struct sequence *sequence, const struct rw_trend *trend,
                   const struct rw_trend_test *test, const bool suite_steps[])
{
    sequence->count = 0;
    bool suite_stepped = false;
    for (size_t i = 0; i < trend->run_count; i++) {
        double rate = test ? rw_trend_rate(&trend->runs[i], test) : trend->runs[i].suite_rate;
        suite_stepped |= suite_steps[i];
        if (rate <= 0)
            continue;
        sequence->logs[sequence->count] = log(rate);
        sequence->suite_steps[sequence->count] = suite_stepped;
        sequence->runs[sequence->count++] = i;
        suite_stepped = false;
    }
    return sequence->count >= (size_t)2 * RW_STEP_MIN_LENGTH;
}

static void add_steps(struct rw_trend *trend, const char *test, const struct sequence *sequence,
                      struct rw_variance noise, struct rw_margins *margins)
{
    struct rw_step_search search = {sequence->logs, sequence->count, noise, margins,
                                    sequence->suite_steps};
    size_t count = 0;
    RW_AUTO_FREE struct rw_step *steps = rw_steps_find(&search, &count);
    for (size_t i = 0; i < count; i++)
        *RW_APPEND(trend->steps, trend->step_count) = (struct rw_trend_step){
            test, sequence->runs[steps[i].at], sequence->runs[steps[i].at - 1],
            exp(steps[i].before), exp(steps[i].after)};
}

/* The tests learn their noise from each other, since a short history says little about each. */
static void find_test_steps(struct rw_trend *trend, struct sequence *sequence,
                            const bool suite_steps[])
{
    RW_AUTO_FREE struct rw_variance *noises = rw_alloc(trend->test_count + 1, sizeof *noises);
    size_t judged = 0;
    for (size_t i = 0; i < trend->test_count; i++)
        if (gather(sequence, trend, &trend->tests[i], suite_steps))
            noises[judged++] =
                rw_steps_noise(sequence->logs, sequence->suite_steps, sequence->count);
    if (judged == 0)
        return;
    rw_variances_moderate(noises, judged);
    struct rw_margins margins = {.alpha = TESTS_CHANCE / (double)(judged * trend->run_count)};
    const struct rw_variance *noise = noises;
    for (size_t i = 0; i < trend->test_count; i++)
        if (gather(sequence, trend, &trend->tests[i], suite_steps))
            add_steps(trend, trend->tests[i].name, sequence, *noise++, &margins);
}

static int latest_first(const void *a, const void *b)
{
    const struct rw_trend_step *left = a;
    const struct rw_trend_step *right = b;
    if (!left->test != !right->test)
        return left->test ? 1 : -1;
    if (left->run != right->run)
        return left->run > right->run ? -1 : 1;
    double larger = fabs(log(rw_trend_step_ratio(left))) - fabs(log(rw_trend_step_ratio(right)));
    if (larger != 0 || !left->test)
        return (larger < 0) - (larger > 0);
    return strcmp(left->test, right->test);
}

void rw_trend_analyse(struct rw_trend *trend)
{
    RW_AUTO_FREE double *logs = rw_alloc(trend->run_count, sizeof *logs);
    RW_AUTO_FREE size_t *runs = rw_alloc(trend->run_count, sizeof *runs);
    RW_AUTO_FREE bool *marks = rw_alloc(trend->run_count, sizeof *marks);
    RW_AUTO_FREE bool *suite_steps = rw_alloc(trend->run_count, sizeof *suite_steps);
    struct sequence sequence = {0, logs, runs, marks};
    struct rw_margins margins = {.alpha = SUITE_CHANCE / (double)trend->run_count};
    find_suite_rates(trend);
    if (gather(&sequence, trend, NULL, suite_steps))
        add_steps(trend, NULL, &sequence, rw_steps_noise(logs, marks, sequence.count), &margins);
    for (size_t i = 0; i < trend->step_count; i++)
        suite_steps[trend->steps[i].run] = true;
    find_test_steps(trend, &sequence, suite_steps);
    rw_sort(trend->steps, trend->step_count, sizeof *trend->steps, latest_first);
}

void rw_trend_free(struct rw_trend *trend)
{
    for (size_t i = 0; i < trend->run_count; i++) {
        free(trend->runs[i].id);
        free(trend->runs[i].build);
        free(trend->runs[i].rates);
    }
    for (size_t i = 0; i < trend->test_count; i++)
        free(trend->tests[i].name);
    free(trend->runs);
    free(trend->tests);
    free(trend->steps);
    *trend = (struct rw_trend){0};
}
