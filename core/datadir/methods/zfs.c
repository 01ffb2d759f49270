/* `zfs`: the client works in a clone of the dataset that holds the source, and the baseline is a
 * snapshot of that clone. The clone is a child of the dataset, so that it inherits record size,
 * compression and cache settings. We mount it ourselves, so that nothing appears in the source. */
#include "core/base/cancel.h"
#include "core/base/child.h"
#include "core/base/file.h"
#include "core/base/log.h"
#include "core/datadir/method.h"
#include "core/datadir/zfs_tool.h"
#include "core/host/mounts.h"

#include <string.h>
#include <sys/mount.h>

#define UNDO_DESTROY "zfs-destroy" /* It takes a snapshot, or a clone with its snapshots. */

enum { ORIGIN_SNAPSHOT, CLONE, DATA_MOUNT, BASELINE_MOUNT };

struct zfs {
    char *clone;
    char *snapshot; /* This snapshot of the clone is the baseline. */
    char *inner_path;
};

static int find_dataset(const char *source, struct rw_mount *mount, struct rw_error *err)
{
    if (rw_mount_find(source, mount, err) < 0)
        return -1;
    if (!rw_streq(mount->type, "zfs"))
        return rw_fail(err, ENOTSUP,
                       "the source is on %s, not on ZFS (`pool prepare` puts it there)",
                       mount->type);
    if (strchr(mount->source, '@'))
        return rw_fail(err, ENOTSUP, "the source is in the snapshot %s, not in a dataset",
                       mount->source);
    return 0;
}

static enum rw_status usable(const struct rw_datadir *datadir, struct rw_error *err)
{
    RW_AUTO_MOUNT struct rw_mount mount = {0};
    enum rw_status status = find_dataset(datadir->source, &mount, err) ?: rw_datadir_need_root(err);
    status = status ?: rw_zfs_available(err);
    return status ?: rw_datadir_check_parent(datadir, datadir->tmp_dir, err);
}

/* The mount namespace of a container that has just ended can keep a dataset busy for a moment. */
static int run_patiently(const char *const argv[], struct rw_error *err)
{
    const struct rw_exec_options options = {.env = RW_ARGV("LC_ALL=C")};
    int64_t deadline_ns = rw_deadline(10 * RW_SECOND);
    struct rw_error reason;
    while (rw_exec(argv, &options, &reason) < 0) {
        if (!strstr(reason.message, "busy") || rw_now_ns() > deadline_ns)
            return rw_fail(err, reason.code, "%s", reason.message);
        if (rw_sleep(50 * RW_MS, err) < 0)
            return -1;
    }
    return 0;
}

static int undo_destroy(const char *const args[], struct rw_error *err)
{
    const char *name = args[0];
    /* On a snapshot, -r would reach into other datasets. */
    const char *flags = strchr(name, '@') ? "-f" : "-fr";
    if (run_patiently(RW_ARGV("zfs", "destroy", flags, name), err) == 0)
        return 0;
    /* Whatever is in a pool that is not imported now may still be there. */
    RW_AUTO_FREE char *pool = rw_strndup(name, strcspn(name, "/@"));
    return rw_zfs_exists(pool) && !rw_zfs_exists(name) ? 0 : -1;
}

static int undo_pool(const char *const args[], struct rw_error *err)
{
    return rw_zfs_exists(args[0]) ? run_patiently(RW_ARGV("zpool", "destroy", args[0]), err) : 0;
}

static char *mount_point(const struct rw_datadir *datadir, int slot)
{
    return rw_datadir_work_path(datadir, slot == DATA_MOUNT ? "data" : "baseline");
}

static int mount_dataset(struct rw_datadir *datadir, int slot, struct rw_error *err)
{
    const struct zfs *zfs = datadir->state;
    RW_AUTO_FREE char *point = mount_point(datadir, slot);
    const struct rw_mount_request request = {
        .source = slot == DATA_MOUNT ? zfs->clone : zfs->snapshot,
        .point = point,
        .type = "zfs",
        .flags = MS_NOATIME | (slot == DATA_MOUNT ? 0 : MS_RDONLY),
    };
    return rw_mount(datadir->undo, &request, &datadir->entries[slot], err);
}

static int unmount_dataset(struct rw_datadir *datadir, int slot, struct rw_error *err)
{
    RW_AUTO_FREE char *point = mount_point(datadir, slot);
    return rw_unmount(datadir->undo, point, &datadir->entries[slot], err);
}

