/* generate-markdown-summary: benchmarkoor's overview of a run. */
#include "core/base/log.h"
#include "results/model/layout.h"
#include "results/read/run_dir.h"
#include "results/render/overview.h"
#include "results/write/output_path.h"
#include "tools/cli/command.h"

static enum rw_exit run(const struct rw_args *args, struct rw_error *err)
{
    RW_AUTO_FREE char *run_dir = rw_run_dir_of(rw_args_text(args, "run-dir"));
    RW_AUTO_BUF struct rw_buf text = {0};
    if (rw_overview_markdown(run_dir, &text, err) < 0)
        return RW_EXIT_USAGE;
    RW_AUTO_FREE char *run_id = rw_layout_run_id(run_dir);
    RW_AUTO_FREE char *fallback = rw_format("summary-%s.md", run_id);
    const char *output = rw_args_text(args, "output");
    if (!rw_has_text(output))
        output = fallback;
    if (rw_output_path_check(output, err) < 0)
        return RW_EXIT_USAGE;
    if (rw_overview_save(&text, output, err) < 0)
        return RW_EXIT_FAILED;
    rw_info("wrote %s", output);
    return RW_EXIT_OK;
}

static const struct rw_flag flags[] = {
    {.name = "run-dir", .value = "RUN_DIR", .help = "The run to describe.", .required = true},
    {.name = "output", .value = "FILE", .help = "Where to write; else summary-<run id>.md."},
    {0},
};

const struct rw_command rw_cmd_generate_markdown_summary = {
    .name = "generate-markdown-summary",
    .summary = "Write a run's overview in benchmarkoor's Markdown form.",
    .flags = flags,
    .run = run,
};
