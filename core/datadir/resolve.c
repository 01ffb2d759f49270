/* Checks whether a method suits the source, the host and the strategy, and resolves `auto`. */
#include "core/base/file.h"
#include "core/base/log.h"
#include "core/datadir/method.h"
#include "core/datadir/tree_walk.h"
#include "core/host/mounts.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* A survey finds what the source holds that a snapshot of it would not. */
struct survey {
    const struct rw_datadir *datadir;
    dev_t device;
    char other_volume[PATH_MAX]; /* This is the first such path, or "". */
};

/* Returns whether a link, `depth` directories below the root, leads elsewhere in a copy of the
 * tree. */
static bool link_leaves_tree(const char *target, int depth)
{
    RW_AUTO_STRV struct rw_strv parts = {0};
    rw_strv_split(&parts, target, '/');
    for (size_t i = 0; i < parts.count && depth >= 0; i++)
        if (!rw_streq(parts.items[i], "."))
            depth += rw_streq(parts.items[i], "..") ? -1 : 1;
    return target[0] == '/' || depth < 0;
}

/* Returns whether a write to `path` stores something. Opening a missing file for writing creates
 * it. */
static bool keeps_writes(const char *path)
{
    struct stat file;
    if (stat(path, &file) == 0)
        return S_ISREG(file.st_mode) || S_ISDIR(file.st_mode) || S_ISBLK(file.st_mode);
    RW_AUTO_FREE char *parent = rw_path_dir(path);
    return rw_is_dir(parent);
}

/* A client outside a container follows links on the host. */
static int check_link(const struct survey *survey, const FTSENT *link, struct rw_error *err)
{
    const char *path = link->fts_path;
    char written[PATH_MAX] = "";
    if (readlink(path, written, sizeof written - 1) < 0)
        return rw_fail_errno(err, "read the link %s", path);
    RW_AUTO_FREE char *target = rw_path_resolve(path);
    bool leaves = link_leaves_tree(written, link->fts_level - 1);
    /* Where a relative link that leaves the tree ends depends on where the snapshot lies. */
    bool end_is_unknown = leaves && *written != '/' && !rw_exists(path);
    if (!end_is_unknown &&
        (!keeps_writes(target) || (!leaves && rw_path_within(target, survey->datadir->source))))
        return 0;
    return rw_fail(err, EXDEV,
                   "%s is a link that leads out of any snapshot, to %s, which the client would "
                   "change for good; use a relative link inside source_dir, or a bind mount with "
                   "method copy",
                   path, target);
}

/* A file's device tells nothing: on an overlay it is that of its layer. */
static bool is_other_volume(const struct survey *survey, const FTSENT *entry)
{
    return (entry->fts_info == FTS_D && entry->fts_statp->st_dev != survey->device) ||
           rw_is_mount_point(entry->fts_path);
}

static int survey_entry(const FTSENT *entry, void *context, struct rw_error *err)
{
    struct survey *survey = context;
    const char *path = entry->fts_path;
    if (entry->fts_level == FTS_ROOTLEVEL) {
        survey->device = entry->fts_statp->st_dev;
    } else if (entry->fts_info == FTS_SL) {
        return survey->datadir->needs.in_container ? 0 : check_link(survey, entry, err);
    } else if (!survey->other_volume[0] && is_other_volume(survey, entry)) {
        rw_copy_text(survey->other_volume, sizeof survey->other_volume, path);
    }
    return 0;
}

static int meets_needs(const struct rw_datadir_method *method, struct rw_datadir_needs needs,
                       struct rw_error *err)
{
    const char *reason = NULL;
    if (needs.reads_baseline && method->no_live_baseline)
        reason = method->no_live_baseline;
    if (needs.checkpoints && method->no_checkpoints)
        reason = method->no_checkpoints;
    if ((needs.resets_disk || needs.checkpoints) && method->no_rollback)
        reason = method->no_rollback;
    if (reason)
        return rw_fail(err, ENOTSUP, "it %s, which this rollback strategy needs", reason);
    return 0;
}

