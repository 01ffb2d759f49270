/* The opcode counts and target operations of a suite's tests, as `opcode_source` takes them. */
#pragma once

#include "suites/generate/builder.h"
#include "suites/generate/contract.h"
#include "suites/generate/output.h"
#include "suites/generate/plan.h"

/* Has geth count the opcodes of the head block, and fails unless they are the test's. */
int rw_counts_verify(struct rw_builder *builder, const struct rw_contract *contract,
                     const struct rw_planned_test *test, struct rw_error *err);

/* Writes opcodes.json and targets.json, for tests that have been built. */
int rw_counts_write(struct rw_output *output, const struct rw_fork *fork,
                    const struct rw_contract contracts[], const struct rw_planned_test tests[],
                    size_t count, struct rw_error *err);
