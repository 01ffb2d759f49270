/* `devmapper`: the source is on a mounted thin volume. The baseline is a thin snapshot of that
 * volume, and the client works in a snapshot of the baseline. A volume must be suspended while it
 * is snapshotted, which also freezes its file system in a clean state. */
#include "core/base/file.h"
#include "core/base/units.h"
#include "core/datadir/dm_tool.h"
#include "core/datadir/method.h"
#include "core/host/mounts.h"

#include <inttypes.h>
#include <sys/mount.h>

#define UNDO_DELETE "dm-thin-delete" /* Its arguments are a pool and a volume's id. */
#define UNDO_RESUME "dm-resume"      /* Its argument is a device's name. */

enum role { BASELINE, DATA };
/* A role's journal slots are 3 * role + one of these. */
enum part { VOLUME, DEVICE, MOUNT };

struct volume {
    char *name; /* This names the volume's device. */
    char *id;   /* The pool knows the volume by this id. */
};

struct devmapper {
    char *pool;
    char *pool_device; /* This reads "major:minor". */
    char *sectors;
    char *type; /* This is the type of the file system. */
    char *inner_path;
    struct volume origin;
    struct volume ours[2];
};

static void free_state(void *state)
{
    struct devmapper *dm = state;
    char *texts[] = {dm->pool,       dm->pool_device,  dm->sectors,   dm->type,
                     dm->inner_path, dm->origin.name,  dm->origin.id, dm->ours[0].name,
                     dm->ours[0].id, dm->ours[1].name, dm->ours[1].id};
    for (size_t i = 0; i < RW_COUNT(texts); i++)
        free(texts[i]);
}

static rw_undo_id *entry_of(struct rw_datadir *datadir, enum role role, enum part part)
{
    return &datadir->entries[(3 * role) + part];
}

static int read_table(struct devmapper *dm, struct rw_error *err)
{
    RW_AUTO_FREE char *table = NULL;
    if (rw_dm_run(RW_ARGV("table", dm->origin.name), &table, err) < 0)
        return -1;
    /* The words are start, sectors, target, pool, id, and perhaps an external origin. */
    RW_AUTO_STRV struct rw_strv words = {0};
    rw_strv_split(&words, table, ' ');
    if (words.count != 5 || !rw_streq(words.items[2], "thin"))
        return rw_fail(err, ENOTSUP, "%s is not a plain thin volume", dm->origin.name);
    dm->sectors = rw_strdup(words.items[1]);
    dm->pool_device = rw_strdup(words.items[3]);
    dm->origin.id = rw_strdup(words.items[4]);
    dev_t pool = 0;
    if (!rw_parse_device(dm->pool_device, &pool))
        return rw_fail(err, EPROTO, "unexpected table of %s: '%s'", dm->origin.name, table);
    return rw_dm_name_of(pool, &dm->pool, err);
}

static enum rw_status inspect(const struct rw_datadir *datadir, struct devmapper *dm,
                              struct rw_error *err)
{
    RW_AUTO_MOUNT struct rw_mount home = {0};
    RW_AUTO_MOUNT struct rw_mount root = {0};
    if (rw_mount_find(datadir->source, &home, err) < 0)
        return -1;
    if (rw_dm_name_of(home.device, &dm->origin.name, NULL) < 0)
        return rw_fail(err, ENOTSUP, "the source is on %s, not on a thin volume", home.source);
    if (!rw_list_has(RW_ARGV("ext4", "ext3", "xfs"), home.type))
        return rw_fail(err, ENOTSUP, "it needs ext4 or XFS on the thin volume, not %s", home.type);
    if (rw_mount_find("/usr", &root, NULL) == 0 && root.device == home.device)
        return rw_fail(err, EDEADLK,
                       "it would suspend the volume that holds the system's programs");
    dm->type = rw_strdup(home.type);
    dm->inner_path = rw_datadir_inner_path(datadir, home.point, home.root);
    return rw_datadir_need_root(err) ?: read_table(dm, err);
}

/* A full pool stalls every write for a minute and then fails it, the source's too. */
static int check_pool(const char *pool, struct rw_error *err)
{
    struct rw_dm_pool_status status;
    if (rw_dm_pool_status(pool, &status, err) < 0)
        return -1;
    uint64_t free_bytes =
        status.size_bytes / status.data_total * (status.data_total - status.data_used);
    if (status.writable && free_bytes >= RW_MIN(status.size_bytes / 10, 8 * RW_GIB) &&
        status.metadata_used * 100 <= status.metadata_total * 95)
        return 0;
    return rw_fail(err, ENOSPC,
                   "the thin pool %s is nearly full (%s of %s free, %" PRIu64
                   "%% of its metadata used%s); grow it",
                   pool, rw_show_size(free_bytes).text, rw_show_size(status.size_bytes).text,
                   status.metadata_used * 100 / status.metadata_total,
                   status.writable ? "" : ", no longer writable");
}

