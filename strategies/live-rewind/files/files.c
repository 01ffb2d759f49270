/* Restoring the nodes that may have changed, from the baseline. Every step is relative to an open
 * directory, and follows no symbolic link. */
#include "live-rewind/files/files.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>

#include "live-rewind/files/content.h"
#include "live-rewind/files/spot_check.h"
#include "live-rewind/files/watch.h"

/* Below this, comparing is cheaper than flushing a file to learn its extents. */
#define EXTENTS_FROM_BYTES (8ULL << 20)
/* How much of an appended file is compared, to notice that it was cut and has grown again. */
#define APPENDED_TAIL_BYTES (256ULL << 10)
#define COSTLY_BYTES (1ULL << 30)

static int fail_on(struct live *lr, const struct node *node)
{
    char path[PATH_MAX];
    return lr_errno(lr, "restoring '%s' in the data directory", tree_path(node, path));
}

static int remove_entry(struct live *lr, int directory_fd, const char *name)
{
    struct stat status;
    if (fstatat(directory_fd, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return errno == ENOENT ? 0 : -1;
    if (!S_ISDIR(status.st_mode)) {
        /* A captured file may have been written under this second name. */
        struct node *linked = status.st_nlink > 1 ? tree_find_inode(lr->tree->root, &status) : NULL;
        if (linked)
            tree_note(linked, CHANGE_ANYTHING);
        return unlinkat(directory_fd, name, 0);
    }
    LR_AUTO_NAMES lr_names names = {0};
    /* What is mounted there is not the data directory's. */
    LR_AUTO_FD int fd = lr_open_below(directory_fd, name, O_PATH | O_DIRECTORY, RESOLVE_NO_XDEV);
    if (fd < 0 || tree_list(fd, &names) < 0)
        return -1;
    lr_each (child, &names)
        if (remove_entry(lr, fd, *child) < 0)
            return -1;
    return unlinkat(directory_fd, name, AT_REMOVEDIR);
}

/* A changed node below `node` that has this inode. */
static struct node *find_pending(struct node *node, const struct stat *status)
{
    if (node->inode == status->st_ino && !((node->mode ^ status->st_mode) & S_IFMT))
        return node;
    struct node *found = NULL;
    for (size_t i = 0; node->directory && !found && i < node->directory->pending.count; i++)
        found = find_pending(node->directory->pending.at[i], status);
    return found;
}

/* Undoing a rename saves a copy. It is only an attempt: whatever then has the name is checked. */
static void undo_renames(struct live *lr, struct node *node)
{
    if (!node->directory)
        return;
    LR_AUTO_FD int fd =
        node->directory->strangers.count ? tree_open(lr, node, O_PATH | O_DIRECTORY) : -1;
    lr_each (name, &node->directory->strangers) {
        struct stat status;
        if (fstatat(fd, *name, &status, AT_SYMLINK_NOFOLLOW) < 0)
            continue;
        struct node *owner = find_pending(lr->tree->root, &status);
        if (!owner || !owner->parent || !(owner->changes & CHANGE_ANYTHING))
            continue;
        LR_AUTO_FD int home = tree_open(lr, owner->parent, O_PATH | O_DIRECTORY);
        (void)renameat2(fd, *name, home, owner->name, RENAME_NOREPLACE);
    }
    lr_each (child, &node->directory->pending)
        undo_renames(lr, *child);
}

static int restore_attributes(const struct node *node, int parent_fd)
{
    struct stat now;
    const struct timespec times[2] = {{.tv_nsec = UTIME_OMIT}, node->modified};
    if (fstatat(parent_fd, node->name, &now, AT_SYMLINK_NOFOLLOW) < 0)
        return -1;
    /* First, since a change of owner takes away capabilities and the set-id bits. */
    bool chowns = now.st_uid != node->user || now.st_gid != node->group;
    if ((chowns &&
         fchownat(parent_fd, node->name, node->user, node->group, AT_SYMLINK_NOFOLLOW) < 0) ||
        xattrs_restore(parent_fd, node->name, node->xattrs) < 0)
        return -1;
    if ((now.st_mode != node->mode || (chowns && (node->mode & (S_ISUID | S_ISGID)))) &&
        fchmodat(parent_fd, node->name, node->mode & ALLPERMS, AT_SYMLINK_NOFOLLOW) < 0)
        return -1;
    return utimensat(parent_fd, node->name, times, AT_SYMLINK_NOFOLLOW);
}

static void warn_if_costly(struct live *lr, const struct node *node, uint64_t compared_bytes)
{
    char path[PATH_MAX];
    if (compared_bytes < COSTLY_BYTES || lr->tree->warned_of_cost)
        return;
    lr->tree->warned_of_cost = true;
    lr_log(lr, WARN,
           "had to read all of '%s' to find what changed in it; with the datadir "
           "method 'reflink' or 'btrfs', the file system would tell",
           tree_path(node, path));
}

/* A database grows its mapped file with ftruncate or fallocate, which inotify reports as a write. A
 * real write that had set the new size would have left data at the file's end. */
static bool has_only_grown(const struct node *node, int fd, uint64_t size)
{
    return node->writes == 1 && size > node->size && lseek(fd, (off_t)size - 1, SEEK_DATA) < 0 &&
           errno == ENXIO;
}

static int mend_content(struct live *lr, struct node *node, struct mending *mending, bool shrank)
{
    if (node->remade)
        return content_copy(lr, mending);
    bool anywhere = shrank || (node->changes & CHANGE_ANYTHING) ||
                    ((node->changes & CHANGE_WRITE) && node->writers != WRITERS_APPEND);
    if (!anywhere) {
        if (node->changes & CHANGE_WRITE)
            ranges_add(&node->written, node->size - lr_min(node->size, APPENDED_TAIL_BYTES),
                       node->size);
        return content_mend(lr, mending, &node->written);
    }
    int shared = node->size >= EXTENTS_FROM_BYTES ? content_share_again(mending) : 0;
    if (shared < 0 || (!shared && content_mend_all(lr, mending) < 0))
        return -1;
    warn_if_costly(lr, node, mending->compared_bytes);
    return 0;
}

static int compare_content(struct live *lr, const struct node *node)
{
    char path[PATH_MAX];
    LR_AUTO_FD int fd = tree_open(lr, node, O_RDONLY);
    LR_AUTO_FD int original = fd < 0 ? -1 : tree_open_baseline(lr, node, O_RDONLY);
    struct mending mending = {fd, original, node->size, .only_compare = true};
    if (original < 0 || content_mend_all(lr, &mending) < 0)
        return lr_errno(lr, "verifying '%s' in the data directory", tree_path(node, path));
    if (mending.differing_bytes)
        return lr_fail(lr, EILSEQ, "verify: '%s' in the data directory differs from the capture",
                       tree_path(node, path));
    return 0;
}

static int restore_content(struct live *lr, struct node *node, int parent_fd)
{
    char path[PATH_MAX];
    struct stat status;
    LR_AUTO_FD int original = tree_open_baseline(lr, node, O_RDONLY);
    if (original < 0 || fstat(original, &status) < 0 || (uint64_t)status.st_size != node->size)
        return lr_cannot(lr, "the datadir's baseline lacks '%s' as it was captured",
                         tree_path(node, path));
    /* Unlike root, an owner may not write to its own read-only file. */
    if (faccessat(parent_fd, node->name, R_OK | W_OK, AT_EACCESS | AT_SYMLINK_NOFOLLOW) < 0)
        (void)fchmodat(parent_fd, node->name, S_IRUSR | S_IWUSR, AT_SYMLINK_NOFOLLOW);
    LR_AUTO_FD int fd = openat(parent_fd, node->name, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0 || fstat(fd, &status) < 0)
        return fail_on(lr, node);

    uint64_t size = (uint64_t)status.st_size;
    if (has_only_grown(node, fd, size))
        node->changes &= ~(unsigned)CHANGE_WRITE;
    struct mending mending = {.fd = fd, .original_fd = original, .size = node->size};
    if ((size != node->size && !node->remade && ftruncate(fd, (off_t)node->size) < 0) ||
        mend_content(lr, node, &mending, size < node->size) < 0)
        return fail_on(lr, node);
    /* Otherwise the client's next fsync, inside a test, would pay for our writes. */
    if (mending.differing_bytes && fdatasync(fd) < 0)
        return fail_on(lr, node);
    lr_count(lr, "files_restored", 1);
    lr_count(lr, "file_compared_bytes", mending.compared_bytes);
    lr_count(lr, "file_restored_bytes", mending.differing_bytes);
    return lr->verify == LR_VERIFY_CHANGED ? compare_content(lr, node) : 0;
}

static int make_link(struct live *lr, const struct node *node, int parent_fd)
{
    char target[PATH_MAX];
    LR_AUTO_FD int original = tree_open_baseline(lr, node, O_PATH);
    ssize_t size = original < 0 ? -1 : readlinkat(original, "", target, sizeof target - 1);
    if (size < 0)
        return -1;
    target[size] = '\0';
    return symlinkat(target, parent_fd, node->name);
}

static int remake(struct live *lr, struct node *node, int parent_fd)
{
    char path[PATH_MAX];
    if (node->has_other_names || !(node->directory || S_ISREG(node->mode) || S_ISLNK(node->mode)))
        return lr_cannot(lr, "'%s' in the data directory, a %s, was deleted or replaced",
                         tree_path(node, path),
                         node->has_other_names ? "file with several names" : "socket or device");
    if (remove_entry(lr, parent_fd, node->name) < 0)
        return fail_on(lr, node);
    int made;
    if (node->directory)
        made = mkdirat(parent_fd, node->name, S_IRWXU);
    else if (S_ISLNK(node->mode))
        made = make_link(lr, node, parent_fd);
    else
        made = mknodat(parent_fd, node->name, S_IFREG | S_IRUSR | S_IWUSR, 0);
    struct stat status;
    if (made < 0 || fstatat(parent_fd, node->name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return fail_on(lr, node);
    node->inode = status.st_ino;
    node->remade = true;
    lr_push(&lr->tree->remade, node);
    return 0;
}

static int restore_node(struct live *lr, struct node *node, int parent_fd);

static int restore_directory(struct live *lr, struct node *node, int parent_fd)
{
    struct directory *directory = node->directory;
    LR_AUTO_FD int fd =
        openat(parent_fd, node->name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return fail_on(lr, node);
    int unwatched = node->remade || (node->changes & CHANGE_ANYTHING) ? watch_add(lr, node, fd) : 0;
    if (unwatched < 0 || (unwatched && watch_rescan(lr, node, fd) < 0))
        return -1;

    lr_each (name, &directory->strangers)
        if (remove_entry(lr, fd, *name) < 0)
            return lr_errno(lr, "removing '%s' from the data directory", *name);
    tree_free_names(&directory->strangers);
    /* Restoring one node can add another. */
    while (directory->pending.count)
        if (restore_node(lr, directory->pending.at[--directory->pending.count], fd) < 0)
            return -1;
    return 0;
}

static int restore_node(struct live *lr, struct node *node, int parent_fd)
{
    struct stat status;
    bool same = fstatat(parent_fd, node->name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
                status.st_ino == node->inode && !((status.st_mode ^ node->mode) & S_IFMT);
    /* A new link may have got the old one's inode number. */
    if (S_ISLNK(node->mode) && (node->changes & CHANGE_ANYTHING))
        same = false;
    /* So may another's file, linked in here; and nothing is written that has a name elsewhere. */
    if (same && S_ISREG(node->mode) && status.st_nlink > 1 && !node->has_other_names)
        same = false;
    if (!same && remake(lr, node, parent_fd) < 0)
        return -1;
    if (node->directory && restore_directory(lr, node, parent_fd) < 0)
        return -1;
    if (S_ISREG(node->mode) && (!same || node->changes != CHANGE_ATTRIBUTES) &&
        restore_content(lr, node, parent_fd) < 0)
        return -1;
    node->changes = node->writes = 0;
    node->written.count = 0;
    return restore_attributes(node, parent_fd) < 0 ? fail_on(lr, node) : 0;
}

int files_restore(struct live *lr)
{
    struct tree *tree = lr->tree;
    lr_each (node, &tree->remade)
        (*node)->remade = false;
    tree->remade.count = 0;
    if (watch_collect(lr) < 0)
        return -1;
    undo_renames(lr, tree->root);
    return tree->root->changes ? restore_node(lr, tree->root, tree->root_fd) : 0;
}

static int verify_node(struct live *lr, const struct node *node, int parent_fd)
{
    char path[PATH_MAX];
    struct stat status;
    LR_AUTO_FD int fd = tree_open(lr, node, O_PATH);
    if (fd < 0 || fstat(fd, &status) < 0 || !tree_matches(node, &status) ||
        xattrs_differ(parent_fd, node->name, node->xattrs))
        return lr_fail(lr, EILSEQ, "verify: '%s' in the data directory differs from the capture",
                       tree_path(node, path));
    if (!node->directory)
        return S_ISREG(node->mode) && !lr->spot_checks ? compare_content(lr, node) : 0;

    LR_AUTO_NAMES lr_names names = {0};
    if (tree_list(fd, &names) < 0)
        return lr_errno(lr, "listing '%s' in the data directory", tree_path(node, path));
    lr_each (name, &names)
        if (!tree_child(node, *name))
            return lr_fail(lr, EILSEQ, "verify: '%s/%s' in the data directory was not captured",
                           tree_path(node, path), *name);
    lr_each (child, &node->directory->children)
        if (verify_node(lr, *child, fd) < 0)
            return -1;
    return 0;
}

int files_verify(struct live *lr)
{
    if (verify_node(lr, lr->tree->root, lr->tree->root_fd) < 0)
        return -1;
    return lr->spot_checks ? spot_check_files(lr) : 0;
}
