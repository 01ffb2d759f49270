#include "core/run/client/launch_setup.h"

#include "core/base/file.h"
#include "core/base/log.h"
#include "core/host/undo/undoable.h"
#include "core/rpc/client.h"
#include "core/run/preflight/source.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

void rw_launch_setup_free(struct rw_launch_setup *setup)
{
    free(setup->dir);
    free(setup->work_dir);
    free(setup->genesis);
    rw_strv_free(&setup->entrypoint);
    rw_strv_free(&setup->command);
    rw_strv_free(&setup->env);
    rw_strv_free(&setup->labels);
    free(setup->mounts);
    rw_host_limits_free(&setup->limits);
    rw_profile_free(&setup->profile);
    rw_arena_free(&setup->arena);
    *setup = (struct rw_launch_setup){0};
}

static const char *private_path(struct rw_launch_setup *setup, const char *name)
{
    return rw_arena_keep(setup->arena, rw_path_join(setup->dir, name));
}

static void add_mount(struct rw_launch_setup *setup, const char *source, const char *target,
                      bool read_only)
{
    *RW_APPEND(setup->mounts, setup->mount_count) =
        (struct rw_bind_mount){source, target, read_only};
}

static int find_genesis(struct rw_launch_setup *setup, const struct rw_client_spec *spec,
                        struct rw_error *err)
{
    const struct rw_instance *instance = spec->instance;
    const struct rw_suite *suite = spec->context->suite;
    if (instance->genesis)
        return rw_plan_fetch(spec->context->plan, instance->genesis, &setup->genesis, err);
    if (suite && rw_suite_genesis(suite, spec->group, instance->client->eest_genesis_file,
                                  instance->client->genesis_form, &setup->genesis, err) < 0)
        return -1;
    if (!setup->genesis && !instance->datadir.source_dir)
        return rw_fail(err, EINVAL, "there is none, and no datadir: set 'genesis' or 'datadir'");
    return 0;
}

/* A genesis may hold gigabytes of state. Clients refuse a byte order mark, so that is left out. */
static int copy_genesis(const char *from, const char *to, struct rw_error *err)
{
    RW_AUTO_CLOSE int in = open(from, O_RDONLY | O_CLOEXEC);
    if (in < 0)
        return rw_fail_errno(err, "open %s", from);
    RW_AUTO_NEW_FILE struct rw_new_file out = {0};
    if (rw_new_file_open(&out, to, err) < 0)
        return -1;
    char block[65536];
    for (bool is_first = true;; is_first = false) {
        ssize_t got = TEMP_FAILURE_RETRY(read(in, block, sizeof block));
        if (got <= 0)
            return got < 0 ? rw_fail_errno(err, "read %s", from) : rw_new_file_commit(&out, err);
        struct rw_span text = {block, (size_t)got};
        text = is_first ? rw_span_skip_bom(text) : text;
        if (rw_write_all(out.fd, text.data, text.length, err) < 0)
            return -1;
    }
}

static int write_genesis(struct rw_launch_setup *setup, const struct rw_instance *instance,
                         const char *path, struct rw_error *err)
{
    if (!instance->genesis_fork_override.count && !instance->genesis_eips.count)
        return copy_genesis(setup->genesis, path, err);
    RW_AUTO_BUF struct rw_buf given = {0};
    RW_AUTO_BUF struct rw_buf patched = {0};
    if (rw_file_read(setup->genesis, &given, err) < 0 ||
        rw_launch_genesis(instance, (struct rw_span){given.data, given.length}, &patched, err) < 0)
        return -1;
    return rw_file_write(path, patched.data, patched.length, err);
}

/* A failure only warns: the image may have no such file, and then nothing needs the patch. */
static void patch_for_criu(struct rw_launch_setup *setup, const struct rw_client_spec *spec)
{
    const struct rw_client_patch *patch = &spec->instance->client->criu_patch;
    const char *path = private_path(setup, "patched-for-criu");
    struct rw_error err;
    RW_AUTO_BUF struct rw_buf given = {0};
    RW_AUTO_BUF struct rw_buf patched = {0};
    int result = rw_runtime_read_image_file(spec->context->runtime, spec->instance->image,
                                            patch->path, &given, &err);
    if (result == 0 &&
        !rw_launch_patch(patch, (struct rw_span){given.data, given.length}, &patched))
        return;
    if (result == 0 && rw_file_write(path, patched.data, patched.length, &err) == 0)
        add_mount(setup, path, patch->path, true);
    else
        rw_warn("%s stays as it is, which may stop a checkpoint: %s", patch->path, err.message);
}

