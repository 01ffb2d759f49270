#include "core/run/ab/ab.h"

#include "core/base/cancel.h"
#include "core/base/file.h"
#include "core/base/log.h"
#include "core/run/ab/changed_tests.h"
#include "core/run/preflight/cached_suite.h"
#include "results/report/report.h"
#include "results/write/owner.h"
#include "suites/generate/geth.h"

#define CONFIG_FILE "config.yaml"
#define REPORT_FILE "report.html"
#define PROFILED_DIR "profiled"
#define CONFIG_HEADING "# Written by `rewind-bench ab`, which replaces it when run again.\n"
/* The default suite has one test of each workload, in sizes up to this gas. */
#define SUITE_TESTS (RW_GENERATE_TESTS / RW_GENERATE_SIZES)
#define SUITE_GAS 10000000

void rw_ab_free(struct rw_ab *ab)
{
    rw_plan_free(&ab->plan);
    rw_plan_free(&ab->profile_plan);
    rw_strv_free(&ab->run_dirs);
}

static enum rw_status find_suite(const struct rw_plan *plan, char **config, struct rw_error *err)
{
    struct rw_generate_options options = {.tests = SUITE_TESTS, .gas = SUITE_GAS, .seed = 1};
    RW_AUTO_FREE char *installed = NULL;
    if (rw_geth_find(NULL, &installed, NULL) < 0 && rw_streq(plan->runtime, "process") &&
        rw_streq(plan->instances->client->name, "geth"))
        options.geth = plan->instances->executable;
    struct rw_undo *undo = NULL;
    if (rw_undo_open("ab", &undo, err) < 0)
        return RW_FAILED;
    enum rw_status status = rw_cached_suite(plan->cache_dir, &options, undo, config, err);
    struct rw_error leftover;
    if (rw_undo_close(undo, &leftover) < 0)
        rw_warn("%s", leftover.message);
    return status < 0 ? rw_wrap_as(status, err, "generating a suite, since no --config names one")
                      : RW_DONE;
}

static int check_own_config(const char *dir, struct rw_error *err)
{
    RW_AUTO_FREE char *path = rw_path_join(dir, CONFIG_FILE);
    RW_AUTO_BUF struct rw_buf text = {0};
    if (rw_exists(dir) && !rw_is_dir(dir))
        return rw_fail(err, ENOTDIR, "--out: %s is not a directory", dir);
    if (!rw_exists(path) || (rw_file_read(path, &text, NULL) == 0 &&
                             rw_starts_with(rw_buf_text(&text), CONFIG_HEADING)))
        return 0;
    return rw_fail(err, EEXIST, "ab would replace %s, which it did not write; give another --out",
                   path);
}

enum rw_status rw_ab_prepare(struct rw_ab *ab, struct rw_error *err)
{
    struct rw_two_builds two = ab->two;
    if (check_own_config(two.results_dir, err) < 0 ||
        rw_two_builds_load(&two, RW_TO_MEASURE, ab->configs, &ab->plan, err) < 0)
        return RW_REFUSED;
    RW_AUTO_FREE char *client = rw_strdup(ab->plan->instances->client->name);
    RW_AUTO_FREE char *suite = NULL;
    RW_AUTO_STRV struct rw_strv files = {0};
    two.client = client;
    if (!ab->plan->tests.source) {
        enum rw_status status = find_suite(ab->plan, &suite, err);
        if (status < 0)
            return status;
        rw_strv_add(&files, suite);
        rw_plan_free(&ab->plan);
    }
    rw_strv_add_all(&files, ab->configs);
    RW_AUTO_FREE char *profiled_dir = rw_path_join(two.results_dir, PROFILED_DIR);
    struct rw_two_builds profiled = two;
    profiled.results_dir = profiled_dir;
    /* Loading a plan forgets the secrets of the one before, so the fuller plan comes last. */
    if (ab->profiles) {
        rw_plan_free(&ab->plan);
        if (rw_two_builds_load(&profiled, RW_TO_PROFILE, rw_strv_view(&files), &ab->profile_plan,
                               err) < 0)
            return RW_REFUSED;
    }
    if (!ab->plan &&
        rw_two_builds_load(&two, RW_TO_MEASURE, rw_strv_view(&files), &ab->plan, err) < 0)
        return RW_REFUSED;
    return RW_DONE;
}

/* JSON is YAML too. A dollar sign is doubled, or reading the file would take it for a reference. */
static int save_config(const struct rw_plan *plan, struct rw_error *err)
{
    RW_AUTO_FREE char *printed = rw_plan_print(plan);
    RW_AUTO_FREE char *path = rw_path_join(plan->results_dir, CONFIG_FILE);
    RW_AUTO_BUF struct rw_buf text = {0};
    rw_buf_add_text(&text, CONFIG_HEADING);
    for (const char *at = printed; *at; at++)
        rw_buf_add(&text, *at == '$' ? "$$" : at, *at == '$' ? 2 : 1);
    rw_buf_add_char(&text, '\n');
    if (rw_make_dirs(plan->results_dir, err) < 0 ||
        rw_file_replace(path, text.data, text.length, err) < 0)
        return -1;
    rw_owner_give(&plan->results_owner, path);
    return 0;
}

static int save_report(const struct rw_plan *plan, struct rw_error *err)
{
    RW_AUTO_FREE char *path = rw_path_join(plan->results_dir, REPORT_FILE);
    RW_AUTO_REPORT_RUNS struct rw_report_runs runs = {0};
    if (rw_report_runs_find(&runs, plan->results_dir, 2, NULL, NULL, err) < 0 ||
        rw_report_write(&runs, path, err) < 0)
        return rw_wrap(err, "writing %s", path);
    rw_owner_give(&plan->results_owner, path);
    rw_info("report: %s", path);
    return 0;
}

enum rw_outcome rw_ab_run(struct rw_ab *ab, bool queue, struct rw_error *err)
{
    *err = (struct rw_error){0};
    struct rw_run_flags flags = {.queue = queue, .is_quiet = true, .run_dirs = &ab->run_dirs};
    enum rw_outcome outcome = rw_run_plan(ab->plan, &flags, err);
    /* A refusal leaves the config of the earlier runs. */
    if (ab->run_dirs.count != 2)
        return RW_MAX(outcome, RW_OUTCOME_REFUSED);

    struct rw_error why;
    if (save_config(ab->plan, &why) < 0) {
        rw_log(RW_LOG_ERROR, "%s", why.message);
        outcome = RW_OUTCOME_FAILED;
    }
    RW_AUTO_RUN_COMPARISON struct rw_run_comparison c = {0};
    if (rw_run_comparison_load(&c, ab->run_dirs.items[0], ab->run_dirs.items[1], &why) == 0)
        ab->compared = c.suite.tests;
    /* The verdict stands without the profiles, so their failure does not change the outcome. */
    if (ab->profiles && ab->compared && outcome < RW_OUTCOME_REFUSED && !rw_cancel_signal() &&
        rw_profile_changed_tests(ab->profile_plan, &c, queue, &why) < 0)
        rw_warn("profiling: %s", why.message);
    if (save_report(ab->plan, &why) == 0)
        return outcome;
    rw_log(RW_LOG_ERROR, "%s", why.message);
    return RW_OUTCOME_FAILED;
}
