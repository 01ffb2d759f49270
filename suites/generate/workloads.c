#include "suites/generate/workloads.h"

#include "core/base/install.h"
#include "core/config/yaml/decode.h"
#include "core/config/yaml/parse.h"
#include "core/config/yaml/shape.h"
#include "suites/generate/evm.h"

#include <string.h>
#include <strings.h>

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."

/* A workload as the file has it. Code may be a text or a list of texts. */
struct written {
    const char *name, *target, *existing, *transfers;
    const char *const *setup, *const *body, *const *fill;
    bool stateful;
    uint64_t gas;
    struct rw_pairs gas_from;
};

/* clang-format off */
#define RW_TARGET struct written
static const struct rw_option workload_keys[] = {
    RW_KEY("name", TEXT, name, "The start of its tests' names.", .flags = RW_OPT_REQUIRED),
    RW_KEY("body", TEXTS, body, "The code that the loop repeats."),
    RW_KEY("setup", TEXTS, setup, "Code that runs once, before the loop."),
    RW_KEY("target", TEXT, target, "The opcode or precompile that it measures."),
    RW_KEY("gas", NUMBER, gas, "What one target operation must cost.", .flags = RW_OPT_POSITIVE),
    RW_KEY("gas_from", PAIRS, gas_from, "Forks, each with that cost from there on."),
    RW_KEY("stateful", BOOL, stateful, "A setup block deploys its contract.", .fallback = "false"),
    RW_KEY("existing", TEXT, existing, "What each value of the counter names.",
           .choices = RW_ARGV("slots", "accounts")),
    RW_KEY("fill", TEXTS, fill, "Code that the setup block runs for each value of the counter."),
    RW_KEY("transfers", TEXT, transfers, "In place of a body: plain transfers, and to whom.",
           .choices = RW_ARGV("same_account", "new_accounts")),
    {0},
};
static const struct rw_option file_keys[] = {
    RW_GROUP("workloads", LIST, "The workloads.", .flags = RW_OPT_REQUIRED, .rows = workload_keys),
    {0},
};

/* The first name is the one that EEST's benchmarks use. */
static const struct {
    uint64_t address;
    const char *names[3];
} precompiles[] = {
    {0x01, {"ECRECOVER"}},
    {0x02, {"SHA2-256", "SHA256"}},
    {0x03, {"RIPEMD-160", "RIPEMD160"}},
    {0x04, {"IDENTITY"}},
    {0x05, {"MODEXP"}},
    {0x06, {"BN128_ADD", "BN254_ADD", "ECADD"}},
    {0x07, {"BN128_MUL", "BN254_MUL", "ECMUL"}},
    {0x08, {"BN128_PAIRING", "BN254_PAIRING", "ECPAIRING"}},
    {0x09, {"BLAKE2F"}},
    {0x0a, {"POINT_EVALUATION"}},
    {0x0b, {"BLS12_G1ADD"}},
    {0x0c, {"BLS12_G1MSM"}},
    {0x0d, {"BLS12_G2ADD"}},
    {0x0e, {"BLS12_G2MSM"}},
    {0x0f, {"BLS12_PAIRING", "BLS12_PAIRING_CHECK"}},
    {0x10, {"BLS12_MAP_FP_TO_G1"}},
    {0x11, {"BLS12_MAP_FP2_TO_G2"}},
    {0x100, {"P256VERIFY"}},
};
/* clang-format on */

/* A config only warns of an unknown key, but a workload without one would measure other work. */
static int check_keys(const struct rw_option rows[], const struct rw_node *map,
                      struct rw_error *err)
{
    RW_EACH_CHILD (child, map) {
        if (!child->key || rw_option_find(rows, child->key) || rw_starts_with(child->key, "x-"))
            continue;
        RW_AUTO_FREE char *key = rw_excerpt(rw_span_of(child->key), 80);
        const char *meant = rw_option_suggest(rows, child->key);
        rw_error_set(err, EINVAL, "%s: unknown key '%s'", child->origin, key);
        if (meant)
            rw_error_append(err, " (did you mean '%s'?)", meant);
        else if (rows == file_keys)
            rw_error_append(err, "; the file holds a list under the key 'workloads'");
        return -1;
    }
    return 0;
}

/* Shaping would split a lone text at its commas, and so cut a comment in two. */
static void keep_code_whole(struct rw_arena *arena, struct rw_node *workload)
{
    RW_EACH_CHILD (child, workload) {
        const struct rw_option *row = child->key ? rw_option_find(workload_keys, child->key) : NULL;
        if (!row || row->type != RW_OPT_TEXTS || child->kind != RW_NODE_SCALAR || !*child->text)
            continue;
        struct rw_node *text = rw_node_copy(arena, child);
        text->key = NULL;
        child->kind = RW_NODE_LIST;
        child->text = NULL;
        rw_node_append(child, text);
    }
}

