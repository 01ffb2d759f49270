/* A reset that repeats a client's memory also repeats how near its next garbage collection is. If
 * that is due within a block, it is due in every sample of the block, and can double its time. So
 * under such a reset, and after a new start, a measured block follows a fresh collection. In a
 * client that runs on it does so after a setup step, whose length would otherwise show in its time.
 *
 * Both functions do nothing unless the definition names a `garbage_collector`, and unless
 * `wait_for_idle` asks for a wait at that point. They take a client at rest, and leave it so. */
#pragma once

#include "core/run/client/client.h"

int rw_client_collect_for_capture(struct rw_client *client, struct rw_error *err);
/* `has_worked` says that the client has had calls since the reset, such as a setup step. */
int rw_client_collect_for_timing(struct rw_client *client, bool has_worked, struct rw_error *err);
