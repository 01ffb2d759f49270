/* What a runtime can do, and what it is asked to run. */
#pragma once

#include "core/host/cgroup.h"

struct rw_runtime_traits {
    const char *name;
    /* Clients come from images and see `mounts`; otherwise they see the host's own paths. */
    bool containers;
    /* We start and stop the client. Otherwise `start` does nothing, and `stop` fails. */
    bool owns_client;
    bool checkpoints;
};

struct rw_bind_mount {
    const char *source; /* This is an absolute path on the host. */
    const char *target;
    bool read_only;
};

/* What to run. Lists end in NULL, or are NULL. */
struct rw_launch {
    /* Of the first container. Later ones add "-<n>", or "-restore-<n>" if made from an archive. */
    const char *name;
    const char *image;      /* Only a container has an image. */
    const char *executable; /* A process runs this path, or this name on PATH. */
    /* Replaces the image's entry point. For a process it replaces `executable`. */
    const char *const *entrypoint;
    const char *const *command;
    const char *const *env;             /* Each is "NAME=value". */
    const char *const *labels;          /* Each is "name=value". Only a container has labels. */
    const char *const *capabilities;    /* A container also gets these, such as "CAP_SYS_NICE". */
    const struct rw_bind_mount *mounts; /* Only a container has mounts. */
    size_t mount_count;
    const char *network; /* Containers join this bridge. It is made if missing, and stays. */
    /* Where `command` makes the client listen: on its container's address, or on loopback. */
    uint16_t rpc_port;
    uint16_t engine_port;
    const char *rpc_url; /* Only an external client is given its two URLs. */
    const char *engine_url;
    struct rw_limits limits;
    bool denies_io_uring;  /* The client runs under the filter of seccomp.h. */
    const char *files_dir; /* With `denies_io_uring`, the runtime may write its profile here. */

    /* container.log. Each start is appended between #CONTAINER:START and #CONTAINER:END lines. */
    const char *log_path;
    const char *genesis_group; /* If set, the START line names this group. */
    /* If set, drained lines are also printed to stdout, under this instance id. */
    const char *mirror_as;
    /* Is not killed when we die, so that `rw_task_abandon` can leave it running. */
    bool outlives_us;
};
