/* The statistics on simulated timings. Every simulation is seeded, so the counts never vary; run
 * with --verbose to see them. docs/reference/statistics.md describes the machines. */
#include "core/base/mem.h"
#include "results/compare/gate.h"
#include "results/stats/student.h"

#include <criterion/criterion.h>
#include <math.h>

#define NOISE 0.02
#define STALL_CHANCE 0.05
#define MEAN_STALL 0.15
/* The median of the noise, stalls included: it was solved for numerically. */
#define MEDIAN_NOISE 0.00118
#define SWING 0.01
#define RAMP 0.02
#define RUN_LEVEL 0.01
#define LUCK 0.02
#define BASE_NS 5e7

static unsigned short state[3];

static void seed(unsigned short value)
{
    state[0] = value;
    state[1] = state[2] = 1;
}

static double uniform(void)
{
    return 1 - erand48(state);
}

static double normal(void)
{
    double radius = sqrt(-2 * log(uniform()));
    return radius * cos(2 * M_PI * uniform());
}

/* In log time. One sample in twenty stalls, by 15% on average and now and then by 60%. */
static double noise(double scale)
{
    double stall = uniform() < STALL_CHANCE ? -MEAN_STALL * log(uniform()) : 0;
    return scale * (NOISE * normal() + stall);
}

/* At a share of the run: the machine warms up, and swings once to and fro. */
static double drift(double progress, double phase)
{
    return RAMP * (progress - 0.5) + SWING * sin(2 * M_PI * (progress + phase));
}

struct world {
    size_t tests;
    size_t captures;
    size_t repeats;
    bool interleaved;
    double luck;         /* of a process: as much again for all its tests as for each one */
    double noise_spread; /* how unlike the tests' noise is, in logs */
    double busy_noise;   /* A busy machine adds this much normal noise to each sample. */
    double suite_slowdown;
    double first_slowdown; /* of the first test alone */
};

/* Each is a percentage of the trials. */
struct rates {
    double called_different; /* The suite or some test got a verdict. */
    double first_found;
    double covered; /* This one is a mean over the tests. */
    double suite_covered;
    double gate[RW_GATE_NOT_JUDGED + 1]; /* The gate is one of 2%. */
};

static void fill_side(const struct world *world, struct rw_ratio_test tests[],
                      const double scales[], bool is_b, double phase)
{
    double turns = (double)(world->captures * world->repeats * world->tests);
    double run_level = world->interleaved ? 0 : RUN_LEVEL * normal();
    for (size_t capture = 0; capture < world->captures; capture++) {
        double shared_luck = world->luck * normal();
        for (size_t t = 0; t < world->tests; t++) {
            struct rw_timing *items = is_b ? tests[t].b.items : tests[t].a.items;
            double level = run_level + shared_luck + world->luck * normal();
            if (is_b)
                level += log1p(world->suite_slowdown) + (t == 0 ? log1p(world->first_slowdown) : 0);
            for (size_t n = capture * world->repeats; n < (capture + 1) * world->repeats; n++) {
                double now = drift((double)(n * world->tests + t) / turns, phase);
                if (world->busy_noise > 0)
                    now += world->busy_noise * normal();
                items[n] =
                    (struct rw_timing){BASE_NS * exp(level + now + noise(scales[t])), capture};
            }
        }
    }
}

static bool holds(struct rw_interval interval, double truth)
{
    return interval.low <= truth && truth <= interval.high;
}

