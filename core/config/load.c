/* Loads a plan, stage by stage. */
#include "core/config/load.h"

#include "core/base/file.h"
#include "core/base/secrets/secrets.h"
#include "core/config/keys.h"
#include "core/config/yaml/decode.h"

#include <pwd.h>
#include <string.h>
#include <unistd.h>

static const char *default_cache_dir(struct rw_arena *arena)
{
    const char *home = getenv("HOME");
    if (!rw_has_text(home)) {
        const struct passwd *user = getpwuid(geteuid());
        home = user ? user->pw_dir : ".";
    }
    return rw_arena_format(arena, "%s/.cache/benchmarkoor", home);
}

static int finish_s3(struct rw_plan *plan, const struct rw_node *benchmark, struct rw_error *err)
{
    struct rw_s3 *s3 = &plan->s3;
    size_t length = strlen(s3->prefix);
    while (length > 0 && s3->prefix[length - 1] == '/')
        length--;
    s3->prefix = rw_arena_format(plan->arena, "%.*s", (int)length, s3->prefix);
    if (s3->parallel_uploads == 0)
        s3->parallel_uploads = RW_DEFAULT_PARALLEL_UPLOADS;

    if (!plan->s3_enabled) {
        const char *key = NULL;
        if (plan->generate_index && rw_streq(plan->index_method, "s3"))
            key = "generate_results_index_method";
        else if (plan->generate_stats && rw_streq(plan->stats_method, "s3"))
            key = "generate_suite_stats_method";
        if (key)
            return rw_node_fail(rw_node_get(benchmark, key), err,
                                "'s3' needs results_upload.s3.enabled");
        return 0;
    }
    const struct rw_node *node = rw_node_at(benchmark, "results_upload.s3");
    if (!s3->bucket)
        return rw_node_fail(node, err, "'bucket' is required when enabled");
    if (!s3->endpoint_url)
        return 0;
    const char *host = rw_is_url(s3->endpoint_url) ? strstr(s3->endpoint_url, "//") + 2 : "";
    const char *path = host + strcspn(host, "/?#");
    if (path == host || (*path && !rw_streq(path, "/")))
        return rw_node_fail(rw_node_get(node, "endpoint_url"), err,
                            "must be http:// or https:// and a host, with no path; the bucket "
                            "has a key of its own");
    return 0;
}

static int check_repeats(const struct rw_plan *plan, const struct rw_node *benchmark,
                         struct rw_error *err)
{
    const uint64_t most = 1000000;
    const struct rw_node *until = rw_node_get(benchmark, "repeat_until");
    if (plan->repeats > most || plan->warmup > most || plan->captures > most)
        return rw_node_fail(benchmark, err, "repeats, warmup and captures are at most a million");
    if (plan->until.interval_percent > 0 && plan->captures > 1)
        return rw_node_fail(until, err,
                            "does not go with captures above 1: their spread, which no repeat "
                            "narrows, sets the interval");
    if (plan->until.interval_percent > 0 && plan->until.max_repeats < plan->repeats)
        return rw_node_fail(until, err, "max_repeats is below repeats");
    return 0;
}

static int finish_compare_until(struct rw_plan *plan, const struct rw_node *benchmark,
                                struct rw_error *err)
{
    const uint64_t most_captures = 1000;
    const struct rw_node *node = rw_node_get(benchmark, "compare_until");
    plan->compare_until.enabled = rw_node_text(node, "precision");
    plan->compare_until.has_gate = rw_node_text(node, "regression");
    if (!plan->compare_until.enabled)
        return plan->compare_until.has_gate ? rw_node_fail(node, err, "needs a 'precision'") : 0;
    if (!plan->interleave || plan->instance_count != 2)
        return rw_node_fail(node, err, "needs interleave and two instances");
    if (plan->until.interval_percent > 0)
        return rw_node_fail(node, err, "does not go with repeat_until");
    if (plan->captures == 1)
        plan->captures = most_captures;
    return 0;
}

static int check_chain(const struct rw_plan *plan, const struct rw_node *benchmark,
                       struct rw_error *err)
{
    if (!plan->tests.source || !plan->tests.source->kind->is_chain || !plan->self_warm_up)
        return 0;
    return rw_node_fail(rw_node_get(benchmark, "self_warm_up"), err,
                        "does not go with a chain, whose blocks the client cannot execute ahead "
                        "of their turn; set the chain's own 'warmup' instead");
}

