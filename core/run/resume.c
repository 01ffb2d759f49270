#include "core/run/resume.h"

#include "core/base/child.h"
#include "core/base/file.h"
#include "core/base/sha256.h"
#include "core/config/keys.h"
#include "results/layout.h"
#include "results/result_file.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

void rw_earlier_run_free(struct rw_earlier_run *earlier)
{
    free(earlier->dir);
    cJSON_Delete(earlier->config);
}

/* The directory's name ends in the id too, for a run that was killed before its config.json. */
static bool ran_in(const struct rw_instance *instance, const struct rw_earlier_run *run)
{
    if (run->config)
        return rw_streq(rw_json_text(rw_json_get(run->config, "instance"), "id"), instance->id);
    RW_AUTO_FREE char *name = rw_layout_run_id(run->dir);
    const char *short_id = strchr(name, '_');
    const char *id = short_id ? strchr(short_id + 1, '_') : NULL;
    return id && rw_streq(id + 1, instance->id);
}

static int adopt(const struct rw_plan *plan, const char *dir, struct rw_earlier_run earlier[],
                 const cJSON **config, struct rw_error *err)
{
    __attribute__((cleanup(rw_earlier_run_free))) struct rw_earlier_run run = {
        .dir = rw_path_absolute(dir)};
    RW_AUTO_FREE char *config_path = rw_path_join(dir, RW_CONFIG_FILE);
    if (!rw_is_dir(dir))
        return rw_fail(err, ENOENT, "%s is not a directory", dir);
    if (rw_exists(config_path) && rw_json_load(config_path, &run.config, err) < 0)
        return -1;
    if (run.config && !rw_json_at(run.config, "rewind.settings"))
        return rw_fail(err, EINVAL, "%s was not written by 'rewind-bench run'", dir);
    for (size_t i = 0; i < plan->instance_count; i++) {
        if (!ran_in(&plan->instances[i], &run))
            continue;
        if (!earlier[i].dir) {
            earlier[i] = run;
            run = (struct rw_earlier_run){0};
        }
        *config = earlier[i].config;
        return 0;
    }
    return rw_fail(err, EINVAL, "%s is not the run directory of one of the config's instances",
                   dir);
}

int rw_resume_find(const struct rw_plan *plan, const char *run_dir, struct rw_earlier_run earlier[],
                   struct rw_error *err)
{
    const cJSON *config = NULL;
    if (adopt(plan, run_dir, earlier, &config, err) < 0)
        return -1;
    const cJSON *partners = rw_json_at(config, "rewind.interleaved");
    const cJSON *partner = NULL;
    cJSON_ArrayForEach (partner, partners) {
        const char *run_id = cJSON_IsString(partner) ? partner->valuestring : "";
        RW_AUTO_FREE char *given = realpath(run_dir, NULL);
        RW_AUTO_FREE char *runs = rw_path_dir(given ? given : run_dir);
        RW_AUTO_FREE char *dir = rw_path_join(runs, rw_path_base(run_id));
        if (adopt(plan, dir, earlier, &config, err) < 0)
            return rw_wrap(err, "the run that it was interleaved with");
    }
    return 0;
}

cJSON *rw_resume_settings(const struct rw_plan *plan, const struct rw_instance *instance)
{
    static const char *const shared[] = {"container_runtime",    "benchmark.repeats",
                                         "benchmark.warmup",     "benchmark.captures",
                                         "benchmark.interleave", "benchmark.repeat_until"};
    /* These name a run or bound its length, and change no sample. */
    static const char *const free_to_change[] = {"metadata", "run_timeout", "ready_timeout",
                                                 "call_timeout", "pull_policy"};
    RW_AUTO_FREE char *text = rw_plan_print(plan);
    RW_AUTO_JSON cJSON *all = cJSON_Parse(text);
    const cJSON *runner = rw_json_get(all, "runner");
    cJSON *settings = cJSON_CreateObject();
    for (size_t i = 0; i < RW_COUNT(shared); i++)
        if (rw_json_at(runner, shared[i]))
            rw_json_set(settings, shared[i], cJSON_Duplicate(rw_json_at(runner, shared[i]), true));
    const cJSON *instances = rw_json_get(runner, "instances");
    const cJSON *printed = NULL;
    cJSON_ArrayForEach (printed, instances) {
        if (!rw_streq(rw_json_text(printed, "id"), instance->id))
            continue;
        const cJSON *key = NULL;
        cJSON_ArrayForEach (key, printed)
            rw_json_set(settings, key->string, cJSON_Duplicate(key, true));
    }
    for (size_t i = 0; i < RW_COUNT(free_to_change); i++)
        cJSON_DeleteItemFromObjectCaseSensitive(settings, free_to_change[i]);
    return settings;
}

