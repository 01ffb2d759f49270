/* A generated suite that is kept in the cache, for commands that are given no config. */
#pragma once

#include "core/host/undo/journal.h"
#include "suites/generate/generate.h"

/* Sets `*config_path`, which the caller frees, to the config.yaml of the suite with the `tests`,
 * `gas` and `seed` of `options`. Unless `cache_dir` holds that suite, it is generated there with
 * the options' geth. No other option is read. */
enum rw_status rw_cached_suite(const char *cache_dir, const struct rw_generate_options *options,
                               struct rw_undo *undo, char **config_path, struct rw_error *err);
