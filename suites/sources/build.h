/* The sources share this state and these functions while they fill a suite. */
#pragma once

#include "suites/filter.h"
#include "suites/suite.h"

struct rw_build {
    const struct rw_suite_spec *spec;
    struct rw_suite *suite;
    struct rw_filter *filter;
    cJSON *source;          /* This object describes the source in summary.json. */
    size_t candidate_count; /* This counts step files or fixtures before the filter. */
    char *root;             /* The globs start at this directory. */
    bool has_submodules;    /* An empty folder below the root stands for a git submodule. */
    bool has_bundle;        /* The pre-run steps are those of an EEST `pre_runs` bundle. */
    /* The source brings opcode counts in this file, which is in that archive or below the root. */
    const char *opcode_file, *opcode_archive;
};

/* Makes pre-run steps and tests of the files that the spec's globs match below `build->root`. */
int rw_files_load(struct rw_build *build, struct rw_error *err);
/* Adds the files that `warm_up_steps` matches; a glob that is not absolute starts at `root`. */
int rw_warm_up_load(struct rw_build *build, const char *root, struct rw_error *err);
/* Gives the tests their counts from `opcodes` and `opcode_source`. */
int rw_opcodes_load(struct rw_build *build, struct rw_error *err);
/* Sets the hash and the steps' sizes, and turns steps into one request a line. */
int rw_steps_digest(struct rw_suite *suite, struct rw_error *err);
/* Finds the blocks that a `pre_runs` bundle without a description spans, once it is in lines. */
int rw_bundle_read_ends(struct rw_suite *suite, struct rw_error *err);
/* Moves what comes before the last payload of each test step to the end of its setup step. */
int rw_measure_last_blocks(struct rw_suite *suite, struct rw_error *err);

/* Fails with the cause if a file's first bytes are those of UTF-16 text or a Git LFS pointer. */
int rw_check_is_text(struct rw_span start, struct rw_error *err);

/* Adds a key to the source's description, unless it is empty. URLs lose their secrets. */
void rw_build_describe(struct rw_build *build, const char *key, const char *text);
void rw_build_describe_list(struct rw_build *build, const char *key, const char *const texts[]);

void rw_step_file_set(struct rw_step_file *step, const char *path, const char *shown_path);
/* Returns a test that lacks all its steps so far. */
struct rw_test rw_test_new(const char *name);
void rw_test_free(struct rw_test *test);

static inline bool rw_has_items(const char *const texts[])
{
    return texts && *texts;
}
