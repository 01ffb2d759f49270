#include "results/compare/stopping.h"

#include <math.h>

enum {
    /* With fewer captures, the intervals rest on assumed amounts of noise. */
    GATE_FROM_CAPTURES = 3,
    /* Fewer captures agree by chance too often, and the interval would then be too narrow. */
    PRECISE_FROM_CAPTURES = 5,
};

const char *rw_stop_name(enum rw_stop stop)
{
    static const char *const names[] = {
        [RW_STOP_PRECISE] = "precision", [RW_STOP_DECIDED] = "gate", [RW_STOP_BUDGET] = "budget"};
    return names[stop];
}

double rw_precision_percent(const struct rw_run_comparison *comparison)
{
    struct rw_interval interval = comparison->suite.ratio.interval;
    return (sqrt(interval.high / interval.low) - 1) * 100;
}

static bool is_surely_above(const struct rw_ratio *ratio, double limit)
{
    return ratio->has_interval && ratio->strict.low > limit;
}

static bool looks_above(const struct rw_ratio *ratio, double limit)
{
    return ratio->has_interval && ratio->interval.low > limit;
}

static bool is_surely_within(const struct rw_ratio *ratio, double limit)
{
    return ratio->has_interval && ratio->strict.high <= limit;
}

/* A pass must also wait while some test looks slower, since more captures may confirm that. */
static bool is_decided(const struct rw_run_comparison *c, double limit)
{
    bool trips = is_surely_above(&c->suite.ratio, limit) || is_surely_above(&c->chain.tail, limit);
    bool passes = is_surely_within(&c->suite.ratio, limit) && !looks_above(&c->chain.tail, limit);
    for (const struct rw_compared *test = c->tests; test < c->tests + c->count; test++) {
        trips = trips || is_surely_above(&test->ratio, limit);
        passes = passes && !looks_above(&test->ratio, limit);
    }
    return trips || passes;
}

enum rw_stop rw_stopping_look(struct rw_stopping *rule, const struct rw_run_comparison *so_far)
{
    size_t captures = RW_MIN(so_far->a_captures, so_far->b_captures);
    double limit = 1 + rule->gate_percent / 100;
    if (rule->has_gate && (so_far->standings[RW_FAILS_IN_B] > 0 ||
                           (captures >= GATE_FROM_CAPTURES && is_decided(so_far, limit))))
        return RW_STOP_DECIDED;
    /* An interval that is narrow by luck seldom stays so for another capture. */
    bool was_precise = rule->was_precise;
    rule->was_precise = captures >= PRECISE_FROM_CAPTURES && so_far->suite.ratio.has_interval &&
                        rw_precision_percent(so_far) <= rule->precision_percent;
    /* Stopping now could pass a slowdown that the rest of the budget would confirm. */
    if (rule->has_gate && so_far->suite.ratio.value > limit)
        return RW_GO_ON;
    return was_precise && rule->was_precise ? RW_STOP_PRECISE : RW_GO_ON;
}
