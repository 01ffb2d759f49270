/* history: the suite and each test over a directory's runs, and the steps in them. */
#include "core/base/log.h"
#include "results/render/document.h"
#include "results/render/history.h"
#include "tools/cli/command.h"

static enum rw_exit run(const struct rw_args *args, struct rw_error *err)
{
    RW_AUTO_HISTORY struct rw_history history = {0};
    int status = rw_history_load(&history, rw_args_operand(args, 0), rw_args_text(args, "by"), err);
    for (size_t i = 0; i < history.damaged.count; i++)
        rw_warn("a run is left out: %s", history.damaged.items[i]);
    if (status < 0)
        return RW_EXIT_USAGE;
    if (history.unlabelled > 0)
        rw_warn("runs left out because they lack the label '%s': %zu", history.label,
                history.unlabelled);
    rw_history_print(&history, rw_args_text(args, "format"), stdout);
    return RW_EXIT_OK;
}

static const struct rw_flag flags[] = {
    {.name = "by",
     .value = "LABEL",
     .help = "Order the runs by this label, such as the commit's.",
     .fallback = RW_BY_TIME},
    RW_FORMAT_FLAG,
    {0},
};

const struct rw_command rw_cmd_history = {
    .name = "history",
    .operands = "RESULTS_DIR",
    .summary = "Show the suite and each test over many runs, and find lasting steps.",
    .flags = flags,
    .run = run,
};
