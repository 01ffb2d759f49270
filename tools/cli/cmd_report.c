/* report: one HTML file about a run or a results directory. */
#include "core/base/log.h"
#include "core/base/units.h"
#include "results/report/report.h"
#include "results/write/output_path.h"
#include "tools/cli/command.h"

static enum rw_exit run(const struct rw_args *args, struct rw_error *err)
{
    const char *path = rw_args_text(args, "out");
    uint64_t limit = 0;
    RW_AUTO_REPORT_RUNS struct rw_report_runs runs = {0};
    if (rw_output_path_check(path, err) < 0 ||
        rw_args_number(args, "runs", 1, 1000, &limit, err) < 0 ||
        rw_report_runs_find(&runs, rw_args_operand(args, 0), limit, rw_args_text(args, "base"),
                            rw_args_text(args, "by"), err) < 0)
        return RW_EXIT_USAGE;
    if (rw_report_write(&runs, path, err) < 0)
        return RW_EXIT_FAILED;
    rw_info("wrote %s: %s", path, rw_show_count(runs.count, "run").text);
    if (runs.left_out > 0)
        rw_info("older runs left out: %zu; --runs takes in more", runs.left_out);
    return RW_EXIT_OK;
}

static const struct rw_flag flags[] = {
    {.name = "out", .value = "FILE", .help = "The HTML file to write.", .required = true},
    {.name = "runs", .value = "N", .help = "Show the newest N runs.", .fallback = "30"},
    {.name = "base", .value = "RUN_ID", .help = "Compare the other runs against this one."},
    {.name = "by",
     .value = "LABEL",
     .help = "Order the history by this label.",
     .fallback = RW_BY_TIME},
    {0},
};

const struct rw_command rw_cmd_report = {
    .name = "report",
    .operands = "RESULTS_DIR",
    .summary = "Write one HTML page about a run, or a directory of runs.",
    .flags = flags,
    .run = run,
};