/* Adds one trial, which is worth `percent`, to the rates. */
static void count_trial(const struct world *world, struct rw_ratio_test tests[], double percent,
                        struct rates *rates)
{
    RW_AUTO_FREE struct rw_compared *compared = rw_alloc(world->tests, sizeof *compared);
    struct rw_sampling sampling = {.paired = world->interleaved};
    struct rw_run_comparison comparison = {.tests = compared,
                                           .count = world->tests,
                                           .suite =
                                               rw_ratios_estimate(tests, world->tests, sampling)};
    const struct rw_ratio *suite = &comparison.suite.ratio;
    double truth = 1 + world->suite_slowdown;
    bool different = suite->change != RW_CHANGE_CANNOT_TELL;
    for (size_t t = 0; t < world->tests; t++) {
        const struct rw_ratio *ratio = &tests[t].ratio;
        compared[t] = (struct rw_compared){.name = "", .standing = RW_COMPARED, .ratio = *ratio};
        different |= ratio->change != RW_CHANGE_CANNOT_TELL;
        if (holds(ratio->interval, truth * (t == 0 ? 1 + world->first_slowdown : 1)))
            rates->covered += percent / (double)world->tests;
    }
    RW_AUTO_GATE struct rw_gate gate = {.percent = 2};
    rw_gate_judge(&gate, &comparison);
    rates->gate[gate.outcome] += percent;
    rates->called_different += different * percent;
    rates->first_found += (tests[0].ratio.change == RW_CHANGE_SLOWER) * percent;
    if (holds(suite->interval, truth * pow(1 + world->first_slowdown, 1 / (double)world->tests)))
        rates->suite_covered += percent;
}

static struct rates simulate(struct world world, unsigned trials)
{
    size_t samples = world.captures * world.repeats;
    RW_AUTO_FREE struct rw_timing *timings = rw_alloc(2 * world.tests * samples, sizeof *timings);
    RW_AUTO_FREE struct rw_ratio_test *tests = rw_alloc(world.tests, sizeof *tests);
    RW_AUTO_FREE double *scales = rw_alloc(world.tests, sizeof *scales);
    struct rates rates = {0};
    seed(1);
    for (unsigned trial = 0; trial < trials; trial++) {
        for (size_t t = 0; t < world.tests; t++) {
            tests[t] = (struct rw_ratio_test){.a = {timings + 2 * t * samples, samples},
                                              .b = {timings + (2 * t + 1) * samples, samples},
                                              .scale = 1};
            scales[t] = t == 0 ? 1 : exp(world.noise_spread * normal());
        }
        double phase = uniform();
        fill_side(&world, tests, scales, false, phase);
        fill_side(&world, tests, scales, true, world.interleaved ? phase : uniform());
        count_trial(&world, tests, 100.0 / trials, &rates);
    }
    return rates;
}

static char *describe(const struct world *world)
{
    return rw_format("%zu tests, %zu captures of %zu%s%s%s%s", world->tests, world->captures,
                     world->repeats, world->interleaved ? ", interleaved" : "",
                     world->luck > 0 ? "" : ", no luck", world->noise_spread > 0 ? ", unlike" : "",
                     world->busy_noise > 0 ? ", busy" : "");
}

/* One row of the manual's table: equal clients, and then a client that is twice as slow. */
static void expect_sound(struct world world, unsigned trials)
{
    world.luck = LUCK;
    struct rates equal = simulate(world, trials);
    world.suite_slowdown = 1;
    struct rates twice = simulate(world, trials / 5);
    RW_AUTO_FREE char *row = describe(&world);
    cr_log_info("%s; %u trials: tests covered %.1f%%, suite covered %.1f%%, called different "
                "%.1f%%, not judged %.1f%%; twice as slow: tripped %.1f%%, passed %.1f%%",
                row, trials, equal.covered, equal.suite_covered, equal.called_different,
                equal.gate[RW_GATE_NOT_JUDGED], twice.gate[RW_GATE_TRIPPED],
                twice.gate[RW_GATE_PASSED]);
    cr_expect_leq(equal.called_different, 5, "%s", row);
    cr_expect_leq(equal.gate[RW_GATE_TRIPPED], 2.5, "%s", row);
    cr_expect_leq(equal.gate[RW_GATE_NOT_JUDGED], 5, "%s", row);
    cr_expect_geq(equal.suite_covered, 93, "%s", row);
    if (world.captures * world.repeats > 1)
        cr_expect_geq(equal.covered, 93, "%s", row);
    cr_expect_geq(twice.gate[RW_GATE_TRIPPED], world.tests < 8 ? 97 : 99.9, "%s", row);
    cr_expect_leq(twice.gate[RW_GATE_PASSED], world.tests < 8 ? 0.5 : 0, "%s", row);
}

