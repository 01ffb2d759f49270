/* Generates a suite or a chain of real, signed blocks with geth. See docs/reference/generate.md. */
#pragma once

#include "core/base/status.h"
#include "suites/generate/plan.h"

#define RW_GENERATE_MAX_STATE 100000000
#define RW_GENERATE_MAX_CHAIN 1000000
#define RW_GENERATE_CHAIN_GAS 1000000
#define RW_GENERATE_MIN_CHAIN_GAS 100000

/* Only the first two must be set. */
struct rw_generate_options {
    const char *out_dir;
    /* An empty folder for geth's data. The caller journals and removes it. */
    const char *scratch_dir;
    const char *geth; /* NULL means to look on PATH, then in the tools folder. */
    size_t tests;     /* 0 means ten for each workload. */
    /* The largest blocks have this gas; 0 means RW_GENERATE_GAS, or RW_GENERATE_CHAIN_GAS. */
    uint64_t gas;
    uint64_t seed;
    const char *fork;             /* NULL means Prague. */
    const char *const *workloads; /* These files replace the built-in one. The list ends in NULL. */
    uint64_t state;               /* The genesis gets this many slots, and as many accounts. */
    uint64_t chain;               /* With this many blocks, a chain takes the place of the tests. */
};

/* Writes the genesis, the blocks and, last, config.yaml. After a failure an earlier suite in the
 * folder is still whole. Bad options, a bad workload and a folder that is not ours are refused.
 * geth never outlives the call, or the process. */
enum rw_status rw_generate(const struct rw_generate_options *options, struct rw_error *err);
