/* `overlayfs` and `fuse-overlayfs`: the source is the lowest layer of an overlay.
 *
 *   data/      the mount          upper/   what the client has written
 *   layer-N/   earlier commits    saved/   the upper layer as the baseline has it
 *
 * A commit turns the upper layer into one more lower layer. Under a living client the mount must
 * stay, so the upper layer is mirrored into saved/ instead, whiteouts and all; likewise once there
 * are many layers. A rollback mirrors saved/ back, and the baseline is saved/ over the layers. */
#include "core/base/child.h"
#include "core/base/file.h"
#include "core/datadir/method.h"
#include "core/datadir/tree.h"
#include "core/host/mounts.h"

#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#define UNDO_FUSE_UNMOUNT "fuse-unmount" /* Its argument is a mount point. */

/* Every layer slows look-ups down, and the kernel takes one page of options. */
enum { MAX_LAYERS = 8, MAX_LOWER_OPTION_BYTES = 2048 };
enum { DATA_MOUNT, BASELINE_MOUNT };

struct overlay {
    unsigned layers;
    struct rw_tree_memory memory;
};

static bool is_fuse(const struct rw_datadir *datadir)
{
    return datadir->method == &rw_method_fuse_overlayfs;
}

/* The kernel takes escaped paths. fuse-overlayfs does not, so it is run in the work directory. */
static void add_layer(struct rw_buf *options, const struct rw_datadir *datadir, const char *before,
                      const char *name)
{
    rw_buf_add_text(options, before);
    RW_AUTO_FREE char *path =
        is_fuse(datadir) ? rw_strdup(name) : rw_datadir_work_path(datadir, name);
    for (const char *c = path; *c; c++) {
        if (strchr("\\,:", *c))
            rw_buf_add_char(options, '\\');
        rw_buf_add_char(options, *c);
    }
}

static void add_lower_layers(struct rw_buf *options, const struct rw_datadir *datadir)
{
    const struct overlay *overlay = datadir->state;
    for (unsigned i = overlay->layers; i > 0; i--) {
        RW_AUTO_FREE char *name = rw_format("layer-%u", i);
        add_layer(options, datadir, "", name);
        rw_buf_add_char(options, ':');
    }
    add_layer(options, datadir, "", "source");
}

static char *find_fusermount(void)
{
    char *program = rw_which("fusermount3");
    return program ? program : rw_which("fusermount");
}

static int undo_fuse_mount(const char *const args[], struct rw_error *err)
{
    RW_AUTO_FREE char *program = find_fusermount();
    if (!rw_is_mount_point(args[0]))
        return 0;
    if (!program)
        return rw_fail(err, ENOENT, "unmounting %s needs fusermount3", args[0]);
    return rw_exec(RW_ARGV(program, "-u", args[0]), NULL, err);
}

static int mount_overlay(struct rw_datadir *datadir, int slot, const char *point,
                         struct rw_buf *options, struct rw_error *err)
{
    rw_undo_id *entry = &datadir->entries[slot];
    if (is_fuse(datadir)) {
        /* A container runtime and its client are root, whom a user's mount would keep out. */
        if (geteuid() != 0 && datadir->needs.in_container)
            rw_buf_add_text(options, ",allow_root,squash_to_uid=0,squash_to_gid=0");
        if (rw_make_dirs(point, err) < 0 ||
            rw_undo_push(datadir->undo, UNDO_FUSE_UNMOUNT, RW_ARGV(point), entry, err) < 0)
            return -1;
        return rw_exec(RW_ARGV("fuse-overlayfs", "-o", options->data, point),
                       &(struct rw_exec_options){.dir = datadir->work_dir}, err);
    }
    /* Without redirects a directory of the source could not be renamed. CRIU finds a watched
     * directory again by its file handle, which an overlay has only with nfs_export. */
    bool handles = slot == DATA_MOUNT && datadir->needs.checkpoints;
    rw_buf_printf(options, ",redirect_dir=on,metacopy=off,%s",
                  handles ? "index=on,nfs_export=on" : "index=off,nfs_export=off");
    const struct rw_mount_request request = {
        .source = "overlay",
        .point = point,
        .type = "overlay",
        .flags = slot == BASELINE_MOUNT ? MS_RDONLY : 0,
        .options = options->data,
    };
    return rw_mount(datadir->undo, &request, entry, err);
}

static int unmount_overlay(struct rw_datadir *datadir, int slot, struct rw_error *err)
{
    rw_undo_id *entry = &datadir->entries[slot];
    if (is_fuse(datadir))
        return rw_undo_run(datadir->undo, entry, err);
    RW_AUTO_FREE char *point =
        rw_datadir_work_path(datadir, slot == DATA_MOUNT ? "data" : "baseline");
    return rw_unmount(datadir->undo, point, entry, err);
}

