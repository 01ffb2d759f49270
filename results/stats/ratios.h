/* How much longer B takes than A, for each test and for the suite. docs/reference/statistics.md has
 * the method, and says when it misleads. */
#pragma once

#include "results/stats/series.h"

enum rw_change { RW_CHANGE_CANNOT_TELL, RW_CHANGE_FASTER, RW_CHANGE_SLOWER };
/* Returns "cannot tell", "faster" or "slower". */
const char *rw_change_name(enum rw_change change);

/* B's time over A's: above 1, B is slower. */
struct rw_ratio {
    /* A test's value is the ratio of its two median times. In paired runs of several captures it is
     * the mean ratio of the pairs, which is more precise. */
    double value;
    bool has_interval;           /* It is false if nothing shows how the times scatter. */
    struct rw_interval interval; /* This 95% interval holds for the one ratio alone. */
    /* The corrected intervals of the suite and of all its tests hold together with 95%. */
    struct rw_interval corrected;
    enum rw_change change; /* It says whether `corrected` leaves out 1. */
    /* This one is so wide that it may be looked at after every capture, to decide when to stop. */
    struct rw_interval strict;
    /* A slowdown by this share would have got the verdict `slower` in nine cases out of ten. */
    double detectable;
};
/* Whether `interval`, which is one of the ratio's two, exists but says nothing: it is too wide, and
 * does not even tell slower from faster. Such an interval is never shown as figures. */
bool rw_ratio_is_too_wide(const struct rw_ratio *ratio, struct rw_interval interval);
/* Whether `interval` exists and says something. */
bool rw_ratio_is_informative(const struct rw_ratio *ratio, struct rw_interval interval);

struct rw_ratio_test {
    struct rw_series a; /* Neither series is empty. */
    struct rw_series b;
    double scale; /* The ratio is multiplied by this, which is A's gas over B's. */
    struct rw_ratio ratio;
    bool is_of_pairs; /* The ratio is not that of the medians. */
};

/* How the samples of the two runs were taken. */
struct rw_sampling {
    bool paired; /* The n-th samples of a capture were taken in turn. */
    /* Each sample of that run had a client process of its own. */
    bool a_restarts;
    bool b_restarts;
    bool stops_early; /* The sampling ends, or has ended, because of what the samples show. */
};

/* The intervals allow for these standard deviations of log time where the runs cannot show them.
 * One client process differs from the next by RW_PROCESS_LUCK in all tests alike, and by as much
 * again in each test. The machine differs by RW_RUN_DRIFT from one run to the next. */
#define RW_PROCESS_LUCK 0.03
#define RW_RUN_DRIFT 0.01

struct rw_suite_ratio {
    struct rw_ratio ratio; /* Its value is the geometric mean of the tests' values. */
    size_t tests;
    bool assumes_luck; /* The intervals allow for RW_PROCESS_LUCK. */
};

/* Sets each test's `ratio`. */
struct rw_suite_ratio rw_ratios_estimate(struct rw_ratio_test tests[], size_t count,
                                         struct rw_sampling sampling);
