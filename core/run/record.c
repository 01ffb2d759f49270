#include "core/run/record.h"

#include "core/base/clock.h"
#include "core/base/log.h"
#include "core/config/describe.h"
#include "core/host/system.h"
#include "results/block_logs.h"

static void replace_json(cJSON **slot, const struct rw_jw *w)
{
    cJSON_Delete(*slot);
    rw_json_parse((struct rw_span){w->text.data, w->text.length}, slot, NULL);
}

static void describe(struct rw_record *record, const struct rw_session *session)
{
    struct rw_instance_facts facts = {
        .image_sha256 = record->image_digest,
        .genesis_groups = rw_strv_view(&record->genesis_groups),
        .datadir_method = record->choice->datadir.method,
        .plugin = record->choice->plugin.strategy.name,
    };
    if (session) {
        facts.command = session->staging.launch.command;
        facts.environment = session->staging.launch.env;
        facts.client_version = session->client_version;
        facts.limits = &session->staging.limits.concrete;
        if (!record->instance->genesis && !session->spec.group)
            facts.genesis = session->staging.genesis;
    }
    RW_AUTO_JW struct rw_jw w = {.compact = true};
    rw_instance_describe(&w, NULL, record->context->plan, record->instance, &facts);
    replace_json(&record->described, &w);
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
    int opened = earlier->dir
                     ? rw_results_reopen(earlier->dir, rw_json_int(earlier->config, "timestamp"),
                                         &record->results, err)
                     : rw_results_open(record->context->plan->results_dir, record->instance->id,
                                       &record->results, err);
    if (opened < 0 || plan_tests(record, err) < 0)
        return -1;
    return rw_log_to_file(rw_results_paths(record->results)->harness_log, err);
}

static cJSON *describe_schedule(const struct rw_record *record, const char *const partners[])
{
    const struct rw_context *context = record->context;
    const struct rw_plan *plan = context->plan;
    cJSON *extra = cJSON_CreateObject();
    cJSON_AddNumberToObject(extra, "repeats", (double)plan->repeats);
    cJSON_AddNumberToObject(extra, "warmup", (double)plan->warmup);
    cJSON_AddNumberToObject(extra, "captures", (double)plan->captures);
    if (*partners)
        rw_json_set(extra, "interleaved", rw_json_strings(partners));
    if (context->shard.count) {
        cJSON *shard = cJSON_AddObjectToObject(extra, "shard");
        cJSON_AddNumberToObject(shard, "index", (double)context->shard.index);
        cJSON_AddNumberToObject(shard, "count", (double)context->shard.count);
        cJSON_AddNumberToObject(shard, "suite_tests", (double)context->whole_test_count);
    }
    if (record->program_sha256)
        cJSON_AddStringToObject(extra, "program_sha256", record->program_sha256);
    rw_json_set(extra, "settings", rw_resume_settings(plan, record->instance));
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

/* The time of a part that was killed is lost, but for what its samples hold. */
static void carry_over(struct rw_record *record)
{
    const cJSON *config = record->earlier.config;
    const cJSON *rewind = rw_json_get(config, "rewind");
    struct rw_block start = read_block(rw_json_get(config, "start_block"));
    struct rw_block baseline = read_block(rw_json_get(rewind, "baseline"));
    note_start(record, &start);
    if (*baseline.hash)
        note_baseline(record, &baseline);
    record->info.instance = rw_json_get(config, "instance");
    record->info.limits = rw_json_get(rewind, "limits");
    record->info.resource_method = rw_json_text(config, "system_resource_collection_method");
    record->info.full_resets = rw_results_past_full_resets(record->results);
    record->started_ns -= rw_json_int(rewind, "wall_ns");
    add_figures(&record->ledger.phases, rw_json_get(rewind, "phases_ns"));
    add_figures(&record->ledger.counters, rw_json_get(rewind, "counters"));
    const cJSON *groups = rw_json_at(config, "instance.genesis_groups");
    const cJSON *group = NULL;
    cJSON_ArrayForEach (group, groups)
        note_group(record, group->string, cJSON_GetStringValue(group));
    if (rw_json_true(rewind, "host_shared"))
        cJSON_AddTrueToObject(record->extra, "host_shared");
    cJSON_AddNumberToObject(record->extra, "resumed", (double)rw_json_int(rewind, "resumed") + 1);
}

static int save(struct rw_record *record, struct rw_error *err)
{
    record->info.wall_ns = rw_now_ns() - record->started_ns;
    return rw_results_save_info(record->results, &record->info, err);
}

int rw_record_begin(struct rw_record *record, const char *const partners[], struct rw_error *err)
{
    const struct rw_instance *instance = record->instance;
    const struct rw_choice *choice = record->choice;
    if (!record->program_sha256)
        record->program_sha256 = rw_resume_program(record->context->plan, instance);
    record->extra = describe_schedule(record, partners);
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
        .strategy = choice->plugin.strategy.name,
        .strategy_reason = choice->why,
        .caches = choice->plugin.library ? rw_plugin_caches(&choice->plugin) : NULL,
        .datadir_method = choice->datadir.method,
        .page_caches_dropped = instance->drop_memory_caches != NULL,
        .phases = &record->ledger.phases,
        .counters = &record->ledger.counters,
        .extra = record->extra,
    };
    describe(record, NULL);
    if (record->earlier.config)
        carry_over(record);
    return save(record, err);
}

