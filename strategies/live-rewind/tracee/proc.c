/* Reading /proc. */
#include "live-rewind/tracee/proc.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/uio.h>

char *proc_read(struct live *lr, const char *format, ...)
{
    char name[128];
    va_list args;
    va_start(args, format);
    (void)vsnprintf(name, sizeof name, format, args);
    va_end(args);

    LR_AUTO_FD int fd = openat(lr->proc_fd, name, O_RDONLY | O_CLOEXEC);
    char *text = NULL;
    for (size_t size = 0, room = 0; fd >= 0;) {
        if (room - size < LR_PAGE) {
            room = room * 2 + 2 * LR_PAGE;
            char *grown = realloc(text, room + 1);
            if (!grown)
                break;
            text = grown;
        }
        ssize_t got = read(fd, text + size, room - size);
        if (got < 0)
            break;
        size += (size_t)got;
        text[size] = '\0';
        if (got == 0)
            return text;
    }
    lr_report_errno(lr, "reading '%s' in /proc/%d", name, lr->pid);
    free(text);
    return NULL;
}

int proc_link(struct live *lr, const char *name, char target[PATH_MAX])
{
    ssize_t size = readlinkat(lr->proc_fd, name, target, PATH_MAX - 1);
    if (size < 0)
        return lr_errno(lr, "reading /proc/%d/%s", lr->pid, name);
    target[size] = '\0';
    return 0;
}

