#include "core/run/instance/record.h"

#include "core/base/clock.h"
#include "core/base/log.h"
#include "core/base/secrets/secrets.h"
#include "core/config/describe/instance.h"
#include "core/host/system.h"
#include "core/run/instance/settings.h"
#include "core/runtime/pins.h"
#include "results/model/manifest.h"
#include "results/write/block_logs.h"
#include "results/write/run_info.h"
#include "results/write/set_aside.h"

static cJSON *parse(const struct rw_jw *w)
{
    cJSON *tree = NULL;
    rw_json_parse((struct rw_span){w->text.data, w->text.length}, &tree, NULL);
    return tree;
}

/* `instance` of config.json. `client` may be NULL. */
static cJSON *describe(const struct rw_record *record, const struct rw_client *client)
{
    struct rw_instance_facts facts = {
        .image_sha256 = record->image_digest,
        .genesis_groups = rw_strv_view(&record->genesis_groups),
        .datadir_method = record->reset->datadir.method,
        .plugin = record->reset->plugin.strategy.name,
    };
    if (client) {
        const struct rw_launch_setup *setup = rw_client_setup(client);
        facts.command = setup->launch.command;
        facts.environment = setup->launch.env;
        facts.client_version = rw_client_status(client)->version;
        facts.limits = &setup->limits.concrete;
        if (!record->instance->genesis && !rw_client_spec(client)->group)
            facts.genesis = setup->genesis;
    }
    RW_AUTO_JW struct rw_jw w = {.compact = true};
    rw_instance_describe(&w, NULL, record->context->plan, record->instance, &facts);
    return parse(&w);
}

static void note_instance(struct rw_record *record, const struct rw_client *client)
{
    cJSON_Delete(record->described);
    record->described = describe(record, client);
    record->info.instance = record->described;
}

static int plan_tests(struct rw_record *record, struct rw_error *err)
{
    const struct rw_suite *suite = record->context->suite;
    size_t count = suite ? suite->test_count : 0;
    RW_AUTO_FREE const char **names = rw_alloc(count, sizeof *names);
    for (size_t i = 0; i < count; i++)
        names[i] = suite->tests[i].name;
    return rw_results_plan(record->results, names, count, err);
}

int rw_record_open(struct rw_record *record, struct rw_error *err)
{
    const struct rw_earlier_run *earlier = &record->earlier;
    record->started_ns = rw_now_ns();
    if (rw_resume_starts_anew(earlier) &&
        rw_set_aside(earlier->dir, rw_manifest_method(earlier->config), err) < 0)
        return -1;
    int opened = earlier->dir
                     ? rw_results_reopen(earlier->dir, rw_json_int(earlier->config, "timestamp"),
                                         &record->results, err)
                     : rw_results_open(record->context->plan->results_dir, record->instance->id,
                                       &record->results, err);
    if (opened < 0 || plan_tests(record, err) < 0)
        return -1;
    return rw_log_to_file(rw_results_paths(record->results)->harness_log, err);
}

static cJSON *describe_schedule(const struct rw_record *record)
{
    const struct rw_context *context = record->context;
    const struct rw_plan *plan = context->plan;
    cJSON *extra = cJSON_CreateObject();
    cJSON_AddNumberToObject(extra, "repeats", (double)plan->repeats);
    cJSON_AddNumberToObject(extra, "warmup", (double)plan->warmup);
    cJSON_AddNumberToObject(extra, "captures", (double)plan->captures);
    if (plan->compare_until.enabled)
        cJSON_AddObjectToObject(extra, "compare_until");
    if (context->shard.count) {
        cJSON *shard = cJSON_AddObjectToObject(extra, "shard");
        cJSON_AddNumberToObject(shard, "index", (double)context->shard.index);
        cJSON_AddNumberToObject(shard, "count", (double)context->shard.count);
        cJSON_AddNumberToObject(shard, "suite_tests", (double)context->whole_test_count);
    }
    return extra;
}

