/* Trimmed means with Yuen's variance, split into the suite's share and each test's own. */
#include "results/stats/sample_matrix.h"

#include "core/base/mem.h"
#include "results/stats/median.h"

#include <math.h>
#include <string.h>

enum {
    TRIMMED_PART = 5,
    /* A capture's value is robust already, and a few captures have no df to spare. */
    CAPTURES_TRIMMED_PART = 10,
    CAPTURES_TRIMMED_FROM = 20,
    SPLIT_FROM_TESTS = 10,
    HUBER_STEPS = 8,
};
/* A value counts as if it lay at most this many standard deviations from the centre. */
#define HUBER_REACH 1.5

static double mean(const double values[], size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    return sum / (double)count;
}

double rw_robust_centre(double values[], size_t count, double scatter)
{
    double centre = rw_median(values, count);
    double reach = HUBER_REACH * scatter;
    for (int step = 0; count > 2 && step < HUBER_STEPS; step++) {
        double pull = 0;
        for (size_t i = 0; i < count; i++)
            pull += RW_MAX(RW_MIN(values[i] - centre, reach), -reach);
        centre += pull / (double)count;
    }
    return centre;
}

/* Turns each unit into its pull on the centre: its winsorized distance from it, scaled so that the
 * squares add up to the centre's variance (Yuen 1974). */
static void find_centre(struct rw_sample_matrix_test *test, bool of_captures)
{
    size_t count = test->count;
    size_t cut = count / (of_captures ? CAPTURES_TRIMMED_PART : TRIMMED_PART);
    if (of_captures && count < CAPTURES_TRIMMED_FROM)
        cut = 0;
    RW_AUTO_FREE double *sorted = rw_alloc(count, sizeof *sorted);
    memcpy(sorted, test->units, count * sizeof *sorted);
    rw_sort_doubles(sorted, count);
    test->centre = mean(sorted + cut, count - 2 * cut);

    for (size_t u = 0; u < count; u++)
        test->units[u] = fmin(fmax(test->units[u], sorted[cut]), sorted[count - 1 - cut]);
    double middle = mean(test->units, count);
    double kept = (double)(count - 2 * cut);
    for (size_t u = 0; u < count; u++)
        test->units[u] = (test->units[u] - middle) / sqrt(kept * (kept - 1));
    test->variance.df = kept - 1;
}

/* Tests with more units have smaller variances, so they are compared unit for unit. */
static void moderate(struct rw_sample_matrix *matrix)
{
    RW_AUTO_FREE struct rw_variance *per_unit = rw_alloc(matrix->count, sizeof *per_unit);
    for (size_t t = 0; t < matrix->count; t++) {
        per_unit[t] = matrix->tests[t].variance;
        per_unit[t].value *= (double)matrix->tests[t].count;
    }
    rw_variances_moderate(per_unit, matrix->count);
    for (size_t t = 0; t < matrix->count; t++) {
        matrix->tests[t].variance = per_unit[t];
        matrix->tests[t].variance.value /= (double)matrix->tests[t].count;
    }
}

void rw_sample_matrix_analyse(struct rw_sample_matrix *matrix)
{
    struct rw_sample_matrix_test *end = matrix->tests + matrix->count;
    size_t most_units = 0;
    matrix->shared.df = INFINITY;
    matrix->has_batches = true;
    matrix->split = matrix->count >= SPLIT_FROM_TESTS;
    for (struct rw_sample_matrix_test *test = matrix->tests; test < end; test++) {
        find_centre(test, matrix->of_captures);
        most_units = RW_MAX(most_units, test->count);
        matrix->shared.df = fmin(matrix->shared.df, test->variance.df);
        matrix->has_batches = matrix->has_batches && test->count / 2 >= RW_DRIFT_BATCHES;
    }

    RW_AUTO_FREE double *shared = rw_alloc(most_units + 1, sizeof *shared);
    for (const struct rw_sample_matrix_test *test = matrix->tests; test < end; test++) {
        for (size_t u = 0; u < test->count; u++) {
            double pull = test->units[u] / (double)matrix->count;
            shared[u] += pull;
            matrix->batches[u * RW_DRIFT_BATCHES / test->count] += pull;
        }
    }
    for (size_t u = 0; u < most_units; u++)
        matrix->shared.value += shared[u] * shared[u];
    for (struct rw_sample_matrix_test *test = matrix->tests; test < end; test++) {
        for (size_t u = 0; u < test->count; u++) {
            double own = test->units[u] - (matrix->split ? shared[u] : 0);
            test->variance.value += own * own;
        }
    }
    if (matrix->split)
        moderate(matrix);
}

void rw_sample_matrix_free(struct rw_sample_matrix *matrix)
{
    for (size_t t = 0; t < matrix->count; t++)
        free(matrix->tests[t].units);
    free(matrix->tests);
    *matrix = (struct rw_sample_matrix){0};
}
