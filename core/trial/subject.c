#include "core/trial/subject.h"

#include "core/base/file.h"
#include "core/base/install.h"
#include "core/config/load.h"
#include "core/run/payloads.h"
#include "core/runtime/runtime.h"
#include "core/trial/trial.h"
#include "plugins/options.h"
#include "suites/generate/tx.h"

#define ORIGIN "the check"
#define SHIPPED_SUITE RW_SHARE_DIR "/check-suite"
#define SHIPPED_FORK "Prague"

/* ---- the settings ---- */

static void put_list(struct rw_arena *arena, struct rw_node *map, const char *key, const char *text)
{
    struct rw_node *list = rw_node_new(arena, RW_NODE_LIST, key, ORIGIN);
    rw_node_append(list, rw_node_new(arena, RW_NODE_SCALAR, NULL, ORIGIN));
    list->last->text = text;
    rw_node_put(map, list);
}

/* A chain's blocks build on each other, so they cannot show a reset after each test. */
static bool has_own_tests(const struct rw_node *runner)
{
    const struct rw_node *source = rw_node_at(runner, "benchmark.tests.source");
    return rw_node_count(source) && !rw_node_get(source, "chain");
}

static void put_shipped_tests(struct rw_arena *arena, struct rw_node *runner, const char *dir)
{
    struct rw_node *benchmark = rw_node_section(arena, runner, "benchmark");
    rw_node_remove(benchmark, "tests");
    struct rw_node *tests = rw_node_section(arena, benchmark, "tests");
    struct rw_node *local =
        rw_node_section(arena, rw_node_section(arena, tests, "source"), "local");
    struct rw_node *steps = rw_node_section(arena, local, "steps");
    rw_node_put_text(arena, local, "base_dir", dir, ORIGIN);
    put_list(arena, local, "pre_run_steps", "pre-run/*.txt");
    put_list(arena, steps, "setup", "setup/*/*.txt");
    put_list(arena, steps, "test", "testing/*/*.txt");
}

static struct rw_node *find_instance(const struct rw_node *runner, const char *client)
{
    RW_EACH_CHILD (instance, rw_node_get(runner, "instances"))
        if (rw_streq(rw_node_text(instance, "client"), client))
            return instance;
    return NULL;
}

/* Podman comes first, since it serves every strategy. */
static const char *runtime_for_image(const char *configured)
{
    if (rw_list_has(RW_ARGV("podman", "docker"), configured ? configured : ""))
        return configured;
    struct rw_runtime *podman = NULL;
    bool is_there = rw_runtime_open("podman", NULL, &podman, NULL) == 0;
    rw_runtime_close(podman);
    return is_there ? "podman" : "docker";
}

/* NULL leaves the config's choice, or its default. */
static const char *choose_runtime(const struct rw_subject_spec *spec, const struct rw_node *runner)
{
    const char *configured = rw_node_text(runner, "container_runtime");
    if (spec->runtime)
        return spec->runtime;
    if (spec->image)
        return runtime_for_image(configured);
    return spec->executable || (!configured && !find_instance(runner, spec->client)) ? "process"
                                                                                     : NULL;
}

static void put_instance(struct rw_arena *arena, struct rw_node *runner,
                         const struct rw_subject_spec *spec)
{
    const struct rw_node *template = find_instance(runner, spec->client);
    struct rw_node *instance =
        template ? rw_node_copy(arena, template) : rw_node_new(arena, RW_NODE_MAP, NULL, ORIGIN);
    rw_node_put_text(arena, instance, "id", "check", ORIGIN);
    rw_node_put_text(arena, instance, "client", spec->client, ORIGIN);
    if (spec->executable)
        rw_node_put_text(arena, instance, "executable", spec->executable, "--executable");
    if (spec->image) {
        rw_node_put_text(arena, instance, "image", spec->image, "--image");
        rw_node_put_text(arena, instance, "pull_policy", "if-not-present", ORIGIN);
    }
    rw_trial_put_options(arena, instance, spec->options);
    struct rw_node *instances = rw_node_new(arena, RW_NODE_LIST, "instances", ORIGIN);
    rw_node_append(instances, instance);
    rw_node_put(runner, instances);
}

/* ---- the shipped suite's genesis ---- */

