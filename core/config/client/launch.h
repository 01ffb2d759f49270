/* These functions build the command, environment, files and genesis that start a client. */
#pragma once

#include "core/config/plan.h"

/* These are paths and ports as the client sees them. Each is a placeholder, such as {datadir}, in a
 * definition's arguments and in an instance's `entrypoint`, `command` and `extra_args`. */
struct rw_places {
    const char *datadir;
    const char *jwt;
    const char *genesis; /* This is NULL for a client without a genesis. */
    const char *files;   /* This directory holds the client's own files. */
    const char *listen;
    int rpc_port, engine_port, metrics_port;
    int spare_port;       /* This port takes one more listener that cannot be switched off. */
    const char *profiles; /* This is NULL without a profiler. */
    bool is_process;      /* The definition's `process` section applies. */
};

/* Returns the fixed places in a container. The datadir is mounted at `instance->data_mount`. */
struct rw_places rw_launch_container_places(const struct rw_instance *instance, bool has_genesis);

/* These append to `argv`. The command is the arguments alone, without entry point or executable. */
void rw_launch_command(const struct rw_instance *instance, const struct rw_places *places,
                       struct rw_strv *argv);
void rw_launch_entrypoint(const struct rw_instance *instance, const struct rw_places *places,
                          struct rw_strv *argv);
/* Whether an item of `drop_args` removes any of the instance's default arguments. */
bool rw_launch_drops_any(const struct rw_instance *instance, bool is_process, const char *item);
/* Returns whether the init step is due on a fresh data directory; only then it has arguments. */
bool rw_launch_init_command(const struct rw_instance *instance, const struct rw_places *places,
                            struct rw_strv *argv);

/* Appends "NAME=value" entries, sorted by name. */
void rw_launch_environment(const struct rw_instance *instance, bool for_criu, struct rw_strv *env);

/* Writes the client's own files into the host directory `dir`, and appends their names. The client
 * expects each at <places->files>/<name>. */
int rw_launch_files(const struct rw_instance *instance, const struct rw_places *places,
                    const char *dir, struct rw_strv *names, struct rw_error *err);

/* Appends `content` with the patch applied; false, with nothing appended, if it does not apply. */
bool rw_launch_patch(const struct rw_client_patch *patch, struct rw_span content,
                     struct rw_buf *out);

/* Appends the genesis with the instance's overrides applied. All else stays byte for byte. */
int rw_launch_genesis(const struct rw_instance *instance, struct rw_span genesis,
                      struct rw_buf *out, struct rw_error *err);

/* Adds "NAME=value", in place of an earlier one. */
void rw_launch_set_variable(struct rw_strv *env, const char *name, const char *value);
