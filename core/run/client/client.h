/* One client: its data directory, its files, its process and the connections to it.
 *
 * After a boot it answers on both ports, and its head has settled. condition.h waits for its rest.
 * It knows nothing of plugins, or of how a test is played. */
#pragma once

#include "core/run/client/condition.h"
#include "core/run/client/launch_setup.h"
#include "core/run/phase_timer.h"

/* Prepares the data directory and the files, and starts nothing. Close it after a failure too. */
int rw_client_open(const struct rw_client_spec *spec, struct rw_client **client,
                   struct rw_error *err);
/* Undoes everything, newest first. `at_once` kills the client, unless its data is the user's. */
int rw_client_close(struct rw_client *client, bool at_once, struct rw_error *err);
/* Kills the client, and replaces its files and its data directory with new ones. */
int rw_client_start_over(struct rw_client *client, struct rw_error *err);
/* Frees, and leaves the client and its data in place and in the undo journal. */
void rw_client_abandon(struct rw_client *client);

const struct rw_client_spec *rw_client_spec(const struct rw_client *client);
const struct rw_client_status *rw_client_status(const struct rw_client *client);
const struct rw_launch_setup *rw_client_setup(const struct rw_client *client);
struct rw_profile *rw_client_profile(struct rw_client *client);
/* All time that is spent on this client is added to its timer. */
struct rw_phase_timer *rw_client_timer(struct rw_client *client);
/* These two give NULL for a NULL client. An external client has no data directory. */
struct rw_task *rw_client_task(const struct rw_client *client);
struct rw_datadir *rw_client_datadir(const struct rw_client *client);
/* Like rw_task_pid, and 0 for a NULL client and for one that failed to open. */
int rw_client_pid(const struct rw_client *client);

/* Starts the stopped client, and returns once both ports answer and its head has settled. */
int rw_client_boot(struct rw_client *client, struct rw_error *err);
/* These are the two halves of a boot, for booting several clients side by side. */
int rw_client_launch(struct rw_client *client, struct rw_error *err);
int rw_client_await_boot(struct rw_client *client, struct rw_error *err);
/* Tells later boots which head is the baseline, and which head the data directory is known to hold.
 * A boot waits for `stored_head` unless it is NULL. Both blocks are borrowed. */
void rw_client_expect(struct rw_client *client, const struct rw_block *baseline,
                      const struct rw_block *stored_head);

/* With a grace, the client may first finish its work, so that it can save its state. */
int rw_client_stop(struct rw_client *client, int64_t grace_ns, struct rw_error *err);
int rw_client_remove(struct rw_client *client, struct rw_error *err);
/* These are the functions of compaction.h for this client, which must be stopped to be compacted.
 */
bool rw_client_needs_compaction(struct rw_client *client, enum rw_compaction_phase phase,
                                bool has_new_blocks);
int rw_client_compact(struct rw_client *client, enum rw_compaction_phase phase,
                      struct rw_error *err);
/* Does the phase before the pre-run steps, if it is due. Opening a client includes this. */
int rw_client_compact_fresh_data(struct rw_client *client, struct rw_error *err);
/* After a failed call: whether the client has died, which is then added to `err`. */
bool rw_client_died(struct rw_client *client, struct rw_error *err);
/* Adds the client's last log lines to `err`. */
void rw_client_quote_log(struct rw_client *client, struct rw_error *err);

/* Points the connections at the client as it now runs. */
int rw_client_connect(struct rw_client *client, struct rw_error *err);
void rw_client_disconnect(struct rw_client *client);
/* The connection to one port. It is NULL for a client that is NULL or does not run. */
struct rw_rpc *rw_client_rpc(const struct rw_client *client, enum rw_port port);
/* Each of the four calls below may take so long. At first that is the instance's call_timeout. */
void rw_client_set_timeout(struct rw_client *client, int64_t timeout_ns);
/* These are rw_rpc_ask, with `result` optional, and the functions of core/rpc/chain.h. The
 * latter ask on the Engine port, so that no timed call is the first on its connection. */
enum rw_call_outcome rw_client_ask(struct rw_client *client, enum rw_port port, const char *method,
                                   const char *params, struct rw_span *result,
                                   struct rw_error *err);
enum rw_call_outcome rw_client_head(struct rw_client *client, struct rw_block *head,
                                    struct rw_error *err);
enum rw_call_outcome rw_client_has_block(struct rw_client *client, const char *hash, bool *known,
                                         struct rw_error *err);
enum rw_call_outcome rw_client_choose_head(struct rw_client *client, const char *hash,
                                           struct rw_error *err);
