/* The interface between rewind-bench and a rollback strategy.
 *
 * A plugin is a shared object that exports rw_strategy_entry, includes this header alone, and
 * reaches the core only through `struct rw_host`.
 *
 * Compatibility: within one ABI major, structs only grow at the end and constants keep their
 * values, so a plugin keeps working, built or as source, in every later release.
 *
 * Callbacks and services return 0, or -1 after filling `err`; services also take a NULL `err`. All
 * callbacks run on one thread, and the core never reaps the client during one unless asked to stop
 * it. Text that the host returns is the host's, and lasts until `close` unless stated otherwise.
 *
 * SPDX-License-Identifier: MIT */
#ifndef REWIND_PLUGIN_H
#define REWIND_PLUGIN_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define RW_ABI_MAJOR 1
#define RW_EXPORT __attribute__((visibility("default")))
#define RW_FORMAT(format_at, args_at) __attribute__((format(printf, format_at, args_at)))

struct rw_run;   /* A run is one client instance under one plugin. */
struct rw_error; /* An error says why something failed. */

enum rw_level { RW_LEVEL_WARN = 1, RW_LEVEL_INFO = 2, RW_LEVEL_DEBUG = 3 };
enum rw_port { RW_PORT_RPC = 0, RW_PORT_ENGINE = 1 };

struct rw_head {
    uint64_t number;
    char hash[72]; /* A hash is "0x" and 64 lower-case digits. */
    char state_root[72];
};

struct rw_checkpoint {
    uint32_t struct_size;
    /* Export to, or import from, this file. NULL keeps the checkpoint with the container, and
     * restores that same container. */
    const char *archive;
    /* Checkpoint only: rounds of CRIU's pre-dump first, in mode "splice" or "read". */
    uint32_t pre_dump_rounds;
    const char *pre_dump_mode;
};

struct rw_host {
    uint32_t struct_size; /* Check it with RW_HOST_HAS before using a service added later. */

    /* Errors and messages. `fail` and `wrap` return -1; `code` is an errno value. */
    int (*fail)(struct rw_error *err, int code, const char *format, ...) RW_FORMAT(3, 4);
    int (*wrap)(struct rw_error *err, const char *format, ...) RW_FORMAT(2, 3);
    const char *(*error_text)(const struct rw_error *err);
    int (*error_code)(const struct rw_error *err);
    void (*log)(struct rw_run *run, enum rw_level level, const char *format, ...) RW_FORMAT(3, 4);

    /* The checked value of a row of `options`; NULL and 0 if it has none. As a number, a boolean
     * is 0 or 1, a size is bytes and a duration is nanoseconds. */
    const char *(*option)(struct rw_run *run, const char *key);
    uint64_t (*option_number)(struct rw_run *run, const char *key);

    /* A fact about the run, or NULL:
     *   instance, client, runtime, datadir_method
     *   drop_memory_caches   "tests" or "steps"
     *   rollback_method      the client's call that moves its head back
     *   rollback_param       what that call takes: "hex-number", "number" or "hash"
     *   rollback_extra_params              a JSON array of the parameters that follow the block
     *   rollback_pause, rollback_resume    methods to call before and after that call
     * and, from `before_pre_run` on:
     *   datadir              the data directory, as a path on the host
     *   client_datadir       the same, as the client sees it
     *   work_dir             a private directory, removed at the end
     *   jwt_file             a file on the host that holds the Engine API's secret, in hex
     *   rpc_url, engine_url  where the client listens; ask again after each start or restore
     * and, from a test's `rollback` to its `after_test`:
     *   test                 the test's name; NULL in a rollback that no test of a run follows */
    const char *(*fact)(struct rw_run *run, const char *key);

    /* The client's process, as the host numbers it; 0 while it is stopped, or if it is external. */
    int (*client_pid)(struct rw_run *run);
    /* The directory of its cgroup for a controller, such as "memory"; NULL unless it has one of
     * its own. Valid until the next call. */
    const char *(*client_cgroup)(struct rw_run *run, const char *controller);
    /* What its processes hold in memory now. */
    int (*client_memory)(struct rw_run *run, uint64_t *bytes, struct rw_error *err);

    /* Asks the client to end, and kills it after `grace_ns`; at once for 0. Its container stays.
     * A client that is stopped already is no error. */
    int (*client_stop)(struct rw_run *run, uint64_t grace_ns, struct rw_error *err);
    /* Kills the client and removes its container. The data directory stays. */
    int (*client_remove)(struct rw_run *run, struct rw_error *err);
    /* Starts the stopped client, in a new container after `client_remove`, and returns once both
     * ports answer and its head has settled; within `capture`, once it is idle too. */
    int (*client_start)(struct rw_run *run, struct rw_error *err);