static enum rw_status suits(const struct rw_datadir_method *method, const struct survey *survey,
                            struct rw_error *err)
{
    if (meets_needs(method, survey->datadir->needs, err) < 0)
        return -1;
    if (method->single_volume && survey->other_volume[0])
        return rw_fail(err, EXDEV, "it would leave out %s, which is another mount or subvolume",
                       survey->other_volume);
    return method->usable(survey->datadir, err);
}

/* If no method suits, the failure is that of the last resort. */
static enum rw_status find_best(const struct survey *survey,
                                const struct rw_datadir_method **method, struct rw_error *err)
{
    enum rw_status status = RW_FAILED;
    for (size_t i = 0; status < 0 && rw_datadir_method_table[i]; i++) {
        *method = rw_datadir_method_table[i];
        if ((*method)->traits.claim != RW_CLAIMS_NOTHING)
            continue;
        status = suits(*method, survey, err);
        if (status < 0)
            rw_debug("datadir method %s does not suit: %s", (*method)->name, err->message);
    }
    return status;
}

static enum rw_status choose(const struct survey *survey, const struct rw_datadir_method **method,
                             struct rw_resolved_method *resolved, struct rw_error *err)
{
    const char *source = survey->datadir->source;
    struct rw_error reason = {0};
    enum rw_status status = find_best(survey, method, &reason);
    if (status < 0)
        return rw_fail_as(status, err, reason.code, "no datadir method suits %s, not even copy: %s",
                          source, reason.message);
    RW_AUTO_MOUNT struct rw_mount mount = {0};
    if (rw_mount_find(source, &mount, err) < 0)
        return -1;
    (void)snprintf(resolved->why, sizeof resolved->why,
                   "the best that suits this strategy and a source on %s%s", mount.type,
                   rw_can_mount() ? "" : ", without root");
    return 0;
}

static int take_survey(struct survey *survey, struct rw_error *err)
{
    const char *source = survey->datadir->source;
    return source ? rw_tree_walk(source, survey_entry, survey, err) : 0;
}

static enum rw_status confirm(struct survey *survey, const struct rw_datadir_method *method,
                              bool bare_refusal, struct rw_error *err)
{
    if (method->traits.claim == RW_CLAIMS_NOTHING && take_survey(survey, err) < 0)
        return -1;
    enum rw_status status = suits(method, survey, err);
    if (status == RW_DONE || bare_refusal)
        return status;
    const char *source = survey->datadir->source;
    if (!source)
        return rw_wrap_as(status, err, "cannot make an empty datadir");
    rw_error_prefix(err, "datadir method %s cannot serve %s", method->name, source);
    struct rw_error ignored = {0};
    if (method->traits.claim != RW_CLAIMS_NOTHING && take_survey(survey, &ignored) < 0)
        return status;
    const struct rw_datadir_method *other = NULL;
    if (find_best(survey, &other, &ignored) == RW_DONE)
        rw_error_append(err, "; method %s works here", other->name);
    return status;
}

enum rw_status rw_datadir_resolve(const struct rw_datadir_spec *spec,
                                  struct rw_resolved_method *resolved, struct rw_error *err)
{
    *resolved = (struct rw_resolved_method){0};
    const char *name = spec->source_dir ? spec->method : NULL;
    const struct rw_datadir_method *method = NULL;
    if (!rw_streq(name, "auto") && rw_datadir_find_method(name, &method, err) < 0)
        return -1;
    __attribute__((cleanup(rw_datadir_clear))) struct rw_datadir datadir = {0};
    struct survey survey = {.datadir = &datadir};
    if (rw_datadir_describe(spec, &datadir, err) < 0)
        return -1;
    enum rw_status status =
        method ? confirm(&survey, method, spec->bare_refusal, err)
               : (take_survey(&survey, err) ?: choose(&survey, &method, resolved, err));
    if (status != RW_DONE)
        return status;
    resolved->method = method->name;
    resolved->bias = datadir.source ? method->bias : NULL;
    resolved->commits = method->commit != NULL;
    return 0;
}
