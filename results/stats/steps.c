/* Fits levels to the values at the least cost, where each value costs its distance from its level
 * and each step costs a penalty. The cost of a distance is bounded, as Fearnhead and Rigaill
 * propose in "Changepoint Detection in the Presence of Outliers", so no outlier pays for a step. */
#include "results/stats/steps.h"

#include "core/base/mem.h"
#include "results/stats/median.h"

#include <math.h>
#include <string.h>

/* ---- the noise ---- */

/* The median distance of a normal variable from its mean, in standard deviations. */
#define MEDIAN_DISTANCE 0.6745
/* A difference of more standard deviations than this is a step or an outlier. */
#define OUTLYING_DIFFERENCE 3.5
/* Neighbouring differences share a value, so each is worth less than one degree of freedom. */
#define DF_PER_DIFFERENCE 0.5
#define SMALLEST_NOISE 0.001

struct rw_variance rw_steps_noise(const double values[], const bool expected[], size_t count)
{
    RW_AUTO_FREE double *differences = rw_alloc(count, sizeof *differences);
    size_t found = 0;
    for (size_t i = 1; i < count; i++)
        if (!expected[i])
            differences[found++] = fabs(values[i] - values[i - 1]) / M_SQRT2;
    double rough = fmax(rw_median(differences, found) / MEDIAN_DISTANCE, SMALLEST_NOISE);
    double squares = 0;
    size_t kept = 0;
    for (; kept < found && differences[kept] <= OUTLYING_DIFFERENCE * rough; kept++)
        squares += differences[kept] * differences[kept];
    return (struct rw_variance){
        fmax(squares / (double)RW_MAX(kept, 1), SMALLEST_NOISE * SMALLEST_NOISE),
        fmax(DF_PER_DIFFERENCE * (double)kept, 1)};
}

/* ---- the fit ---- */

/* Values and levels are rounded to a grid, so that a table can hold the cost of each distance. */
enum { CELLS_PER_DEVIATION = 4, COSTS = 512 };
/* A distance costs what it would under Student's distribution with these degrees of freedom. */
#define TAIL_DF 4.0
/* The most that one value costs, in penalties. So two values at either end of the sequence, or
 * three within it, are the fewest that can pay for their steps. */
#define HIGHEST_COST 0.75

struct fit {
    long *cells; /* These are the values, on the grid. */
    double penalty;
    double costs[COSTS];
};

struct level {
    long cell;
    double cost;  /* This is the cost of the best fit so far that ends on this level. */
    size_t start; /* That fit reaches the level at this value. */
};

static double cost_of(const struct fit *fit, size_t value, const struct level *level)
{
    long distance = labs(fit->cells[value] - level->cell);
    return fit->costs[RW_MIN(distance, COSTS - 1)];
}

/* Noise that is known from few values may really be larger, so it is widened as Student's t is. */
static void prepare(struct fit *fit, const struct rw_step_search *search)
{
    double deviations = rw_margin(search->margins, (struct rw_variance){1, INFINITY});
    double cell = rw_margin(search->margins, search->noise) / deviations / CELLS_PER_DEVIATION;
    for (size_t i = 0; i < search->count; i++)
        fit->cells[i] = lround((search->values[i] - search->values[0]) / cell);
    fit->penalty = deviations * deviations;
    double highest = HIGHEST_COST * fit->penalty;
    for (size_t i = 1; i < COSTS; i++) {
        double z = (double)i / CELLS_PER_DEVIATION;
        fit->costs[i] = fit->costs[i - 1] < highest
                            ? fmin((TAIL_DF + 1) * log1p(z * z / TAIL_DF), highest)
                            : highest;
    }
}

/* The levels worth trying are the medians of three neighbours. */
static size_t list_levels(const struct fit *fit, size_t count, struct level levels[])
{
    size_t found = 0;
    for (const long *c = fit->cells; c + 2 < fit->cells + count; c++) {
        long median = RW_MAX(RW_MIN(c[0], c[1]), RW_MIN(RW_MAX(c[0], c[1]), c[2]));
        size_t known = 0;
        while (known < found && levels[known].cell != median)
            known++;
        if (known == found)
            levels[found++] = (struct level){median, INFINITY, 0};
    }
    return found;
}

/* What a level costs that starts at `value`. The penalty allows for a search through all places,
 * which a step at an expected place has not needed. */
static double entry_cost(const struct fit *fit, const struct rw_step_search *search, size_t value)
{
    if (value == 0)
        return 0;
    return fit->penalty - (search->expected[value] ? 2 * log((double)search->count) : 0);
}

