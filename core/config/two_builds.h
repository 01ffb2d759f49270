/* The plan of `ab`: the user's configs, in which the first instance becomes one for each build, and
 * whatever they leave open is set as a fair comparison needs it. docs/reference/ab.md lists that.
 */
#pragma once

#include "core/config/plan.h"

struct rw_two_builds {
    const char *builds[2]; /* These are programs or images, the old one first. */
    const char *client;    /* It is NULL where the builds' names or the configs are to tell. */
    const char *filter;    /* It may be NULL. */
    const char *const *labels;
    /* These are spelled as in a config. Only `regression` may be NULL. */
    const char *precision, *budget, *regression;
    const char *results_dir;
};

enum rw_two_builds_use { RW_TO_MEASURE, RW_TO_PROFILE };

/* `files` ends in NULL. A plan to profile has one capture, and uploads nothing. */
int rw_two_builds_load(const struct rw_two_builds *two, enum rw_two_builds_use use,
                       const char *const files[], struct rw_plan **plan, struct rw_error *err);
