#include "core/run/plugin_host/plugin_host.h"

#include "core/base/cancel.h"
#include "core/run/plugin_host/services.h"

#define SILENT_FAILURE "the plugin failed without saying why"

struct rw_plugin_host {
    struct rw_run run;
    void *self; /* The plugin's own state. */
    bool is_open;
    struct rw_phase_timer preflight_timer; /* It stands in while there is no client. */
};

struct rw_plugin_host *rw_plugin_host_new(const struct rw_plugin_host_spec *spec)
{
    struct rw_plugin_host *host = rw_alloc(1, sizeof *host);
    host->run.spec = *spec;
    host->run.strategy = &spec->client_spec->reset->plugin.strategy;
    host->run.timer = spec->client ? rw_client_timer(spec->client) : &host->preflight_timer;
    return host;
}

void rw_plugin_host_free(struct rw_plugin_host *host)
{
    rw_plugin_host_close(host, NULL);
    rw_phase_timer_free(&host->preflight_timer);
    free(host->run.entries);
    free(host->run.rpc_result);
    free(host->run.exec_output);
    free(host);
}

int rw_plugin_host_call(struct rw_plugin_host *host, int (*callback)(void *, struct rw_error *),
                        const char *phase, struct rw_error *err)
{
    if (!callback)
        return 0;
    RW_PHASE(host->run.timer, phase);
    rw_error_set(err, EIO, SILENT_FAILURE);
    int result = callback(host->self, err);
    if (result == 0)
        rw_error_set(err, 0, "%s", "");
    return result;
}

/* The interface for plugins has no way but the error's code to say what is to blame. */
static enum rw_status status_of_plugin(const struct rw_error *failure)
{
    int code = failure ? failure->code : 0;
    return code == EINVAL ? RW_REFUSED : code == EPERM || code == EACCES ? RW_DENIED : RW_FAILED;
}

enum rw_status rw_plugin_host_open(struct rw_plugin_host *host, struct rw_error *err)
{
    const struct rw_strategy *strategy = host->run.strategy;
    rw_error_set(err, EIO, SILENT_FAILURE);
    host->is_open = strategy->open(&rw_services, &host->run, &host->self, err) == 0;
    if (!host->is_open || rw_plugin_host_call(host, strategy->preflight, "capture", err) != 0)
        return rw_wrap_as(status_of_plugin(err), err, "%s", strategy->name);
    return 0;
}

int rw_plugin_host_close(struct rw_plugin_host *host, struct rw_error *err)
{
    struct rw_run *run = &host->run;
    if (host->is_open && run->strategy->close) {
        RW_PHASE(run->timer, "close");
        rw_cancel_hold();
        run->strategy->close(host->self);
        rw_cancel_release();
    }
    host->is_open = false;
    int result = 0;
    for (; run->entry_count; run->entry_count--) {
        rw_undo_id *entry = &run->entries[run->entry_count - 1];
        if (rw_undo_run(run->spec.client_spec->context->undo, entry, result ? NULL : err) < 0)
            result = -1;
    }
    return result;
}

const char *const *rw_plugin_host_capabilities(const struct rw_plugin_host *host)
{
    const struct rw_strategy *strategy = host->run.strategy;
    return strategy->client_capabilities ? strategy->client_capabilities(host->self) : NULL;
}

bool rw_plugin_host_has_committed(const struct rw_plugin_host *host)
{
    return host->run.has_committed;
}

void rw_plugin_host_set_test(struct rw_plugin_host *host, const char *name)
{
    host->run.test = name;
}
