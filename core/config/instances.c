/* Selects instances, and resolves each against the shared level. */
#include "core/base/log.h"
#include "core/base/secrets/secrets.h"
#include "core/config/keys.h"
#include "core/config/load.h"
#include "core/config/yaml/decode.h"

#include <string.h>

#define DEFAULT_JWT "5a64f13bfb41a147711492237995b437433bcbec80a7eb2daae11132098d7bae"
#define MAX_INSTANCES 1000
#define MAX_INHERITED_VALUES 1000000

/* Splits a CSV record. Fields end at commas, except within double quotes, where "" is a quote. */
static int split_record(const char *at, struct rw_strv *fields)
{
    do {
        RW_AUTO_BUF struct rw_buf field = {0};
        if (*at == '"') {
            for (at++; *at != '"' || *++at == '"'; at++) {
                if (!*at)
                    return -1;
                rw_buf_add_char(&field, *at);
            }
            if (*at && *at != ',')
                return -1;
        }
        size_t length = strcspn(at, ",");
        rw_buf_add(&field, at, length);
        at += length;
        if (field.length > 0)
            rw_strv_add(fields, rw_buf_text(&field));
    } while (*at++);
    return 0;
}

static int split_flag(const char *flag, const char *const values[], struct rw_strv *fields,
                      struct rw_error *err)
{
    for (size_t i = 0; values && values[i]; i++)
        if (split_record(values[i], fields) < 0)
            return rw_fail(err, EINVAL, "--%s '%s': a quote must close at a comma or the end", flag,
                           values[i]);
    return 0;
}

static int apply_labels(struct rw_arena *arena, struct rw_node *shared, const char *const values[],
                        struct rw_error *err)
{
    RW_AUTO_STRV struct rw_strv labels = {0};
    if (split_flag("metadata.label", values, &labels, err) < 0)
        return -1;
    for (size_t i = 0; i < labels.count; i++) {
        char *key = rw_arena_format(arena, "%s", labels.items[i]);
        char *equals = strchr(key, '=');
        if (!equals || equals == key)
            return rw_fail(err, EINVAL,
                           "--metadata.label '%s' is not KEY=VALUE (put one that holds a comma in "
                           "double quotes)",
                           key);
        *equals = '\0';
        struct rw_node *map =
            rw_node_section(arena, rw_node_section(arena, shared, "metadata"), "labels");
        rw_node_put_text(arena, map, key, equals + 1, "--metadata.label");
        rw_secrets_find(key, NULL, equals + 1);
    }
    return 0;
}

/* The two ways to name CPUs count as one key. */
static bool is_overruled(const struct rw_node *own, const char *key)
{
    if (rw_streq(key, "cpuset"))
        return !rw_node_is_unset(rw_node_get(own, "cpuset_count"));
    if (rw_streq(key, "cpuset_count"))
        return !rw_node_is_unset(rw_node_get(own, "cpuset"));
    return false;
}

/* Gives `own` what it lacks of `shared`. `rows` is NULL for a map of the user's own names. */
static void inherit(struct rw_arena *arena, const struct rw_option rows[], struct rw_node *own,
                    const struct rw_node *shared)
{
    RW_EACH_CHILD (value, shared) {
        const struct rw_option *row = rows ? rw_option_find(rows, value->key) : NULL;
        struct rw_node *mine = rw_node_get(own, value->key);
        if (rows && (!row || is_overruled(own, value->key)))
            continue;
        if (rows ? rw_node_is_unset(mine) : !mine)
            rw_node_put(own, rw_node_copy(arena, value));
        else if (row && (row->flags & RW_OPT_PER_KEY) && mine && mine->kind == RW_NODE_MAP)
            inherit(arena, row->rows, mine, value);
    }
}

static void inherit_as(struct rw_arena *arena, struct rw_node *own, const char *key,
                       const struct rw_node *value)
{
    if (!rw_node_is_unset(rw_node_get(own, key)) || rw_node_is_unset(value))
        return;
    struct rw_node *copy = rw_node_copy(arena, value);
    copy->key = key;
    rw_node_put(own, copy);
}

static int read_jwt(struct rw_arena *arena, const struct rw_node *shared, const char **jwt,
                    struct rw_error *err)
{
    const struct rw_node *node = rw_node_get(shared, "jwt");
    *jwt = DEFAULT_JWT;
    if (rw_node_is_unset(node))
        return 0;
    RW_AUTO_BUF struct rw_buf bytes = {0};
    struct rw_span hex = rw_span_trim(rw_span_of(node->text));
    if (!rw_hex_decode(hex, &bytes) || bytes.length == 0)
        return rw_node_fail(node, err, "must be the secret itself: 64 hex digits");
    if (bytes.length != 32)
        rw_node_warn(node, "has %zu bytes, but clients expect 32", bytes.length);
    size_t digits = 2 * bytes.length;
    *jwt = rw_arena_format(arena, "%.*s", (int)digits, hex.data + hex.length - digits);
    return 0;
}

/* Options that were written for another strategy go with it. */
static void replace_strategy(struct rw_arena *arena, struct rw_node *node, const char *strategy)
{
    const char *written = rw_node_text(node, "rollback_strategy");
    const struct rw_node *options = rw_node_get(node, "strategy_options");
    if (written && !rw_streq(written, strategy) && !rw_streq(written, "auto") &&
        !rw_streq(strategy, "auto") && rw_node_first(options)) {
        rw_node_warn(options, "is left out: it is for %s, which --strategy replaces", written);
        rw_node_remove(node, "strategy_options");
    }
    rw_node_put_text(arena, node, "rollback_strategy", rw_arena_format(arena, "%s", strategy),
                     "--strategy");
}