void rw_record_free(struct rw_record *record)
{
    rw_log_to_file(NULL, NULL);
    rw_results_free(record->results);
    rw_ledger_free(&record->ledger);
    free(record->image_digest);
    free(record->program_sha256);
    rw_strv_free(&record->genesis_groups);
    cJSON_Delete(record->system);
    cJSON_Delete(record->labels);
    cJSON_Delete(record->described);
    cJSON_Delete(record->limits);
    cJSON_Delete(record->extra);
    rw_earlier_run_free(&record->earlier);
}

int rw_record_check_host(struct rw_record *record, struct rw_error *err)
{
    const struct rw_earlier_run *earlier = &record->earlier;
    if (!earlier->config)
        return 0;
    record->program_sha256 = rw_resume_program(record->context->plan, record->instance);
    if (rw_resume_check_fact(earlier, "rewind.program_sha256", record->program_sha256, err) < 0)
        return -1;
    return rw_resume_check_fact(earlier, "rewind.datadir_method", record->choice->datadir.method,
                                err);
}

static int check_unchanged(const struct rw_record *record, const struct rw_session *session,
                           struct rw_error *err)
{
    const struct rw_earlier_run *earlier = &record->earlier;
    if (rw_resume_check_fact(earlier, "instance.image_sha256", record->image_digest, err) < 0 ||
        rw_resume_check_fact(earlier, "instance.client_version", session->client_version, err) < 0)
        return -1;
    /* Each genesis group has a start of its own, and the user's own data is where we left it. */
    if (session->spec.group || rw_choice_keeps_data(record->choice) ||
        record->instance->datadir.promote_post_pre_runs)
        return 0;
    return rw_resume_check_fact(earlier, "start_block.hash", session->start.hash, err);
}

int rw_record_update(struct rw_record *record, const struct rw_session *session,
                     struct rw_error *err)
{
    bool booted = *session->start.hash;
    if (!booted && *record->start.hash)
        return 0; /* what is on record already says more */
    if (booted && check_unchanged(record, session, err) < 0)
        return -1;
    if (session->spec.group)
        note_group(record, session->spec.group->hash, session->staging.genesis);
    describe(record, session);
    if (session->captured && rw_session_hands_back(session))
        note_baseline(record, &session->baseline);
    if (booted) {
        if (!*record->start.hash || !rw_choice_keeps_data(record->choice))
            note_start(record, &session->start);
        rw_copy_text(record->resource_method, sizeof record->resource_method,
                     session->meter.method);
        record->info.resource_method = record->resource_method;
        cJSON_Delete(record->limits);
        record->limits = rw_host_limits_describe(rw_client_limits(session->client));
        record->info.limits = record->limits;
    }
    return save(record, err);
}

int rw_record_finish(struct rw_record *record, const char *status, const char *reason,
                     struct rw_error *err)
{
    RW_AUTO_FREE char *redacted = reason ? rw_plan_redact(record->context->plan, reason) : NULL;
    struct rw_run_info info = record->info;
    info.status = status;
    info.termination_reason = redacted;
    info.wall_ns = rw_now_ns() - record->started_ns;
    if (rw_results_finish(record->results, &info, NULL, err) < 0)
        return -1;
    return rw_block_logs_write(rw_results_paths(record->results)->dir,
                               record->instance->client->block_log_format, err);
}
