#include "core/config/client/definition.h"

#include "core/base/file.h"
#include "core/base/install.h"
#include "core/config/yaml/decode.h"
#include "core/config/yaml/parse.h"
#include "core/config/yaml/shape.h"

#include <string.h>

/* clang-format off */
#define RW_TARGET struct rw_client_definition
const struct rw_option rw_client_keys[] = {
    RW_KEY("image", TEXT, image, "The default image."),
    RW_KEY("entrypoint", TEXTS, entrypoint, "In a container, it replaces the image's."),
    RW_KEY("data_dir", TEXT, data_dir, "`{datadir}` in a container.", .fallback = "/data"),
    RW_KEY("args", TEXTS, args, "The default arguments.", .flags = RW_OPT_REQUIRED),
    RW_KEY("environment", PAIRS, environment, "The default environment.",
           .flags = RW_OPT_KEEPS_CASE),
    RW_KEY("files", PAIRS, files, "File names, each with its content. They appear in `{files}`.",
           .flags = RW_OPT_KEEPS_CASE),
    RW_KEY("init_args", TEXTS, init_args, "The arguments of a run that prepares an empty data "
           "directory from the genesis."),
    RW_KEY("block_log_format", TEXT, block_log_format, "How it logs a block's statistics.",
           .choices = RW_ARGV("geth", "besu", "nethermind", "reth", "erigon")),
    RW_KEY("garbage_collector", TEXT, garbage_collector, "`go` says that it has geth's "
           "`debug_setGCPercent` and `debug_memStats`, by which it can be made to collect.",
           .choices = RW_ARGV("go")),
    RW_GROUP("tried_strategies", TEXTS, "Has no effect: `auto` checks its choice on every client.",
             .flags = RW_OPT_NO_FIELD),
    RW_GROUP("genesis", SECTION, "How it takes a genesis.", .rows = RW_ROWS(
        RW_KEY("flag", TEXT, genesis_flag, "The argument that the path is appended to."),
        RW_KEY("path", TEXT, genesis_path, "`{genesis}` in a container.",
               .fallback = "/tmp/genesis.json"),
        RW_KEY("form", TEXT, genesis_form, "The form in which one is derived from EEST fixtures.",
               .fallback = "geth", .choices = RW_ARGV("geth", "besu", "nethermind")),
        RW_KEY("eest_file", TEXT, eest_genesis_file, "Its file among EEST's genesis files.",
               .fallback = "go-ethereum/genesis.json"))),
    RW_GROUP("rollback", SECTION, "The call that moves its head back, if it has one.",
             .rows = RW_ROWS(
        RW_KEY("method", TEXT, rollback_method, "A JSON-RPC method.", .flags = RW_OPT_REQUIRED),
        RW_KEY("param", TEXT, rollback_param, "How the call names the block.",
               .fallback = "hex-number", .choices = RW_ARGV("hex-number", "number", "hash")),
        RW_KEY("extra_params", JSON, rollback_extra_params, "Parameters that follow the block."),
        RW_KEY("pause", TEXT, rollback_pause, "A JSON-RPC method that is called first, without "
               "parameters. A client that refuses it still gets the rollback call."),
        RW_KEY("resume", TEXT, rollback_resume, "The method that ends that pause."),
        RW_KEY("forgets", BOOL, rollback_forgets,
               "Whether it executes a block again that it had before the call.",
               .fallback = "false"),
        RW_KEY("depth", NUMBER, rollback_depth, "The most blocks that it can go back. A longer test "
               "is refused where the client's data is the user's own."),
        RW_KEY("depth_probe", TEXT, rollback_depth_probe,
               "A JSON-RPC method. `depth` then holds only for a client that answers it."))),
    RW_GROUP("result_cache", SECTION, "Its cache of precompile results, if it has one.",
             .rows = RW_ROWS(
        RW_KEY("disabled_by", TEXTS, result_cache_off,
               "For a cache that is on by default: arguments and variables, as `NAME=value`."),
        RW_KEY("enabled_by", TEXTS, result_cache_on, "The same for one that is off by default."))),
    RW_GROUP("compaction", SECTION, "Its offline commands for `db_compaction`.", .rows = RW_ROWS(
        RW_KEY("args", TEXTS, compaction.args, "The arguments that compact its database."),
        RW_KEY("inspect_args", TEXTS, compaction.inspect_args, "Those that describe it."),
        RW_KEY("prepare", PAIRS, compaction.prepare,
               "Steps that may come first, each with its arguments, separated by spaces."))),
    RW_GROUP("criu", SECTION, "What a checkpoint needs.", .rows = RW_ROWS(
        RW_KEY("environment", PAIRS, criu_environment, "Added, after a comma, to these variables.",
               .flags = RW_OPT_KEEPS_CASE),
        RW_GROUP("patch", SECTION, "One change to a file of the image.", .rows = RW_ROWS(
            RW_KEY("path", TEXT, criu_patch.path, "The file.", .flags = RW_OPT_REQUIRED),
            RW_KEY("find", TEXT, criu_patch.find, "Its first occurrence is replaced.",
                   .flags = RW_OPT_REQUIRED),
            RW_KEY("replace", TEXT, criu_patch.replace, "What replaces it."))))),
    RW_GROUP("process", SECTION, "What differs under the `process` runtime.", .rows = RW_ROWS(
        RW_KEY("executable", TEXT, process.executable, "By default the definition's name."),
        RW_KEY("bundled", BOOL, process.bundled, "The executable comes with rewind-bench.",
               .fallback = "false"),
        RW_KEY("drop_args", TEXTS, process.drop_args, "Default arguments that are left out."),
        RW_KEY("args", TEXTS, process.args, "Further default arguments."),
        RW_KEY("files", PAIRS, process.files, "Text that is appended to the files of these names.",
               .flags = RW_OPT_KEEPS_CASE))),
    {0},
};
/* clang-format on */