static int compare_numbers(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

int proc_list(struct live *lr, const char *directory, lr_numbers *numbers)
{
    LR_AUTO_FD int fd = openat(lr->proc_fd, directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    _Alignas(struct dirent64) char entries[16384];
    ssize_t size = -1;
    numbers->count = 0;
    while (fd >= 0 && (size = getdents64(fd, entries, sizeof entries)) > 0) {
        for (ssize_t at = 0; at < size;) {
            const struct dirent64 *entry = (const void *)(entries + at);
            if (entry->d_name[0] != '.')
                lr_push(numbers, (int)strtol(entry->d_name, NULL, 10));
            at += entry->d_reclen;
        }
    }
    if (size < 0)
        return lr_errno(lr, "listing /proc/%d/%s", lr->pid, directory);
    if (numbers->count)
        qsort(numbers->at, numbers->count, sizeof(int), compare_numbers);
    return lr_check_pushes(lr);
}

const char *proc_next_line(const char *line)
{
    const char *end = strchrnul(line, '\n');
    return *end ? end + 1 : end;
}

const char *proc_field(const char *text, const char *key)
{
    for (const char *line = text; *line; line = proc_next_line(line))
        if (lr_starts_with(line, key))
            return line + strlen(key) + strspn(line + strlen(key), " \t");
    return NULL;
}

uint64_t proc_number(const char *text, const char *key, int base)
{
    const char *value = proc_field(text, key);
    return value ? strtoull(value, NULL, base) : 0;
}

char *proc_lines(struct live *lr, const char *text, const char *prefix)
{
    char *lines = lr_alloc(lr, strlen(text) + 1);
    char *end = lines;
    for (const char *line = text; lines && *line; line = proc_next_line(line))
        if (lr_starts_with(line, prefix))
            end = mempcpy(end, line, (size_t)(proc_next_line(line) - line));
    return lines;
}

uint64_t proc_labelled(const char *line, const char *label, int base)
{
    const char *found = memmem(line, (size_t)(proc_next_line(line) - line), label, strlen(label));
    return found ? strtoull(found + strlen(label), NULL, base) : 0;
}

pid_t proc_own_tid(struct live *lr, pid_t tid)
{
    LR_AUTO char *status = proc_read(lr, "task/%d/status", tid);
    if (!status)
        return -1;
    const char *ids = proc_field(status, "NSpid:");
    for (char *end = NULL; ids && *ids != '\n' && end != ids; ids = end + strspn(end, " \t"))
        tid = (pid_t)strtol(ids, &end, 10);
    return tid;
}

uint64_t proc_stat_field(const char *stat, enum proc_stat_field wanted)
{
    const char *field = stat ? strrchr(stat, ')') : NULL;
    for (int number = PROC_STAT_NAME; field && number < (int)wanted; number++)
        field = strchr(field + 1, ' ');
    return field ? strtoull(field, NULL, 10) : 0;
}

uint64_t proc_page_faults(struct live *lr)
{
    LR_AUTO char *stat = proc_read(lr, "stat");
    return proc_stat_field(stat, PROC_STAT_MINOR_FAULTS);
}

bool proc_has_capability(struct live *lr, int capability)
{
    LR_AUTO char *status = proc_read(lr, "status");
    return status && (proc_number(status, "CapEff:", 16) >> capability & 1);
}

/* process_vm_readv copies once where /proc/PID/mem copies twice, but it heeds protections. */
static int transfer(struct live *lr, uint64_t address, char *bytes, size_t size, bool writing)
{
    struct iovec ours = {bytes, size};
    struct iovec theirs = {lr_pointer(address), size};
    ssize_t moved =
        (writing ? process_vm_writev : process_vm_readv)(lr->pid, &ours, 1, &theirs, 1, 0);
    for (size_t done = moved > 0 ? (size_t)moved : 0; done < size; done += (size_t)moved) {
        off_t at = (off_t)(address + done);
        moved = writing ? pwrite(lr->mem_fd, bytes + done, size - done, at)
                        : pread(lr->mem_fd, bytes + done, size - done, at);
        if (moved == 0)
            errno = ESRCH;
        if (moved <= 0)
            return -1;
    }
    return 0;
}

int proc_peek(struct live *lr, uint64_t address, void *bytes, size_t size)
{
    return transfer(lr, address, bytes, size, false);
}

int proc_poke(struct live *lr, uint64_t address, const void *bytes, size_t size)
{
    return transfer(lr, address, (char *)bytes, size, true);
}

int proc_open_path(struct live *lr, const char *path)
{
    LR_AUTO_FD int root = openat(lr->proc_fd, "root", O_PATH | O_DIRECTORY | O_CLOEXEC);
    return root < 0 ? -1 : lr_open_below(root, path, O_PATH, RESOLVE_IN_ROOT);
}

int proc_take_fd(struct live *lr, int number)
{
    int fd = (int)syscall(SYS_pidfd_getfd, lr->pidfd, number, 0);
    return fd < 0 ? lr_errno(lr, "copying the client's descriptor %d", number) : fd;
}

bool proc_is_standard_stream(struct live *lr, const struct stat *status)
{
    static const char *const streams[] = {"fd/0", "fd/1", "fd/2"};
    struct stat stream;
    for (size_t i = 0; i < LR_COUNT(streams); i++)
        if (fstatat(lr->proc_fd, streams[i], &stream, 0) == 0 && stream.st_dev == status->st_dev &&
            stream.st_ino == status->st_ino)
            return true;
    return false;
}

int proc_reopen(int fd, int flags)
{
    char path[40];
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    return open(path, flags | O_CLOEXEC);
}

/* The only child of a process that has one thread and no socket of its own; else 0. */
static pid_t wrapped_child(struct live *lr)
{
    LR_AUTO lr_numbers numbers = {0};
    if (proc_list(lr, "task", &numbers) < 0 || numbers.count != 1)
        return 0;
    LR_AUTO char *children = proc_read(lr, "task/%d/children", lr->pid);
    char *rest = NULL;
    pid_t child = children ? (pid_t)strtol(children, &rest, 10) : 0;
    if (!child || strtol(rest, NULL, 10) || proc_list(lr, "fd", &numbers) < 0)
        return 0;
    lr_each (number, &numbers) {
        char name[32];
        char target[PATH_MAX];
        (void)snprintf(name, sizeof name, "fd/%d", *number);
        if (*number > 2 && proc_link(lr, name, target) == 0 && lr_starts_with(target, "socket:"))
            return 0;
    }
    return child;
}

int proc_open(struct live *lr, pid_t pid)
{
    if (pid <= 1)
        return lr_fail(lr, ESRCH, "the client is not running");
    for (; pid; pid = wrapped_child(lr)) {
        char path[32];
        (void)snprintf(path, sizeof path, "/proc/%d", pid);
        lr_close(&lr->proc_fd);
        lr->pid = pid;
        lr->proc_fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (lr->proc_fd < 0)
            return lr_errno(lr, "opening %s", path);
    }
    lr->pidfd = (int)syscall(SYS_pidfd_open, lr->pid, 0);
    if (lr->pidfd < 0)
        return lr_errno(lr, "opening process %d", lr->pid);
    lr->mem_fd = openat(lr->proc_fd, "mem", O_RDWR | O_CLOEXEC);
    lr->pagemap_fd = openat(lr->proc_fd, "pagemap", O_RDONLY | O_CLOEXEC);
    if (lr->mem_fd < 0 || lr->pagemap_fd < 0)
        return lr_errno(lr, "opening the memory of process %d", lr->pid);
    lr->own_pid = proc_own_tid(lr, lr->pid);
    return lr->own_pid < 0 ? -1 : 0;
}

void proc_close(struct live *lr)
{
    lr_close(&lr->fanotify_fd);
    lr_close(&lr->uffd);
    lr_close(&lr->pagemap_fd);
    lr_close(&lr->mem_fd);
    lr_close(&lr->pidfd);
    lr_close(&lr->proc_fd);
}
