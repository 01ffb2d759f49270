/* A plan is the merged, checked and typed config. Fields are named after their keys, which
 * docs/reference/config-reference.md describes.
 *
 * The plan owns everything that it points to. Text that is not set is NULL, never ""; a list of
 * texts is never NULL and ends in NULL; a duration, size or count that is not set is 0. */
#pragma once

#include "core/base/options.h"
#include "core/config/client/definition.h"
#include "core/config/compaction.h"
#include "core/config/live_reporting.h"
#include "core/config/profiler.h"
#include "core/datadir/datadir.h"
#include "core/host/cgroup.h"
#include "core/host/storage_probe.h"
#include "core/json/tree.h"
#include "core/runtime/launch.h"
#include "results/publish/s3/s3.h"
#include "suites/spec.h"

struct rw_plan_retry {
    bool enabled;
    uint64_t max_retries;
    int64_t backoff_ns;
};

struct rw_plan_bootstrap {
    struct rw_plan_retry retry;
    const char *head_block_hash, *root_anchor_block_hash;
};

struct rw_plan_call {
    const char *method;
    const char *params; /* This is JSON text with its placeholders, or NULL. */
    int64_t timeout_ns;
    bool dump;
    const char *filename; /* The name has no folder and no ".json". */
};

struct rw_plan_limits {
    uint64_t cpuset_count;
    struct rw_numbers cpuset;
    const char *cpuset_topology; /* NULL stands for "any". */
    uint64_t memory_bytes;
    bool swap_disabled;
    /* A throttle without a device is meant for the disk that holds the datadir. */
    const struct rw_throttle *throttles;
    size_t throttle_count;
    uint64_t cpu_freq_khz;         /* RW_FREQUENCY_MAX stands for "MAX". */
    const char *cpu_freq_governor; /* With a frequency, the default is "performance". */
    enum rw_switch cpu_turboboost;
};

struct rw_node;

/* An instance is one client to run. The shared level and the client's defaults are applied. */
struct rw_instance {
    const char *id; /* The id is safe in the name of a file or a container. */
    const struct rw_client_definition *client;
    const char *jwt; /* The secret is in hex digits, without "0x". */
    struct rw_pairs labels;

    const char *image;
    const char *pull_policy; /* "missing" has become "if-not-present". */
    const char *restart;
    const char *executable;           /* This is a path, or a name to find on PATH. */
    const char *rpc_url, *engine_url; /* Only the `external` runtime uses these. */
    /* These are as configured. client/launch.h builds the final command and environment. */
    const char *const *entrypoint, *const *command, *const *drop_args, *const *extra_args;
    struct rw_pairs environment;
    const struct rw_bind_mount *extra_mounts;
    size_t extra_mount_count;

    const char *genesis; /* This is a path or a URL. */
    struct rw_pairs genesis_fork_override;
    uint64_t genesis_eip_timestamp;
    struct rw_numbers genesis_eips;
    struct rw_datadir_config datadir;
    const char *data_mount; /* A container gets its data directory at this path. */

    const char *rollback_strategy; /* This is the name as it was configured. */
    const char *plugin;            /* This is the name of the plugin to load, or "auto". */
    struct rw_pairs strategy_options;
    /* checkpoint_restore_strategy_options, less `restore_in_place` and what is not set. */
    struct rw_pairs checkpoint_options;

    const char *drop_memory_caches; /* "disabled" has become NULL. */
    int64_t wait_after_rpc_ready_ns, run_timeout_ns, post_test_sleep_ns;
    const char *wait_for_idle;
    const char *io_uring;
    const char *pre_capture_method;
    int64_t ready_timeout_ns, call_timeout_ns, idle_timeout_ns;
    struct rw_plan_retry retry_syncing, retry_failed;
    struct rw_plan_bootstrap bootstrap_fcu;
    const struct rw_plan_call *post_test_calls;
    size_t post_test_call_count;
    struct {
        bool enabled;
        int64_t timeout_ns;
    } opcode_extraction;
    struct rw_plan_compaction compaction;
    struct rw_plan_limits limits;
    struct rw_plan_profiler profiler;

