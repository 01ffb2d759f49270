/* generate-result-file: makes one run's result.json anew. */
#include "core/base/log.h"
#include "results/model/layout.h"
#include "results/read/result_file.h"
#include "results/read/run_dir.h"
#include "tools/cli/command.h"

static enum rw_exit run(const struct rw_args *args, struct rw_error *err)
{
    RW_AUTO_FREE char *run_dir = rw_run_dir_of(rw_args_text(args, "results-dir"));
    enum rw_status status = rw_result_file_build(run_dir, err);
    if (status < 0)
        return status == RW_REFUSED ? RW_EXIT_USAGE : RW_EXIT_FAILED;
    rw_info("wrote %s/" RW_RESULT_FILE, run_dir);
    return RW_EXIT_OK;
}

static const struct rw_flag flags[] = {
    {.name = "results-dir", .value = "RUN_DIR", .help = "One run's directory.", .required = true},
    {0},
};

const struct rw_command rw_cmd_generate_result_file = {
    .name = "generate-result-file",
    .summary = "Rebuild a run's result.json, such as after a crash.",
    .flags = flags,
    .run = run,
};
