/* Several runs that are shown together, each under a short name. */
#pragma once

#include "results/read/run_table.h"

struct rw_labelled_run {
    struct rw_run_table table;
    /* The instance's id, or else the run's. The second run of a name has "#2" after it. */
    char *label;
    struct rw_strv differences; /* Each sentence says how the run is not like the first. */
};

struct rw_run_set {
    struct rw_labelled_run *items; /* They stand in the order in which they were named. */
    size_t count;
};

/* `dirs` ends in NULL. `set` starts zeroed, and must be freed after a failure too. */
int rw_run_set_load(struct rw_run_set *set, const char *const dirs[], struct rw_error *err);
void rw_run_set_free(struct rw_run_set *set);

/* Whether two runs measured the same instance in the same way, so that their samples may be
 * pooled. */
bool rw_runs_are_repeats(const struct rw_labelled_run *a, const struct rw_labelled_run *b);
/* Writes the label, the identity and the differences, as members of an open object. */
void rw_labelled_run_write(const struct rw_labelled_run *run, struct rw_jw *w);
/* Warns of each difference, for an output that has no place for them. */
void rw_run_set_warn(const struct rw_run_set *set);