static enum rw_status usable(const struct rw_datadir *datadir, struct rw_error *err)
{
    struct devmapper dm = {0};
    enum rw_status status = inspect(datadir, &dm, err) ?: check_pool(dm.pool, err);
    free_state(&dm);
    return status ?: rw_datadir_check_parent(datadir, datadir->tmp_dir, err);
}

static int check(struct rw_datadir *datadir, struct rw_error *err)
{
    const struct devmapper *dm = datadir->state;
    return check_pool(dm->pool, err);
}

static int undo_delete(const char *const args[], struct rw_error *err)
{
    enum rw_dm_outcome outcome =
        rw_dm_run(RW_ARGV("message", args[0], "0", "delete", args[1]), NULL, err);
    return outcome == RW_DM_DONE || outcome == RW_DM_NO_VOLUME ? 0 : -1;
}

static int undo_remove(const char *const args[], struct rw_error *err)
{
    return rw_dm_remove(args[0], err);
}

static int undo_resume(const char *const args[], struct rw_error *err)
{
    return rw_dm_exists(args[0]) ? rw_dm_run(RW_ARGV("resume", args[0]), NULL, err) : 0;
}

static enum rw_dm_outcome activate(struct rw_datadir *datadir, enum role role, struct rw_error *err)
{
    const struct devmapper *dm = datadir->state;
    const struct volume *volume = &dm->ours[role];
    RW_AUTO_FREE char *table =
        rw_format("0 %s thin %s %s", dm->sectors, dm->pool_device, volume->id);
    if (rw_undo_push(datadir->undo, RW_UNDO_DM_REMOVE, RW_ARGV(volume->name),
                     entry_of(datadir, role, DEVICE), err) < 0)
        return -1;
    return rw_dm_run(RW_ARGV("create", volume->name, "--table", table), NULL, err);
}

static int undo_part(struct rw_datadir *datadir, enum role role, enum part part,
                     struct rw_error *err)
{
    return rw_undo_run(datadir->undo, entry_of(datadir, role, part), err);
}

/* The journal will delete the volume of this id, so it must be nobody else's: a pool cannot list
 * its volumes, but one that exists can be activated. LVM counts up from 1; ours are high. */
static int pick_unused_id(struct rw_datadir *datadir, enum role role, struct rw_error *err)
{
    struct devmapper *dm = datadir->state;
    struct volume *volume = &dm->ours[role];
    volume->name =
        rw_format("%s-%s", rw_path_base(datadir->work_dir), role == DATA ? "data" : "baseline");
    for (bool taken = true; taken;) {
        char digits[7];
        rw_random_hex(digits, 6);
        free(volume->id);
        volume->id = rw_format("%lu", strtoul(digits, NULL, 16) | 0x800000);
        enum rw_dm_outcome outcome = activate(datadir, role, err);
        taken = outcome == RW_DM_DONE;
        if ((!taken && outcome != RW_DM_NO_VOLUME) || undo_part(datadir, role, DEVICE, err) < 0)
            return -1;
    }
    return 0;
}

static char *mount_point(const struct rw_datadir *datadir, enum role role)
{
    return rw_datadir_work_path(datadir, role == DATA ? "data" : "baseline");
}

static int bring_up(struct rw_datadir *datadir, enum role role, struct rw_error *err)
{
    const struct devmapper *dm = datadir->state;
    RW_AUTO_FREE char *device = rw_path_join("/dev/mapper", dm->ours[role].name);
    RW_AUTO_FREE char *point = mount_point(datadir, role);
    RW_AUTO_FREE char *options = rw_format("%s%s", role == BASELINE ? "norecovery," : "",
                                           rw_streq(dm->type, "xfs") ? "nouuid" : "");
    const struct rw_mount_request request = {
        .source = device,
        .point = point,
        .type = dm->type,
        .flags = MS_NOATIME | (role == BASELINE ? MS_RDONLY : 0),
        .options = options,
    };
    if (activate(datadir, role, err) < 0)
        return -1;
    return rw_mount(datadir->undo, &request, entry_of(datadir, role, MOUNT), err);
}