/* The suite has geth's form. The others are derived as they are from a fixture's `pre_alloc`. */
static int derive_genesis(const char *geth_path, const char *form, char *scratch_dir, char **path,
                          struct rw_error *err)
{
    RW_AUTO_JSON cJSON *genesis = NULL;
    if (rw_json_load(geth_path, &genesis, err) < 0)
        return -1;
    RW_AUTO_JW struct rw_jw alloc = {.compact = true};
    rw_jw_object(&alloc, NULL);
    rw_jw_text(&alloc, "network", SHIPPED_FORK);
    rw_jw_tree(&alloc, "genesis", genesis);
    rw_jw_tree(&alloc, "pre", rw_json_get(genesis, "alloc"));
    rw_jw_end_object(&alloc);
    RW_AUTO_FREE char *alloc_path = rw_path_join(scratch_dir, "alloc.json");
    RW_AUTO_FREE char *config = rw_format("{\"chainid\":\"%#x\"}", RW_CHAIN_ID);
    const struct rw_genesis_group group = {
        .hash = "genesis", .alloc_path = alloc_path, .config_json = config};
    if (rw_jw_save(&alloc, alloc_path, err) < 0)
        return -1;
    return rw_suite_genesis(&(struct rw_suite){.scratch_dir = scratch_dir}, &group, NULL, form,
                            path, err);
}

/* The reference client computes no hash, and has to be told that of the genesis. */
static const char *const *with_genesis_hash(struct rw_arena *arena, const char *const args[],
                                            const char *suite_dir)
{
    RW_AUTO_FREE char *path = rw_path_join(suite_dir, "pre-run/1-funding.txt");
    struct rw_request first;
    rw_first_payload(&(struct rw_step_file){.path = path}, 1, &first);
    size_t count = 0;
    while (args[count])
        count++;
    const char **all = rw_arena_alloc(arena, count + 2, sizeof *all);
    for (size_t i = 0; i < count; i++)
        all[i] = args[i];
    all[count] = rw_arena_format(arena, "--genesis-hash=%s", first.parent_hash);
    return all;
}

/* The config's own data, and all that refers to it, belongs to another chain. */
static int start_from_shipped_genesis(struct rw_subject *subject, struct rw_instance *instance,
                                      const char *suite_dir, struct rw_error *err)
{
    const char *form = instance->client->genesis_form;
    instance->genesis = rw_arena_keep(subject->arena, rw_path_join(suite_dir, "genesis.json"));
    instance->genesis_fork_override = (struct rw_pairs){0};
    instance->genesis_eips = (struct rw_numbers){0};
    instance->datadir = (struct rw_datadir_config){0};
    instance->bootstrap_fcu.head_block_hash = instance->bootstrap_fcu.root_anchor_block_hash = NULL;
    if (rw_streq(instance->client->name, "reference"))
        instance->extra_args = with_genesis_hash(subject->arena, instance->extra_args, suite_dir);
    if (!form || rw_streq(form, "geth"))
        return 0;
    char *derived = NULL;
    if (derive_genesis(instance->genesis, form, subject->testbed.dir, &derived, err) < 0)
        return -1;
    instance->genesis = rw_arena_keep(subject->arena, derived);
    return 0;
}

/* ---- the whole ---- */

/* A check tries resets that may not work, so it must never touch the user's own data. */
static void work_on_a_copy(struct rw_datadir_config *datadir, const char *method)
{
    if (datadir->source_dir && method)
        datadir->method = method;
    if (rw_datadir_traits(datadir->method)->claim == RW_CLAIMS_SOURCE)
        datadir->method = "auto";
    datadir->promote_post_pre_runs = false;
}

static enum rw_status load(struct rw_subject *subject, const struct rw_subject_spec *spec,
                           struct rw_error *err)
{
    struct rw_arena *arena = subject->arena = rw_arena_new();
    const char *suite_dir = rw_arena_keep(arena, rw_install_path(SHIPPED_SUITE));
    struct rw_node *root = NULL;
    if (rw_load_layers(arena, spec->configs, NULL, &root, err) < 0)
        return RW_REFUSED;
    struct rw_node *runner = rw_node_section(arena, root, "runner");
    const char *runtime = choose_runtime(spec, runner);
    if (runtime)
        rw_node_put_text(arena, runner, "container_runtime", runtime, ORIGIN);
    if (rw_streq(rw_node_text(runner, "container_runtime"), "external"))
        return rw_refuse(err, "a check starts the client itself, so the runtime cannot be "
                              "'external': give --executable or --image");
    put_instance(arena, runner, spec);
    rw_node_remove(rw_node_section(arena, runner, "benchmark"), "skip_test_run");
    bool is_shipped = !has_own_tests(runner);
    if (is_shipped)
        put_shipped_tests(arena, runner, suite_dir);
    if (rw_plan_load(RW_ARGV(NULL), &(struct rw_plan_options){.overlay = root}, &subject->plan,
                     err) < 0)
        return RW_REFUSED;

