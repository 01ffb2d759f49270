#include "core/config/two_builds.h"

#include "core/base/child.h"
#include "core/base/file.h"
#include "core/config/yaml/decode.h"
#include "core/host/sysfs.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

#define ORIGIN "ab"
#define DEFAULT_CLIENT "geth"
#define DOCKER_SOCKET "/var/run/docker.sock"
/* Above this level of kernel.perf_event_paranoid, only root may profile. */
#define MOST_PARANOID 2

struct request {
    const struct rw_two_builds *two;
    enum rw_two_builds_use use;
};

struct editor {
    const struct rw_two_builds *two;
    struct rw_arena *arena;
    struct rw_node *runner, *benchmark, *shared;
    struct rw_node *template;
    const struct rw_client_definition *client;
    bool is_generated; /* `generate` wrote the suite. */
};

/* Where the user wrote something other than a map, decoding reports that, and edits are lost. */
static struct rw_node *map_at(struct rw_arena *arena, struct rw_node *parent, const char *key)
{
    struct rw_node *node = rw_node_section(arena, parent, key);
    return node->kind == RW_NODE_MAP ? node : rw_node_new(arena, RW_NODE_MAP, key, ORIGIN);
}

static void put(const struct editor *e, struct rw_node *map, const char *key, const char *text)
{
    rw_node_put_text(e->arena, map, key, rw_arena_format(e->arena, "%s", text), ORIGIN);
}

static bool is_set(const struct rw_node *map, const char *dotted_path)
{
    return !rw_node_is_unset(rw_node_at(map, dotted_path));
}

/* The template's own value of a key, else the shared level's. */
static const char *setting(const struct editor *e, const char *dotted_path)
{
    return rw_node_text(e->template, dotted_path) ?: rw_node_text(e->shared, dotted_path);
}

/* ---- what the builds are ---- */

static int check_kind(const char *build, bool *is_image, struct rw_error *err)
{
    RW_AUTO_FREE char *program = rw_which(build);
    bool is_path = rw_exists(build) || strspn(build, "./~") > 0;
    *is_image = !program && !is_path && strpbrk(build, ":@");
    if (program || *is_image)
        return 0;
    if (rw_exists(build) && !strchr(build, '/'))
        return rw_fail(err, EINVAL, "'%s' is not on PATH; write ./%s for the file here", build,
                       build);
    if (is_path)
        return rw_fail(err, EINVAL, "%s is not an executable file", build);
    return rw_fail(err, EINVAL,
                   "'%s' is neither a program nor an image with a tag, such as name:latest", build);
}

/* The client that a word of the build's name stands for, as "reth" does in "out/reth-main". */
static const char *client_in_name(struct rw_arena *arena, const char *const dirs[],
                                  const char *build)
{
    char *words = rw_arena_format(arena, "%s", rw_path_base(build));
    for (char *at = words; *at; at++)
        *at = isalpha((unsigned char)*at) ? (char)tolower((unsigned char)*at) : ' ';
    const struct rw_client_definition *client = NULL;
    for (const char *word; (word = strsep(&words, " "));)
        if (*word && rw_client_load(arena, dirs, word, &client, NULL) == 0)
            return word;
    return NULL;
}

static int choose_client(struct editor *e, struct rw_error *err)
{
    RW_AUTO_STRV struct rw_strv dirs = {0};
    RW_EACH_CHILD (dir, rw_node_get(e->runner, "client_dirs"))
        if (dir->kind == RW_NODE_SCALAR)
            rw_strv_add(&dirs, dir->text);
    const char *written = rw_node_text(e->template, "client");
    /* The instance of a generated config says nothing of the user's client. */
    if (e->is_generated && rw_streq(written, DEFAULT_CLIENT))
        written = NULL;
    const char *name = e->two->client ?: written;
    if (!name) {
        const char *old = client_in_name(e->arena, rw_strv_view(&dirs), e->two->builds[0]);
        const char *new = client_in_name(e->arena, rw_strv_view(&dirs), e->two->builds[1]);
        if (old && new && !rw_streq(old, new))
            return rw_fail(err, EINVAL,
                           "by their names, one build is %s and the other %s; if both are the same "
                           "client, name it with --client",
                           old, new);
        name = old ?: new ?: DEFAULT_CLIENT;
    }
    put(e, e->template, "client", name);
    return rw_client_load(e->arena, rw_strv_view(&dirs), name, &e->client, err);
}

