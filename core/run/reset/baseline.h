/* The state that every test starts from: reaching it, capturing it, and getting back to it.
 *
 *   new, [boot the client], prepare, { reset, [begin_test] }..., close
 *
 * After a reset the client is verified to be at the baseline, or it is of no further use. */
#pragma once

#include "core/run/plugin_host/plugin_host.h"
#include "core/run/reset/failure.h"
#include "core/run/step/step.h"

struct rw_baseline;

/* Takes over the client, even one that failed to open. */
struct rw_baseline *rw_baseline_new(struct rw_client *client,
                                    struct rw_recorder recorder) RW_RETURNS_NEW;
/* Puts the head of the user's own data back, and closes the plugin and the client. */
int rw_baseline_close(struct rw_baseline *b, struct rw_error *err);
/* Closes the plugin, and abandons the client. */
void rw_baseline_abandon(struct rw_baseline *b);

/* Opens the plugin, runs the pre-run steps, notes the baseline and captures it. `earlier` is NULL,
 * or the baseline of an earlier client on the same data, which may have left a test's blocks. */
int rw_baseline_prepare(struct rw_baseline *b, const struct rw_block *earlier,
                        struct rw_error *err);
/* If the plugin does not reach the baseline, this makes a full reset. `*full_reset` then says why,
 * and is the caller's. */
int rw_baseline_reset(struct rw_baseline *b, char **full_reset, struct rw_error *err);

enum rw_reset_kind {
    RW_RESET_ORDINARY,
    /* The plugin must have `checked_rollback`, and an ordinary reset must follow before a test. */
    RW_RESET_CHECKED,
};
enum rw_reset_outcome {
    RW_RESET_DONE = 0,
    RW_RESET_WRONG = -1,    /* It failed, or left something that differs from the baseline. */
    RW_RESET_DECLINED = -2, /* The plugin has seen a state that it cannot put back. */
};
/* Has the plugin reset the client, and makes no full reset if that fails. */
enum rw_reset_outcome rw_baseline_try_reset(struct rw_baseline *b, enum rw_reset_kind kind,
                                            struct rw_error *err);

/* Ask this after a failure. */
enum rw_baseline_failure rw_baseline_failure(const struct rw_baseline *b);

/* Call this between the reset and the test. It warms up a client that the reset has left cold, and
 * gives the state of the client's caches. */
int rw_baseline_begin_test(struct rw_baseline *b, const struct rw_test *test, const char **caches,
                           struct rw_error *err);
/* Makes the next reset a full one. Closing then kills the client rather than asking it to end. */
void rw_baseline_break(struct rw_baseline *b, const char *why);

const struct rw_block *rw_baseline_head(const struct rw_baseline *b);
/* Whether the process that meets a test has executed the pre-run steps. */
bool rw_baseline_remembers_pre_run(const struct rw_baseline *b);
uint64_t rw_baseline_full_resets(const struct rw_baseline *b);
struct rw_plugin_host *rw_baseline_plugin(const struct rw_baseline *b);
/* Tests are sent through this, so that the baseline learns which blocks the client has seen. */
struct rw_step_sender *rw_baseline_sender(struct rw_baseline *b);
