/* Writes one run directory. The order of calls:
 *
 *   open, plan, save_info (again whenever something changes)
 *   for each pre-run step:  begin_pre_run, add_call..., end_pre_run
 *   for each test:          begin_test, {begin_step, add_call...}..., add_dump...,
 *                           then finish_test or discard
 *   finish, free
 *
 * Nothing here notices a signal, so saving always completes. */
#pragma once

#include "results/write/run_info.h"

struct rw_results;

/* Creates <results_dir>/runs/<now>_<short id>_<instance id>/ and its rewind.jsonl. */
int rw_results_open(const char *results_dir, const char *instance_id, struct rw_results **results,
                    struct rw_error *err);
/* Goes on in an earlier run's directory, unless that run is still going. rw_results_plan then
 * takes in its samples. `started` is its `timestamp`, or 0 if unknown. */
int rw_results_reopen(const char *run_dir, int64_t started, struct rw_results **results,
                      struct rw_error *err);
/* Discards an open attempt. Takes NULL. */
void rw_results_free(struct rw_results *results);

struct rw_run_paths {
    char short_id[9];
    char *run_id;
    char *dir; /* The path is absolute. */
    char *container_log;
    char *harness_log; /* This is benchmarkoor.log. */
};
const struct rw_run_paths *rw_results_paths(const struct rw_results *results);

/* The selected tests, in run order. Call it once, before any test. The array is copied, but the
 * names themselves must outlive `results`. */
int rw_results_plan(struct rw_results *results, const char *const names[], size_t count,
                    struct rw_error *err);

/* Replaces config.json, and notes the `rewind` part in the journal. */
int rw_results_save_info(struct rw_results *results, const struct rw_run_info *info,
                         struct rw_error *err);

/* Starts an attempt at a planned test, discarding any open one. */
int rw_results_begin_test(struct rw_results *results, const char *name, struct rw_error *err);
/* Calls go to this step until the next one begins. */
void rw_results_begin_step(struct rw_results *results, enum rw_result_step step);
/* Memory does not grow with the number of calls or the size of the responses. */
int rw_results_add_call(struct rw_results *results, const struct rw_call *call,
                        struct rw_error *err);
/* Adds post_test_rpc_calls/<filename>.json to the open attempt. */
int rw_results_add_dump(struct rw_results *results, const char *filename, struct rw_span response,
                        struct rw_error *err);
/* Forgets the open attempt or pre-run step, if any: a warm-up, a cancelled step, a test that is to
 * be run again. */
void rw_results_discard(struct rw_results *results);
/* Writes the step files and appends the sample to the journal. Unless the verdict is `ok`, the test
 * step loses its gas, and if no call failed, one is marked as failed. An `ok` with a failed call
 * becomes `failed`. Finishing a test again adds a sample to it. */
int rw_results_finish_test(struct rw_results *results, const struct rw_sample *sample,
                           struct rw_error *err);

/* While `holds` is set, a finished sample is counted, but reaches no result file until it is saved.
 */
void rw_results_hold(struct rw_results *results, bool holds);
size_t rw_results_held_count(const struct rw_results *results);
/* Whether the held samples take so much memory, or so many open files, that no more should come. */
bool rw_results_holds_too_much(const struct rw_results *results);
/* After a failure, the samples that were not saved are dropped. */
int rw_results_save_held(struct rw_results *results, struct rw_error *err);
/* Forgets the held samples as if they had never been taken, and returns their number. */
size_t rw_results_drop_held(struct rw_results *results);

/* A pre-run step that runs again replaces its files. */
void rw_results_begin_pre_run(struct rw_results *results, const char *name);
int rw_results_end_pre_run(struct rw_results *results, struct rw_error *err);

/* A planned test's samples so far. */
struct rw_test_history {
    bool failed;            /* One of the samples is not `ok`. */
    size_t count;           /* It counts the `ok` samples. */
    const double *times_ns; /* They are in the order taken, and valid until the next sample. */
};
struct rw_test_history rw_results_history(const struct rw_results *results, const char *name);

/* Counts the full resets of the earlier run, after rw_results_reopen. */
uint64_t rw_results_past_full_resets(const struct rw_results *results);

struct rw_test_counts rw_results_counts(const struct rw_results *results);

/* Writes result.json, puts the directory on the disk, and writes the last config.json. Planned
 * tests without a sample become `not_run`, with that reason (NULL takes the termination reason). */
int rw_results_finish(struct rw_results *results, const struct rw_run_info *info,
                      const char *not_run_reason, struct rw_error *err);
