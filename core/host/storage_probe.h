/* Measures a disk with fio, in the four workloads of EIP-7870. */
#pragma once

#include "core/base/options.h"
#include "core/json/tree.h"

struct rw_storage_probe {
    bool enabled;
    uint64_t file_bytes, io_depth;
    int64_t duration_ns;
};
extern const struct rw_option rw_storage_probe_keys[];

int rw_storage_probe_check(const struct rw_storage_probe *probe, struct rw_error *err);
/* Adds each workload's figures to the object `figures`. The test file is on the file system of
 * `dir`, but has no name, so `dir` does not change and not even a killed run leaves it behind. */
int rw_storage_probe_run(const struct rw_storage_probe *probe, const char *dir, cJSON *figures,
                         struct rw_error *err);
