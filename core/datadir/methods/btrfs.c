/* `btrfs`: the client works in a snapshot of the subvolume that holds the source, and the baseline
 * is a read-only snapshot beside it. */
#include "core/base/fault.h"
#include "core/base/file.h"
#include "core/datadir/method.h"
#include "core/host/mounts.h"

#include <fcntl.h>
#include <linux/btrfs.h>
#include <linux/btrfs_tree.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#define UNDO_SUBVOLUME "btrfs-subvolume" /* Its argument is a path. */

enum { DATA_SNAPSHOT, BASELINE_SNAPSHOT };
static const char *const snapshot_names[] = {"data", "baseline"};

struct btrfs {
    char *origin; /* This subvolume holds the source. */
    char *inner_path;
};

static int find_subvolume(const char *source, char **subvolume, struct rw_error *err)
{
    RW_AUTO_MOUNT struct rw_mount mount = {0};
    if (rw_mount_find(source, &mount, err) < 0)
        return -1;
    if (!rw_streq(mount.type, "btrfs"))
        return rw_fail(err, ENOTSUP, "the source is on %s, not on btrfs", mount.type);
    RW_AUTO_FREE char *path = rw_strdup(source);
    for (;;) {
        struct stat dir;
        if (stat(path, &dir) < 0)
            return rw_fail_errno(err, "stat %s", path);
        if (dir.st_ino == BTRFS_FIRST_FREE_OBJECTID) {
            *subvolume = RW_TAKE(path);
            return 0;
        }
        if (rw_streq(path, mount.point))
            return rw_fail(err, ENOTSUP, "%s shows only a part of the source's subvolume", path);
        char *above = rw_path_dir(path);
        free(path);
        path = above;
    }
}

static enum rw_status usable(const struct rw_datadir *datadir, struct rw_error *err)
{
    RW_AUTO_FREE char *subvolume = NULL;
    RW_AUTO_FREE char *parent = NULL;
    if (find_subvolume(datadir->source, &subvolume, err) < 0)
        return -1;
    return rw_datadir_need_root(err) ?: rw_datadir_parent_near_source(datadir, &parent, err);
}

static int undo_subvolume(const char *const args[], struct rw_error *err)
{
    RW_AUTO_FREE char *parent = rw_path_dir(args[0]);
    RW_AUTO_CLOSE int dir = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC | O_NOFOLLOW);
    struct btrfs_ioctl_vol_args request = {0};
    rw_copy_text(request.name, sizeof request.name, rw_path_base(args[0]));
    if ((dir < 0 || ioctl(dir, BTRFS_IOC_SNAP_DESTROY, &request) < 0) && errno != ENOENT)
        return rw_fail_errno(err, "delete the subvolume %s", args[0]);
    return 0;
}

/* Puts a snapshot of `of` in the place of the slot's former one. The kernel writes dirty pages
 * back first, those of shared mappings too. */
static int snapshot(struct rw_datadir *datadir, const char *of, int slot, struct rw_error *err)
{
    RW_AUTO_FREE char *path = rw_datadir_work_path(datadir, snapshot_names[slot]);
    rw_undo_id *entry = &datadir->entries[slot];
    if ((*entry ? undo_subvolume(RW_ARGV(path), err)
                : rw_undo_push(datadir->undo, UNDO_SUBVOLUME, RW_ARGV(path), entry, err)) < 0 ||
        rw_fault("snapshot", err) < 0)
        return -1;
    RW_AUTO_CLOSE int dir = open(datadir->work_dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    RW_AUTO_CLOSE int from = open(of, O_RDONLY | O_DIRECTORY | O_CLOEXEC | O_NOFOLLOW);
    struct btrfs_ioctl_vol_args_v2 request = {
        .fd = from,
        .flags = slot == BASELINE_SNAPSHOT ? BTRFS_SUBVOL_RDONLY : 0,
    };
    rw_copy_text(request.name, sizeof request.name, snapshot_names[slot]);
    if (dir < 0 || from < 0 || ioctl(dir, BTRFS_IOC_SNAP_CREATE_V2, &request) < 0)
        return rw_fail_errno(err, "snapshot %s as %s", of, path);
    return rw_fault("snapshot-made", err);
}

/* Until a baseline of our own is needed, the source's subvolume stands for it. */
static int rollback(struct rw_datadir *datadir, struct rw_error *err)
{
    const struct btrfs *btrfs = datadir->state;
    RW_AUTO_FREE char *baseline = rw_datadir_work_path(datadir, snapshot_names[BASELINE_SNAPSHOT]);
    return snapshot(datadir, datadir->entries[BASELINE_SNAPSHOT] ? baseline : btrfs->origin,
                    DATA_SNAPSHOT, err);
}

static int commit(struct rw_datadir *datadir, bool in_use, struct rw_error *err)
{
    (void)in_use;
    RW_AUTO_FREE char *data = rw_datadir_work_path(datadir, snapshot_names[DATA_SNAPSHOT]);
    return snapshot(datadir, data, BASELINE_SNAPSHOT, err);
}

static char *source_in(const struct rw_datadir *datadir, int slot)
{
    const struct btrfs *btrfs = datadir->state;
    return rw_format("%s/%s%s", datadir->work_dir, snapshot_names[slot], btrfs->inner_path);
}

static int prepare(struct rw_datadir *datadir, struct rw_error *err)
{
    struct btrfs *btrfs = datadir->state;
    RW_AUTO_FREE char *parent = NULL;
    if (find_subvolume(datadir->source, &btrfs->origin, err) < 0 ||
        rw_datadir_parent_near_source(datadir, &parent, err) < 0 ||
        rw_datadir_make_work_dir(datadir, parent, err) < 0)
        return -1;
    btrfs->inner_path = rw_datadir_inner_path(datadir, btrfs->origin, "/");
    datadir->path = source_in(datadir, DATA_SNAPSHOT);
    return rollback(datadir, err);
}

static int show_baseline(struct rw_datadir *datadir, struct rw_error *err)
{
    const struct btrfs *btrfs = datadir->state;
    if (!datadir->entries[BASELINE_SNAPSHOT] &&
        snapshot(datadir, btrfs->origin, BASELINE_SNAPSHOT, err) < 0)
        return -1;
    datadir->baseline = source_in(datadir, BASELINE_SNAPSHOT);
    return 0;
}

static void free_state(void *state)
{
    struct btrfs *btrfs = state;
    free(btrfs->origin);
    free(btrfs->inner_path);
}

const struct rw_datadir_method rw_method_btrfs = {
    .name = "btrfs",
    .traits.remedy = "sudo rewind-bench pool prepare --kind btrfs SOURCE_DIR",
    .bias = "each rollback starts with an empty page cache, and the kernel frees the discarded "
            "snapshot in the background",
    .single_volume = true,
    .state_size = sizeof(struct btrfs),
    .undo_kinds = (const struct rw_undo_kind[]){{UNDO_SUBVOLUME, 1, undo_subvolume}, {0}},
    .usable = usable,
    .prepare = prepare,
    .commit = commit,
    .rollback = rollback,
    .show_baseline = show_baseline,
    .free_state = free_state,
};
