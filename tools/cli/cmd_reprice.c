/* reprice: the workloads of runs, the slowest first, with the gas that their operations call for.
 */
#include "core/base/log.h"
#include "results/prices/gasfit.h"
#include "results/render/prices.h"
#include "tools/cli/command.h"

#define MAX_ANCHOR 1e6

static int read_anchor(const struct rw_args *args, double *anchor, struct rw_error *err)
{
    if (rw_args_decimal(args, "anchor", "MGas/s", anchor, err) < 0)
        return -1;
    return *anchor > 0 && *anchor <= MAX_ANCHOR
               ? 0
               : rw_fail(err, EINVAL, "--anchor is in MGas/s, above 0 and up to %.0f", MAX_ANCHOR);
}

static enum rw_exit run(const struct rw_args *args, struct rw_error *err)
{
    struct rw_reprice_filter filter = {.top = UINT64_MAX, .below = INFINITY};
    RW_AUTO_REPRICING struct rw_repricing repricing = {.anchor_mgas_per_s = RW_USUAL_ANCHOR};
    if (rw_args_number(args, "top", 1, UINT32_MAX, &filter.top, err) < 0 ||
        rw_args_decimal(args, "below", "MGas/s", &filter.below, err) < 0 ||
        read_anchor(args, &repricing.anchor_mgas_per_s, err) < 0 ||
        rw_repricing_load(&repricing, rw_args_operands(args), err) < 0)
        return RW_EXIT_USAGE;
    const char *dir = rw_args_text(args, "export-gasfit");
    enum rw_status exported = dir ? rw_gasfit_export(&repricing, dir, err) : RW_DONE;
    if (exported != RW_DONE)
        return exported == RW_REFUSED ? RW_EXIT_USAGE : RW_EXIT_FAILED;
    rw_repricing_print(&repricing, filter, rw_args_text(args, "format"), stdout);
    if (dir)
        rw_info("wrote config.yaml, runtimes.csv and opcounts.json for evm-gasfit to %s", dir);
    return RW_EXIT_OK;
}

static const struct rw_flag flags[] = {
    {.name = "anchor",
     .value = "MGAS_PER_S",
     .help = "The rate at which a block of any one operation should run. By default 100."},
    {.name = "top", .value = "N", .help = "Only the N slowest workloads."},
    {.name = "below", .value = "MGAS_PER_S", .help = "Only the workloads slower than this."},
    {.name = "export-gasfit", .value = "DIR", .help = "Also write the input of evm-gasfit there."},
    RW_FORMAT_FLAG,
    {0},
};

const struct rw_command rw_cmd_reprice = {
    .name = "reprice",
    .operands = "RUN_DIR...",
    .summary = "List the slowest workloads, and price their operations by the slowest client.",
    .flags = flags,
    .run = run,
};
