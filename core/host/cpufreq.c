#include "core/host/cpufreq.h"

#include "core/base/cancel.h"
#include "core/base/fault.h"
#include "core/base/file.h"
#include "core/base/log.h"
#include "core/host/cpus.h"
#include "core/host/sysfs.h"

#include <inttypes.h>
#include <unistd.h>

/* The kernel applies new limits from a work queue, so they may show a little after the write. */
#define SETTLE_TRIES 25
#define SETTLE_PAUSE_NS (20 * RW_MS)

/* The cpufreq directory of each CPU concerned, as an absolute path for the journal. */
static int list_policies(const char *sysfs, struct rw_numbers cpus, const struct rw_cpufreq *asked,
                         struct rw_strv *dirs, struct rw_error *err)
{
    if (asked->khz == 0 && !asked->governor)
        return 0;
    RW_AUTO_CPUS struct rw_cpus online = {0};
    if (cpus.count == 0 && rw_cpus_read(sysfs, &online, err) < 0)
        return -1;
    RW_AUTO_FREE char *root = rw_path_absolute(sysfs);
    for (size_t i = 0; i < cpus.count + online.count; i++)
        rw_strv_addf(dirs, "%s/cpu%" PRIu64 "/cpufreq", root,
                     cpus.count ? cpus.items[i] : online.items[i].id);
    return 0;
}

static int check_writable(const char *dir, const char *file, struct rw_error *err)
{
    RW_AUTO_FREE char *path = rw_path_join(dir, file);
    if (access(path, W_OK) == 0)
        return 0;
    bool missing = errno == ENOENT;
    rw_error_set_errno(err, "cannot write %s", path);
    rw_error_append(err, missing ? "; this machine offers no frequency control, as is usual in a "
                                   "virtual one: remove the cpu_freq keys"
                                 : "; the cpu_freq keys need root and a writable /sys");
    return -1;
}

static int read_khz(const char *dir, const char *file, uint64_t *khz, struct rw_error *err)
{
    if (!rw_sysfs_number(khz, "%s/%s", dir, file))
        return rw_fail(err, EIO, "%s/%s holds no frequency", dir, file);
    return 0;
}

static int target_khz(const char *dir, uint64_t asked, uint64_t *khz, struct rw_error *err)
{
    uint64_t lowest, highest;
    if (read_khz(dir, "cpuinfo_min_freq", &lowest, err) < 0 ||
        read_khz(dir, "cpuinfo_max_freq", &highest, err) < 0)
        return -1;
    *khz = asked == RW_FREQUENCY_MAX ? highest : asked;
    if (*khz < lowest || *khz > highest)
        return rw_fail(err, ERANGE,
                       "cpu_freq: %" PRIu64 " kHz is outside the %" PRIu64 " to %" PRIu64
                       " kHz of %s",
                       *khz, lowest, highest, dir);
    return 0;
}

static enum rw_status check_governor(const char *dir, const char *governor, struct rw_error *err)
{
    if (check_writable(dir, "scaling_governor", err) < 0)
        return -1;
    RW_AUTO_FREE char *offered = rw_sysfs_text("%s/scaling_available_governors", dir);
    RW_AUTO_STRV struct rw_strv names = {0};
    rw_strv_split(&names, offered ? offered : governor, ' ');
    if (!rw_list_has(rw_strv_view(&names), governor))
        return rw_refuse(err, "cpu_freq_governor: '%s' is not among those of %s: %s", governor, dir,
                         offered);
    return 0;
}

static enum rw_status check_policies(const struct rw_strv *dirs, const struct rw_cpufreq *asked,
                                     struct rw_error *err)
{
    for (size_t i = 0; i < dirs->count; i++) {
        const char *dir = dirs->items[i];
        uint64_t khz;
        enum rw_status status = asked->governor ? check_governor(dir, asked->governor, err) : 0;
        if (status < 0)
            return status;
        if (asked->khz && (check_writable(dir, "scaling_min_freq", err) < 0 ||
                           check_writable(dir, "scaling_max_freq", err) < 0 ||
                           target_khz(dir, asked->khz, &khz, err) < 0))
            return -1;
    }
    return 0;
}

enum rw_status rw_cpufreq_check(const char *sysfs, struct rw_numbers cpus,
                                const struct rw_cpufreq *asked, struct rw_error *err)
{
    RW_AUTO_STRV struct rw_strv dirs = {0};
    return list_policies(sysfs, cpus, asked, &dirs, err) ?: check_policies(&dirs, asked, err);
}

/* Unwinding repeats the writes backwards, so it too passes only through states that are allowed. */
static int change(struct rw_undo *undo, const char *dir, const char *file, const char *text,
                  struct rw_error *err)
{
    RW_AUTO_FREE char *path = rw_path_join(dir, file);
    RW_AUTO_FREE char *old = rw_sysfs_text("%s", path);
    if (!old)
        return rw_fail(err, EIO, "cannot read %s", path);
    if (rw_streq(old, text))
        return 0;
    rw_undo_id id;
    if (rw_undo_push(undo, RW_UNDO_WRITE, RW_ARGV(path, old), &id, err) < 0)
        return -1;
    if (rw_file_set(path, text, err) == 0)
        return rw_fault("cpu-set", err);
    rw_undo_forget(undo, &id); /* A file that refuses this write would refuse the undoing too. */
    return -1;
}

