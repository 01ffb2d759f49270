/* `copy` and `reflink`: the client works in a copy of the source. The baseline is the source until
 * the first commit, and a second copy after it. Either direction copies only what differs. */
#include "core/base/file.h"
#include "core/base/units.h"
#include "core/datadir/method.h"
#include "core/datadir/tree.h"
#include "core/datadir/tree_walk.h"
#include "core/host/mounts.h"

#include <fcntl.h>
#include <unistd.h>

struct copy {
    struct rw_tree_memory memory;
    char *saved; /* This is the second copy, once there is one. */
};

struct probe {
    const char *parent;
    bool made_reflink;
};

static int reflink_first_file(const FTSENT *entry, void *context, struct rw_error *err)
{
    struct probe *probe = context;
    if (entry->fts_info != FTS_F || entry->fts_statp->st_size == 0)
        return 0;
    RW_AUTO_CLOSE int from = open(entry->fts_path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
    RW_AUTO_CLOSE int to = open(probe->parent, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (from < 0 || to < 0 || !rw_file_reflink(from, to))
        return rw_fail_errno(
            err, "it needs reflinks, as XFS and btrfs have, but one into %s failed", probe->parent);
    probe->made_reflink = true;
    return RW_WALK_STOP;
}

static int probe_reflinks(const char *source, const char *parent, struct rw_error *err)
{
    struct probe probe = {.parent = parent};
    if (rw_tree_walk(source, reflink_first_file, &probe, err) < 0)
        return -1;
    if (probe.made_reflink)
        return 0;
    /* With no data to try it on, go by the type. */
    RW_AUTO_MOUNT struct rw_mount mount = {0};
    if (rw_mount_find(parent, &mount, err) < 0)
        return -1;
    if (!rw_list_has(RW_ARGV("xfs", "btrfs"), mount.type))
        return rw_fail(err, ENOTSUP, "it needs reflinks, which %s lacks", mount.type);
    return 0;
}

static enum rw_status copy_usable(const struct rw_datadir *datadir, struct rw_error *err)
{
    enum rw_status status = rw_datadir_check_parent(datadir, datadir->tmp_dir, err);
    if (status < 0 || !datadir->source ||
        (!datadir->plain_copy && probe_reflinks(datadir->source, datadir->tmp_dir, NULL) == 0))
        return status;
    struct rw_tree_size size;
    uint64_t free_bytes = 0;
    if (rw_tree_measure(datadir->source, &size, err) < 0 ||
        rw_free_bytes(datadir->tmp_dir, &free_bytes, err) < 0)
        return -1;
    bool twice = datadir->needs.resets_disk || datadir->needs.reads_baseline;
    uint64_t needed = size.data_bytes * (twice ? 2 : 1);
    if (free_bytes < needed)
        return rw_fail(err, ENOSPC, "it needs %s in %s for %s, but only %s are free",
                       rw_show_size(needed).text, datadir->tmp_dir,
                       twice ? "a copy and its baseline" : "a copy", rw_show_size(free_bytes).text);
    return 0;
}

static enum rw_status reflink_usable(const struct rw_datadir *datadir, struct rw_error *err)
{
    RW_AUTO_FREE char *parent = NULL;
    if (rw_datadir_parent_near_source(datadir, &parent, err) < 0)
        return -1;
    return probe_reflinks(datadir->source, parent, err);
}

static int mirror(struct rw_datadir *datadir, const char *from, const char *to, bool from_is_mapped,
                  struct rw_error *err)
{
    struct copy *copy = datadir->state;
    struct rw_tree_options options = {.memory = &copy->memory, .from_is_mapped = from_is_mapped};
    /* Write protection is meant for the source, and only root can write in spite of it. */
    options.owner_may_write = from == datadir->source && geteuid() != 0;
    if (datadir->method == &rw_method_reflink)
        options.reflinks = RW_REFLINKS_ALWAYS;
    else if (datadir->plain_copy)
        options.reflinks = RW_REFLINKS_NEVER;
    return rw_tree_mirror(from, to, &options, err);
}

static const char *baseline_of(const struct rw_datadir *datadir)
{
    const struct copy *copy = datadir->state;
    return copy->saved ? copy->saved : datadir->source;
}

static int commit(struct rw_datadir *datadir, bool in_use, struct rw_error *err)
{
    struct copy *copy = datadir->state;
    if (!copy->saved)
        copy->saved = rw_datadir_work_path(datadir, "baseline");
    return mirror(datadir, datadir->path, copy->saved, in_use, err);
}

static int rollback(struct rw_datadir *datadir, struct rw_error *err)
{
    /* Whatever the client has put in the directory's place. This removes no directory. */
    (void)unlink(datadir->path);
    return mirror(datadir, baseline_of(datadir), datadir->path, false, err);
}

static int prepare_in(struct rw_datadir *datadir, const char *parent, struct rw_error *err)
{
    if (rw_datadir_make_work_dir(datadir, parent, err) < 0)
        return -1;
    datadir->path = rw_datadir_work_path(datadir, "data");
    if (!datadir->source) {
        /* An image may run as any user. The private parent keeps the host's users out. */
        mode_t mode = datadir->needs.in_container ? 0777 : 0755;
        if (mkdir(datadir->path, mode) < 0 || chmod(datadir->path, mode) < 0)
            return rw_fail_errno(err, "create %s", datadir->path);
        return commit(datadir, false, err);
    }
    if (rollback(datadir, err) < 0)
        return -1;
    /* The second copy is made now, so that no client is kept frozen for it. */
    return datadir->needs.reads_baseline ? commit(datadir, false, err) : 0;
}

static int copy_prepare(struct rw_datadir *datadir, struct rw_error *err)
{
    return prepare_in(datadir, datadir->tmp_dir, err);
}

static int reflink_prepare(struct rw_datadir *datadir, struct rw_error *err)
{
    RW_AUTO_FREE char *parent = NULL;
    if (rw_datadir_parent_near_source(datadir, &parent, err) < 0)
        return -1;
    return prepare_in(datadir, parent, err);
}

static int show_baseline(struct rw_datadir *datadir, struct rw_error *err)
{
    (void)err;
    datadir->baseline = rw_strdup(baseline_of(datadir));
    return 0;
}

static void free_state(void *state)
{
    struct copy *copy = state;
    rw_tree_memory_free(&copy->memory);
    free(copy->saved);
}

const struct rw_datadir_method rw_method_copy = {
    .name = "copy",
    .traits = {.copies_to_tmp_dir = true, .remedy = "export TMPDIR=DIR_WITH_ROOM_FOR_A_COPY"},
    .bias = "copying leaves the data in the page cache, and lays it out afresh on the disk",
    .state_size = sizeof(struct copy),
    .usable = copy_usable,
    .prepare = copy_prepare,
    .commit = commit,
    .rollback = rollback,
    .show_baseline = show_baseline,
    .free_state = free_state,
};

const struct rw_datadir_method rw_method_reflink = {
    .name = "reflink",
    .traits.remedy = "sudo rewind-bench pool prepare --kind xfs SOURCE_DIR",
    .bias = "the first write to a shared block allocates a new one, and a file that was rolled "
            "back is no longer in the page cache",
    .single_volume = true,
    .state_size = sizeof(struct copy),
    .usable = reflink_usable,
    .prepare = reflink_prepare,
    .commit = commit,
    .rollback = rollback,
    .show_baseline = show_baseline,
    .free_state = free_state,
};
