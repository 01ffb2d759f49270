/* `list`: the tests that a config selects. */
#include "core/run/preflight/source.h"
#include "tools/cli/load_plan.h"

#include <stdio.h>

static void print_json(const struct rw_suite *suite)
{
    RW_AUTO_JW struct rw_jw w = {0};
    rw_jw_object(&w, NULL);
    rw_jw_text(&w, "hash", suite->hash);
    rw_jw_array(&w, "tests");
    for (size_t i = 0; i < suite->test_count; i++)
        rw_jw_text(&w, NULL, suite->tests[i].name);
    rw_jw_end_array(&w);
    rw_jw_end_object(&w);
    puts(rw_buf_text(&w.text));
}

static enum rw_exit run(const struct rw_args *args, struct rw_error *err)
{
    RW_AUTO_PLAN struct rw_plan *plan = NULL;
    const struct rw_plan_options options = {.without_instances = true,
                                            .filter = rw_args_text(args, "filter")};
    if (rw_plan_load(rw_args_all(args, "config"), &options, &plan, err) < 0)
        return RW_EXIT_USAGE;
    if (!plan->tests.source) {
        rw_error_set(err, EINVAL, "the config has no runner.benchmark.tests.source");
        return RW_EXIT_USAGE;
    }
    struct rw_undo *undo = NULL;
    if (rw_undo_open("list", &undo, err) < 0)
        return RW_EXIT_FAILED;
    struct rw_suite *suite = NULL;
    if (rw_plan_open_suite(plan, undo, &suite, err) < 0) {
        rw_undo_close(undo, NULL);
        return RW_EXIT_USAGE;
    }
    if (rw_args_on(args, "json"))
        print_json(suite);
    else
        for (size_t i = 0; i < suite->test_count; i++)
            puts(suite->tests[i].name);
    rw_suite_free(suite);
    return rw_undo_close(undo, err) < 0 ? RW_EXIT_FAILED : RW_EXIT_OK;
}

const struct rw_command rw_cmd_list = {
    .name = "list",
    .summary = "Print the suite's test names in run order.",
    .flags = (const struct rw_flag[]){RW_FILTER_FLAG,
                                      {.name = "json",
                                       .help = "Print the suite hash and the names as JSON"},
                                      {0}},
    .needs_config = true,
    .catches_signals = true,
    .run = run,
};
