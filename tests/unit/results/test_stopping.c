/* Comparisons that stop by themselves, on seeded simulations; run with --verbose to see the rates.
 * docs/reference/statistics.md has them in a table. */
#include "results/compare/gate.h"
#include "results/compare/stopping.h"

#include <criterion/criterion.h>
#include <math.h>

enum { TESTS = 4, REPEATS = 3, MOST_CAPTURES = 24, TRIALS = 600 };

static unsigned short state[3] = {1, 1, 1};

static double normal(void)
{
    double radius = sqrt(-2 * log(1 - erand48(state)));
    return radius * cos(2 * M_PI * erand48(state));
}

/* The noise of a sample and the luck of a process are standard deviations of log time. */
struct world {
    const char *name;
    double noise, luck, slowdown;
    struct rw_stopping rule;
};

/* All but the mean number of captures are percentages of the trials. */
struct rates {
    double covered, called_different, tripped, stopped_early, captures;
};

static void add_capture(const struct world *world, struct rw_ratio_test tests[], uint64_t capture)
{
    for (int is_b = 0; is_b < 2; is_b++) {
        double shared = world->luck * normal() + is_b * log1p(world->slowdown);
        for (size_t t = 0; t < TESTS; t++) {
            struct rw_series *series = is_b ? &tests[t].b : &tests[t].a;
            double level = shared + world->luck * normal();
            for (size_t i = 0; i < REPEATS; i++) {
                double stall = erand48(state) < 0.05 ? -0.15 * log(1 - erand48(state)) : 0;
                series->items[series->count++] =
                    (struct rw_timing){exp(level + stall + world->noise * normal()), capture};
            }
        }
    }
}

static void estimate(struct rw_run_comparison *c, struct rw_ratio_test tests[], bool stops_early)
{
    struct rw_sampling sampling = {.paired = true, .stops_early = stops_early};
    c->suite = rw_ratios_estimate(tests, TESTS, sampling);
    for (size_t t = 0; t < TESTS; t++)
        c->tests[t] =
            (struct rw_compared){.name = "", .standing = RW_COMPARED, .ratio = tests[t].ratio};
}

static void add_trial(const struct world *world, struct rates *rates)
{
    static struct rw_timing timings[TESTS][2][MOST_CAPTURES * REPEATS];
    struct rw_ratio_test tests[TESTS];
    struct rw_compared compared[TESTS];
    for (size_t t = 0; t < TESTS; t++)
        tests[t] = (struct rw_ratio_test){.a = {timings[t][0]}, .b = {timings[t][1]}, .scale = 1};
    struct rw_run_comparison c = {.tests = compared, .count = TESTS};
    struct rw_stopping rule = world->rule;
    enum rw_stop stop = RW_GO_ON;
    while (stop == RW_GO_ON && c.a_captures < MOST_CAPTURES) {
        add_capture(world, tests, c.b_captures = ++c.a_captures);
        estimate(&c, tests, true);
        stop = rw_stopping_look(&rule, &c);
    }
    if (stop == RW_GO_ON)
        estimate(&c, tests, false);
    RW_AUTO_GATE struct rw_gate gate = {.percent = rule.gate_percent};
    rw_gate_judge(&gate, &c);
    bool different = c.suite.ratio.change != RW_CHANGE_CANNOT_TELL;
    for (size_t t = 0; t < TESTS; t++)
        different = different || tests[t].ratio.change != RW_CHANGE_CANNOT_TELL;
    struct rw_interval interval = c.suite.ratio.interval;
    double truth = 1 + world->slowdown, percent = 100.0 / TRIALS;
    rates->covered += (interval.low <= truth && truth <= interval.high) * percent;
    rates->called_different += different * percent;
    rates->tripped += (gate.outcome == RW_GATE_TRIPPED) * percent;
    rates->stopped_early += (stop != RW_GO_ON) * percent;
    rates->captures += (double)c.a_captures / TRIALS;
}

static struct rates simulate(struct world world)
{
    struct rates rates = {0};
    for (int trial = 0; trial < TRIALS; trial++)
        add_trial(&world, &rates);
    cr_log_info("%s: suite covered %.1f%%, called different %.1f%%, tripped %.1f%%, stopped early "
                "%.1f%%, %.1f captures",
                world.name, rates.covered, rates.called_different, rates.tripped,
                rates.stopped_early, rates.captures);
    return rates;
}

