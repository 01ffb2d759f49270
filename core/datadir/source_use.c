#include "core/datadir/source_use.h"

#include "core/base/file.h"
#include "core/host/claim.h"
#include "core/host/mounts.h"

/* Returns false if the `rival` claim is held. */
static bool claim(struct rw_source_uses *uses, const char *dir, enum rw_claim ours,
                  enum rw_claim rival)
{
    int fd = rw_claim_open(dir);
    *RW_APPEND(uses->fds, uses->count) = fd;
    rw_claim_make(fd, ours);
    return !rw_claim_is_contested(fd, rival);
}

int rw_source_use(struct rw_source_uses *uses, const char *source_dir, struct rw_error *err)
{
    /* The source may be a folder inside the dataset. */
    RW_AUTO_FREE char *dir = realpath(source_dir, NULL);
    while (dir) {
        if (!claim(uses, dir, RW_CLAIM_SOURCE_IN_USE, RW_CLAIM_SEEDING))
            return rw_fail(err, EBUSY, "`pool prepare` is writing to %s: wait until it has ended",
                           dir);
        char *above = rw_is_mount_point(dir) || rw_streq(dir, "/") ? NULL : rw_path_dir(dir);
        free(dir);
        dir = above;
    }
    return 0;
}

int rw_source_use_for_seeding(struct rw_source_uses *uses, const char *dir, struct rw_error *err)
{
    if (!claim(uses, dir, RW_CLAIM_SEEDING, RW_CLAIM_SOURCE_IN_USE))
        return rw_fail(err, EBUSY, "a run is using %s as its source_dir: wait until it has ended",
                       dir);
    return 0;
}

void rw_source_uses_end(struct rw_source_uses *uses)
{
    for (size_t i = 0; i < uses->count; i++)
        rw_close(&uses->fds[i]);
    free(uses->fds);
    *uses = (struct rw_source_uses){0};
}
