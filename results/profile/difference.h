/* Where two runs spend their time differently, from the folded stacks in their directories. A
 * profile gives only shares, which are scaled to the times that the comparison has measured.
 * docs/reference/profiling.md has the method. */
#pragma once

#include "results/compare/compare.h"
#include "results/profile/folded.h"

struct rw_function_change {
    char *name;
    /* These are the times in the function itself, summed over one execution of each test. */
    double a_ns, b_ns;
    double variance; /* This is the variance of the difference between the two. */
    /* The part of that difference which the function's share shows by itself, and its variance. */
    double shift_ns, shift_variance;
};

/* Zeroed, no test has a profile in both runs. */
struct rw_profile_difference {
    struct rw_strv tests;
    /* Each stack starts with its test. The stacks are joined, and count nanoseconds as samples. */
    struct rw_folded a, b;
    /* Only the functions that have clearly changed are listed, the surest large change first. */
    struct rw_function_change *functions;
    size_t count;
};

/* A profile that cannot be read is left out with a warning, since the verdict does not need it. */
void rw_profile_difference_load(struct rw_profile_difference *difference,
                                const struct rw_run_comparison *comparison);
void rw_profile_difference_free(struct rw_profile_difference *difference);
#define RW_AUTO_PROFILE_DIFFERENCE __attribute__((cleanup(rw_profile_difference_free)))
