/* Derives an instance's remaining fields, and checks how its keys go together. */
#include "core/base/file.h"
#include "core/base/install.h"
#include "core/config/client/launch.h"
#include "core/config/keys.h"
#include "core/config/load.h"
#include "core/config/yaml/decode.h"
#include "core/http/http.h"

#include <string.h>

#define ID_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.-"
#define MAX_ID_LENGTH 128
#define CHECKPOINT_OPTIONS "checkpoint_restore_strategy_options"

static int check_retry(const struct rw_plan_retry *retry, const struct rw_node *node,
                       struct rw_error *err)
{
    if (retry->enabled && retry->max_retries == 0)
        return rw_node_fail(node, err, "'max_retries' must be at least 1 when enabled");
    if (retry->enabled && !rw_node_text(node, "backoff"))
        return rw_node_fail(node, err, "'backoff' is required when enabled, such as 1s");
    return 0;
}

static int check_hash(const struct rw_node *node, struct rw_error *err)
{
    RW_AUTO_BUF struct rw_buf bytes = {0};
    if (rw_node_is_unset(node) ||
        (rw_starts_with(node->text, "0x") && rw_hex_decode(rw_span_of(node->text), &bytes) &&
         bytes.length == 32))
        return 0;
    return rw_node_fail(node, err, "'%s' is not 0x and 64 hex digits", node->text);
}

static int check_retries(const struct rw_instance *instance, struct rw_error *err)
{
    const struct rw_node *node = instance->node;
    const struct rw_node *bootstrap = rw_node_get(node, "bootstrap_fcu");
    if (check_retry(&instance->retry_syncing, rw_node_get(node, "retry_new_payloads_syncing_state"),
                    err) < 0 ||
        check_retry(&instance->retry_failed, rw_node_get(node, "retry_new_payloads_failed_state"),
                    err) < 0 ||
        check_retry(&instance->bootstrap_fcu.retry, bootstrap, err) < 0 ||
        check_hash(rw_node_get(bootstrap, "head_block_hash"), err) < 0)
        return -1;
    return check_hash(rw_node_get(bootstrap, "root_anchor_block_hash"), err);
}

static int read_calls(struct rw_arena *arena, struct rw_instance *instance, struct rw_error *err)
{
    const struct rw_node *list = rw_node_get(instance->node, "post_test_rpc_calls");
    struct rw_plan_call *calls = rw_arena_alloc(arena, rw_node_count(list), sizeof *calls);
    instance->post_test_calls = calls;
    RW_EACH_CHILD (node, list) {
        struct rw_plan_call *call = &calls[instance->post_test_call_count++];
        if (rw_decode(arena, rw_call_keys, node, call, err) < 0)
            return -1;
        const struct rw_node *dump = rw_node_get(node, "dump");
        if (call->dump && !call->filename)
            return rw_node_fail(dump, err, "needs a name: {enabled: true, filename: NAME}");
        if (call->dump && strchr(call->filename, '/'))
            return rw_node_fail(dump, err, "the filename '%s' must not hold a /", call->filename);
    }
    return 0;
}

static int read_mounts(struct rw_arena *arena, struct rw_instance *instance, struct rw_error *err)
{
    const struct rw_node *list = rw_node_get(instance->node, "extra_mounts");
    struct rw_bind_mount *mounts = rw_arena_alloc(arena, rw_node_count(list), sizeof *mounts);
    instance->extra_mounts = mounts;
    RW_EACH_CHILD (node, list) {
        char *source = rw_arena_format(arena, "%s", node->text);
        bool read_only = rw_ends_with(source, ":ro");
        if (read_only || rw_ends_with(source, ":rw"))
            source[strlen(source) - strlen(":ro")] = '\0';
        char *colon = strrchr(source, ':');
        if (!colon || colon == source || colon[1] != '/')
            return rw_node_fail(node, err, "'%s' is not <host path>:<absolute container path>[:ro]",
                                node->text);
        *colon = '\0';
        mounts[instance->extra_mount_count++] = (struct rw_bind_mount){
            rw_arena_keep(arena, rw_path_absolute(source)), colon + 1, read_only};
    }
    return 0;
}

static int check_genesis_overrides(const struct rw_instance *instance, struct rw_error *err)
{
    const struct rw_node *forks = rw_node_get(instance->node, "genesis_fork_override");
    RW_EACH_CHILD (fork, forks) {
        const char *text = fork->kind == RW_NODE_SCALAR ? fork->text : "";
        if (rw_option_parse(&(struct rw_option){.type = RW_OPT_NUMBER}, text, NULL, err) < 0)
            return rw_node_wrap(fork, err);
    }
    if (instance->genesis_fork_override.count > 0 && instance->genesis_eips.count > 0)
        return rw_node_fail(forks, err, "excludes genesis_eip_override");
    return 0;
}

static int check_environment(const struct rw_instance *instance, struct rw_error *err)
{
    RW_EACH_CHILD (variable, rw_node_get(instance->node, "environment"))
        if (!*variable->key || strchr(variable->key, '='))
            return rw_node_fail(variable, err, "is no name for a variable; write NAME: value");
    return 0;
}

