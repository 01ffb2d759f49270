/* The client's condition when it is timed: whether it is at rest, how warm it is, and what it uses.
 */
#pragma once

#include "core/run/client/status.h"
#include "results/model/sample.h"

struct rw_client;

/* Starts watching the client's processes, after each boot and each restore. */
void rw_client_watch(struct rw_client *client);
void rw_client_inherit_history(struct rw_client *client, const struct rw_rest_history *history);
/* Raises the client's warmth, if it is lower. */
void rw_client_note_executed(struct rw_client *client, enum rw_warmth warmth);

bool rw_client_is_external(const struct rw_client *client);

enum rw_rest_reason { RW_REST_BEFORE_TIMING, RW_REST_BEFORE_CAPTURE, RW_REST_BEFORE_STOP };
/* Whether `wait_for_idle` asks for a wait for that reason. */
bool rw_client_waits_for(const struct rw_client *client, enum rw_rest_reason reason);
/* If it does, waits until the client is at rest. Fails only when cancelled. */
int rw_client_await_rest(struct rw_client *client, enum rw_rest_reason reason,
                         struct rw_error *err);

/* The timed call, rw_rpc_send on the Engine API's port. If an answer comes, `use` and `resources`
 * receive what the client did meanwhile. Each may be NULL, and is read outside the timed window. */
enum rw_call_outcome rw_client_send(struct rw_client *client, struct rw_span request,
                                    struct rw_reply *reply, struct rw_client_use *use,
                                    struct rw_resources *resources, struct rw_error *err);