char *rw_resume_program(const struct rw_plan *plan, const struct rw_instance *instance)
{
    const struct rw_runtime_traits *runtime = rw_runtime_traits(plan->runtime);
    if (runtime->containers || !runtime->owns_client || !instance->executable)
        return NULL;
    RW_AUTO_FREE char *path = rw_which(instance->executable);
    RW_AUTO_CLOSE int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    struct rw_sha256 hash;
    rw_sha256_start(&hash);
    char chunk[65536];
    ssize_t got = -1;
    while (fd >= 0 && (got = read(fd, chunk, sizeof chunk)) > 0)
        rw_sha256_add(&hash, chunk, (size_t)got);
    return got < 0 ? NULL : rw_strdup(rw_sha256_finish(&hash).text);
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

/* A run's settings hold every default of the release that wrote them. So a key that they lack is
 * newer than they are, and is no change while it has its default. */
static bool is_same(const struct rw_option *row, const cJSON *then, const cJSON *now)
{
    if (!then)
        return is_default(row, now);
    if (!now || !row || !row->rows || !now->child || cJSON_IsArray(then) != cJSON_IsArray(now))
        return cJSON_Compare(then, now, true);
    if (cJSON_IsArray(now)) {
        const cJSON *old = then->child, *new = now->child;
        for (; old && new &&is_same(row, old, new); new = new->next)
            old = old->next;
        return !old && !new;
    }
    const cJSON *key = NULL;
    cJSON_ArrayForEach (key, then)
        if (!rw_json_get(now, key->string))
            return false;
    cJSON_ArrayForEach (key, now)
        if (!is_same(row_at(row->rows, key->string), rw_json_get(then, key->string), key))
            return false;
    return true;
}

static int compare_keys(const cJSON *keys, const cJSON *then, const cJSON *now,
                        struct rw_error *err)
{
    const struct rw_option *runner_keys = rw_option_find(rw_config_keys, "runner")->rows;
    const cJSON *key = NULL;
    cJSON_ArrayForEach (key, keys) {
        if (!key->string)
            return rw_fail(err, EINVAL, "rewind.settings in its config.json is damaged");
        const struct rw_option *row = row_at(rw_instance_keys, key->string);
        const cJSON *old = rw_json_get(then, key->string);
        const cJSON *new = rw_json_get(now, key->string);
        if (is_same(row ? row : row_at(runner_keys, key->string), old, new))
            continue;
        RW_AUTO_FREE char *was = cJSON_PrintUnformatted(old);
        RW_AUTO_FREE char *is = cJSON_PrintUnformatted(new);
        return rw_fail(err, EINVAL, "the config has changed: '%s' was %s, and is now %s",
                       key->string, was ? was : "not set", is ? is : "not set");
    }
    return 0;
}

int rw_resume_check_config(const struct rw_earlier_run *earlier, const struct rw_plan *plan,
                           const struct rw_instance *instance, struct rw_error *err)
{
    const cJSON *then = rw_json_at(earlier->config, "rewind.settings");
    RW_AUTO_JSON cJSON *now = rw_resume_settings(plan, instance);
    if (!then)
        return 0;
    return compare_keys(then, then, now, err) < 0 ? -1 : compare_keys(now, then, now, err);
}

int rw_resume_check_fact(const struct rw_earlier_run *earlier, const char *path, const char *now,
                         struct rw_error *err)
{
    const char *then = cJSON_GetStringValue(rw_json_at(earlier->config, path));
    if (then && !rw_streq(then, now))
        return rw_fail(err, EINVAL, "cannot resume: %s has changed from %s to %s", path, then,
                       now ? now : "none");
    return 0;
}

static void collect_name(void *names, const char *name, const cJSON *test)
{
    (void)test;
    rw_strv_add(names, name);
}

int rw_resume_check_tests(const struct rw_earlier_run *earlier, const struct rw_suite *suite,
                          struct rw_error *err)
{
    RW_AUTO_STRV struct rw_strv then = {0};
    RW_AUTO_STRV struct rw_strv now = {0};
    if (!earlier->config)
        return 0;
    if (rw_run_read_tests(earlier->dir,
                          &(struct rw_test_visitor){.visit = collect_name, .context = &then},
                          err) < 0)
        return rw_wrap(err, "cannot resume");
    for (size_t i = 0; i < suite->test_count; i++)
        rw_strv_add(&now, suite->tests[i].name);
    rw_strv_sort(&then);
    rw_strv_sort(&now);
    size_t i = 0;
    while (i < then.count && i < now.count && rw_streq(then.items[i], now.items[i]))
        i++;
    if (i == then.count && i == now.count)
        return 0;
    bool is_new = i == then.count || (i < now.count && strcmp(now.items[i], then.items[i]) < 0);
    return rw_fail(err, EINVAL, "cannot resume: the tests have changed: '%s' is %s",
                   is_new ? now.items[i] : then.items[i], is_new ? "new" : "gone");
}
