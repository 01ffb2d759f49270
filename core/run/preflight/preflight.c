#include "core/run/preflight/preflight.h"

#include "core/host/caches.h"
#include "core/run/client/compaction.h"
#include "core/run/plugin_host/plugin_host.h"

void rw_reset_plan_free(struct rw_reset_plan *reset)
{
    rw_plugin_options_free(&reset->options);
    rw_plugin_unload(&reset->plugin);
    free(reset->why);
    *reset = (struct rw_reset_plan){0};
}

/* Whether one client is sent the same test more than once. */
static bool sends_again(const struct rw_plan *plan)
{
    return plan->repeats > 1 || plan->warmup > 0 || plan->until.interval_percent > 0 ||
           plan->compare_until.enabled ||
           (plan->captures > 1 && !rw_runtime_traits(plan->runtime)->owns_client);
}

/* With `only_known`, keys that the plugin lacks are meant for another one. */
static int set_options(struct rw_reset_plan *reset, struct rw_pairs pairs, bool only_known,
                       struct rw_error *err)
{
    for (size_t i = 0; i < pairs.count; i++) {
        const struct rw_pair *pair = &pairs.items[i];
        if (only_known && !rw_plugin_options_has(&reset->options, pair->key))
            continue;
        if (rw_plugin_options_set(&reset->options, pair->key, pair->value, err) < 0)
            return rw_wrap(err, "%s: the options of %s", pair->origin ? pair->origin : "config",
                           reset->plugin.strategy.name);
    }
    return 0;
}

static int check_fit(const struct rw_plan *plan, const struct rw_instance *instance,
                     struct rw_reset_plan *reset, bool only_known, struct rw_error *err)
{
    const struct rw_strategy *strategy = &reset->plugin.strategy;
    if (!rw_plugin_supports(&reset->plugin, plan->runtime)) {
        RW_AUTO_FREE char *runtimes = rw_list_join(strategy->runtimes, ", ");
        return rw_fail(err, EINVAL, "%s does not work with container_runtime %s, only with: %s",
                       strategy->name, plan->runtime, runtimes);
    }
    if (strategy->flags & RW_STRATEGY_RESETS_DISK && !rw_runtime_traits(plan->runtime)->owns_client)
        return rw_fail(err, EINVAL, "%s resets the datadir, which an external client keeps itself",
                       strategy->name);
    if (strategy->flags & RW_STRATEGY_BY_RPC && !instance->client->rollback_method)
        return rw_fail(err, EINVAL,
                       "%s: %s has no call that moves its head back; set rollback_strategy to "
                       "auto or container-recreate",
                       strategy->name, instance->client->name);
    if (rw_profile_check_strategy(&instance->profiler, strategy, err) < 0 ||
        rw_compaction_check_strategy(instance, strategy, err) < 0)
        return -1;
    if (sends_again(plan) && !rw_strategy_forgets(strategy, instance))
        return rw_fail(err, EINVAL,
                       "repeats and warmup need a reset that makes the client forget its blocks, "
                       "and %s does not do that for %s; set rollback_strategy to auto",
                       strategy->name, instance->client->name);
    if (plan->warmup && strategy->caches != RW_CACHES_WARM && plan->tests.source &&
        plan->tests.source->kind->is_chain)
        return rw_fail(err, EINVAL,
                       "%s would undo the unmeasured passes of runner.benchmark.warmup; set the "
                       "chain's own 'warmup' instead",
                       strategy->name);
    reset->options = (struct rw_plugin_options){.table = strategy->options};
    if (set_options(reset, instance->checkpoint_options, true, err) < 0)
        return -1;
    if (set_options(reset, instance->strategy_options, only_known, err) < 0)
        return -1;
    for (const char *const *key = strategy->required_options; key && *key; key++)
        if (!rw_has_text(rw_plugin_options_text(&reset->options, *key)))
            return rw_fail(err, EINVAL, "%s needs a value for its option '%s'", strategy->name,
                           *key);
    return 0;
}

