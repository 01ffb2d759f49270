/* The workloads of several runs, each with the price that its slowest client calls for.
 * docs/reference/repricing.md describes it. */
#pragma once

#include "results/prices/cost.h"

/* The anchor, in MGas/s, where the user names none. */
#define RW_USUAL_ANCHOR 100

/* The runs of one instance that are alike are pooled into one client. */
struct rw_priced_client {
    const struct rw_labelled_run *first; /* This run gives the client its label. */
    const struct rw_run_table **runs;
    size_t run_count;
    struct rw_opcode_counts counts;
    struct rw_workloads workloads;
    struct rw_costs costs;
};

struct rw_price {
    const char *name;
    const struct rw_cost **costs; /* There is one for each client, and NULL for one without. */
    size_t lowest_rate;           /* This client has the workload's lowest MGas/s. */
    double mgas_per_s;
    /* The slowest client's operation takes the longest. Its cost is NULL if no client knows the
     * workload's operation, and the rest is then empty. */
    size_t slowest;
    const struct rw_cost *cost;
    char *poor_fit;       /* It says why there is no price, or is NULL. */
    double gas_at_anchor; /* It is 0 after a poor fit. */
};

struct rw_repricing {
    double anchor_mgas_per_s; /* The caller sets it before loading. */
    struct rw_run_set runs;
    struct rw_priced_client *clients;
    size_t client_count;
    struct rw_price *prices; /* The lowest MGas/s comes first. */
    size_t count;
};

/* `dirs` ends in NULL. `repricing` must be freed after a failure too. */
int rw_repricing_load(struct rw_repricing *repricing, const char *const dirs[],
                      struct rw_error *err);
void rw_repricing_free(struct rw_repricing *repricing);
#define RW_AUTO_REPRICING __attribute__((cleanup(rw_repricing_free)))
