/* How an instance will be reset: the plugin and the datadir method that preflight has chosen. */
#pragma once

#include "core/config/plan.h"
#include "core/datadir/datadir.h"
#include "plugins/loader.h"
#include "plugins/options.h"

struct rw_reset_plan {
    struct rw_plugin plugin;
    struct rw_plugin_options options;
    const char *const *capabilities; /* The plugin wants these for the container. May be NULL. */
    const char *keep;  /* Before preflight, a resumed run names here the plugin that `auto` took. */
    const char *after; /* Before preflight: `auto` takes only a plugin that ranks below this one. */
    char *why;         /* Why `auto` took the plugin. It is NULL if the config names the plugin. */
    struct rw_datadir_spec datadir_spec; /* Its method is never "auto". */
    struct rw_resolved_method datadir;   /* Its method is NULL for an external client. */
};

/* Whether the strategy's reset makes the instance's client forget the blocks of a test. */
static inline bool rw_strategy_forgets(const struct rw_strategy *strategy,
                                       const struct rw_instance *instance)
{
    return strategy->flags & RW_STRATEGY_FORGETS_BLOCKS ||
           (strategy->flags & RW_STRATEGY_BY_RPC && instance->client->rollback_forgets);
}

/* Whether the client's data is the user's own, and keeps whatever the run does to it. */
static inline bool rw_reset_plan_keeps_data(const struct rw_reset_plan *reset)
{
    return !reset->datadir.method ||
           rw_datadir_traits(reset->datadir.method)->claim == RW_CLAIMS_SOURCE;
}

/* Whether the run must put the head of such data back when it ends. */
static inline bool rw_reset_plan_hands_back(const struct rw_reset_plan *reset)
{
    return rw_reset_plan_keeps_data(reset) &&
           !(reset->plugin.strategy.flags & RW_STRATEGY_NO_RESET);
}