/* Sets starts[n] to where the last level begins in the best fit of the first n values. */
static void fit_levels(const struct rw_step_search *search, size_t starts[])
{
    RW_AUTO_FREE long *cells = rw_alloc(search->count, sizeof *cells);
    RW_AUTO_FREE struct level *levels = rw_alloc(search->count, sizeof *levels);
    RW_AUTO_FREE double *best = rw_alloc(search->count + 1, sizeof *best);
    struct fit fit = {.cells = cells};
    prepare(&fit, search);
    struct level *end = levels + list_levels(&fit, search->count, levels);
    for (size_t n = 1; n <= search->count; n++) {
        best[n] = INFINITY;
        if (n < RW_STEP_MIN_LENGTH)
            continue;
        size_t start = n - RW_STEP_MIN_LENGTH;
        double entry = best[start] + entry_cost(&fit, search, start);
        for (struct level *level = levels; level < end; level++) {
            level->cost += cost_of(&fit, n - 1, level);
            double anew = entry;
            for (size_t i = start; i < n && anew < level->cost; i++)
                anew += cost_of(&fit, i, level);
            if (anew < level->cost)
                *level = (struct level){level->cell, anew, start};
            if (level->cost < best[n]) {
                best[n] = level->cost;
                starts[n] = level->start;
            }
        }
    }
}

/* Fits the stretches between the marked steps, each by itself, and marks the steps in them. */
static void fit_stretches(const struct rw_step_search *search, bool is_step[])
{
    RW_AUTO_FREE size_t *starts = rw_alloc(search->count + 1, sizeof *starts);
    for (size_t from = 0, to = 1; to <= search->count; to++) {
        if (to < search->count && !is_step[to])
            continue;
        struct rw_step_search stretch = {search->values + from, to - from, search->noise,
                                         search->margins, search->expected + from};
        fit_levels(&stretch, starts);
        for (size_t at = starts[stretch.count]; at > 0; at = starts[at])
            is_step[from + at] = true;
        from = to;
    }
}

/* Each fit allows for so many times the standard deviation of the one before it. */
#define WIDENING 4.0

/* A new level may scatter far more than the noise. Its values are then outliers on any level,
 * however large the step is. So the fit is repeated with ever wider noise. */
static void mark_steps(struct rw_step_search search, bool is_step[])
{
    double lowest = INFINITY, highest = -INFINITY;
    for (size_t i = 0; i < search.count; i++) {
        lowest = fmin(lowest, search.values[i]);
        highest = fmax(highest, search.values[i]);
    }
    do {
        fit_stretches(&search, is_step);
        search.noise.value *= WIDENING * WIDENING;
    } while (WIDENING * sqrt(search.noise.value) < highest - lowest);
}

/* ---- the steps ---- */

static double median_between(const double values[], size_t from, size_t to)
{
    RW_AUTO_FREE double *copy = rw_alloc(to - from, sizeof *copy);
    memcpy(copy, values + from, (to - from) * sizeof *copy);
    return rw_median(copy, to - from);
}

static double size_of(const struct rw_step *step)
{
    return fabs(step->after - step->before);
}

/* Sets the steps' levels, and returns the smallest step. */
static struct rw_step *measure(const struct rw_step_search *search, struct rw_step steps[],
                               size_t count)
{
    struct rw_step *smallest = steps;
    for (size_t i = 0; i < count; i++) {
        steps[i].before = i ? steps[i - 1].after : median_between(search->values, 0, steps[0].at);
        steps[i].after = median_between(search->values, steps[i].at,
                                        i + 1 < count ? steps[i + 1].at : search->count);
        if (size_of(&steps[i]) < size_of(smallest))
            smallest = &steps[i];
    }
    return smallest;
}

struct rw_step *rw_steps_find(const struct rw_step_search *search, size_t *count)
{
    RW_AUTO_FREE bool *is_step = rw_alloc(search->count, sizeof *is_step);
    RW_AUTO_FREE struct rw_step *steps = NULL;
    mark_steps(*search, is_step);
    *count = 0;
    for (size_t at = 1; at < search->count; at++)
        if (is_step[at])
            RW_APPEND(steps, *count)->at = at;
    for (; *count > 0; --*count) {
        struct rw_step *smallest = measure(search, steps, *count);
        if (size_of(smallest) >= RW_STEP_MIN_SIZE)
            return RW_TAKE(steps);
        memmove(smallest, smallest + 1, (size_t)(steps + *count - smallest - 1) * sizeof *steps);
    }
    return NULL;
}
