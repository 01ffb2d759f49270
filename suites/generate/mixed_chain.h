/* A chain of blocks that each mix several workloads, as the two files that expb writes. */
#pragma once

#include "core/base/status.h"
#include "suites/generate/builder.h"
#include "suites/generate/contract.h"
#include "suites/generate/genesis.h"
#include "suites/generate/output.h"

struct rw_mixed_chain {
    const struct rw_contract *contracts; /* Each workload has one. */
    size_t count;
    uint64_t blocks;
    uint64_t gas;   /* A block is given from half of this to all of it. */
    uint64_t state; /* The genesis has this many slots, and as many accounts; 0 means a few. */
};

/* Adds the senders, the contracts and the state, so that the first block is like any other. Refuses
 * workloads that cannot be part of a chain. */
enum rw_status rw_mixed_chain_prepare(const struct rw_mixed_chain *chain,
                                      struct rw_genesis *genesis, struct rw_error *err);
/* Writes payloads.jsonl and fcus.jsonl, a block at a time. The builder is at that genesis. */
int rw_mixed_chain_write(const struct rw_mixed_chain *chain, struct rw_builder *builder,
                         struct rw_output *output, struct rw_error *err);
