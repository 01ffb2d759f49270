/* summary: the per-test MGas/s table of a run, or of several side by side. */
#include "results/render/samples.h"
#include "results/render/side_by_side.h"
#include "results/render/summary.h"
#include "tools/cli/command.h"

static int print(const struct rw_args *args, struct rw_error *err)
{
    const char *const *dirs = rw_args_operands(args);
    const char *format = rw_args_text(args, "format");
    if (rw_args_on(args, "samples"))
        return *rw_args_all(args, "format") && !rw_streq(format, "csv")
                   ? rw_fail(err, EINVAL, "--samples prints only CSV, and not %s", format)
                   : rw_samples_print(dirs, stdout, err);
    if (!dirs[1])
        return rw_summary_print(dirs[0], format, stdout, err);
    RW_AUTO_RANKING struct rw_ranking ranking = {0};
    if (rw_ranking_load(&ranking, dirs, err) < 0)
        return -1;
    rw_ranking_print(&ranking, format, stdout);
    return 0;
}

static enum rw_exit run(const struct rw_args *args, struct rw_error *err)
{
    if (print(args, err) < 0)
        return ferror(stdout) ? RW_EXIT_FAILED : RW_EXIT_USAGE;
    return RW_EXIT_OK;
}

static const struct rw_flag flags[] = {
    {.name = "samples", .help = "Print one row of CSV for each sample."},
    RW_FORMAT_FLAG,
    {0},
};

const struct rw_command rw_cmd_summary = {
    .name = "summary",
    .operands = "RUN_DIR...",
    .summary = "Print a run's MGas/s, test by test, or rank several runs side by side.",
    .flags = flags,
    .run = run,
};
