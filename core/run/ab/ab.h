/* `ab`: one run of two builds that ends when their comparison is precise enough, then their
 * profiles, and the report page. The caller prints the comparison. docs/reference/ab.md describes
 * it. */
#pragma once

#include "core/config/two_builds.h"
#include "core/run/run.h"

/* The caller sets the first three fields, and zeroes the rest. */
struct rw_ab {
    struct rw_two_builds two;
    const char *const *configs; /* The list ends in NULL. */
    bool profiles;

    struct rw_plan *plan, *profile_plan;
    struct rw_strv run_dirs; /* Once both runs exist, it holds the old build's and the new one's. */
    size_t compared;         /* So many tests were measured with both builds. */
};
void rw_ab_free(struct rw_ab *ab);
#define RW_AUTO_AB __attribute__((cleanup(rw_ab_free)))

/* Makes the plans. If the configs name no tests, it takes the generated suite from the cache. */
enum rw_status rw_ab_prepare(struct rw_ab *ab, struct rw_error *err);
/* `err` may stay empty after a failure that an instance has reported itself. */
enum rw_outcome rw_ab_run(struct rw_ab *ab, bool queue, struct rw_error *err);
