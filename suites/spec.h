/* A spec says where a suite comes from, and holds the keys under `runner.benchmark.tests`. All of
 * it is borrowed until rw_suite_open returns. A text may be NULL or empty, and a list is NULL or
 * ends in NULL. */
#pragma once

#include "core/base/options.h"
#include "suites/remote/fetcher.h"

enum rw_stage { RW_STAGE_SETUP, RW_STAGE_TEST, RW_STAGE_CLEANUP, RW_STAGE_COUNT };
extern const char *const rw_stage_names[RW_STAGE_COUNT];

/* A source with keys of its own declares a struct that starts with this one. */
struct rw_source {
    const struct rw_source_kind *kind;
    const char *base_dir; /* This is set only where the step files are the user's own. */
    const char *const *pre_run_steps, *const *warm_up_steps;
    const char *const *steps[RW_STAGE_COUNT];
};
/* A source's section takes in the keys of all of its step files, or only `warm_up_steps`. */
extern const struct rw_option rw_step_keys[], rw_warm_up_keys[];

/* The value of this key is a path that must exist before a run starts. */
struct rw_source_input {
    const char *key;
    bool is_dir;
};

struct rw_build;

/* A kind of source is one file that defines this, and one line in sources/sources.def. */
struct rw_source_kind {
    struct rw_option section[2]; /* The first row is its section, and the second stays zeroed. */
    size_t size;                 /* This is the size of the struct that the section fills. */
    const struct rw_source_input *inputs; /* The list is NULL, or ends in a zeroed item. */
    const char *summary_key;              /* summary.json describes the source under this key. */
    const char *lacking;                  /* This says why the source has given no test. */
    bool shows_root; /* That message also names the folder that was searched. */
    bool offers_genesis;
    bool is_chain; /* Its tests follow each other without a reset. */
    /* Checks how the keys go together, and may be NULL. `given` names the keys that are set. */
    int (*check)(struct rw_source *source, const char *const given[], struct rw_error *err);
    /* Adds the tests to the suite, in run order. */
    int (*load)(struct rw_build *build, struct rw_error *err);
};

#define RW_SOURCE(symbol) extern const struct rw_source_kind symbol;
#include "suites/sources/sources.def"
#undef RW_SOURCE
extern const struct rw_source_kind *const rw_source_kinds[]; /* The list ends in NULL. */

struct rw_suite_spec {
    const struct rw_source *source; /* This is NULL in a config that names no source. */
    const char *filter;
    const char *measured_blocks;
    struct rw_pairs labels;
    const char *opcode_file, *opcode_archive, *opcode_targets;

    /* No key fills these two. The caller sets them. */
    struct rw_fetcher fetcher;
    /* This empty directory takes converted steps and derived genesis files. The caller removes it
     * after rw_suite_free. */
    const char *scratch_dir;
};
extern const struct rw_option rw_suite_keys[];
