/* The part of file.h that works on directories. */
#include "core/base/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int rw_make_dirs(const char *path, struct rw_error *err)
{
    int made = mkdir(path, 0755);
    if (made < 0 && errno == ENOENT && *path && !rw_streq(path, ".")) {
        RW_AUTO_FREE char *parent = rw_path_dir(path);
        if (rw_make_dirs(parent, err) < 0)
            return -1;
        made = mkdir(path, 0755);
    }
    if (made == 0)
        return 0;
    int code = errno;
    if (rw_is_dir(path))
        return 0;
    errno = code;
    return rw_fail_errno(err, "create the directory %s", path);
}

int rw_make_dirs_below(const char *root, const char *path, struct rw_error *err)
{
    for (const char *end = path + strlen(root); *end;) {
        end = strchrnul(end + 1, '/');
        RW_AUTO_FREE char *part = rw_strndup(path, (size_t)(end - path));
        if (mkdir(part, 0755) == 0)
            continue;
        struct stat status;
        if (errno != EEXIST || lstat(part, &status) < 0)
            return rw_fail_errno(err, "create the directory %s", part);
        if (!S_ISDIR(status.st_mode))
            return rw_fail(err, ENOTDIR, "%s is %s, not a directory", part,
                           S_ISLNK(status.st_mode) ? "a link" : "a file");
    }
    return 0;
}

/* Takes `fd`. */
static int read_names(int fd, const char *path, struct rw_strv *names, struct rw_error *err)
{
    DIR *dir = fd < 0 ? NULL : fdopendir(fd);
    if (!dir) {
        rw_close(&fd);
        return rw_fail_errno(err, "open the directory %s", path);
    }
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(dir);
        if (!entry)
            break;
        if (!rw_streq(entry->d_name, ".") && !rw_streq(entry->d_name, ".."))
            rw_strv_add(names, entry->d_name);
    }
    int result = errno ? rw_fail_errno(err, "read the directory %s", path) : 0;
    closedir(dir);
    return result;
}

int rw_list_dir(const char *path, struct rw_strv *names, struct rw_error *err)
{
    if (read_names(open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC), path, names, err) < 0)
        return -1;
    rw_strv_sort(names);
    return 0;
}

static int remove_at(int parent, const char *name, const char *path, struct rw_error *err)
{
    if (unlinkat(parent, name, 0) == 0 || errno == ENOENT)
        return 0;
    int unlink_errno = errno;
    struct statx status;
    if (statx(parent, name, AT_SYMLINK_NOFOLLOW, STATX_MODE, &status) < 0)
        return errno == ENOENT ? 0 : rw_fail_errno(err, "remove %s", path);
    if (!S_ISDIR(status.stx_mode)) {
        errno = unlink_errno;
        return rw_fail_errno(err, "remove %s", path);
    }
    if (status.stx_attributes & STATX_ATTR_MOUNT_ROOT)
        return rw_fail(err, EBUSY, "remove %s: something is still mounted there", path);
    if ((status.stx_mode & S_IRWXU) != S_IRWXU && geteuid() != 0)
        fchmodat(parent, name, S_IRWXU, AT_SYMLINK_NOFOLLOW);

    RW_AUTO_CLOSE int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    RW_AUTO_STRV struct rw_strv names = {0};
    if (read_names(fd < 0 ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, 0), path, &names, err) < 0)
        return -1;
    int result = 0;
    for (size_t i = 0; i < names.count; i++) {
        RW_AUTO_FREE char *child = rw_path_join(path, names.items[i]);
        if (remove_at(fd, names.items[i], child, result ? NULL : err) < 0)
            result = -1;
    }
    if (result == 0 && unlinkat(parent, name, AT_REMOVEDIR) < 0 && errno != ENOENT)
        return rw_fail_errno(err, "remove %s", path);
    return result;
}

int rw_remove_tree(const char *path, struct rw_error *err)
{
    return remove_at(AT_FDCWD, path, path, err);
}
