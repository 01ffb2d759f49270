/* The figures of a chain, and its verdicts on simulated timings. Every simulation is seeded; run
 * with --verbose to see the rates. docs/reference/chain.md describes the machine. */
#include "core/base/mem.h"
#include "results/compare/gate.h"

#include <criterion/criterion.h>
#include <math.h>

Test(latency, has_the_percentiles_of_nearest_rank)
{
    double times[200];
    for (size_t i = 0; i < RW_COUNT(times); i++)
        times[i] = (double)(i * 77 % 200 + 1);
    const double expected[RW_LATENCY_FIGURES] = {100.5, 100, 180, 190, 198, 200, 195.5};
    struct rw_latency latency = rw_latency_of_pass(times, RW_COUNT(times));
    for (enum rw_latency_figure figure = 0; figure < RW_LATENCY_FIGURES; figure++) {
        cr_expect_eq(latency.ns[figure], expected[figure], "%s", rw_latency_names[figure]);
        cr_expect_eq(rw_latency_of_pass((double[]){7}, 1).ns[figure], 7);
    }
}

Test(latency, keeps_a_stall_that_moves_and_leaves_out_a_pass_that_was_cut_short)
{
    struct rw_timing timings[3][4] = {
        {{.time_ns = 10}, {.time_ns = 1}, {.time_ns = 1}, {.time_ns = 99}},
        {{.time_ns = 1}, {.time_ns = 13}, {.time_ns = 1}},
        {{.time_ns = 1}, {.time_ns = 1}, {.time_ns = 40}}};
    const struct rw_series blocks[] = {{timings[0], 4}, {timings[1], 3}, {timings[2], 3}};
    cr_assert_eq(rw_complete_passes(blocks, 3), 3);
    struct rw_latency each[3];
    rw_latency_of_each_pass(blocks, 3, 3, each);
    struct rw_latency latency = rw_latency_over_passes(each, 3);
    cr_expect_eq(latency.ns[RW_LATENCY_MEAN], 5);
    cr_expect_eq(latency.ns[RW_LATENCY_P99], 13);
    cr_expect_eq(latency.ns[RW_LATENCY_MAX], 40);
}

/* ---- simulations ---- */

enum { BLOCKS = 200 };
#define SIZE_SPREAD 0.6
#define NOISE 0.05
#define PASS_LEVEL 0.01
#define RUN_LEVEL 0.01
#define LUCK 0.02
#define PAUSE_CHANCE 0.02
#define STALL_CHANCE 0.01
/* A pause or a stall lasts this many times as long as the median block, on average. */
#define MEAN_PAUSE 1.0

static unsigned short state[3];

static double uniform(void)
{
    return 1 - erand48(state);
}

static double normal(void)
{
    double radius = sqrt(-2 * log(uniform()));
    return radius * cos(2 * M_PI * uniform());
}

static double pause_by(double chance)
{
    return uniform() < chance ? -MEAN_PAUSE * log(uniform()) : 0;
}

struct world {
    size_t captures, repeats;
    bool interleaved;
    double slowdown;      /* of every block */
    double tail_slowdown; /* of the blocks that are over three times the median block's size */
};

/* Each is a percentage of the trials. */
struct rates {
    double called_different, mean_covered, mean_slower, tail_slower;
    double gate[RW_GATE_NOT_JUDGED + 1]; /* The gate is one of 0%, which trips most easily. */
};

/* A process pauses at the same blocks in each of its passes, and the host stalls at any. */
static void fill_side(const struct world *world, const double sizes[], bool is_b,
                      struct rw_ratio_test blocks[])
{
    double run_level = world->interleaved ? 0 : RUN_LEVEL * normal();
    for (size_t capture = 0; capture < world->captures; capture++) {
        double luck = LUCK * normal(), own[BLOCKS];
        for (size_t i = 0; i < BLOCKS; i++) {
            double slowdown = world->slowdown + (sizes[i] > 3 ? world->tail_slowdown : 0);
            own[i] =
                sizes[i] * exp(LUCK * normal()) * (1 + is_b * slowdown) + pause_by(PAUSE_CHANCE);
        }
        for (size_t n = capture * world->repeats; n < (capture + 1) * world->repeats; n++) {
            double level = run_level + luck + PASS_LEVEL * normal();
            for (size_t i = 0; i < BLOCKS; i++) {
                double time = own[i] * exp(level + NOISE * normal()) + pause_by(STALL_CHANCE);
                (is_b ? blocks[i].b : blocks[i].a).items[n] =
                    (struct rw_timing){.time_ns = 1e7 * time, .capture = capture};
            }
        }
    }
}