static int choose_host_places(struct rw_launch_setup *setup, const char *datadir,
                              struct rw_error *err)
{
    uint16_t ports[4];
    if (rw_free_ports(ports, RW_COUNT(ports), err) < 0)
        return -1;
    setup->places = (struct rw_places){
        .datadir = datadir,
        .jwt = setup->jwt_file,
        .genesis = setup->genesis ? private_path(setup, "genesis.json") : NULL,
        .files = setup->dir,
        .listen = "127.0.0.1",
        .rpc_port = ports[0],
        .engine_port = ports[1],
        .metrics_port = ports[2],
        .spare_port = ports[3],
        .is_process = true,
    };
    return 0;
}

/* Writes each file, and notes the mount that a container needs for it. */
static int write_files(struct rw_launch_setup *setup, const struct rw_instance *instance,
                       struct rw_error *err)
{
    const struct rw_places *places = &setup->places;
    RW_AUTO_STRV struct rw_strv names = {0};
    if (rw_launch_files(instance, places, setup->dir, &names, err) < 0)
        return -1;
    add_mount(setup, setup->jwt_file, places->jwt, true);
    for (size_t i = 0; i < names.count; i++)
        add_mount(setup, private_path(setup, names.items[i]),
                  rw_arena_keep(setup->arena, rw_path_join(places->files, names.items[i])), true);
    if (!setup->genesis)
        return 0;
    const char *genesis = private_path(setup, "genesis.json");
    add_mount(setup, genesis, places->genesis, true);
    if (write_genesis(setup, instance, genesis, err) < 0)
        return rw_wrap(err, "the genesis %s", setup->genesis);
    return 0;
}

static int set_up_profiler(struct rw_launch_setup *setup, const struct rw_client_spec *spec,
                           struct rw_error *err)
{
    if (rw_profile_open(&setup->profile, spec, err) < 0)
        return -1;
    const char *dir = setup->profile.output_dir;
    const char *mount = dir ? spec->instance->profiler.preset->mount : NULL;
    if (mount) {
        add_mount(setup, dir, mount, false);
        setup->places.profiles = setup->places.is_process ? dir : mount;
    }
    return 0;
}

static int set_up_own_client(struct rw_launch_setup *setup, const struct rw_client_spec *spec,
                             const char *datadir, struct rw_error *err)
{
    const struct rw_instance *instance = spec->instance;
    bool containers = rw_runtime_traits(spec->context->plan->runtime)->containers;
    bool for_criu = spec->reset->plugin.strategy.flags & RW_STRATEGY_CHECKPOINTS;
    if (find_genesis(setup, spec, err) < 0)
        return rw_wrap(err, "the genesis");
    if (containers)
        setup->places = rw_launch_container_places(instance, setup->genesis != NULL);
    else if (choose_host_places(setup, datadir, err) < 0)
        return -1;

    add_mount(setup, datadir, instance->data_mount, false);
    if (set_up_profiler(setup, spec, err) < 0 || write_files(setup, instance, err) < 0)
        return -1;
    if (containers && for_criu && instance->client->criu_patch.path)
        patch_for_criu(setup, spec);
    for (size_t i = 0; i < instance->extra_mount_count; i++) {
        const struct rw_bind_mount *extra = &instance->extra_mounts[i];
        add_mount(setup, extra->source, extra->target, extra->read_only);
    }
    rw_launch_entrypoint(instance, &setup->places, &setup->entrypoint);
    rw_launch_command(instance, &setup->places, &setup->command);
    rw_launch_environment(instance, for_criu, &setup->env);
    if (rw_profile_environment(spec, &setup->env, err) < 0 ||
        rw_host_limits_choose(&setup->limits, spec->context->plan, instance,
                              (struct rw_datadir_place){spec->reset->datadir.method, datadir},
                              err) < 0)
        return -1;
    return rw_host_limits_apply(&setup->limits, spec->context, err);
}

static char *container_name(const struct rw_client_spec *spec, const char *role)
{
    return rw_format("benchmarkoor-%s-%s%s%s%s", spec->short_id, spec->instance->id, role,
                     spec->group ? "-" : "", spec->group ? spec->group->hash : "");
}

/* A strategy that saves the running process, with CRIU or while it is frozen, cannot save the
 * queues of io_uring. */
static bool denies_io_uring(const struct rw_client_spec *spec)
{
    if (!rw_streq(spec->instance->io_uring, "auto"))
        return rw_streq(spec->instance->io_uring, "deny");
    return spec->reset->plugin.strategy.flags &
           (RW_STRATEGY_CHECKPOINTS | RW_STRATEGY_READS_BASELINE);
}

