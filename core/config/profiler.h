/* This is an instance's `profiler` setting, with its presets. The conventions of plan.h apply. */
#pragma once

#include "core/base/arena.h"
#include "core/base/options.h"

enum rw_profiler_kind {
    RW_PROFILER_FROM_START, /* It starts with the client, and writes its files at the end. */
    RW_PROFILER_ATTACHES,   /* `perf record` runs on the host for each test. */
    RW_PROFILER_BY_RPC,     /* The client's own profiler is started and stopped for each test. */
};

struct rw_profiler_preset {
    const char *name;
    enum rw_profiler_kind kind;
    bool writes_pprof;   /* Its profiles are in pprof's format, and so can be merged. */
    const char *program; /* This is NULL for a preset that starts no program. */
    const char *const *args;
    const char *client_program; /* A wrapper starts this program in place of the entry point. */
    const char *mount;          /* A container gets {profiles} at this path. */
    struct rw_pair variable;    /* The image's own entry point reads this variable. */
    const char *blocks_variable, *blocks_flag;
    const char *start_method, *stop_method; /* `start_method` takes the file's path. */
    const char *suffix;                     /* The name of a test's profile ends in this. */
    const char *if_empty; /* This names the likely cause when no profile was written. */
};

struct rw_plan_profiler {
    const struct rw_profiler_preset *preset; /* This is NULL without a profiler. */
    const char *preset_name;
    const char *program; /* The preset's program is filled in by default. */
    const char *const *args;
    const char *const *wrapper; /* The preset's wrapper is filled in by default. */
    const char *const *blocks;
    bool by_block;          /* Only `block_list` is profiled, or without it the measured blocks. */
    const char *block_list; /* The numbers are joined by commas, as in "7,8". */
    int64_t stop_timeout_ns;
};

extern const struct rw_option rw_profiler_keys[];

struct rw_node;
/* Fills in the preset of a profiler that was decoded from `node`, and checks its keys. */
int rw_finish_profiler(struct rw_arena *arena, const char *runtime,
                       struct rw_plan_profiler *profiler, const struct rw_node *node,
                       struct rw_error *err);
