/* merge: the shards of a suite into one run. */
#include "core/base/log.h"
#include "core/base/units.h"
#include "results/write/merge.h"
#include "tools/cli/command.h"

static enum rw_exit run(const struct rw_args *args, struct rw_error *err)
{
    const char *out_dir = rw_args_text(args, "out");
    RW_AUTO_SHARDS struct rw_shard_runs shards = {0};
    if (rw_shard_runs_load(&shards, rw_args_operands(args), err) < 0 ||
        rw_merge_check_target(&shards, out_dir, err) < 0)
        return RW_EXIT_USAGE;
    for (size_t i = 0; i < shards.warnings.count; i++)
        rw_warn("%s", shards.warnings.items[i]);
    if (rw_merge_shards(&shards, out_dir, err) < 0)
        return RW_EXIT_FAILED;
    rw_info("merged %s into %s", rw_show_count(shards.count, "shard").text, out_dir);
    return RW_EXIT_OK;
}

static const struct rw_flag flags[] = {
    {.name = "out",
     .value = "DIR",
     .help = "A new or empty directory, which becomes the run directory.",
     .required = true},
    {0},
};

const struct rw_command rw_cmd_merge = {
    .name = "merge",
    .operands = "RUN_DIR...",
    .summary = "Join the runs of `run --shard` into one run.",
    .flags = flags,
    .catches_signals = true,
    .run = run,
};