    struct rw_instance *instance = rw_arena_alloc(arena, 1, sizeof *instance);
    *instance = subject->plan->instances[0];
    subject->plan->instances = instance;
    instance->profiler = (struct rw_plan_profiler){0};
    work_on_a_copy(&instance->datadir, spec->method);
    if (is_shipped && start_from_shipped_genesis(subject, instance, suite_dir, err) < 0)
        return RW_FAILED;
    return rw_plan_check_paths(subject->plan, err) < 0 ? RW_REFUSED : RW_DONE;
}

enum rw_status rw_subject_open(struct rw_subject *subject, const struct rw_subject_spec *spec,
                               struct rw_error *err)
{
    if (spec->executable && spec->image)
        return rw_refuse(err, "give --executable or --image, not both");
    if (spec->runtime && (rw_streq(spec->runtime, "process") ? spec->image : spec->executable))
        return rw_refuse(err, "--%s does not go with the runtime '%s'",
                         spec->image ? "image" : "executable", spec->runtime);
    if (rw_testbed_open(&subject->testbed, "a check of a client", NULL, err) < 0)
        return RW_FAILED;
    enum rw_status status = load(subject, spec, err);
    if (status < 0)
        return status;
    const struct rw_instance *instance = subject->plan->instances;
    struct rw_runtime *runtime = NULL;
    RW_AUTO_FREE char *digest = NULL;
    if (rw_runtime_open(subject->plan->runtime, subject->testbed.undo, &runtime, err) < 0 ||
        rw_runtime_fetch_image(runtime, instance->image, instance->pull_policy, &digest, err) < 0)
        status = RW_FAILED;
    rw_runtime_close(runtime);
    return status;
}

enum rw_status rw_subject_close(struct rw_subject *subject, enum rw_status status,
                                struct rw_error *err)
{
    rw_plan_free(&subject->plan);
    rw_arena_free(&subject->arena);
    bool is_closed =
        !subject->testbed.undo || rw_testbed_close(&subject->testbed, status, err) == 0;
    return status < 0 || is_closed ? status : RW_FAILED;
}

static struct rw_pairs options_known_to(struct rw_arena *arena, const struct rw_plugin *plugin,
                                        struct rw_pairs all)
{
    const struct rw_plugin_options options = {.table = plugin->strategy.options};
    struct rw_pair *known = rw_arena_alloc(arena, all.count, sizeof *known);
    size_t count = 0;
    for (size_t i = 0; i < all.count; i++)
        if (rw_plugin_options_has(&options, all.items[i].key))
            known[count++] = all.items[i];
    return (struct rw_pairs){known, count};
}

struct rw_plan *rw_subject_plan(const struct rw_subject *subject, const struct rw_plugin *plugin)
{
    struct rw_arena *arena = rw_arena_new();
    struct rw_plan *plan = rw_arena_alloc(arena, 1, sizeof *plan);
    struct rw_instance *instance = rw_arena_alloc(arena, 1, sizeof *instance);
    struct rw_client_definition *client = rw_arena_alloc(arena, 1, sizeof *client);
    *plan = *subject->plan;
    *instance = plan->instances[0];
    *client = *instance->client;
    plan->arena = arena;
    plan->instances = instance;
    plan->repeats = plan->captures = 1;
    plan->until.interval_percent = 0;
    plan->retakes = 0; /* A retake would pass a repeat off as the first execution. */
    instance->client = client;
    instance->plugin = plugin->strategy.name;
    instance->strategy_options = options_known_to(arena, plugin, instance->strategy_options);
    if (!(plugin->strategy.flags & RW_STRATEGY_BY_RPC))
        return plan;
    client->rollback_forgets = true;
    if (!client->rollback_method) {
        client->rollback_method = "debug_setHead";
        client->rollback_param = "hex-number";
    }
    return plan;
}