int rw_preflight_config(const struct rw_plan *plan, const struct rw_instance *instance,
                        const char *plugin_file, struct rw_reset_plan *reset, struct rw_error *err)
{
    if (!plugin_file && rw_streq(instance->plugin, "auto"))
        return 0;
    int loaded = plugin_file
                     ? rw_plugin_load_file(plugin_file, &reset->plugin, err)
                     : rw_plugin_load(instance->plugin, plan->plugin_dirs, &reset->plugin, err);
    return loaded < 0 ? -1 : check_fit(plan, instance, reset, false, err);
}

static enum rw_status resolve_datadir(const struct rw_plan *plan,
                                      const struct rw_instance *instance,
                                      struct rw_reset_plan *reset, struct rw_error *err)
{
    const struct rw_runtime_traits *runtime = rw_runtime_traits(plan->runtime);
    uint32_t flags = reset->plugin.strategy.flags;
    if (!runtime->owns_client)
        return 0;
    reset->datadir_spec = (struct rw_datadir_spec){
        .method = instance->datadir.method,
        .source_dir = instance->datadir.source_dir,
        .tmp_dir = plan->tmp_datadir,
        .label = instance->id,
        .needs = {.resets_disk = flags & RW_STRATEGY_RESETS_DISK,
                  .checkpoints = flags & RW_STRATEGY_CHECKPOINTS,
                  .reads_baseline = flags & RW_STRATEGY_READS_BASELINE,
                  .in_container = runtime->containers},
    };
    enum rw_status status = rw_datadir_resolve(&reset->datadir_spec, &reset->datadir, err);
    if (status < 0)
        return rw_wrap_as(status, err, "the datadir");
    reset->datadir_spec.method = reset->datadir.method;
    return 0;
}

static enum rw_status check_plugin_here(const struct rw_context *context,
                                        const struct rw_instance *instance,
                                        struct rw_reset_plan *reset, struct rw_error *err)
{
    enum rw_status status = resolve_datadir(context->plan, instance, reset, err);
    if (status < 0)
        return status;
    static const struct rw_block unknown;
    const struct rw_client_spec spec = {.context = context, .instance = instance, .reset = reset};
    struct rw_plugin_host *host = rw_plugin_host_new(
        &(struct rw_plugin_host_spec){.client_spec = &spec, .baseline = &unknown});
    status = rw_plugin_host_open(host, err);
    if (status == RW_DONE)
        reset->capabilities = rw_plugin_host_capabilities(host);
    rw_plugin_host_free(host);
    return status;
}

/* Takes the plugin of that name into `reset` if it can serve. */
static enum rw_status try_plugin(const struct rw_context *context,
                                 const struct rw_instance *instance, const char *name,
                                 struct rw_reset_plan *reset, struct rw_error *err)
{
    RW_AUTO_RESET_PLAN struct rw_reset_plan trial = {0};
    if (rw_plugin_load(name, context->plan->plugin_dirs, &trial.plugin, err) < 0)
        return -1;
    if (trial.plugin.strategy.flags & RW_STRATEGY_NEEDS_TRIAL &&
        !trial.plugin.strategy.checked_rollback)
        return rw_fail(err, ENOTSUP, "%s needs a trial, and cannot check its own resets", name);
    if (check_fit(context->plan, instance, &trial, true, err) < 0)
        return RW_REFUSED;
    enum rw_status status = check_plugin_here(context, instance, &trial, err);
    if (status < 0)
        return status;
    *reset = trial;
    trial = (struct rw_reset_plan){0};
    return 0;
}

static size_t first_candidate(const struct rw_plugin_set *all, const struct rw_reset_plan *reset)
{
    for (size_t i = 0; reset->after && i < all->count; i++)
        if (rw_streq(all->items[i].strategy.name, reset->after))
            return i + 1;
    return reset->after ? all->count : 0;
}

