/* The fields of a baseline. Only this folder includes them. */
#pragma once

#include "core/run/plugin_host/plugin_host.h"
#include "core/run/reset/failure.h"
#include "core/run/step/step.h"

enum rw_baseline_state {
    RW_BASELINE_UNREACHED, /* The client is on its way there, at first or in a full reset. */
    RW_BASELINE_REACHED,   /* It has been there, and may have left since. */
    RW_BASELINE_CAPTURING, /* The plugin's `capture` is running. */
    RW_BASELINE_UNTOUCHED, /* No test has run since the capture. */
};

struct rw_baseline {
    struct rw_client *client;
    const struct rw_client_spec *spec;
    const struct rw_strategy *strategy;
    struct rw_plugin_host *plugin;
    struct rw_step_sender sender;

    enum rw_baseline_state state;
    struct rw_block head;    /* The head after the pre-run steps. Its hash is "" before them. */
    enum rw_warmth captured; /* The client was this warm when it was captured. */
    bool replays_pre_run;    /* A rollback of the disk loses the pre-run steps. */
    /* Full resets start from the source datadir: the committed one did not reach the baseline. */
    bool from_source;
    char *broken; /* Why the next reset must be a full one. It is NULL if it need not be. */
    uint64_t full_resets;
    enum rw_baseline_failure failure;
    /* A warm-up must not send these, since this client could not be made to forget them. */
    struct rw_block_set measured_blocks;
};