/* The name becomes a folder and a file, which the config's globs must match. */
static int read_name(struct rw_arena *arena, const char *text, struct rw_workload_spec *workload,
                     struct rw_error *err)
{
    const char *name = strchr(text, '/') ? text : rw_arena_format(arena, "own/%s", text);
    const char *slash = name + strspn(name, NAME_CHARACTERS);
    if (slash == name || *slash != '/' || !slash[1] || *name == '.' || slash[1] == '.' ||
        slash[1 + strspn(slash + 1, NAME_CHARACTERS)] || strlen(name) > RW_WORKLOAD_NAME_MAX) {
        RW_AUTO_FREE char *shown = rw_excerpt(rw_span_of(text), 80);
        return rw_fail(err, EINVAL,
                       "%s: '%s' is no name such as 'group/name': at most %d letters, digits, '_', "
                       "'-' and '.', with no '.' at the start of a part",
                       workload->origin, shown, RW_WORKLOAD_NAME_MAX);
    }
    workload->name = name;
    return 0;
}

static int read_code(struct rw_arena *arena, const char *key, const char *const texts[],
                     struct rw_span *code, struct rw_error *err)
{
    RW_AUTO_FREE char *source = rw_list_join(texts, "\n");
    RW_AUTO_BUF struct rw_buf bytes = {0};
    if (rw_evm_read(source, &bytes, err) < 0)
        return rw_wrap(err, "%s", key);
    code->length = bytes.length;
    code->data = rw_arena_keep(arena, rw_buf_take(&bytes));
    return 0;
}

static int read_target(const char *name, struct rw_workload_target *target, struct rw_error *err)
{
    target->opcode = rw_evm_opcode(name);
    if (target->opcode >= 0) {
        target->name = rw_evm_name((size_t)target->opcode);
        return 0;
    }
    for (size_t i = 0; i < RW_COUNT(precompiles); i++) {
        const char *const *names = precompiles[i].names;
        for (size_t n = 0; n < RW_COUNT(precompiles[i].names) && names[n]; n++) {
            if (strcasecmp(names[n], name) == 0) {
                target->name = names[0];
                target->precompile = precompiles[i].address;
                return 0;
            }
        }
    }
    RW_AUTO_FREE char *shown = rw_excerpt(rw_span_of(name), 80);
    return rw_fail(err, EINVAL, "the target '%s' is neither an opcode nor a precompile", shown);
}

static int read_price(const struct written *written, const struct rw_fork *fork, uint64_t *gas,
                      struct rw_error *err)
{
    static const struct rw_option price = {.type = RW_OPT_NUMBER, .flags = RW_OPT_POSITIVE};
    if (!written->target && (written->gas || written->gas_from.count))
        return rw_fail(err, EINVAL, "it has a price, but no 'target' that this is the price of");
    *gas = written->gas;
    const struct rw_fork *latest = rw_forks;
    for (size_t i = 0; i < written->gas_from.count; i++) {
        const struct rw_fork *from = NULL;
        uint64_t number = 0;
        if (rw_fork_find(written->gas_from.items[i].key, &from, err) < 0 ||
            rw_option_parse(&price, written->gas_from.items[i].value, &number, err) < 0)
            return rw_wrap(err, "gas_from");
        if (from >= latest && from <= fork) {
            latest = from;
            *gas = number;
        }
    }
    return 0;
}

static int read_transfers(const struct written *written, struct rw_workload_spec *workload,
                          struct rw_error *err)
{
    if (*written->body || *written->setup || *written->fill || written->existing ||
        written->target || written->stateful || written->gas || written->gas_from.count)
        return rw_fail(err, EINVAL, "'transfers' goes with no other key than 'name'");
    workload->kind = rw_streq(written->transfers, "same_account") ? RW_WORKLOAD_TRANSFER_SAME
                                                                  : RW_WORKLOAD_TRANSFER_NEW;
    workload->target.name = "TRANSFER";
    return 0;
}

