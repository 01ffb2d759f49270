/* Which tests a suite gets. */
#include "core/base/strv.h"
#include "suites/generate/generate.h"
#include "suites/generate/plan.h"
#include "tests/unit/support/scratch.h"

#include <criterion/criterion.h>
#include <string.h>

static struct rw_error err;

static struct rw_workload_list built_in;

static void load(void)
{
    assert_ok(rw_workload_list_load(NULL, "suite", rw_forks, &built_in, &err));
}

static void unload(void)
{
    rw_workload_list_free(&built_in);
}

TestSuite(plan, .init = load, .fini = unload);

static void expect_distinct_names(size_t count, uint64_t gas)
{
    RW_AUTO_FREE struct rw_planned_test *tests = NULL;
    assert_ok(rw_plan_tests(&built_in, rw_forks, count, gas, &tests, &err));
    RW_AUTO_STRV struct rw_strv names = {0};
    for (size_t i = 0; i < count; i++) {
        cr_assert_leq(tests[i].gas, gas);
        rw_strv_add(&names, tests[i].name);
    }
    rw_strv_sort(&names);
    for (size_t i = 1; i < count; i++)
        cr_assert_str_neq(names.items[i - 1], names.items[i]);
}

Test(plan, names_differ_at_every_extreme)
{
    expect_distinct_names(RW_GENERATE_TESTS, RW_GENERATE_GAS);
    expect_distinct_names(RW_GENERATE_TESTS + 1, 1234567);
    expect_distinct_names(RW_GENERATE_MAX_TESTS, RW_GENERATE_MIN_GAS);
    expect_distinct_names(RW_GENERATE_MAX_TESTS, RW_GENERATE_MAX_GAS);
}

Test(plan, a_short_suite_has_every_group_and_size)
{
    RW_AUTO_FREE struct rw_planned_test *tests = NULL;
    assert_ok(rw_plan_tests(&built_in, rw_forks, 16, 10000000, &tests, &err));
    cr_assert_str_eq(tests[0].name, "sstore/cold_10M.txt");
    unsigned sizes = 0;
    for (size_t i = 0; i < 16; i++)
        sizes |= 1U << (tests[i].gas / 1000000);
    cr_assert_eq(sizes, 0x7fe);
    for (size_t w = 0; w < built_in.count; w++) {
        const char *name = built_in.items[w].name;
        bool found = false;
        for (size_t i = 0; i < 16; i++)
            found = found || strncmp(tests[i].name, name, strcspn(name, "/") + 1) == 0;
        cr_assert(found, "nothing like %s", name);
    }
}

Test(plan, the_default_has_every_workload_in_every_size)
{
    cr_assert_eq(built_in.count * RW_GENERATE_SIZES, RW_GENERATE_TESTS);
}

Test(plan, refuses_more_sizes_than_there_are_names_for)
{
    struct rw_planned_test *tests = NULL;
    struct rw_workload_list one = {.items = built_in.items, .count = 1};
    assert_fails_with(rw_plan_tests(&one, rw_forks, 302, 500000, &tests, &err), "302 sizes");
}

Test(gas, is_read_in_powers_of_1000)
{
    uint64_t gas = 0;
    assert_ok(rw_generate_parse_gas("1.1m", &gas, &err));
    cr_assert_eq(gas, 1100000);
    assert_ok(rw_generate_parse_gas("750k", &gas, &err));
    cr_assert_eq(gas, 750000);
    assert_ok(rw_generate_parse_gas("30000000", &gas, &err));
    cr_assert_eq(gas, 30000000);
    for (const char *const *bad =
             RW_ARGV("", "M", "-1M", "1e7", "1.2.3M", "30MB", "nan", "600.000");
         *bad; bad++)
        assert_fails_with(rw_generate_parse_gas(*bad, &gas, &err), "no amount of gas");
    assert_fails_with(rw_generate_parse_gas("30", &gas, &err), "not between 500k and 500M");
}
