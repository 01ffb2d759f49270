/* What a client is started with: its files, mounts, command and limits. */
#pragma once

#include "core/config/client/launch.h"
#include "core/run/client/limits.h"
#include "core/run/profile/profile.h"

struct rw_launch_setup {
    char *dir;      /* It is private, and holds the JWT secret, the genesis and other files. */
    char *work_dir; /* The plugin may use it. */
    char *genesis;  /* The genesis came from this local file. It is NULL if there is none. */
    const char *jwt_file;
    struct rw_places places;
    struct rw_strv entrypoint, command, env, labels;
    struct rw_bind_mount *mounts;
    size_t mount_count;
    struct rw_host_limits limits;
    struct rw_profile profile;
    struct rw_arena *arena; /* It holds the texts that the other fields point to. */
    struct rw_launch launch;
};

/* `datadir` is its path on the host, or NULL for an external client. What it makes on the host is
 * left to the undo journal. */
int rw_launch_setup_make(struct rw_launch_setup *setup, const struct rw_client_spec *spec,
                         const char *datadir, struct rw_error *err);
/* Runs the client's init step, if one is due, and says whether it did. */
int rw_launch_setup_init(const struct rw_launch_setup *setup, const struct rw_client_spec *spec,
                         bool *ran, struct rw_error *err);
void rw_launch_setup_free(struct rw_launch_setup *setup);

/* For preflight: whether the runtime could start this instance. `datadir_method` is NULL until it
 * is chosen. */
enum rw_status rw_launch_setup_check(const struct rw_context *context,
                                     const struct rw_instance *instance, const char *datadir_method,
                                     struct rw_error *err);
/* The secret of a user's own client reaches the disk only when a plugin asks for its file. */
int rw_launch_setup_write_jwt(const struct rw_launch_setup *setup,
                              const struct rw_client_spec *spec, struct rw_error *err);
