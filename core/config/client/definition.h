/* A client is defined by one YAML file, <name>.yaml (docs/reference/clients.md). Its arguments hold
 * placeholders, which launch.h fills in. The conventions of plan.h apply. */
#pragma once

#include "core/base/arena.h"
#include "core/base/options.h"

/* A patch copies a file out of the image, changes it once, and mounts it read-only over itself. */
struct rw_client_patch {
    const char *path; /* This is NULL for a client that needs no patch. */
    const char *find, *replace;
};

struct rw_client_definition {
    const char *name;
    const char *image;
    const char *const *entrypoint; /* A container starts this in place of its image's. */
    const char *data_dir;
    const char *const *args;
    struct rw_pairs environment;
    struct rw_pairs files; /* This maps file names to contents, for rw_launch_files. */

    const char *genesis_flag; /* The genesis file's path is appended to this flag. */
    const char *genesis_path; /* A container gets the genesis file at this path. */
    const char *genesis_form;
    const char *eest_genesis_file; /* This path starts at an EEST group's directory. */
    /* Run once on a fresh data directory, if there is a genesis and no configured datadir. */
    const char *const *init_args;

    const char *rollback_method; /* This is NULL for a client without such a call. */
    const char *rollback_param;
    const char *rollback_extra_params; /* This is a JSON array that is not empty, or NULL. */
    /* These methods are called before and after the rollback call. Both are NULL, or neither. */
    const char *rollback_pause, *rollback_resume;
    bool rollback_forgets;
    /* The call goes back at most so many blocks, or any number for 0. Where there is a probe, that
     * holds only for a client that answers it. */
    uint64_t rollback_depth;
    const char *rollback_depth_probe;

    /* These arguments and variables switch the cache of precompile results. A cache that is on by
     * default has only the first list, and one that is off by default only the second. */
    const char *const *result_cache_off, *const *result_cache_on;

    struct rw_pairs criu_environment; /* These are added to comma-separated variables. */
    struct rw_client_patch criu_patch;

    struct {
        const char *const *args, *const *inspect_args;
        struct rw_pairs prepare; /* Each step's arguments are separated by spaces. */
    } compaction;

    const char *block_log_format;
    const char *garbage_collector; /* This is "go" or NULL. */

    /* These settings apply only under the `process` runtime. */
    struct rw_client_process {
        const char *executable;
        bool bundled; /* The executable lies in RW_HELPER_DIR. */
        const char *const *drop_args, *const *args;
        struct rw_pairs files;
    } process;
};

extern const struct rw_option rw_client_keys[];

/* Looks in `dirs`, which ends in NULL, then among the shipped definitions. Fails with ENOENT for a
 * name that has none. The result lives in `arena`. */
int rw_client_load(struct rw_arena *arena, const char *const dirs[], const char *name,
                   const struct rw_client_definition **client, struct rw_error *err);