static int choose_by_rank(const struct rw_context *context, const struct rw_instance *instance,
                          const char *except, struct rw_reset_plan *reset, struct rw_error *err)
{
    RW_AUTO_PLUGIN_SET struct rw_plugin_set all = {0};
    RW_AUTO_BUF struct rw_buf refusals = {0};
    rw_plugin_load_all(context->plan->plugin_dirs, &all);
    for (size_t i = first_candidate(&all, reset); i < all.count && all.items[i].strategy.rank;
         i++) {
        const char *name = all.items[i].strategy.name;
        struct rw_error refusal;
        if (rw_streq(name, except))
            continue;
        if (try_plugin(context, instance, name, reset, &refusal) == 0) {
            reset->why =
                rw_format("it ranks highest of those that work here%s", rw_buf_text(&refusals));
            return 0;
        }
        rw_buf_printf(&refusals, "; %s", refusal.message);
    }
    return rw_fail(err, ENOTSUP, "auto found no %sstrategy that works here%s",
                   reset->after ? "other " : "", rw_buf_text(&refusals));
}

/* A reset is cheap if it keeps the client's process, and real if it makes the client forget. */
static bool is_cheap_and_real(const struct rw_strategy *strategy,
                              const struct rw_instance *instance)
{
    return strategy->rank && strategy->caches != RW_CACHES_COLD &&
           !(strategy->flags & RW_STRATEGY_CHECKPOINTS) && rw_strategy_forgets(strategy, instance);
}

/* Tests that only compute can do without a reset, so they are not worth a slow one. */
static bool choose_for_compute(const struct rw_context *context, const struct rw_instance *instance,
                               struct rw_reset_plan *reset)
{
    if (!rw_streq(rw_pairs_get(context->plan->tests.labels, "test-type"), "compute"))
        return false;
    RW_AUTO_PLUGIN_SET struct rw_plugin_set all = {0};
    rw_plugin_load_all(context->plan->plugin_dirs, &all);
    for (size_t i = first_candidate(&all, reset); i < all.count; i++) {
        const struct rw_strategy *strategy = &all.items[i].strategy;
        bool is_cheap = is_cheap_and_real(strategy, instance);
        if ((is_cheap || strategy->flags & RW_STRATEGY_NO_RESET) &&
            try_plugin(context, instance, strategy->name, reset, NULL) == 0) {
            reset->why = rw_format("the suite is labelled test-type: compute, and %s",
                                   is_cheap ? "this reset is cheap" : "no cheap reset works here");
            return true;
        }
    }
    return false;
}

static enum rw_status choose_plugin(const struct rw_context *context,
                                    const struct rw_instance *instance, struct rw_reset_plan *reset,
                                    struct rw_error *err)
{
    if (reset->plugin.library)
        return check_plugin_here(context, instance, reset, err);
    if (reset->keep) {
        enum rw_status status = try_plugin(context, instance, reset->keep, reset, err);
        if (status < 0)
            return rw_wrap_as(status, err, "the strategy that auto chose for the run");
        reset->why = rw_strdup("the run was started with it");
        return 0;
    }
    if (!instance->profiler.preset && choose_for_compute(context, instance, reset))
        return 0;
    return choose_by_rank(context, instance, NULL, reset, err);
}

enum rw_status rw_preflight_host(const struct rw_context *context,
                                 const struct rw_instance *instance, struct rw_reset_plan *reset,
                                 struct rw_error *err)
{
    enum rw_status status = rw_launch_setup_check(context, instance, NULL, err)
                                ?: rw_profile_check_host(context->plan, &instance->profiler, err);
    if (status < 0)
        return status;
    if (instance->drop_memory_caches && rw_caches_check(context->plan->drop_caches_path, err) < 0)
        return rw_wrap(err, "drop_memory_caches");
    status = choose_plugin(context, instance, reset, err);
    /* The disk that a block I/O limit applies to follows from the datadir method. */
    return status == RW_DONE && instance->limits.throttle_count
               ? rw_launch_setup_check(context, instance, reset->datadir.method, err)
               : status;
}

char *rw_preflight_alternative(const struct rw_context *context, const struct rw_instance *instance,
                               const struct rw_reset_plan *instead_of)
{
    RW_AUTO_RESET_PLAN struct rw_reset_plan other = {0};
    if (choose_by_rank(context, instance, instead_of->plugin.strategy.name, &other, NULL) < 0)
        return NULL;
    return rw_strdup(other.plugin.strategy.name);
}
