/* The "docker" runtime. */
#include "core/base/fault.h"
#include "core/base/log.h"
#include "core/runtime/container/container.h"
#include "core/runtime/seccomp.h"

#include <string.h>
#include <unistd.h>

static enum rw_status open_docker(struct rw_runtime *runtime, struct rw_error *err)
{
    return rw_daemon_connect(RW_DOCKER, NULL, &runtime->daemon, err);
}

static void write_limits(const struct rw_limits *limits, struct rw_jw *w)
{
    static const char *const keys[RW_THROTTLE_KINDS] = {
        [RW_READ_BPS] = "BlkioDeviceReadBps",
        [RW_WRITE_BPS] = "BlkioDeviceWriteBps",
        [RW_READ_IOPS] = "BlkioDeviceReadIOps",
        [RW_WRITE_IOPS] = "BlkioDeviceWriteIOps",
    };
    rw_jw_text_if(w, "CpusetCpus", limits->cpuset);
    rw_jw_uint(w, "Memory", limits->memory_bytes);
    if (limits->memory_bytes && limits->swap_disabled) {
        rw_jw_uint(w, "MemorySwap", limits->memory_bytes); /* This counts memory and swap. */
        if (rw_container_has_swappiness())
            rw_jw_uint(w, "MemorySwappiness", 0);
    }
    for (size_t kind = 0; kind < RW_COUNT(keys); kind++) {
        rw_jw_array(w, keys[kind]);
        for (size_t i = 0; i < limits->throttle_count; i++) {
            if (limits->throttles[i].kind != kind)
                continue;
            rw_jw_object(w, NULL);
            rw_jw_text(w, "Path", limits->throttles[i].device);
            rw_jw_uint(w, "Rate", limits->throttles[i].rate);
            rw_jw_end_object(w);
        }
        rw_jw_end_array(w);
    }
}

static void write_host_config(const struct rw_launch *launch, struct rw_jw *w)
{
    rw_jw_object(w, "HostConfig");
    rw_jw_text(w, "NetworkMode", launch->network ? launch->network : "none");
    RW_AUTO_FREE char *seccomp = rw_format(
        "seccomp=%s", launch->denies_io_uring ? rw_seccomp_no_io_uring_profile : "unconfined");
    rw_jw_strings(w, "SecurityOpt", RW_ARGV(seccomp));
    if (launch->capabilities[0])
        rw_jw_strings(w, "CapAdd", launch->capabilities);
    /* One file that is never rotated, whatever the daemon's defaults. */
    rw_jw_raw(w, "LogConfig",
              rw_span_of("{\"Type\":\"json-file\",\"Config\":{\"max-size\":\"1000g\"}}"));
    rw_jw_array(w, "Mounts");
    for (size_t i = 0; i < launch->mount_count; i++) {
        rw_jw_object(w, NULL);
        rw_jw_text(w, "Type", "bind");
        rw_jw_text(w, "Source", launch->mounts[i].source);
        rw_jw_text(w, "Target", launch->mounts[i].target);
        rw_jw_bool(w, "ReadOnly", launch->mounts[i].read_only);
        rw_jw_end_object(w);
    }
    rw_jw_end_array(w);
    write_limits(&launch->limits, w);
    rw_jw_end_object(w);
}

static int create(struct rw_task *task, struct rw_error *err)
{
    const struct rw_launch *launch = &task->launch;
    RW_AUTO_JW struct rw_jw w = {.compact = true};
    rw_jw_object(&w, NULL);
    rw_jw_text(&w, "Image", task->container->image);
    /* Whoever we are: nobody but root could signal root's process, or roll its files back. */
    RW_AUTO_FREE char *user = rw_format("%u:%u", geteuid(), getegid());
    rw_jw_text(&w, "User", user);
    if (launch->entrypoint[0])
        rw_jw_strings(&w, "Entrypoint", launch->entrypoint);
    if (launch->command[0])
        rw_jw_strings(&w, "Cmd", launch->command);
    rw_jw_strings(&w, "Env", launch->env);
    /* An image's health check would run beside the timed calls. */
    rw_jw_raw(&w, "Healthcheck", rw_span_of("{\"Test\":[\"NONE\"]}"));
    rw_container_write_labels(task, &w, "Labels");
    write_host_config(launch, &w);
    rw_jw_end_object(&w);
    if (rw_container_create(task, task->name, &w, task->id, err) < 0)
        return -1;
    task->container->exists = true;
    return 0;
}

/* Docker 20 knows no capability newer than Linux 5.7's; later ones know them all, and refuse those
 * that they lack themselves. */
static bool refuses_a_capability(const struct rw_error *err)
{
    return strstr(err->message, "unknown capability") ||
           strstr(err->message, "capability not supported");
}

/* Many clients do without. */
static int create_with_known_capabilities(struct rw_task *task, struct rw_error *err)
{
    static const char *const none[] = {NULL};
    if (create(task, err) == 0)
        return 0;
    if (!err || !task->launch.capabilities[0] || !refuses_a_capability(err))
        return -1;
    rw_warn("this Docker cannot give the client %s", task->launch.capabilities[0]);
    task->launch.capabilities = none;
    return create(task, err);
}

static int ensure_network(struct rw_task *task, struct rw_error *err)
{
    if (rw_streq(task->launch.network, "host"))
        return rw_fail(err, EINVAL,
                       "container_network 'host' would open the client's ports on all of this "
                       "machine's addresses: name a bridge");
    RW_AUTO_JW struct rw_jw w = {.compact = true};
    rw_jw_object(&w, NULL);
    rw_jw_text(&w, "Name", task->launch.network);
    rw_jw_text(&w, "Driver", "bridge");
    rw_jw_bool(&w, "CheckDuplicate", true);
    rw_jw_end_object(&w);
    return rw_container_ensure_network(task, &w, err);
}

static int start(struct rw_task *task, struct rw_error *err)
{
    struct rw_container *container = rw_container_of(task);
    const char *network = task->launch.network;
    if (rw_container_journal(task, err) < 0 ||
        (network && container->made == 0 && ensure_network(task, err) < 0))
        return -1;
    if (!container->exists) {
        rw_container_name_next(task, "");
        if (create_with_known_capabilities(task, err) < 0)
            return -1;
    }
    if (rw_fault("container-start", err) < 0 ||
        rw_daemon_call(task->runtime->daemon, RW_POST(NULL, NULL), err, "containers/%s/start",
                       task->id) < 0)
        return rw_wrap(err, "starting %s", task->name);

    RW_AUTO_JSON cJSON *details = NULL;
    if (rw_container_attach(task, &details, err) < 0)
        return -1;
    const char *address = network ? rw_container_address(details) : NULL;
    if (network && !address && task->child.pid)
        return rw_fail(err, EADDRNOTAVAIL, "the network '%s' gives its containers no IPv4 address",
                       network);
    /* Of a client that has ended already; nothing will be sent there. */
    rw_task_set_address(task, address ? address : "127.0.0.1");
    return 0;
}

const struct rw_backend rw_docker_backend = {
    .traits = {.name = "docker", .containers = true, .owns_client = true},
    .open = open_docker,
    .create = create,
    .start = start,
    .stop = rw_container_stop,
    .remove = rw_container_remove,
    .release = rw_container_release,
    .collect_output = rw_container_collect_output,
};
