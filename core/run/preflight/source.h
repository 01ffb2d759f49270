/* Opens the plan's suite, and saves it to its folder in the results. */
#pragma once

#include "core/config/plan.h"
#include "core/host/undo/journal.h"
#include "suites/suite.h"

/* Leaves `*suite` NULL for a plan without a source. The suite's scratch directory is recorded in
 * `undo`, which must stay open for as long as the suite is used. Free it with rw_suite_free. */
enum rw_status rw_plan_open_suite(const struct rw_plan *plan, struct rw_undo *undo,
                                  struct rw_suite **suite, struct rw_error *err);

/* Turns a path or a URL, such as a genesis, into a local file. The caller frees `*path`. */
int rw_plan_fetch(const struct rw_plan *plan, const char *path_or_url, char **path,
                  struct rw_error *err);

/* Writes <results_dir>/suites/<hash>/. */
int rw_plan_save_suite(const struct rw_plan *plan, const struct rw_suite *suite,
                       struct rw_error *err);
