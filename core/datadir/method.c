/* Holds the table of methods and the config's keys, and finds the paths that all methods use. */
#include "core/datadir/method.h"

#include "core/base/file.h"
#include "core/host/mounts.h"
#include "core/host/undo/undoable.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

const struct rw_datadir_method *const rw_datadir_method_table[] = {
#define RW_DATADIR_METHOD(symbol, place) &(symbol),
#include "core/datadir/methods/methods.def"
#undef RW_DATADIR_METHOD
    NULL,
};

static const char *const choices[RW_COUNT(rw_datadir_method_table) + 1] = {
#define RW_DATADIR_METHOD(symbol, place) [place] = (symbol).name,
#include "core/datadir/methods/methods.def"
    [RW_COUNT(rw_datadir_method_table) - 1] = "auto",
};

/* clang-format off */
#define RW_TARGET struct rw_datadir_config
const struct rw_option rw_datadir_keys[] = {
    RW_KEY("source_dir", TEXT, source_dir, "The snapshot that the client starts from.",
           .flags = RW_OPT_REQUIRED),
    RW_KEY("method", TEXT, method, "How the client gets a disposable view of it. Under `direct` "
           "it writes to the snapshot itself.", .fallback = "copy",
           .choices = choices),
    RW_KEY("container_dir", TEXT, container_dir, "Where it is mounted, by default at the client's "
           "data directory. The client's flags are not adjusted."),
    RW_GROUP("schelk_options", SECTION, "For the method `schelk`.", .rows = RW_ROWS(
        RW_KEY("promote_post_pre_runs", BOOL, promote_post_pre_runs,
               "Overwrite the baseline, for good, with the state after the pre-run steps."))),
    {0},
};
/* clang-format on */

const char *const *rw_datadir_methods(void)
{
    static const char *names[RW_COUNT(rw_datadir_method_table)];
    for (size_t i = 0; rw_datadir_method_table[i]; i++)
        names[i] = rw_datadir_method_table[i]->name;
    return names;
}

int rw_datadir_find_method(const char *name, const struct rw_datadir_method **method,
                           struct rw_error *err)
{
    for (size_t i = 0; rw_datadir_method_table[i]; i++) {
        *method = rw_datadir_method_table[i];
        if (rw_streq((*method)->name, rw_has_text(name) ? name : "copy"))
            return 0;
    }
    *method = NULL;
    RW_AUTO_FREE char *names = rw_list_join(rw_datadir_methods(), ", ");
    return rw_fail(err, EINVAL, "unknown datadir method '%s' (there are: %s)", name, names);
}

const struct rw_datadir_traits *rw_datadir_traits(const char *name)
{
    static const struct rw_datadir_traits none;
    const struct rw_datadir_method *method = NULL;
    return rw_datadir_find_method(name, &method, NULL) == 0 ? &method->traits : &none;
}

static int real_dir(const char *key, const char *path, char **real, struct rw_error *err)
{
    *real = realpath(path, NULL);
    if (!*real)
        return rw_fail_errno(err, "%s %s", key, path);
    return rw_is_dir(*real) ? 0 : rw_fail(err, ENOTDIR, "%s %s is not a directory", key, path);
}

int rw_datadir_describe(const struct rw_datadir_spec *spec, struct rw_datadir *datadir,
                        struct rw_error *err)
{
    datadir->needs = spec->needs;
    datadir->plain_copy = spec->plain_copy;
    datadir->label = rw_format("%.32s", rw_has_text(spec->label) ? spec->label : "run");
    for (char *c = datadir->label; *c; c++)
        if (!isalnum((unsigned char)*c))
            *c = '-';
    const char *tmp_dir = rw_has_text(spec->tmp_dir) ? spec->tmp_dir : rw_temp_root();
    if (real_dir("tmp_datadir", tmp_dir, &datadir->tmp_dir, err) < 0)
        return -1;
    if (!spec->source_dir)
        return 0;
    /* schelk's volume, and the source with it, is unmounted between runs. */
    if (rw_datadir_traits(spec->method)->claim == RW_CLAIMS_HOST_VOLUME &&
        !rw_exists(spec->source_dir)) {
        datadir->source = rw_path_absolute(spec->source_dir);
        return 0;
    }
    return real_dir("source_dir", spec->source_dir, &datadir->source, err);
}

void rw_datadir_clear(struct rw_datadir *datadir)
{
    if (datadir->state && datadir->method->free_state)
        datadir->method->free_state(datadir->state);
    free(datadir->state);
    free(datadir->source);
    free(datadir->tmp_dir);
    free(datadir->label);
    free(datadir->work_dir);
    free(datadir->path);
    free(datadir->baseline);
}

enum rw_status rw_datadir_need_root(struct rw_error *err)
{
    return rw_can_mount() ? 0 : rw_deny(err, "it needs root");
}

enum rw_status rw_datadir_need_access(const char *path, int mode, const char *need,
                                      struct rw_error *err)
{
    if (access(path, mode) == 0)
        return RW_DONE;
    enum rw_status status = errno == EACCES || errno == EPERM ? RW_DENIED : RW_FAILED;
    rw_error_set_errno(err, "%s %s", need, path);
    return status;
}

enum rw_status rw_datadir_check_parent(const struct rw_datadir *datadir, const char *parent,
                                       struct rw_error *err)
{
    if (datadir->source && rw_path_within(parent, datadir->source))
        return rw_refuse(err,
                         "%s lies inside the source, which must not change; set "
                         "runner.directories.tmp_datadir to another directory",
                         parent);
    return rw_datadir_need_access(parent, W_OK | X_OK, "it needs to write to", err);
}

int rw_datadir_parent_near_source(const struct rw_datadir *datadir, char **parent,
                                  struct rw_error *err)
{
    RW_AUTO_MOUNT struct rw_mount home = {0};
    if (rw_mount_find(datadir->source, &home, err) < 0)
        return -1;
    RW_AUTO_FREE char *above = rw_path_dir(datadir->source);
    const char *const candidates[] = {datadir->tmp_dir, above};
    for (size_t i = 0; i < RW_COUNT(candidates); i++) {
        RW_AUTO_MOUNT struct rw_mount mount = {0};
        if (rw_mount_find(candidates[i], &mount, NULL) == 0 && mount.device == home.device &&
            rw_datadir_check_parent(datadir, candidates[i], NULL) == 0) {
            *parent = rw_strdup(candidates[i]);
            return 0;
        }
    }
    return rw_fail(err, EXDEV,
                   "it needs a writable directory on the source's file system (%s), outside the "
                   "source: set runner.directories.tmp_datadir to one",
                   home.point);
}

int rw_datadir_make_work_dir(struct rw_datadir *datadir, const char *parent, struct rw_error *err)
{
    RW_AUTO_FREE char *prefix = rw_format("rewind-datadir-%s-", datadir->label);
    if (rw_datadir_check_parent(datadir, parent, err) < 0)
        return -1;
    return rw_undo_make_dir(datadir->undo, parent, prefix, &datadir->work_dir,
                            &datadir->work_dir_entry, err);
}

char *rw_datadir_work_path(const struct rw_datadir *datadir, const char *name)
{
    return rw_path_join(datadir->work_dir, name);
}

static const char *empty_if_root(const char *path)
{
    return rw_streq(path, "/") ? "" : path;
}

char *rw_datadir_inner_path(const struct rw_datadir *datadir, const char *point, const char *root)
{
    return rw_format("%s%s", empty_if_root(root),
                     empty_if_root(datadir->source) + strlen(empty_if_root(point)));
}
