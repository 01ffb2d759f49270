/* `validate`: loads and checks a config, touching no host or runtime that it names. */
#include "core/base/log.h"
#include "core/config/node.h"
#include "plugins/loader.h"
#include "plugins/options.h"
#include "tools/cli/load_plan.h"

#include <stdio.h>

static int check_options(const struct rw_plugin *plugin, const struct rw_instance *instance,
                         struct rw_error *err)
{
    RW_AUTO_PLUGIN_OPTIONS struct rw_plugin_options options = {.table = plugin->strategy.options};
    for (size_t i = 0; i < instance->strategy_options.count; i++) {
        const struct rw_pair *pair = &instance->strategy_options.items[i];
        if (rw_plugin_options_set(&options, pair->key, pair->value, err) < 0)
            return rw_wrap(err, "%s: strategy_options of '%s'", pair->origin, instance->plugin);
    }
    return 0;
}

/* What the plugin's descriptor alone can tell. */
static int check_strategy(const struct rw_plan *plan, const struct rw_instance *instance,
                          struct rw_error *err)
{
    const struct rw_node *where = rw_node_get(instance->node, "rollback_strategy");
    if (!where)
        where = instance->node;
    RW_AUTO_PLUGIN struct rw_plugin plugin = {0};
    if (rw_plugin_load(instance->plugin, NULL, &plugin, err) < 0)
        return rw_node_wrap(where, err);
    if (!rw_plugin_supports(&plugin, plan->runtime)) {
        RW_AUTO_FREE char *runtimes = rw_list_join(plugin.strategy.runtimes, " or ");
        return rw_node_fail(where, err, "'%s' needs container_runtime %s, not %s",
                            instance->rollback_strategy, runtimes, plan->runtime);
    }
    if ((plugin.strategy.flags & RW_STRATEGY_BY_RPC) && !instance->client->rollback_method)
        rw_node_warn(where, "%s has no call for '%s', so `run` will refuse the instance '%s'",
                     instance->client->name, instance->plugin, instance->id);
    return check_options(&plugin, instance, err);
}

static int check_strategies(const struct rw_plan *plan, struct rw_error *err)
{
    /* Loading a plugin runs its code, which a config must not be able to make `validate` do. */
    if (plan->plugin_dirs[0]) {
        rw_info("runner.plugin_dirs is set, so strategies are left for `run` to check");
        return 0;
    }
    for (size_t i = 0; i < plan->instance_count; i++)
        if (!rw_streq(plan->instances[i].plugin, "auto") &&
            check_strategy(plan, &plan->instances[i], err) < 0)
            return -1;
    return 0;
}

static enum rw_exit run(const struct rw_args *args, struct rw_error *err)
{
    RW_AUTO_PLAN struct rw_plan *plan = NULL;
    if (rw_cli_load_plan(args, &plan, err) < 0 || check_strategies(plan, err) < 0)
        return RW_EXIT_USAGE;
    if (rw_args_on(args, "print")) {
        RW_AUTO_FREE char *json = rw_plan_print(plan);
        puts(json);
        return RW_EXIT_OK;
    }
    printf("valid: %zu instance%s\n", plan->instance_count, plan->instance_count == 1 ? "" : "s");
    for (size_t i = 0; i < plan->instance_count; i++) {
        const struct rw_instance *instance = &plan->instances[i];
        printf("  %s: %s, %s, %s\n", instance->id, instance->client->name, plan->runtime,
               instance->plugin);
    }
    return RW_EXIT_OK;
}

static const struct rw_flag flags[] = {
    {.name = "print", .help = "Print the merged config as JSON, without its secrets"},
    RW_PLAN_FLAGS,
    {0},
};

const struct rw_command rw_cmd_validate = {
    .name = "validate",
    .summary = "Load and check a config, without running it.",
    .flags = flags,
    .needs_config = true,
    .run = run,
};
