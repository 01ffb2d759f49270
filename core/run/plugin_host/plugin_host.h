/* Calls a plugin, and serves what it asks for. It acts on the client and its data directory, and
 * knows nothing of the code that decides when the plugin is called. */
#pragma once

#include "core/run/client/client.h"

struct rw_plugin_host_spec {
    const struct rw_client_spec *client_spec;
    struct rw_client *client;        /* It is NULL during preflight. */
    const struct rw_block *baseline; /* The plugin sees this block as it is when it asks. */
    /* This runs each time that the plugin has booted the client. */
    int (*after_boot)(void *context, struct rw_error *err);
    void *context;
};

struct rw_plugin_host;
struct rw_plugin_host *rw_plugin_host_new(const struct rw_plugin_host_spec *spec) RW_RETURNS_NEW;
/* Closes the plugin if it is open. */
void rw_plugin_host_free(struct rw_plugin_host *host);

/* Calls `open` and `preflight`. */
enum rw_status rw_plugin_host_open(struct rw_plugin_host *host, struct rw_error *err);
/* Calls `close` if the plugin is open, and undoes the plugin's entries in the journal. */
int rw_plugin_host_close(struct rw_plugin_host *host, struct rw_error *err);
/* Runs a callback, which may be NULL, as the phase `phase`, and returns what it returns. */
int rw_plugin_host_call(struct rw_plugin_host *host, int (*callback)(void *, struct rw_error *),
                        const char *phase, struct rw_error *err);

/* What the open plugin wants for the client's container, or NULL. */
const char *const *rw_plugin_host_capabilities(const struct rw_plugin_host *host);
/* Whether the plugin has ever made a baseline of the data directory. */
bool rw_plugin_host_has_committed(const struct rw_plugin_host *host);
/* Sets the fact "test" to a borrowed name, or to NULL. */
void rw_plugin_host_set_test(struct rw_plugin_host *host, const char *name);
