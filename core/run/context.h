/* What all instances of one invocation share. Whoever fills it in owns its parts. */
#pragma once

#include "core/config/plan.h"
#include "core/host/undo/journal.h"
#include "core/runtime/runtime.h"
#include "suites/shard.h"

struct rw_context {
    const struct rw_plan *plan;
    struct rw_undo *undo;
    struct rw_runtime *runtime;   /* It is opened for `plan->runtime`. */
    const struct rw_suite *suite; /* It is NULL for a config without tests. */

    /* A trial leaves the rest zero. */
    int64_t deadline_ns;
    int run_lock;
    struct rw_shard shard;
    size_t whole_test_count;  /* The suite had so many tests before sharding. */
    bool stop_after_pre_run;  /* The client is then left running. */
    int64_t pre_run_pause_ns; /* The pause follows each call of a pre-run step. */
    bool is_quiet;            /* No instance prints its table. */
};
