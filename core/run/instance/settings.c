#include "core/run/instance/settings.h"

#include "core/config/keys.h"
#include "core/datadir/datadir.h"
#include "results/model/manifest.h"

#include <fnmatch.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

static cJSON *print_section(const struct rw_option rows[], const char *fields);

static cJSON *print_field(const struct rw_option *row, const char *field)
{
    const void *value = field;
    if (row->type == RW_OPT_SECTION)
        return print_section(row->rows, field);
    if (row->type == RW_OPT_BOOL)
        return cJSON_CreateBool(*(const bool *)value);
    if (row->type == RW_OPT_NUMBER)
        return cJSON_CreateNumber((double)*(const uint64_t *)value);
    if (row->type == RW_OPT_TEXTS)
        return rw_json_strings(*(const char *const *const *)value);
    if (row->type == RW_OPT_TEXT || row->type == RW_OPT_JSON) {
        const char *text = *(const char *const *)value;
        return cJSON_CreateString(text ? text : "");
    }
    if (row->type != RW_OPT_PAIRS)
        abort(); /* A definition has no key of another type. */
    const struct rw_pairs *pairs = value;
    cJSON *object = cJSON_CreateObject();
    for (size_t i = 0; i < pairs->count; i++)
        cJSON_AddStringToObject(object, pairs->items[i].key, pairs->items[i].value);
    return object;
}

/* A client's definition, with every key. */
static cJSON *print_section(const struct rw_option rows[], const char *fields)
{
    cJSON *object = cJSON_CreateObject();
    struct rw_option_walk walk = rw_option_walk(rows);
    for (const struct rw_option *row; (row = rw_option_next(&walk));)
        if (!(row->flags & RW_OPT_NO_FIELD))
            rw_json_set(object, row->key, print_field(row, fields + row->offset));
    return object;
}

cJSON *rw_settings_of(const struct rw_plan *plan, const struct rw_instance *instance)
{
    RW_AUTO_FREE char *text = rw_plan_print(plan);
    RW_AUTO_JSON cJSON *all = cJSON_Parse(text);
    cJSON *runner = rw_json_get(all, "runner");
    rw_json_set(runner, "definition",
                print_section(rw_client_keys, (const char *)instance->client));
    const cJSON *own = cJSON_GetArrayItem(rw_json_get(runner, "instances"), 0);
    while (own && !rw_streq(rw_json_text(own, "id"), instance->id))
        own = own->next;

    cJSON *settings = cJSON_CreateObject();
    for (size_t i = 0; i < rw_manifest_row_count; i++) {
        const char *key = rw_manifest_rows[i].setting;
        const cJSON *value = key ? rw_json_at(own, key) : NULL;
        if (key && !value)
            value = rw_json_at(runner, key);
        if (value)
            rw_json_set(settings, key, cJSON_Duplicate(value, true));
    }
    return settings;
}

/* A process inherits our environment, and these variables tune the clients' runtimes. */
static cJSON *inherited_environment(void)
{
    static const char *const tuning[] = {
        "GOGC",         "GOMAXPROCS",   "GOMEMLIMIT", "GODEBUG",           "GETH_*",
        "*JAVA_*OPT*",  "BESU_*",       "DOTNET_GC*", "DOTNET_gc*",        "DOTNET_Tiered*",
        "NETHERMIND_*", "NODE_OPTIONS", "MALLOC_*",   "RAYON_NUM_THREADS", "LD_PRELOAD"};
    cJSON *variables = cJSON_CreateObject();
    for (char **entry = environ; *entry; entry++) {
        RW_AUTO_FREE char *name = rw_strndup(*entry, strcspn(*entry, "="));
        for (size_t i = 0; i < RW_COUNT(tuning); i++)
            if (fnmatch(tuning[i], name, 0) == 0 && getenv(name))
                rw_json_set(variables, name, cJSON_CreateString(getenv(name)));
    }
    return variables;
}

cJSON *rw_settings_facts(const struct rw_context *context, const struct rw_instance *instance)
{
    const struct rw_runtime_traits *runtime = rw_runtime_traits(context->plan->runtime);
    cJSON *facts = cJSON_CreateObject();
    cJSON_AddNumberToObject(facts, "method", RW_METHOD);
    if (context->suite && *context->suite->warm_up_hash)
        cJSON_AddStringToObject(facts, "warm_up_hash", context->suite->warm_up_hash);
    if (context->suite && context->suite->chain)
        cJSON_AddTrueToObject(facts, "is_chain");

    if (instance->genesis)
        cJSON_AddTrueToObject(facts, "genesis_is_configured");
    const char *source = instance->datadir.source_dir;
    /* That volume may not be mounted yet. */
    bool is_there =
        source && rw_datadir_traits(instance->datadir.method)->claim != RW_CLAIMS_HOST_VOLUME;
    RW_AUTO_FREE char *real = is_there ? realpath(source, NULL) : NULL;
    if (source)
        cJSON_AddStringToObject(facts, "source_dir", real ? real : source);

    if (runtime->containers || !runtime->owns_client)
        return facts;
    cpu_set_t cpus;
    if (sched_getaffinity(0, sizeof cpus, &cpus) == 0)
        cJSON_AddNumberToObject(facts, "usable_cpus", CPU_COUNT(&cpus));
    rw_json_set(facts, "inherited_environment", inherited_environment());
    return facts;
}

/* The row of a dotted key, or NULL. */
static const struct rw_option *row_at(const struct rw_option rows[], const char *dotted_key)
{
    RW_AUTO_STRV struct rw_strv keys = {0};
    rw_strv_split(&keys, dotted_key, '.');
    const struct rw_option *row = NULL;
    for (size_t i = 0; i < keys.count; i++) {
        row = rows ? rw_option_find(rows, keys.items[i]) : NULL;
        rows = row ? row->rows : NULL;
    }
    return row;
}

static bool is_default(const struct rw_option *row, const cJSON *value)
{
    if (row && row->type == RW_OPT_SECTION) {
        const cJSON *inner = NULL;
        cJSON_ArrayForEach (inner, value)
            if (!inner->string || !is_default(row_at(row->rows, inner->string), inner))
                return false;
        return cJSON_IsObject(value);
    }
    RW_AUTO_FREE char *printed = cJSON_PrintUnformatted(value);
    return row && rw_streq(row->fallback, cJSON_IsString(value) ? value->valuestring : printed);
}

static void add_newer(const struct rw_option rows[], cJSON *stored, const cJSON *now)
{
    if (cJSON_IsArray(stored) && cJSON_IsArray(now)) {
        cJSON *old = stored->child;
        for (const cJSON *item = now->child; old && item; item = item->next, old = old->next)
            add_newer(rows, old, item);
    }
    if (!cJSON_IsObject(stored) || !cJSON_IsObject(now))
        return;
    for (const cJSON *key = now->child; key; key = key->next) {
        const struct rw_option *row = row_at(rows, key->string);
        cJSON *old = rw_json_get(stored, key->string);
        if (old && row)
            add_newer(row->rows, old, key);
        else if (!old && is_default(row, key))
            rw_json_set(stored, key->string, cJSON_Duplicate(key, true));
    }
}

void rw_settings_add_newer(cJSON *stored, const cJSON *now)
{
    add_newer(rw_instance_keys, stored, now);
    add_newer(rw_option_find(rw_config_keys, "runner")->rows, stored, now);
}
