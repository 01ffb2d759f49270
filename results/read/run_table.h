/* A run as one row for each test: what the summary's forms share. */
#pragma once

#include "core/base/strv.h"
#include "results/model/sample.h"
#include "results/stats/series.h"

enum { RW_CACHE_KINDS = 3 };
extern const char *const rw_cache_kinds[RW_CACHE_KINDS]; /* "warm", "cold", "as-captured" */

struct rw_row {
    char *name;
    enum rw_verdict verdict;
    char *reason; /* NULL for `ok` */
    /* Only for `ok`. With several samples, each time is their median. */
    uint64_t gas;
    int64_t time_ns; /* Only the payloads that have gas count. */
    int64_t step_time_ns;
    size_t samples;
    struct rw_series series; /* A row that has a rate has a series. */
    bool retried;
    /* One of rw_cache_kinds, or "mixed" if its samples differ. NULL if they do not say. */
    const char *caches;
    size_t unrested;            /* The client was at work before so many of the samples. */
    size_t disturbed;           /* The host disturbed so many. */
    uint64_t blocks;            /* So many blocks make up the figure; 0 if the run does not say. */
    struct rw_strv full_resets; /* Each text is the reason for one. */
};
/* A test with no gas, such as a payload that had to be rejected, has no rate. */
bool rw_row_has_rate(const struct rw_row *row);
double rw_row_rate(const struct rw_row *row);
double rw_row_step_rate(const struct rw_row *row);
/* The 95% interval of the rate. False without a rate, and for a single sample. */
bool rw_row_rate_interval(const struct rw_row *row, struct rw_interval *mgas_per_s);
/* All but the name, as members of an open object. */
void rw_row_write(const struct rw_row *row, struct rw_jw *w);
void rw_interval_write(struct rw_interval interval, struct rw_jw *w, const char *key);

struct rw_spread {
    size_t count;
    double median;
    double min;
    double max;
};

struct rw_run_table {
    char *dir; /* The run's own directory, also where a results directory was given. */
    char *run_id;
    cJSON *config; /* It holds config.json, or is NULL. */
    cJSON *rewind; /* This is the run's `rewind` object, empty for a run of benchmarkoor's. */
    /* These point into the two above, or are constants. */
    const char *strategy;
    const char *caches; /* That of most samples. */
    const char *status;
    /* Failed and cached tests by name, then the slowest first, then those that did not run. */
    struct rw_row *rows;
    size_t count;
    size_t verdicts[RW_VERDICT_NOT_RUN + 1];
    size_t unlisted; /* benchmarkoor never reached, and so never named, this many tests. */
    size_t full_resets;
    /* These count the samples that have a rate. */
    size_t samples_by_caches[RW_CACHE_KINDS];
    size_t unrested, disturbed;
    size_t unseen;         /* Nobody could see whether the client was at rest. */
    struct rw_spread rate; /* The rate is in MGas/s over the payloads' time. */
    struct rw_spread step_rate;
};

/* `table` starts zeroed, and must be freed after a failure too. A results directory stands for its
 * newest run. */
int rw_run_table_load(struct rw_run_table *table, const char *dir, struct rw_error *err);
/* Sets what follows from `config`, `rewind` and the counts of samples. Loading does so last. */
void rw_run_table_read_facts(struct rw_run_table *table);
/* Which run it is, as members of an open object. */
void rw_run_table_write_identity(const struct rw_run_table *table, struct rw_jw *w);
void rw_run_table_free(struct rw_run_table *table);
#define RW_AUTO_RUN_TABLE __attribute__((cleanup(rw_run_table_free)))