static void note_start(struct rw_record *record, const struct rw_block *start)
{
    record->start = *start;
    record->info.start_number = start->number;
    record->info.start_hash = record->start.hash;
    record->info.start_state_root = record->start.state_root;
}

static void note_baseline(struct rw_record *record, const struct rw_block *baseline)
{
    record->baseline = *baseline;
    cJSON *block = cJSON_CreateObject();
    cJSON_AddNumberToObject(block, "number", (double)baseline->number);
    cJSON_AddStringToObject(block, "hash", baseline->hash);
    cJSON_AddStringToObject(block, "state_root", baseline->state_root);
    rw_json_set(record->extra, "baseline", block);
}

static struct rw_block read_block(const cJSON *json)
{
    struct rw_block block = {.number = (uint64_t)rw_json_int(json, "number")};
    rw_copy_text(block.hash, sizeof block.hash, rw_json_text(json, "hash"));
    rw_copy_text(block.state_root, sizeof block.state_root, rw_json_text(json, "state_root"));
    return block;
}

static void note_group(struct rw_record *record, const char *hash, const char *genesis)
{
    RW_AUTO_FREE char *prefix = rw_format("%s=", hash);
    for (size_t i = 0; i < record->genesis_groups.count; i++)
        if (rw_starts_with(record->genesis_groups.items[i], prefix))
            return;
    rw_strv_addf(&record->genesis_groups, "%s%s", prefix, genesis ? genesis : "");
}

static void add_figures(struct rw_tally *tally, const cJSON *figures)
{
    const cJSON *figure = NULL;
    cJSON_ArrayForEach (figure, figures)
        rw_tally_add(tally, figure->string, rw_json_int(figures, figure->string));
}

/* Where the user's own data stands holds for a run that starts anew too. */
static void carry_over_baseline(struct rw_record *record)
{
    struct rw_block baseline = read_block(rw_json_at(record->earlier.config, "rewind.baseline"));
    if (*baseline.hash)
        note_baseline(record, &baseline);
}

/* The time of a part that was killed is lost, but for what its samples hold. */
static void carry_over(struct rw_record *record)
{
    const cJSON *config = record->earlier.config;
    const cJSON *rewind = rw_json_get(config, "rewind");
    struct rw_block start = read_block(rw_json_get(config, "start_block"));
    note_start(record, &start);
    for (const char *const *key = RW_ARGV("program_sha256", "manifest", "io_uring", "fallbacks",
                                          "samples_before_fallback");
         *key; key++)
        if (rw_json_get(rewind, *key))
            rw_json_set(record->extra, *key, cJSON_Duplicate(rw_json_get(rewind, *key), true));
    record->info.instance = rw_json_get(config, "instance");
    record->info.limits = rw_json_get(rewind, "limits");
    record->info.resource_method = rw_json_text(config, "system_resource_collection_method");
    record->info.full_resets = rw_results_past_full_resets(record->results);
    record->started_ns -= rw_json_int(rewind, "wall_ns");
    add_figures(&record->timer.phases, rw_json_get(rewind, "phases_ns"));
    add_figures(&record->timer.counters, rw_json_get(rewind, "counters"));
    const cJSON *groups = rw_json_at(config, "instance.genesis_groups");
    const cJSON *group = NULL;
    cJSON_ArrayForEach (group, groups)
        note_group(record, group->string, cJSON_GetStringValue(group));
    if (rw_json_true(rewind, "host_shared"))
        cJSON_AddTrueToObject(record->extra, "host_shared");
}

static int save(struct rw_record *record, struct rw_error *err)
{
    record->info.wall_ns = rw_now_ns() - record->started_ns;
    return rw_results_save_info(record->results, &record->info, err);
}

