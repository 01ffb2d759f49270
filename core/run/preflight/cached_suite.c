#include "core/run/preflight/cached_suite.h"

#include "core/base/cancel.h"
#include "core/base/file.h"
#include "core/base/log.h"
#include "core/host/undo/undoable.h"
#include "core/run/preflight/cache_dir.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>

#define LOCK_POLL_NS (100 * RW_MS)

/* Another command may be generating the same suite, which this one can then use. */
static int await_lock(int dir_fd, struct rw_error *err)
{
    while (flock(dir_fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK)
        if (rw_sleep(LOCK_POLL_NS, err) < 0)
            return -1;
    return 0;
}

static enum rw_status generate(struct rw_generate_options options, struct rw_undo *undo,
                               struct rw_error *err)
{
    RW_AUTO_FREE char *scratch_dir = NULL;
    rw_undo_id entry = 0;
    if (rw_undo_make_dir(undo, rw_temp_root(), "rewind-generate-", &scratch_dir, &entry, err) < 0)
        return RW_FAILED;
    options.scratch_dir = scratch_dir;
    rw_info("generating a suite, which is kept in %s", options.out_dir);
    enum rw_status status = rw_generate(&options, err);
    /* An entry that cannot be undone stays in the journal, whose closing reports it. */
    (void)rw_undo_run(undo, &entry, NULL);
    return status;
}

enum rw_status rw_cached_suite(const char *cache_dir, const struct rw_generate_options *options,
                               struct rw_undo *undo, char **config_path, struct rw_error *err)
{
    RW_AUTO_FREE char *cache = NULL;
    if (rw_cache_dir_choose(cache_dir, &cache, err) < 0)
        return RW_FAILED;
    RW_AUTO_FREE char *parent = rw_path_join(cache, "generated");
    RW_AUTO_FREE char *dir = rw_format("%s/tests-%zu-gas-%" PRIu64 "-seed-%" PRIu64, parent,
                                       options->tests, options->gas, options->seed);
    if (rw_make_dirs(parent, err) < 0)
        return RW_FAILED;
    RW_AUTO_CLOSE int lock = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lock < 0)
        return rw_fail_errno(err, "open %s", parent);
    if (await_lock(lock, err) < 0)
        return RW_FAILED;

    const struct rw_generate_options wanted = {.out_dir = dir,
                                               .geth = options->geth,
                                               .tests = options->tests,
                                               .gas = options->gas,
                                               .seed = options->seed};
    /* The generator writes config.yaml last, so that file stands only beside a whole suite. */
    enum rw_status status =
        rw_exists_in(dir, "config.yaml") ? RW_DONE : generate(wanted, undo, err);
    if (status == RW_DONE)
        *config_path = rw_path_join(dir, "config.yaml");
    return status;
}
