/* Finds workloads in test names, and fits a line through each. */
#include "results/prices/workload.h"

#include "results/stats/line.h"

#include <ctype.h>
#include <string.h>

#define DIGITS "0123456789"
/* A test uses about the gas in its name. One that uses far more names the size of something else.
 */
#define MOST_GAS_OVER_NAMED 10
enum { NUMBERED_DIR_DIGITS = 6 };

/* ---- names ---- */

/* The length of a size such as "30M" or "1.5k" that ends a word; else 0. */
static size_t size_length(const char *at, double *size)
{
    static const char units[] = "kmg";
    size_t digits = isdigit((unsigned char)*at) ? strspn(at, DIGITS ".") : 0;
    const char *unit =
        digits && at[digits] ? strchr(units, tolower((unsigned char)at[digits])) : NULL;
    if (!unit || isalnum((unsigned char)at[digits + 1]))
        return 0;
    *size = strtod(at, NULL) * pow(1000, (double)(unit - units + 1));
    return digits + 1;
}

/* The length of a parameter that scales the workload, such as "gas-value_100M"; else 0. */
static size_t parameter_length(const char *at)
{
    static const char *const keys[] = {"benchmark-gas-value_", "gas-value_", "gas_value_",
                                       "benchmark_", "opcount_"};
    for (size_t i = 0; i < RW_COUNT(keys); i++) {
        double size = 0;
        size_t length = rw_starts_with(at, keys[i]) ? size_length(at + strlen(keys[i]), &size) : 0;
        if (length > 0)
            return strlen(keys[i]) + length;
    }
    return 0;
}

/* The length of what `at`, a place in `name`, begins and a workload's name leaves out. */
static size_t dropped_length(const char *name, const char *at, uint64_t gas)
{
    /* gas-benchmarks puts each test into a numbered directory of its own. */
    if ((at == name || at[-1] == '/') && strspn(at, DIGITS) == NUMBERED_DIR_DIGITS &&
        at[NUMBERED_DIR_DIGITS] == '/')
        return NUMBERED_DIR_DIGITS + 1;
    if (at == name)
        return 0;
    if (at[-1] == '[')
        return parameter_length(at);
    if (*at != '-' && *at != '_')
        return 0;
    size_t length = parameter_length(at + 1);
    if (length > 0)
        return length + 1;
    double size = 0;
    length = size_length(at + 1, &size);
    bool is_gas = length > 0 && !at[length + 1] && (double)gas <= size * MOST_GAS_OVER_NAMED;
    return is_gas ? length + 1 : 0;
}

char *rw_workload_name(const char *test_name, uint64_t gas)
{
    size_t suffix = rw_ends_with(test_name, ".txt") ? strlen(".txt") : 0;
    RW_AUTO_FREE char *name = rw_strndup(test_name, strlen(test_name) - suffix);
    struct rw_buf workload = {0};
    for (const char *at = name; *at;) {
        size_t dropped = dropped_length(name, at, gas);
        if (dropped == 0)
            rw_buf_add_char(&workload, *at++);
        at += dropped;
    }
    return rw_buf_take(&workload);
}

/* ---- the fit ---- */

static double rate_of_slope(double ns_per_gas)
{
    return ns_per_gas > 0 ? rw_mgas_per_s(1, 1) / ns_per_gas : INFINITY;
}

static bool are_like_caches(const char *a, const char *b)
{
    return a == b || rw_streq(a, b);
}

bool rw_workload_fits(const struct rw_measured_workload *workload, const struct rw_row *test)
{
    return are_like_caches(test->caches, workload->caches);
}

static const char *commonest_caches(const struct rw_measured_workload *workload)
{
    const struct rw_row *const *tests = workload->tests;
    const char *commonest = NULL;
    size_t most = 0;
    for (size_t i = 0; 2 * most <= workload->count && i < workload->count; i++) {
        size_t alike = 0;
        for (size_t j = 0; j < workload->count; j++)
            alike += are_like_caches(tests[i]->caches, tests[j]->caches);
        if (alike > most) {
            commonest = tests[i]->caches;
            most = alike;
        }
    }
    return commonest;
}

static struct rw_gas_fit fit_gas(const struct rw_measured_workload *workload)
{
    RW_AUTO_FREE struct rw_point *points = NULL;
    size_t count = 0;
    for (size_t i = 0; i < workload->count; i++) {
        const struct rw_row *test = workload->tests[i];
        if (rw_workload_fits(workload, test))
            *RW_APPEND(points, count) = (struct rw_point){(double)test->gas, (double)test->time_ns};
    }
    struct rw_line line = rw_line_fit(points, count);
    if (line.slope <= 0)
        return (struct rw_gas_fit){0};
    return (struct rw_gas_fit){
        .found = true,
        .mgas_per_s = rate_of_slope(line.slope),
        .overhead_ns = line.intercept,
        .has_interval = line.has_interval,
        .interval = {rate_of_slope(line.interval.high), rate_of_slope(line.interval.low)}};
}

/* ---- grouping ---- */

struct member {
    char *workload;
    const struct rw_row *test;
};

static int by_workload_and_gas(const void *a, const void *b)
{
    const struct member *left = a;
    const struct member *right = b;
    int order = strcmp(left->workload, right->workload);
    if (order == 0)
        order = (left->test->gas > right->test->gas) - (left->test->gas < right->test->gas);
    return order ? order : strcmp(left->test->name, right->test->name);
}

struct rw_workloads rw_workloads_of(const struct rw_run_table *const runs[], size_t count)
{
    RW_AUTO_FREE struct member *members = NULL;
    size_t member_count = 0;
    for (size_t i = 0; i < count; i++)
        for (const struct rw_row *row = runs[i]->rows; row < runs[i]->rows + runs[i]->count; row++)
            if (rw_row_has_rate(row))
                *RW_APPEND(members, member_count) =
                    (struct member){rw_workload_name(row->name, row->gas), row};
    rw_sort(members, member_count, sizeof *members, by_workload_and_gas);

    struct rw_workloads workloads = {0};
    struct rw_measured_workload *workload = NULL;
    for (size_t i = 0; i < member_count; i++) {
        if (!workload || !rw_streq(workload->name, members[i].workload)) {
            workload = RW_APPEND(workloads.items, workloads.count);
            workload->name = RW_TAKE(members[i].workload);
        }
        /* NOLINTNEXTLINE(bugprone-sizeof-expression): it is an array of pointers */
        *RW_APPEND(workload->tests, workload->count) = members[i].test;
        free(members[i].workload);
    }
    for (size_t i = 0; i < workloads.count; i++) {
        workload = &workloads.items[i];
        workload->caches = commonest_caches(workload);
        workload->marginal = fit_gas(workload);
        workload->mgas_per_s = workload->marginal.found
                                   ? workload->marginal.mgas_per_s
                                   : rw_row_rate(workload->tests[workload->count - 1]);
    }
    return workloads;
}

void rw_workloads_free(struct rw_workloads *workloads)
{
    for (size_t i = 0; i < workloads->count; i++) {
        free(workloads->items[i].name);
        free((void *)workloads->items[i].tests);
    }
    free(workloads->items);
    *workloads = (struct rw_workloads){0};
}