/* Takes in all that is known before the client starts. */
static void describe_run(struct rw_record *record)
{
    const struct rw_instance *instance = record->instance;
    const struct rw_reset_plan *reset = record->reset;
    record->extra = describe_schedule(record);
    rw_json_set(record->extra, "settings", rw_settings_of(record->context->plan, instance));
    rw_json_set(record->extra, "manifest", rw_settings_facts(record->context, instance));
    if (instance->profiler.preset)
        rw_json_set(record->extra, "profiler", rw_profile_describe(&instance->profiler));
    record->system = rw_system_facts(record->context->plan->cpu_sysfs_path);
    record->labels = cJSON_CreateObject();
    for (size_t i = 0; i < instance->labels.count; i++)
        cJSON_AddStringToObject(record->labels, instance->labels.items[i].key,
                                instance->labels.items[i].value);
    record->info = (struct rw_run_info){
        .suite_hash = record->context->suite ? record->context->suite->hash : NULL,
        .system = record->system,
        .labels = record->labels,
        .strategy = reset->plugin.strategy.name,
        .strategy_reason = reset->why,
        .caches = reset->plugin.library ? rw_plugin_caches(&reset->plugin) : NULL,
        .datadir_method = reset->datadir.method,
        .page_caches_dropped = instance->drop_memory_caches != NULL,
        .phases = &record->timer.phases,
        .counters = &record->timer.counters,
        .extra = record->extra,
    };
    note_instance(record, NULL);
}

int rw_record_begin(struct rw_record *record, const char *const partners[], struct rw_error *err)
{
    const cJSON *earlier = rw_json_get(record->earlier.config, "rewind");
    if (!record->extra)
        describe_run(record);
    if (*partners)
        rw_json_set(record->extra, "interleaved", rw_json_strings(partners));
    if (earlier) {
        cJSON_AddNumberToObject(record->extra, "resumed",
                                (double)rw_json_int(earlier, "resumed") + 1);
        carry_over_baseline(record);
    }
    if (earlier && !rw_resume_starts_anew(&record->earlier))
        carry_over(record);
    return save(record, err);
}

void rw_record_free(struct rw_record *record)
{
    rw_log_to_file(NULL, NULL);
    rw_results_free(record->results);
    rw_phase_timer_free(&record->timer);
    free(record->image_digest);
    rw_strv_free(&record->genesis_groups);
    cJSON_Delete(record->system);
    cJSON_Delete(record->labels);
    cJSON_Delete(record->described);
    cJSON_Delete(record->limits);
    cJSON_Delete(record->extra);
    cJSON_Delete(record->saved);
    rw_earlier_run_free(&record->earlier);
}

/* ---- the manifest ---- */

/* Writes the hashes into an object like `rewind`. */
static void write_pins(const struct rw_pins *pins, cJSON *rewind)
{
    cJSON *manifest = rw_json_get(rewind, "manifest");
    for (size_t i = 0; i < pins->count; i++) {
        const struct rw_pin *pin = &pins->items[i];
        cJSON *hash = cJSON_CreateString(pin->sha256.text);
        if (rw_streq(pin->name, RW_PIN_PROGRAM)) {
            rw_json_set(rewind, "program_sha256", hash);
        } else if (rw_streq(pin->name, RW_PIN_GENESIS)) {
            rw_json_set(manifest, "genesis_sha256", hash);
        } else {
            if (!cJSON_IsObject(rw_json_get(manifest, "files")))
                rw_json_set(manifest, "files", cJSON_CreateObject());
            rw_json_set(rw_json_get(manifest, "files"), pin->name, hash);
        }
    }
}

/* Writes how a booted client was started into an object like `rewind`. */
static void write_launch(const struct rw_client *client, cJSON *rewind)
{
    write_pins(rw_task_pins(rw_client_task(client)), rewind);
    bool is_denied = rw_client_setup(client)->launch.denies_io_uring;
    if (rw_runtime_traits(rw_client_spec(client)->context->plan->runtime)->owns_client)
        rw_json_set(rewind, "io_uring", cJSON_CreateString(is_denied ? "denied" : "allowed"));
}

