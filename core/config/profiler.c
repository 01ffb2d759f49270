#include "core/config/profiler.h"

#include "core/base/clock.h"
#include "core/base/text.h"
#include "core/config/yaml/node.h"

#include <inttypes.h>

#define NETHERMIND_MOUNT "/nethermind/diag"
#define DEFAULT_MOUNT "/tmp/profiles"
#define DEFAULT_STOP_TIMEOUT_NS (300 * RW_SECOND)
#define NEEDS_DIAG_IMAGE "only Nethermind's diagnostic images act on DIAG_WITH"

/* clang-format off */
#define RW_TARGET struct rw_plan_profiler
const struct rw_option rw_profiler_keys[] = {
    RW_KEY("preset", TEXT, preset_name, "`none` turns a shared profiler off.",
           .choices = RW_ARGV("perf", "pprof", "dottrace", "dotmemory", "dotnet-trace", "none")),
    RW_KEY("wrapper", TEXTS, wrapper, "Any profiler's command, put before the client's. It writes "
           "into `{profiles}`."),
    RW_KEY("blocks", TEXTS, blocks, "For `dottrace`, which it implies: block numbers, `all`, or "
           "by default `auto`, the measured ones."),
    RW_KEY("program", TEXT, program, "For `perf` and `dottrace`: where the program is."),
    RW_KEY("args", TEXTS, args, "For `perf` and `dottrace`: further arguments."),
    RW_KEY("stop_timeout", DURATION, stop_timeout_ns, "How long writing a profile may take; by "
           "default `5m`.", .flags = RW_OPT_POSITIVE),
    {0},
};
#undef RW_TARGET
/* clang-format on */

static const struct rw_profiler_preset presets[] = {
    {.name = "perf",
     .kind = RW_PROFILER_ATTACHES,
     .program = "perf",
     /* Listening for BPF programs would add a second to each test. */
     .args = RW_ARGV("record", "-g", "--no-bpf-event"),
     .suffix = ".perf.data"},
    {.name = "pprof",
     .kind = RW_PROFILER_BY_RPC,
     .mount = DEFAULT_MOUNT,
     .start_method = "debug_startCPUProfile",
     .stop_method = "debug_stopCPUProfile",
     .suffix = ".pprof",
     .writes_pprof = true},
    /* DIAG_WITH would make dotTrace record a timeline, which the XML converter cannot read. */
    {.name = "dottrace",
     .program = "/opt/diag-tools/dottrace",
     .args =
         RW_ARGV("start", "--framework=netcore", "--profiling-type=sampling",
                 "--propagate-exit-code", "--service-output=on", "--save-to={profiles}/dottrace"),
     .client_program = "/nethermind/nethermind",
     .mount = NETHERMIND_MOUNT,
     .blocks_variable = "NETHERMIND_PROFILE_BLOCKS",
     .blocks_flag = "--use-api",
     .if_empty = "single blocks need a build with Nethermind's BlockProfiler plugin; "
                 "'blocks: all' does not"},
    {.name = "dotmemory",
     .mount = NETHERMIND_MOUNT,
     .variable = {.key = "DIAG_WITH", .value = "dotmemory"},
     .if_empty = NEEDS_DIAG_IMAGE},
    {.name = "dotnet-trace",
     .mount = NETHERMIND_MOUNT,
     .variable = {.key = "DIAG_WITH", .value = "dotnet-trace"},
     .if_empty = NEEDS_DIAG_IMAGE},
};

static const struct rw_profiler_preset own_wrapper = {
    .name = "wrapper", .mount = DEFAULT_MOUNT, .if_empty = "a wrapper must write into {profiles}"};

static const struct rw_profiler_preset *find_preset(const struct rw_plan_profiler *profiler)
{
    for (size_t i = 0; i < RW_COUNT(presets); i++)
        if (profiler->preset_name ? rw_streq(presets[i].name, profiler->preset_name)
                                  : *profiler->blocks && presets[i].blocks_variable)
            return &presets[i];
    return !profiler->preset_name && *profiler->wrapper ? &own_wrapper : NULL;
}

