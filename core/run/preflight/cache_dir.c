#include "core/run/preflight/cache_dir.h"

#include "core/base/file.h"
#include "core/base/install.h"

#include <sys/stat.h>
#include <unistd.h>

static bool is_open_to_all(const char *dir)
{
    struct stat status;
    return stat(dir, &status) == 0 && (status.st_mode & S_IWOTH);
}

/* NOLINTNEXTLINE(misc-no-recursion): once for each part of the path */
static int secure(const char *path, struct rw_error *err)
{
    if (rw_streq(path, "/") || rw_streq(path, "."))
        return 0;
    RW_AUTO_FREE char *parent = rw_path_dir(path);
    if (secure(parent, err) < 0)
        return -1;
    if (!is_open_to_all(parent))
        return 0;
    struct stat status;
    if ((mkdir(path, 0700) < 0 && errno != EEXIST) || lstat(path, &status) < 0)
        return rw_fail_errno(err, "create the directory %s", path);
    if (!rw_user_is_ours(status.st_uid))
        return rw_fail(err, EPERM,
                       "%s belongs to user %u, who is neither you nor root, and anybody could have "
                       "put it there: remove it, or set global.directories.cachedir",
                       path, status.st_uid);
    return 0;
}

int rw_cache_dir_choose(const char *configured, char **dir, struct rw_error *err)
{
    RW_AUTO_FREE char *absolute = rw_path_absolute(configured);
    RW_AUTO_FREE char *chosen = is_open_to_all(absolute)
                                    ? rw_format("%s/rewind-cache-%u", absolute, geteuid())
                                    : RW_TAKE(absolute);
    if (secure(chosen, err) < 0)
        return rw_wrap(err, "the cache");
    *dir = RW_TAKE(chosen);
    return 0;
}
