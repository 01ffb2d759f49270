/* The "podman" runtime, through libpod's own API.
 *
 * Setting a container's network up and tearing it down is a third of a reset's time. So the network
 * belongs to a holder, a container that is initialised but never started, and each container of
 * the client joins the holder's namespace. That also keeps the address the same throughout. */
#include "core/runtime/container/podman.h"

#include "core/base/fault.h"
#include "core/base/file.h"
#include "core/runtime/seccomp.h"

#include <linux/capability.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define HOST_NAME "client"
#define LOG_SIZE_BYTES (INT64_C(1) << 50) /* It overrides any limit in containers.conf. */

static enum rw_status open_podman(struct rw_runtime *runtime, struct rw_error *err)
{
    if (geteuid() != 0)
        return rw_deny(
            err, "the podman runtime needs root: use 'sudo -E', or container_runtime: process");
    if (rw_daemon_connect(RW_PODMAN, NULL, &runtime->daemon, err) < 0)
        return -1;
    struct rw_daemon *daemon = runtime->daemon;
    const char *path = rw_daemon_socket(daemon->endpoint);
    struct stat info;
    if (path && stat(path, &info) == 0 && info.st_uid != 0)
        return rw_fail(err, ENOTSUP,
                       "the Podman at %s is rootless, so its containers cannot be reached by their "
                       "addresses: use root's service",
                       daemon->endpoint);
    return 0;
}

static void write_rlimit(struct rw_jw *w, const char *name, uint64_t value)
{
    rw_jw_object(w, NULL);
    rw_jw_text(w, "type", name);
    rw_jw_uint(w, "soft", value);
    rw_jw_uint(w, "hard", value);
    rw_jw_end_object(w);
}

bool rw_podman_capped_rlimits(uint64_t *files, uint64_t *processes)
{
    struct rlimit nofile;
    struct rlimit nproc;
    RW_AUTO_BUF struct rw_buf pid_max = {0};
    if (prctl(PR_CAPBSET_READ, CAP_SYS_RESOURCE) == 1 || getrlimit(RLIMIT_NOFILE, &nofile) < 0 ||
        getrlimit(RLIMIT_NPROC, &nproc) < 0 ||
        rw_file_read("/proc/sys/kernel/pid_max", &pid_max, NULL) < 0)
        return false;
    /* There Podman lowers its own limit on processes to pid_max. */
    uint64_t pids = strtoull(rw_buf_text(&pid_max), NULL, 10);
    *files = nofile.rlim_max;
    *processes = RW_MIN(nproc.rlim_max, pids);
    return true;
}

static void write_rlimits(struct rw_jw *w)
{
    uint64_t files = 0;
    uint64_t processes = 0;
    if (!rw_podman_capped_rlimits(&files, &processes))
        return;
    rw_jw_array(w, "r_limits");
    write_rlimit(w, "nofile", files);
    write_rlimit(w, "nproc", processes);
    rw_jw_end_array(w);
}

static void write_field(struct rw_jw *w, const char *object, const char *key, const char *text)
{
    rw_jw_object(w, object);
    rw_jw_text(w, key, text);
    rw_jw_end_object(w);
}

/* Opens the object. */
static void begin_spec(struct rw_task *task, const char *name, struct rw_jw *w)
{
    rw_jw_object(w, NULL);
    rw_jw_text(w, "name", name);
    rw_jw_text(w, "image", task->container->image);
    rw_jw_text(w, "user", "0:0");
    /* Anonymous volumes would be state that neither a checkpoint nor a rollback covers. */
    rw_jw_text(w, "image_volume_mode", "ignore");
    rw_jw_text_if(w, "oci_runtime", task->runtime->daemon->oci_runtime);
    /* An image's health check would run beside the timed calls. */
    rw_jw_object(w, "healthconfig");
    rw_jw_strings(w, "Test", RW_ARGV("NONE"));
    rw_jw_end_object(w);
    rw_container_write_labels(task, w, "labels");
    write_rlimits(w);
}

static int write_throttles(const struct rw_limits *limits, struct rw_jw *w, struct rw_error *err)
{
    static const char *const keys[RW_THROTTLE_KINDS] = {
        [RW_READ_BPS] = "throttleReadBpsDevice",
        [RW_WRITE_BPS] = "throttleWriteBpsDevice",
        [RW_READ_IOPS] = "throttleReadIOPSDevice",
        [RW_WRITE_IOPS] = "throttleWriteIOPSDevice",
    };
    rw_jw_object(w, "blockIO");
    for (size_t kind = 0; kind < RW_COUNT(keys); kind++) {
        rw_jw_array(w, keys[kind]);
        for (size_t i = 0; i < limits->throttle_count; i++) {
            unsigned major = 0;
            unsigned minor = 0;
            if (limits->throttles[i].kind != kind)
                continue;
            if (rw_throttle_device(&limits->throttles[i], &major, &minor, err) < 0)
                return -1;
            rw_jw_object(w, NULL);
            rw_jw_uint(w, "major", major);
            rw_jw_uint(w, "minor", minor);
            rw_jw_uint(w, "rate", limits->throttles[i].rate);
            rw_jw_end_object(w);
        }
        rw_jw_end_array(w);
    }
    rw_jw_end_object(w);
    return 0;
}

