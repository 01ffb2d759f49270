/* compare: two runs, test by test, and the regression gate. */
#include "tools/cli/cmd_compare.h"

#include "results/render/comparison.h"

enum rw_exit rw_cli_judge_runs(const struct rw_args *args, const char *a_dir, const char *b_dir,
                               struct rw_error *err)
{
    bool gated = rw_args_text(args, "fail-on-regression") != NULL;
    RW_AUTO_GATE struct rw_gate gate = {0};
    RW_AUTO_RUN_COMPARISON struct rw_run_comparison comparison = {0};
    if (rw_args_decimal(args, "fail-on-regression", "%", &gate.percent, err) < 0 ||
        rw_run_comparison_load(&comparison, a_dir, b_dir, err) < 0)
        return RW_EXIT_USAGE;
    if (gated)
        rw_gate_judge(&gate, &comparison);
    rw_run_comparison_print(&comparison, gated ? &gate : NULL, rw_args_text(args, "format"),
                            stdout);
    if (rw_gate_check(&gate, err) == 0)
        return RW_EXIT_OK;
    return gate.outcome == RW_GATE_TRIPPED ? RW_EXIT_TESTS_FAILED : RW_EXIT_USAGE;
}

static enum rw_exit run(const struct rw_args *args, struct rw_error *err)
{
    return rw_cli_judge_runs(args, rw_args_operand(args, 0), rw_args_operand(args, 1), err);
}

static const struct rw_flag flags[] = {
    RW_GATE_FLAG,
    RW_FORMAT_FLAG,
    {0},
};

const struct rw_command rw_cmd_compare = {
    .name = "compare",
    .operands = "A B",
    .summary = "Compare two run directories, test by test; A is the base.",
    .flags = flags,
    .run = run,
};
