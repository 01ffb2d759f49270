/* The machine's CPUs, and choosing those that a client runs on. `sysfs` is `cpu_sysfs_path`. */
#pragma once

#include "core/base/options.h"
#include "core/base/status.h"

struct rw_cpu {
    uint64_t id;
    uint64_t core; /* A physical core goes by the lowest id among its threads. */
};

struct rw_cpus {
    struct rw_cpu *items; /* These are the online CPUs, sorted by id. */
    size_t count;
    bool has_topology; /* Without a topology, each CPU counts as a core of its own. */
};
int rw_cpus_read(const char *sysfs, struct rw_cpus *cpus, struct rw_error *err);
size_t rw_cpus_core_count(const struct rw_cpus *cpus);
void rw_cpus_free(struct rw_cpus *cpus);
#define RW_AUTO_CPUS __attribute__((cleanup(rw_cpus_free)))

struct rw_cpuset_request {
    struct rw_numbers list; /* A list asks for exactly these CPUs. */
    uint64_t count;         /* A count asks for that many CPUs, drawn at random. */
    const char *topology;   /* "full_cores", "one_thread_per_core", or NULL for any */
};

/* Zeroed is no restriction. */
struct rw_cpuset {
    struct rw_numbers ids; /* They keep the order of the list or the draw. */
    char *text;            /* It reads "5,2,7", or is NULL for no restriction. */
};
/* Checks the list against the machine, or draws. Changes nothing, so preflight may call it too. */
enum rw_status rw_cpuset_choose(const char *sysfs, const struct rw_cpuset_request *request,
                                struct rw_cpuset *cpuset, struct rw_error *err);
void rw_cpuset_free(struct rw_cpuset *cpuset);
#define RW_AUTO_CPUSET __attribute__((cleanup(rw_cpuset_free)))
