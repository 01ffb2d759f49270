/* The data directory's names and attributes as captured, and which of them may have changed.
 * No content is kept: the datadir method's baseline has that. */
#pragma once

#include <limits.h>
#include <sys/stat.h>

#include "live-rewind/files/xattrs.h"
#include "live-rewind/ranges.h"

typedef LR_ARRAY(struct node *) lr_nodes;
typedef LR_ARRAY(char *) lr_names;

/* A file's time may be this many seconds earlier than the change that set it. */
enum { COARSEST_FILE_TIME_S = 2 };

/* What may have happened to a node since the last rewind. */
enum change {
    CHANGE_ATTRIBUTES = 1 << 0,
    CHANGE_WRITE = 1 << 1,    /* It was written, truncated or allocated. */
    CHANGE_ANYTHING = 1 << 2, /* It may be another file, or have had an unknown writer. */
    CHANGE_BELOW = 1 << 3,    /* `pending` and `strangers` say what changed. */
    CHANGE_RANGES = 1 << 4,   /* `written` says what changed. */
};

struct directory {
    lr_nodes children;  /* They are sorted by name. */
    lr_nodes pending;   /* These children have changes. */
    lr_names strangers; /* These names were seen here, and were not captured. */
    int watch;
};

struct node {
    struct node *parent;
    struct directory *directory; /* It is NULL for all but directories. */
    uint64_t inode, size;
    struct timespec modified;
    mode_t mode;
    uid_t user;
    gid_t group;
    struct xattr *xattrs;
    bool has_other_names;
    enum { WRITERS_NONE, WRITERS_APPEND, WRITERS_ANYWHERE } writers; /* The client holds these. */

    unsigned changes; /* These are bits of enum change. */
    lr_ranges written;
    unsigned writes; /* So many calls wrote or resized it, if watch_count_writes was asked. */
    bool remade;     /* This rewind gave the file a new inode. */
    char name[];
};

struct watched {
    int watch;
    struct node *node;
};

struct tree {
    struct node *root;
    int root_fd, baseline_fd, inotify_fd;
    char *prefixes[2]; /* These are its path for us, and its path for the client. */
    LR_ARRAY(struct watched) watches;
    lr_nodes with_writers, remade;
    time_t synced_at;
    bool warned_of_cost;
};

/* Commits the data directory, then lists and watches it. */
int tree_capture(struct live *lr);
void tree_free(struct live *lr);

/* These take a path as /proc shows it. The second also checks that `fd` is that very file. */
bool tree_contains(struct live *lr, const char *path);
struct node *tree_find(struct live *lr, const char *path);
struct node *tree_find_open(struct live *lr, const char *path, int fd);
struct node *tree_child(const struct node *directory, const char *name);
/* A node of that inode and type, searched among `below` and all under it. */
struct node *tree_find_inode(struct node *below, const struct stat *status);

/* Relative to the data directory. */
const char *tree_path(const struct node *node, char path[PATH_MAX]);
/* These two follow no symbolic link, and set only errno. */
int tree_open(struct live *lr, const struct node *node, int flags);
int tree_open_baseline(struct live *lr, const struct node *node, int flags);
/* The names in a directory, for tree_free_names. Sets only errno. */
int tree_list(int directory_fd, lr_names *names);
void tree_free_names(lr_names *names);
#define LR_AUTO_NAMES __attribute__((cleanup(tree_free_names)))
bool tree_matches(const struct node *node, const struct stat *status);

void tree_note(struct node *node, enum change change);
void tree_note_written(struct node *node, const lr_ranges *ranges);
/* Notes a change of whatever has that name in a directory. */
int tree_note_name(struct live *lr, struct node *directory, const char *name, enum change change);
/* At capture: the client holds the file open or mapped for writing. */
void tree_note_writer(struct live *lr, struct node *node, bool appends);
