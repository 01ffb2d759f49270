/* inotify on every directory. It needs no privilege, and works on overlays. It does not report
 * writes through a mapping, which shared_files.c tracks, and which also move a file's time. */
#include "live-rewind/files/watch.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/inotify.h>
#include <time.h>

enum {
    NAME_EVENTS = IN_CREATE | IN_DELETE | IN_MOVED_FROM | IN_MOVED_TO,
    EVENTS = NAME_EVENTS | IN_MODIFY | IN_ATTRIB | IN_CLOSE_WRITE | IN_ONLYDIR,
    EVENT_BYTES = 16384,
};

int watch_open(struct live *lr)
{
    lr->tree->inotify_fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    return lr->tree->inotify_fd < 0 ? lr_errno(lr, "inotify (fs.inotify.max_user_instances)") : 0;
}

/* Returns the watch's number, or -1. */
static int add_watch(struct live *lr, const struct node *node, int fd, uint32_t events)
{
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    int watch = inotify_add_watch(lr->tree->inotify_fd, path, events);
    if (watch < 0)
        return lr_errno(lr, "watching '%s' in the data directory (fs.inotify.max_user_watches)",
                        tree_path(node, path));
    return watch;
}

/* The kernel counts upwards, so the list stays sorted. */
static bool is_new(const struct tree *tree, int watch)
{
    return !tree->watches.count || watch > tree->watches.at[tree->watches.count - 1].watch;
}

int watch_add(struct live *lr, struct node *node, int directory_fd)
{
    char path[PATH_MAX];
    int watch = add_watch(lr, node, directory_fd, EVENTS);
    if (watch < 0)
        return -1;
    if (watch == node->directory->watch)
        return 0;
    if (!is_new(lr->tree, watch))
        return lr_cannot(lr, "the directory '%s' took another's place", tree_path(node, path));
    node->directory->watch = watch;
    lr_push(&lr->tree->watches, (struct watched){watch, node});
    return 1;
}

/* inotify merges equal events that follow each other, but those of the file's own watch alternate
 * with its directory's. */
int watch_count_writes(struct live *lr, struct node *node)
{
    LR_AUTO_FD int fd = tree_open(lr, node, O_PATH);
    int watch = add_watch(lr, node, fd, IN_MODIFY);
    if (watch >= 0 && is_new(lr->tree, watch))
        lr_push(&lr->tree->watches, (struct watched){watch, node});
    return watch < 0 ? -1 : 0;
}

static int compare_watch(const void *watch, const void *entry)
{
    return *(const int *)watch - ((const struct watched *)entry)->watch;
}

static int take_event(struct live *lr, const struct inotify_event *event)
{
    struct tree *tree = lr->tree;
    if (event->mask & IN_Q_OVERFLOW) {
        lr_count(lr, "datadir_rescans", 1);
        return watch_rescan(lr, tree->root, tree->root_fd);
    }
    if (event->mask & IN_UNMOUNT)
        return lr_cannot(lr, "a file system in the data directory was unmounted");
    const struct watched *watched =
        bsearch(&event->wd, tree->watches.at, tree->watches.count, sizeof *watched, compare_watch);
    if (!watched)
        return 0;
    if (!event->len) {
        bool is_write = !watched->node->directory && (event->mask & IN_MODIFY);
        watched->node->writes += is_write;
        tree_note(watched->node, is_write ? CHANGE_WRITE : CHANGE_ATTRIBUTES);
        return 0;
    }
    enum change change = CHANGE_ATTRIBUTES;
    if (event->mask & (NAME_EVENTS | IN_CLOSE_WRITE))
        change = CHANGE_ANYTHING;
    else if (event->mask & IN_MODIFY)
        change = CHANGE_WRITE;
    return tree_note_name(lr, watched->node, event->name, change);
}

/* Catches a write through a mapping that came and went within the test. */
static void check_held_file(struct live *lr, struct node *node)
{
    char path[PATH_MAX];
    struct stat status;
    if (!(node->changes & (CHANGE_WRITE | CHANGE_RANGES)) &&
        (fstatat(lr->tree->root_fd, tree_path(node, path), &status, AT_SYMLINK_NOFOLLOW) < 0 ||
         !tree_matches(node, &status)))
        tree_note(node, CHANGE_ANYTHING);
}

int watch_collect(struct live *lr)
{
    _Alignas(struct inotify_event) char events[EVENT_BYTES];
    ssize_t size;
    while ((size = read(lr->tree->inotify_fd, events, sizeof events)) > 0) {
        for (ssize_t at = 0; at < size;) {
            const struct inotify_event *event = (const void *)(events + at);
            if (take_event(lr, event) < 0)
                return -1;
            at += (ssize_t)(sizeof *event + event->len);
        }
    }
    if (size < 0 && errno != EAGAIN)
        return lr_errno(lr, "reading the data directory's changes");
    lr_each (node, &lr->tree->with_writers)
        check_held_file(lr, *node);
    return lr_check_pushes(lr);
}

int watch_rescan(struct live *lr, struct node *node, int directory_fd)
{
    char path[PATH_MAX];
    LR_AUTO_NAMES lr_names names = {0};
    if (tree_list(directory_fd, &names) < 0)
        return lr_errno(lr, "listing '%s' in the data directory", tree_path(node, path));
    lr_each (name, &names)
        if (!tree_child(node, *name) && tree_note_name(lr, node, *name, CHANGE_ANYTHING) < 0)
            return -1;
    tree_note(node, CHANGE_ATTRIBUTES);

    lr_each (entry, &node->directory->children) {
        struct node *child = *entry;
        struct stat status;
        bool same = fstatat(directory_fd, child->name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
                    tree_matches(child, &status);
        if (!same || status.st_ctime >= lr->tree->synced_at - COARSEST_FILE_TIME_S)
            tree_note(child, CHANGE_ANYTHING);
        LR_AUTO_FD int fd = child->directory ? tree_open(lr, child, O_PATH | O_DIRECTORY) : -1;
        if (fd >= 0 && watch_rescan(lr, child, fd) < 0)
            return -1;
    }
    return 0;
}

void watch_reset(struct live *lr)
{
    char events[EVENT_BYTES];
    while (read(lr->tree->inotify_fd, events, sizeof events) > 0)
        continue;
    lr->tree->synced_at = time(NULL);
}
