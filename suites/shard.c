#include "suites/shard.h"

#include "core/base/units.h"
#include "core/rpc/request.h"
#include "suites/sources/build.h"
#include "suites/step.h"

#include <inttypes.h>
#include <string.h>

int rw_shard_parse(const char *text, struct rw_shard *shard, struct rw_error *err)
{
    const char *slash = strchr(text, '/');
    if (!slash ||
        !rw_parse_u64((struct rw_span){text, (size_t)(slash - text)}, 10, &shard->index) ||
        !rw_parse_u64(rw_span_of(slash + 1), 10, &shard->count) || shard->index < 1 ||
        shard->index > shard->count)
        return rw_fail(err, EINVAL, "'%s' is not a shard: write I/N with I from 1 to N, as in 2/5",
                       text);
    return 0;
}

int rw_test_gas(const struct rw_test *test, uint64_t *gas, struct rw_error *err)
{
    *gas = 0;
    for (size_t stage = 0; stage < RW_STAGE_COUNT; stage++) {
        if (!test->steps[stage].path)
            continue;
        RW_AUTO_STEP struct rw_step_reader reader = {0};
        struct rw_request payload;
        int got = rw_step_open(&reader, test->steps[stage].path, err);
        while (got >= 0 && (got = rw_step_next_payload(&reader, &payload, err)) > 0)
            *gas += payload.gas_used;
        if (got < 0)
            return -1;
    }
    return 0;
}

static int heaviest_first(const void *a, const void *b, void *context)
{
    const uint64_t *weights = context;
    size_t i = *(const size_t *)a;
    size_t j = *(const size_t *)b;
    if (weights[i] != weights[j])
        return weights[i] < weights[j] ? 1 : -1;
    return i < j ? -1 : 1;
}

/* Each test in turn, heaviest first, goes to the lightest shard: within 4/3 of the best split
 * (Graham, "Bounds on multiprocessing timing anomalies", 1969). */
static bool *choose(size_t count, struct rw_shard shard, const uint64_t weights[])
{
    RW_AUTO_FREE size_t *order = rw_alloc(count, sizeof *order);
    RW_AUTO_FREE uint64_t *loads = rw_alloc(shard.count, sizeof *loads);
    bool *chosen = rw_alloc(count, sizeof *chosen);
    for (size_t i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, count, sizeof *order, heaviest_first, (void *)weights);
    for (size_t i = 0; i < count; i++) {
        size_t lightest = 0;
        for (size_t s = 1; s < shard.count; s++)
            if (loads[s] < loads[lightest])
                lightest = s;
        loads[lightest] += RW_MAX(weights[order[i]], 1);
        chosen[order[i]] = lightest + 1 == shard.index;
    }
    return chosen;
}

int rw_suite_keep_shard(struct rw_suite *suite, struct rw_shard shard, const uint64_t weights[],
                        struct rw_error *err)
{
    if (suite->chain && shard.count > 1)
        return rw_fail(err, EINVAL,
                       "a chain cannot be split, since each part would have to execute all the "
                       "blocks before it; give each machine its own datadir, skip and amount");
    if (shard.count > suite->test_count)
        return rw_fail(err, EINVAL, "%s cannot fill %" PRIu64 " shards",
                       rw_show_count(suite->test_count, "test").text, shard.count);
    RW_AUTO_FREE bool *chosen = choose(suite->test_count, shard, weights);
    for (size_t i = 0; i < suite->group_count; i++)
        suite->groups[i].test_count = 0;
    size_t kept = 0;
    for (size_t i = 0; i < suite->test_count; i++) {
        struct rw_test *test = &suite->tests[i];
        if (!chosen[i]) {
            rw_test_free(test);
            continue;
        }
        struct rw_genesis_group *group =
            test->group ? &suite->groups[test->group - suite->groups] : NULL;
        if (group && group->test_count++ == 0)
            group->first_test = kept;
        suite->tests[kept++] = *test;
    }
    suite->test_count = kept;
    return 0;
}