static int write_limits(const struct rw_task *task, struct rw_jw *w, struct rw_error *err)
{
    const struct rw_limits *limits = &task->launch.limits;
    rw_jw_object(w, "resource_limits");
    if (limits->cpuset)
        write_field(w, "cpu", "cpus", limits->cpuset);
    if (limits->memory_bytes) {
        rw_jw_object(w, "memory");
        rw_jw_uint(w, "limit", limits->memory_bytes);
        if (limits->swap_disabled)
            rw_jw_uint(w, "swap", limits->memory_bytes); /* This counts memory and swap. */
        if (limits->swap_disabled && rw_container_has_swappiness())
            rw_jw_uint(w, "swappiness", 0);
        rw_jw_end_object(w);
    }
    if (limits->throttle_count && write_throttles(limits, w, err) < 0)
        return -1;
    rw_jw_end_object(w);
    return 0;
}

static void write_mounts(const struct rw_launch *launch, struct rw_jw *w)
{
    rw_jw_array(w, "mounts");
    for (size_t i = 0; i < launch->mount_count; i++) {
        const struct rw_bind_mount *mount = &launch->mounts[i];
        rw_jw_object(w, NULL);
        rw_jw_text(w, "type", "bind");
        rw_jw_text(w, "source", mount->source);
        rw_jw_text(w, "destination", mount->target);
        rw_jw_strings(w, "options", RW_ARGV("rbind", mount->read_only ? "ro" : "rw"));
        rw_jw_end_object(w);
    }
    rw_jw_end_array(w);
}

static void write_network(const struct rw_container *container, struct rw_jw *w)
{
    if (!container->holder_id[0]) {
        write_field(w, "netns", "nsmode", "none");
        return;
    }
    rw_jw_object(w, "netns");
    rw_jw_text(w, "nsmode", "path");
    rw_jw_text(w, "value", container->network_namespace);
    rw_jw_end_object(w);
    /* Java looks its own host name up. */
    RW_AUTO_FREE char *own_name = rw_format(HOST_NAME ":%s", container->address);
    rw_jw_text(w, "hostname", HOST_NAME);
    rw_jw_bool(w, "use_image_hosts", false); /* This overrides no_hosts in containers.conf. */
    rw_jw_strings(w, "hostadd", RW_ARGV(own_name));
    RW_AUTO_FREE char *criu_config = rw_path_join(container->holder_dir, RW_CRIU_CONFIG);
    write_field(w, "annotations", "org.criu.config", criu_config);
}

/* Podman takes a profile only as a file. */
static int write_seccomp(const struct rw_launch *launch, struct rw_jw *w, struct rw_error *err)
{
    if (!launch->denies_io_uring) {
        rw_jw_text(w, "seccomp_profile_path", "unconfined");
        return 0;
    }
    const char *profile = rw_seccomp_no_io_uring_profile;
    RW_AUTO_FREE char *path = rw_path_join(launch->files_dir, ".seccomp.json");
    rw_jw_text(w, "seccomp_profile_path", path);
    return rw_exists(path) ? 0 : rw_file_write(path, profile, strlen(profile), err);
}

static int create(struct rw_task *task, struct rw_error *err)
{
    const struct rw_launch *launch = &task->launch;
    RW_AUTO_JW struct rw_jw w = {.compact = true};
    begin_spec(task, task->name, &w);
    if (launch->entrypoint[0])
        rw_jw_strings(&w, "entrypoint", launch->entrypoint);
    if (launch->command[0])
        rw_jw_strings(&w, "command", launch->command);
    if (launch->capabilities[0])
        rw_jw_strings(&w, "cap_add", launch->capabilities);
    rw_jw_object(&w, "env");
    rw_jw_pairs(&w, launch->env);
    rw_jw_end_object(&w);
    rw_jw_object(&w, "log_configuration");
    rw_jw_text(&w, "driver", "k8s-file");
    rw_jw_int(&w, "size", LOG_SIZE_BYTES);
    rw_jw_end_object(&w);
    write_mounts(launch, &w);
    write_network(task->container, &w);
    if (write_seccomp(launch, &w, err) < 0 || write_limits(task, &w, err) < 0)
        return -1;
    rw_jw_end_object(&w);
    if (rw_container_create(task, task->name, &w, task->id, err) < 0)
        return -1;
    task->container->exists = true;
    return 0;
}