static int pin_frequency(struct rw_undo *undo, const char *dir, uint64_t asked,
                         struct rw_error *err)
{
    uint64_t khz, ceiling;
    if (target_khz(dir, asked, &khz, err) < 0 ||
        read_khz(dir, "scaling_max_freq", &ceiling, err) < 0)
        return -1;
    /* Older kernels refuse a minimum above the maximum, even for a moment. */
    const char *files[] = {"scaling_min_freq", "scaling_max_freq"};
    bool raises = khz > ceiling;
    RW_AUTO_FREE char *text = rw_format("%" PRIu64, khz);
    if (change(undo, dir, files[raises], text, err) < 0)
        return -1;
    return change(undo, dir, files[!raises], text, err);
}

static enum rw_switch set_turbo(struct rw_undo *undo, const char *sysfs, enum rw_switch asked)
{
    RW_AUTO_FREE char *root = rw_path_absolute(sysfs);
    bool is_inverted = rw_exists_in(root, "intel_pstate/no_turbo");
    const char *file = is_inverted ? "intel_pstate/no_turbo" : "cpufreq/boost";

    struct rw_error err;
    if (change(undo, root, file, (asked == RW_SWITCH_ON) != is_inverted ? "1" : "0", &err) < 0)
        rw_warn("cpu_turboboost is not applied: %s", err.message);
    uint64_t value;
    if (!rw_sysfs_number(&value, "%s/%s", root, file))
        return RW_SWITCH_UNSET;
    enum rw_switch held = (value != 0) != is_inverted ? RW_SWITCH_ON : RW_SWITCH_OFF;
    if (held != asked)
        rw_warn("cpu_turboboost: turbo stays %s", held == RW_SWITCH_ON ? "on" : "off");
    return held;
}

/* Returns `asked` if it holds everywhere, else the one frequency that does, else 0. */
static uint64_t pinned_khz(const struct rw_strv *dirs, uint64_t asked)
{
    bool as_asked = true, alike = true;
    uint64_t common = 0;
    for (size_t i = 0; i < dirs->count; i++) {
        uint64_t target, floor, ceiling;
        if (target_khz(dirs->items[i], asked, &target, NULL) < 0 ||
            read_khz(dirs->items[i], "scaling_min_freq", &floor, NULL) < 0 ||
            read_khz(dirs->items[i], "scaling_max_freq", &ceiling, NULL) < 0 || floor != ceiling)
            return 0;
        as_asked &= floor == target;
        alike &= i == 0 || floor == common;
        common = floor;
    }
    if (as_asked)
        return asked;
    return alike ? common : 0;
}

static int read_back(const struct rw_strv *dirs, const struct rw_cpufreq *asked,
                     struct rw_cpufreq *held, struct rw_error *err)
{
    for (size_t i = 0; asked->governor && i < dirs->count; i++) {
        RW_AUTO_FREE char *governor = rw_sysfs_text("%s/scaling_governor", dirs->items[i]);
        if (!rw_streq(governor, asked->governor))
            return rw_fail(err, EIO, "the governor of %s did not become '%s'", dirs->items[i],
                           asked->governor);
    }
    held->governor = asked->governor;
    for (int try = 0; asked->khz && try < SETTLE_TRIES && held->khz != asked->khz; try++) {
        if (try > 0 && rw_sleep(SETTLE_PAUSE_NS, err) < 0)
            return -1;
        held->khz = pinned_khz(dirs, asked->khz);
    }
    if (held->khz != asked->khz && held->khz)
        rw_warn("cpu_freq: the kernel holds the CPUs at %" PRIu64 " kHz instead", held->khz);
    else if (held->khz != asked->khz)
        rw_warn("cpu_freq: the kernel does not hold the CPUs at one frequency");
    return 0;
}

int rw_cpufreq_apply(struct rw_undo *undo, const char *sysfs, struct rw_numbers cpus,
                     const struct rw_cpufreq *asked, struct rw_cpufreq *held, struct rw_error *err)
{
    *held = (struct rw_cpufreq){0};
    RW_AUTO_STRV struct rw_strv dirs = {0};
    if (list_policies(sysfs, cpus, asked, &dirs, err) < 0 || check_policies(&dirs, asked, err) < 0)
        return -1;
    for (size_t i = 0; i < dirs.count; i++) {
        const char *dir = dirs.items[i];
        if (asked->governor && change(undo, dir, "scaling_governor", asked->governor, err) < 0)
            return -1;
        if (asked->khz && pin_frequency(undo, dir, asked->khz, err) < 0)
            return -1;
    }
    /* Last, since switching turbo off caps the limits that would be journalled as the old ones. */
    if (asked->turbo != RW_SWITCH_UNSET)
        held->turbo = set_turbo(undo, sysfs, asked->turbo);
    return read_back(&dirs, asked, held, err);
}
