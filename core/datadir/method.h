/* A datadir method is one file in methods/ that defines a struct rw_datadir_method, and one line in
 * methods/methods.def. */
#pragma once

#include "core/datadir/datadir.h"

enum { RW_DATADIR_ENTRIES = 8 };

struct rw_datadir {
    const struct rw_datadir_method *method;
    struct rw_datadir_needs needs;
    bool plain_copy;
    char *source;  /* The path has no links, and is NULL for an empty directory. */
    char *tmp_dir; /* The path has no links. */
    char *label;

    /* The rest is set from `prepare` on. */
    struct rw_undo *undo;
    char *work_dir; /* rw_datadir_make_work_dir makes this private directory. */
    char *path;
    /* The method numbers these slots for its journal entries. Release undoes the last slot first,
     * and the work directory at the end. */
    rw_undo_id entries[RW_DATADIR_ENTRIES];
    rw_undo_id work_dir_entry;
    void *state;
    char *baseline; /* This is NULL until the baseline has been asked for. */
    bool commit_failed;
};

struct rw_datadir_method {
    char name[32]; /* As an array, the name can stand in the static list of choices. */
    struct rw_datadir_traits traits;
    const char *bias;
    /* Each of these says why the method cannot meet a need, or is NULL if it can. */
    const char *no_rollback;
    const char *no_checkpoints;
    const char *no_live_baseline;
    /* The method sees one file system or volume, and so nothing mounted below the source. */
    bool single_volume;
    bool writes_behind; /* Its mount hands data on to the work directory, and does not wait. */
    size_t state_size;  /* `state` is that many zeroed bytes. */
    const struct rw_undo_kind *undo_kinds;

    /* Fails unless the method works for this source on this host. Changes nothing. */
    enum rw_status (*usable)(const struct rw_datadir *datadir, struct rw_error *err);
    /* Sets `path`. */
    int (*prepare)(struct rw_datadir *datadir, struct rw_error *err);

    /* The remaining callbacks are optional. */
    int (*commit)(struct rw_datadir *datadir, bool in_use, struct rw_error *err);
    int (*rollback)(struct rw_datadir *datadir, struct rw_error *err);
    /* Sets `baseline`. Called at most once between two commits. */
    int (*show_baseline)(struct rw_datadir *datadir, struct rw_error *err);
    int (*promote)(struct rw_datadir *datadir, struct rw_error *err);
    int (*check)(struct rw_datadir *datadir, struct rw_error *err);
    void (*free_state)(void *state); /* Frees what `state` points to, and not `state` itself. */
};

#define RW_DATADIR_METHOD(symbol, place) extern const struct rw_datadir_method symbol;
#include "core/datadir/methods/methods.def"
#undef RW_DATADIR_METHOD

/* The best method comes first, and the table ends in NULL. */
extern const struct rw_datadir_method *const rw_datadir_method_table[];

int rw_datadir_find_method(const char *name, const struct rw_datadir_method **method,
                           struct rw_error *err);
/* Checks the paths of `spec`, and fills the first part of `datadir` but for `method`. */
int rw_datadir_describe(const struct rw_datadir_spec *spec, struct rw_datadir *datadir,
                        struct rw_error *err);
/* Frees the members, and undoes nothing. */
void rw_datadir_clear(struct rw_datadir *datadir);

enum rw_status rw_datadir_need_root(struct rw_error *err);
/* Calls access(2). The message of a failure starts with `need` and the path. */
enum rw_status rw_datadir_need_access(const char *path, int mode, const char *need,
                                      struct rw_error *err);
/* Fails unless `parent` is a directory that we may write to, outside the source. */
enum rw_status rw_datadir_check_parent(const struct rw_datadir *datadir, const char *parent,
                                       struct rw_error *err);
/* Finds a parent on the source's own file system: `tmp_dir`, or else the source's parent. */
int rw_datadir_parent_near_source(const struct rw_datadir *datadir, char **parent,
                                  struct rw_error *err);
int rw_datadir_make_work_dir(struct rw_datadir *datadir, const char *parent, struct rw_error *err);
/* Returns the path of `name` inside the work directory. */
char *rw_datadir_work_path(const struct rw_datadir *datadir, const char *name) RW_RETURNS_NEW;
/* Returns the source's path, "" or "/a/b", inside a volume whose `root` shows at `point`. */
char *rw_datadir_inner_path(const struct rw_datadir *datadir, const char *point,
                            const char *root) RW_RETURNS_NEW;
