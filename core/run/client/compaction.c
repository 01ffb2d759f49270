#include "core/run/client/compaction.h"

#include "core/base/cancel.h"
#include "core/base/child.h"
#include "core/base/file.h"
#include "core/base/log.h"
#include "core/base/secrets/secrets.h"
#include "core/base/units.h"
#include "core/base/walk.h"
#include "core/datadir/zfs_tool.h"
#include "core/host/mounts.h"
#include "core/http/http.h"
#include "core/json/write.h"
#include "core/run/client/compaction_marker.h"
#include "core/runtime/task.h"

#include <string.h>
#include <sys/stat.h>

/* This is one phase's work on one directory. */
struct job {
    const struct rw_client_spec *spec;
    const struct rw_launch_setup *setup;
    const struct rw_plan_compaction *config;
    const char *phase, *data_dir, *report_dir;
    int64_t deadline_ns;
};

enum outcome { COMPACTED = 0, FAILED = -1, LEFT_AS_IT_IS = 1 };

int rw_compaction_check_strategy(const struct rw_instance *instance,
                                 const struct rw_strategy *strategy, struct rw_error *err)
{
    const struct rw_plan_compaction *config = &instance->compaction;
    enum rw_compaction_phase last =
        rw_compacts(config, RW_BEFORE_BENCHMARKS) ? RW_BEFORE_BENCHMARKS : RW_BEFORE_PRE_RUNS;
    if (config->enabled && strategy->flags & RW_STRATEGY_RESETS_DISK &&
        rw_datadir_traits(instance->datadir.method)->promotes &&
        !rw_compaction_persists(config, last))
        return rw_fail(err, EINVAL,
                       "under the datadir method '%s', each reset by %s would undo the compaction "
                       "%s, unless db_compaction.persist keeps it",
                       instance->datadir.method, strategy->name, rw_compaction_phases[last]);
    return 0;
}

/* ---- the client's commands ---- */

/* An instance may point its client at a folder inside the datadir. So the flag that names the
 * datadir takes the value that it has last in the client's own command. */
static char *follow_client(const char *arg, const struct rw_strv *command)
{
    const char *place = strstr(arg, "={datadir}");
    int length = place ? (int)(place - arg) : 0;
    for (size_t i = command->count; place && i-- > 0;) {
        const char *given = command->items[i];
        if (strncmp(given, arg, (size_t)length) != 0)
            continue;
        if (given[length] == '=')
            return rw_strdup(given);
        if (!given[length] && command->items[i + 1])
            return rw_format("%s=%s", given, command->items[i + 1]);
    }
    return rw_strdup(arg);
}

static void make_command(const struct job *job, const char *const args[], const char *const extra[],
                         struct rw_strv *command)
{
    RW_AUTO_STRV struct rw_strv own = {0};
    for (; *args; args++) {
        RW_AUTO_FREE char *arg = follow_client(*args, &job->setup->command);
        rw_strv_add(&own, arg);
    }
    struct rw_instance tool = *job->spec->instance;
    struct rw_places places = job->setup->places;
    tool.command = rw_strv_view(&own);
    tool.extra_args = extra ? extra : RW_ARGV(NULL);
    places.genesis = NULL;
    rw_launch_command(&tool, &places, command);
}

static int run_command(const struct job *job, const struct rw_strv *command, const char *log_name,
                       struct rw_error *err)
{
    const struct rw_launch *client = &job->setup->launch;
    RW_AUTO_FREE char *name =
        rw_format("%s-db-%.*s", client->name, (int)strcspn(log_name, "."), log_name);
    RW_AUTO_FREE char *log_path = rw_path_join(job->report_dir, log_name);
    const struct rw_launch launch = {
        .name = name,
        .image = job->config->image ? job->config->image : client->image,
        .executable = client->executable,
        .entrypoint =
            job->setup->places.is_process ? NULL : job->spec->instance->client->entrypoint,
        .command = rw_strv_view(command),
        .labels = client->labels,
        .mounts = client->mounts,
        .mount_count = client->mount_count,
        .network = client->network,
        .log_path = log_path,
        .mirror_as = client->mirror_as,
    };
    int64_t left_ns = job->deadline_ns - rw_now_ns();
    if (left_ns <= 0)
        return rw_fail(err, ETIMEDOUT, "db_compaction.timeout was reached");
    return rw_runtime_run_once(job->spec->context->runtime, &launch, left_ns, err);
}

/* geth cannot inspect some databases that it can compact, so a failure only warns. */
static void inspect(const struct job *job, const char *log_name)
{
    const char *const *args = job->spec->instance->client->compaction.inspect_args;
    if (!job->config->inspect || !*args)
        return;
    RW_AUTO_STRV struct rw_strv command = {0};
    struct rw_error why;
    make_command(job, args, NULL, &command);
    if (run_command(job, &command, log_name, &why) < 0 && rw_cancel_check(NULL) == 0)
        rw_warn("the database could not be inspected: %s", why.message);
}

