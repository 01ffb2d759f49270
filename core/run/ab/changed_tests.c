#include "core/run/ab/changed_tests.h"

#include "core/base/clock.h"
#include "core/base/log.h"
#include "core/config/yaml/node.h"
#include "core/run/profile/fold.h"
#include "core/run/run.h"
#include "results/write/owner.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>

enum { TESTS = 3, FEWEST_REPEATS = 3 };
/* perf looks at the stacks forty times as often as Go does. Only one reset that Go's profiler
 * survives is cheap enough to make up for that with repeats. */
enum { MOST_REPEATS = 6, MOST_PPROF_REPEATS = 40 };
/* A slow test is repeated less often, so that each build spends about this long in it. */
#define TIME_IN_A_TEST_NS (5 * RW_SECOND)

/* How far the test's interval lies from a ratio of 1. That is negative if it includes 1. */
static double sure_change(const struct rw_compared *test)
{
    const struct rw_ratio *ratio = &test->ratio;
    return ratio->has_interval ? fmax(log(ratio->interval.low), -log(ratio->interval.high))
                               : fabs(log(ratio->value));
}

static int most_changed_first(const void *a, const void *b)
{
    double left = sure_change(a), right = sure_change(b);
    return (left < right) - (left > right);
}

uint64_t rw_profile_repeats(const struct rw_run_comparison *comparison, int64_t slowest_ns,
                            int64_t most)
{
    /* A chain's block is reached only through the blocks before it, which can take a whole pass. */
    if (comparison->is_chain)
        slowest_ns =
            (int64_t)(comparison->chain.a.ns[RW_LATENCY_MEAN] * (double)comparison->suite.tests);
    int64_t affordable = TIME_IN_A_TEST_NS / RW_MAX(slowest_ns, 1);
    return (uint64_t)RW_MAX(RW_MIN(affordable, most), FEWEST_REPEATS);
}

static void narrow_plan(struct rw_plan *plan, const struct rw_run_comparison *comparison,
                        const struct rw_compared tests[], size_t count)
{
    struct rw_buf filter = {0};
    int64_t slowest_ns = 0;
    for (size_t t = 0; t < count; t++) {
        rw_buf_add_text(&filter, t == 0 ? "regex:^(" : "|");
        for (const char *at = tests[t].name; *at; at++)
            rw_buf_printf(&filter, "%s%c", ispunct((unsigned char)*at) ? "\\" : "", *at);
        slowest_ns = RW_MAX(slowest_ns, tests[t].a->time_ns);
    }
    rw_buf_add_text(&filter, ")$");
    const struct rw_instance *instance = plan->instances;
    bool has_cheap_reset = rw_streq(instance->plugin, "rpc-debug-setHead");
    int64_t most = instance->profiler.preset->writes_pprof && has_cheap_reset ? MOST_PPROF_REPEATS
                                                                              : MOST_REPEATS;
    plan->repeats = rw_profile_repeats(comparison, slowest_ns, most);
    plan->tests.filter = rw_arena_keep(plan->arena, rw_buf_take(&filter));
    /* A run records its settings from the tree. */
    rw_node_put_text(plan->arena, rw_node_at(plan->node, "runner.benchmark"), "repeats",
                     rw_arena_format(plan->arena, "%" PRIu64, plan->repeats), "ab");
}

int rw_profile_changed_tests(struct rw_plan *plan, const struct rw_run_comparison *comparison,
                             bool queue, struct rw_error *err)
{
    RW_AUTO_FREE struct rw_compared *tests = NULL;
    size_t count = 0;
    for (size_t i = 0; i < comparison->count; i++)
        if (comparison->tests[i].standing == RW_COMPARED)
            *RW_APPEND(tests, count) = comparison->tests[i];
    rw_sort(tests, count, sizeof *tests, most_changed_first);
    count = RW_MIN(count, (size_t)TESTS);
    narrow_plan(plan, comparison, tests, count);
    const struct rw_plan_profiler *profiler = &plan->instances->profiler;
    rw_info("profiling the tests that changed most, with %s", profiler->preset->name);

    RW_AUTO_STRV struct rw_strv run_dirs = {0};
    struct rw_run_flags flags = {.queue = queue, .is_quiet = true, .run_dirs = &run_dirs};
    *err = (struct rw_error){0};
    if (rw_run_plan(plan, &flags, err) > RW_OUTCOME_TESTS_FAILED || run_dirs.count != 2)
        return *err->message ? -1 : rw_fail(err, EIO, "the profiled run did not finish");
    for (size_t side = 0; side < 2; side++) {
        const char *dir = side == 0 ? comparison->a.dir : comparison->b.dir;
        for (size_t t = 0; t < count; t++)
            if (rw_fold_profiles(profiler, tests[t].name, run_dirs.items[side], dir, err) < 0)
                return -1;
        rw_owner_give_tree(&plan->results_owner, dir);
    }
    return 0;
}
