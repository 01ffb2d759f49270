/* Brings a client along a chain, by sending blocks that are neither measured nor recorded. */
#pragma once

#include "core/run/step/step.h"

/* Finds the index of the chain's block that the client's head is the parent of. Fails if the head
 * is on another chain, before this one, or past the parent of the block at `limit`. */
int rw_catch_up_locate(struct rw_client *client, const struct rw_chain_files *chain, size_t limit,
                       size_t *next, struct rw_error *err);
/* Sends the blocks from index `next` up to, but not including, `end`. Fails unless the client
 * accepts them all. */
int rw_catch_up(struct rw_step_sender *sender, const struct rw_chain_files *chain, size_t next,
                size_t end, struct rw_error *err);

/* Takes the place of the pre-run steps. It sends the chain's warm-up blocks, unless each pass has
 * to send them itself. Returns 1 if it has sent any, 0, or -1. */
int rw_catch_up_before_capture(struct rw_step_sender *sender, struct rw_error *err);
