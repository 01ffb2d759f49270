#include "results/compare/chain.h"

#include "results/read/chain_totals.h"

#include <string.h>

static int by_number(const void *a, const void *b)
{
    return strverscmp(((const struct rw_compared *)a)->name, ((const struct rw_compared *)b)->name);
}

static bool are_of_one_chain(const struct rw_run_comparison *c)
{
    for (const struct rw_compared *test = c->tests; test < c->tests + c->count; test++)
        if (test->standing == RW_COMPARED && test->a->gas != test->b->gas)
            return false;
    return rw_run_is_chain(&c->a) && rw_run_is_chain(&c->b) && c->standings[RW_COMPARED] > 0;
}

/* The samples say how warm the warm-up blocks left the client, and only the strategy's own kind of
 * caches says whether each pass had a new process. */
static bool restarts(const struct rw_run_table *run)
{
    return rw_streq(rw_json_text(run->rewind, "caches"), "cold");
}

bool rw_compare_chain(struct rw_run_comparison *c, struct rw_sampling sampling)
{
    if (!are_of_one_chain(c))
        return false;
    rw_sort(c->tests, c->count, sizeof *c->tests, by_number);
    RW_AUTO_FREE struct rw_ratio_test *blocks = rw_alloc(c->count, sizeof *blocks);
    size_t count = 0;
    for (struct rw_compared *test = c->tests; test < c->tests + c->count; test++) {
        if (test->standing != RW_COMPARED)
            continue;
        blocks[count++] = (struct rw_ratio_test){.a = test->a->series, .b = test->b->series};
        test->ratio.value = rw_series_median(&test->b->series) / rw_series_median(&test->a->series);
    }
    sampling.a_restarts = restarts(&c->a);
    sampling.b_restarts = restarts(&c->b);
    c->is_chain = true;
    c->chain = rw_chain_ratios_estimate(blocks, count, sampling);
    c->suite = c->chain.mean;
    c->changes[RW_CHANGE_CANNOT_TELL] = count;
    return true;
}