static const char *runtime_for_images(const struct editor *e)
{
    const char *written = rw_node_text(e->runner, "container_runtime");
    if (rw_streq(written, "docker") || rw_streq(written, "podman"))
        return written;
    if (rw_has_text(getenv("DOCKER_HOST")))
        return "docker";
    return !rw_has_text(getenv("CONTAINER_HOST")) && rw_exists(DOCKER_SOCKET) ? "docker" : "podman";
}

/* ---- the settings ---- */

static void set_sampling(const struct editor *e, enum rw_two_builds_use use)
{
    for (const char *const *key =
             RW_ARGV("captures", "repeat_until", "compare_until", "skip_test_run");
         *key; key++)
        rw_node_remove(e->benchmark, *key);
    put(e, e->benchmark, "interleave", "true");
    put(e, e->benchmark, "results_dir", e->two->results_dir);
    if (use == RW_TO_PROFILE)
        return;
    struct rw_node *until = map_at(e->arena, e->benchmark, "compare_until");
    put(e, until, "precision", e->two->precision);
    put(e, until, "budget", e->two->budget);
    if (e->two->regression)
        put(e, until, "regression", e->two->regression);
}

/* A config that drops caches wants a cold client, and a chain has blocks of its own to warm up. */
static void set_warm_up(const struct editor *e)
{
    const char *drops = setting(e, "drop_memory_caches");
    bool is_settled = is_set(e->benchmark, "warmup") || is_set(e->benchmark, "self_warm_up") ||
                      is_set(e->benchmark, "tests.source.chain") ||
                      (drops && !rw_streq(drops, "disabled"));
    RW_EACH_CHILD (source, rw_node_at(e->benchmark, "tests.source"))
        is_settled = is_settled || is_set(source, "warm_up_steps");
    if (!is_settled)
        put(e, e->benchmark, "warmup", "1");
}

/* A reset that restores memory freezes the garbage collector's phase into each capture, which only
 * many boots average out. A state that starts from a genesis is in the client's caches anyway, so
 * there the client's own rollback call loses nothing, and lets that phase move on. */
static void set_strategy(const struct editor *e)
{
    if (setting(e, "rollback_strategy"))
        return;
    bool has_snapshot =
        is_set(e->template, "datadir") ||
        !rw_node_is_unset(rw_node_get(rw_node_at(e->runner, "client.datadirs"), e->client->name));
    bool by_call = e->client->rollback_forgets && !has_snapshot &&
                   !is_set(e->benchmark, "tests.source.chain") &&
                   !rw_node_first(rw_node_get(e->template, "strategy_options")) &&
                   !rw_node_first(rw_node_get(e->shared, "strategy_options"));
    put(e, e->template, "rollback_strategy", by_call ? "rpc-debug-setHead" : "auto");
}

/* Every client can start from the genesis of a generated suite, though its config names only geth.
 */
static void set_genesis(const struct editor *e)
{
    const struct rw_node *by_client = rw_node_get(e->shared, "genesis");
    const char *genesis = rw_node_text(by_client, DEFAULT_CLIENT);
    if (e->is_generated && genesis && !is_set(e->template, "genesis") &&
        !rw_node_get(by_client, e->client->name))
        put(e, e->template, "genesis", genesis);
}

static bool may_use_perf(void)
{
    RW_AUTO_FREE char *paranoid = rw_sysfs_text("/proc/sys/kernel/perf_event_paranoid");
    /* Ubuntu's perf is a script, which fails if the running kernel's own is missing. */
    RW_AUTO_BUF struct rw_buf version = {0};
    return paranoid && (geteuid() == 0 || strtol(paranoid, NULL, 10) <= MOST_PARANOID) &&
           rw_exec(RW_ARGV("perf", "--version"), &(struct rw_exec_options){.output = &version},
                   NULL) == 0;
}

