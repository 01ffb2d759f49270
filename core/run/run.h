/* One `run`: preflight, the suite, then the instances, one after another or in turns. */
#pragma once

#include "core/run/instance/instance_run.h"

struct rw_run_flags {
    bool dry_run;
    bool queue;
    const char *resume; /* This is a run directory, or NULL. */
    struct rw_shard shard;
    const char *shard_by; /* This is a run directory, or NULL. */
    bool stop_after_pre_run;
    int64_t pre_run_pause_ns;
    bool is_quiet;            /* The instances' tables are not printed. */
    struct rw_strv *run_dirs; /* If set, it receives the run directories, in the config's order. */
};

/* An instance reports its own failure; `err` receives one of the whole run. */
enum rw_outcome rw_run_plan(const struct rw_plan *plan, const struct rw_run_flags *flags,
                            struct rw_error *err);

/* For `validate`: fails for an instance that has no data to start from, and for instances that
 * cannot take turns. It loads no plugin, and no path need exist. */
int rw_run_check_config(const struct rw_plan *plan, struct rw_error *err);

/* Makes every kind of undo entry known. Call it before a journal is opened or cleaned. */
void rw_run_register_undo(void);
