/* How much longer B takes than A over a chain, in the mean and in the tail. docs/reference/chain.md
 * has the method. */
#pragma once

#include "results/stats/latency.h"
#include "results/stats/ratios.h"

struct rw_chain_ratios {
    struct rw_latency a, b;
    struct rw_suite_ratio mean; /* Its `tests` counts the blocks. */
    struct rw_ratio tail;
};

/* `blocks` is in the order of the chain, and is not empty. */
struct rw_chain_ratios rw_chain_ratios_estimate(const struct rw_ratio_test blocks[], size_t count,
                                                struct rw_sampling sampling);
