/* What the generated blocks do, as read from workload files. docs/reference/workloads.md has their
 * format, and config/workloads/ the built-in ones. */
#pragma once

#include "core/base/arena.h"
#include "core/base/text.h"
#include "suites/generate/fork.h"

#define RW_WORKLOAD_NAME_MAX 100
#define RW_WORKLOADS_MAX 1000
/* In a list of files, this word stands for the built-in one. */
#define RW_WORKLOADS_BUILT_IN "built-in"

enum rw_workload_kind {
    RW_WORKLOAD_COMPUTE,  /* The pre-run steps deploy its contract. */
    RW_WORKLOAD_STATEFUL, /* The test's setup block deploys and fills its contract. */
    RW_WORKLOAD_TRANSFER_SAME,
    RW_WORKLOAD_TRANSFER_NEW,
};

/* Each value of the counter must name one of these. */
enum rw_existing { RW_EXISTING_NOTHING, RW_EXISTING_SLOTS, RW_EXISTING_ACCOUNTS };

/* The operation that a workload is there to measure. */
struct rw_workload_target {
    const char *name;    /* This is NULL if the workload names none. */
    int opcode;          /* This is -1 unless the target is an opcode. */
    uint64_t precompile; /* This is the precompile's address, or 0. */
    uint64_t gas;        /* One such operation must cost this much; 0 means any price. */
};

/* Its code finds three words on the stack and must leave three: on top a counter that differs with
 * each round, below it a 136-bit operand, and below that a 256-bit one. */
struct rw_workload_spec {
    const char *name;   /* "group/name" */
    const char *origin; /* "mine.yaml:4" */
    bool is_built_in;
    enum rw_workload_kind kind;
    enum rw_existing existing;
    struct rw_span setup; /* This code runs once, before the loop. */
    struct rw_span body;  /* Only transfers have none. */
    struct rw_span fill;  /* The setup block runs this for each value that the counter will take. */
    struct rw_workload_target target;
};

struct rw_workload_list {
    struct rw_workload_spec *items;
    size_t count;
    struct rw_arena *arena;
};
void rw_workload_list_free(struct rw_workload_list *workloads);

/* `files` ends in NULL; if it is NULL or empty, the built-in file is read. `built_in` names that
 * file: "suite" or "chain". Free `workloads` after a failure too. */
int rw_workload_list_load(const char *const files[], const char *built_in,
                          const struct rw_fork *fork, struct rw_workload_list *workloads,
                          struct rw_error *err);

/* Puts the workload's place and name before the message. Evaluates to -1. */
#define rw_workload_wrap(workload, err)                                                            \
    rw_wrap(err, "%s: the workload %s", (workload)->origin, (workload)->name)
