/* `schelk`: the client works in the source itself, on a scratch device that the outside program
 * `schelk` resets from a baseline device. There is one such volume on a host. */
#include "core/base/child.h"
#include "core/base/file.h"
#include "core/datadir/method.h"
#include "core/host/mounts.h"
#include "core/json/tree.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#define UNDO_RECOVER "schelk-recover" /* It takes the program, state file and mount point. */

struct schelk {
    char *program;
    char *state_path;
    char *mount_point;
    bool says_mounted;
    bool holds_lock;
};

/* This lock is held while a datadir of this process has the volume, and is -1 otherwise. */
static int volume_lock = -1;

enum lock_outcome { LOCK_TAKEN = 0, LOCK_FAILED = -1, LOCK_BUSY = -2 };

static const char *setting(const char *variable, const char *fallback)
{
    const char *value = getenv(variable);
    return rw_has_text(value) ? value : fallback;
}

static void free_state(void *state)
{
    struct schelk *schelk = state;
    free(schelk->program);
    free(schelk->state_path);
    free(schelk->mount_point);
    if (schelk->holds_lock)
        rw_close(&volume_lock);
}

static int run(const char *program, const char *state_path, const char *verb, struct rw_error *err)
{
    RW_AUTO_FREE char *state = rw_format("SCHELK_STATE=%s", state_path);
    return rw_exec(RW_ARGV(program, verb, "-y"), &(struct rw_exec_options){.env = RW_ARGV(state)},
                   err);
}

/* A second run would restore the volume under the first one's client. Fails with EBUSY then. */
static enum lock_outcome lock_volume(const char *state_path, int *lock, struct rw_error *err)
{
    RW_AUTO_FREE char *path = rw_format("%s.rewind-lock", state_path);
    int fd = open(path, O_RDONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (fd < 0)
        return rw_fail_errno(err, "open %s", path);
    if (flock(fd, LOCK_EX | LOCK_NB) < 0) {
        close(fd);
        return rw_fail_as(LOCK_BUSY, err, EBUSY, "another run is using schelk's volume");
    }
    *lock = fd;
    return 0;
}

/* A living run may have taken the volume over from a killed one. It recovers it when it ends. */
static int undo_recover(const char *const args[], struct rw_error *err)
{
    RW_AUTO_CLOSE int lock = -1;
    if (!rw_is_mount_point(args[2]))
        return 0;
    enum lock_outcome outcome = volume_lock < 0 ? lock_volume(args[1], &lock, err) : LOCK_TAKEN;
    if (outcome < 0)
        return outcome == LOCK_BUSY ? 0 : -1;
    return run(args[0], args[1], "recover", err);
}

static enum rw_status inspect(const struct rw_datadir *datadir, struct schelk *schelk,
                              struct rw_error *err)
{
    const char *name = setting("BENCHMARKOOR_SCHELK_BIN", "schelk");
    schelk->program = rw_which(name);
    if (!schelk->program)
        return rw_fail(err, ENOENT, "the program %s was not found; see BENCHMARKOOR_SCHELK_BIN",
                       name);
    schelk->state_path = rw_path_absolute(setting("SCHELK_STATE", "/var/lib/schelk/state.json"));
    RW_AUTO_JSON cJSON *state = NULL;
    if (rw_json_load(schelk->state_path, &state, err) < 0)
        return rw_wrap(err, "reading schelk's state");
    const char *point = rw_json_text(state, "mount_point");
    if (!point || point[0] != '/')
        return rw_refuse(err, "%s names no mount_point", schelk->state_path);
    schelk->mount_point = realpath(point, NULL);
    if (!schelk->mount_point)
        schelk->mount_point = rw_strdup(point);
    schelk->says_mounted = rw_json_true(state, "is_mounted");
    if (!rw_path_within(datadir->source, schelk->mount_point) &&
        !rw_path_within(datadir->source, point))
        return rw_refuse(err, "the source is not on schelk's volume, %s", point);
    if (schelk->says_mounted && !rw_is_mount_point(schelk->mount_point))
        return rw_fail(err, ESTALE,
                       "%s says that %s is mounted, but it is not: let schelk recover the volume",
                       schelk->state_path, point);
    return 0;
}

static enum rw_status usable(const struct rw_datadir *datadir, struct rw_error *err)
{
    struct schelk schelk = {0};
    enum rw_status status = rw_datadir_need_root(err) ?: inspect(datadir, &schelk, err);
    free_state(&schelk);
    return status;
}

/* Runs a verb that must leave the volume mounted. */
static int bring_up(const struct rw_datadir *datadir, const char *verb, struct rw_error *err)
{
    const struct schelk *schelk = datadir->state;
    if (run(schelk->program, schelk->state_path, verb, err) < 0)
        return -1;
    if (!rw_is_mount_point(schelk->mount_point))
        return rw_fail(err, EIO, "`schelk %s` left %s unmounted", verb, schelk->mount_point);
    return 0;
}

static int mount_if_needed(const struct rw_datadir *datadir, struct rw_error *err)
{
    const struct schelk *schelk = datadir->state;
    return rw_is_mount_point(schelk->mount_point) ? 0 : bring_up(datadir, "mount", err);
}

static int rollback(struct rw_datadir *datadir, struct rw_error *err)
{
    if (bring_up(datadir, "restore", err) < 0)
        return -1;
    if (!rw_is_dir(datadir->source))
        return rw_fail(err, ENOENT, "schelk's baseline has no directory %s", datadir->source);
    return 0;
}

static int prepare(struct rw_datadir *datadir, struct rw_error *err)
{
    struct schelk *schelk = datadir->state;
    if (inspect(datadir, schelk, err) < 0 || lock_volume(schelk->state_path, &volume_lock, err) < 0)
        return -1;
    schelk->holds_lock = true;
    if (rw_undo_push(datadir->undo, UNDO_RECOVER,
                     RW_ARGV(schelk->program, schelk->state_path, schelk->mount_point),
                     &datadir->entries[0], err) < 0)
        return -1;
    datadir->path = rw_strdup(datadir->source);
    return mount_if_needed(datadir, err) < 0 ? -1 : rollback(datadir, err);
}

static int promote(struct rw_datadir *datadir, struct rw_error *err)
{
    const struct schelk *schelk = datadir->state;
    if (rw_sync_file_system(datadir->path, err) < 0 ||
        run(schelk->program, schelk->state_path, "promote", err) < 0)
        return -1;
    return mount_if_needed(datadir, err);
}

const struct rw_datadir_method rw_method_schelk = {
    .name = "schelk",
    .traits = {.claim = RW_CLAIMS_HOST_VOLUME, .promotes = true},
    .bias = "each rollback mounts the volume anew, which empties its page cache",
    .no_checkpoints = "cannot keep the state at a checkpoint",
    .no_live_baseline = "cannot show its baseline while the client runs",
    .state_size = sizeof(struct schelk),
    .undo_kinds = (const struct rw_undo_kind[]){{UNDO_RECOVER, 3, undo_recover}, {0}},
    .usable = usable,
    .prepare = prepare,
    .rollback = rollback,
    .promote = promote,
    .free_state = free_state,
};
