/* What one operation of each workload takes on one client. docs/reference/repricing.md has the
 * method. */
#pragma once

#include "results/prices/operation.h"
#include "results/stats/line.h"

/* Why a fit is too poor to price from. */
enum rw_flaw {
    RW_FLAW_NONE,
    RW_FLAW_ONE_SIZE,
    RW_FLAW_NOT_RISING,
    RW_FLAW_WITHIN_LOOP,
    RW_FLAW_FEW_SAMPLES,
    RW_FLAW_TOO_WIDE,
    RW_FLAW_BENDS,
};
/* Returns a short phrase, or NULL for no flaw. */
const char *rw_flaw_text(enum rw_flaw flaw);

struct rw_cost {
    const struct rw_measured_workload *workload;
    struct rw_operation operation; /* Unless it has a name, the rest is empty. */
    struct rw_point *points;       /* Each is a count of operations, and a time in nanoseconds. */
    size_t point_count;
    struct rw_line line; /* Its slope is the time of one operation with its loop. */
    double loop_ns;      /* So much of that is taken off. It is 0 if the loop is not known. */
    double ns;           /* This is the rest, if there is a line. */
    struct rw_interval interval; /* This is the interval of the rest, if the line has one. */
    enum rw_flaw flaw;
};
/* Whether `ns` is a figure to show, be its fit good or poor. */
bool rw_cost_is_known(const struct rw_cost *cost);

struct rw_costs {
    struct rw_cost *items; /* There is one for each workload, in the same order. */
    size_t count;
    /* The plain workload whose opcodes take the least time, or NULL. Each opcode of a loop is taken
     * to need as long as one of those. */
    const struct rw_cost *cheapest;
};
double rw_costs_opcode_ns(const struct rw_costs *costs);

/* The workloads and the counts must outlast the result. */
struct rw_costs rw_costs_of(const struct rw_workloads *workloads,
                            const struct rw_opcode_counts *counts, double anchor_mgas_per_s);
void rw_costs_free(struct rw_costs *costs);

/* The whole gas that a time is worth at the anchor, rounded up. It is at least 1. */
double rw_gas_at_anchor(double ns, double anchor_mgas_per_s);
