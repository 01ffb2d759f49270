#include "core/run/run.h"
#include "results/read/run_dir.h"
#include "tools/cli/load_plan.h"

static int read_flags(const struct rw_args *args, struct rw_run_flags *flags, struct rw_error *err)
{
    *flags = (struct rw_run_flags){
        .dry_run = rw_args_on(args, "dry-run"),
        .queue = rw_args_on(args, "queue"),
        .shard_by = rw_args_text(args, "shard-by"),
        .stop_after_pre_run = rw_args_on(args, "debug.stop-after-prerun"),
    };
    const char *shard = rw_args_text(args, "shard");
    if (shard && rw_shard_parse(shard, &flags->shard, err) < 0)
        return rw_wrap(err, "--shard");
    if (flags->shard_by && !shard)
        return rw_fail(err, EINVAL, "--shard-by needs --shard");
    return rw_args_duration(args, "debug.prerun-step-sleep", &flags->pre_run_pause_ns, err);
}

static enum rw_exit run(const struct rw_args *args, struct rw_error *err)
{
    struct rw_run_flags flags = {0};
    RW_AUTO_PLAN struct rw_plan *plan = NULL;
    if (read_flags(args, &flags, err) < 0 || rw_cli_load_plan(args, &plan, err) < 0)
        return RW_EXIT_USAGE;
    const char *resume = rw_args_text(args, "resume");
    RW_AUTO_FREE char *resumed_dir = resume ? rw_run_dir_of(resume) : NULL;
    flags.resume = resumed_dir;

    *err = (struct rw_error){0};
    switch (rw_run_plan(plan, &flags, err)) {
    case RW_OUTCOME_OK:
        return RW_EXIT_OK;
    case RW_OUTCOME_TESTS_FAILED:
        return rw_args_on(args, "exit-zero") ? RW_EXIT_OK : RW_EXIT_TESTS_FAILED;
    case RW_OUTCOME_REFUSED:
        return RW_EXIT_USAGE;
    case RW_OUTCOME_FAILED:
        break;
    }
    return RW_EXIT_FAILED;
}

const struct rw_command rw_cmd_run = {
    .name = "run",
    .summary = "Run a suite on each client, and print each test's MGas/s.",
    .flags =
        (const struct rw_flag[]){
            RW_PLAN_FLAGS,
            {.name = "dry-run", .help = "Check everything and print the plan, but start nothing."},
            {.name = "resume",
             .value = "RUN_DIR",
             .help = "Go on with that run, in its own directory."},
            {.name = "shard",
             .value = "I/N",
             .help = "Run part I of N of the suite, balanced by gas."},
            {.name = "shard-by",
             .value = "RUN_DIR",
             .help = "Balance the shards by that run's times instead."},
            {.name = "queue", .help = "Wait until no other run is going on this host."},
            {.name = "exit-zero", .help = "Exit with 0, not 1, where some tests are not ok."},
            {.name = "debug.stop-after-prerun",
             .help = "End after the pre-run steps, and leave the client and its data in place."},
            {.name = "debug.prerun-step-sleep",
             .value = "DURATION",
             .help = "Pause between the calls of the pre-run steps."},
            {0},
        },
    .needs_config = true,
    .catches_signals = true,
    .run = run,
};