Test(simulation, single_samples_judge_the_suite)
{
    expect_sound((struct world){2, 1, 1, .interleaved = false}, 2000);
    expect_sound((struct world){8, 1, 1, .busy_noise = 0.1}, 2000);
    expect_sound((struct world){550, 1, 1, .noise_spread = 0.3}, 400);
}

Test(simulation, two_samples_judge_the_suite_and_its_tests)
{
    expect_sound((struct world){1, 1, 2, .interleaved = true}, 2000);
    expect_sound((struct world){8, 1, 2, .busy_noise = 0.1}, 2000);
    expect_sound((struct world){60, 1, 2, .interleaved = true, .noise_spread = 0.3}, 1000);
    expect_sound((struct world){60, 2, 1, .interleaved = true, .noise_spread = 0.3}, 1000);
}

Test(simulation, one_capture_allows_for_the_luck_of_a_process)
{
    expect_sound((struct world){8, 1, 3, .interleaved = true, .busy_noise = 0.1}, 2000);
    expect_sound((struct world){60, 1, 5, .interleaved = true, .noise_spread = 0.3}, 1000);
    expect_sound((struct world){50, 1, 20, .interleaved = true}, 400);
    expect_sound((struct world){50, 1, 20, .interleaved = false}, 400);
}

Test(simulation, several_captures_measure_the_luck_of_a_process)
{
    expect_sound((struct world){8, 3, 1, .interleaved = true}, 2000);
    expect_sound((struct world){50, 5, 4, .interleaved = true}, 1000);
    expect_sound((struct world){50, 5, 4, .interleaved = false}, 400);
    expect_sound((struct world){8, 10, 2, .interleaved = true, .busy_noise = 0.1}, 2000);
}

Test(simulation, tests_of_unlike_noise_raise_no_more_false_alarms)
{
    expect_sound((struct world){100, 5, 4, .interleaved = true, .noise_spread = 0.7}, 1000);
}

Test(simulation, a_few_tests_are_judged_soundly_at_any_sample_count)
{
    for (size_t count = 2; count <= 6; count++) {
        expect_sound((struct world){4, 1, count, .interleaved = count % 2}, 1000);
        expect_sound((struct world){4, count, 1, .interleaved = count % 2}, 1000);
    }
}

Test(simulation, one_sample_of_one_test_is_not_judged)
{
    struct rates rates = simulate((struct world){1, 1, 1, .suite_slowdown = 1}, 1);
    cr_expect_eq(rates.gate[RW_GATE_NOT_JUDGED], 100);
}

Test(simulation, one_test_of_many_that_is_three_times_as_slow_mostly_stops_the_gate)
{
    struct rates rates =
        simulate((struct world){55, 1, 1, .luck = LUCK, .first_slowdown = 2}, 1000);
    cr_log_info("55 tests of one sample, one three times as slow: passed %.1f%%",
                rates.gate[RW_GATE_PASSED]);
    cr_expect_leq(rates.gate[RW_GATE_PASSED], 25);
}

static struct rates simulate_slowdown(struct world world, unsigned trials)
{
    struct rates rates = simulate(world, trials);
    RW_AUTO_FREE char *row = describe(&world);
    cr_log_info("%s; %u trials: suite slowed by %g%%, first test by %g%%: "
                "first found %.1f%%, tripped %.1f%%",
                row, trials, world.suite_slowdown * 100, world.first_slowdown * 100,
                rates.first_found, rates.gate[RW_GATE_TRIPPED]);
    return rates;
}

Test(simulation, one_slowed_test_of_550_is_found)
{
    struct world steady = {550, 5, 10, .interleaved = true, .first_slowdown = 0.05};
    struct world lucky = {550, 5, 4, .interleaved = true, .luck = LUCK, .first_slowdown = 0.25};
    struct world one_capture = {550, 1, 5, .luck = LUCK, .first_slowdown = 0.5};
    cr_expect_geq(simulate_slowdown(steady, 100).first_found, 90);
    cr_expect_geq(simulate_slowdown(lucky, 100).first_found, 90);
    cr_expect_geq(simulate_slowdown(one_capture, 100).first_found, 90);
}

