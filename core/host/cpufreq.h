/* CPU frequency, governor and turbo. `sysfs` is `cpu_sysfs_path`, and `cpus` the client's CPU set,
 * or empty for all that are online. Turbo applies to the whole machine. */
#pragma once

#include "core/base/options.h"
#include "core/base/status.h"
#include "core/host/undo/journal.h"

/* Zeroed changes nothing. */
struct rw_cpufreq {
    uint64_t khz; /* RW_FREQUENCY_MAX is each CPU's own maximum */
    const char *governor;
    enum rw_switch turbo;
};

/* For preflight: the files are there and writable, and the values are ones that the CPUs offer. */
enum rw_status rw_cpufreq_check(const char *sysfs, struct rw_numbers cpus,
                                const struct rw_cpufreq *asked, struct rw_error *err);

/* Checks, journals each old value, sets and reads back. Unwinding `undo` puts all back, after a
 * failure too. `held` gets what really holds: the kernel may round a frequency or cap it, and a
 * machine may have no turbo switch. Both only warn; what does not hold alike on all CPUs is zero.
 */
int rw_cpufreq_apply(struct rw_undo *undo, const char *sysfs, struct rw_numbers cpus,
                     const struct rw_cpufreq *asked, struct rw_cpufreq *held, struct rw_error *err);
