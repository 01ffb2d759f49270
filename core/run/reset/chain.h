/* The client's chain beside the baseline: where its head is, and which blocks it knows. It answers
 * VALID to a known block without executing it, so such a time must never become a figure. */
#pragma once

#include "core/rpc/chain.h"
#include "core/run/step/block_set.h"
#include "suites/suite.h"

struct rw_baseline;

/* Fails unless the client's head and state root are the baseline's. */
enum rw_call_outcome rw_baseline_verify(struct rw_baseline *b, struct rw_error *err);

enum rw_lookup {
    RW_LOOKUP_DONE,
    RW_LOOKUP_UNANSWERED, /* The client gave no answer, which a full reset may mend. */
    RW_LOOKUP_FAILED,     /* No reset would help, as with a call that the client lacks. */
};
/* Lists the test's measured blocks that the client knows, and cannot be made to forget. */
enum rw_lookup rw_baseline_find_known(struct rw_baseline *b, const struct rw_test *test,
                                      struct rw_block_set *known, struct rw_error *err);
/* Finds the line of a pre-run step at which its replay starts: the first, or where the client's
 * chain holds some of its blocks, the first payload that it lacks. UINT64_MAX if it lacks none. */
int rw_baseline_find_unapplied(struct rw_baseline *b, const char *path, uint64_t *line,
                               struct rw_error *err);

/* These fail for a block, or a test with a block, that the rollback call could not take back. */
int rw_baseline_check_depth(const struct rw_baseline *b, uint64_t number, struct rw_error *err);
int rw_baseline_check_test_depth(const struct rw_baseline *b, const struct rw_test *test,
                                 struct rw_error *err);
