/* Several runs side by side: who is the fastest in each test, and by how much. */
#pragma once

#include "results/compare/run_set.h"

struct rw_place {
    const struct rw_row *row; /* It is NULL if the run lacks the test, and for the whole suite. */
    double mgas_per_s;        /* Without a rate, this and the rest are 0. */
    size_t rank;              /* The fastest is 1. Equal rates share a rank. */
    double gap;               /* The run needs so many times the fastest one's time for its gas. */
};

struct rw_ranked_test {
    const char *name;
    struct rw_place *places; /* There is one for each run. */
    double lowest_rate;      /* It is 0 if a run that has the test has no rate for it. */
    const char *remark;      /* It says what else differs between the runs, or is NULL. */
};

struct rw_ranking {
    struct rw_run_set runs;
    struct rw_ranked_test *tests; /* They are sorted by their lowest rate. */
    size_t count;
    size_t common;          /* So many tests have a rate in every run. */
    struct rw_place *suite; /* Each run's rate here is the geometric mean of those tests. */
};

/* `dirs` ends in NULL. `ranking` starts zeroed, and must be freed after a failure too. */
int rw_ranking_load(struct rw_ranking *ranking, const char *const dirs[], struct rw_error *err);
void rw_ranking_free(struct rw_ranking *ranking);
#define RW_AUTO_RANKING __attribute__((cleanup(rw_ranking_free)))