    /* CRIU, through the runtime. A checkpoint stops the client; a restore needs it stopped (in
     * place) or removed (from an archive). CRIU's statistics become counters. `checkpoint_check`
     * says whether this host could do it, for `preflight`. */
    int (*checkpoint_check)(struct rw_run *run, const struct rw_checkpoint *how,
                            struct rw_error *err);
    int (*checkpoint)(struct rw_run *run, const struct rw_checkpoint *how, struct rw_error *err);
    int (*restore)(struct rw_run *run, const struct rw_checkpoint *how, struct rw_error *err);

    /* Makes the data directory's content the baseline. The client must be stopped, or frozen by
     * the plugin; in that case the files that it holds open stay as they are. */
    int (*datadir_commit)(struct rw_run *run, struct rw_error *err);
    /* Puts the baseline back. The client must be stopped. */
    int (*datadir_rollback)(struct rw_run *run, struct rw_error *err);
    /* A directory that shows the baseline, to read only; valid until the next commit. */
    int (*datadir_baseline)(struct rw_run *run, const char **path, struct rw_error *err);

    /* A JSON-RPC call. `params` and `*result` are JSON text; the latter is valid until the next
     * call, and `result` may be NULL. */
    int (*rpc)(struct rw_run *run, enum rw_port port, const char *method, const char *params,
               const char **result, struct rw_error *err);
    int (*head)(struct rw_run *run, struct rw_head *head, struct rw_error *err);
    /* The head that every rollback must reach. Known from `capture` on. */
    const struct rw_head *(*baseline)(struct rw_run *run);
    /* Closes the core's connections to the client; the next call opens them again. */
    void (*disconnect)(struct rw_run *run);

    /* Records how to undo a change to the host, before making it. It is undone after `close`, by
     * `undo_now`, or by `rewind-bench cleanup` after a crash. Kinds, with their arguments (the list
     * ends in NULL): "remove" path; "rmdir" path; "unmount" path; "write" path, text; "command"
     * path, arguments... Paths are absolute. A command runs in / for at most ten minutes, and must
     * exit with 0, also where the change was never made. */
    int (*undo_push)(struct rw_run *run, const char *kind, const char *const args[], uint64_t *id,
                     struct rw_error *err);
    int (*undo_now)(struct rw_run *run, uint64_t id, struct rw_error *err);

    /* Runs a program, without a shell. A failure quotes its stderr. */
    int (*exec)(struct rw_run *run, const char *const argv[], struct rw_error *err);
    /* Fails with ECANCELED when the run is to stop; a duration of 0 only asks that. */
    int (*sleep)(struct rw_run *run, uint64_t duration_ns, struct rw_error *err);

    /* Time from now until the next phase, or the callback's end, is recorded under `name`. The
     * services above record their own time, which is left out of yours. */
    void (*phase)(struct rw_run *run, const char *name);
    /* Adds to a counter of the current test's sample, or during `capture` of the run. */
    void (*count)(struct rw_run *run, const char *name, int64_t amount);

    /* Like `exec`, but kills the program and fails with ETIMEDOUT after `timeout_ns`, unless that
     * is 0. `*output` is its stdout, valid until the next call; `output` may be NULL. */
    int (*exec_output)(struct rw_run *run, const char *const argv[], uint64_t timeout_ns,
                       const char **output, struct rw_error *err);
};

#define RW_HOST_HAS(host, service)                                                                 \
    ((host)->struct_size >= __builtin_offsetof(struct rw_host, service) + sizeof(host)->service)

enum rw_value_type {
    RW_VALUE_TEXT = 0,
    RW_VALUE_BOOL = 1,
    RW_VALUE_NUMBER = 2,   /* A number is an integer from 0. */
    RW_VALUE_SIZE = 3,     /* A size reads like "512m". */
    RW_VALUE_DURATION = 4, /* A duration reads like "1.5s". */
};

/* One key under `strategy_options`. A key of the same name under
 * `checkpoint_restore_strategy_options` also sets it. This struct never grows. */
struct rw_strategy_option {
    const char *key;
    enum rw_value_type type;
    const char *fallback;       /* It is spelled as a user would write it, or is NULL. */
    const char *const *choices; /* The list ends in NULL. No list allows any value. */
    const char *help;
};