static void count_trial(const struct world *world, const struct rw_ratio_test blocks[],
                        double percent, struct rates *rates)
{
    struct rw_run_comparison comparison = {
        .is_chain = true,
        .chain = rw_chain_ratios_estimate(blocks, BLOCKS,
                                          (struct rw_sampling){.paired = world->interleaved})};
    comparison.suite = comparison.chain.mean;
    const struct rw_ratio *mean = &comparison.suite.ratio, *tail = &comparison.chain.tail;
    RW_AUTO_GATE struct rw_gate gate = {.percent = 0};
    rw_gate_judge(&gate, &comparison);
    rates->gate[gate.outcome] += percent;
    rates->called_different +=
        percent * (mean->change != RW_CHANGE_CANNOT_TELL || tail->change != RW_CHANGE_CANNOT_TELL);
    rates->mean_covered += percent * (mean->interval.low <= 1 && mean->interval.high >= 1);
    rates->mean_slower += percent * (mean->change == RW_CHANGE_SLOWER);
    rates->tail_slower += percent * (tail->change == RW_CHANGE_SLOWER);
}

static struct rates simulate(struct world world, unsigned trials)
{
    size_t passes = world.captures * world.repeats;
    RW_AUTO_FREE struct rw_timing *timings = rw_alloc(2 * passes * BLOCKS, sizeof *timings);
    RW_AUTO_FREE struct rw_ratio_test *blocks = rw_alloc(BLOCKS, sizeof *blocks);
    double sizes[BLOCKS];
    struct rates rates = {0};
    state[0] = state[1] = state[2] = 1;
    for (unsigned trial = 0; trial < trials; trial++) {
        for (size_t i = 0; i < BLOCKS; i++) {
            sizes[i] = exp(SIZE_SPREAD * normal());
            blocks[i] = (struct rw_ratio_test){.a = {timings + 2 * i * passes, passes},
                                               .b = {timings + (2 * i + 1) * passes, passes}};
        }
        fill_side(&world, sizes, false, blocks);
        fill_side(&world, sizes, true, blocks);
        count_trial(&world, blocks, 100.0 / trials, &rates);
    }
    return rates;
}

/* One row of the manual's table. CHAIN_TRIALS gives its figures more trials than the test needs. */
static void expect_sound(struct world world)
{
    const char *asked = getenv("CHAIN_TRIALS");
    unsigned trials = asked ? (unsigned)strtoul(asked, NULL, 10) : 100;
    struct rates equal = simulate(world, trials);
    world.slowdown = 0.2;
    struct rates slower = simulate(world, trials / 10);
    world.slowdown = 0;
    world.tail_slowdown = 1;
    struct rates longer_tail = simulate(world, trials / 10);
    cr_log_info("%zu captures of %zu%s: mean covered %.1f%%, called different %.1f%%, gate tripped "
                "%.1f%%, not judged %.1f%%; found: the mean %.0f%%, the tail %.0f%%",
                world.captures, world.repeats, world.interleaved ? ", interleaved" : "",
                equal.mean_covered, equal.called_different, equal.gate[RW_GATE_TRIPPED],
                equal.gate[RW_GATE_NOT_JUDGED], slower.mean_slower, longer_tail.tail_slower);
    /* A true rate of 5% stays within two standard errors. */
    double most = 5 + 2 * sqrt(5.0 * 95 / trials);
    cr_expect_geq(equal.mean_covered, 100 - most);
    cr_expect_leq(equal.called_different, most);
    cr_expect_leq(equal.gate[RW_GATE_TRIPPED], most);
    cr_expect_eq(equal.gate[RW_GATE_NOT_JUDGED], 0);
    cr_expect_geq(slower.mean_slower, 50);
    cr_expect_geq(longer_tail.tail_slower, 50);
}

Test(chain_simulation, of_one_pass)
{
    expect_sound((struct world){.captures = 1, .repeats = 1});
}

Test(chain_simulation, of_three_passes_from_one_capture)
{
    expect_sound((struct world){.captures = 1, .repeats = 3, .interleaved = true});
}

Test(chain_simulation, of_two_captures)
{
    expect_sound((struct world){.captures = 2, .repeats = 1, .interleaved = true});
}

Test(chain_simulation, of_five_captures)
{
    expect_sound((struct world){.captures = 5, .repeats = 1});
}

Test(chain_simulation, of_ten_captures)
{
    expect_sound((struct world){.captures = 10, .repeats = 2, .interleaved = true});
}