static int read_loop(struct rw_arena *arena, const struct written *written,
                     const struct rw_fork *fork, struct rw_workload_spec *workload,
                     struct rw_error *err)
{
    if (written->existing && *written->fill)
        return rw_fail(err, EINVAL, "'existing' does its own filling, and so excludes 'fill'");
    bool on_slots = rw_streq(written->existing, "slots");
    const char *const standard_fill[] = {
        on_slots ? "1 DUP2 SSTORE" : "0 0 0 0 1 DUP6 0 CALL REQUIRE", NULL};
    if (written->existing)
        workload->existing = on_slots ? RW_EXISTING_SLOTS : RW_EXISTING_ACCOUNTS;
    if (read_code(arena, "body", written->body, &workload->body, err) < 0 ||
        read_code(arena, "setup", written->setup, &workload->setup, err) < 0 ||
        read_code(arena, "fill", written->existing ? standard_fill : written->fill, &workload->fill,
                  err) < 0 ||
        (written->target && read_target(written->target, &workload->target, err) < 0) ||
        read_price(written, fork, &workload->target.gas, err) < 0)
        return -1;
    if (written->stateful || workload->fill.length)
        workload->kind = RW_WORKLOAD_STATEFUL;
    return workload->body.length ? 0 : rw_fail(err, EINVAL, "it has no 'body'");
}

static int add_workload(struct rw_workload_list *workloads, struct rw_node *node, bool is_built_in,
                        const struct rw_fork *fork, struct rw_error *err)
{
    struct rw_arena *arena = workloads->arena;
    struct written written = {0};
    struct rw_workload_spec workload = {
        .origin = node->origin, .is_built_in = is_built_in, .target.opcode = -1};
    if (workloads->count == RW_WORKLOADS_MAX)
        return rw_fail(err, E2BIG, "%s: there are more than %d workloads", node->origin,
                       RW_WORKLOADS_MAX);
    if (rw_decode(arena, workload_keys, node, &written, err) < 0 ||
        read_name(arena, written.name, &workload, err) < 0)
        return -1;
    for (size_t i = 0; i < workloads->count; i++)
        if (rw_streq(workloads->items[i].name, workload.name))
            return rw_fail(err, EINVAL, "%s: the name %s is already taken at %s", workload.origin,
                           workload.name, workloads->items[i].origin);
    if ((written.transfers ? read_transfers(&written, &workload, err)
                           : read_loop(arena, &written, fork, &workload, err)) < 0)
        return rw_workload_wrap(&workload, err);
    *RW_APPEND(workloads->items, workloads->count) = workload;
    return 0;
}

static int read_file(struct rw_workload_list *workloads, const char *path, bool is_built_in,
                     const struct rw_fork *fork, struct rw_error *err)
{
    RW_AUTO_TEXT_FILE struct rw_text_file file = {0};
    struct rw_node *root = NULL;
    if (rw_text_file_read(path, &file, err) < 0 ||
        rw_yaml_parse(workloads->arena, &file, &root, err) < 0 ||
        check_keys(file_keys, root, err) < 0)
        return -1;
    RW_EACH_CHILD (list, root) {
        if (list->kind != RW_NODE_LIST || rw_starts_with(list->key, "x-"))
            continue;
        RW_EACH_CHILD (item, list) {
            if (check_keys(workload_keys, item, err) < 0)
                return -1;
            keep_code_whole(workloads->arena, item);
        }
    }
    struct rw_shaper shaper = {.arena = workloads->arena, .rows = file_keys, .quiet = true};
    root = rw_shape(&shaper, root);
    if (rw_decode(workloads->arena, file_keys, root, NULL, err) < 0)
        return -1;
    RW_EACH_CHILD (item, rw_node_get(root, "workloads"))
        if (add_workload(workloads, item, is_built_in, fork, err) < 0)
            return -1;
    return 0;
}

int rw_workload_list_load(const char *const files[], const char *built_in,
                          const struct rw_fork *fork, struct rw_workload_list *workloads,
                          struct rw_error *err)
{
    static const char *const by_default[] = {RW_WORKLOADS_BUILT_IN, NULL};
    *workloads = (struct rw_workload_list){.arena = rw_arena_new()};
    RW_AUTO_FREE char *relative = rw_format(RW_SHARE_DIR "/workloads/%s.yaml", built_in);
    RW_AUTO_FREE char *shipped = rw_install_path(relative);
    for (const char *const *file = files && *files ? files : by_default; *file; file++) {
        bool is_built_in = rw_streq(*file, RW_WORKLOADS_BUILT_IN);
        if (read_file(workloads, is_built_in ? shipped : *file, is_built_in, fork, err) < 0)
            return -1;
    }
    return 0;
}

void rw_workload_list_free(struct rw_workload_list *workloads)
{
    free(workloads->items);
    rw_arena_free(&workloads->arena);
    *workloads = (struct rw_workload_list){0};
}
