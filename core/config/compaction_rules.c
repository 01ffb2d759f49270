/* Checks that an instance can compact as it asks to, and that only `persist` changes its source. */
#include "core/config/load.h"

static int check_phases(const struct rw_plan_compaction *compaction, struct rw_error *err)
{
    for (const char *const *name = compaction->when; *name; name++)
        if (!rw_list_has(rw_compaction_phases, *name))
            return rw_fail(err, EINVAL,
                           "'when' takes before_pre_runs and before_benchmarks, and not '%s'",
                           *name);
    for (const char *const *name = compaction->persist_phases; *name; name++) {
        bool runs = false;
        for (enum rw_compaction_phase phase = 0; phase < RW_COMPACTION_PHASES; phase++)
            runs |= rw_streq(*name, rw_compaction_phases[phase]) && rw_compacts(compaction, phase);
        if (!runs)
            return rw_fail(err, EINVAL, "'persist.phases' names '%s', which 'when' does not",
                           *name);
    }
    return 0;
}

static int check_client(const struct rw_instance *instance, struct rw_error *err)
{
    const struct rw_client_definition *client = instance->client;
    struct rw_pairs steps = client->compaction.prepare;
    if (!*client->compaction.args)
        return rw_fail(err, EINVAL, "the definition of %s has no 'compaction.args'", client->name);
    for (const char *const *name = instance->compaction.prepare; *name; name++) {
        if (rw_pairs_get(steps, *name))
            continue;
        rw_error_set(err, EINVAL, "%s has no preparation step '%s'", client->name, *name);
        for (size_t i = 0; i < steps.count; i++)
            rw_error_append(err, "%s %s", i ? "," : "; it has", steps.items[i].key);
        return -1;
    }
    return 0;
}

static int check_persisted(const struct rw_datadir_config *datadir, enum rw_compaction_phase phase,
                           struct rw_error *err)
{
    const struct rw_datadir_traits *traits = rw_datadir_traits(datadir->method);
    if (!datadir->source_dir)
        return rw_fail(err, EINVAL, "'persist' needs a datadir");
    if (traits->is_overlay || rw_streq(datadir->method, "auto"))
        return rw_fail(err, EINVAL, "'persist' does not go with the datadir method '%s'",
                       datadir->method);
    if (phase == RW_BEFORE_PRE_RUNS || traits->claim == RW_CLAIMS_SOURCE)
        return 0;
    if (!traits->promotes)
        return rw_fail(err, EINVAL, "the datadir method '%s' can persist only before_pre_runs",
                       datadir->method);
    if (!datadir->promote_post_pre_runs)
        return rw_fail(err, EINVAL,
                       "to persist before_benchmarks is to keep the pre-run steps too, so it needs "
                       "schelk_options.promote_post_pre_runs");
    return 0;
}

static int check_data(const struct rw_instance *instance, enum rw_compaction_phase phase,
                      struct rw_error *err)
{
    const struct rw_datadir_config *datadir = &instance->datadir;
    if (phase == RW_BEFORE_PRE_RUNS && !datadir->source_dir)
        return rw_fail(err, EINVAL, "before_pre_runs needs a datadir, or there is no database yet");
    if (rw_compaction_persists(&instance->compaction, phase))
        return check_persisted(datadir, phase, err);
    bool is_promoted = phase == RW_BEFORE_PRE_RUNS && datadir->promote_post_pre_runs &&
                       !rw_compaction_persists(&instance->compaction, RW_BEFORE_BENCHMARKS);
    if (is_promoted || rw_datadir_traits(datadir->method)->claim == RW_CLAIMS_SOURCE)
        return rw_fail(err, EINVAL,
                       "with %s, %s would change the source datadir for good; set persist.enabled "
                       "if you want that",
                       is_promoted ? "promote_post_pre_runs" : "this datadir method",
                       rw_compaction_phases[phase]);
    return 0;
}

static int check(const struct rw_plan *plan, const struct rw_instance *instance,
                 struct rw_error *err)
{
    if (rw_streq(plan->runtime, "external"))
        return rw_fail(err, EINVAL, "an external client cannot be stopped for it");
    if (check_phases(&instance->compaction, err) < 0 || check_client(instance, err) < 0)
        return -1;
    for (enum rw_compaction_phase phase = 0; phase < RW_COMPACTION_PHASES; phase++)
        if (rw_compacts(&instance->compaction, phase) && check_data(instance, phase, err) < 0)
            return -1;
    return 0;
}

int rw_check_compactions(const struct rw_plan *plan, struct rw_error *err)
{
    for (size_t i = 0; i < plan->instance_count; i++) {
        const struct rw_instance *instance = &plan->instances[i];
        if (instance->compaction.enabled && check(plan, instance, err) < 0) {
            rw_error_append(err, " (instance %s)", instance->id);
            return rw_node_wrap(rw_node_get(instance->node, "db_compaction"), err);
        }
    }
    return 0;
}