/* The times of a profiled run are too long, so they are neither uploaded nor reported. */
static int set_profiler(const struct editor *e, struct rw_error *err)
{
    for (const char *const *key =
             RW_ARGV("results_upload", "generate_results_index", "generate_results_index_method",
                     "generate_suite_stats", "generate_suite_stats_method");
         *key; key++)
        rw_node_remove(e->benchmark, *key);
    rw_node_remove(e->runner, "live_reporting");
    const char *preset = setting(e, "profiler.preset");
    if (!rw_streq(preset, "perf") && !rw_streq(preset, "pprof")) {
        preset = may_use_perf() ? "perf" : "pprof";
        if (rw_streq(preset, "pprof") && !rw_streq(e->client->name, "geth"))
            return rw_fail(err, EINVAL,
                           "--profile needs perf, and either root or a kernel.perf_event_paranoid "
                           "of at most %d",
                           MOST_PARANOID);
        rw_node_remove(e->template, "profiler");
        struct rw_node *profiler = map_at(e->arena, e->template, "profiler");
        put(e, profiler, "preset", preset);
        /* Samples of a hardware counter stand for unequal times, above all in a short block. */
        struct rw_node *args = rw_node_new(e->arena, RW_NODE_LIST, "args", ORIGIN);
        struct rw_node *event = rw_node_new(e->arena, RW_NODE_SCALAR, NULL, ORIGIN);
        event->text = "--event=cpu-clock";
        rw_node_append(args, event);
        if (rw_streq(preset, "perf"))
            rw_node_put(profiler, args);
    }
    if (rw_streq(preset, "pprof") && rw_streq(setting(e, "rollback_strategy"), "live-rewind"))
        put(e, e->template, "rollback_strategy", "auto");
    return 0;
}

static int set_instances(const struct editor *e, struct rw_error *err)
{
    bool is_image[2];
    for (size_t i = 0; i < 2; i++)
        if (check_kind(e->two->builds[i], &is_image[i], err) < 0)
            return -1;
    if (is_image[0] != is_image[1])
        return rw_fail(err, EINVAL, "%s is an image and %s a program; give two of one kind",
                       e->two->builds[is_image[1]], e->two->builds[is_image[0]]);
    if (!*is_image && is_set(e->template, "entrypoint"))
        return rw_node_fail(rw_node_get(e->template, "entrypoint"), err,
                            "would run in place of both programs; leave it out");
    put(e, e->runner, "container_runtime", *is_image ? runtime_for_images(e) : "process");
    /* An image that was built here is in no registry. */
    if (*is_image && !setting(e, "pull_policy"))
        put(e, e->template, "pull_policy", "if-not-present");

    struct rw_node *list = rw_node_new(e->arena, RW_NODE_LIST, "instances", ORIGIN);
    for (size_t i = 0; i < 2; i++) {
        struct rw_node *instance = rw_node_copy(e->arena, e->template);
        put(e, instance, "id", i == 0 ? "old" : "new");
        put(e, instance, *is_image ? "image" : "executable", e->two->builds[i]);
        rw_node_append(list, instance);
    }
    rw_node_put(e->runner, list);
    return 0;
}

static int edit(struct rw_arena *arena, struct rw_node *root, const void *context,
                struct rw_error *err)
{
    const struct request *request = context;
    struct editor e = {
        .two = request->two, .arena = arena, .runner = map_at(arena, root, "runner")};
    e.benchmark = map_at(arena, e.runner, "benchmark");
    e.shared = map_at(arena, map_at(arena, e.runner, "client"), "config");
    e.is_generated = rw_streq(rw_node_text(e.benchmark, "tests.metadata.labels.name"), "generated");
    struct rw_node *first = rw_node_first(rw_node_get(e.runner, "instances"));
    if (first && first->kind != RW_NODE_MAP)
        return rw_node_fail(first, err, "must be a map");
    e.template = first ?: rw_node_new(arena, RW_NODE_MAP, NULL, ORIGIN);
    if (choose_client(&e, err) < 0)
        return -1;
    set_sampling(&e, request->use);
    set_warm_up(&e);
    set_strategy(&e);
    set_genesis(&e);
    if (request->use == RW_TO_PROFILE && set_profiler(&e, err) < 0)
        return -1;
    if (request->use == RW_TO_MEASURE) {
        rw_node_remove(e.template, "profiler");
        rw_node_remove(e.shared, "profiler");
    }
    return set_instances(&e, err);
}

int rw_two_builds_load(const struct rw_two_builds *two, enum rw_two_builds_use use,
                       const char *const files[], struct rw_plan **plan, struct rw_error *err)
{
    const struct request request = {two, use};
    const struct rw_plan_options options = {
        .labels = two->labels, .filter = two->filter, .edit = edit, .edit_context = &request};
    return rw_plan_load(files, &options, plan, err);
}
