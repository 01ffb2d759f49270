/* What the blocks of a chain add up to in one run. */
#pragma once

#include "results/read/run_table.h"
#include "results/stats/latency.h"

bool rw_run_is_chain(const struct rw_run_table *run);

/* Only the blocks that have a rate count, and only the passes that all of those have. */
struct rw_chain_totals {
    size_t blocks;
    size_t passes;
    uint64_t gas; /* This is the gas of one pass. */
    double mgas_per_s;
    struct rw_latency latency;
};
/* The totals have no blocks if the run is not of a chain. */
struct rw_chain_totals rw_chain_totals_of(const struct rw_run_table *run);

/* Writes `latency_ns` as a member of an open object. */
void rw_latency_write(const struct rw_latency *latency, struct rw_jw *w);
/* Writes `chain`, `total_mgas_per_s` and `latency_ns` likewise, unless there are no blocks. */
void rw_chain_totals_write(const struct rw_chain_totals *totals, struct rw_jw *w);
