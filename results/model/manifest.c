/* Holds two runs against each other, row by row. */
#include "results/model/manifest.h"

#include "core/base/secrets/secrets.h"

#include <math.h>

enum { SHOWN_BYTES = 200 };

struct rw_manifest rw_manifest_of(const struct rw_run_table *run, const char *name)
{
    return (struct rw_manifest){name, run->config, run->strategy, run->caches};
}

struct rw_manifest rw_manifest_of_config(const cJSON *config)
{
    const cJSON *rewind = rw_json_get(config, "rewind");
    return (struct rw_manifest){.config = config,
                                .strategy = rw_json_text(rewind, "strategy"),
                                .caches = rw_json_text(rewind, "caches")};
}

int64_t rw_manifest_method(const cJSON *config)
{
    const cJSON *manifest = rw_json_at(config, "rewind.manifest");
    return manifest ? rw_json_int(manifest, "method") : !!rw_json_at(config, "rewind.settings");
}

/* A run without settings lists its CPUs and does not say whether they were drawn at random. */
static void reduce_cpus_to_count(cJSON *limits)
{
    const char *cpus = rw_json_text(limits, "cpuset_cpus");
    if (!cpus)
        return;
    RW_AUTO_STRV struct rw_strv ids = {0};
    rw_strv_split(&ids, cpus, ',');
    cJSON_DeleteItemFromObjectCaseSensitive(limits, "cpuset_cpus");
    cJSON_AddNumberToObject(limits, "cpuset_count", (double)ids.count);
}

/* A copy of the row's value in `run`, from a place that serves `other` too; NULL if it has none. */
static cJSON *value_of(enum rw_manifest_use use, const struct rw_manifest_row *row,
                       const struct rw_manifest *run, const struct rw_manifest *other)
{
    int64_t method = rw_manifest_method(run->config);
    if (row->type == RW_MANIFEST_METHOD)
        return method ? cJSON_CreateNumber((double)method) : NULL;
    if (row->type == RW_MANIFEST_STRATEGY || row->type == RW_MANIFEST_CACHES)
        return cJSON_CreateString(row->type == RW_MANIFEST_CACHES ? run->caches : run->strategy);

    const cJSON *settings = rw_json_at(run->config, "rewind.settings");
    if (row->setting && settings && rw_json_at(other->config, "rewind.settings"))
        return cJSON_Duplicate(rw_json_get(settings, row->setting), true);
    if (!row->path)
        return NULL;
    bool both_have = rw_json_at(run->config, row->path) && rw_json_at(other->config, row->path);
    const char *path = row->other_path && !both_have ? row->other_path : row->path;
    cJSON *value = cJSON_Duplicate(rw_json_at(run->config, path), true);
    if (use == RW_TO_TRACK)
        reduce_cpus_to_count(value);
    return value;
}

static bool is_set(const cJSON *value)
{
    if (cJSON_IsString(value))
        return *value->valuestring && !rw_streq(value->valuestring, "disabled");
    return value && (value->child || cJSON_IsTrue(value) ||
                     (cJSON_IsNumber(value) && value->valuedouble != 0));
}

/* Deletes from `section` each key that is unset, and that `other` does not have. */
static void drop_newer_keys(cJSON *section, const cJSON *other)
{
    for (cJSON *key = cJSON_IsObject(section) ? section->child : NULL, *next; key; key = next) {
        next = key->next;
        if (!is_set(key) && !rw_json_get(other, key->string))
            cJSON_Delete(cJSON_DetachItemViaPointer(section, key));
    }
}

/* A missing value equals nothing. cJSON_Compare would take twice as long with each level. */
static bool is_equal(const cJSON *a, const cJSON *b)
{
    if (!a || !b || !a->child || !b->child)
        return cJSON_Compare(a, b, true);
    bool is_object = cJSON_IsObject(a);
    const cJSON *left = a->child, *right = b->child;
    if (is_object != cJSON_IsObject(b))
        return false;
    for (; left && right; left = left->next, right = right->next)
        if (!is_equal(left, is_object ? rw_json_get(b, left->string) : right))
            return false;
    return !left && !right;
}

struct difference {
    const cJSON *a, *b;
    struct rw_buf where; /* The keys that lead from the row's value to those two. */
};

static bool differ(enum rw_manifest_type type, const cJSON *a, const cJSON *b)
{
    if (type == RW_MANIFEST_ROUNDED)
        return !(fabs(cJSON_GetNumberValue(a) - cJSON_GetNumberValue(b)) < 1);
    return !is_equal(a, b);
}

/* Moves from two unlike values to their first unlike members, which a message has room for. */
static void narrow(struct difference *d)
{
    if (cJSON_IsArray(d->a) && cJSON_IsArray(d->b)) {
        d->a = d->a->child;
        d->b = d->b->child;
        while (is_equal(d->a, d->b)) {
            d->a = d->a->next;
            d->b = d->b->next;
        }
        narrow(d);
        return;
    }
    const cJSON *const sides[] = {d->a, d->b};
    for (size_t i = 0; i < 2 && cJSON_IsObject(d->a) && cJSON_IsObject(d->b); i++) {
        for (const cJSON *member = sides[i]->child; member; member = member->next) {
            const cJSON *a = rw_json_get(d->a, member->string);
            const cJSON *b = rw_json_get(d->b, member->string);
            if (is_equal(a, b))
                continue;
            rw_buf_printf(&d->where, "%s%s", d->where.length ? "." : "", member->string);
            d->a = a;
            d->b = b;
            narrow(d);
            return;
        }
    }
}

