/* Lasting steps in a sequence of noisy values. docs/reference/history.md has the method, and says
 * when it misleads. */
#pragma once

#include "results/stats/student.h"

#include <stdbool.h>

/* A level must last for this many values, so a sequence needs twice as many to have a step. */
#define RW_STEP_MIN_LENGTH 3
/* A smaller change of level is no step: a machine drifts by as much. */
#define RW_STEP_MIN_SIZE 0.01

/* Estimates the variance of at least two values about their levels, from the differences between
 * neighbours. Steps and outliers hardly move it. `expected` marks the values at which a step is
 * expected, whose differences are left out. */
struct rw_variance rw_steps_noise(const double values[], const bool expected[], size_t count);

struct rw_step_search {
    const double *values; /* They are logarithms. */
    size_t count;
    struct rw_variance noise;
    /* Its `alpha` is the chance of a false step that is allowed at each place. */
    struct rw_margins *margins;
    /* This marks the values at which a step is expected. One needs less evidence there. */
    const bool *expected;
};

struct rw_step {
    size_t at;            /* This is the first value of the new level. */
    double before, after; /* Each level is the median of its values. */
};

/* Returns the steps in their order, or NULL if there are none. The caller frees them. */
struct rw_step *rw_steps_find(const struct rw_step_search *search, size_t *count);
