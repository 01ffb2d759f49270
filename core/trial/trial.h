/* One plugin on a testbed, driven by the runner's own client, baseline and replay:
 *
 *   check, boot, capture, { reset, play }..., close */
#pragma once

#include "core/run/replay/replay.h"
#include "core/trial/testbed.h"

struct rw_trial_spec {
    const struct rw_plugin *plugin;
    const char *runtime;        /* NULL is `process` if the plugin allows it, else `podman`. */
    const char *method;         /* This is a datadir method. */
    const char *const *options; /* Each is "KEY=VALUE". The list ends in NULL, or is NULL. */
    bool uses_host_service;     /* No private Podman starts, so only the check can be made. */
};

/* What `refclient_digest` answers; docs/contributing/reference-client.md describes it. */
struct rw_digest {
    char heap[20];
    char disk[20];
    char chain[20];
    char boot[20];
    int64_t executed;
};

/* Start it zeroed, but for `max_tests`. */
struct rw_trial {
    size_t max_tests; /* The client serves only the suite's first tests, or all for 0. */
    struct rw_testbed *testbed;
    rw_undo_id undo_mark;
    struct rw_arena *arena; /* It holds the settings that the plan was made from. */
    struct rw_plan *plan;
    struct rw_suite *suite;
    struct rw_context context;
    struct rw_reset_plan reset;
    char *log_path;
    struct rw_client *client;
    struct rw_baseline *baseline; /* It owns the client. */
    struct rw_replay *replay;
    struct rw_digest last; /* This was read after the last reset. */
    bool has_digest;
    /* The last test step's payloads took this long, less the client's waits for a CPU. */
    int64_t block_ns;
    enum rw_result_step step; /* This step is being played. */
};

/* Preflight: a failure means that the plugin cannot run here, not that it is at fault. */
enum rw_status rw_trial_check(struct rw_trial *trial, struct rw_testbed *testbed,
                              const struct rw_trial_spec *spec, struct rw_error *err);
/* The same for a plan of one instance, which the trial takes over. It needs no workload. */
enum rw_status rw_trial_check_plan(struct rw_trial *trial, struct rw_testbed *testbed,
                                   struct rw_plan *plan, const struct rw_plugin *plugin,
                                   struct rw_error *err);
int rw_trial_boot(struct rw_trial *trial, struct rw_error *err);
/* Pre-run steps and capture. The client's timer then holds their phases and counters alone. */
int rw_trial_capture(struct rw_trial *trial, struct rw_error *err);

/* Resets, and times that up to the verified answer; the timer then holds this reset alone. After
 * a full reset, `*full_reset` says why and is the caller's. */
int rw_trial_reset(struct rw_trial *trial, int64_t *elapsed_ns, char **full_reset,
                   struct rw_error *err);
/* After a reset: holds the reference client's digest to what the plugin's descriptor promises. */
int rw_trial_compare(struct rw_trial *trial, struct rw_error *err);
/* Both of them, and a full reset is a failure. */
int rw_trial_reset_strictly(struct rw_trial *trial, struct rw_error *err);
/* After a reset: has the plugin check its own work if it can, and leaves the client reset. */
int rw_trial_check_thoroughly(struct rw_trial *trial, struct rw_error *err);
/* Runs a test of the suite, which must pass. The timer then holds that test alone. */
int rw_trial_play(struct rw_trial *trial, size_t test, struct rw_error *err);

/* Undoes the trial, and returns `result`, or -1 if that fails. An earlier error stays in `err`. */
int rw_trial_close(struct rw_trial *trial, int result, struct rw_error *err);

/* Fails unless the text is "KEY=VALUE", and the plugin has such an option and takes the value. */
int rw_trial_check_option(const struct rw_plugin *plugin, const char *text, struct rw_error *err);
/* Lays such options, whose list ends in NULL or is NULL, over an instance's `strategy_options`. */
void rw_trial_put_options(struct rw_arena *arena, struct rw_node *instance,
                          const char *const options[]);
