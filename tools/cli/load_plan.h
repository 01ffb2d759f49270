/* Loading the plan that a command's --config files describe. */
#pragma once

#include "core/config/plan.h"
#include "tools/cli/command.h"

/* Rows for the table of flags of a command that calls rw_cli_load_plan. */
/* clang-format off */
#define RW_FILTER_FLAG {.name = "filter", .value = "TEXT",                                         \
                        .help = "Only the tests that contain this, or match regex:EXPRESSION"}
#define RW_PLAN_FLAGS                                                                              \
    RW_FILTER_FLAG,                                                                                \
    {.name = "strategy", .value = "NAME", .help = "Reset every instance with this strategy"},      \
    {.name = "repeats", .value = "N", .help = "Measure each test so many times"},                  \
    {.name = "limit-instance-id", .value = "ID,...", .help = "Only the instances with these ids"}, \
    {.name = "limit-instance-client", .value = "CLIENT,...",                                       \
     .help = "Only the instances of these clients"},                                               \
    {.name = "metadata.label", .value = "KEY=VALUE,...", .help = "Add labels to each run"}
/* clang-format on */

/* Also applies `global.log_level`, unless --log-level was given. */
int rw_cli_load_plan(const struct rw_args *args, struct rw_plan **plan, struct rw_error *err);
