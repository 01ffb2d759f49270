/* The figures of like runs, in order, and the steps in them. */
#pragma once

#include "results/read/run_table.h"

struct rw_trend_run {
    char *id;
    int64_t timestamp;
    int64_t written_ns; /* The time of config.json orders the runs that started in one second. */
    /* This is the value of the label that orders the runs, or else the client's version. */
    char *build;
    float *rates; /* They are read with rw_trend_rate. */
    size_t rate_count;
    size_t measured; /* So many tests have a rate. */
    /* The geometric mean of the tests' MGas/s. It is 0 if too few of them have a rate. */
    double suite_rate;
};

struct rw_trend_test {
    char *name;
    size_t column; /* This is the test's place among a run's rates. */
};

struct rw_trend_step {
    const char *test; /* It is NULL for a step of the suite. */
    /* These index the first run on the new level, and the last one before it that has a figure. */
    size_t run, previous;
    double before, after; /* The two levels are in MGas/s. */
};
/* The time after the step over the time before it: above 1, the client became slower. */
double rw_trend_step_ratio(const struct rw_trend_step *step);

/* Zeroed is empty. */
struct rw_trend {
    struct rw_trend_run *runs;
    size_t run_count;
    struct rw_trend_test *tests; /* The tests are sorted by name. */
    size_t test_count;
    /* The suite's steps come before the tests'. Of each kind the latest come first, and of those
     * at one run the largest. */
    struct rw_trend_step *steps;
    size_t step_count;
};

/* Appends a run. It keeps four bytes for each test, and nothing of `table`. */
void rw_trend_add(struct rw_trend *trend, const struct rw_run_table *table, const char *build);
/* Returns the test's MGas/s in that run, or 0 if it has none. */
double rw_trend_rate(const struct rw_trend_run *run, const struct rw_trend_test *test);
/* Works out the suite's figures and all steps, once the runs stand in their order. */
void rw_trend_analyse(struct rw_trend *trend);
void rw_trend_free(struct rw_trend *trend);
