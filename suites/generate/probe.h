/* Finds out what a workload costs and executes, from geth's trace of a few rounds. A block's price
 * and its opcode counts then follow from its number of rounds, under any fork. */
#pragma once

#include "core/base/status.h"
#include "suites/generate/builder.h"
#include "suites/generate/contract.h"

/* Sets the costs of each contract whose workload has a body, and refuses a workload that does not
 * run as a loop must. The chain is at its genesis before and after. */
enum rw_status rw_probe_contracts(struct rw_builder *builder, struct rw_contract contracts[],
                                  size_t count, struct rw_error *err);