Test(simulation, more_captures_trip_the_gate_on_smaller_slowdowns)
{
    const struct world worlds[] = {
        {8, 1, 1, .luck = LUCK, .suite_slowdown = 0.25},
        {8, 5, 4, .interleaved = true, .luck = LUCK, .suite_slowdown = 0.1},
        {8, 20, 2, .interleaved = true, .luck = LUCK, .suite_slowdown = 0.05},
    };
    for (size_t i = 0; i < RW_COUNT(worlds); i++)
        cr_expect_geq(simulate_slowdown(worlds[i], 1000).gate[RW_GATE_TRIPPED], 90);
}

/* ---- one run ---- */

enum { MEDIAN_TRIALS = 4000, MOST_SAMPLES = 640 };

static double median_coverage(size_t captures, size_t repeats, double luck)
{
    struct rw_timing items[MOST_SAMPLES];
    struct rw_series series = {items, captures * repeats};
    unsigned covered = 0;
    seed(2);
    for (unsigned trial = 0; trial < MEDIAN_TRIALS; trial++) {
        double phase = uniform();
        double level = 0;
        for (size_t n = 0; n < series.count; n++) {
            level = n % repeats ? level : luck * normal();
            double now = drift(((double)n + 0.5) / (double)series.count, phase);
            items[n] = (struct rw_timing){BASE_NS * exp(level + now + noise(1)), n / repeats};
        }
        struct rw_interval interval;
        covered +=
            rw_series_interval(&series, &interval) && holds(interval, BASE_NS * exp(MEDIAN_NOISE));
    }
    cr_log_info("%zu captures of %zu repeats: median covered %.1f%%", captures, repeats,
                covered * 100.0 / MEDIAN_TRIALS);
    return covered * 100.0 / MEDIAN_TRIALS;
}

Test(simulation, a_medians_interval_covers_the_truth)
{
    cr_expect_geq(median_coverage(1, 20, 0), 93);
    cr_expect_geq(median_coverage(1, 3, 0), 93);
    cr_expect_geq(median_coverage(5, 4, 0.02), 93);
}

static double coverage_after_stopping(size_t first_look, double width)
{
    double times[MOST_SAMPLES];
    unsigned covered = 0;
    seed(3);
    for (unsigned trial = 0; trial < MEDIAN_TRIALS; trial++) {
        size_t count = 0;
        do
            times[count++] = exp(noise(1));
        while (count < MOST_SAMPLES && !rw_median_is_precise(times, count, first_look, width));
        struct rw_interval interval;
        covered +=
            rw_median_interval(times, count, &interval) && holds(interval, exp(MEDIAN_NOISE));
    }
    cr_log_info("from %zu repeats until %g%%: median covered %.1f%%", first_look, width * 100,
                covered * 100.0 / MEDIAN_TRIALS);
    return covered * 100.0 / MEDIAN_TRIALS;
}

Test(simulation, repeating_until_an_interval_is_narrow_keeps_it_honest)
{
    const double widths[] = {0.015, 0.02, 0.03, 0.05};
    for (size_t i = 0; i < RW_COUNT(widths); i++) {
        cr_expect_geq(coverage_after_stopping(1, widths[i]), 93, "width %g", widths[i]);
        cr_expect_geq(coverage_after_stopping(20, widths[i]), 93, "width %g", widths[i]);
    }
}

Test(student, matches_the_printed_tables)
{
    cr_expect_float_eq(rw_student_t(1, 0.05), 12.706, 0.001);
    cr_expect_float_eq(rw_student_t(2, 0.05), 4.303, 0.001);
    cr_expect_float_eq(rw_student_t(4, 0.05), 2.776, 0.001);
    cr_expect_float_eq(rw_student_t(11, 0.001), 4.437, 0.001);
    cr_expect_float_eq(rw_student_t(120, 0.01), 2.617, 0.001);
}
