#include "core/run/instance/pace.h"

#include "core/base/clock.h"
#include "core/base/log.h"
#include "core/base/units.h"
#include "results/compare/stopping.h"

#include <inttypes.h>
#include <math.h>

/* A capture samples for between these multiples of the time that its start has cost. Within them,
 * it is short enough for the budget to hold WANTED_CAPTURES. */
#define LEAST_SAMPLING 0.5
#define MOST_SAMPLING 2.0
#define WANTED_CAPTURES 6
/* A test's own noise is pooled with the suite's, as if that had been seen in so many more pairs. */
#define PRIOR_PAIRS 8
/* Even the quietest test is sampled in this share of the rounds. */
#define LEAST_SHARE 0.2

struct paced_test {
    double turns, turns_ns; /* These count the turns of both instances. */
    double share;           /* The test is due in this share of the rounds. */
};

struct rw_pace {
    struct rw_instance_run *const *runs;
    const struct rw_plan *plan;
    const struct rw_suite *suite;
    struct paced_test *tests;
    size_t first, count; /* These tests are the current group's. */
    double group_count;

    struct rw_stopping rule;
    uint64_t captures, starts;
    /* All times count from `started_ns`. */
    int64_t started_ns;
    double capture_began, rounds_began, rounds_end, sampled_ns;
};

struct rw_pace *rw_pace_new(struct rw_instance_run *const runs[], size_t group_count)
{
    const struct rw_context *context = runs[0]->record.context;
    const struct rw_plan_comparison *until = &context->plan->compare_until;
    struct rw_pace *pace = rw_alloc(1, sizeof *pace);
    *pace = (struct rw_pace){.runs = runs,
                             .plan = context->plan,
                             .suite = context->suite,
                             .tests = rw_alloc(context->suite->test_count + 1, sizeof *pace->tests),
                             .group_count = (double)group_count,
                             .rule = {.precision_percent = until->precision_percent,
                                      .has_gate = until->has_gate,
                                      .gate_percent = until->regression_percent,
                                      .was_precise = false},
                             .started_ns = rw_now_ns()};
    return pace;
}

void rw_pace_free(struct rw_pace *pace)
{
    free(pace->tests);
    free(pace);
}

static double elapsed_ns(const struct rw_pace *pace)
{
    return (double)(rw_now_ns() - pace->started_ns);
}

static double budget_ns(const struct rw_pace *pace)
{
    return (double)pace->plan->compare_until.budget_ns;
}

/* What a capture costs besides its samples: the boots, the warm-up, the stops and the comparing. */
static double overhead_ns(const struct rw_pace *pace)
{
    return (elapsed_ns(pace) - pace->sampled_ns) / (double)pace->starts * pace->group_count;
}

static double pair_ns(const struct paced_test *test)
{
    return test->turns > 0 ? 2 * test->turns_ns / test->turns : 0;
}

/* How the log ratios of a test's pairs scatter. */
struct scatter {
    double squares, df;
};

static struct scatter scatter_of(const struct rw_pace *pace, size_t index)
{
    const char *name = pace->suite->tests[index].name;
    struct rw_test_history a = rw_results_history(pace->runs[0]->record.results, name);
    struct rw_test_history b = rw_results_history(pace->runs[1]->record.results, name);
    double sum = 0, squares = 0, count = 0;
    for (size_t i = 0; !a.failed && !b.failed && i < RW_MIN(a.count, b.count); i++) {
        if (a.times_ns[i] <= 0 || b.times_ns[i] <= 0)
            continue;
        double shift = log(b.times_ns[i] / a.times_ns[i]);
        sum += shift;
        squares += shift * shift;
        count++;
    }
    return count > 1 ? (struct scatter){fmax(squares - sum * sum / count, 0), count - 1}
                     : (struct scatter){0};
}

/* The suite's interval is narrowest if each test's number of samples is proportional to its noise,
 * divided by the root of its cost (Neyman's allocation). A chain has only whole passes. */
static void share_out(struct rw_pace *pace)
{
    struct paced_test *tests = pace->tests + pace->first;
    RW_AUTO_FREE struct scatter *scatters = rw_alloc(pace->count + 1, sizeof *scatters);
    struct scatter all = {0};
    for (size_t t = 0; t < pace->count && !pace->suite->chain; t++) {
        scatters[t] = scatter_of(pace, pace->first + t);
        all.squares += scatters[t].squares;
        all.df += scatters[t].df;
    }
    double most = 0;
    for (size_t t = 0; t < pace->count; t++) {
        struct scatter own = scatters[t];
        tests[t].share = 0;
        if (own.df > 0)
            tests[t].share = sqrt((own.squares + PRIOR_PAIRS * all.squares / all.df) /
                                  (own.df + PRIOR_PAIRS) / pair_ns(&tests[t]));
        most = fmax(most, tests[t].share);
    }
    for (size_t t = 0; t < pace->count; t++)
        tests[t].share = most > 0 ? fmax(tests[t].share / most, LEAST_SHARE) : 1;
}

