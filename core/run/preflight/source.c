#include "core/run/preflight/source.h"

#include "core/base/file.h"
#include "core/host/undo/undoable.h"
#include "core/run/preflight/cache_dir.h"
#include "results/write/suite_dir.h"
#include "suites/remote/fetch.h"

/* Unpacked and converted suites run to gigabytes, and /tmp is often memory: they go beside the
 * cache, where that can be had. */
static int make_scratch(const struct rw_plan *plan, struct rw_undo *undo, char **path,
                        struct rw_error *err)
{
    bool in_cache = (!plan->tests.source->base_dir || plan->tmp_cachedir) &&
                    rw_make_dirs(plan->cache_dir, NULL) == 0;
    if (in_cache && rw_undo_make_dir(undo, plan->cache_dir, "rewind-suite-", path, NULL, NULL) == 0)
        return 0;
    return rw_undo_make_dir(undo, rw_temp_root(), "rewind-suite-", path, NULL, err);
}

enum rw_status rw_plan_open_suite(const struct rw_plan *plan, struct rw_undo *undo,
                                  struct rw_suite **suite, struct rw_error *err)
{
    *suite = NULL;
    if (!plan->tests.source)
        return 0;
    RW_AUTO_FREE char *scratch_dir = NULL;
    RW_AUTO_FREE char *cache_dir = NULL;
    bool may_fetch =
        !plan->tests.source->base_dir || plan->tests.opcode_file || plan->tests.opcode_archive;
    if ((may_fetch && rw_cache_dir_choose(plan->cache_dir, &cache_dir, err) < 0) ||
        make_scratch(plan, undo, &scratch_dir, err) < 0)
        return rw_suite_failure(err);
    struct rw_suite_spec spec = plan->tests;
    spec.scratch_dir = scratch_dir;
    spec.fetcher = (struct rw_fetcher){.cache_dir = cache_dir, .github_token = plan->github_token};
    return rw_suite_open(&spec, suite, err);
}

int rw_plan_fetch(const struct rw_plan *plan, const char *path_or_url, char **path,
                  struct rw_error *err)
{
    RW_AUTO_FREE char *cache_dir = NULL;
    if (rw_is_url(path_or_url) && rw_cache_dir_choose(plan->cache_dir, &cache_dir, err) < 0)
        return -1;
    struct rw_fetcher fetcher = {.cache_dir = cache_dir, .github_token = plan->github_token};
    return rw_fetch(&fetcher, path_or_url, path, err);
}

static int copy_steps(const struct rw_suite *suite, uint64_t max_pre_run_bytes,
                      struct rw_suite_dir *dir, struct rw_error *err)
{
    static const enum rw_result_step names[RW_STAGE_COUNT] = {RW_RESULT_SETUP, RW_RESULT_TEST,
                                                              RW_RESULT_CLEANUP};
    for (size_t i = 0; i < suite->pre_run_count; i++) {
        const struct rw_step_file *step = &suite->pre_run_steps[i];
        if (max_pre_run_bytes && step->size_bytes > max_pre_run_bytes)
            continue;
        if (rw_suite_dir_add_step(dir, step->shown_path, RW_RESULT_PRE_RUN, step->original_path,
                                  err) < 0)
            return -1;
    }
    for (size_t i = 0; i < suite->test_count; i++) {
        const struct rw_test *test = &suite->tests[i];
        for (int stage = 0; stage < RW_STAGE_COUNT; stage++) {
            const char *path = test->steps[stage].original_path;
            if (path && rw_suite_dir_add_step(dir, test->name, names[stage], path, err) < 0)
                return -1;
        }
    }
    return 0;
}

int rw_plan_save_suite(const struct rw_plan *plan, const struct rw_suite *suite,
                       struct rw_error *err)
{
    RW_AUTO_JW struct rw_jw summary = {.compact = true};
    RW_AUTO_SUITE_DIR struct rw_suite_dir *dir = NULL;
    if (rw_suite_summary(suite, plan->tests.labels, plan->max_pre_run_upload_bytes, &summary, err) <
            0 ||
        rw_suite_dir_open(plan->results_dir, suite->hash, &dir, err) < 0 ||
        copy_steps(suite, plan->max_pre_run_upload_bytes, dir, err) < 0 ||
        (suite->eest_meta_dir && rw_suite_dir_add_eest_meta(dir, suite->eest_meta_dir, err) < 0) ||
        rw_suite_dir_finish(dir, rw_span_of(rw_buf_text(&summary.text)), err) < 0)
        return rw_wrap(err, "saving the suite in %s", plan->results_dir);
    return 0;
}