static int discard(struct rw_datadir *datadir, enum role role, struct rw_error *err)
{
    RW_AUTO_FREE char *point = mount_point(datadir, role);
    if (rw_unmount(datadir->undo, point, entry_of(datadir, role, MOUNT), err) < 0 ||
        undo_part(datadir, role, DEVICE, err) < 0)
        return -1;
    return undo_part(datadir, role, VOLUME, err);
}

static int create_snapshot(struct rw_datadir *datadir, const struct volume *of, enum role role,
                           struct rw_error *err)
{
    const struct devmapper *dm = datadir->state;
    enum rw_dm_outcome outcome = rw_dm_run(
        RW_ARGV("message", dm->pool, "0", "create_snap", dm->ours[role].id, of->id), NULL, err);
    /* Somebody else has taken the id. After any other failure, the volume may exist and be ours. */
    if (outcome == RW_DM_VOLUME_EXISTS)
        rw_undo_forget(datadir->undo, entry_of(datadir, role, VOLUME));
    return outcome < 0 ? -1 : 0;
}

/* Puts a snapshot of `of` in the place of the role's former volume. */
static int snapshot(struct rw_datadir *datadir, const struct volume *of, enum role role,
                    struct rw_error *err)
{
    const struct devmapper *dm = datadir->state;
    if (discard(datadir, role, err) < 0 ||
        rw_undo_push(datadir->undo, UNDO_DELETE, RW_ARGV(dm->pool, dm->ours[role].id),
                     entry_of(datadir, role, VOLUME), err) < 0)
        return -1;
    rw_undo_id suspension = 0;
    bool is_active = rw_dm_exists(of->name);
    if (is_active &&
        rw_undo_push(datadir->undo, UNDO_RESUME, RW_ARGV(of->name), &suspension, err) < 0)
        return -1;
    int status = is_active ? rw_dm_run(RW_ARGV("suspend", of->name), NULL, err) : 0;
    if (status == 0)
        status = create_snapshot(datadir, of, role, err);
    if (is_active && rw_undo_run(datadir->undo, &suspension, status < 0 ? NULL : err) < 0)
        return -1;
    return status;
}

static int rollback(struct rw_datadir *datadir, struct rw_error *err)
{
    const struct devmapper *dm = datadir->state;
    if (snapshot(datadir, &dm->ours[BASELINE], DATA, err) < 0)
        return -1;
    return bring_up(datadir, DATA, err);
}

static int commit(struct rw_datadir *datadir, bool in_use, struct rw_error *err)
{
    (void)in_use;
    const struct devmapper *dm = datadir->state;
    if (check_pool(dm->pool, err) < 0)
        return -1;
    return snapshot(datadir, &dm->ours[DATA], BASELINE, err);
}

static int prepare(struct rw_datadir *datadir, struct rw_error *err)
{
    struct devmapper *dm = datadir->state;
    if (inspect(datadir, dm, err) < 0 || check_pool(dm->pool, err) < 0 ||
        rw_datadir_make_work_dir(datadir, datadir->tmp_dir, err) < 0 ||
        pick_unused_id(datadir, BASELINE, err) < 0 ||
        snapshot(datadir, &dm->origin, BASELINE, err) < 0 || pick_unused_id(datadir, DATA, err) < 0)
        return -1;
    datadir->path = rw_format("%s/data%s", datadir->work_dir, dm->inner_path);
    return rollback(datadir, err);
}

static int show_baseline(struct rw_datadir *datadir, struct rw_error *err)
{
    const struct devmapper *dm = datadir->state;
    if (bring_up(datadir, BASELINE, err) < 0)
        return -1;
    datadir->baseline = rw_format("%s/baseline%s", datadir->work_dir, dm->inner_path);
    return 0;
}

static const struct rw_undo_kind undo_kinds[] = {
    {UNDO_DELETE, 2, undo_delete},
    {RW_UNDO_DM_REMOVE, 1, undo_remove},
    {UNDO_RESUME, 1, undo_resume},
    {0},
};

const struct rw_datadir_method rw_method_devmapper = {
    .name = "devmapper",
    .traits.remedy = "sudo rewind-bench pool prepare --kind thin SOURCE_DIR",
    .bias = "the first write to a shared block copies the pool's whole block, and each rollback "
            "starts with an empty page cache",
    .single_volume = true,
    .state_size = sizeof(struct devmapper),
    .undo_kinds = undo_kinds,
    .usable = usable,
    .prepare = prepare,
    .commit = commit,
    .rollback = rollback,
    .show_baseline = show_baseline,
    .check = check,
    .free_state = free_state,
};