static int read_blocks(struct rw_arena *arena, struct rw_plan_profiler *profiler,
                       const struct rw_node *node, struct rw_error *err)
{
    const char *const *blocks = profiler->blocks;
    const char *word = blocks[0] && !blocks[1] ? blocks[0] : NULL;
    profiler->by_block = profiler->preset->blocks_variable && !rw_streq(word, "all");
    if (!*blocks || !profiler->by_block || rw_streq(word, "auto"))
        return 0;
    RW_AUTO_BUF struct rw_buf list = {0};
    for (size_t i = 0; blocks[i]; i++) {
        uint64_t number = 0;
        if (!rw_parse_u64(rw_span_trim(rw_span_of(blocks[i])), 10, &number))
            return rw_node_fail(node, err, "'%s' is no block number: write numbers, auto or all",
                                blocks[i]);
        rw_buf_printf(&list, "%s%" PRIu64, i ? "," : "", number);
    }
    profiler->block_list = rw_arena_keep(arena, rw_buf_take(&list));
    return 0;
}

static void fill_wrapper(struct rw_arena *arena, struct rw_plan_profiler *profiler)
{
    RW_AUTO_STRV struct rw_strv words = {0};
    rw_strv_add(&words, profiler->program);
    rw_strv_add_all(&words, profiler->preset->args);
    if (profiler->by_block)
        rw_strv_add(&words, profiler->preset->blocks_flag);
    rw_strv_add_all(&words, profiler->args);
    rw_strv_add(&words, "--");
    const char **wrapper = (const char **)rw_arena_alloc(arena, words.count + 1, sizeof *wrapper);
    for (size_t i = 0; i < words.count; i++)
        wrapper[i] = rw_arena_format(arena, "%s", words.items[i]);
    profiler->wrapper = wrapper;
}

static int check_keys(const struct rw_plan_profiler *profiler, const struct rw_node *node,
                      struct rw_error *err)
{
    const struct rw_profiler_preset *preset = profiler->preset;
    bool has_own = *profiler->wrapper;
    const struct {
        const char *key;
        bool applies;
    } keys[] = {
        {"blocks", preset->blocks_variable},
        {"wrapper", preset == &own_wrapper || preset->client_program},
        {"program", preset->program && !has_own},
        {"args", preset->program && !has_own},
    };
    for (size_t i = 0; i < RW_COUNT(keys); i++) {
        const struct rw_node *given = rw_node_get(node, keys[i].key);
        if (!keys[i].applies && !rw_node_is_unset(given))
            return rw_node_fail(given, err, "does not go with %s",
                                has_own && i > 1 ? "a wrapper" : preset->name);
    }
    return 0;
}

int rw_finish_profiler(struct rw_arena *arena, const char *runtime,
                       struct rw_plan_profiler *profiler, const struct rw_node *node,
                       struct rw_error *err)
{
    const struct rw_profiler_preset *preset = profiler->preset = find_preset(profiler);
    if (!preset && !profiler->preset_name && (profiler->program || *profiler->args))
        return rw_node_fail(node, err, "needs a 'preset' or a 'wrapper'");
    if (!preset)
        return 0;
    if (rw_streq(runtime, "external"))
        return rw_node_fail(node, err, "an external client cannot be profiled from here");
    if (preset->variable.key && rw_streq(runtime, "process"))
        return rw_node_fail(node, err,
                            "%s is started by the entry point of Nethermind's diagnostic image; "
                            "under the process runtime, give its command as 'wrapper' instead",
                            preset->name);
    if (check_keys(profiler, node, err) < 0 ||
        read_blocks(arena, profiler, rw_node_get(node, "blocks"), err) < 0)
        return -1;
    if (!profiler->stop_timeout_ns)
        profiler->stop_timeout_ns = DEFAULT_STOP_TIMEOUT_NS;
    if (!profiler->program)
        profiler->program = preset->program;
    if (preset->client_program && !*profiler->wrapper)
        fill_wrapper(arena, profiler);
    return 0;
}
