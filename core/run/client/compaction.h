/* Compacts a stopped client's database with the client's own commands, as `db_compaction` asks.
 * A trial, which has no run directory, compacts nothing. */
#pragma once

#include "core/run/client/launch_setup.h"
#include "core/run/phase_timer.h"

/* Fails if the strategy's resets would undo the compaction. It needs no resolved datadir method. */
int rw_compaction_check_strategy(const struct rw_instance *instance,
                                 const struct rw_strategy *strategy, struct rw_error *err);

/* Call this before the datadir is made from the source, which it compacts if `persist` says so. */
int rw_compact_source(const struct rw_client_spec *spec, struct rw_phase_timer *timer,
                      struct rw_error *err);

struct rw_compaction_target {
    const struct rw_client_spec *spec;
    const struct rw_launch_setup *setup;
    struct rw_datadir *datadir;
    struct rw_phase_timer *timer;
};
/* Whether the config asks for that phase, and the data has not been through it. Data that has
 * `has_new_blocks` has outgrown its marker. */
bool rw_compaction_is_due(const struct rw_compaction_target *target, enum rw_compaction_phase phase,
                          bool has_new_blocks);
/* Compacts the datadir. The result becomes its baseline if the phase persists, or is the first. */
int rw_compact(const struct rw_compaction_target *target, enum rw_compaction_phase phase,
               struct rw_error *err);
