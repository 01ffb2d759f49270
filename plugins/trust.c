/* Who can change a plugin's file, or where its path leads. The path is walked from the root down,
 * so that each step is taken in a folder that is already known to hold still. */
#include "plugins/trust.h"

#include "core/base/file.h"
#include "core/base/install.h"

#include <endian.h>
#include <grp.h>
#include <limits.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <pwd.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#define OWN_PROGRAM "/proc/self/exe"
#define MAX_LINKS 40

static bool is_trusted_user(uid_t uid)
{
    if (rw_user_is_ours(uid))
        return true;
    struct stat program;
    return stat(OWN_PROGRAM, &program) == 0 && program.st_uid == uid;
}

/* A group's entry does not list those whose primary group it is. */
static bool is_a_strangers_primary_group(gid_t gid)
{
    const struct passwd *user = NULL;
    setpwent();
    while ((user = getpwent()) && (user->pw_gid != gid || is_trusted_user(user->pw_uid)))
        continue;
    endpwent();
    return user != NULL;
}

/* Debian and Ubuntu give each user a group of their own, and a umask that lets it write. */
static bool is_private_group(gid_t gid)
{
    const struct group *group = getgrgid(gid);
    if (!group)
        return false;
    for (char **member = group->gr_mem; *member; member++)
        if (!rw_streq(*member, group->gr_name))
            return false;
    const struct passwd *user = getpwnam(group->gr_name);
    return user && user->pw_gid == gid && is_trusted_user(user->pw_uid) &&
           !is_a_strangers_primary_group(gid);
}

/* For a file whose group bits allow writing. With an access list they are only a mask: the most
 * that the group, and each user and group on the list, may do. */
static bool group_bits_admit_strangers(const char *path, gid_t gid)
{
    struct {
        struct posix_acl_xattr_header header;
        struct posix_acl_xattr_entry entries[256];
    } list;
    ssize_t size = lgetxattr(path, "system.posix_acl_access", &list, sizeof list);
    if (size < (ssize_t)sizeof list.header)
        return (errno != ENODATA && errno != ENOTSUP) || !is_private_group(gid);
    for (size_t i = 0; i < ((size_t)size - sizeof list.header) / sizeof *list.entries; i++) {
        unsigned tag = le16toh(list.entries[i].e_tag);
        uint32_t id = le32toh(list.entries[i].e_id);
        if ((le16toh(list.entries[i].e_perm) & ACL_WRITE) &&
            ((tag == ACL_USER && !is_trusted_user(id)) ||
             (tag == ACL_GROUP && !is_private_group(id)) ||
             (tag == ACL_GROUP_OBJ && !is_private_group(gid))))
            return true;
    }
    return false;
}

/* In a sticky folder such as /tmp nobody can replace what is ours, but anybody can add a plugin. */
static int check_writers(const char *path, bool sticky_suffices, struct rw_error *err)
{
    struct stat status;
    if (lstat(path, &status) < 0)
        return rw_fail_errno(err, "%s", path);
    if (!is_trusted_user(status.st_uid))
        return rw_fail(err, EPERM, "%s belongs to user %u, who is neither you nor root", path,
                       status.st_uid);
    if (S_ISLNK(status.st_mode) || (sticky_suffices && (status.st_mode & S_ISVTX)))
        return 0;
    if (status.st_mode & S_IWOTH)
        return rw_fail(err, EPERM, "anybody can write to %s (move the plugin, or chmod o-w)", path);
    if ((status.st_mode & S_IWGRP) && group_bits_admit_strangers(path, status.st_gid))
        return rw_fail(err, EPERM, "other users can write to %s (move the plugin, or chmod g-w)",
                       path);
    return 0;
}

struct walk {
    char *at; /* This path holds no link. */
    const char *program;
    unsigned links;
};

static void move_to(struct walk *walk, char *path)
{
    free(walk->at);
    walk->at = path;
}

static int follow(struct walk *walk, const char *path, bool ends_in_plugin, struct rw_error *err);

static int step(struct walk *walk, const char *name, bool is_plugin, struct rw_error *err)
{
    /* Whoever can write above this program needs no plugin. */
    bool is_above_program = walk->program && rw_path_within(walk->program, walk->at);
    if ((is_plugin || !is_above_program) && check_writers(walk->at, !is_plugin, err) < 0)
        return -1;
    if (rw_streq(name, "."))
        return 0;
    RW_AUTO_FREE char *entry =
        rw_streq(name, "..") ? rw_path_dir(walk->at) : rw_path_join(walk->at, name);
    char target[PATH_MAX] = "";
    if (readlink(entry, target, sizeof target - 1) < 0) {
        if (errno != EINVAL) /* EINVAL says that the entry is no link. */
            return rw_fail_errno(err, "%s", entry);
        move_to(walk, RW_TAKE(entry));
        return 0;
    }
    if (++walk->links > MAX_LINKS)
        return rw_fail(err, ELOOP, "%s: %s", entry, strerror(ELOOP));
    return check_writers(entry, false, err) < 0 ? -1 : follow(walk, target, is_plugin, err);
}

static int follow(struct walk *walk, const char *path, bool ends_in_plugin, struct rw_error *err)
{
    RW_AUTO_STRV struct rw_strv names = {0};
    rw_strv_split(&names, path, '/');
    if (*path == '/')
        move_to(walk, rw_strdup("/"));
    for (size_t i = 0; i < names.count; i++)
        if (step(walk, names.items[i], ends_in_plugin && i + 1 == names.count, err) < 0)
            return -1;
    return 0;
}

int rw_plugin_resolve_trusted(const char *path, char **real_path, struct rw_error *err)
{
    struct stat status;
    if (stat(path, &status) < 0)
        return rw_fail_errno(err, "%s", path);
    if (!S_ISREG(status.st_mode))
        return rw_fail(err, ENOEXEC, "%s is not a regular file", path);
    RW_AUTO_FREE char *program = realpath(OWN_PROGRAM, NULL);
    RW_AUTO_FREE char *absolute = rw_path_absolute(path);
    struct walk walk = {.at = rw_strdup("/"), .program = program};
    int result = follow(&walk, absolute, true, err);
    RW_AUTO_FREE char *found = walk.at;
    if (result < 0 || check_writers(found, false, err) < 0)
        return -1;
    if (strchr(found, '$'))
        return rw_fail(err, EPERM, "the dynamic linker would take the $ in %s for a variable",
                       found);
    *real_path = RW_TAKE(found);
    return 0;
}
