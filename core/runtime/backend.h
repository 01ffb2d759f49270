/* What a runtime implements, and the state that all of them share. */
#pragma once

#include "core/base/child.h"
#include "core/base/status.h"
#include "core/runtime/client_log.h"
#include "core/runtime/pins.h"
#include "core/runtime/task.h"

struct rw_daemon;
struct rw_container;

/* Only `start` is required. */
struct rw_backend {
    struct rw_runtime_traits traits;
    enum rw_status (*open)(struct rw_runtime *runtime, struct rw_error *err);
    /* Makes the client's container without starting it. */
    int (*create)(struct rw_task *task, struct rw_error *err);
    enum rw_status (*check_launch)(const struct rw_launch *launch, struct rw_error *err);

    /* Sets `child` and the URLs, and calls rw_task_began. A client that ended before it could be
     * seen gets a pid of 0 and a descriptor that is readable. */
    int (*start)(struct rw_task *task, struct rw_error *err);
    /* Kills a client that began, and leaves `child` without pid and descriptor. Fills `how` unless
     * it is NULL, which may be quicker. */
    int (*stop)(struct rw_task *task, struct rw_task_exit *how, struct rw_error *err);
    /* Of a stopped client. */
    int (*remove)(struct rw_task *task, struct rw_error *err);
    /* Gives up all that the client still has; with `abandon`, in memory only. */
    void (*release)(struct rw_task *task, bool abandon);
    /* Moves new output to the log, where the client does not write there itself. An unfinished
     * line waits for its end, unless `is_last`. */
    int (*collect_output)(struct rw_task *task, bool is_last, struct rw_error *err);

    int (*checkpoint_check)(struct rw_runtime *runtime, const struct rw_checkpoint_request *request,
                            struct rw_error *err);
    int (*checkpoint)(struct rw_task *task, const struct rw_checkpoint_request *request,
                      struct rw_error *err);
    /* As `start`. */
    int (*restore)(struct rw_task *task, const struct rw_checkpoint_request *request,
                   struct rw_error *err);
};

extern const struct rw_backend rw_process_backend;
extern const struct rw_backend rw_external_backend;
extern const struct rw_backend rw_podman_backend;
extern const struct rw_backend rw_docker_backend;

struct rw_runtime {
    const struct rw_backend *backend;
    struct rw_undo *undo;
    struct rw_daemon *daemon; /* Only the container runtimes have one. */
    struct rw_pinned_task {
        char *key;
        struct rw_pins *pins;
    } * pinned;
    size_t pinned_count;
};

struct rw_task {
    struct rw_runtime *runtime;
    struct rw_launch launch;
    bool is_init;
    struct rw_pins *pins; /* The runtime owns them. */

    bool began; /* The task has started, and has not been stopped since. */
    bool died;
    uint64_t oom_kills_before;
    struct rw_task_exit exit;
    struct rw_child child;
    int dead_pidfd;
    rw_undo_id entry;
    char name[256];
    char id[72];
    char rpc_url[1024];
    char engine_url[1024];
    struct rw_client_log log;
    struct rw_held_limits held;
    bool held_known;
    struct rw_cgroup_dir found_cgroup;

    struct rw_own_cgroup own_cgroup; /* Only the process runtime uses this. */
    struct rw_container *container;  /* Only the container runtimes have one. */
};

/* A client that has ended is no error. */
void rw_task_signal(const struct rw_task *task, int signal);
/* Sets both URLs to the launch's ports at `address`. */
void rw_task_set_address(struct rw_task *task, const char *address);
/* Writes the START line, from `name` and `id`. From here on the client needs stopping. */
int rw_task_began(struct rw_task *task, struct rw_error *err);
