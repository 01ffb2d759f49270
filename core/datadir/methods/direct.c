/* `direct`: the client works in the source itself, and its changes stay. */
#include "core/datadir/method.h"

#include <unistd.h>

static enum rw_status usable(const struct rw_datadir *datadir, struct rw_error *err)
{
    if (datadir->needs.in_container)
        return RW_DONE;
    return rw_datadir_need_access(datadir->source, W_OK, "it needs to write to the source", err);
}

static int prepare(struct rw_datadir *datadir, struct rw_error *err)
{
    (void)err;
    datadir->path = rw_strdup(datadir->source);
    return 0;
}

const struct rw_datadir_method rw_method_direct = {
    .name = "direct",
    .traits.claim = RW_CLAIMS_SOURCE,
    .bias = "changes stay in the source, so the next run starts from other data",
    .no_rollback = "cannot roll back",
    .no_live_baseline = "keeps no baseline to read",
    .usable = usable,
    .prepare = prepare,
};
