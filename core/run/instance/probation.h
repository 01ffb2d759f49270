/* `auto` takes a strategy without knowing that it suits the client, so the strategy is on probation
 * for the whole run. Some resets are checked thoroughly, and a sample is held back from the result
 * files until a later check has passed. docs/reference/running.md gives the rules. */
#pragma once

#include "core/run/replay/replay.h"
#include "results/write/writer.h"

/* Start it zeroed, and free it for each new strategy. */
struct rw_probation {
    bool has_failed; /* The strategy must give way, and the held samples were dropped. */
    struct rw_error reason;

    uint64_t good_checks;
    unsigned setbacks_in_a_row;
    int64_t due_ns;       /* The next routine check comes with the first test that ends later. */
    uint64_t full_resets; /* The baseline had made so many when the last test ended. */
    size_t unchecked;     /* So many tests have run since the last check, or the capture. */
    const struct rw_test *last_test;
    /* These tests ended their client once, so a check comes before and after each of them. */
    struct rw_strv suspects;
};
void rw_probation_free(struct rw_probation *p);

/* Each of these does nothing unless the baseline's strategy is on probation. They fail where the
 * instance cannot go on, and set `has_failed` where only the strategy cannot. */

int rw_probation_before_test(struct rw_probation *p, struct rw_baseline *baseline,
                             struct rw_results *results, const struct rw_test *test,
                             struct rw_error *err);
/* Call it once the writer has the sample. */
int rw_probation_after_test(struct rw_probation *p, struct rw_baseline *baseline,
                            struct rw_results *results, const struct rw_test *test,
                            const struct rw_test_outcome *outcome, struct rw_error *err);
/* Saves or drops every held sample. It must come before the baseline is closed. */
int rw_probation_conclude(struct rw_probation *p, struct rw_baseline *baseline,
                          struct rw_results *results, struct rw_error *err);

/* After a failure of the baseline: sets `has_failed`, and returns true, if `auto` chose the
 * strategy and the strategy is to blame. */
bool rw_probation_takes_blame(struct rw_probation *p, struct rw_baseline *baseline,
                              struct rw_results *results, const struct rw_error *failure);
