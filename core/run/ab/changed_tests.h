/* Profiling both builds on the tests that changed most, in a run of its own. */
#pragma once

#include "core/config/plan.h"
#include "results/compare/compare.h"

/* How often each of those tests is profiled, if the slowest of them takes `slowest_ns`. */
uint64_t rw_profile_repeats(const struct rw_run_comparison *comparison, int64_t slowest_ns,
                            int64_t most);

/* Narrows `plan` to those tests, runs it, and saves the folded stacks in the directories of the two
 * runs that were compared. */
int rw_profile_changed_tests(struct rw_plan *plan, const struct rw_run_comparison *comparison,
                             bool queue, struct rw_error *err);