static int mirror(struct rw_datadir *datadir, const char *from_name, const char *to_name,
                  bool from_is_mapped, struct rw_error *err)
{
    struct overlay *overlay = datadir->state;
    RW_AUTO_FREE char *from = rw_datadir_work_path(datadir, from_name);
    RW_AUTO_FREE char *to = rw_datadir_work_path(datadir, to_name);
    const struct rw_tree_options options = {.memory = &overlay->memory,
                                            .from_is_mapped = from_is_mapped};
    return rw_tree_mirror(from, to, &options, err);
}

static int remove_part(const struct rw_datadir *datadir, const char *name, struct rw_error *err)
{
    RW_AUTO_FREE char *path = rw_datadir_work_path(datadir, name);
    return rw_remove_tree(path, err);
}

static int rollback(struct rw_datadir *datadir, struct rw_error *err)
{
    if (unmount_overlay(datadir, DATA_MOUNT, err) < 0 || remove_part(datadir, "work", err) < 0)
        return -1;
    /* With an index the kernel refuses an upper layer that a dying container still has mounted. */
    if (datadir->needs.checkpoints && remove_part(datadir, "upper", err) < 0)
        return -1;
    RW_AUTO_FREE char *work = rw_datadir_work_path(datadir, "work");
    if (mirror(datadir, "saved", "upper", false, err) < 0 || rw_make_dirs(work, err) < 0)
        return -1;
    RW_AUTO_BUF struct rw_buf options = {0};
    add_layer(&options, datadir, "upperdir=", "upper");
    add_layer(&options, datadir, ",workdir=", "work");
    rw_buf_add_text(&options, ",lowerdir=");
    add_lower_layers(&options, datadir);
    return mount_overlay(datadir, DATA_MOUNT, datadir->path, &options, err);
}

/* An overlay's root has the attributes of its top layer, so an empty one takes them over. */
static int start_empty_layer(struct rw_datadir *datadir, const char *below, struct rw_error *err)
{
    RW_AUTO_FREE char *saved = rw_datadir_work_path(datadir, "saved");
    if (rw_remove_tree(saved, err) < 0 || rw_tree_make_like(below, saved, err) < 0)
        return -1;
    return rollback(datadir, err);
}

static int prepare(struct rw_datadir *datadir, struct rw_error *err)
{
    if (rw_datadir_make_work_dir(datadir, datadir->tmp_dir, err) < 0)
        return -1;
    datadir->path = rw_datadir_work_path(datadir, "data");
    RW_AUTO_FREE char *link = rw_datadir_work_path(datadir, "source");
    if (symlink(datadir->source, link) < 0)
        return rw_fail_errno(err, "create %s", link);
    return start_empty_layer(datadir, datadir->source, err);
}

static bool has_room_for_layer(const struct rw_datadir *datadir)
{
    const struct overlay *overlay = datadir->state;
    RW_AUTO_BUF struct rw_buf options = {0};
    add_lower_layers(&options, datadir);
    /* Over several layers, fuse-overlayfs 1.10 fails to make a deleted directory again. */
    return !is_fuse(datadir) && overlay->layers < MAX_LAYERS &&
           options.length < MAX_LOWER_OPTION_BYTES;
}

static int commit(struct rw_datadir *datadir, bool in_use, struct rw_error *err)
{
    struct overlay *overlay = datadir->state;
    if (unmount_overlay(datadir, BASELINE_MOUNT, err) < 0)
        return -1;
    if (in_use)
        return mirror(datadir, "upper", "saved", true, err);
    if (unmount_overlay(datadir, DATA_MOUNT, err) < 0)
        return -1;
    if (!has_room_for_layer(datadir))
        return mirror(datadir, "upper", "saved", false, err) < 0 ? -1 : rollback(datadir, err);
    RW_AUTO_FREE char *upper = rw_datadir_work_path(datadir, "upper");
    RW_AUTO_FREE char *layer = rw_format("%s/layer-%u", datadir->work_dir, ++overlay->layers);
    if (rename(upper, layer) < 0)
        return rw_fail_errno(err, "rename %s", upper);
    return start_empty_layer(datadir, layer, err);
}

