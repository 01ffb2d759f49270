/* The keys under an instance's `db_compaction`. */
#pragma once

#include "core/base/options.h"

enum rw_compaction_phase { RW_BEFORE_PRE_RUNS, RW_BEFORE_BENCHMARKS, RW_COMPACTION_PHASES };
/* The list of the phases' names ends in NULL. */
extern const char *const rw_compaction_phases[];

struct rw_plan_compaction {
    bool enabled, inspect, continue_on_error;
    const char *const *when, *const *prepare, *const *extra_args;
    int64_t timeout_ns;
    const char *image;
    enum rw_switch skip_if_marked;
    bool persist, safety_snapshot;
    const char *const *persist_phases;
};
extern const struct rw_option rw_compaction_keys[];

/* These three apply the defaults that depend on other keys. */
bool rw_compacts(const struct rw_plan_compaction *compaction, enum rw_compaction_phase phase);
bool rw_compaction_persists(const struct rw_plan_compaction *compaction,
                            enum rw_compaction_phase phase);
bool rw_compaction_skips_marked(const struct rw_plan_compaction *compaction);
