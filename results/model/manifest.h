/* The manifest: one table of all that bears on a measurement, and of what a difference in each
 * thing means to `run --resume`, `compare`, `merge` and `history`. Its values are read from
 * config.json. */
#pragma once

#include "results/read/run_table.h"

/* The number of the measuring method. Raise it with every change to the runner, a default or a
 * shipped definition that moves the figures of an unchanged config. */
#define RW_METHOD 3

/* To track runs in a history, a difference that warns puts them in separate series. */
enum rw_manifest_use { RW_TO_RESUME, RW_TO_COMPARE, RW_TO_MERGE, RW_TO_TRACK, RW_MANIFEST_USES };
enum rw_manifest_effect { RW_IS_FREE, RW_WARNS, RW_REFUSES };

enum rw_manifest_type {
    RW_MANIFEST_VALUE,   /* Any JSON. Missing, empty, 0, false and "disabled" all mean "not set". */
    RW_MANIFEST_ROUNDED, /* A number whose fraction does not count. */
    RW_MANIFEST_SECTION, /* In this object, an unset key equals one that a release did not have. */
    RW_MANIFEST_HASHES,  /* An object of hashes. Only the names that both runs have count. */
    RW_MANIFEST_METHOD,  /* These three are worked out, since not every run states them. */
    RW_MANIFEST_STRATEGY,
    RW_MANIFEST_CACHES,
};

/* A row names a key of an instance as it is, a key under `runner` without that word, and a key of
 * a client's definition after "definition.". */
struct rw_manifest_row {
    enum rw_manifest_effect effects[RW_MANIFEST_USES];
    const char *label;   /* Messages use the setting's key where this is NULL. */
    const char *setting; /* The key whose whole value a run stores in `rewind.settings`. */
    /* Where config.json has the value, if the row has no setting or a run stores none. The second
     * path serves unless both runs have the first. */
    const char *path, *other_path;
    /* Globs, between spaces, of the config keys that act only through this value. */
    const char *covers;
    enum rw_manifest_type type;
    bool may_be_unknown; /* A run that lacks the value does not differ by that. */
    const char *advice;
};
extern const struct rw_manifest_row rw_manifest_rows[];
extern const size_t rw_manifest_row_count;

/* One run's side of a check. It borrows everything. */
struct rw_manifest {
    const char *name; /* What messages call the run. */
    const cJSON *config;
    const char *strategy, *caches;
};
struct rw_manifest rw_manifest_of(const struct rw_run_table *run, const char *name);
/* Returns the manifest of a config.json that `run` wrote. */
struct rw_manifest rw_manifest_of_config(const cJSON *config);
/* Returns the run's RW_METHOD: 1 for release 0.1.0, and 0 if rewind did not measure it. */
int64_t rw_manifest_method(const cJSON *config);

/* Adds a sentence to `warnings` for each difference that warns, and fails with the first that
 * refuses. None refuses a comparison. To resume, `a` is the earlier state and `b` the present. */
int rw_manifest_check(enum rw_manifest_use use, struct rw_manifest a, struct rw_manifest b,
                      struct rw_strv *warnings, struct rw_error *err);

enum rw_likeness {
    RW_UNLIKE,
    RW_LIKE_WHERE_KNOWN, /* One of the runs does not state something that the other does. */
    RW_LIKE,
};
/* Tells whether two runs belong to one series of a history. It looks at the row `*telling_row`
 * first, and stores there the row that tells the runs apart, which is likely to do so again. */
enum rw_likeness rw_manifest_likeness(struct rw_manifest a, struct rw_manifest b,
                                      size_t *telling_row);
