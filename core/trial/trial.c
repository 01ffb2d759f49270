#include "core/trial/trial.h"

#include "core/base/clock.h"
#include "core/base/file.h"
#include "core/config/yaml/node.h"
#include "core/run/preflight/preflight.h"
#include "core/run/preflight/source.h"

#include <string.h>

#define ORIGIN "the trial"

int rw_trial_check_option(const struct rw_plugin *plugin, const char *text, struct rw_error *err)
{
    RW_AUTO_PLUGIN_OPTIONS struct rw_plugin_options options = {.table = plugin->strategy.options};
    RW_AUTO_FREE char *key = rw_strndup(text, strcspn(text, "="));
    if (!strchr(text, '='))
        return rw_fail(err, EINVAL, "--option '%s' is not KEY=VALUE", text);
    if (rw_plugin_options_set(&options, key, text + strlen(key) + 1, err) < 0)
        return rw_wrap(err, "%s", plugin->strategy.name);
    return 0;
}

void rw_trial_put_options(struct rw_arena *arena, struct rw_node *instance,
                          const char *const options[])
{
    for (const char *const *text = options; text && *text; text++) {
        const char *key = rw_arena_keep(arena, rw_strndup(*text, strcspn(*text, "=")));
        rw_node_put_text(arena, rw_node_section(arena, instance, "strategy_options"), key,
                         *text + strlen(key) + 1, ORIGIN);
    }
}

/* The trial's own settings, which are laid over the config that came with the suite. */
static struct rw_node *make_overlay(struct rw_arena *arena, const struct rw_testbed *testbed,
                                    const struct rw_trial_spec *spec, const char *runtime)
{
    const char *client = testbed->workload.is_geth ? "geth" : "reference";
    struct rw_node *root = rw_node_new(arena, RW_NODE_MAP, NULL, ORIGIN);
    struct rw_node *runner = rw_node_section(arena, root, "runner");
    rw_node_put_text(arena, runner, "container_runtime", runtime, ORIGIN);
    rw_node_put_text(arena, runner, "directories.tmp_datadir", testbed->workload_dir, ORIGIN);
    rw_node_put_text(arena, runner, "directories.tmp_cachedir", testbed->workload_dir, ORIGIN);
    struct rw_node *instances = rw_node_new(arena, RW_NODE_LIST, "instances", ORIGIN);
    struct rw_node *instance = rw_node_new(arena, RW_NODE_MAP, NULL, ORIGIN);
    rw_node_put(runner, instances);
    rw_node_append(instances, instance);

    rw_node_put_text(arena, instance, "id", client, ORIGIN);
    rw_node_put_text(arena, instance, "client", client, ORIGIN);
    if (rw_streq(runtime, "process")) {
        rw_node_put_text(arena, instance, "executable", testbed->program, ORIGIN);
    } else {
        rw_node_put_text(arena, instance, "image", RW_TESTBED_IMAGE, ORIGIN);
        rw_node_put_text(arena, instance, "pull_policy", "never", ORIGIN);
    }
    rw_node_put_text(arena, instance, "rollback_strategy", spec->plugin->strategy.name, ORIGIN);
    rw_node_put_text(arena, instance, "ready_timeout", "10m", ORIGIN);
    rw_node_put_text(arena, instance, "datadir.source_dir", testbed->source_dir, ORIGIN);
    rw_node_put_text(arena, instance, "datadir.method", spec->method, ORIGIN);
    struct rw_node *flags = rw_node_new(arena, RW_NODE_LIST, "extra_args", ORIGIN);
    rw_node_put(instance, flags);
    for (size_t i = 0; i < testbed->client_flags.count; i++) {
        rw_node_append(flags, rw_node_new(arena, RW_NODE_SCALAR, NULL, ORIGIN));
        flags->last->text = testbed->client_flags.items[i];
    }
    rw_trial_put_options(arena, instance, spec->options);
    return root;
}

enum rw_status rw_trial_check(struct rw_trial *trial, struct rw_testbed *testbed,
                              const struct rw_trial_spec *spec, struct rw_error *err)
{
    const char *runtime = spec->runtime;
    if (!runtime)
        runtime = rw_plugin_supports(spec->plugin, "process") ? "process" : "podman";
    if (!rw_plugin_supports(spec->plugin, runtime))
        return rw_fail(err, ENOTSUP, "it does not support the runtime '%s'", runtime);
    if (rw_streq(runtime, "podman") && !spec->uses_host_service &&
        rw_testbed_need_podman(testbed, err) < 0)
        return -1;

    trial->arena = rw_arena_new();
    struct rw_plan_options options = {.overlay =
                                          make_overlay(trial->arena, testbed, spec, runtime)};
    struct rw_plan *plan = NULL;
    if (rw_plan_load(RW_ARGV(testbed->config_path), &options, &plan, err) < 0)
        return -1;
    return rw_trial_check_plan(trial, testbed, plan, spec->plugin, err);
}

