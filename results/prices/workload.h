/* Tests grouped into workloads, each with its time fitted against its gas. */
#pragma once

#include "results/read/run_table.h"

#include <math.h>

/* A test's name without its gas size. `gas` is what the test used. */
char *rw_workload_name(const char *test_name, uint64_t gas) RW_RETURNS_NEW;

struct rw_gas_fit {
    bool found; /* A line needs several sizes, and time that rises with them. */
    double mgas_per_s;
    double overhead_ns; /* This time at no gas is negative where time grows faster than gas. */
    bool has_interval;
    struct rw_interval interval; /* The upper end of this 95% interval may be infinite. */
};

struct rw_measured_workload {
    char *name;
    /* The tests are sorted by gas, and then by name. Each of several runs adds its own row. */
    const struct rw_row **tests;
    size_t count;
    const char *caches; /* The commonest kind. A test with another would tilt a line. */
    struct rw_gas_fit marginal;
    double mgas_per_s; /* This is the marginal rate, or else the largest test's. */
};
/* Whether lines go through this test of the workload. */
bool rw_workload_fits(const struct rw_measured_workload *workload, const struct rw_row *test);

struct rw_workloads {
    struct rw_measured_workload *items; /* They are sorted by name. */
    size_t count;
};
/* Groups the tests that have a rate. The runs must outlast the result. */
struct rw_workloads rw_workloads_of(const struct rw_run_table *const runs[], size_t count);
void rw_workloads_free(struct rw_workloads *workloads);