/* What config.json would hold, so that like is compared with like: it has no secrets. */
static cJSON *as_saved(const struct rw_run_info *info)
{
    RW_AUTO_JW struct rw_jw w = {.compact = true};
    rw_run_info_write_config(info, 0, 0, NULL, &w);
    rw_redact_json(&w.text);
    return parse(&w);
}

static int check_manifest(cJSON *then, const cJSON *now, struct rw_strv *warnings,
                          struct rw_error *err)
{
    rw_settings_add_newer(rw_json_at(then, "rewind.settings"), rw_json_at(now, "rewind.settings"));
    return rw_manifest_check(RW_TO_RESUME, rw_manifest_of_config(then), rw_manifest_of_config(now),
                             warnings, err);
}

/* Hashes the files that the config itself names. A boot shows the others. */
static int pin_named_files(struct rw_record *record, struct rw_error *err)
{
    const struct rw_instance *instance = record->instance;
    const struct rw_launch launch = {.executable = instance->executable,
                                     .entrypoint = instance->entrypoint,
                                     .command = instance->command};
    const struct rw_runtime_traits *runtime = rw_runtime_traits(record->context->plan->runtime);
    RW_AUTO_PINS struct rw_pins pins = {0};
    if (rw_pins_check_launch(&pins, runtime, &launch, err) < 0 ||
        (runtime->owns_client &&
         rw_pins_check_file(&pins, RW_PIN_GENESIS, instance->genesis, err) < 0))
        return -1;
    write_pins(&pins, record->extra);
    return 0;
}

int rw_record_check_resume(struct rw_record *record, struct rw_error *err)
{
    cJSON *then = record->earlier.config;
    if (!then)
        return 0;
    describe_run(record);
    /* None of its samples is kept, so it need only be a run of this suite. */
    if (rw_resume_starts_anew(&record->earlier)) {
        const char *hash = rw_json_text(then, "suite_hash");
        if (hash && !rw_streq(hash, record->info.suite_hash))
            return rw_fail(err, EINVAL, "the suite has changed: it was %s", hash);
        return 0;
    }
    if (pin_named_files(record, err) < 0)
        return -1;
    RW_AUTO_JSON cJSON *now = as_saved(&record->info);
    /* The genesis goes by its hash, which a download or a suite's own gets at the boot. */
    cJSON_DeleteItemFromObjectCaseSensitive(rw_json_get(now, "instance"), "genesis");
    RW_AUTO_STRV struct rw_strv warnings = {0};
    if (check_manifest(then, now, &warnings, err) < 0)
        return -1;
    for (size_t i = 0; i < warnings.count; i++)
        rw_warn("%s: %s", record->instance->id, warnings.items[i]);
    return 0;
}

/* Holds a booted client against that of the samples so far, and leaves the record as it is. */
static int check_boot(struct rw_record *record, const struct rw_client *client,
                      struct rw_error *err)
{
    bool resumes = !record->saved && !rw_resume_starts_anew(&record->earlier);
    cJSON *then = resumes ? record->earlier.config : record->saved;
    if (!then)
        return 0;
    RW_AUTO_JSON cJSON *instance = describe(record, client);
    RW_AUTO_JSON cJSON *extra = cJSON_Duplicate(record->extra, true);
    write_launch(client, extra);
    cJSON_DeleteItemFromObjectCaseSensitive(instance, "genesis");
    struct rw_run_info info = record->info;
    info.instance = instance;
    info.extra = extra;
    /* Each genesis group has a start of its own, and the user's own data is where we left it. */
    bool moves = rw_client_spec(client)->group || rw_reset_plan_keeps_data(record->reset) ||
                 record->instance->datadir.promote_post_pre_runs;
    info.start_hash = moves ? NULL : rw_client_status(client)->start.hash;
    RW_AUTO_JSON cJSON *now = as_saved(&info);
    RW_AUTO_STRV struct rw_strv warned_of_before = {0};
    if (check_manifest(then, now, &warned_of_before, err) < 0)
        return rw_wrap(err, "%s", resumes ? "cannot resume" : "during the run");
    return 0;
}