static int prepare(const struct job *job, struct rw_error *err)
{
    for (const char *const *step = job->config->prepare; *step; step++) {
        RW_AUTO_STRV struct rw_strv args = {0};
        RW_AUTO_STRV struct rw_strv command = {0};
        RW_AUTO_FREE char *file = rw_url_escape(*step, NULL);
        RW_AUTO_FREE char *log_name = rw_format("%s.log", file);
        rw_strv_split(&args, rw_pairs_get(job->spec->instance->client->compaction.prepare, *step),
                      ' ');
        if (!args.count)
            return rw_fail(err, EINVAL, "the definition's step '%s' has no arguments", *step);
        make_command(job, rw_strv_view(&args), NULL, &command);
        if (run_command(job, &command, log_name, err) < 0)
            return -1;
    }
    return 0;
}

/* ---- one phase ---- */

static int add_size(void *total, const char *path, const char *relative, bool is_dir,
                    struct rw_error *err)
{
    (void)relative;
    (void)err;
    struct stat file;
    if (!is_dir && lstat(path, &file) == 0)
        *(uint64_t *)total += (uint64_t)file.st_size;
    return 0;
}

/* Adds the phase's duration and the datadir's sizes to `account`. */
static int run_commands(const struct job *job, cJSON *account, struct rw_error *err)
{
    const struct rw_instance *instance = job->spec->instance;
    RW_AUTO_STRV struct rw_strv command = {0};
    RW_AUTO_FREE char *digest = NULL;
    uint64_t before = 0, after = 0;
    make_command(job, instance->client->compaction.args, job->config->extra_args, &command);
    rw_json_set(account, "command", rw_json_strings(rw_strv_view(&command)));
    if (job->config->image &&
        rw_runtime_fetch_image(job->spec->context->runtime, job->config->image,
                               instance->pull_policy, &digest, err) < 0)
        return -1;
    if (rw_walk(job->data_dir, add_size, &before, err) < 0)
        return -1;
    inspect(job, "inspect-before.txt");
    int64_t started_ns = rw_now_ns();
    if (prepare(job, err) < 0 || run_command(job, &command, "compact.log", err) < 0)
        return -1;
    int64_t duration_ns = rw_now_ns() - started_ns;
    inspect(job, "inspect-after.txt");
    if (rw_walk(job->data_dir, add_size, &after, err) < 0)
        return -1;
    int64_t duration_ms = duration_ns / RW_MS;
    cJSON_AddNumberToObject(account, "duration_ms", (double)duration_ms);
    cJSON *sizes = cJSON_AddObjectToObject(account, "datadir_bytes");
    cJSON_AddNumberToObject(sizes, "before", (double)before);
    cJSON_AddNumberToObject(sizes, "after", (double)after);
    rw_info("%s: compacted the database in %s, from %s to %s", job->phase,
            rw_show_time(duration_ns).text, rw_show_size(before).text, rw_show_size(after).text);
    return 0;
}

static int save_account(const char *path, const cJSON *account, struct rw_error *err)
{
    RW_AUTO_JW struct rw_jw w = {0};
    rw_jw_tree(&w, NULL, account);
    rw_redact_json(&w.text);
    return rw_jw_save(&w, path, err);
}

static enum outcome compact(const struct rw_client_spec *spec, const struct rw_launch_setup *setup,
                            const char *data_dir, enum rw_compaction_phase phase,
                            struct rw_error *err)
{
    const struct rw_plan_compaction *config = &spec->instance->compaction;
    const char *name = rw_compaction_phases[phase];
    RW_AUTO_FREE char *report_dir = rw_format("%s/db-compaction/%s", spec->run_dir, name);
    const struct job job = {
        spec, setup, config, name, data_dir, report_dir, rw_deadline(config->timeout_ns)};
    if (rw_make_dirs_below(spec->run_dir, report_dir, err) < 0)
        return FAILED;
    /* All samples of a run come from one kind of database, so its first compaction decides. */
    RW_AUTO_FREE char *path = rw_path_join(report_dir, "compaction.json");
    RW_AUTO_JSON cJSON *earlier = NULL;
    rw_json_load(path, &earlier, NULL);
    if (config->continue_on_error && rw_json_text(earlier, "error"))
        return LEFT_AS_IT_IS;
    rw_info("%s: compacting the database in %s", name, data_dir);
    RW_AUTO_JSON cJSON *account = rw_compaction_account(spec);
    if (run_commands(&job, account, err) == 0)
        return rw_compaction_mark(data_dir, phase, account, err) < 0 ||
                       save_account(path, account, err) < 0
                   ? FAILED
                   : COMPACTED;
    rw_error_prefix(err, "db_compaction, %s", name);
    if (rw_cancel_check(NULL) < 0)
        return FAILED;
    if (earlier && config->continue_on_error) {
        rw_error_append(err, " (the run cannot go on, since its database was compacted before)");
        return FAILED;
    }
    cJSON_AddStringToObject(account, "error", err->message);
    save_account(path, account, NULL);
    if (!config->continue_on_error)
        return FAILED;
    rw_warn("%s; the run goes on with the database as it is", err->message);
    return LEFT_AS_IT_IS;
}

