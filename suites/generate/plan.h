/* Which tests a suite of a given size has. */
#pragma once

#include "suites/generate/workloads.h"

#define RW_GENERATE_SIZES 10
#define RW_GENERATE_TESTS 550 /* The built-in workloads give this many in ten sizes. */
#define RW_GENERATE_MAX_TESTS 10000
#define RW_GENERATE_GAS 20000000
#define RW_GENERATE_MIN_GAS 500000
#define RW_GENERATE_MAX_GAS 500000000

struct rw_planned_test {
    size_t workload; /* This is an index into the workloads. */
    uint64_t gas;
    char name[RW_WORKLOAD_NAME_MAX + 16]; /* "sstore/cold_10M.txt" */
    /* Building the test sets these two, for its measured block. */
    uint64_t transactions, rounds;
};

/* `*tests` is the caller's and holds `count` items. Up to ten tests for each workload, a smaller
 * plan is a prefix of a larger one; beyond that the gas sizes lie closer together. */
int rw_plan_tests(const struct rw_workload_list *workloads, const struct rw_fork *fork,
                  size_t count, uint64_t largest_gas, struct rw_planned_test **tests,
                  struct rw_error *err);

/* Reads "30M", "1.5m", "750k" or plain digits, in powers of 1000. */
bool rw_generate_parse_amount(const char *text, uint64_t *amount);
/* The same for the gas of a suite's largest blocks. */
int rw_generate_parse_gas(const char *text, uint64_t *gas, struct rw_error *err);
