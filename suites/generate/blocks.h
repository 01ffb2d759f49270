/* The transactions of a suite's pre-run, setup and test blocks. */
#pragma once

#include "core/base/status.h"
#include "suites/generate/builder.h"
#include "suites/generate/contract.h"
#include "suites/generate/genesis.h"
#include "suites/generate/output.h"
#include "suites/generate/plan.h"

/* What all of a suite's tests are built from. */
struct rw_suite_recipe {
    const struct rw_contract *contracts; /* Each workload has one. */
    size_t count;
    uint64_t state; /* The genesis has this many slots, and as many accounts. */
};

/* What the pre-run steps leave, and every test starts from. */
struct rw_generated_base {
    const struct rw_suite_recipe *recipe;
    struct rw_block head;
    struct rw_account sender;
    struct rw_address *addresses; /* Each workload has one. The caller frees the array. */
};

/* Refuses a test that is too small for its workload, or too large for the state. */
enum rw_status rw_check_sizes(const struct rw_suite_recipe *recipe, const struct rw_fork *fork,
                              const struct rw_planned_test tests[], size_t count,
                              struct rw_error *err);
/* Adds the recipe's state, and what the stateful tests need to reach it. */
void rw_add_suite_state(const struct rw_suite_recipe *recipe, struct rw_genesis *genesis);

/* Needs the baseline's recipe, and sets the rest. Without an `output`, the blocks are only
 * executed. */
int rw_write_pre_run(struct rw_builder *builder, struct rw_output *output,
                     struct rw_generated_base *baseline, struct rw_error *err);
/* Builds, checks and writes a test's blocks, notes in `test` what they did, and leaves the chain at
 * the baseline again. */
int rw_write_test(struct rw_builder *builder, struct rw_output *output,
                  const struct rw_generated_base *baseline, struct rw_planned_test *test,
                  struct rw_error *err);