/* ---- the source ---- */

/* Under these methods the client's data is a copy or a clone, which cannot replace the source. */
static bool happens_in_source(const struct rw_instance *instance, enum rw_compaction_phase phase)
{
    return rw_compaction_persists(&instance->compaction, phase) &&
           rw_datadir_traits(instance->datadir.method)->claim == RW_CLAIMS_NOTHING;
}

static int take_safety_snapshot(const struct rw_client_spec *spec, const char *source,
                                struct rw_error *err)
{
    RW_AUTO_MOUNT struct rw_mount mount = {0};
    if (rw_mount_find(source, &mount, err) < 0)
        return -1;
    if (!rw_streq(mount.type, "zfs"))
        return rw_fail(err, ENOTSUP,
                       "db_compaction: the source is on %s, where no safety snapshot can be taken; "
                       "to compact it without one, set persist.safety_snapshot to false",
                       mount.type);
    RW_AUTO_FREE char *snapshot =
        rw_format("%s@benchmarkoor-precompaction-%s", mount.source, rw_path_base(spec->run_dir));
    if (!rw_zfs_exists(snapshot) && rw_exec(RW_ARGV("zfs", "snapshot", snapshot), NULL, err) < 0)
        return rw_wrap(err, "db_compaction: taking the safety snapshot");
    rw_info("the snapshot %s keeps the source as it was before its compaction", snapshot);
    return 0;
}

int rw_compact_source(const struct rw_client_spec *spec, struct rw_phase_timer *timer,
                      struct rw_error *err)
{
    const struct rw_instance *instance = spec->instance;
    if (!spec->run_dir || !happens_in_source(instance, RW_BEFORE_PRE_RUNS))
        return 0;
    RW_AUTO_FREE char *source = rw_path_resolve(instance->datadir.source_dir);
    if (rw_compaction_is_marked(source, RW_BEFORE_PRE_RUNS, spec))
        return 0;
    RW_PHASE(timer, "db_compaction");
    if (instance->compaction.safety_snapshot && take_safety_snapshot(spec, source, err) < 0)
        return -1;
    struct rw_client_spec unprofiled = *spec;
    unprofiled.run_dir = NULL;
    struct rw_launch_setup setup = {0};
    rw_undo_id mark = rw_undo_mark(spec->context->undo);
    bool failed = rw_launch_setup_make(&setup, &unprofiled, source, err) < 0 ||
                  compact(spec, &setup, source, RW_BEFORE_PRE_RUNS, err) == FAILED;
    rw_launch_setup_free(&setup);
    return failed ? -1 : rw_undo_unwind(spec->context->undo, mark, err);
}

/* ---- the client's datadir ---- */

static bool is_asked(const struct rw_client_spec *spec, enum rw_compaction_phase phase)
{
    return spec->run_dir && rw_compacts(&spec->instance->compaction, phase) &&
           !happens_in_source(spec->instance, phase);
}

bool rw_compaction_is_due(const struct rw_compaction_target *target, enum rw_compaction_phase phase,
                          bool has_new_blocks)
{
    return is_asked(target->spec, phase) &&
           (has_new_blocks ||
            !rw_compaction_is_marked(rw_datadir_path(target->datadir), phase, target->spec));
}

int rw_compact(const struct rw_compaction_target *target, enum rw_compaction_phase phase,
               struct rw_error *err)
{
    const struct rw_instance *instance = target->spec->instance;
    RW_PHASE(target->timer, "db_compaction");
    enum outcome outcome =
        compact(target->spec, target->setup, rw_datadir_path(target->datadir), phase, err);
    if (outcome != COMPACTED)
        return outcome == FAILED ? -1 : 0;
    if (rw_compaction_persists(&instance->compaction, phase) &&
        rw_datadir_traits(instance->datadir.method)->promotes)
        return rw_datadir_promote(target->datadir, err);
    /* After the pre-run steps, it is the strategy that decides what the baseline is. */
    return phase == RW_BEFORE_PRE_RUNS ? rw_datadir_commit(target->datadir, false, err) : 0;
}
