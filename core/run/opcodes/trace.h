/* Has the client count the opcodes of a block that it knows. */
#pragma once

#include "core/rpc/client.h"
#include "results/model/sample.h"

/* Adds the counts of all the block's transactions to `counts`, under names in upper case. Neither
 * the client nor the answer holds anything for a single step. */
int rw_trace_opcodes(struct rw_rpc *rpc, const char *block_hash, int64_t timeout_ns,
                     struct rw_tally *counts, struct rw_error *err);
/* Reads the result of that trace. Fails if a transaction could not be traced to its end. */
int rw_trace_sum(struct rw_span trace, struct rw_tally *counts, struct rw_error *err);
