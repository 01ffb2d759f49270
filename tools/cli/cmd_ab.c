/* ab: two builds of a client to a verdict. */
#include "core/base/log.h"
#include "core/base/secrets/secrets.h"
#include "core/run/ab/ab.h"
#include "tools/cli/cmd_compare.h"
#include "tools/cli/load_plan.h"

static int read_flags(const struct rw_args *args, struct rw_ab *ab, struct rw_error *err)
{
    ab->two = (struct rw_two_builds){.builds = {rw_args_operand(args, 0), rw_args_operand(args, 1)},
                                     .client = rw_args_text(args, "client"),
                                     .filter = rw_args_text(args, "filter"),
                                     .labels = rw_args_all(args, "metadata.label"),
                                     .precision = rw_args_text(args, "precision"),
                                     .budget = rw_args_text(args, "budget"),
                                     .regression = rw_args_text(args, "fail-on-regression"),
                                     .results_dir = rw_args_text(args, "out")};
    ab->configs = rw_args_all(args, "config");
    ab->profiles = rw_args_on(args, "profile");
    /* The plan reads these again, but its errors would name a key and not the flag. */
    double percent = 0;
    int64_t budget_ns = 0;
    if (rw_args_decimal(args, "precision", "%", &percent, err) < 0 ||
        rw_args_decimal(args, "fail-on-regression", "%", &percent, err) < 0 ||
        rw_args_duration(args, "budget", &budget_ns, err) < 0)
        return -1;
    if (budget_ns <= 0)
        return rw_fail(err, EINVAL, "--budget must be above 0");
    return *ab->two.results_dir ? 0 : rw_fail(err, EINVAL, "--out needs a directory");
}

static enum rw_exit run(const struct rw_args *args, struct rw_error *err)
{
    RW_AUTO_AB struct rw_ab ab = {0};
    enum rw_status status = read_flags(args, &ab, err) < 0 ? RW_REFUSED : rw_ab_prepare(&ab, err);
    if (status < 0)
        return status == RW_REFUSED ? RW_EXIT_USAGE : RW_EXIT_FAILED;
    rw_redact_stdout();
    if (rw_args_on(args, "dry-run")) {
        RW_AUTO_FREE char *config = rw_plan_print(ab.plan);
        puts(config);
        return RW_EXIT_OK;
    }
    if (ab.plan->log_level && !rw_args_all(args, "log-level")[0] &&
        rw_log_set_level(ab.plan->log_level, err) < 0)
        return RW_EXIT_USAGE;

    enum rw_outcome outcome = rw_ab_run(&ab, rw_args_on(args, "queue"), err);
    if (outcome == RW_OUTCOME_REFUSED)
        return RW_EXIT_USAGE;
    if (outcome == RW_OUTCOME_FAILED) {
        if (ab.compared)
            rw_cli_judge_runs(args, ab.run_dirs.items[0], ab.run_dirs.items[1], NULL);
        return RW_EXIT_FAILED;
    }
    enum rw_exit verdict = rw_cli_judge_runs(args, ab.run_dirs.items[0], ab.run_dirs.items[1], err);
    if (verdict != RW_EXIT_OK || ab.two.regression || outcome == RW_OUTCOME_OK)
        return verdict;
    rw_error_set(err, 0, "some tests are not ok");
    return RW_EXIT_TESTS_FAILED;
}

static const struct rw_flag flags[] = {
    {.name = "client",
     .value = "NAME",
     .help =
         "The client's definition. By default the config or the builds' names tell, else geth."},
    RW_FILTER_FLAG,
    {.name = "precision",
     .value = "PERCENT",
     .fallback = "1",
     .help = "Stop once the suite's 95% interval reaches no further than this to either side."},
    {.name = "budget", .value = "DURATION", .fallback = "10m", .help = "Stop after this long."},
    RW_GATE_FLAG,
    {.name = "profile",
     .help = "Then profile the tests that changed most, and name the functions."},
    {.name = "out",
     .value = "DIR",
     .fallback = "out/ab",
     .help = "Where the two runs, their config and the report page go."},
    RW_FORMAT_FLAG,
    {.name = "metadata.label", .value = "KEY=VALUE,...", .help = "Add labels to both runs."},
    {.name = "queue", .help = "Wait until no other run is going on this host."},
    {.name = "dry-run", .help = "Print the config as JSON, and measure nothing."},
    {0},
};

const struct rw_command rw_cmd_ab = {
    .name = "ab",
    .operands = "OLD NEW",
    .summary = "Say whether a new build of a client is slower; takes two programs or two images.",
    .flags = flags,
    .catches_signals = true,
    .run = run,
};
