/* An instance's `resource_limits`, made concrete for this machine. */
#pragma once

#include "core/host/cgroup.h"
#include "core/host/cpus.h"
#include "core/run/context.h"

#include <sched.h>

struct rw_host_limits {
    struct rw_limits for_runtime;
    /* The configured ones, with the CPUs as drawn, each throttle's disk, and once applied the CPU
     * settings as read back. */
    struct rw_plan_limits concrete;
    struct rw_cpuset cpuset;
    cpu_set_t own_cpus, spare_cpus; /* The spare CPUs are ours and not the client's. */
    struct rw_strv disks;
    struct rw_throttle *throttles;
};

/* Where the client's data lies. Either field is NULL while it is not known. */
struct rw_datadir_place {
    const char *method; /* This is never "auto". */
    const char *path;
};

/* Draws the CPUs, finds the disks and checks the CPU settings. Changes nothing on the host. */
enum rw_status rw_host_limits_choose(struct rw_host_limits *limits, const struct rw_plan *plan,
                                     const struct rw_instance *instance,
                                     struct rw_datadir_place datadir, struct rw_error *err);
/* Sets frequency, governor and turbo, until the undo journal is unwound. */
int rw_host_limits_apply(struct rw_host_limits *limits, const struct rw_context *context,
                         struct rw_error *err);
/* Keeps this process off the client's CPUs, where it has others, or lets it back on. */
void rw_host_limits_step_aside(const struct rw_host_limits *limits, bool aside);
void rw_host_limits_free(struct rw_host_limits *limits);
#define RW_AUTO_HOST_LIMITS __attribute__((cleanup(rw_host_limits_free)))

/* What the kernel reports for the running client, for config.json. NULL where `held` is. */
cJSON *rw_host_limits_describe(const struct rw_held_limits *held);