static int show_baseline(struct rw_datadir *datadir, struct rw_error *err)
{
    RW_AUTO_BUF struct rw_buf options = {0};
    add_layer(&options, datadir, "lowerdir=", "saved");
    rw_buf_add_char(&options, ':');
    add_lower_layers(&options, datadir);
    RW_AUTO_FREE char *point = rw_datadir_work_path(datadir, "baseline");
    if (mount_overlay(datadir, BASELINE_MOUNT, point, &options, err) < 0)
        return -1;
    datadir->baseline = RW_TAKE(point);
    return 0;
}

static enum rw_status kernel_usable(const struct rw_datadir *datadir, struct rw_error *err)
{
    RW_AUTO_MOUNT struct rw_mount home = {0};
    enum rw_status status = rw_datadir_need_root(err) ?: rw_kernel_has_file_system("overlay", err);
    status = status ?: rw_datadir_check_parent(datadir, datadir->tmp_dir, err);
    status = status ?: rw_mount_find(datadir->tmp_dir, &home, err);
    if (status < 0)
        return status;
    if (rw_list_has(RW_ARGV("overlay", "nfs", "nfs4", "9p", "cifs", "ecryptfs"), home.type) ||
        rw_starts_with(home.type, "fuse"))
        return rw_fail(err, ENOTSUP,
                       "%s is on %s, which cannot hold an upper layer; set "
                       "runner.directories.tmp_datadir to a directory on a local disk",
                       datadir->tmp_dir, home.type);
    return 0;
}

/* Only owner and mode count: an overlay shows those, but not that the source is read-only. */
static bool mode_lets_us_write(const char *dir)
{
    struct stat info;
    if (geteuid() == 0 || stat(dir, &info) < 0)
        return true;
    return info.st_mode & (info.st_uid == geteuid()    ? S_IWUSR
                           : group_member(info.st_gid) ? S_IWGRP
                                                       : S_IWOTH);
}

static enum rw_status fuse_usable(const struct rw_datadir *datadir, struct rw_error *err)
{
    RW_AUTO_FREE char *program = rw_which("fuse-overlayfs");
    RW_AUTO_FREE char *fusermount = find_fusermount();
    if (!program || !fusermount)
        return rw_fail(err, ENOENT, "it needs the packages fuse-overlayfs and fuse3");
    if (strchr(datadir->source, ':') || strchr(datadir->tmp_dir, ':'))
        return rw_refuse(err, "it cannot take a ':' in source_dir or tmp_datadir");
    if (!datadir->needs.in_container && !mode_lets_us_write(datadir->source))
        return rw_deny(err, "it shows the source's owner and mode, which forbid writing");
    if (geteuid() != 0 && datadir->needs.in_container) {
        RW_AUTO_BUF struct rw_buf settings = {0};
        rw_buf_add_char(&settings, '\n');
        if (rw_file_read("/etc/fuse.conf", &settings, NULL) < 0 ||
            !strstr(settings.data, "\nuser_allow_other"))
            return rw_deny(err, "it needs root, or user_allow_other in /etc/fuse.conf");
    }
    return rw_datadir_need_access("/dev/fuse", R_OK | W_OK, "it needs", err)
               ?: rw_datadir_check_parent(datadir, datadir->tmp_dir, err);
}

static void free_state(void *state)
{
    struct overlay *overlay = state;
    rw_tree_memory_free(&overlay->memory);
}

const struct rw_datadir_method rw_method_overlayfs = {
    .name = "overlayfs",
    .traits = {.is_overlay = true, .remedy = "export TMPDIR=DIR_ON_A_LOCAL_DISK"},
    .bias = "an overlay copies a whole file when it is first opened for writing",
    .single_volume = true,
    .state_size = sizeof(struct overlay),
    .usable = kernel_usable,
    .prepare = prepare,
    .commit = commit,
    .rollback = rollback,
    .show_baseline = show_baseline,
    .free_state = free_state,
};

const struct rw_datadir_method rw_method_fuse_overlayfs = {
    .name = "fuse-overlayfs",
    .traits = {.evades_throttles = true,
               .is_overlay = true,
               .remedy = "sudo apt-get install fuse-overlayfs fuse3 && sudo modprobe fuse"},
    .bias = "file access passes through another process, and an overlay copies a whole file when "
            "it is first opened for writing",
    .no_checkpoints = "cannot keep the file handles that CRIU records",
    .no_live_baseline = "cannot commit under a living client",
    .writes_behind = true,
    .state_size = sizeof(struct overlay),
    .undo_kinds = (const struct rw_undo_kind[]){{UNDO_FUSE_UNMOUNT, 1, undo_fuse_mount}, {0}},
    .usable = fuse_usable,
    .prepare = prepare,
    .commit = commit,
    .rollback = rollback,
    .show_baseline = show_baseline,
    .free_state = free_state,
};
