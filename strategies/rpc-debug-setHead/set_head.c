/* Moves the chain's head back with the client's own call, such as geth's debug_setHead. */
#include <rewind/plugin.h>

#include <errno.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct set_head {
    const struct rw_host *host;
    struct rw_run *run;
    const char *method;
    char *params;
};

static int open_plugin(const struct rw_host *host, struct rw_run *run, void **self,
                       struct rw_error *err)
{
    struct set_head *plugin = malloc(sizeof *plugin);
    if (!plugin)
        return host->fail(err, ENOMEM, "out of memory");
    *plugin = (struct set_head){host, run, host->fact(run, "rollback_method"), NULL};
    *self = plugin;
    return 0;
}

static int preflight(void *self, struct rw_error *err)
{
    const struct set_head *plugin = self;
    const struct rw_host *host = plugin->host;
    if (plugin->method && *plugin->method)
        return 0;
    const char *advice = strcmp(host->fact(plugin->run, "runtime"), "external") == 0
                             ? "let rewind-bench start the client, with rollback_strategy"
                             : "use rollback_strategy";
    return host->fail(err, ENOTSUP, "%s has no call that moves its head back; %s: %s",
                      host->fact(plugin->run, "client"), advice, "container-recreate");
}

static int capture(void *self, struct rw_error *err)
{
    struct set_head *plugin = self;
    const struct rw_host *host = plugin->host;
    const struct rw_head *target = host->baseline(plugin->run);
    const char *form = host->fact(plugin->run, "rollback_param");
    char block[96];
    if (!form || strcmp(form, "hex-number") == 0)
        (void)snprintf(block, sizeof block, "\"0x%" PRIx64 "\"", target->number);
    else if (strcmp(form, "number") == 0)
        (void)snprintf(block, sizeof block, "%" PRIu64, target->number);
    else if (strcmp(form, "hash") == 0)
        (void)snprintf(block, sizeof block, "\"%s\"", target->hash);
    else
        return host->fail(err, EINVAL, "unknown kind of rollback parameter '%s'", form);

    /* The block takes the first place in the array of the further parameters. */
    const char *extra = host->fact(plugin->run, "rollback_extra_params");
    char *params = NULL;
    if (asprintf(&params, "[%s%s%s", block, extra ? "," : "", extra ? extra + 1 : "]") < 0)
        return host->fail(err, ENOMEM, "out of memory");
    free(plugin->params);
    plugin->params = params;
    return 0;
}

static int move_head(const struct set_head *plugin, struct rw_error *err)
{
    const struct rw_host *host = plugin->host;
    const char *result = NULL;
    if (host->rpc(plugin->run, RW_PORT_RPC, plugin->method, plugin->params, &result, err) < 0)
        return -1;
    if (result && strcmp(result, "false") == 0)
        return host->fail(err, EREMOTEIO, "the client answered false to %s %s", plugin->method,
                          plugin->params);
    return 0;
}

static int rollback(void *self, struct rw_error *err)
{
    const struct set_head *plugin = self;
    const struct rw_host *host = plugin->host;

    /* geth takes a call for its current head as an error. */
    struct rw_head head;
    if (host->head(plugin->run, &head, err) < 0)
        return -1;
    if (strcmp(head.hash, host->baseline(plugin->run)->hash) == 0)
        return 0;

    /* An older version of the client may not know the pause, and need none. */
    host->phase(plugin->run, "set_head");
    const char *pause = host->fact(plugin->run, "rollback_pause");
    const char *resume = host->fact(plugin->run, "rollback_resume");
    bool is_paused = pause && host->rpc(plugin->run, RW_PORT_RPC, pause, "[]", NULL, NULL) == 0;
    int result = move_head(plugin, err);
    if (is_paused &&
        host->rpc(plugin->run, RW_PORT_RPC, resume, "[]", NULL, result < 0 ? NULL : err) < 0)
        return -1;
    return result;
}

static void close_plugin(void *self)
{
    struct set_head *plugin = self;
    free(plugin->params);
    free(plugin);
}

const struct rw_strategy *rw_strategy_entry(void)
{
    static const struct rw_strategy strategy = {
        .struct_size = sizeof strategy,
        .abi_major = RW_ABI_MAJOR,
        .name = "rpc-debug-setHead",
        .summary = "Moves the chain's head back with the client's own call",
        .flags = RW_STRATEGY_BY_RPC,
        .caches = RW_CACHES_WARM,
        .rank = 10,
        .open = open_plugin,
        .capture = capture,
        .rollback = rollback,
        .close = close_plugin,
        .preflight = preflight,
    };
    return &strategy;
}