static int finish_runner(struct rw_plan *plan, const struct rw_node *runner, struct rw_error *err)
{
    if (rw_storage_probe_check(&plan->storage_probe, err) < 0)
        return rw_node_wrap(rw_node_get(runner, "storage_probe"), err);
    return rw_finish_live_reporting(&plan->live_reporting, rw_node_get(runner, "live_reporting"),
                                    err);
}

static void put_flag(struct rw_arena *arena, struct rw_node *root, const char *const sections[],
                     const char *key, const char *value, const char *flag)
{
    if (!value)
        return;
    struct rw_node *map = root;
    for (; *sections && map->kind == RW_NODE_MAP; sections++)
        map = rw_node_section(arena, map, *sections);
    if (map->kind == RW_NODE_MAP)
        rw_node_put_text(arena, map, key, rw_arena_format(arena, "%s", value), flag);
}

static int load(struct rw_plan *plan, const char *const files[],
                const struct rw_plan_options *options, struct rw_error *err)
{
    struct rw_node *root;
    rw_secrets_clear();
    rw_gather_environment_secrets();
    if (rw_load_layers(plan->arena, files, options->overlay, &root, err) < 0)
        return -1;
    put_flag(plan->arena, root, RW_ARGV("runner", "benchmark"), "repeats", options->repeats,
             "--repeats");
    put_flag(plan->arena, root, RW_ARGV("runner", "benchmark", "tests"), "filter", options->filter,
             "--filter");
    if (options->edit && options->edit(plan->arena, root, options->edit_context, err) < 0)
        return -1;
    plan->node = root;
    rw_gather_secrets(root);

    struct rw_node *benchmark = rw_node_at(root, "runner.benchmark");
    bool runs_nothing = !options->without_instances && rw_decode_flag(benchmark, "skip_test_run");
    bool without_tests = options->without_tests || runs_nothing;
    bool without_instances = options->without_instances || without_tests;
    if (without_tests)
        rw_node_remove(benchmark, "tests");
    if (without_instances) {
        rw_node_remove(rw_node_get(root, "runner"), "client");
        rw_node_remove(rw_node_get(root, "runner"), "instances");
    }

    if (rw_decode(plan->arena, rw_config_keys, root, plan, err) < 0 ||
        finish_s3(plan, benchmark, err) < 0 || check_repeats(plan, benchmark, err) < 0 ||
        rw_finish_suite(plan->arena, &plan->tests, rw_node_get(benchmark, "tests"), err) < 0 ||
        check_chain(plan, benchmark, err) < 0)
        return -1;
    if (!rw_node_text(root, "global.log_level"))
        plan->log_level = NULL;
    if (!plan->tmp_datadir)
        plan->tmp_datadir = rw_arena_format(plan->arena, "%s", rw_temp_root());
    if (!plan->cache_dir)
        plan->cache_dir = plan->tmp_cachedir ? plan->tmp_cachedir : default_cache_dir(plan->arena);
    if (!without_instances &&
        (finish_runner(plan, rw_node_get(root, "runner"), err) < 0 ||
         rw_load_instances(plan, root, options, err) < 0 || rw_check_compactions(plan, err) < 0 ||
         finish_compare_until(plan, benchmark, err) < 0))
        return -1;
    rw_finish_secrets(plan);
    return 0;
}

int rw_plan_load(const char *const files[], const struct rw_plan_options *options,
                 struct rw_plan **plan, struct rw_error *err)
{
    static const struct rw_plan_options defaults;
    struct rw_arena *arena = rw_arena_new();
    *plan = rw_arena_alloc(arena, 1, sizeof **plan);
    (*plan)->arena = arena;
    if (load(*plan, files, options ? options : &defaults, err) == 0)
        return 0;
    rw_plan_free(plan);
    return -1;
}

void rw_plan_free(struct rw_plan **plan)
{
    if (!*plan)
        return;
    struct rw_arena *arena = RW_TAKE(*plan)->arena;
    rw_arena_free(&arena);
}