static void log_properties(const char *dataset)
{
    RW_AUTO_BUF struct rw_buf output = {0};
    if (rw_exec(RW_ARGV("zfs", "get", "-H", "-o", "property,value",
                        "recordsize,compression,primarycache,secondarycache,sync", dataset),
                &(struct rw_exec_options){.output = &output}, NULL) < 0)
        return;
    for (size_t i = 0; i < output.length; i++)
        if (output.data[i] == '\t' || output.data[i] == '\n')
            output.data[i] = output.data[i] == '\t' ? '=' : ' ';
    rw_info("ZFS dataset %s: %s", dataset, rw_buf_text(&output));
}

static int prepare(struct rw_datadir *datadir, struct rw_error *err)
{
    struct zfs *zfs = datadir->state;
    RW_AUTO_MOUNT struct rw_mount home = {0};
    if (find_dataset(datadir->source, &home, err) < 0 ||
        rw_datadir_make_work_dir(datadir, datadir->tmp_dir, err) < 0)
        return -1;
    const char *unique = rw_path_base(datadir->work_dir);
    RW_AUTO_FREE char *origin = rw_format("%s@%s", home.source, unique);
    zfs->clone = rw_format("%s/%s", home.source, unique);
    zfs->snapshot = rw_format("%s@baseline", zfs->clone);
    zfs->inner_path = rw_datadir_inner_path(datadir, home.point, home.root);
    datadir->path = rw_format("%s/data%s", datadir->work_dir, zfs->inner_path);
    log_properties(home.source);

    struct rw_undo *undo = datadir->undo;
    rw_undo_id *entries = datadir->entries;
    if (rw_undo_push(undo, UNDO_DESTROY, RW_ARGV(origin), &entries[ORIGIN_SNAPSHOT], err) < 0 ||
        rw_exec(RW_ARGV("zfs", "snapshot", origin), NULL, err) < 0 ||
        rw_undo_push(undo, UNDO_DESTROY, RW_ARGV(zfs->clone), &entries[CLONE], err) < 0 ||
        rw_exec(RW_ARGV("zfs", "clone", "-o", "mountpoint=legacy", "-o", "readonly=off", origin,
                        zfs->clone),
                NULL, err) < 0 ||
        rw_exec(RW_ARGV("zfs", "snapshot", zfs->snapshot), NULL, err) < 0)
        return -1;
    return mount_dataset(datadir, DATA_MOUNT, err);
}

static int commit(struct rw_datadir *datadir, bool in_use, struct rw_error *err)
{
    (void)in_use;
    const struct zfs *zfs = datadir->state;
    /* What was written through a mapping sits in the page cache, which a snapshot does not see. */
    if (rw_sync_file_system(datadir->path, err) < 0 ||
        unmount_dataset(datadir, BASELINE_MOUNT, err) < 0 ||
        run_patiently(RW_ARGV("zfs", "destroy", zfs->snapshot), err) < 0)
        return -1;
    return rw_exec(RW_ARGV("zfs", "snapshot", zfs->snapshot), NULL, err);
}

static int rollback(struct rw_datadir *datadir, struct rw_error *err)
{
    const struct zfs *zfs = datadir->state;
    /* The sync is for the case that another mount namespace keeps the dirty pages alive. */
    if ((datadir->entries[DATA_MOUNT] && rw_sync_file_system(datadir->path, err) < 0) ||
        unmount_dataset(datadir, DATA_MOUNT, err) < 0 ||
        run_patiently(RW_ARGV("zfs", "rollback", "-r", zfs->snapshot), err) < 0)
        return -1;
    return mount_dataset(datadir, DATA_MOUNT, err);
}

static int show_baseline(struct rw_datadir *datadir, struct rw_error *err)
{
    const struct zfs *zfs = datadir->state;
    if (mount_dataset(datadir, BASELINE_MOUNT, err) < 0)
        return -1;
    datadir->baseline = rw_format("%s/baseline%s", datadir->work_dir, zfs->inner_path);
    return 0;
}

static void free_state(void *state)
{
    struct zfs *zfs = state;
    free(zfs->clone);
    free(zfs->snapshot);
    free(zfs->inner_path);
}

static const struct rw_undo_kind undo_kinds[] = {
    {UNDO_DESTROY, 1, undo_destroy},
    {RW_UNDO_ZPOOL_DESTROY, 1, undo_pool},
    {0},
};

const struct rw_datadir_method rw_method_zfs = {
    .name = "zfs",
    .traits = {.evades_throttles = true,
               .remedy = "sudo rewind-bench pool prepare --kind zfs SOURCE_DIR"},
    .bias = "ZFS keeps a cache of its own, the ARC, which survives rollbacks and cache drops",
    .single_volume = true,
    .state_size = sizeof(struct zfs),
    .undo_kinds = undo_kinds,
    .usable = usable,
    .prepare = prepare,
    .commit = commit,
    .rollback = rollback,
    .show_baseline = show_baseline,
    .free_state = free_state,
};