enum rw_status rw_trial_check_plan(struct rw_trial *trial, struct rw_testbed *testbed,
                                   struct rw_plan *plan, const struct rw_plugin *plugin,
                                   struct rw_error *err)
{
    trial->testbed = testbed;
    trial->plan = plan;
    trial->undo_mark = rw_undo_mark(testbed->undo);
    trial->log_path = rw_path_unique(testbed->dir, "client-log-");
    const struct rw_instance *instance = &trial->plan->instances[0];
    trial->context = (struct rw_context){.plan = trial->plan, .undo = testbed->undo};
    if (rw_preflight_config(trial->plan, instance, plugin->path, &trial->reset, err) < 0 ||
        rw_runtime_open(plan->runtime, testbed->undo, &trial->context.runtime, err) < 0)
        return -1;
    return rw_preflight_host(&trial->context, instance, &trial->reset, err);
}

static int note_event(void *context, const struct rw_event *event, struct rw_error *err)
{
    (void)err;
    struct rw_trial *trial = context;
    if (event->kind == RW_EVENT_TEST_BEGINS)
        trial->block_ns = 0;
    else if (event->kind == RW_EVENT_STEP_BEGINS)
        trial->step = event->step;
    else if (event->kind == RW_EVENT_CALL && trial->step == RW_RESULT_TEST &&
             event->call->block_hash)
        trial->block_ns += event->call->duration_ns;
    return 0;
}

int rw_trial_boot(struct rw_trial *trial, struct rw_error *err)
{
    if (rw_plan_open_suite(trial->plan, trial->testbed->undo, &trial->suite, err) < 0)
        return -1;
    trial->context.suite = trial->suite;
    struct rw_client_spec spec = {
        .context = &trial->context,
        .instance = &trial->plan->instances[0],
        .reset = &trial->reset,
        .short_id = "trial",
        .log_path = trial->log_path,
    };
    bool uses_groups = trial->suite->group_count && !spec.instance->genesis;
    rw_client_spec_select(&spec, uses_groups ? trial->suite->groups : NULL);
    if (trial->max_tests)
        spec.test_count = RW_MIN(spec.test_count, trial->max_tests);
    int opened = rw_client_open(&spec, &trial->client, err);
    trial->baseline = rw_baseline_new(trial->client, (struct rw_recorder){note_event, trial});
    trial->replay = rw_replay_new(trial->baseline);
    return opened < 0 ? -1 : rw_client_boot(trial->client, err);
}

int rw_trial_capture(struct rw_trial *trial, struct rw_error *err)
{
    rw_phase_timer_free(rw_client_timer(trial->client));
    return rw_baseline_prepare(trial->baseline, NULL, err);
}

int rw_trial_reset(struct rw_trial *trial, int64_t *elapsed_ns, char **full_reset,
                   struct rw_error *err)
{
    rw_phase_timer_free(rw_client_timer(trial->client));
    int64_t start_ns = rw_now_ns();
    int result = rw_baseline_reset(trial->baseline, full_reset, err);
    *elapsed_ns = rw_now_ns() - start_ns;
    trial->has_digest &= !*full_reset; /* A full reset captures anew. */
    return result;
}

static int read_digest(const struct rw_trial *trial, struct rw_digest *digest, struct rw_error *err)
{
    RW_AUTO_JSON cJSON *result = NULL;
    if (rw_rpc_call(rw_client_rpc(trial->client, RW_PORT_RPC), "refclient_digest", "[]",
                    trial->plan->instances[0].call_timeout_ns, &result, err) < 0)
        return -1;
    const char *heap = rw_json_text(result, "heap");
    const char *disk = rw_json_text(result, "disk");
    const char *chain = rw_json_text(result, "chain");
    const char *boot = rw_json_text(result, "boot");
    if (!heap || !disk || !chain || !boot)
        return rw_fail(err, EPROTO, "the reference client's digest is incomplete");
    rw_copy_text(digest->heap, sizeof digest->heap, heap);
    rw_copy_text(digest->disk, sizeof digest->disk, disk);
    rw_copy_text(digest->chain, sizeof digest->chain, chain);
    rw_copy_text(digest->boot, sizeof digest->boot, boot);
    digest->executed = rw_json_int(result, "executed");
    return 0;
}

