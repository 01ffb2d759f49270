/* What `ab` shares with `compare`. */
#pragma once

#include "results/render/document.h"
#include "tools/cli/command.h"

/* clang-format off */
#define RW_GATE_FLAG {.name = "fail-on-regression", .value = "PERCENT",                            \
    .help = "Exit with 1 if the suite or a test is surely slower by more than this, or a test "    \
            "fails only in B; with 2 if the timings cannot be judged."}
/* clang-format on */

/* Prints the comparison as RW_FORMAT_FLAG says, and gives the exit status of RW_GATE_FLAG. */
enum rw_exit rw_cli_judge_runs(const struct rw_args *args, const char *a_dir, const char *b_dir,
                               struct rw_error *err);
