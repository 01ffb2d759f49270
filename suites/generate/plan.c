/* Deals workloads and gas sizes out to tests, and reads and writes amounts of gas. */
#include "suites/generate/plan.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { THOUSAND = 1000, MILLION = 1000000 };

bool rw_generate_parse_amount(const char *text, uint64_t *amount)
{
    size_t length = strspn(text, "0123456789.");
    char *end = NULL;
    double number = strtod(text, &end);
    static const char units[] = "kmg";
    const char *unit = *end && !end[1] ? strchr(units, tolower((unsigned char)*end)) : NULL;
    if (length == 0 || end != text + length || (*end && !unit))
        return false;
    for (const char *step = units; unit && step <= unit; step++)
        number *= THOUSAND;
    *amount = number < 0x1p63 ? (uint64_t)(number + 0.5) : UINT64_MAX;
    /* "10.000" is ten thousand in many countries, and must not pass as ten. */
    return unit || !strchr(text, '.') || *amount >= THOUSAND;
}

int rw_generate_parse_gas(const char *text, uint64_t *gas, struct rw_error *err)
{
    if (!rw_generate_parse_amount(text, gas))
        return rw_fail(err, EINVAL, "'%s' is no amount of gas, such as 30M or 750k", text);
    if (*gas < RW_GENERATE_MIN_GAS || *gas > RW_GENERATE_MAX_GAS)
        return rw_fail(err, EINVAL, "%s gas is not between %dk and %dM", text,
                       RW_GENERATE_MIN_GAS / THOUSAND, RW_GENERATE_MAX_GAS / MILLION);
    return 0;
}

int rw_plan_tests(const struct rw_workload_list *workloads, const struct rw_fork *fork,
                  size_t count, uint64_t largest_gas, struct rw_planned_test **tests,
                  struct rw_error *err)
{
    if (count < 1 || count > RW_GENERATE_MAX_TESTS)
        return rw_fail(err, EINVAL, "a suite has 1 to %d tests", RW_GENERATE_MAX_TESTS);
    if (largest_gas < RW_GENERATE_MIN_GAS || largest_gas > RW_GENERATE_MAX_GAS)
        return rw_fail(err, EINVAL, "the largest block has %d to %d gas", RW_GENERATE_MIN_GAS,
                       RW_GENERATE_MAX_GAS);

    /* The sizes are evenly spaced up to the largest, in whole thousands. */
    size_t kinds = workloads->count;
    size_t sizes = RW_MAX((count + kinds - 1) / kinds, (size_t)RW_GENERATE_SIZES);
    uint64_t smallest = RW_MAX(largest_gas / sizes, fork->smallest_gas);
    if (largest_gas - smallest < (sizes - 1) * THOUSAND)
        return rw_fail(err, EINVAL,
                       "%zu sizes of a workload would lie under 1000 gas apart: "
                       "ask for fewer tests, or for more gas",
                       sizes);
    *tests = rw_alloc(count, sizeof **tests);
    for (size_t i = 0; i < count; i++) {
        struct rw_planned_test *test = &(*tests)[i];
        test->workload = i % kinds;
        /* Each workload goes through all sizes, each from another start: a short suite has all. */
        size_t index = sizes - 1 - (i / kinds + 3 * test->workload) % sizes;
        test->gas =
            (smallest + (largest_gas - smallest) * index / (sizes - 1)) / THOUSAND * THOUSAND;
        bool whole = test->gas % MILLION == 0;
        snprintf(test->name, sizeof test->name, "%s_%" PRIu64 "%c.txt",
                 workloads->items[test->workload].name, test->gas / (whole ? MILLION : THOUSAND),
                 whole ? 'M' : 'k');
    }
    return 0;
}
