/* Step detection on simulated histories. Every simulation is seeded, so the counts never vary; run
 * with --verbose to see them. docs/reference/history.md describes the machines. */
#include "results/history/trend.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdio.h>

#define TEST_NOISE 0.02
#define STALL_CHANCE 0.05
#define MEAN_STALL 0.15
#define BAD_NIGHT_CHANCE 0.05
enum { MOST_TESTS = 550 };

static unsigned short state[3] = {1, 2, 3};

static double uniform(void)
{
    return 1 - erand48(state);
}

static double normal(void)
{
    double radius = sqrt(-2 * log(uniform()));
    return radius * cos(2 * M_PI * uniform());
}

struct world {
    size_t runs, tests;
    double run_noise; /* The whole machine differs by this much from one run to the next. */
    double suite_step, first_test_step;
    size_t from, until; /* The step holds for these runs. An `until` of 0 means to the end. */
    bool has_no_bad_nights;
};

/* Each is a percentage of the histories. */
struct rates {
    double any;   /* The suite or some test has a step. */
    double exact; /* What was slowed has its steps at the right runs, and no others. */
    double near;  /* The same, give or take one run. */
};

static void add_run(struct rw_trend *trend, const struct world *world, size_t run)
{
    static char names[MOST_TESTS][24];
    RW_AUTO_FREE struct rw_row *rows = rw_alloc(world->tests, sizeof *rows);
    bool is_slowed = run >= world->from && (!world->until || run < world->until);
    double shared = world->run_noise * normal() + (is_slowed ? log1p(world->suite_step) : 0);
    if (!world->has_no_bad_nights && uniform() < BAD_NIGHT_CHANCE)
        shared += 0.05 + 0.25 * uniform();
    for (size_t i = 0; i < world->tests; i++) {
        double own = TEST_NOISE * normal();
        if (uniform() < STALL_CHANCE)
            own -= MEAN_STALL * log(uniform());
        if (i == 0 && is_slowed)
            own += log1p(world->first_test_step);
        if (!*names[i])
            (void)snprintf(names[i], sizeof names[i], "%03zu", i);
        rows[i] = (struct rw_row){.name = names[i],
                                  .gas = 30000000,
                                  .time_ns = (int64_t)(1e7 * (double)(i + 1) * exp(shared + own))};
    }
    char id[] = "run";
    rw_trend_add(trend, &(struct rw_run_table){.run_id = id, .rows = rows, .count = world->tests},
                 NULL);
}

/* Returns by how many runs the steps of what was slowed are off, or SIZE_MAX for wrong steps. */
static size_t error_of(const struct rw_trend *trend, const struct world *world)
{
    const size_t latest_first[] = {world->until, world->from};
    const char *slowed = world->suite_step > 0 ? NULL : trend->tests[0].name;
    size_t next = world->until ? 0 : 1;
    size_t error = 0;
    for (size_t i = 0; i < trend->step_count; i++) {
        const struct rw_trend_step *step = &trend->steps[i];
        if (step->test != slowed)
            continue;
        if (next == 2 || (rw_trend_step_ratio(step) > 1) != (next == 1))
            return SIZE_MAX;
        size_t off = (size_t)labs((long)step->run - (long)latest_first[next++]);
        error = RW_MAX(error, off);
    }
    return next == 2 ? error : SIZE_MAX;
}

static struct rates simulate(struct world world, size_t histories)
{
    struct rates rates = {0};
    double share = 100.0 / (double)histories;
    for (size_t i = 0; i < histories; i++) {
        struct rw_trend trend = {0};
        for (size_t run = 0; run < world.runs; run++)
            add_run(&trend, &world, run);
        rw_trend_analyse(&trend);
        size_t error = error_of(&trend, &world);
        rates.any += trend.step_count > 0 ? share : 0;
        rates.exact += error == 0 ? share : 0;
        rates.near += error <= 1 ? share : 0;
        rw_trend_free(&trend);
    }
    cr_log_info(
        "%zu histories of %zu runs and %zu tests, noise %g%%, step %g%% at %zu: any %.1f%%, "
        "exact %.1f%%, near %.1f%%",
        histories, world.runs, world.tests, 100 * world.run_noise,
        100 * (world.suite_step + world.first_test_step), world.from, rates.any, rates.exact,
        rates.near);
    return rates;
}

Test(step_simulation, few_flat_histories_show_any_step)
{
    cr_assert_leq(simulate((struct world){8, 20, 0.005}, 400).any, 5);
    cr_assert_leq(simulate((struct world){30, 20, 0.005}, 400).any, 5);
    cr_assert_leq(simulate((struct world){30, 20, 0.03}, 200).any, 5);
}

Test(step_simulation, nor_do_long_histories_or_large_suites)
{
    cr_assert_leq(simulate((struct world){365, 10, 0.005}, 100).any, 5);
    cr_assert_leq(simulate((struct world){20, MOST_TESTS, 0.005}, 100).any, 5);
}

Test(step_simulation, a_step_of_3_percent_in_the_suite_is_found_at_its_run)
{
    struct world world = {
        30, 200, 0.003, .suite_step = 0.03, .from = 15, .has_no_bad_nights = true};
    cr_assert_geq(simulate(world, 100).exact, 95);
    cr_assert_geq(simulate((struct world){30, 50, 0.005, 0.03, .from = 15}, 200).exact, 80);
    cr_assert_geq(simulate((struct world){30, 50, 0.01, 0.03, .from = 15}, 100).near, 75);
}

Test(step_simulation, so_are_a_recent_step_a_mended_one_and_that_of_one_test)
{
    cr_assert_geq(simulate((struct world){30, 50, 0.005, 0.03, .from = 27}, 100).near, 65);
    cr_assert_geq(simulate((struct world){60, 20, 0.005, 0.1, 0, 30, 37}, 100).near, 85);
    cr_assert_geq(simulate((struct world){30, 50, 0.005, 0, 0.2, .from = 15}, 100).exact, 85);
}