/* The state of the client's own caches when a test starts. */
enum rw_caches { RW_CACHES_WARM = 0, RW_CACHES_COLD = 1, RW_CACHES_AS_CAPTURED = 2 };

enum rw_strategy_flag {
    /* Resets nothing, so there is nothing to verify. */
    RW_STRATEGY_NO_RESET = 1 << 0,
    /* After a rollback the client no longer knows the test's blocks. */
    RW_STRATEGY_FORGETS_BLOCKS = 1 << 1,
    /* Uses the client's rollback call; the client's definition says whether that forgets. */
    RW_STRATEGY_BY_RPC = 1 << 2,
    /* Puts the data directory back, so the datadir method must be able to commit and roll back. */
    RW_STRATEGY_RESETS_DISK = 1 << 3,
    /* Commits under a frozen client and reads `datadir_baseline`. */
    RW_STRATEGY_READS_BASELINE = 1 << 4,
    /* Uses CRIU: the client is started with its definition's adjustments for that. */
    RW_STRATEGY_CHECKPOINTS = 1 << 5,
    /* It can fail unnoticed on a client, so `auto` chooses it only if it has `checked_rollback`. */
    RW_STRATEGY_NEEDS_TRIAL = 1 << 6,
};

/* `rollback` returns this, with the reason in `err`, for a state that it cannot put back. The core
 * then does a full reset, as it does after -1; unless no test has run since the capture and the
 * client still answers. So leave the client either as it was, or dead. */
#define RW_ASK_FULL_RESET 1
/* `after_timed` returns this if the strategy itself has slowed the step, and would not do so again.
 * The core then resets the client and runs the test once more, where it can. */
#define RW_ASK_RETAKE 2

/* The order of calls:
 *
 *   open, preflight, [boot], before_pre_run, [pre-run steps], capture
 *   for each test: rollback, [verify], [setup], before_timed, [TEST], after_timed, [cleanup],
 *                  after_test
 *   close
 *
 * In a chain, `rollback` comes only before the first block of each pass.
 *
 * A full reset is `close`, a boot from the datadir's baseline, and the first line again. `close`
 * may come at any point, and with a dead client. */
struct rw_strategy {
    uint32_t struct_size; /* Set it to the size of this struct. */
    uint32_t abi_major;   /* Set it to RW_ABI_MAJOR. */
    const char *name;     /* `rollback_strategy` takes this name, and the file is <name>.so. */
    const char *summary;  /* It describes the strategy in one line. */
    uint32_t flags;       /* These are bits of enum rw_strategy_flag. */
    enum rw_caches caches;
    uint32_t rank;                            /* `auto` takes the highest, and never 0. */
    const char *const *runtimes;              /* It ends in NULL. No list allows all. */
    const struct rw_strategy_option *options; /* It ends in a zeroed row, or is NULL. */

    /* Required. `open` must change nothing: it is also called just to ask `preflight`. */
    int (*open)(const struct rw_host *host, struct rw_run *run, void **self, struct rw_error *err);
    /* Remembers the state that every test starts from. May leave the client stopped. */
    int (*capture)(void *self, struct rw_error *err);
    /* Leaves the client running in that state. Also called before the first test. */
    int (*rollback)(void *self, struct rw_error *err);

    /* Optional. */
    void (*close)(void *self);
    /* Refuses a host or client that it cannot serve. No client runs yet. */
    int (*preflight)(void *self, struct rw_error *err);
    int (*before_pre_run)(void *self, struct rw_error *err);
    int (*before_timed)(void *self, struct rw_error *err);
    int (*after_timed)(void *self, struct rw_error *err);
    int (*after_test)(void *self, struct rw_error *err);
    /* The core is about to drop the page cache, which spares pages that a process has mapped. */
    int (*before_cache_drop)(void *self, struct rw_error *err);
    /* Capabilities that a client's container needs beyond the usual ones, such as "CAP_SYS_NICE".
     * Asked after `preflight`. The list ends in NULL, and lasts as long as the plugin is loaded. */
    const char *const *(*client_capabilities)(void *self);
    /* The keys of `options` for which the user must give a value. It ends in NULL, or is NULL. */
    const char *const *required_options;
    /* Like `rollback`, and then compares the client's state with the capture, and fails at a
     * difference. Its cost must not follow the size of the data directory. An ordinary `rollback`
     * follows before the next test. */
    int (*checked_rollback)(void *self, struct rw_error *err);
};

RW_EXPORT const struct rw_strategy *rw_strategy_entry(void);

#ifdef __cplusplus
}
#endif
#endif