/* Before a boot. Once a container has run, the runtime keeps to its image whatever the tag says. */
static int pin_inputs(struct rw_record *record, const struct rw_client *client,
                      struct rw_error *err)
{
    const struct rw_instance *instance = record->instance;
    struct rw_pins *pins = rw_task_pins(rw_client_task(client));
    if ((instance->genesis || !rw_client_spec(client)->group) &&
        rw_pins_check_file(pins, RW_PIN_GENESIS, rw_client_setup(client)->genesis, err) < 0)
        return -1;
    if (!record->image_digest || record->saved)
        return 0;
    RW_AUTO_FREE char *digest = NULL;
    if (rw_runtime_fetch_image(record->context->runtime, instance->image, "never", &digest, err) <
        0)
        return -1;
    if (!rw_streq(digest, record->image_digest))
        return rw_fail(err, ETXTBSY,
                       "the image %s was replaced during the run: it was %s, and is now %s",
                       instance->image, record->image_digest, digest);
    return 0;
}

static void note_boot(struct rw_record *record, const struct rw_client *client)
{
    write_launch(client, record->extra);
    if (!*record->start.hash || !rw_reset_plan_keeps_data(record->reset))
        note_start(record, &rw_client_status(client)->start);
    rw_copy_text(record->resource_method, sizeof record->resource_method,
                 rw_client_status(client)->resource_method);
    record->info.resource_method = record->resource_method;
    cJSON_Delete(record->limits);
    record->limits = rw_host_limits_describe(rw_task_limits(rw_client_task(client)));
    record->info.limits = record->limits;
    cJSON_Delete(record->saved);
    record->saved = as_saved(&record->info);
}

int rw_record_update(struct rw_record *record, const struct rw_client *client,
                     const struct rw_block *baseline, struct rw_error *err)
{
    bool booted = *rw_client_status(client)->start.hash;
    if (!booted && pin_inputs(record, client, err) < 0)
        return -1;
    if (!booted && *record->start.hash)
        return 0; /* What is on record already says more. */
    if (booted && check_boot(record, client, err) < 0)
        return -1;
    if (rw_client_spec(client)->group)
        note_group(record, rw_client_spec(client)->group->hash, rw_client_setup(client)->genesis);
    note_instance(record, client);
    if (baseline && rw_reset_plan_hands_back(record->reset))
        note_baseline(record, baseline);
    if (booted)
        note_boot(record, client);
    return save(record, err);
}

int rw_record_event(void *record, const struct rw_event *event, struct rw_error *err)
{
    struct rw_results *results = ((struct rw_record *)record)->results;
    switch (event->kind) {
    case RW_EVENT_PRE_RUN_BEGINS:
        rw_results_begin_pre_run(results, event->name);
        break;
    case RW_EVENT_PRE_RUN_ENDS:
        return rw_results_end_pre_run(results, err);
    case RW_EVENT_TEST_BEGINS:
        return rw_results_begin_test(results, event->name, err);
    case RW_EVENT_STEP_BEGINS:
        rw_results_begin_step(results, event->step);
        break;
    case RW_EVENT_CALL:
        return rw_results_add_call(results, event->call, err);
    case RW_EVENT_DUMP:
        return rw_results_add_dump(results, event->name, event->response, err);
    }
    return 0;
}

int rw_record_finish(struct rw_record *record, const char *status, const char *reason,
                     struct rw_error *err)
{
    struct rw_run_info info = record->info;
    info.status = status;
    info.termination_reason = reason;
    info.wall_ns = rw_now_ns() - record->started_ns;
    /* The block logs come first, since finishing puts the whole directory on the disk. */
    int logged = rw_block_logs_write(rw_results_paths(record->results)->dir,
                                     record->instance->client->block_log_format, err);
    return rw_results_finish(record->results, &info, NULL, err) < 0 ? -1 : logged;
}
