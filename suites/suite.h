/* A suite has pre-run steps and an ordered list of tests, whatever their source. Every step is a
 * file that step.h reads, so memory does not grow with the size of the steps. */
#pragma once

#include "core/base/status.h"
#include "core/json/write.h"
#include "suites/spec.h"

struct rw_step_file {
    char *path; /* This file has a request a line. It is NULL if the test lacks the step. */
    char *original_path; /* This file is as the user gave it, and is hashed and copied. */
    char *unsplit_path;  /* If `measured_blocks` has moved lines, this is the former `path`. */
    char *shown_path;    /* summary.json shows this path, which also names a pre-run step. */
    uint64_t size_bytes; /* This is the size of the original. */
    struct rw_step_fingerprint *fingerprint;
};

/* Fails with ESTALE if the file's content is not what was hashed. It costs one stat unless the file
 * was touched. A step that the test lacks passes. */
int rw_step_file_check(const struct rw_step_file *file, struct rw_error *err);

/* The client must refuse this payload, which has no forkchoice line. */
struct rw_rejection {
    char *block_hash;
    char *validation_error; /* This is the fixture's word for the reason, or NULL. */
    bool has_error_code; /* With a code, only that JSON-RPC error passes, and without, INVALID. */
    int64_t error_code;
};

/* The tests of a group share a genesis, and so a client. */
struct rw_genesis_group {
    char *hash;
    size_t first_test;
    size_t test_count;
    /* A genesis is derived from a file in the form of `pre_alloc`, and a fixture's `config`. The
     * path is NULL for the last group, if that holds the fixtures that no such file lists. */
    char *alloc_path;
    char *config_json;
};

struct rw_test {
    char *name;
    struct rw_step_file *steps;           /* There are RW_STAGE_COUNT of them. */
    const struct rw_genesis_group *group; /* This is NULL in a suite without groups. */
    struct rw_rejection *rejections;
    size_t rejection_count;
    /* A block of a chain has no step files. Its test step is the block with this index. */
    const struct rw_chain_files *chain;
    size_t block;
    /* These come from fixtures and opcode files, and each may be NULL. */
    char *eest_info_json;
    char *opcode_count_json;
    char *target_json;
};

/* The pre-run steps of an EEST `pre_runs` bundle span these blocks. */
struct rw_bundle {
    bool present;
    uint64_t start_number;
    uint64_t end_number;
    char *start_hash; /* This is NULL if the hash is unknown. */
    char *end_hash;
};

struct rw_suite {
    char hash[17];
    struct rw_step_file *pre_run_steps;
    size_t pre_run_count;
    struct rw_bundle bundle;
    /* The warm-up steps are not part of `hash`. Their own hash is "" if there are none. */
    struct rw_step_file *warm_up_steps;
    size_t warm_up_count;
    char warm_up_hash[17];
    struct rw_test *tests; /* There is at least one test, and they are in run order. */
    size_t test_count;
    /* If there are groups, they cover all tests, in order. */
    struct rw_genesis_group *groups;
    size_t group_count;
    struct rw_chain_files *chain; /* If it is set, every test is one of its blocks. */

    cJSON *source;       /* summary.json shows this as `source`. */
    char *filter;        /* This is NULL without a filter. */
    char *eest_meta_dir; /* If it is set, this folder is copied to the results as .eest-meta. */
    char *genesis_dir;
    char *scratch_dir;
};

/* Fetches, selects, converts and hashes. An empty selection is an error. */
enum rw_status rw_suite_open(const struct rw_suite_spec *spec, struct rw_suite **suite,
                             struct rw_error *err);
/* A suite that cannot be opened is refused, unless the run was cancelled or a disk took no write.
 */
enum rw_status rw_suite_failure(const struct rw_error *err);
void rw_suite_free(struct rw_suite *suite);

/* Returns NULL for a payload that must be accepted. The hash may be in any case. */
const struct rw_rejection *rw_test_rejection(const struct rw_test *test, const char *block_hash);

/* Judges a client's head before the pre-run steps. `*applied` says that the whole bundle is in its
 * chain already; otherwise replay from the first payload above the head. Fails for a head outside
 * the bundle or on another chain. Without a bundle it succeeds, with `*applied` false. */
int rw_suite_judge_head(const struct rw_suite *suite, uint64_t number, const char *hash,
                        bool *applied, struct rw_error *err);

/* Gives the genesis that the suite offers a client. `client_file` is its name in an EEST genesis
 * tree, such as "go-ethereum/genesis.json". Where the tree lacks it, it is derived in `form`:
 * "geth", "besu" or "nethermind". `group` is NULL for a suite without groups; `*path` is then left
 * NULL if the suite has no genesis. The caller frees `*path`. */
int rw_suite_genesis(const struct rw_suite *suite, const struct rw_genesis_group *group,
                     const char *client_file, const char *form, char **path, struct rw_error *err);

/* Writes the content of suites/<hash>/summary.json. Pre-run steps
 * above `max_pre_run_bytes` (0 for no limit) are marked as omitted. */
int rw_suite_summary(const struct rw_suite *suite, struct rw_pairs labels,
                     uint64_t max_pre_run_bytes, struct rw_jw *w, struct rw_error *err);
