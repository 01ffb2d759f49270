/* Where things lie in a results directory. */
#pragma once

#include "results/model/sample.h"

#define RW_CONFIG_FILE "config.json"
#define RW_RESULT_FILE "result.json"
#define RW_SET_ASIDE_PREFIX "rewind.method-"
#define RW_JOURNAL_FILE "rewind.jsonl"
#define RW_BLOCK_LOGS_FILE "result.block-logs.json"
#define RW_OPCODES_FILE "test-opcodes.json"
#define RW_CONTAINER_LOG_FILE "container.log"
#define RW_HARNESS_LOG_FILE "benchmarkoor.log"
#define RW_SUITE_SUMMARY_FILE "summary.json"
#define RW_SUITE_STATS_FILE "stats.json"
#define RW_INDEX_FILE "index.json"
#define RW_EEST_META_DIR ".eest-meta"
#define RW_TEST_NAME_FILE ".test-name"
#define RW_PROFILES_DIR "profiles"
#define RW_DUMP_DIR "post_test_rpc_calls"

#define RW_REQUEST_SUFFIX ".request"
#define RW_RESPONSE_SUFFIX ".response"
#define RW_DETAILS_SUFFIX ".result-details.json"
#define RW_AGGREGATED_SUFFIX ".result-aggregated.json"

/* The directory of a test or pre-run step, below a run or suite directory. A `/` in the name nests.
 * A part that is too long, would lead elsewhere, or is the name of one of our files gets a hash of
 * itself appended, so different names get different directories, all inside `root`. */
char *rw_layout_test_dir(const char *root, const char *name) RW_RETURNS_NEW;
char *rw_layout_step_file(const char *test_dir, enum rw_result_step step,
                          const char *suffix) RW_RETURNS_NEW;
/* Somebody's text as a single file name, with room left for a prefix and a suffix. */
char *rw_layout_file_name(const char *text) RW_RETURNS_NEW;
/* Whether the text, which may come from somebody's config.json, can name a suite directory. */
bool rw_layout_is_suite_hash(const char *text);
/* The name of a run directory, however the path spells it. */
char *rw_layout_run_id(const char *run_dir) RW_RETURNS_NEW;
/* Whether the directory holds one of the files that only a run has. */
bool rw_layout_is_run(const char *dir);