static const char *const extensions[] = {".yaml", ".yml"};

static int check_files(const struct rw_client_definition *client, struct rw_error *err)
{
    for (size_t i = 0; i < client->files.count; i++) {
        const struct rw_pair *file = &client->files.items[i];
        if (!*file->key || *file->key == '.' || strchr(file->key, '/'))
            return rw_fail(err, EINVAL, "%s: files: '%s' is not a plain file name", file->origin,
                           file->key);
    }
    for (size_t i = 0; i < client->process.files.count; i++) {
        const struct rw_pair *file = &client->process.files.items[i];
        if (!rw_pairs_get(client->files, file->key))
            return rw_fail(err, EINVAL, "%s: process.files: '%s' is not among `files`",
                           file->origin, file->key);
    }
    return 0;
}

static int read_definition(struct rw_arena *arena, const char *path,
                           struct rw_client_definition *client, struct rw_error *err)
{
    RW_AUTO_TEXT_FILE struct rw_text_file file = {0};
    struct rw_node *written;
    if (rw_text_file_read(path, &file, err) < 0 || rw_yaml_parse(arena, &file, &written, err) < 0)
        return -1;
    struct rw_shaper shaper = {.arena = arena, .rows = rw_client_keys};
    if (rw_decode(arena, rw_client_keys, rw_shape(&shaper, written), client, err) < 0)
        return -1;
    if (!client->process.executable)
        client->process.executable = client->name;
    if (!client->rollback_method)
        client->rollback_param = NULL;
    if (rw_streq(client->rollback_extra_params, "[]"))
        client->rollback_extra_params = NULL;
    if (!client->rollback_pause != !client->rollback_resume)
        return rw_fail(err, EINVAL, "%s: rollback: 'pause' and 'resume' need each other", path);
    return check_files(client, err);
}

static int fail_unknown(const struct rw_strv *dirs, const char *name, struct rw_error *err)
{
    RW_AUTO_STRV struct rw_strv known = {0};
    for (size_t d = 0; d < dirs->count; d++) {
        RW_AUTO_STRV struct rw_strv files = {0};
        if (rw_list_dir(dirs->items[d], &files, err) < 0)
            return rw_wrap(err, "looking for a definition of '%s'", name);
        for (size_t f = 0; f < files.count; f++) {
            char *dot = strrchr(files.items[f], '.');
            if (!dot || !(rw_streq(dot, extensions[0]) || rw_streq(dot, extensions[1])))
                continue;
            *dot = '\0';
            if (!rw_list_has(rw_strv_view(&known), files.items[f]))
                rw_strv_add(&known, files.items[f]);
        }
    }
    rw_strv_sort(&known);
    RW_AUTO_FREE char *names = rw_list_join(rw_strv_view(&known), ", ");
    const char *nearest = rw_nearest(name, rw_strv_view(&known));
    rw_error_set(err, ENOENT, "unknown client '%s'", name);
    if (nearest)
        rw_error_append(err, " (did you mean '%s'?)", nearest);
    rw_error_append(err, "; there are %s, and runner.client_dirs adds your own", names);
    return -1;
}

int rw_client_load(struct rw_arena *arena, const char *const dirs[], const char *name,
                   const struct rw_client_definition **client, struct rw_error *err)
{
    RW_AUTO_STRV struct rw_strv search = {0};
    RW_AUTO_FREE char *shipped = rw_install_path(RW_SHARE_DIR "/clients");
    rw_strv_add_all(&search, dirs);
    rw_strv_add(&search, shipped);

    for (size_t d = 0; d < search.count && !strchr(name, '/'); d++) {
        for (size_t e = 0; e < RW_COUNT(extensions); e++) {
            const char *path =
                rw_arena_format(arena, "%s/%s%s", search.items[d], name, extensions[e]);
            if (!rw_exists(path))
                continue;
            struct rw_client_definition *found = rw_arena_alloc(arena, 1, sizeof *found);
            found->name = rw_arena_format(arena, "%s", name);
            *client = found;
            return read_definition(arena, path, found, err);
        }
    }
    return fail_unknown(&search, name, err);
}
