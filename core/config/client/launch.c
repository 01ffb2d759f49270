#include "core/config/client/launch.h"

#include "core/base/file.h"

#include <string.h>

/* Go listens with multipath TCP, whose sockets CRIU cannot dump. It harms no other client. */
static const struct rw_pair criu_for_all = {.key = "GODEBUG", .value = "multipathtcp=0"};

struct rw_places rw_launch_container_places(const struct rw_instance *instance, bool has_genesis)
{
    return (struct rw_places){
        .datadir = instance->client->data_dir,
        .jwt = "/tmp/jwtsecret",
        .genesis = has_genesis ? instance->client->genesis_path : NULL,
        .files = "/tmp",
        .listen = "0.0.0.0",
        .rpc_port = 8545,
        .engine_port = 8551,
        .metrics_port = 8008,
        .spare_port = 9090,
    };
}

/* Appends the value of the placeholder that starts at `at`, and returns its length, or 0. */
static size_t add_place(const struct rw_places *places, const char *at, struct rw_buf *out)
{
    const struct {
        const char *name, *text;
        int port;
    } known[] = {
        {"{datadir}", places->datadir, 0},
        {"{jwt}", places->jwt, 0},
        {"{genesis}", places->genesis, 0},
        {"{files}", places->files, 0},
        {"{profiles}", places->profiles, 0},
        {"{listen}", places->listen, 0},
        {"{rpc_port}", NULL, places->rpc_port},
        {"{engine_port}", NULL, places->engine_port},
        {"{metrics_port}", NULL, places->metrics_port},
        {"{spare_port}", NULL, places->spare_port},
    };
    for (size_t i = 0; i < RW_COUNT(known); i++) {
        if (!rw_starts_with(at, known[i].name))
            continue;
        if (known[i].text)
            rw_buf_add_text(out, known[i].text);
        else if (rw_ends_with(known[i].name, "_port}"))
            rw_buf_printf(out, "%d", known[i].port);
        return strlen(known[i].name);
    }
    return 0;
}

static void fill(const struct rw_places *places, const char *text, struct rw_buf *out)
{
    for (const char *at = text; *at;) {
        /* A shell wrapper's ${datadir} is its own. */
        size_t length =
            *at == '{' && (at == text || at[-1] != '$') ? add_place(places, at, out) : 0;
        if (length == 0)
            rw_buf_add_char(out, *at);
        at += RW_MAX(length, 1);
    }
}

static void add_filled(const struct rw_places *places, const char *const args[],
                       struct rw_strv *argv)
{
    for (size_t i = 0; args[i]; i++) {
        RW_AUTO_BUF struct rw_buf arg = {0};
        fill(places, args[i], &arg);
        rw_strv_add(argv, rw_buf_text(&arg));
    }
}

/* Removes the entries that start as `entry` does, up to and with its first `=`. */
static void remove_same_name(struct rw_strv *list, const char *entry)
{
    const char *equals = strchr(entry, '=');
    for (size_t i = list->count; equals && i-- > 0;)
        if (strncmp(list->items[i], entry, (size_t)(equals - entry) + 1) == 0)
            rw_strv_remove(list, i);
}

/* An item of `drop_args` is a whole argument, or the name before an argument's `=`. */
static bool drops(const char *item, const char *arg)
{
    return rw_streq(item, arg) ||
           (!strchr(item, '=') && rw_starts_with(arg, item) && arg[strlen(item)] == '=');
}

static bool is_dropped(const char *const items[], const char *arg)
{
    for (size_t i = 0; items[i]; i++)
        if (drops(items[i], arg))
            return true;
    return false;
}

/* Lists the arguments that the definition gives, with their placeholders still in them. */
static void list_defaults(const struct rw_instance *instance, bool is_process, bool has_genesis,
                          struct rw_strv *defaults)
{
    const struct rw_client_definition *client = instance->client;
    if (!instance->command[0]) {
        for (size_t i = 0; client->args[i]; i++)
            if (!is_process || !rw_list_has(client->process.drop_args, client->args[i]))
                rw_strv_add(defaults, client->args[i]);
        if (is_process)
            rw_strv_add_all(defaults, client->process.args);
    }
    if (has_genesis && client->genesis_flag)
        rw_strv_addf(defaults, "%s{genesis}", client->genesis_flag);
}

bool rw_launch_drops_any(const struct rw_instance *instance, bool is_process, const char *item)
{
    RW_AUTO_STRV struct rw_strv defaults = {0};
    list_defaults(instance, is_process, true, &defaults);
    for (size_t i = 0; i < defaults.count; i++)
        if (drops(item, defaults.items[i]))
            return true;
    return false;
}

/* Whether `extra_args` repeats a default flag that has no value, which reth would refuse. */
static bool is_repeated(const struct rw_instance *instance, const char *arg, const char *next)
{
    return *arg == '-' && (!next || *next == '-') && rw_list_has(instance->extra_args, arg);
}

