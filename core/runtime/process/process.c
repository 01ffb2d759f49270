/* The "process" runtime: the client is a child of ours, and writes straight to the log. */
#include "core/base/cancel.h"
#include "core/host/process_tree.h"
#include "core/host/undo/undoable.h"
#include "core/runtime/backend.h"
#include "core/runtime/seccomp.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#define GROUP_EXIT_TIMEOUT_NS (60 * RW_SECOND)

static const char *program_of(const struct rw_launch *launch)
{
    return launch->entrypoint && launch->entrypoint[0] ? launch->entrypoint[0] : launch->executable;
}

static enum rw_status check_launch(const struct rw_launch *launch, struct rw_error *err)
{
    const char *program = program_of(launch);
    if (!rw_has_text(program))
        return rw_refuse(err, "the process runtime needs an 'executable'");
    RW_AUTO_FREE char *path = rw_which(program);
    if (!path && strchr(program, '/'))
        return rw_fail(err, ENOENT, "%s is not an executable file", program);
    if (!path)
        return rw_fail(err, ENOENT,
                       "'%s' is not on PATH: install it, or set the instance's 'executable'",
                       program);
    return rw_cgroup_check(&launch->limits, err);
}

/* Runs in the child, so that the limits hold from the client's first instruction. */
static int enter_limits(void *context)
{
    const struct rw_task *task = context;
    for (size_t i = 0; i < task->own_cgroup.procs_files.count; i++) {
        int fd = open(task->own_cgroup.procs_files.items[i], O_WRONLY | O_CLOEXEC);
        if (fd < 0 || write(fd, "0", 1) < 0)
            return -1;
    }
    if (task->launch.denies_io_uring && rw_seccomp_deny_io_uring() < 0)
        return -1;
    return task->launch.limits.cpuset ? rw_cpuset_bind(task->launch.limits.cpuset) : 0;
}

static int start(struct rw_task *task, struct rw_error *err)
{
    const struct rw_launch *launch = &task->launch;
    struct rw_undo *undo = task->runtime->undo;
    if (check_launch(launch, err) < 0)
        return -1;
    RW_AUTO_STRV struct rw_strv argv = {0};
    rw_strv_add_all(&argv,
                    launch->entrypoint[0] ? launch->entrypoint : RW_ARGV(launch->executable));
    rw_strv_add_all(&argv, launch->command);
    const struct rw_spawn_options options = {
        .env = launch->env,
        .stdout_fd = task->log.fd,
        .stderr_fd = task->log.fd,
        .outlives_us = launch->outlives_us,
        .prepare = enter_limits,
        .context = task,
    };

    rw_task_set_address(task, "127.0.0.1");
    if (rw_task_began(task, err) < 0 ||
        rw_cgroup_make(undo, &launch->limits, &task->own_cgroup, err) < 0)
        return -1;
    if (rw_undo_spawn(undo, rw_strv_view(&argv), &options, &task->child, &task->entry, err) < 0) {
        task->child = (struct rw_child){.pidfd = -1};
        if (launch->denies_io_uring && err && (err->code == EINVAL || err->code == ENOSYS))
            rw_error_append(err, "; on a kernel without seccomp filters, set 'io_uring: allow'");
        return launch->limits.cpuset ? rw_wrap(err, "on CPUs %s", launch->limits.cpuset) : -1;
    }
    return 0;
}

static int stop(struct rw_task *task, struct rw_task_exit *how, struct rw_error *err)
{
    int group = task->child.pid;
    int code = group ? rw_child_stop(&task->child, 0) : -1;
    /* Behind a wrapper the real client is no child of ours, and holds its ports and locks until
     * the kernel has freed its memory. */
    int64_t deadline = rw_deadline(GROUP_EXIT_TIMEOUT_NS);
    while (group && rw_process_group_lives(group)) {
        if (rw_now_ns() > deadline)
            return rw_fail(err, ETIMEDOUT, "process group %d does not end", group);
        kill(-group, SIGKILL);
        (void)rw_sleep(2 * RW_MS, NULL);
    }

    if (how)
        how->code = code;
    if (task->entry)
        rw_undo_forget(task->runtime->undo, &task->entry);
    return rw_cgroup_remove(task->runtime->undo, &task->own_cgroup, err);
}

static void release(struct rw_task *task, bool abandon)
{
    (void)abandon;
    rw_strv_free(&task->own_cgroup.procs_files);
}

const struct rw_backend rw_process_backend = {
    .traits = {.name = "process", .owns_client = true},
    .check_launch = check_launch,
    .start = start,
    .stop = stop,
    .release = release,
};
