#include "core/run/client/limits.h"

#include "core/host/cpufreq.h"
#include "core/host/disk.h"

void rw_host_limits_free(struct rw_host_limits *limits)
{
    rw_cpuset_free(&limits->cpuset);
    rw_strv_free(&limits->disks);
    free(limits->throttles);
    *limits = (struct rw_host_limits){0};
}

/* Adds the disk that holds `path`, unless it is listed. */
static int add_disk(struct rw_strv *disks, const char *path, struct rw_error *err)
{
    RW_AUTO_FREE char *disk = NULL;
    if (rw_disk_behind(path, &disk, err) < 0)
        return rw_wrap(err, "finding the disk to throttle (device_path names it)");
    if (!rw_list_has(rw_strv_view(disks), disk))
        rw_strv_add(disks, disk);
    return 0;
}

/* The first disk is the one that the client writes to. An overlay also reads from its source's.
 * Before the datadir exists, a snapshot is taken to lie beside its source. */
static int find_disks(struct rw_strv *disks, const struct rw_plan *plan,
                      const struct rw_instance *instance, struct rw_datadir_place datadir,
                      struct rw_error *err)
{
    const char *source = instance->datadir.source_dir;
    const struct rw_datadir_traits *traits = rw_datadir_traits(datadir.method);
    if (source && traits->is_overlay)
        return add_disk(disks, plan->tmp_datadir, err) < 0 ? -1 : add_disk(disks, source, err);
    if (datadir.path)
        return add_disk(disks, datadir.path, err);
    return add_disk(disks, !source || traits->copies_to_tmp_dir ? plan->tmp_datadir : source, err);
}

static void add_throttle(struct rw_host_limits *limits, struct rw_throttle throttle,
                         const char *device)
{
    throttle.device = device;
    *RW_APPEND(limits->throttles, limits->for_runtime.throttle_count) = throttle;
    limits->concrete.throttle_count = limits->for_runtime.throttle_count;
    limits->concrete.throttles = limits->for_runtime.throttles = limits->throttles;
}

static enum rw_status choose_throttles(struct rw_host_limits *limits, const struct rw_plan *plan,
                                       const struct rw_instance *instance,
                                       struct rw_datadir_place datadir, struct rw_error *err)
{
    limits->concrete.throttle_count = 0;
    if (instance->limits.throttle_count && rw_streq(instance->datadir.method, "auto") &&
        rw_datadir_traits(datadir.method)->evades_throttles)
        return rw_refuse(
            err,
            "a block I/O limit would not hold: auto takes the datadir method '%s', under "
            "which it is not the client that reads and writes the disk",
            datadir.method);
    for (size_t i = 0; i < instance->limits.throttle_count; i++) {
        struct rw_throttle throttle = instance->limits.throttles[i];
        bool is_read = throttle.kind == RW_READ_BPS || throttle.kind == RW_READ_IOPS;
        if (throttle.device)
            add_throttle(limits, throttle, throttle.device);
        else if (datadir.method && !limits->disks.count &&
                 find_disks(&limits->disks, plan, instance, datadir, err) < 0)
            return -1;
        for (size_t d = 0; !throttle.device && d < limits->disks.count && (is_read || d == 0); d++)
            add_throttle(limits, throttle, limits->disks.items[d]);
    }
    return 0;
}

static struct rw_cpufreq cpu_settings(const struct rw_plan_limits *limits)
{
    return (struct rw_cpufreq){limits->cpu_freq_khz, limits->cpu_freq_governor,
                               limits->cpu_turboboost};
}

static void find_spare_cpus(struct rw_host_limits *limits)
{
    const struct rw_numbers *taken = &limits->cpuset.ids;
    if (!taken->count || sched_getaffinity(0, sizeof limits->own_cpus, &limits->own_cpus) < 0)
        return;
    limits->spare_cpus = limits->own_cpus;
    for (size_t i = 0; i < taken->count; i++)
        CPU_CLR(taken->items[i], &limits->spare_cpus);
}

void rw_host_limits_step_aside(const struct rw_host_limits *limits, bool aside)
{
    if (CPU_COUNT(&limits->spare_cpus))
        sched_setaffinity(0, sizeof(cpu_set_t), aside ? &limits->spare_cpus : &limits->own_cpus);
}

enum rw_status rw_host_limits_choose(struct rw_host_limits *limits, const struct rw_plan *plan,
                                     const struct rw_instance *instance,
                                     struct rw_datadir_place datadir, struct rw_error *err)
{
    const struct rw_plan_limits *asked = &instance->limits;
    struct rw_cpuset_request cpus = {asked->cpuset, asked->cpuset_count, asked->cpuset_topology};
    struct rw_cpufreq settings = cpu_settings(asked);
    limits->concrete = *asked;
    enum rw_status status = rw_cpuset_choose(plan->cpu_sysfs_path, &cpus, &limits->cpuset, err);
    status = status ?: rw_cpufreq_check(plan->cpu_sysfs_path, limits->cpuset.ids, &settings, err);
    status = status ?: choose_throttles(limits, plan, instance, datadir, err);
    if (status < 0)
        return rw_wrap_as(status, err, "resource_limits");
    find_spare_cpus(limits);
    limits->concrete.cpuset = limits->cpuset.ids;
    limits->for_runtime.cpuset = limits->cpuset.text;
    limits->for_runtime.memory_bytes = asked->memory_bytes;
    limits->for_runtime.swap_disabled = asked->swap_disabled && asked->memory_bytes;
    return 0;
}

int rw_host_limits_apply(struct rw_host_limits *limits, const struct rw_context *context,
                         struct rw_error *err)
{
    struct rw_cpufreq asked = cpu_settings(&limits->concrete);
    struct rw_cpufreq held = {0};
    if (rw_cpufreq_apply(context->undo, context->plan->cpu_sysfs_path, limits->cpuset.ids, &asked,
                         &held, err) < 0)
        return rw_wrap(err, "resource_limits");
    limits->concrete.cpu_freq_khz = held.khz;
    limits->concrete.cpu_freq_governor = held.governor;
    limits->concrete.cpu_turboboost = held.turbo;
    return 0;
}

cJSON *rw_host_limits_describe(const struct rw_held_limits *held)
{
    static const char *const names[] = {[RW_READ_BPS] = "read_bps",
                                        [RW_WRITE_BPS] = "write_bps",
                                        [RW_READ_IOPS] = "read_iops",
                                        [RW_WRITE_IOPS] = "write_iops"};
    if (!held)
        return NULL;
    cJSON *described = cJSON_CreateObject();
    cJSON_AddStringToObject(described, "cpus", held->cpuset);
    if (held->memory_bytes) {
        cJSON_AddNumberToObject(described, "memory_bytes", (double)held->memory_bytes);
        cJSON_AddBoolToObject(described, "swap_disabled", held->swap_disabled);
    }
    cJSON *throttles = held->throttle_count ? cJSON_AddArrayToObject(described, "throttles") : NULL;
    for (size_t i = 0; i < held->throttle_count; i++) {
        cJSON *throttle = cJSON_CreateObject();
        cJSON_AddStringToObject(throttle, "path", held->throttles[i].device);
        cJSON_AddNumberToObject(throttle, names[held->throttles[i].kind],
                                (double)held->throttles[i].rate);
        cJSON_AddItemToArray(throttles, throttle);
    }
    return described;
}
