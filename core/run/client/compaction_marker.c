#include "core/run/client/compaction_marker.h"

#include "core/base/clock.h"
#include "core/base/file.h"
#include "core/base/log.h"
#include "core/base/secrets/secrets.h"
#include "core/host/mounts.h"
#include "core/json/write.h"

#define MARKER_FILE ".benchmarkoor-db-compaction.json"

/* A marker that cannot be read names no phase, which costs a compaction and nothing else. */
static cJSON *load(const char *data_dir)
{
    RW_AUTO_FREE char *path = rw_path_join(data_dir, MARKER_FILE);
    cJSON *marker = NULL;
    if (rw_json_load(path, &marker, NULL) == 0 && cJSON_IsObject(rw_json_get(marker, "phases")))
        return marker;
    cJSON_Delete(marker);
    marker = cJSON_CreateObject();
    cJSON_AddNumberToObject(marker, "version", 1);
    cJSON_AddObjectToObject(marker, "phases");
    return marker;
}

cJSON *rw_compaction_account(const struct rw_client_spec *spec)
{
    const struct rw_instance *instance = spec->instance;
    const struct rw_plan_compaction *config = &instance->compaction;
    cJSON *account = cJSON_CreateObject();
    cJSON_AddStringToObject(account, "client", instance->client->name);
    if (rw_runtime_traits(spec->context->plan->runtime)->containers)
        cJSON_AddStringToObject(account, "image", config->image ? config->image : instance->image);
    cJSON_AddStringToObject(account, "run_id", rw_path_base(spec->run_dir));
    if (*config->prepare)
        rw_json_set(account, "prepare", rw_json_strings(config->prepare));
    if (*config->extra_args)
        rw_json_set(account, "extra_args", rw_json_strings(config->extra_args));
    rw_redact_tree(account);
    return account;
}

int rw_compaction_mark(const char *data_dir, enum rw_compaction_phase phase, cJSON *account,
                       struct rw_error *err)
{
    char stamp[32];
    struct tm parts;
    time_t now = rw_unix_seconds();
    strftime(stamp, sizeof stamp, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &parts));
    cJSON_AddStringToObject(account, "completed_at", stamp);

    RW_AUTO_JSON cJSON *marker = load(data_dir);
    RW_AUTO_FREE char *path = rw_path_join(data_dir, MARKER_FILE);
    RW_AUTO_JW struct rw_jw w = {0};
    cJSON *entry = cJSON_Duplicate(account, true);
    cJSON_DeleteItemFromObjectCaseSensitive(entry, "command");
    rw_json_set(rw_json_get(marker, "phases"), rw_compaction_phases[phase], entry);
    rw_jw_tree(&w, NULL, marker);
    if (rw_sync_file_system(data_dir, err) < 0)
        return -1;
    return rw_file_replace_durably(path, w.text.data, w.text.length, err);
}

static bool differs(const cJSON *a, const cJSON *b, const char *key)
{
    const cJSON *left = rw_json_get(a, key), *right = rw_json_get(b, key);
    return (cJSON_GetArraySize(left) || cJSON_GetArraySize(right)) &&
           !cJSON_Compare(left, right, true);
}

bool rw_compaction_is_marked(const char *data_dir, enum rw_compaction_phase phase,
                             const struct rw_client_spec *spec)
{
    const char *name = rw_compaction_phases[phase];
    RW_AUTO_JSON cJSON *marker = load(data_dir);
    RW_AUTO_JSON cJSON *own = rw_compaction_account(spec);
    const cJSON *entry = rw_json_get(rw_json_get(marker, "phases"), name);
    const char *run_id = rw_json_text(entry, "run_id");
    if (rw_streq(run_id, rw_json_text(own, "run_id")))
        return true;
    if (!cJSON_IsObject(entry) || !rw_compaction_skips_marked(&spec->instance->compaction))
        return false;
    rw_info("%s: the run %s has compacted this database already", name, run_id ? run_id : "before");
    if (differs(entry, own, "prepare") || differs(entry, own, "extra_args"))
        rw_warn("%s: that compaction had another 'prepare' or 'extra_args'; to apply yours, set "
                "db_compaction.skip_if_marked to false",
                name);
    return true;
}
