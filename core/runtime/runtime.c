/* Choosing a runtime by name, and what is asked of it without a client. */
#include "core/runtime/runtime.h"

#include "core/runtime/container/container.h"
#include "core/runtime/container/image.h"
#include "core/runtime/container/private_podman.h"

static const struct rw_backend *const backends[] = {&rw_process_backend, &rw_external_backend,
                                                    &rw_podman_backend, &rw_docker_backend};

static const struct rw_backend *find_backend(const char *name)
{
    for (size_t i = 0; i < RW_COUNT(backends); i++)
        if (rw_streq(backends[i]->traits.name, name))
            return backends[i];
    return NULL;
}

void rw_runtime_register_undo(void)
{
    rw_undo_register(rw_daemon_undo_kinds);
    rw_undo_register(rw_private_podman_undo_kinds);
}

const struct rw_runtime_traits *rw_runtime_traits(const char *name)
{
    const struct rw_backend *backend = find_backend(name);
    return backend ? &backend->traits : NULL;
}

enum rw_status rw_runtime_open(const char *name, struct rw_undo *undo, struct rw_runtime **runtime,
                               struct rw_error *err)
{
    const struct rw_backend *backend = find_backend(name);
    if (!backend)
        return rw_fail(err, EINVAL, "there is no runtime '%s'", name);
    struct rw_runtime *opened = rw_alloc(1, sizeof *opened);
    opened->backend = backend;
    opened->undo = undo;
    enum rw_status status = backend->open ? backend->open(opened, err) : RW_DONE;
    if (status < 0)
        rw_runtime_close(opened);
    else
        *runtime = opened;
    return status;
}

void rw_runtime_close(struct rw_runtime *runtime)
{
    if (!runtime)
        return;
    rw_daemon_free(runtime->daemon);
    for (size_t i = 0; i < runtime->pinned_count; i++) {
        free(runtime->pinned[i].key);
        rw_pins_free(runtime->pinned[i].pins);
        free(runtime->pinned[i].pins);
    }
    free(runtime->pinned);
    free(runtime);
}

const char *rw_runtime_version(const struct rw_runtime *runtime)
{
    return runtime->daemon ? runtime->daemon->version : "";
}

int rw_runtime_fetch_image(struct rw_runtime *runtime, const char *image, const char *pull_policy,
                           char **digest, struct rw_error *err)
{
    *digest = NULL;
    return runtime->daemon ? rw_image_fetch(runtime->daemon, image, pull_policy, digest, err) : 0;
}

int rw_runtime_read_image_file(struct rw_runtime *runtime, const char *image, const char *path,
                               struct rw_buf *content, struct rw_error *err)
{
    if (!runtime->backend->create)
        return rw_fail(err, ENOTSUP, "the %s runtime has no images", runtime->backend->traits.name);
    char random[13];
    rw_random_hex(random, sizeof random - 1);
    RW_AUTO_FREE char *name = rw_format("rewind-bench-read-%s", random);
    const struct rw_launch launch = {.name = name, .image = image, .entrypoint = RW_ARGV("unused")};
    struct rw_task *task = NULL;
    if (rw_task_new(runtime, &launch, &task, err) < 0)
        return -1;
    bool is_read = rw_container_journal(task, err) == 0 &&
                   runtime->backend->create(task, err) == 0 &&
                   rw_container_read_file(task, path, content, err) == 0;
    rw_task_free(task);
    return is_read ? 0 : -1;
}

enum rw_status rw_runtime_check_launch(struct rw_runtime *runtime, const struct rw_launch *launch,
                                       struct rw_error *err)
{
    if (rw_limits_check(&launch->limits, err) < 0)
        return -1;
    return runtime->backend->check_launch ? runtime->backend->check_launch(launch, err) : 0;
}

int rw_runtime_checkpoint_check(struct rw_runtime *runtime,
                                const struct rw_checkpoint_request *request, struct rw_error *err)
{
    if (!runtime->backend->checkpoint_check)
        return rw_fail(err, ENOTSUP, "the %s runtime cannot checkpoint; podman can",
                       runtime->backend->traits.name);
    return runtime->backend->checkpoint_check(runtime, request, err);
}