static int create_holder(struct rw_task *task, char id[RW_ID_SIZE], struct rw_error *err)
{
    RW_AUTO_JW struct rw_jw network = {.compact = true};
    rw_jw_object(&network, NULL);
    rw_jw_text(&network, "name", task->launch.network);
    rw_jw_text(&network, "driver", "bridge");
    rw_jw_end_object(&network);
    if (rw_container_ensure_network(task, &network, err) < 0)
        return -1;

    RW_AUTO_FREE char *name = rw_format("%s-network", task->name);
    RW_AUTO_JW struct rw_jw w = {.compact = true};
    begin_spec(task, name, &w);
    /* It is never run, but must exist, whatever the image. */
    rw_jw_strings(&w, "entrypoint", RW_ARGV("/proc/self/exe"));
    rw_jw_text(&w, "seccomp_profile_path", "unconfined");
    write_field(&w, "log_configuration", "driver", "none");
    write_field(&w, "netns", "nsmode", "bridge");
    rw_jw_object(&w, "Networks");
    rw_jw_object(&w, task->launch.network);
    rw_jw_end_object(&w);
    rw_jw_end_object(&w);
    /* No connection of a killed client may linger on a port that the next one needs. */
    write_field(&w, "sysctl", "net.ipv4.tcp_max_tw_buckets", "0");
    rw_jw_end_object(&w);
    return rw_container_create(task, name, &w, id, err);
}

static void replace_text(char **text, const char *with)
{
    free(*text);
    *text = rw_strdup(with ? with : "");
}

static int start_holder(struct rw_task *task, struct rw_error *err)
{
    struct rw_container *container = task->container;
    struct rw_daemon *daemon = task->runtime->daemon;
    char id[RW_ID_SIZE];
    RW_AUTO_JSON cJSON *details = NULL;
    if (create_holder(task, id, err) < 0)
        return -1;
    if (rw_daemon_call(daemon, RW_POST(NULL, NULL), err, "containers/%s/init", id) < 0 ||
        rw_daemon_call(daemon, RW_GET(&details), err, "containers/%s/json", id) < 0)
        return rw_wrap(err, "joining the network '%s'", task->launch.network);

    const char *address = rw_container_address(details);
    const char *namespace = rw_json_text(rw_json_get(details, "NetworkSettings"), "SandboxKey");
    if (!address || !rw_has_text(namespace))
        return rw_fail(err, EADDRNOTAVAIL, "the network '%s' gives its containers no IPv4 address",
                       task->launch.network);
    rw_copy_text(container->address, sizeof container->address, address);
    replace_text(&container->network_namespace, namespace);
    replace_text(&container->holder_dir, rw_json_text(details, "StaticDir"));
    rw_copy_text(container->holder_id, sizeof container->holder_id, id);
    return 0;
}

/* CRIU leaves the network of a checkpointed client locked, for the restore to unlock. */
static int discard_checkpoint(struct rw_task *task, struct rw_error *err)
{
    struct rw_container *container = task->container;
    if (rw_container_remove(task, err) < 0 ||
        rw_daemon_remove_labelled(task->runtime->daemon, container->label, err) < 0)
        return -1;
    container->holder_id[0] = '\0';
    container->has_checkpoint = false;
    return 0;
}

int rw_podman_attach(struct rw_task *task, struct rw_error *err)
{
    RW_AUTO_JSON cJSON *details = NULL;
    if (rw_container_attach(task, &details, err) < 0)
        return -1;
    if (!rw_has_text(rw_json_text(details, "StaticDir")))
        return rw_fail(err, EPROTO, "Podman names no directory for %s", task->name);
    replace_text(&task->container->dir, rw_json_text(details, "StaticDir"));
    rw_task_set_address(task, task->container->address);
    return 0;
}

static int start(struct rw_task *task, struct rw_error *err)
{
    struct rw_container *container = rw_container_of(task);
    if (rw_container_journal(task, err) < 0 ||
        (container->has_checkpoint && discard_checkpoint(task, err) < 0))
        return -1;
    if (!container->exists) {
        rw_container_name_next(task, "");
        if ((task->launch.network && !container->holder_id[0] && start_holder(task, err) < 0) ||
            create(task, err) < 0)
            return -1;
    }
    if (rw_fault("container-start", err) < 0 ||
        rw_daemon_call(task->runtime->daemon, RW_POST(NULL, NULL), err, "containers/%s/start",
                       task->id) < 0)
        return rw_wrap(err, "starting %s", task->name);
    return rw_podman_attach(task, err);
}

const struct rw_backend rw_podman_backend = {
    .traits = {.name = "podman", .containers = true, .owns_client = true, .checkpoints = true},
    .open = open_podman,
    .create = create,
    .start = start,
    .stop = rw_container_stop,
    .remove = rw_container_remove,
    .release = rw_container_release,
    .collect_output = rw_container_collect_output,
    .checkpoint_check = rw_podman_checkpoint_check,
    .checkpoint = rw_podman_checkpoint,
    .restore = rw_podman_restore,
};
