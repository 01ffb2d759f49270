/* What the files of this folder share: the stages of rw_plan_load, and the hiding of secrets. */
#pragma once

#include "core/base/json_write.h"
#include "core/config/node.h"
#include "core/config/plan.h"

/* Reads, expands and merges the files, and lays the environment's overrides over them. */
int rw_load_layers(struct rw_arena *arena, const char *const files[], struct rw_node **root,
                   struct rw_error *err);

/* Fills `plan->instances` from `runner.instances`, and leaves only the selected ones, resolved, in
 * the tree. */
int rw_load_instances(struct rw_plan *plan, struct rw_node *root,
                      const struct rw_plan_options *options, struct rw_error *err);

/* Completes a decoded instance and checks how its keys go together. */
int rw_finish_instance(struct rw_plan *plan, struct rw_instance *instance, struct rw_error *err);
int rw_finish_limits(struct rw_arena *arena, struct rw_instance *instance, struct rw_error *err);
int rw_finish_profiler(struct rw_plan *plan, struct rw_instance *instance, struct rw_error *err);
int rw_finish_tests(struct rw_plan_tests *tests, const struct rw_node *node, struct rw_error *err);

/* Fills `plan->secrets` from a shaped tree. */
void rw_gather_secrets(struct rw_plan *plan, const struct rw_node *root);
/* Whether a variable's name says that its value is a credential. */
bool rw_is_secret_name(const char *name);
#define RW_REDACTED "[redacted]"
/* Leaves the key out where the text is NULL. */
void rw_write_redacted(struct rw_jw *w, const char *key, const struct rw_plan *plan,
                       const char *text);
void rw_write_redacted_json(struct rw_jw *w, const char *key, const struct rw_plan *plan,
                            const char *json);

/* benchmarkoor has one name and a flag for what are two plugins here. */
#define RW_CHECKPOINT_STRATEGY "container-checkpoint-restore"
#define RW_IN_PLACE_PLUGIN "container-checkpoint-restore-in-place"
