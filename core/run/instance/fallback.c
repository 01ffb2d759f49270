#include "core/run/instance/fallback.h"

#include "core/base/clock.h"
#include "core/base/log.h"
#include "core/base/units.h"
#include "core/run/preflight/preflight.h"

static size_t count_samples(const struct rw_record *record)
{
    const struct rw_suite *suite = record->context->suite;
    size_t count = 0;
    for (size_t i = 0; i < suite->test_count; i++)
        count += rw_results_history(record->results, suite->tests[i].name).count;
    return count;
}

/* Returns how many of the run's samples the strategy has taken. */
static size_t note_fallback(struct rw_record *record, const char *strategy, const char *reason)
{
    size_t total = count_samples(record);
    size_t earlier = (size_t)rw_json_int(record->extra, "samples_before_fallback");
    size_t kept = total - RW_MIN(earlier, total);
    cJSON *fallback = cJSON_CreateObject();
    cJSON_AddStringToObject(fallback, "strategy", strategy);
    cJSON_AddStringToObject(fallback, "reason", reason);
    cJSON_AddNumberToObject(fallback, "samples_kept", (double)kept);
    if (!cJSON_IsArray(rw_json_get(record->extra, "fallbacks")))
        rw_json_set(record->extra, "fallbacks", cJSON_CreateArray());
    cJSON_AddItemToArray(rw_json_get(record->extra, "fallbacks"), fallback);
    rw_json_set(record->extra, "samples_before_fallback", cJSON_CreateNumber((double)total));
    return kept;
}

/* Each boot is held against the manifest of the one before, which must expect the change. */
static void note_plan(struct rw_record *record)
{
    const struct rw_reset_plan *reset = record->reset;
    struct rw_run_info *info = &record->info;
    info->strategy = reset->plugin.strategy.name;
    info->strategy_reason = reset->why;
    info->caches = rw_plugin_caches(&reset->plugin);
    info->datadir_method = reset->datadir.method;
    cJSON *expected = rw_json_get(record->saved, "rewind");
    rw_json_set(expected, "strategy", cJSON_CreateString(info->strategy));
    rw_json_set(expected, "caches", cJSON_CreateString(info->caches));
    cJSON_DeleteItemFromObjectCaseSensitive(expected, "io_uring");
    cJSON_DeleteItemFromObjectCaseSensitive(record->extra, "io_uring");
    if (info->datadir_method)
        rw_json_set(expected, "datadir_method", cJSON_CreateString(info->datadir_method));
}

int rw_fall_back(struct rw_record *record, const char *reason, struct rw_error *err)
{
    RW_AUTO_FREE char *failed = rw_strdup(record->reset->plugin.strategy.name);
    RW_AUTO_RESET_PLAN struct rw_reset_plan next = {.after = failed};
    struct rw_error refusal;
    if (rw_preflight_host(record->context, record->instance, &next, &refusal) < 0)
        return rw_fail(err, refusal.code, "%s; then %s", reason, refusal.message);
    free(next.why);
    next.why = rw_format("auto fell back after this failure: %s", reason);
    rw_reset_plan_free(record->reset);
    *record->reset = next;
    next = (struct rw_reset_plan){0};

    size_t kept = note_fallback(record, failed, reason);
    note_plan(record);
    rw_warn("%s: auto falls back from %s to %s: %s", record->instance->id, failed,
            record->info.strategy, reason);
    if (kept)
        rw_warn("the run keeps %s of %s, though the client's caches may "
                "differ from now on; for a run of one kind, set rollback_strategy to %s",
                rw_show_count(kept, "checked sample").text, failed, record->info.strategy);
    record->info.wall_ns = rw_now_ns() - record->started_ns;
    return rw_results_save_info(record->results, &record->info, err);
}