static int finish_datadir(struct rw_instance *instance, struct rw_error *err)
{
    struct rw_datadir_config *datadir = &instance->datadir;
    const struct rw_node *node = rw_node_get(instance->node, "datadir");
    instance->data_mount =
        datadir->container_dir ? datadir->container_dir : instance->client->data_dir;
    if (!datadir->source_dir)
        datadir->method = NULL;
    if (datadir->container_dir && *datadir->container_dir != '/')
        return rw_node_fail(rw_node_get(node, "container_dir"), err, "must be an absolute path");
    if (datadir->promote_post_pre_runs && !rw_datadir_traits(datadir->method)->promotes) {
        rw_node_warn(rw_node_get(node, "schelk_options"), "ignored under the method '%s'",
                     datadir->method);
        datadir->promote_post_pre_runs = false;
    }
    return 0;
}

/* Returns the pairs without `key` and without empty values, which `${UNSET:-}` leaves. */
static struct rw_pairs without_empty(struct rw_arena *arena, struct rw_pairs pairs, const char *key)
{
    struct rw_pair *items = rw_arena_alloc(arena, pairs.count, sizeof *items);
    size_t count = 0;
    for (size_t i = 0; i < pairs.count; i++)
        if (*pairs.items[i].value && !rw_streq(pairs.items[i].key, key))
            items[count++] = pairs.items[i];
    return (struct rw_pairs){items, count};
}

static void finish_strategy(struct rw_arena *arena, struct rw_instance *instance)
{
    struct rw_node *options = rw_node_get(instance->node, CHECKPOINT_OPTIONS);
    bool in_place = rw_streq(instance->rollback_strategy, RW_CHECKPOINT_STRATEGY) &&
                    rw_decode_flag(options, "restore_in_place");
    instance->plugin = in_place ? RW_IN_PLACE_PLUGIN : instance->rollback_strategy;

    /* A plugin need not know every spelling of a boolean. */
    struct rw_node *restart = rw_node_get(options, "restart_container");
    if (!rw_node_is_unset(restart))
        restart->text = rw_decode_flag(options, restart->key) ? "true" : "false";
    instance->checkpoint_options =
        without_empty(arena, rw_decode_pairs(arena, options), "restore_in_place");
    instance->strategy_options = without_empty(arena, instance->strategy_options, NULL);
}

/* It is no error, since a later release's definition may do without the argument. */
static void warn_of_idle_drops(const struct rw_instance *instance, bool is_process)
{
    for (const char *const *item = instance->drop_args; *item; item++)
        if (!rw_launch_drops_any(instance, is_process, *item))
            rw_node_warn(rw_node_get(instance->node, "drop_args"),
                         "'%s' removes nothing: this instance gets no such argument from the "
                         "definition of %s",
                         *item, instance->client->name);
}

static int finish_runtime(struct rw_plan *plan, struct rw_instance *instance, struct rw_error *err)
{
    const struct rw_client_definition *client = instance->client;
    if (!instance->executable && client->process.bundled) {
        RW_AUTO_FREE char *dir = rw_install_path(RW_HELPER_DIR);
        instance->executable =
            rw_arena_keep(plan->arena, rw_path_join(dir, client->process.executable));
    } else if (!instance->executable) {
        instance->executable = client->process.executable;
    }
    if (rw_streq(instance->pull_policy, "missing"))
        instance->pull_policy = "if-not-present";

    bool is_process = rw_streq(plan->runtime, "process");
    warn_of_idle_drops(instance, is_process);
    if (is_process)
        return 0;
    if (!rw_streq(plan->runtime, "external")) {
        if (!*instance->entrypoint)
            instance->entrypoint = client->entrypoint;
        return instance->image
                   ? 0
                   : rw_node_fail(instance->node, err, "'image' is required: %s has no default",
                                  client->name);
    }
    if (rw_streq(instance->io_uring, "deny"))
        return rw_node_fail(rw_node_get(instance->node, "io_uring"), err,
                            "cannot be denied to an external client");
    for (const char *const *key = RW_ARGV("rpc_url", "engine_url"); *key; key++) {
        const char *url = rw_node_text(instance->node, *key);
        if (!url)
            return rw_node_fail(instance->node, err, "the external runtime needs '%s'", *key);
        if (rw_url_check_plain_http(url, err) < 0)
            return rw_node_wrap(rw_node_get(instance->node, *key), err);
    }
    return 0;
}

int rw_finish_instance(struct rw_plan *plan, struct rw_instance *instance, struct rw_error *err)
{
    struct rw_arena *arena = plan->arena;
    const char *id = instance->id;
    if (id[strspn(id, ID_CHARACTERS)] || strlen(id) > MAX_ID_LENGTH)
        return rw_node_fail(rw_node_get(instance->node, "id"), err,
                            "'%s' names a directory and a container, so it may hold only letters, "
                            "digits, _ . and -, at most %d",
                            id, MAX_ID_LENGTH);
    if (rw_streq(instance->drop_memory_caches, "disabled"))
        instance->drop_memory_caches = NULL;
    finish_strategy(arena, instance);
    if (finish_runtime(plan, instance, err) < 0 || finish_datadir(instance, err) < 0 ||
        check_environment(instance, err) < 0 || check_genesis_overrides(instance, err) < 0 ||
        check_retries(instance, err) < 0 || read_calls(arena, instance, err) < 0 ||
        read_mounts(arena, instance, err) < 0 ||
        rw_finish_profiler(arena, plan->runtime, &instance->profiler,
                           rw_node_get(instance->node, "profiler"), err) < 0)
        return -1;
    return rw_finish_limits(arena, instance, err);
}
