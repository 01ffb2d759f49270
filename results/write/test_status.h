/* A run's planned tests, and how each has fared so far. */
#pragma once

#include "results/write/run_info.h"

struct rw_test_progress {
    const char *name;
    /* This is the name as the journal gives it back. It is `name` itself where the two agree. */
    const char *spelling;
    bool in_journal; /* An earlier run planned the test in the journal. */
    bool failed;
    double *times_ns; /* These are the times of its `ok` samples. */
    size_t count;
};

/* Zeroed, nothing is planned yet. */
struct rw_test_status {
    struct rw_test_progress *tests; /* They are sorted by spelling. */
    struct rw_test_counts counts;
};

/* Plans the tests, once. The names are borrowed. */
int rw_test_status_fill(struct rw_test_status *status, const char *const names[], size_t count,
                        struct rw_error *err);
void rw_test_status_free(struct rw_test_status *status);
/* Finds a test by its name or its spelling. Returns NULL for one that is not planned. */
struct rw_test_progress *rw_test_status_find(const struct rw_test_status *status, const char *name);
void rw_test_status_count(struct rw_test_status *status, struct rw_test_progress *test, bool ok,
                          int64_t time_ns);

/* The counts as they stand before a sample. Samples are taken back in the reverse order. */
struct rw_test_mark {
    struct rw_test_counts counts;
    bool failed;
    size_t count;
};
struct rw_test_mark rw_test_status_mark(const struct rw_test_status *status,
                                        const struct rw_test_progress *test);
void rw_test_status_go_back(struct rw_test_status *status, struct rw_test_progress *test,
                            struct rw_test_mark mark);
