/* Which runs a report shows, and which pairs of them it compares. */
#pragma once

#include "results/history/history.h"

#define RW_REPORT_MAX_PAIRS 24

struct rw_report_run {
    char *id;
    char *dir;
    cJSON *config; /* The config is NULL for a run without config.json. */
    /* It is NULL for a run that lacks the label by which the history is ordered. */
    const struct rw_history_series *series;
};

/* Indexes of runs. A is the base. */
struct rw_report_pair {
    size_t a;
    size_t b;
    bool related; /* The two runs were interleaved, or share their suite. */
};

struct rw_report_runs {
    struct rw_report_run *items; /* The oldest run comes first. */
    size_t count;
    size_t left_out;        /* So many older runs lie beyond the limit. */
    struct rw_strv damaged; /* Each entry says why a run could not be read. */
    struct rw_report_pair pairs[RW_REPORT_MAX_PAIRS];
    size_t pair_count;
    struct rw_history history; /* It also has the runs that lie beyond the limit. */
};

/* `dir` is a run, a results directory or its runs/. Takes the newest `limit` runs that can be read,
 * and the one whose id is `base`, which may be NULL. With a base, that is A in every pair.
 * `by` orders the history, as for rw_history_load.
 * `runs` starts zeroed, and must be freed after a failure too. */
int rw_report_runs_find(struct rw_report_runs *runs, const char *dir, size_t limit,
                        const char *base, const char *by, struct rw_error *err);
void rw_report_runs_free(struct rw_report_runs *runs);
#define RW_AUTO_REPORT_RUNS __attribute__((cleanup(rw_report_runs_free)))
