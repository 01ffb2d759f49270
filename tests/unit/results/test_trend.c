/* The suite's figure, the order of builds, and steps in histories without noise. */
#include "results/history/order.h"

#include <criterion/criterion.h>
#include <math.h>

static struct rw_trend trend;

static void end(void)
{
    rw_trend_free(&trend);
}

TestSuite(trend, .fini = end);

/* Adds a run of the tests a, b and c. A test with a rate of 0 has failed. */
static void add_run(const char *build, double a, double b, double c)
{
    char names[][2] = {"a", "b", "c"};
    const double rates[] = {a, b, c};
    RW_AUTO_FREE struct rw_row *rows = rw_alloc(3, sizeof *rows);
    for (size_t i = 0; i < 3; i++)
        rows[i] = (struct rw_row){
            .name = names[i], .gas = (uint64_t)(rates[i] * 1e6), .time_ns = 1000000000};
    RW_AUTO_FREE char *id = rw_format("%03zu", trend.run_count);
    rw_trend_add(&trend, &(struct rw_run_table){.run_id = id, .rows = rows, .count = 3}, build);
}

static void add_runs(size_t count, double a, double b, double c)
{
    while (count-- > 0)
        add_run(NULL, a, b, c);
}

Test(trend, a_test_that_comes_or_goes_does_not_move_the_suite)
{
    add_runs(5, 0, 100, 1000);
    add_runs(5, 10, 100, 1000);
    add_runs(5, 10, 100, 0);
    rw_trend_analyse(&trend);
    for (size_t i = 0; i < trend.run_count; i++)
        cr_assert_float_eq(trend.runs[i].suite_rate, 100, 1e-6);
    cr_assert_eq(trend.step_count, 0);
}

Test(trend, a_run_with_few_of_the_tests_has_no_figure_and_hides_no_step)
{
    add_runs(5, 10, 100, 1000);
    add_runs(1, 10, 0, 0);
    add_runs(5, 5, 50, 500);
    rw_trend_analyse(&trend);
    cr_assert_eq(trend.runs[5].suite_rate, 0);
    cr_assert_eq(trend.step_count, 4);
    cr_assert(!trend.steps[0].test && trend.steps[0].previous == 4 && trend.steps[0].run == 6);
    cr_assert_float_eq(rw_trend_step_ratio(&trend.steps[0]), 2, 1e-6);
}

Test(trend, a_change_is_a_step_from_its_third_run_on)
{
    add_runs(10, 100, 100, 100);
    add_runs(2, 10, 100, 100);
    rw_trend_analyse(&trend);
    cr_assert_eq(trend.step_count, 0);
    add_runs(1, 10, 100, 100);
    rw_trend_analyse(&trend);
    cr_assert_eq(trend.step_count, 2);
    cr_assert_str_eq(trend.steps[1].test, "a");
    cr_assert_eq(trend.steps[1].run, 10);
}

Test(trend, a_large_step_is_found_though_its_level_scatters_more_than_the_noise)
{
    add_runs(11, 100, 100, 100);
    add_runs(1, 36, 100, 100);
    add_runs(1, 30, 100, 100);
    add_runs(1, 33, 100, 100);
    rw_trend_analyse(&trend);
    cr_assert_eq(trend.step_count, 2);
    cr_assert(trend.steps[0].run == 11 && trend.steps[1].run == 11);
    cr_assert_float_eq(trend.steps[1].after, 33, 1e-6);
}

Test(trend, two_outliers_in_a_row_and_a_change_under_1_percent_are_no_steps)
{
    add_runs(10, 100, 100, 100);
    add_runs(2, 10, 10, 10);
    add_runs(30, 100, 100, 100);
    add_runs(30, 99.2, 99.2, 99.2);
    rw_trend_analyse(&trend);
    cr_assert_eq(trend.step_count, 0);
}

/* Both lists have spaces between the builds. The first is in the order in which they were run. */
static void assert_order(const char *as_run, const char *expected)
{
    RW_AUTO_STRV struct rw_strv builds = {0};
    RW_AUTO_STRV struct rw_strv ordered = {0};
    rw_strv_split(&builds, as_run, ' ');
    for (size_t i = 0; i < builds.count; i++)
        add_run(builds.items[i], 1, 1, 1);
    rw_trend_order_by_build(&trend);
    for (size_t i = 0; i < trend.run_count; i++)
        rw_strv_add(&ordered, trend.runs[i].build);
    RW_AUTO_FREE char *actual = rw_list_join(rw_strv_view(&ordered), " ");
    cr_assert_str_eq(actual, expected);
    rw_trend_free(&trend);
}

Test(trend, numbers_dates_and_versions_have_an_order_of_their_own)
{
    assert_order("10 9 100 9", "9 9 10 100");
    assert_order("20260301 20251231", "20251231 20260301");
    assert_order("2026-10-01 2026-09-30", "2026-09-30 2026-10-01");
    assert_order("v1.10.0 v1.9.2", "v1.9.2 v1.10.0");
    assert_order("v1.2-10-g0abcdef v1.2-9-gfedcba0", "v1.2-9-gfedcba0 v1.2-10-g0abcdef");
}

Test(trend, hashes_stand_in_the_order_of_their_first_runs)
{
    assert_order("fedcba9 1234567 0abcdef fedcba9", "fedcba9 fedcba9 1234567 0abcdef");
    assert_order("main-fedcba9 main-1234567 main-0abcdef",
                 "main-fedcba9 main-1234567 main-0abcdef");
}
