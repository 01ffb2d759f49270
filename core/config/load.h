/* These are the stages of rw_plan_load. Outside this folder only rw_load_layers is called, by code
 * that edits the user's settings before they become a plan. */
#pragma once

#include "core/config/plan.h"
#include "core/config/yaml/node.h"

/* Reads, expands and merges the files, and lays `overlay`, if there is one, and the environment's
 * overrides over them. */
int rw_load_layers(struct rw_arena *arena, const char *const files[], const struct rw_node *overlay,
                   struct rw_node **root, struct rw_error *err);

/* Fills `plan->instances` from `runner.instances`, and leaves only the selected ones, resolved, in
 * the tree. */
int rw_load_instances(struct rw_plan *plan, struct rw_node *root,
                      const struct rw_plan_options *options, struct rw_error *err);

/* Completes a decoded instance and checks how its keys go together. */
int rw_finish_instance(struct rw_plan *plan, struct rw_instance *instance, struct rw_error *err);
int rw_finish_limits(struct rw_arena *arena, struct rw_instance *instance, struct rw_error *err);
/* Checks each selected instance's `db_compaction` against its client and its datadir. */
int rw_check_compactions(const struct rw_plan *plan, struct rw_error *err);
/* Checks the filter, and decodes and checks the one source that `node` names. */
int rw_finish_suite(struct rw_arena *arena, struct rw_suite_spec *spec, const struct rw_node *node,
                    struct rw_error *err);

/* A config can refer to any variable, and a client may inherit and print any. */
void rw_gather_environment_secrets(void);
void rw_gather_secrets(const struct rw_node *tree);
/* Adds those of the clients' definitions, and spares the names by which runs are read back. */
void rw_finish_secrets(const struct rw_plan *plan);

/* benchmarkoor has one name and a flag for what are two plugins here. */
#define RW_CHECKPOINT_STRATEGY "container-checkpoint-restore"
#define RW_IN_PLACE_PLUGIN "container-checkpoint-restore-in-place"
