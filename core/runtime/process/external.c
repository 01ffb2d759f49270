/* The "external" runtime: a client that somebody else runs, known only by its two URLs. */
#include "core/runtime/backend.h"

static enum rw_status check_launch(const struct rw_launch *launch, struct rw_error *err)
{
    const struct rw_limits *limits = &launch->limits;
    if (!rw_has_text(launch->rpc_url) || !rw_has_text(launch->engine_url))
        return rw_refuse(err, "the external runtime needs 'rpc_url' and 'engine_url'");
    if (rw_has_text(limits->cpuset) || limits->memory_bytes || limits->throttle_count)
        return rw_fail(err, ENOTSUP,
                       "CPU set, memory and block I/O limits cannot be put on an external client");
    return 0;
}

static int start(struct rw_task *task, struct rw_error *err)
{
    return check_launch(&task->launch, err) < 0 ? -1 : 0;
}

const struct rw_backend rw_external_backend = {
    .traits = {.name = "external"},
    .check_launch = check_launch,
    .start = start,
};
