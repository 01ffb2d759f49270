/* A figure of a chain is judged like a suite. Where there are passes enough, they are the samples
 * of its one test. Where there are not, stretches of the chain stand in as tests. */
#include "results/stats/chain_ratios.h"

#include "core/base/mem.h"

#include <math.h>

enum { STRETCHES = 20, LEAST_UNITS = 3 };

struct side {
    struct rw_series *blocks;
    size_t count;
    size_t passes;
    struct rw_latency *each; /* Each pass has its figures here. */
    /* These are the figures of the chain without each stretch in turn. */
    struct rw_latency without[STRETCHES];
};

static void side_free(struct side *side)
{
    free(side->blocks);
    free(side->each);
}

/* The side's figure in each pass. The caller frees the items. */
static struct rw_series series_of(const struct side *side, enum rw_latency_figure figure)
{
    struct rw_series series = {rw_alloc(side->passes, sizeof *series.items), side->passes};
    for (size_t pass = 0; pass < side->passes; pass++)
        series.items[pass] = (struct rw_timing){.time_ns = side->each[pass].ns[figure],
                                                .capture = side->blocks->items[pass].capture};
    return series;
}

static size_t captures_of(const struct side *side)
{
    return rw_series_captures(&(struct rw_series){side->blocks->items, side->passes});
}

static bool has_units_enough(const struct side *side)
{
    return (captures_of(side) > 1 ? captures_of(side) : side->passes) >= LEAST_UNITS;
}

static struct rw_suite_ratio by_passes(const struct side *a, const struct side *b,
                                       enum rw_latency_figure figure, struct rw_sampling sampling)
{
    struct rw_ratio_test test = {.a = series_of(a, figure), .b = series_of(b, figure), .scale = 1};
    struct rw_suite_ratio ratio = rw_ratios_estimate(&test, 1, sampling);
    /* The mean takes the suite's share of the error rate, and the tail that of the tests. */
    if (figure == RW_LATENCY_TAIL)
        ratio.ratio = test.ratio;
    free(test.a.items);
    free(test.b.items);
    return ratio;
}

static size_t stretches_of(const struct side *side)
{
    return RW_MIN(side->count, (size_t)STRETCHES);
}

static void leave_out_stretches(struct side *side)
{
    RW_AUTO_FREE struct rw_series *rest = rw_alloc(side->count, sizeof *rest);
    RW_AUTO_FREE struct rw_latency *each = rw_alloc(side->passes, sizeof *each);
    for (size_t stretch = 0; stretch < stretches_of(side); stretch++) {
        size_t kept = 0;
        for (size_t i = 0; i < side->count; i++)
            if (i * stretches_of(side) / side->count != stretch)
                rest[kept++] = side->blocks[i];
        rw_latency_of_each_pass(rest, kept, side->passes, each);
        side->without[stretch] = rw_latency_over_passes(each, side->passes);
    }
}

/* The jackknife (Tukey 1958): the same blocks are left out on both sides, and each stretch becomes
 * a test whose ratio is its pseudo-value. Those scatter as independent estimates of `value` would.
 * Whole stretches keep neighbouring blocks together, since a disturbance hits them alike. */
static struct rw_suite_ratio by_stretches(const struct side *a, const struct side *b,
                                          enum rw_latency_figure figure, double value,
                                          struct rw_sampling sampling)
{
    size_t count = stretches_of(a);
    double shifts[STRETCHES], mean = 0;
    for (size_t i = 0; i < count; i++) {
        shifts[i] = log(b->without[i].ns[figure] / a->without[i].ns[figure]);
        mean += shifts[i] / (double)count;
    }
    struct rw_timing one = {.time_ns = 1}, pseudo_values[STRETCHES];
    struct rw_ratio_test tests[STRETCHES];
    for (size_t i = 0; i < count; i++) {
        pseudo_values[i] =
            (struct rw_timing){.time_ns = value * exp((double)(count - 1) * (mean - shifts[i]))};
        tests[i] = (struct rw_ratio_test){.a = {&one, 1}, .b = {&pseudo_values[i], 1}, .scale = 1};
    }
    /* All stretches of a pass meet the same process, whatever the strategy. */
    sampling.a_restarts = sampling.b_restarts = false;
    return rw_ratios_estimate(tests, count, sampling);
}

static struct rw_interval hull(struct rw_interval a, struct rw_interval b)
{
    return rw_interval_including(rw_interval_including(a, b.low), b.high);
}

static void widen(struct rw_ratio *ratio, const struct rw_ratio *other)
{
    ratio->interval = hull(ratio->interval, other->interval);
    ratio->corrected = hull(ratio->corrected, other->corrected);
    ratio->strict = hull(ratio->strict, other->strict);
    ratio->detectable = fmax(ratio->detectable, other->detectable);
    if (ratio->change != other->change)
        ratio->change = RW_CHANGE_CANNOT_TELL;
}

struct rw_chain_ratios rw_chain_ratios_estimate(const struct rw_ratio_test blocks[], size_t count,
                                                struct rw_sampling sampling)
{
    __attribute__((cleanup(side_free))) struct side a = {rw_alloc(count, sizeof *a.blocks),
                                                         .count = count};
    __attribute__((cleanup(side_free))) struct side b = {rw_alloc(count, sizeof *b.blocks),
                                                         .count = count};
    for (size_t i = 0; i < count; i++) {
        a.blocks[i] = blocks[i].a;
        b.blocks[i] = blocks[i].b;
    }
    a.passes = rw_complete_passes(a.blocks, count);
    b.passes = rw_complete_passes(b.blocks, count);
    if (sampling.paired)
        a.passes = b.passes = RW_MIN(a.passes, b.passes);
    rw_latency_of_each_pass(a.blocks, count, a.passes, a.each = rw_alloc(a.passes, sizeof *a.each));
    rw_latency_of_each_pass(b.blocks, count, b.passes, b.each = rw_alloc(b.passes, sizeof *b.each));
    struct rw_chain_ratios result = {.a = rw_latency_over_passes(a.each, a.passes),
                                     .b = rw_latency_over_passes(b.each, b.passes)};

    bool uses_passes = has_units_enough(&a) && has_units_enough(&b);
    /* Passes from one capture repeat its accidents, such as the block that a collection of garbage
     * falls on. Only the differences between the blocks show how much those matter. */
    bool has_one_process = (captures_of(&a) == 1 && !sampling.a_restarts) ||
                           (captures_of(&b) == 1 && !sampling.b_restarts);
    bool uses_stretches = count > 1 && (!uses_passes || has_one_process);
    if (uses_stretches) {
        leave_out_stretches(&a);
        leave_out_stretches(&b);
    }
    const enum rw_latency_figure figures[] = {RW_LATENCY_MEAN, RW_LATENCY_TAIL};
    struct rw_suite_ratio ratios[RW_COUNT(figures)];
    for (size_t i = 0; i < RW_COUNT(figures); i++) {
        struct rw_suite_ratio of_passes = by_passes(&a, &b, figures[i], sampling);
        ratios[i] = uses_stretches
                        ? by_stretches(&a, &b, figures[i], of_passes.ratio.value, sampling)
                        : of_passes;
        if (uses_stretches && uses_passes)
            widen(&ratios[i].ratio, &of_passes.ratio);
    }
    result.mean = ratios[0];
    result.mean.tests = count;
    result.tail = ratios[1].ratio;
    return result;
}
