/* The opcode counts and target operations of a run's tests, as the result tree has them. */
#pragma once

#include "results/compare/run_set.h"

struct rw_counted {
    char *name;
    struct rw_tally opcodes; /* They cover the measured blocks. Each opcode has one spelling. */
    uint64_t transactions;   /* It is 0 if it is not known. */
    /* The suite says that the test measures this operation, or it is NULL. The count and the gas of
     * one are 0 where the suite does not say them. */
    char *target;
    double target_count;
    double target_gas;
};

struct rw_opcode_counts {
    struct rw_counted *tests; /* They are sorted by name. */
    size_t count;
    bool has_targets; /* The suite names the target of at least one test. */
};

/* Reads the summary of the run's suite, and lays over it what any of `runs` has traced on that
 * suite. A file that is missing is passed over, and one that is damaged only warns. */
struct rw_opcode_counts rw_opcode_counts_load(const struct rw_run_table *run,
                                              const struct rw_run_set *runs);
/* Returns NULL for a test of which nothing is known. */
const struct rw_counted *rw_opcode_counts_find(const struct rw_opcode_counts *counts,
                                               const char *test_name);
void rw_opcode_counts_free(struct rw_opcode_counts *counts);

/* How often the test executes the opcode. */
double rw_counted_times(const struct rw_counted *test, const char *opcode);
/* Returns today's name of an opcode that has had another, and any other text as it is. */
const char *rw_opcode_spelling(const char *name);
