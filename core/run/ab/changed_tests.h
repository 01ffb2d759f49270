/* Profiling both builds on the tests that changed most, in a run of its own. */
#pragma once

#include "core/config/plan.h"
#include "results/compare/compare.h"

/* Narrows `plan` to those tests, runs it, and saves the folded stacks in the directories of the two
 * runs that were compared. */
int rw_profile_changed_tests(struct rw_plan *plan, const struct rw_run_comparison *comparison,
                             bool queue, struct rw_error *err);
