#include "core/run/profile/collect.h"

#include "core/base/file.h"
#include "core/base/log.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_DEPTH 8

static int copy_file(const char *source, off_t size, const char *target, struct rw_error *err)
{
    RW_AUTO_FREE char *parent = rw_path_dir(target);
    RW_AUTO_NEW_FILE struct rw_new_file file = {0};
    if (rw_make_dirs(parent, err) < 0 || rw_new_file_open(&file, target, err) < 0)
        return -1;
    RW_AUTO_CLOSE int fd = open(source, O_RDONLY | O_CLOEXEC);
    for (off_t at = 0; at < size;) {
        ssize_t sent = fd < 0 ? -1 : sendfile(file.fd, fd, &at, (size_t)(size - at));
        if (sent == 0)
            break;
        if (sent < 0 && errno != EINTR)
            return rw_fail(err, errno, "copying a profile to %s: %s", target, strerror(errno));
    }
    return rw_new_file_commit(&file, err);
}

static int take(const char *dir, const char *name, const char *target, int levels, size_t *count,
                struct rw_error *err);

static int take_all(const char *dir, const char *target_dir, int levels, size_t *count,
                    struct rw_error *err)
{
    RW_AUTO_STRV struct rw_strv names = {0};
    if (rw_list_dir(dir, &names, err) < 0)
        return -1;
    for (size_t i = 0; i < names.count; i++) {
        RW_AUTO_FREE char *target = rw_path_join(target_dir, names.items[i]);
        if (take(dir, names.items[i], target, levels, count, err) < 0)
            return -1;
    }
    return 0;
}

static int take(const char *dir, const char *name, const char *target, int levels, size_t *count,
                struct rw_error *err)
{
    RW_AUTO_FREE char *path = rw_path_join(dir, name);
    /* O_PATH opens no device or FIFO, and pins the entry that is then judged. */
    RW_AUTO_CLOSE int fd = open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return errno == ENOENT ? 0 : rw_fail(err, errno, "opening %s: %s", path, strerror(errno));
    RW_AUTO_FREE char *pinned = rw_path_of_fd(fd);
    if (S_ISDIR(status.st_mode) && levels > 0) {
        if (take_all(pinned, target, levels - 1, count, err) < 0)
            return -1;
    } else if (!S_ISREG(status.st_mode)) {
        RW_AUTO_FREE char *shown = rw_excerpt(rw_span_of(name), 200);
        rw_warn("'%s' among the profiles is no plain file, and is left out", shown);
    } else if (status.st_size > 0) {
        if (copy_file(pinned, status.st_size, target, err) < 0)
            return -1;
        ++*count;
    }
    (void)remove(path);
    return 0;
}

/* A client outside a container can replace the directory itself. Returns its descriptor. */
static int pin_dir(const char *dir, struct rw_error *err)
{
    int fd = open(dir, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    return fd < 0 ? rw_fail_errno(err, "opening the profiles' directory, %s", dir) : fd;
}

int rw_collect_file(const char *dir, const char *name, const char *target, size_t *count,
                    struct rw_error *err)
{
    RW_AUTO_CLOSE int fd = pin_dir(dir, err);
    RW_AUTO_FREE char *pinned = rw_path_of_fd(fd);
    return fd < 0 ? -1 : take(pinned, name, target, 0, count, err);
}

int rw_collect_tree(const char *dir, const char *target_dir, size_t *count, struct rw_error *err)
{
    RW_AUTO_CLOSE int fd = pin_dir(dir, err);
    RW_AUTO_FREE char *pinned = rw_path_of_fd(fd);
    return fd < 0 ? -1 : take_all(pinned, target_dir, MAX_DEPTH, count, err);
}
