/* The figures of a chain. A pass is one execution of all its blocks, so it holds the n-th sample of
 * each. docs/reference/chain.md has the method. */
#pragma once

#include "results/stats/series.h"

enum rw_latency_figure {
    RW_LATENCY_MEAN,
    RW_LATENCY_P50,
    RW_LATENCY_P90,
    RW_LATENCY_P95,
    RW_LATENCY_P99,
    RW_LATENCY_MAX,
    RW_LATENCY_TAIL, /* This is the mean of the slowest RW_TAIL_PERCENT of the blocks. */
    RW_LATENCY_FIGURES,
};
#define RW_TAIL_PERCENT 5
/* They are "mean", "p50" and so on. */
extern const char *const rw_latency_names[RW_LATENCY_FIGURES];

struct rw_latency {
    double ns[RW_LATENCY_FIGURES];
};

/* The figures of one pass. It sorts the times, of which there must be at least one. */
struct rw_latency rw_latency_of_pass(double times_ns[], size_t count);

/* Counts the passes that all the blocks have. A run that was cut short has a part of one more. */
size_t rw_complete_passes(const struct rw_series blocks[], size_t count);
/* Fills `each`, which has room for that many passes. */
void rw_latency_of_each_pass(const struct rw_series blocks[], size_t count, size_t passes,
                             struct rw_latency each[]);
/* Each figure is the median of the passes' own, but `max` is the greatest. The medians of the
 * single blocks would hide a stall that hits other blocks in each pass. */
struct rw_latency rw_latency_over_passes(const struct rw_latency each[], size_t passes);
