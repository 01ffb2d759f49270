/* What a workload's blocks do: which operation they repeat, how often, and what surrounds it. */
#pragma once

#include "results/prices/counts.h"
#include "results/prices/workload.h"

struct rw_operation_test {
    const struct rw_row *row;
    const struct rw_counted *counted;
    double operations; /* The test does the operation so many times, which is more than 0. */
};

struct rw_operation {
    char *name;      /* It is NULL, and the rest is empty, if the workload has no known target. */
    bool has_counts; /* Without a name, this tells whether the counts or the target are lacking. */
    struct rw_operation_test *tests; /* These are the tests that a line goes through. */
    size_t count;
    double gas;                  /* One operation costs this today. It is 0 if that is not known. */
    double loop_opcodes;         /* So many other opcodes are executed for each operation. */
    struct rw_strv dear_opcodes; /* These are among them, and are far more than a loop's work. */
    bool is_plain;               /* Nearly all opcodes are the simplest that there are. */
};

/* Both arguments must outlast the result. */
struct rw_operation rw_operation_of(const struct rw_measured_workload *workload,
                                    const struct rw_opcode_counts *counts);
void rw_operation_free(struct rw_operation *operation);