static void fill_launch(struct rw_launch_setup *setup, const struct rw_client_spec *spec)
{
    const struct rw_plan *plan = spec->context->plan;
    const struct rw_instance *instance = spec->instance;
    rw_strv_add(&setup->labels, "benchmarkoor.managed-by=benchmarkoor");
    rw_strv_addf(&setup->labels, "benchmarkoor.instance=%s", instance->id);
    rw_strv_addf(&setup->labels, "benchmarkoor.client=%s", instance->client->name);
    rw_strv_addf(&setup->labels, "benchmarkoor.run-id=%s", spec->short_id);
    setup->launch = (struct rw_launch){
        .name = rw_arena_keep(setup->arena, container_name(spec, "")),
        .image = instance->image,
        .executable = instance->executable,
        .entrypoint = setup->entrypoint.count ? rw_strv_view(&setup->entrypoint) : NULL,
        .command = rw_strv_view(&setup->command),
        .env = rw_strv_view(&setup->env),
        .labels = rw_strv_view(&setup->labels),
        .capabilities = spec->reset->capabilities,
        .mounts = setup->mounts,
        .mount_count = setup->mount_count,
        .network = plan->container_network,
        .rpc_port = (uint16_t)setup->places.rpc_port,
        .engine_port = (uint16_t)setup->places.engine_port,
        .rpc_url = instance->rpc_url,
        .engine_url = instance->engine_url,
        .limits = setup->limits.for_runtime,
        .denies_io_uring = denies_io_uring(spec),
        .files_dir = setup->dir,
        .log_path = spec->log_path,
        .genesis_group = spec->group ? spec->group->hash : NULL,
        .mirror_as = plan->client_logs_to_stdout ? instance->id : NULL,
        .outlives_us = spec->context->stop_after_pre_run,
    };
}

int rw_launch_setup_write_jwt(const struct rw_launch_setup *setup,
                              const struct rw_client_spec *spec, struct rw_error *err)
{
    const char *jwt = spec->instance->jwt;
    return rw_exists(setup->jwt_file) ? 0 : rw_file_write(setup->jwt_file, jwt, strlen(jwt), err);
}

int rw_launch_setup_make(struct rw_launch_setup *setup, const struct rw_client_spec *spec,
                         const char *datadir, struct rw_error *err)
{
    const struct rw_plan *plan = spec->context->plan;
    struct rw_undo *undo = spec->context->undo;
    setup->arena = rw_arena_new();
    const char *parent = plan->tmp_cachedir ? plan->tmp_cachedir : rw_temp_root();
    if (rw_make_dirs(parent, err) < 0 ||
        rw_undo_make_dir(undo, parent, "rewind-files-", &setup->dir, NULL, err) < 0 ||
        rw_undo_make_dir(undo, plan->tmp_datadir, "rewind-work-", &setup->work_dir, NULL, err) < 0)
        return -1;
    setup->jwt_file = private_path(setup, "jwtsecret");
    if (datadir && (rw_launch_setup_write_jwt(setup, spec, err) < 0 ||
                    set_up_own_client(setup, spec, datadir, err) < 0))
        return -1;
    fill_launch(setup, spec);
    return 0;
}

int rw_launch_setup_init(const struct rw_launch_setup *setup, const struct rw_client_spec *spec,
                         bool *ran, struct rw_error *err)
{
    RW_AUTO_STRV struct rw_strv command = {0};
    *ran = rw_launch_init_command(spec->instance, &setup->places, &command);
    if (!*ran)
        return 0;
    RW_AUTO_FREE char *name = container_name(spec, "-init");
    RW_AUTO_STRV struct rw_strv labels = {0};
    rw_strv_add_all(&labels, setup->launch.labels);
    rw_strv_add(&labels, "benchmarkoor.type=init");
    struct rw_launch init = setup->launch;
    init.name = name;
    init.entrypoint = setup->places.is_process ? NULL : spec->instance->client->entrypoint;
    init.command = rw_strv_view(&command);
    init.env = NULL;
    init.labels = rw_strv_view(&labels);
    init.limits = (struct rw_limits){0};
    init.outlives_us = false;
    if (rw_runtime_run_once(spec->context->runtime, &init, spec->instance->call_timeout_ns, err) <
        0)
        return rw_wrap(err, "the client's init step");
    return 0;
}

enum rw_status rw_launch_setup_check(const struct rw_context *context,
                                     const struct rw_instance *instance, const char *datadir_method,
                                     struct rw_error *err)
{
    RW_AUTO_HOST_LIMITS struct rw_host_limits limits = {0};
    enum rw_status status = rw_host_limits_choose(
        &limits, context->plan, instance, (struct rw_datadir_place){.method = datadir_method}, err);
    struct rw_launch launch = {.executable = instance->executable,
                               .entrypoint = *instance->entrypoint ? instance->entrypoint : NULL,
                               .rpc_url = instance->rpc_url,
                               .engine_url = instance->engine_url,
                               .limits = limits.for_runtime};
    return status ?: rw_runtime_check_launch(context->runtime, &launch, err);
}
