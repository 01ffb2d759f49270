#include "results/prices/cost.h"

/* An interval whose ends differ by a larger factor does not settle a price. */
#define WIDEST_FACTOR 1.5
/* A line that starts so far below zero, as a share of the longest time, runs through a curve. */
#define BEND_SHARE 0.1
/* Rounding errors must not turn a whole price into the next one. */
#define ROUNDING_SLACK 1e-9

const char *rw_flaw_text(enum rw_flaw flaw)
{
    static const char *const texts[] = {
        [RW_FLAW_ONE_SIZE] = "only one size",
        [RW_FLAW_NOT_RISING] = "time does not rise with the count",
        [RW_FLAW_WITHIN_LOOP] = "no slower than its loop",
        [RW_FLAW_FEW_SAMPLES] = "too few samples",
        [RW_FLAW_TOO_WIDE] = "the interval is too wide",
        [RW_FLAW_BENDS] = "time grows faster than the count",
    };
    return texts[flaw];
}

bool rw_cost_is_known(const struct rw_cost *cost)
{
    return cost->ns > 0;
}

double rw_gas_at_anchor(double ns, double anchor_mgas_per_s)
{
    return fmax(ceil(ns * anchor_mgas_per_s / rw_mgas_per_s(1, 1) - ROUNDING_SLACK), 1);
}

/* The rows of one test in several runs are neighbours. Returns the index after those of `first`. */
static size_t test_end(const struct rw_operation *operation, size_t first)
{
    size_t end = first;
    while (end < operation->count &&
           operation->tests[end].counted == operation->tests[first].counted)
        end++;
    return end;
}

/* A test's median is one point, since its samples share whatever sets that size apart. Only where
 * the tests are too few for an interval does each sample count. */
static void add_points(struct rw_cost *cost)
{
    const struct rw_operation *operation = &cost->operation;
    size_t tests = 0;
    for (size_t first = 0; first < operation->count; first = test_end(operation, first))
        tests++;
    for (size_t first = 0, end; first < operation->count; first = end) {
        end = test_end(operation, first);
        RW_AUTO_FREE double *times = NULL;
        size_t count = 0;
        for (size_t i = first; i < end; i++)
            for (size_t k = 0; k < operation->tests[i].row->series.count; k++)
                *RW_APPEND(times, count) = operation->tests[i].row->series.items[k].time_ns;
        double x = operation->tests[first].operations;
        if (tests >= RW_LINE_MIN_POINTS)
            *RW_APPEND(cost->points, cost->point_count) =
                (struct rw_point){x, rw_median(times, count)};
        for (size_t i = 0; tests < RW_LINE_MIN_POINTS && i < count; i++)
            *RW_APPEND(cost->points, cost->point_count) = (struct rw_point){x, times[i]};
    }
}

static double opcode_ns(const struct rw_cost *plain)
{
    return plain->line.slope / (1 + plain->operation.loop_opcodes);
}

double rw_costs_opcode_ns(const struct rw_costs *costs)
{
    return costs->cheapest ? opcode_ns(costs->cheapest) : 0;
}

/* The errors of two different lines are independent, so they add as squares. */
static void take_off_loop(struct rw_cost *cost, const struct rw_cost *cheapest)
{
    const struct rw_line *line = &cost->line;
    const struct rw_line *loop = cheapest ? &cheapest->line : &(struct rw_line){0};
    double share =
        cheapest ? cost->operation.loop_opcodes / (1 + cheapest->operation.loop_opcodes) : 0;
    cost->loop_ns = share * loop->slope;
    cost->ns = line->slope - cost->loop_ns;
    double below = line->slope - line->interval.low;
    double above = line->interval.high - line->slope;
    if (cost == cheapest) {
        below *= 1 - share;
        above *= 1 - share;
    } else {
        below = hypot(below, share * (loop->interval.high - loop->slope));
        above = hypot(above, share * (loop->slope - loop->interval.low));
    }
    cost->interval = (struct rw_interval){fmax(cost->ns - below, 0), fmax(cost->ns + above, 0)};
}

static enum rw_flaw flaw_of(const struct rw_cost *cost, double anchor)
{
    const struct rw_line *line = &cost->line;
    struct rw_interval ns = cost->interval;
    if (!line->found)
        return RW_FLAW_ONE_SIZE;
    if (cost->ns <= 0)
        return line->slope <= 0 ? RW_FLAW_NOT_RISING : RW_FLAW_WITHIN_LOOP;
    if (!line->has_interval)
        return RW_FLAW_FEW_SAMPLES;
    if (ns.high > WIDEST_FACTOR * ns.low &&
        rw_gas_at_anchor(ns.low, anchor) != rw_gas_at_anchor(ns.high, anchor))
        return RW_FLAW_TOO_WIDE;
    double longest_ns = line->intercept + line->slope * cost->points[cost->point_count - 1].x;
    return line->intercept < -BEND_SHARE * longest_ns ? RW_FLAW_BENDS : RW_FLAW_NONE;
}

struct rw_costs rw_costs_of(const struct rw_workloads *workloads,
                            const struct rw_opcode_counts *counts, double anchor_mgas_per_s)
{
    struct rw_costs costs = {.items = rw_alloc(workloads->count + 1, sizeof *costs.items),
                             .count = workloads->count};
    for (size_t i = 0; i < costs.count; i++) {
        struct rw_cost *cost = &costs.items[i];
        cost->workload = &workloads->items[i];
        cost->operation = rw_operation_of(cost->workload, counts);
        add_points(cost);
        cost->line = rw_line_fit(cost->points, cost->point_count);
        if (cost->operation.is_plain && cost->line.interval.low > 0 &&
            (!costs.cheapest || opcode_ns(cost) < opcode_ns(costs.cheapest)))
            costs.cheapest = cost;
    }
    for (struct rw_cost *cost = costs.items; cost < costs.items + costs.count; cost++) {
        if (cost->line.found)
            take_off_loop(cost, costs.cheapest);
        if (cost->operation.name)
            cost->flaw = flaw_of(cost, anchor_mgas_per_s);
    }
    return costs;
}

void rw_costs_free(struct rw_costs *costs)
{
    for (size_t i = 0; i < costs->count; i++) {
        rw_operation_free(&costs->items[i].operation);
        free(costs->items[i].points);
    }
    free(costs->items);
    *costs = (struct rw_costs){0};
}