void rw_launch_command(const struct rw_instance *instance, const struct rw_places *places,
                       struct rw_strv *argv)
{
    RW_AUTO_STRV struct rw_strv defaults = {0};
    RW_AUTO_STRV struct rw_strv command = {0};
    add_filled(places, instance->command, &command);
    list_defaults(instance, places->is_process, places->genesis != NULL, &defaults);
    for (const char *const *arg = rw_strv_view(&defaults); *arg; arg++)
        if (!is_dropped(instance->drop_args, *arg) && !is_repeated(instance, *arg, arg[1]))
            add_filled(places, RW_ARGV(*arg), &command);
    for (size_t i = 0; instance->extra_args[i]; i++)
        remove_same_name(&command, instance->extra_args[i]);
    add_filled(places, instance->extra_args, &command);
    rw_strv_add_all(argv, rw_strv_view(&command));
}

void rw_launch_entrypoint(const struct rw_instance *instance, const struct rw_places *places,
                          struct rw_strv *argv)
{
    const struct rw_plan_profiler *profiler = &instance->profiler;
    bool wrapped = places->profiles && *profiler->wrapper;
    if (wrapped)
        add_filled(places, profiler->wrapper, argv);
    add_filled(places, instance->entrypoint, argv);
    if (wrapped && !*instance->entrypoint)
        rw_strv_add_all(argv, RW_ARGV(places->is_process ? instance->executable
                                                         : profiler->preset->client_program));
}

bool rw_launch_init_command(const struct rw_instance *instance, const struct rw_places *places,
                            struct rw_strv *argv)
{
    if (!instance->client->init_args[0] || !places->genesis || instance->datadir.source_dir)
        return false;
    add_filled(places, instance->client->init_args, argv);
    return true;
}

void rw_launch_set_variable(struct rw_strv *env, const char *name, const char *value)
{
    RW_AUTO_FREE char *entry = rw_format("%s=%s", name, value);
    remove_same_name(env, entry);
    rw_strv_add(env, entry);
}

static void set_variables(struct rw_strv *env, struct rw_pairs variables)
{
    for (size_t i = 0; i < variables.count; i++)
        rw_launch_set_variable(env, variables.items[i].key, variables.items[i].value);
}

static void extend_variable(struct rw_strv *env, const struct rw_pair *addition)
{
    RW_AUTO_FREE char *prefix = rw_format("%s=", addition->key);
    const char *value = "";
    for (size_t i = 0; i < env->count; i++)
        if (rw_starts_with(env->items[i], prefix))
            value = env->items[i] + strlen(prefix);

    RW_AUTO_STRV struct rw_strv settings = {0};
    rw_strv_split(&settings, value, ',');
    if (rw_list_has(rw_strv_view(&settings), addition->value))
        return;
    remove_same_name(&settings, addition->value);
    rw_strv_add(&settings, addition->value);
    RW_AUTO_FREE char *joined = rw_list_join(rw_strv_view(&settings), ",");
    remove_same_name(env, prefix);
    rw_strv_addf(env, "%s%s", prefix, joined);
}

static int compare_names(const void *a, const void *b)
{
    const char *left = *(const char *const *)a, *right = *(const char *const *)b;
    size_t left_length = strcspn(left, "="), right_length = strcspn(right, "=");
    int order = memcmp(left, right, RW_MIN(left_length, right_length));
    return order ? order : (left_length > right_length) - (left_length < right_length);
}

void rw_launch_environment(const struct rw_instance *instance, bool for_criu, struct rw_strv *env)
{
    const struct rw_client_definition *client = instance->client;
    RW_AUTO_STRV struct rw_strv entries = {0};
    set_variables(&entries, client->environment);
    set_variables(&entries, instance->environment);
    if (for_criu) {
        extend_variable(&entries, &criu_for_all);
        for (size_t i = 0; i < client->criu_environment.count; i++)
            extend_variable(&entries, &client->criu_environment.items[i]);
    }
    rw_sort((void *)entries.items, entries.count, sizeof *entries.items, compare_names);
    rw_strv_add_all(env, rw_strv_view(&entries));
}

int rw_launch_files(const struct rw_instance *instance, const struct rw_places *places,
                    const char *dir, struct rw_strv *names, struct rw_error *err)
{
    const struct rw_client_definition *client = instance->client;
    for (size_t i = 0; i < client->files.count; i++) {
        const struct rw_pair *file = &client->files.items[i];
        const char *more = rw_pairs_get(client->process.files, file->key);
        RW_AUTO_BUF struct rw_buf content = {0};
        fill(places, file->value, &content);
        if (more && places->is_process)
            fill(places, more, &content);
        RW_AUTO_FREE char *path = rw_path_join(dir, file->key);
        if (rw_file_write(path, rw_buf_text(&content), content.length, err) < 0)
            return -1;
        rw_strv_add(names, file->key);
    }
    return 0;
}

bool rw_launch_patch(const struct rw_client_patch *patch, struct rw_span content,
                     struct rw_buf *out)
{
    if (!patch->path || content.length == 0)
        return false;
    const char *found = memmem(content.data, content.length, patch->find, strlen(patch->find));
    if (!found)
        return false;
    const char *rest = found + strlen(patch->find);
    rw_buf_add(out, content.data, (size_t)(found - content.data));
    rw_buf_add_text(out, patch->replace ? patch->replace : "");
    rw_buf_add(out, rest, (size_t)(content.data + content.length - rest));
    return true;
}