static int resolve(struct rw_plan *plan, struct rw_node *node, bool selected, const char *strategy,
                   struct rw_instance *instance, struct rw_error *err)
{
    struct rw_arena *arena = plan->arena;
    const struct rw_node *common = rw_node_at(plan->node, "runner.client");
    const char *client = rw_node_text(node, "client");
    inherit(arena, rw_shared_keys, node, rw_node_get(common, "config"));
    if (client) {
        inherit_as(arena, node, "genesis",
                   rw_node_get(rw_node_at(common, "config.genesis"), client));
        inherit_as(arena, node, "datadir", rw_node_get(rw_node_get(common, "datadirs"), client));
    }
    /* Workflows set the variables behind a datadir only for the instance that they select. */
    if (!selected)
        rw_node_remove(node, "datadir");
    else if (rw_has_text(strategy))
        replace_strategy(arena, node, strategy);

    instance->node = node;
    if (rw_decode(arena, rw_instance_keys, node, instance, err) < 0)
        return -1;
    if (rw_client_load(arena, plan->client_dirs, client, &instance->client, err) < 0)
        return rw_node_wrap(rw_node_get(node, "client"), err);
    if (!instance->image && instance->client->image) {
        instance->image = instance->client->image;
        rw_node_put_text(arena, node, "image", instance->image, node->origin);
    }
    return rw_finish_instance(plan, instance, err);
}

static int check_unique(const struct rw_node *list, struct rw_error *err)
{
    RW_EACH_CHILD (node, list)
        for (const struct rw_node *other = list->first; other != node; other = other->next)
            if (rw_streq(rw_node_text(node, "id"), rw_node_text(other, "id")))
                return rw_node_fail(rw_node_get(node, "id"), err, "'%s' is already used at %s",
                                    rw_node_text(node, "id"), other->origin);
    return 0;
}

static size_t count_values(const struct rw_node *node)
{
    size_t count = 1;
    RW_EACH_CHILD (child, node)
        count += count_values(child);
    return count;
}

/* Each instance gets a copy of the shared level, which multiplies as aliases do. */
static int check_size(const struct rw_node *list, const struct rw_node *shared,
                      struct rw_error *err)
{
    size_t count = rw_node_count(list);
    if (count > MAX_INSTANCES)
        return rw_node_fail(list, err, "more than %d instances", MAX_INSTANCES);
    if (count * count_values(shared) > MAX_INHERITED_VALUES)
        return rw_node_fail(list, err,
                            "more than %d values, with runner.client written out for each instance",
                            MAX_INHERITED_VALUES);
    return 0;
}

static bool passes(const struct rw_strv *limit, const char *value)
{
    return limit->count == 0 || (value && rw_list_has(rw_strv_view(limit), value));
}

static void warn_unmatched(const struct rw_node *list, const char *key, const struct rw_strv *limit)
{
    for (size_t i = 0; i < limit->count; i++) {
        bool matched = false;
        RW_EACH_CHILD (node, list)
            matched |= rw_streq(rw_node_text(node, key), limit->items[i]);
        if (!matched)
            rw_warn("--limit-instance-%s: no instance has the %s '%s'", key, key, limit->items[i]);
    }
}

static int fail_unselected(const struct rw_node *list, struct rw_error *err)
{
    rw_error_set(err, EINVAL, "the --limit-instance-* flags select no instance; there are");
    RW_EACH_CHILD (node, list)
        rw_error_append(err, " %s (%s)%s", rw_node_text(node, "id"), rw_node_text(node, "client"),
                        node->next ? "," : "");
    return -1;
}

int rw_load_instances(struct rw_plan *plan, struct rw_node *root,
                      const struct rw_plan_options *options, struct rw_error *err)
{
    struct rw_arena *arena = plan->arena;
    struct rw_node *runner = rw_node_section(arena, root, "runner");
    const struct rw_node *list = rw_node_get(runner, "instances");
    if (rw_node_is_unset(list))
        return rw_node_fail(root, err, "runner.instances must list at least one instance");

    struct rw_node *shared =
        rw_node_section(arena, rw_node_section(arena, runner, "client"), "config");
    RW_AUTO_STRV struct rw_strv ids = {0};
    RW_AUTO_STRV struct rw_strv clients = {0};
    const char *jwt;
    if (split_flag("limit-instance-id", options->limit_ids, &ids, err) < 0 ||
        split_flag("limit-instance-client", options->limit_clients, &clients, err) < 0 ||
        apply_labels(arena, shared, options->labels, err) < 0 ||
        read_jwt(arena, shared, &jwt, err) < 0 ||
        check_size(list, rw_node_get(runner, "client"), err) < 0 || check_unique(list, err) < 0)
        return -1;

    struct rw_instance *instances = rw_arena_alloc(arena, rw_node_count(list), sizeof *instances);
    struct rw_node *kept = rw_node_new(arena, RW_NODE_LIST, list->key, list->origin);
    RW_EACH_CHILD (written, list) {
        bool selected = passes(&ids, rw_node_text(written, "id")) &&
                        passes(&clients, rw_node_text(written, "client"));
        struct rw_node *node = rw_node_copy(arena, written);
        struct rw_instance instance = {.jwt = jwt};
        if (resolve(plan, node, selected, options->strategy, &instance, err) < 0)
            return -1;
        if (selected) {
            instances[plan->instance_count++] = instance;
            rw_node_append(kept, node);
        }
    }
    if (plan->instance_count == 0)
        return fail_unselected(list, err);
    warn_unmatched(list, "id", &ids);
    warn_unmatched(list, "client", &clients);
    plan->instances = instances;
    rw_node_put(runner, kept);
    return 0;
}
