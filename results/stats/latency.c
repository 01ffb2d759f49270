#include "results/stats/latency.h"

#include "core/base/mem.h"

const char *const rw_latency_names[RW_LATENCY_FIGURES] = {"mean", "p50", "p90", "p95",
                                                          "p99",  "max", "tail"};

/* Counts the values that make up that share of `count`, rounded up. */
static size_t share_of(size_t count, size_t percent)
{
    return (count * percent + 99) / 100;
}

static double mean_of(const double values[], size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    return sum / (double)count;
}

/* A percentile is the value of nearest rank, so it is always a time that a block really took. */
struct rw_latency rw_latency_of_pass(double times_ns[], size_t count)
{
    rw_sort_doubles(times_ns, count);
    size_t slowest = share_of(count, RW_TAIL_PERCENT);
    return (struct rw_latency){{
        [RW_LATENCY_MEAN] = mean_of(times_ns, count),
        [RW_LATENCY_P50] = times_ns[share_of(count, 50) - 1],
        [RW_LATENCY_P90] = times_ns[share_of(count, 90) - 1],
        [RW_LATENCY_P95] = times_ns[share_of(count, 95) - 1],
        [RW_LATENCY_P99] = times_ns[share_of(count, 99) - 1],
        [RW_LATENCY_MAX] = times_ns[count - 1],
        [RW_LATENCY_TAIL] = mean_of(times_ns + count - slowest, slowest),
    }};
}

size_t rw_complete_passes(const struct rw_series blocks[], size_t count)
{
    size_t passes = count ? SIZE_MAX : 0;
    for (size_t i = 0; i < count; i++)
        passes = RW_MIN(passes, blocks[i].count);
    return passes;
}

void rw_latency_of_each_pass(const struct rw_series blocks[], size_t count, size_t passes,
                             struct rw_latency each[])
{
    RW_AUTO_FREE double *times = rw_alloc(count, sizeof *times);
    for (size_t pass = 0; pass < passes; pass++) {
        for (size_t i = 0; i < count; i++)
            times[i] = blocks[i].items[pass].time_ns;
        each[pass] = rw_latency_of_pass(times, count);
    }
}

struct rw_latency rw_latency_over_passes(const struct rw_latency each[], size_t passes)
{
    struct rw_latency all = {0};
    RW_AUTO_FREE double *values = rw_alloc(passes, sizeof *values);
    for (enum rw_latency_figure figure = 0; passes && figure < RW_LATENCY_FIGURES; figure++) {
        for (size_t pass = 0; pass < passes; pass++)
            values[pass] = each[pass].ns[figure];
        double median = rw_median(values, passes);
        all.ns[figure] = figure == RW_LATENCY_MAX ? values[passes - 1] : median;
    }
    return all;
}