/* The captures that are left are made equally long, so that they fill the budget. */
void rw_pace_begin_rounds(struct rw_pace *pace, const struct rw_test *tests, size_t count)
{
    pace->first = (size_t)(tests - pace->suite->tests);
    pace->count = count;
    pace->starts++;
    share_out(pace);
    double overhead = overhead_ns(pace), left = budget_ns(pace) - pace->capture_began;
    double sampling =
        fmin(fmax(budget_ns(pace) / WANTED_CAPTURES / overhead - 1, LEAST_SAMPLING), MOST_SAMPLING);
    double captures = fmax(round(left / (overhead * (1 + sampling))), 1);
    pace->rounds_began = elapsed_ns(pace);
    pace->rounds_end = pace->rounds_began + (left / captures - overhead) / pace->group_count;
}

bool rw_pace_is_due(const struct rw_pace *pace, const struct rw_test *test, uint64_t round)
{
    double share = pace->tests[test - pace->suite->tests].share;
    return round < pace->plan->repeats ||
           floor((double)round * share) > floor((double)(round - 1) * share);
}

bool rw_pace_wants_round(const struct rw_pace *pace, uint64_t round)
{
    double round_ns = 0, now = elapsed_ns(pace);
    for (size_t t = pace->first; t < pace->first + pace->count; t++)
        if (rw_pace_is_due(pace, &pace->suite->tests[t], round))
            round_ns += pair_ns(&pace->tests[t]);
    return round < pace->plan->repeats ||
           (now + round_ns / 2 < pace->rounds_end && now + round_ns < budget_ns(pace));
}

void rw_pace_note_turn(struct rw_pace *pace, const struct rw_test *test, int64_t elapsed_ns)
{
    pace->tests[test - pace->suite->tests].turns++;
    pace->tests[test - pace->suite->tests].turns_ns += (double)elapsed_ns;
}

void rw_pace_end_rounds(struct rw_pace *pace)
{
    pace->sampled_ns += elapsed_ns(pace) - pace->rounds_began;
}

static bool has_time_left(const struct rw_pace *pace)
{
    double rounds_ns = 0;
    for (size_t t = 0; t < pace->suite->test_count; t++)
        rounds_ns += pair_ns(&pace->tests[t]) * (double)pace->plan->repeats;
    double needed = overhead_ns(pace) + fmax(rounds_ns, overhead_ns(pace) * LEAST_SAMPLING / 2);
    return pace->captures < pace->plan->captures && elapsed_ns(pace) + needed < budget_ns(pace);
}

static void show_interval(const struct rw_pace *pace, const struct rw_run_comparison *c)
{
    const struct rw_ratio *ratio = &c->suite.ratio;
    RW_AUTO_FREE char *interval = rw_ratio_is_informative(ratio, ratio->interval)
                                      ? rw_format(" ± %.2f%%", rw_precision_percent(c))
                                      : rw_strdup(", with no interval yet");
    rw_info("capture %" PRIu64 ", %.0f s: %s takes %.3f times the time of %s%s", pace->captures,
            elapsed_ns(pace) / RW_SECOND, pace->runs[1]->record.instance->id, ratio->value,
            pace->runs[0]->record.instance->id, interval);
}

/* Returns false if there is nothing to compare, which no further capture would change. */
static bool look(struct rw_pace *pace, enum rw_stop *stop)
{
    RW_AUTO_RUN_COMPARISON struct rw_run_comparison c = {0};
    struct rw_error err;
    if (pace->runs[0]->ended || pace->runs[1]->ended)
        return false;
    if (rw_run_comparison_load(&c, rw_results_paths(pace->runs[0]->record.results)->dir,
                               rw_results_paths(pace->runs[1]->record.results)->dir, &err) < 0) {
        rw_warn("the runs end here, since they cannot be compared: %s", err.message);
        return false;
    }
    if (c.suite.tests == 0 || c.mixes_resets)
        return false;
    show_interval(pace, &c);
    *stop = rw_stopping_look(&pace->rule, &c);
    return true;
}

bool rw_pace_goes_on(struct rw_pace *pace)
{
    enum rw_stop stop = RW_GO_ON;
    pace->captures++;
    bool is_comparable = look(pace, &stop);
    if (is_comparable && stop == RW_GO_ON && !has_time_left(pace))
        stop = RW_STOP_BUDGET;
    for (size_t i = 0; i < 2; i++) {
        cJSON *extra = pace->runs[i]->record.extra;
        if (!extra)
            continue;
        rw_json_set(extra, "captures", cJSON_CreateNumber((double)pace->captures));
        if (stop != RW_GO_ON)
            rw_json_set(rw_json_get(extra, "compare_until"), "stopped_by",
                        cJSON_CreateString(rw_stop_name(stop)));
    }
    pace->capture_began = elapsed_ns(pace);
    return is_comparable && stop == RW_GO_ON;
}