static const char *broken_promise(const struct rw_strategy *strategy, const struct rw_digest *last,
                                  const struct rw_digest *now)
{
    if (!rw_streq(now->heap, last->heap))
        return "the client's heap is not as it was captured";
    if (strategy->flags & (RW_STRATEGY_FORGETS_BLOCKS | RW_STRATEGY_BY_RPC) &&
        !rw_streq(now->chain, last->chain))
        return "the client still knows the test's blocks, although the descriptor says it forgets";
    if (strategy->flags & RW_STRATEGY_RESETS_DISK && !rw_streq(now->disk, last->disk))
        return "the data directory is not as it was captured, despite RW_STRATEGY_RESETS_DISK";
    if (strategy->caches == RW_CACHES_COLD && rw_streq(now->boot, last->boot))
        return "the client is not a new process, despite RW_CACHES_COLD";
    if (strategy->caches == RW_CACHES_AS_CAPTURED &&
        (!rw_streq(now->boot, last->boot) || now->executed != last->executed))
        return "the client's memory is not as it was captured, despite RW_CACHES_AS_CAPTURED";
    return NULL;
}

int rw_trial_compare(struct rw_trial *trial, struct rw_error *err)
{
    const struct rw_strategy *strategy = &trial->reset.plugin.strategy;
    struct rw_digest now;
    if (trial->testbed->workload.is_geth || strategy->flags & RW_STRATEGY_NO_RESET)
        return 0;
    if (read_digest(trial, &now, err) < 0)
        return -1;
    const char *problem = trial->has_digest ? broken_promise(strategy, &trial->last, &now) : NULL;
    trial->last = now;
    trial->has_digest = true;
    return problem ? rw_fail(err, EBADMSG, "the head is back, but %s", problem) : 0;
}

int rw_trial_reset_strictly(struct rw_trial *trial, struct rw_error *err)
{
    int64_t elapsed_ns = 0;
    RW_AUTO_FREE char *full_reset = NULL;
    if (rw_trial_reset(trial, &elapsed_ns, &full_reset, err) < 0)
        return -1;
    if (full_reset)
        return rw_fail(err, EBADMSG, "%s", full_reset);
    return rw_trial_compare(trial, err);
}

int rw_trial_check_thoroughly(struct rw_trial *trial, struct rw_error *err)
{
    if (!trial->reset.plugin.strategy.checked_rollback)
        return 0;
    if (rw_baseline_try_reset(trial->baseline, RW_RESET_CHECKED, err) < 0)
        return rw_wrap(err, "the thorough check");
    return rw_baseline_try_reset(trial->baseline, RW_RESET_ORDINARY, err) < 0 ? -1 : 0;
}

int rw_trial_play(struct rw_trial *trial, size_t test, struct rw_error *err)
{
    const struct rw_client_spec *spec = rw_client_spec(trial->client);
    const struct rw_test *played = &spec->tests[test % spec->test_count];
    struct rw_test_outcome outcome = {0};
    rw_phase_timer_free(rw_client_timer(trial->client));
    if (rw_replay_test(trial->replay, played, RW_REPLAY_AFTER_RESET, &outcome, err) < 0 ||
        rw_task_drain_log(rw_client_task(trial->client), err) < 0)
        return rw_wrap(err, "test %s", played->name);
    if (outcome.sample.verdict != RW_VERDICT_OK)
        return rw_fail(err, EBADMSG, "test %s: %s", played->name, outcome.sample.reason);
    /* Threads that wait side by side wait for longer in sum than the block is delayed. */
    const struct rw_client_use *use = &outcome.sample.use;
    if (rw_client_use_is_seen(use))
        trial->block_ns = RW_MAX(trial->block_ns - use->cpu_wait_ns,
                                 RW_MAX(RW_MIN(trial->block_ns, use->cpu_ns), 1));
    return 0;
}

int rw_trial_close(struct rw_trial *trial, int result, struct rw_error *err)
{
    struct rw_error failure;
    int closed = 0;
    if (trial->baseline) {
        rw_replay_free(trial->replay);
        closed = rw_baseline_close(trial->baseline, &failure);
    }
    rw_suite_free(trial->suite);
    if (trial->testbed &&
        rw_undo_unwind(trial->testbed->undo, trial->undo_mark, closed ? NULL : &failure) < 0)
        closed = -1;
    rw_runtime_close(trial->context.runtime);
    rw_reset_plan_free(&trial->reset);
    rw_plan_free(&trial->plan);
    rw_arena_free(&trial->arena);
    free(trial->log_path);
    *trial = (struct rw_trial){0};
    return rw_keep_first_error(result, closed, &failure, err);
}
