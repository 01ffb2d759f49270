/* In a chain, each block starts where the one before it left the client, and only a new pass starts
 * with a reset. This knows how far the client is. Start it zeroed. */
#pragma once

#include "core/run/reset/baseline.h"

struct rw_chain_pass {
    bool is_open;       /* The client is known to be at the parent of block `next`. */
    size_t next;        /* This is an index into the chain. */
    const char *caches; /* The client's caches were in this state at the start of the pass. */
    bool has_begun;     /* A pass has been opened before. */
};

/* Whether the client gets to the test without a reset. It is false for a test outside a chain. */
bool rw_chain_pass_reaches(const struct rw_chain_pass *pass, struct rw_baseline *baseline,
                           const struct rw_test *test);
/* Stands in for rw_baseline_begin_test, and sends the blocks that lie before the test's. `is_reset`
 * says that the client has just been reset. */
int rw_chain_pass_begin_test(struct rw_chain_pass *pass, struct rw_baseline *baseline,
                             const struct rw_test *test, bool is_reset, const char **caches,
                             struct rw_error *err);
/* After a failure, the block is sent once more on the way to the next one. If the client refuses it
 * then too, the instance ends, since every later block builds on it. */
void rw_chain_pass_end_test(struct rw_chain_pass *pass, const struct rw_test *test,
                            const struct rw_step_outcome *outcome);
