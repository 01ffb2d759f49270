/* Questions about a client's chain, and moving its head. */
#pragma once

#include "core/rpc/client.h"
#include "core/rpc/request.h"

struct rw_block {
    uint64_t number;
    char hash[RW_HASH_SIZE];
    char parent_hash[RW_HASH_SIZE];
    char state_root[RW_HASH_SIZE];
};

/* `tag` is "latest", "finalized" or a hex number. It is a failure if there is no such block. */
enum rw_call_outcome rw_chain_block(struct rw_rpc *rpc, const char *tag, int64_t timeout_ns,
                                    struct rw_block *block, struct rw_error *err);
/* Whether the client knows the block, canonical or not. */
enum rw_call_outcome rw_chain_has(struct rw_rpc *rpc, const char *hash, int64_t timeout_ns,
                                  bool *known, struct rw_error *err);
/* Sends engine_forkchoiceUpdatedV3 and wants VALID. A NULL `finalized` is the zero hash. */
enum rw_call_outcome rw_chain_choose(struct rw_rpc *engine, const char *head, const char *finalized,
                                     int64_t timeout_ns, struct rw_error *err);
