/* Judges from its receipt whether a call did the work that its workload promises. */
#pragma once

#include "core/json/tree.h"
#include "suites/generate/contract.h"

/* The receipt is that of one call to the contract, with `gas` to spend. */
int rw_check_call(const cJSON *receipt, const struct rw_contract *contract,
                  const struct rw_fork *fork, uint64_t gas, uint64_t *rounds, struct rw_error *err);
