/* Gives each test a new client, started on the data directory as the pre-run steps left it. */
#include "common/handle.h"

#include <errno.h>
#include <stdlib.h>

/* A client keeps its newest state in memory, and writes it out only when asked to end. */
static int capture(void *self, struct rw_error *err)
{
    const struct handle *plugin = self;
    const struct rw_host *host = plugin->host;
    if (host->client_stop(plugin->run, host->option_number(plugin->run, "stop_timeout"), err) < 0)
        return -1;
    return host->datadir_commit(plugin->run, err);
}

static int rollback(void *self, struct rw_error *err)
{
    const struct handle *plugin = self;
    const struct rw_host *host = plugin->host;
    if (host->client_remove(plugin->run, err) < 0 || host->datadir_rollback(plugin->run, err) < 0)
        return -1;
    return host->client_start(plugin->run, err);
}

const struct rw_strategy *rw_strategy_entry(void)
{
    static const char *const runtimes[] = {"process", "podman", "docker", NULL};
    static const struct rw_strategy_option options[] = {
        {.key = "stop_timeout",
         .type = RW_VALUE_DURATION,
         .fallback = "5m",
         .help = "How long the client may take to save its state, once, before the first test."},
        {0},
    };
    static const struct rw_strategy strategy = {
        .struct_size = sizeof strategy,
        .abi_major = RW_ABI_MAJOR,
        .name = "container-recreate",
        .summary = "Starts a new client on a rolled-back data directory",
        .flags = RW_STRATEGY_FORGETS_BLOCKS | RW_STRATEGY_RESETS_DISK,
        .caches = RW_CACHES_COLD,
        .rank = 20,
        .runtimes = runtimes,
        .options = options,
        .open = handle_open,
        .capture = capture,
        .rollback = rollback,
        .close = free,
    };
    return &strategy;
}
