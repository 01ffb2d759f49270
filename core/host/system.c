#include "core/host/system.h"

#include "core/base/file.h"
#include "core/base/units.h"
#include "core/host/cpus.h"
#include "core/host/sysfs.h"

#include <string.h>
#include <sys/utsname.h>

static void add_field(cJSON *facts, const char *key, const char *text, const char *field,
                      char separator)
{
    RW_AUTO_FREE char *value = rw_sysfs_field(text, field, separator);
    char *start = value;
    if (value && strlen(value) >= 2 && strchr("\"'", *value)) {
        value[strlen(value) - 1] = '\0';
        start++;
    }
    cJSON_AddStringToObject(facts, key, start ? start : "");
}

static double number_field(const char *text, const char *field)
{
    RW_AUTO_FREE char *value = rw_sysfs_field(text, field, ':');
    return value ? strtod(value, NULL) : 0;
}

static void add_platform(cJSON *facts)
{
    RW_AUTO_FREE char *release = rw_sysfs_text("/etc/os-release");
    RW_AUTO_FREE char *id = rw_sysfs_field(release, "ID", '=');
    /* Debian's point release is only there. */
    RW_AUTO_FREE char *debian =
        rw_streq(id, "debian") ? rw_sysfs_text("/etc/debian_version") : NULL;
    add_field(facts, "platform", release, "ID", '=');
    if (debian)
        cJSON_AddStringToObject(facts, "platform_version", debian);
    else
        add_field(facts, "platform_version", release, "VERSION_ID", '=');
}

static const char *hypervisor_name(void)
{
    static const struct {
        const char *sign, *name;
    } known[] = {{"kvm", "kvm"},       {"QEMU", "kvm"},     {"xen", "xen"},
                 {"VMware", "vmware"}, {"innotek", "vbox"}, {"Microsoft", "hyperv"}};
    RW_AUTO_FREE char *vendor = rw_sysfs_text("/sys/class/dmi/id/sys_vendor");
    RW_AUTO_FREE char *clocks =
        rw_sysfs_text("/sys/devices/system/clocksource/clocksource0/available_clocksource");
    for (size_t i = 0; i < RW_COUNT(known); i++)
        if ((vendor && strstr(vendor, known[i].sign)) || (clocks && strstr(clocks, known[i].sign)))
            return known[i].name;
    return NULL;
}

static void add_virtualization(cJSON *facts, const char *cpuinfo)
{
    const char *system = NULL, *role = "guest";
    if (rw_exists("/.dockerenv")) {
        system = "docker";
    } else if (rw_exists("/run/.containerenv")) {
        system = "podman";
    } else if (cpuinfo && strstr(cpuinfo, " hypervisor")) {
        system = hypervisor_name();
    } else if (rw_exists("/dev/kvm")) {
        system = "kvm";
        role = "host";
    } else {
        return;
    }
    if (system)
        cJSON_AddStringToObject(facts, "virtualization", system);
    cJSON_AddStringToObject(facts, "virtualization_role", role);
}

static void add_topology(cJSON *facts, const char *cpu_sysfs, const struct rw_cpus *cpus)
{
    cJSON *threads = cJSON_AddArrayToObject(facts, "cpu_topology");
    for (size_t i = 0; i < cpus->count; i++) {
        cJSON *thread = cJSON_CreateObject();
        uint64_t socket;
        cJSON_AddNumberToObject(thread, "id", (double)cpus->items[i].id);
        cJSON_AddNumberToObject(thread, "core", (double)cpus->items[i].core);
        if (rw_sysfs_number(&socket, "%s/cpu%ju/topology/physical_package_id", cpu_sysfs,
                            (uintmax_t)cpus->items[i].id))
            cJSON_AddNumberToObject(thread, "socket", (double)socket);
        cJSON_AddItemToArray(threads, thread);
    }
}

cJSON *rw_system_facts(const char *cpu_sysfs)
{
    struct utsname names = {0};
    (void)uname(&names);
    RW_AUTO_FREE char *cpuinfo = rw_sysfs_text("/proc/cpuinfo");
    RW_AUTO_FREE char *meminfo = rw_sysfs_text("/proc/meminfo");
    RW_AUTO_CPUS struct rw_cpus cpus = {0};
    (void)rw_cpus_read(cpu_sysfs, &cpus, NULL);
    /* The maximum says which machine it is; the current frequency changes by the moment. */
    uint64_t max_khz;
    bool has_max = rw_sysfs_number(&max_khz, "%s/cpu0/cpufreq/cpuinfo_max_freq", cpu_sysfs);

    cJSON *facts = cJSON_CreateObject();
    if (!facts)
        abort();
    cJSON_AddStringToObject(facts, "hostname", names.nodename);
    cJSON_AddStringToObject(facts, "os", "linux");
    add_platform(facts);
    cJSON_AddStringToObject(facts, "kernel_version", names.release);
    cJSON_AddStringToObject(facts, "arch", names.machine);
    add_virtualization(facts, cpuinfo);
    add_field(facts, "cpu_vendor", cpuinfo, "vendor_id", ':');
    add_field(facts, "cpu_model", cpuinfo, "model name", ':');
    cJSON_AddNumberToObject(facts, "cpu_cores", (double)rw_cpus_core_count(&cpus));
    if (cpus.count > 0)
        cJSON_AddNumberToObject(facts, "cpu_threads", (double)cpus.count);
    cJSON_AddNumberToObject(facts, "cpu_mhz",
                            has_max ? (double)max_khz / 1000 : number_field(cpuinfo, "cpu MHz"));
    cJSON_AddNumberToObject(facts, "cpu_cache_kb", number_field(cpuinfo, "cache size"));
    cJSON_AddNumberToObject(facts, "memory_total_gb",
                            number_field(meminfo, "MemTotal") * (double)RW_KIB / (double)RW_GIB);
    if (cpus.has_topology)
        add_topology(facts, cpu_sysfs, &cpus);
    return facts;
}
