#include "core/host/undo/kinds.h"

#include "core/base/cancel.h"
#include "core/base/file.h"
#include "core/host/process_tree.h"
#include "core/host/sysfs.h"

#include <signal.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A process that was just killed may hold a mount or a cgroup for a moment longer. */
#define BUSY_PATIENCE_NS (2 * RW_SECOND)
/* No signal interrupts undoing, so a program that hangs must not hold it up for ever. */
#define COMMAND_PATIENCE_NS (600 * RW_SECOND)

static bool still_busy(int64_t deadline_ns)
{
    if (errno != EBUSY || rw_now_ns() > deadline_ns)
        return false;
    rw_sleep(5 * RW_MS, NULL);
    return true;
}

static int undo_remove(const char *const args[], struct rw_error *err)
{
    return rw_remove_tree(args[0], err);
}

static int undo_unmount(const char *const args[], struct rw_error *err)
{
    int64_t deadline = rw_deadline(BUSY_PATIENCE_NS);
    while (umount2(args[0], UMOUNT_NOFOLLOW) < 0) {
        if (errno == EINVAL || errno == ENOENT)
            return 0;
        if (still_busy(deadline))
            continue;
        if (errno == EBUSY && umount2(args[0], UMOUNT_NOFOLLOW | MNT_DETACH) == 0)
            return 0;
        return rw_fail_errno(err, "unmount %s", args[0]);
    }
    return 0;
}

static int undo_write(const char *const args[], struct rw_error *err)
{
    return rw_exists(args[0]) ? rw_file_set(args[0], args[1], err) : 0;
}

static int undo_rmdir(const char *const args[], struct rw_error *err)
{
    int64_t deadline = rw_deadline(BUSY_PATIENCE_NS);
    while (rmdir(args[0]) < 0 && errno != ENOENT)
        if (!still_busy(deadline))
            return rw_fail_errno(err, "remove %s", args[0]);
    return 0;
}

/* The directory is fixed, since `cleanup` may run the program from anywhere. */
static int undo_command(const char *const args[], struct rw_error *err)
{
    const struct rw_exec_options options = {.dir = "/", .timeout_ns = COMMAND_PATIENCE_NS};
    return rw_exec(args, &options, err);
}

static char *with_boot_id(intmax_t number)
{
    RW_AUTO_FREE char *boot = rw_sysfs_text("/proc/sys/kernel/random/boot_id");
    return rw_format("%jd@%.36s", number, boot ? boot : "");
}

char *rw_process_session_identity(int session)
{
    return with_boot_id(session);
}

char *rw_process_identity(int pid)
{
    uint64_t ticks = 0;
    return rw_process_start(pid, &ticks) ? with_boot_id((intmax_t)ticks) : NULL;
}

/* A wrapper script dies with us, and the client that it started lives on in its group. The group's
 * id is not given out again while it has members, and a later group would be in another session. */
static bool is_our_group(int pid, const char *leader, const char *session)
{
    RW_AUTO_FREE char *identity = rw_process_identity(pid);
    if (identity)
        return rw_streq(identity, leader);
    int member_of = rw_process_group_session(pid);
    RW_AUTO_FREE char *found = rw_process_session_identity(member_of);
    return member_of >= 0 && rw_streq(found, session);
}

static int undo_kill(const char *const args[], struct rw_error *err)
{
    uint64_t number = 0;
    if (!rw_parse_u64(rw_span_of(args[0]), 10, &number) || number < 2 || number > INT32_MAX)
        return rw_fail(err, EINVAL, "'%s' is not a process id", args[0]);
    int pid = (int)number;
    RW_AUTO_CLOSE int pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
    if (!is_our_group(pid, args[1], args[2]))
        return 0;
    kill(-pid, SIGKILL);
    syscall(SYS_pidfd_send_signal, pidfd, SIGKILL, NULL, 0);
    int64_t deadline = rw_deadline(30 * RW_SECOND);
    struct pollfd end = {.fd = pidfd, .events = POLLIN};
    while ((pidfd >= 0 && poll(&end, 1, 0) <= 0) || rw_process_group_lives(pid)) {
        if (rw_now_ns() > deadline)
            return rw_fail(err, ETIMEDOUT, "process %d does not end", pid);
        rw_sleep(2 * RW_MS, NULL);
    }
    return 0;
}

const struct rw_undo_kind rw_basic_undo_kinds[] = {
    {RW_UNDO_REMOVE, 1, undo_remove},
    {RW_UNDO_UNMOUNT, 1, undo_unmount},
    {RW_UNDO_WRITE, 2, undo_write},
    {RW_UNDO_RMDIR, 1, undo_rmdir},
    {RW_UNDO_KILL, 2, undo_kill},
    {RW_UNDO_COMMAND, 1, undo_command},
    {0},
};