    const struct rw_node *node; /* This tree holds the instance as it was written. */
};

struct rw_plan {
    const char *log_level; /* This is NULL unless configured. --log-level beats it. */
    const char *runtime;
    const char *container_network;
    bool client_logs_to_stdout;
    bool cleanup_on_start;
    int64_t run_timeout_ns;
    const char *tmp_datadir;  /* The default is filled in. */
    const char *cache_dir;    /* This is cachedir, else tmp_cachedir, else ~/.cache/benchmarkoor. */
    const char *tmp_cachedir; /* A run's JWT and genesis files go here, if it is configured. */
    const char *drop_caches_path, *cpu_sysfs_path;
    const char *github_token;
    const char *const *plugin_dirs, *const *client_dirs;
    struct rw_plan_live_reporting live_reporting;
    struct rw_storage_probe storage_probe;

    const char *results_dir;
    struct rw_owner results_owner;
    bool skip_test_run; /* A plan that skips the run has no instances. */
    bool collect_resources;
    bool generate_index, generate_stats;
    const char *index_method, *stats_method;
    bool s3_enabled;
    struct rw_s3 s3;
    uint64_t max_pre_run_upload_bytes; /* 0 means no limit. */
    struct rw_suite_spec tests;
    uint64_t repeats, warmup, self_warm_up, captures, retakes;
    bool interleave;
    struct rw_plan_until {
        double interval_percent; /* 0 means no further repeats. */
        uint64_t max_repeats;
        int64_t budget_ns;
    } until;
    struct rw_plan_comparison {
        bool enabled; /* `captures` is then the most that may be taken. */
        bool has_gate;
        double precision_percent, regression_percent;
        int64_t budget_ns;
    } compare_until;

    const struct rw_instance *instances; /* These are the selected ones, in config order. */
    size_t instance_count;

    const struct rw_node *node;
    struct rw_arena *arena;
};

struct rw_plan_options {
    /* These hold the values of --metadata.label, --limit-instance-id and --limit-instance-client
     * before they are split at commas. Each list is NULL, or ends in NULL. */
    const char *const *labels;
    const char *const *limit_ids;
    const char *const *limit_clients;
    /* These hold the values of --filter, --strategy and --repeats, or NULL. Each beats its key in
     * the files and in the environment. */
    const char *filter, *strategy, *repeats;
    /* A command that starts no client sets this. Instances are then neither needed nor resolved. */
    bool without_instances;
    /* A command that only handles results sets this, which leaves out `tests` and instances. */
    bool without_tests;
    /* This tree is laid over the files, as one more file would be, but with no variables expanded.
     * It must outlast the plan. */
    const struct rw_node *overlay;
    /* If set, this changes the merged tree before it is checked. */
    int (*edit)(struct rw_arena *arena, struct rw_node *root, const void *context,
                struct rw_error *err);
    const void *edit_context;
};

/* Reads `files`, which ends in NULL, and the clients' definitions, and touches no other path, host
 * or runtime. Warnings go to the log. `options` may be NULL. */
int rw_plan_load(const char *const files[], const struct rw_plan_options *options,
                 struct rw_plan **plan, struct rw_error *err);
void rw_plan_free(struct rw_plan **plan);
#define RW_AUTO_PLAN __attribute__((cleanup(rw_plan_free)))

/* Checks what a run needs and `validate` leaves out: the directories and files that the plan reads
 * must exist, and no two instances may overwrite the one schelk baseline. */
int rw_plan_check_paths(const struct rw_plan *plan, struct rw_error *err);

/* Returns the merged config as JSON, with defaults, resolved instances and no secrets. */
char *rw_plan_print(const struct rw_plan *plan) RW_RETURNS_NEW;
