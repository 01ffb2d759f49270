/* Compares two runs, ours or benchmarkoor's. A is the base. See docs/reference/compare.md. */
#pragma once

#include "results/read/run_table.h"
#include "results/stats/chain_ratios.h"

/* Tests are listed in the order of their standings. */
enum rw_standing {
    RW_FAILS_IN_B, /* The test is `failed` or `cached` in B, and not in A. */
    RW_NOT_RUN_IN_B,
    RW_FAILS_IN_A,
    RW_NOT_RUN_IN_A,
    RW_FAILS_IN_BOTH,
    RW_ONLY_IN_A,
    RW_ONLY_IN_B,
    RW_NOT_MEASURED, /* The test ran in neither run, or has no gas. */
    RW_COMPARED,
    RW_STANDINGS,
};

struct rw_compared {
    const char *name;
    const struct rw_row *a; /* A side is NULL where its run lacks the test. */
    const struct rw_row *b;
    enum rw_standing standing;
    bool is_of_pairs;      /* The ratio is not that of the medians. */
    struct rw_ratio ratio; /* Only RW_COMPARED has this ratio of the times for each unit of gas. */
    char *remark;          /* It says what bears on the ratio besides the client, or is NULL. */
};
/* The change's name for a compared test, else the standing's. */
const char *rw_compared_verdict(const struct rw_compared *test);
/* Why it failed or did not run; for a compared test, its remark. It may be NULL. */
const char *rw_compared_reason(const struct rw_compared *test);

/* The MGas/s to show beside the ratio, or 0 where a run has none. They are the medians, which
 * for a ratio of pairs are moved equally far until they have that ratio. */
struct rw_compared_rates {
    double a, b;
};
struct rw_compared_rates rw_compared_rates(const struct rw_compared *test);

struct rw_run_comparison {
    struct rw_run_table a;
    struct rw_run_table b;
    bool paired;            /* The two runs were interleaved with each other. */
    bool is_paced;          /* They ran under `compare_until`. */
    const char *stopped_by; /* It says why such runs stopped, or is NULL. */
    /* `auto` gave such runs different resets, so their ratios get no intervals and no verdicts. */
    bool mixes_resets;
    bool mixes_caches; /* Most samples of A had another kind of caches than most of B. */
    size_t a_captures;
    size_t b_captures;
    /* The tests are sorted by standing, then slower before faster, then the worst first. */
    struct rw_compared *tests;
    size_t count;
    size_t standings[RW_STANDINGS];
    size_t changes[RW_CHANGE_SLOWER + 1];
    struct rw_suite_ratio suite; /* For a chain, this is the ratio of the mean latency. */
    bool is_chain;
    struct rw_chain_ratios chain;
    struct rw_strv warnings; /* These say how the runs are not alike. */
    struct rw_strv notes;    /* These say what widens the intervals, and what to set. */
};

#define RW_MIXED_RESETS                                                                            \
    "the samples followed different resets, so they get no verdict; name one rollback_strategy "   \
    "that suits both builds"

/* `comparison` starts zeroed, and must be freed after a failure too. */
int rw_run_comparison_load(struct rw_run_comparison *comparison, const char *a_dir,
                           const char *b_dir, struct rw_error *err);
void rw_run_comparison_free(struct rw_run_comparison *comparison);
#define RW_AUTO_RUN_COMPARISON __attribute__((cleanup(rw_run_comparison_free)))