static bool find_difference(enum rw_manifest_type type, cJSON *a, cJSON *b, struct difference *d)
{
    if (type == RW_MANIFEST_SECTION) {
        drop_newer_keys(a, b);
        drop_newer_keys(b, a);
    }
    if (type != RW_MANIFEST_HASHES) {
        if ((!is_set(a) && !is_set(b)) || !differ(type, a, b))
            return false;
        *d = (struct difference){.a = a, .b = b};
        narrow(d);
        return true;
    }
    for (d->a = cJSON_IsObject(a) ? a->child : NULL; d->a; d->a = d->a->next) {
        d->b = rw_json_get(b, d->a->string);
        if (d->b && differ(type, d->a, d->b)) {
            rw_buf_add_text(&d->where, d->a->string);
            return true;
        }
    }
    return false;
}

static char *show(const struct rw_manifest_row *row, const cJSON *value)
{
    if (row->type == RW_MANIFEST_ROUNDED)
        return rw_format("%.0f", cJSON_GetNumberValue(value));
    RW_AUTO_FREE char *printed = cJSON_PrintUnformatted(value);
    const char *text = cJSON_IsString(value) ? value->valuestring : printed;
    return rw_excerpt(rw_span_of(rw_has_text(text) ? text : "not set"), SHOWN_BYTES);
}

static char *describe(enum rw_manifest_use use, const struct rw_manifest_row *row,
                      const struct difference *d, const char *a_name, const char *b_name)
{
    RW_AUTO_FREE char *what =
        row->label ? rw_strdup(row->label) : rw_format("setting '%s'", row->setting);
    RW_AUTO_FREE char *key = rw_excerpt(rw_span_of(rw_buf_text(&d->where)), SHOWN_BYTES);
    RW_AUTO_FREE char *where = *key ? rw_format(" at '%s'", key) : rw_strdup("");
    RW_AUTO_FREE char *a = show(row, d->a);
    RW_AUTO_FREE char *b = show(row, d->b);
    if (use == RW_TO_RESUME)
        return rw_format("the %s has changed%s: it was %s, and is now %s", what, where, a, b);
    return rw_format("the %s differs%s: %s in %s, %s in %s%s", what, where, a, a_name, b, b_name,
                     row->advice ? row->advice : "");
}

/* The definitions of two clients are bound to differ. */
static bool applies(const struct rw_manifest_row *row, const cJSON *a, const cJSON *b)
{
    return !row->setting || !rw_starts_with(row->setting, "definition.") ||
           is_equal(rw_json_at(a, "instance.client"), rw_json_at(b, "instance.client"));
}

/* A run may have been stored with fewer secrets hidden, and no sentence may quote one. */
static cJSON *without_secrets(const cJSON *config)
{
    cJSON *copy = cJSON_Duplicate(config, true);
    if (copy) {
        rw_redact_tree(copy);
        rw_redact_stored_config(copy);
    }
    return copy;
}

static bool skips_unknown(enum rw_manifest_use use, const struct rw_manifest_row *row)
{
    /* To resume, a setting that a run lacks is one that it did not have. A run without a method is
     * another harness's, whose figures are no part of rewind's series. */
    return row->may_be_unknown && !(use == RW_TO_RESUME && row->setting) &&
           !(use == RW_TO_TRACK && row->type == RW_MANIFEST_METHOD);
}

enum rw_likeness rw_manifest_likeness(struct rw_manifest a, struct rw_manifest b,
                                      size_t *telling_row)
{
    enum rw_likeness likeness = RW_LIKE;
    for (size_t i = 0; i < rw_manifest_row_count; i++) {
        size_t index = (*telling_row + i) % rw_manifest_row_count;
        const struct rw_manifest_row *row = &rw_manifest_rows[index];
        if (row->effects[RW_TO_TRACK] == RW_IS_FREE || !applies(row, a.config, b.config))
            continue;
        RW_AUTO_JSON cJSON *in_a = value_of(RW_TO_TRACK, row, &a, &b);
        RW_AUTO_JSON cJSON *in_b = value_of(RW_TO_TRACK, row, &b, &a);
        struct difference d = {0};
        if (skips_unknown(RW_TO_TRACK, row) && (!in_a || !in_b)) {
            likeness = in_a || in_b ? RW_LIKE_WHERE_KNOWN : likeness;
        } else if (find_difference(row->type, in_a, in_b, &d)) {
            rw_buf_free(&d.where);
            *telling_row = index;
            return RW_UNLIKE;
        }
    }
    return likeness;
}

int rw_manifest_check(enum rw_manifest_use use, struct rw_manifest a, struct rw_manifest b,
                      struct rw_strv *warnings, struct rw_error *err)
{
    RW_AUTO_JSON cJSON *a_config = without_secrets(a.config);
    RW_AUTO_JSON cJSON *b_config = without_secrets(b.config);
    a.config = a_config;
    b.config = b_config;
    for (size_t i = 0; i < rw_manifest_row_count; i++) {
        const struct rw_manifest_row *row = &rw_manifest_rows[i];
        if (row->effects[use] == RW_IS_FREE || !applies(row, a.config, b.config))
            continue;
        RW_AUTO_JSON cJSON *in_a = value_of(use, row, &a, &b);
        RW_AUTO_JSON cJSON *in_b = value_of(use, row, &b, &a);
        struct difference d = {0};
        if ((skips_unknown(use, row) && (!in_a || !in_b)) ||
            !find_difference(row->type, in_a, in_b, &d))
            continue;
        RW_AUTO_FREE char *sentence = describe(use, row, &d, a.name, b.name);
        rw_buf_free(&d.where);
        if (row->effects[use] == RW_REFUSES)
            return rw_fail(err, EINVAL, "%s", sentence);
        rw_strv_add(warnings, sentence);
    }
    return 0;
}
