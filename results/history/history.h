/* A results directory's runs, sorted into series of like runs. See docs/reference/history.md. */
#pragma once

#include "results/history/trend.h"

/* As the name of a label, this orders the runs by their start. */
#define RW_BY_TIME "time"

struct rw_history_series {
    char *title; /* It names the instance, the host, the suite, the strategy and the caches. */
    /* Each sentence says how the series differs from one that is listed before it. */
    struct rw_strv differences;
    struct rw_trend trend;

    /* A run joins the series if it is like each of these. There are several only if some runs do
     * not state all that others do. They have no rows. */
    struct rw_run_table *examples;
    size_t example_count;
    size_t telling_row; /* This row of the manifest was the last to keep a run out. */
};

struct rw_history {
    const char *label;                /* It orders the runs, or is NULL if time does. */
    struct rw_history_series *series; /* The series that was run last comes first. */
    size_t count;
    size_t unlabelled;      /* So many runs are left out because they lack the label. */
    struct rw_strv damaged; /* Each entry says why a run could not be read. */
};

/* `dir` is a run, a results directory or its runs/. `by` names a label or is RW_BY_TIME, and must
 * last. One run's files are in memory at a time. `history` starts zeroed, and must be freed after a
 * failure too. */
int rw_history_load(struct rw_history *history, const char *dir, const char *by,
                    struct rw_error *err);
/* Returns the series that has the run, or NULL. */
const struct rw_history_series *rw_history_series_of(const struct rw_history *history,
                                                     const char *run_id);
void rw_history_free(struct rw_history *history);
#define RW_AUTO_HISTORY __attribute__((cleanup(rw_history_free)))