Test(simulation, stopping_at_a_precision_keeps_the_interval_honest)
{
    const struct world worlds[] = {
        {"equal, mostly noise", .noise = 0.03, .luck = 0.002, .rule.precision_percent = 1},
        {"equal, mostly luck", .noise = 0.005, .luck = 0.008, .rule.precision_percent = 1},
    };
    for (size_t i = 0; i < RW_COUNT(worlds); i++) {
        struct rates rates = simulate(worlds[i]);
        cr_expect_geq(rates.covered, 93, "%s", worlds[i].name);
        cr_expect_leq(rates.called_different, 5, "%s", worlds[i].name);
        cr_expect_geq(rates.stopped_early, 90, "%s", worlds[i].name);
    }
}

Test(simulation, stopping_at_a_safe_verdict_keeps_the_gate_honest)
{
    struct world world = {"equal, gate of 1%", .noise = 0.03, .luck = 0.005,
                          .rule = {1, true, 1, false}};
    cr_expect_leq(simulate(world).tripped, 1);

    /* Here every look is a chance to err, and nothing but the gate ends the comparison. */
    world.name = "1% slower, gate of 1%, no precision";
    world.slowdown = 0.01;
    world.rule.precision_percent = 0;
    cr_expect_leq(simulate(world).tripped, 5);
}

Test(simulation, a_gate_stops_sooner_the_larger_the_slowdown)
{
    struct rates small = simulate(
        (struct world){"3% slower, gate of 1%", 0.03, 0.005, 0.03, .rule = {1, true, 1, false}});
    struct rates large = simulate(
        (struct world){"20% slower, gate of 1%", 0.03, 0.005, 0.2, .rule = {1, true, 1, false}});
    cr_expect_geq(small.tripped, 95);
    cr_expect_geq(large.tripped, 99.9);
    cr_expect_leq(large.captures, 4);
}

Test(simulation, a_precision_does_not_end_a_comparison_that_looks_too_slow_for_its_gate)
{
    struct world world = {"2.5% slower, gate of 1%, precision of 2%", 0.03, 0.005, 0.025,
                          .rule = {2, true, 1, false}};
    cr_expect_geq(simulate(world).tripped, 90);
}

Test(simulation, the_change_that_a_comparison_could_have_seen_is_found_nine_times_in_ten)
{
    static struct rw_timing timings[TESTS][2][MOST_CAPTURES * REPEATS];
    struct world world = {.noise = 0.03, .luck = 0.005};
    double stated = 0, found = 0;
    for (int trial = 0; trial < 2 * TRIALS; trial++) {
        world.slowdown = trial < TRIALS ? 0 : stated;
        struct rw_ratio_test tests[TESTS];
        for (size_t t = 0; t < TESTS; t++)
            tests[t] =
                (struct rw_ratio_test){.a = {timings[t][0]}, .b = {timings[t][1]}, .scale = 1};
        for (uint64_t capture = 1; capture <= 10; capture++)
            add_capture(&world, tests, capture);
        struct rw_ratio ratio =
            rw_ratios_estimate(tests, TESTS, (struct rw_sampling){.paired = true}).ratio;
        stated += trial < TRIALS ? ratio.detectable / TRIALS : 0;
        found += trial >= TRIALS && ratio.change == RW_CHANGE_SLOWER ? 100.0 / TRIALS : 0;
    }
    cr_log_info("a stated change of %.2f%% is found in %.1f%%", stated * 100, found);
    cr_expect(found >= 85 && found <= 95, "%.1f%%", found);
}

Test(stopping, a_test_that_fails_only_in_b_decides_a_gate_at_once)
{
    struct rw_run_comparison c = {.a_captures = 1, .b_captures = 1, .standings[RW_FAILS_IN_B] = 1};
    cr_expect_eq(rw_stopping_look(&(struct rw_stopping){1, true, 1, false}, &c), RW_STOP_DECIDED);
    cr_expect_eq(rw_stopping_look(&(struct rw_stopping){.precision_percent = 1}, &c), RW_GO_ON);
}
