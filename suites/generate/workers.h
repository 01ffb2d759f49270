/* Builds a plan's tests on several geths at once. No test depends on another, so which geth builds
 * it makes no difference to its bytes. */
#pragma once

#include "suites/generate/blocks.h"

struct rw_work {
    struct rw_builder *builder; /* The caller has started this one, and stops it. */
    const char *geth;
    const char *genesis_path; /* Further geths start from it. With NULL there are none. */
    const char *scratch_dir;
    const struct rw_suite_recipe *recipe;
    struct rw_planned_test *tests;
    size_t count;
    struct rw_output *output;
};

/* Writes the pre-run steps and every test. No thread and no further geth outlasts the call. */
int rw_work_run(const struct rw_work *work, struct rw_error *err);
