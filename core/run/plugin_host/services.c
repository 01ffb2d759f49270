#include "core/run/plugin_host/services.h"

#include "core/base/cancel.h"
#include "core/base/child.h"
#include "core/base/log.h"

RW_PRINTF(3, 4)
static int fail(struct rw_error *err, int code, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    rw_error_vset(err, code, format, args);
    va_end(args);
    return -1;
}

RW_PRINTF(2, 3)
static int wrap(struct rw_error *err, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    RW_AUTO_FREE char *doing = rw_vformat(format, args);
    va_end(args);
    return rw_wrap(err, "%s", doing);
}

static const char *error_text(const struct rw_error *err)
{
    return err ? err->message : "";
}

static int error_code(const struct rw_error *err)
{
    return err ? err->code : 0;
}

RW_PRINTF(3, 4)
static void say(struct rw_run *run, enum rw_level level, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    RW_AUTO_FREE char *message = rw_vformat(format, args);
    va_end(args);
    enum rw_log_level ours = level == RW_LEVEL_INFO ? RW_LOG_INFO : RW_LOG_DEBUG;
    rw_log(level == RW_LEVEL_WARN ? RW_LOG_WARN : ours, "%s: %s", run->strategy->name, message);
}

static const char *option(struct rw_run *run, const char *key)
{
    return rw_plugin_options_text(&run->spec.client_spec->reset->options, key);
}

static uint64_t option_number(struct rw_run *run, const char *key)
{
    return rw_plugin_options_number(&run->spec.client_spec->reset->options, key);
}

static const char *fact(struct rw_run *run, const char *key)
{
    static const struct rw_launch_setup unmade;
    const struct rw_instance *instance = run->spec.client_spec->instance;
    const struct rw_client *client = run->spec.client;
    const struct rw_launch_setup *setup = client ? rw_client_setup(client) : &unmade;
    const struct rw_task *task = rw_client_task(client);
    const char *datadir =
        rw_client_datadir(client) ? rw_datadir_path(rw_client_datadir(client)) : NULL;
    if (setup->jwt_file && rw_streq(key, "jwt_file") &&
        rw_launch_setup_write_jwt(setup, run->spec.client_spec, NULL) < 0)
        return NULL;
    const char *facts[][2] = {
        {"instance", instance->id},
        {"client", instance->client->name},
        {"runtime", run->spec.client_spec->context->plan->runtime},
        {"datadir_method", run->spec.client_spec->reset->datadir.method},
        {"drop_memory_caches", instance->drop_memory_caches},
        {"rollback_method", instance->client->rollback_method},
        {"rollback_param", instance->client->rollback_param},
        {"rollback_extra_params", instance->client->rollback_extra_params},
        {"rollback_pause", instance->client->rollback_pause},
        {"rollback_resume", instance->client->rollback_resume},
        {"datadir", datadir},
        {"client_datadir", !datadir || setup->places.is_process ? datadir : instance->data_mount},
        {"work_dir", setup->work_dir},
        {"jwt_file", setup->jwt_file},
        {"rpc_url", task ? rw_task_rpc_url(task) : NULL},
        {"engine_url", task ? rw_task_engine_url(task) : NULL},
        {"test", run->test},
    };
    for (size_t i = 0; i < RW_COUNT(facts); i++)
        if (rw_streq(facts[i][0], key))
            return facts[i][1];
    return NULL;
}

/* Each service that acts on the client or its data starts with one of these. */

static int need_client(struct rw_run *run, struct rw_error *err)
{
    return run->spec.client ? 0 : rw_fail(err, ESRCH, "there is no client during preflight");
}

static int need_datadir(struct rw_run *run, struct rw_error *err)
{
    return rw_client_datadir(run->spec.client)
               ? 0
               : rw_fail(err, ENOTSUP, "the client's datadir is not ours");
}

static int client_pid(struct rw_run *run)
{
    return rw_client_pid(run->spec.client);
}

static const char *client_cgroup(struct rw_run *run, const char *controller)
{
    const struct rw_cgroup_dir *dir =
        client_pid(run) ? rw_task_cgroup(rw_client_task(run->spec.client), controller) : NULL;
    return dir ? dir->path : NULL;
}

static int client_memory(struct rw_run *run, uint64_t *bytes, struct rw_error *err)
{
    return need_client(run, err) < 0 ? -1
                                     : rw_task_memory(rw_client_task(run->spec.client), bytes, err);
}

static int64_t as_duration(uint64_t ns)
{
    return (int64_t)RW_MIN(ns, (uint64_t)INT64_MAX);
}

static int client_stop(struct rw_run *run, uint64_t grace_ns, struct rw_error *err)
{
    return need_client(run, err) < 0 ? -1
                                     : rw_client_stop(run->spec.client, as_duration(grace_ns), err);
}

static int client_remove(struct rw_run *run, struct rw_error *err)
{
    return need_client(run, err) < 0 ? -1 : rw_client_remove(run->spec.client, err);
}

static int client_start(struct rw_run *run, struct rw_error *err)
{
    struct rw_error unwanted;
    err = err ? err : &unwanted;
    if (need_client(run, err) < 0 || rw_client_boot(run->spec.client, err) < 0)
        return -1;
    return run->spec.after_boot(run->spec.context, err);
}

static void count(struct rw_run *run, const char *name, int64_t amount)
{
    rw_tally_add(&run->timer->counters, name, amount);
}

static void count_statistic(void *run, const char *name, int64_t value)
{
    count(run, name, value);
}

static struct rw_checkpoint_request request_for(struct rw_run *run, const struct rw_checkpoint *how)
{
    return (struct rw_checkpoint_request){.archive = how->archive,
                                          .pre_dump_rounds = how->pre_dump_rounds,
                                          .pre_dump_mode = how->pre_dump_mode,
                                          .on_statistic = count_statistic,
                                          .context = run};
}

static int checkpoint_check(struct rw_run *run, const struct rw_checkpoint *how,
                            struct rw_error *err)
{
    struct rw_checkpoint_request request = request_for(run, how);
    return rw_runtime_checkpoint_check(run->spec.client_spec->context->runtime, &request, err);
}

static int checkpoint(struct rw_run *run, const struct rw_checkpoint *how, struct rw_error *err)
{
    RW_PHASE(run->timer, "checkpoint");
    struct rw_checkpoint_request request = request_for(run, how);
    if (need_client(run, err) < 0)
        return -1;
    rw_client_disconnect(run->spec.client);
    return rw_task_checkpoint(rw_client_task(run->spec.client), &request, err);
}

static int restore(struct rw_run *run, const struct rw_checkpoint *how, struct rw_error *err)
{
    RW_PHASE(run->timer, "restore");
    struct rw_checkpoint_request request = request_for(run, how);
    if (need_client(run, err) < 0 ||
        rw_task_restore(rw_client_task(run->spec.client), &request, err) < 0 ||
        rw_client_connect(run->spec.client, err) < 0)
        return -1;
    rw_client_watch(run->spec.client);
    return 0;
}

static int datadir_commit(struct rw_run *run, struct rw_error *err)
{
    RW_PHASE(run->timer, "datadir_commit");
    if (need_datadir(run, err) < 0)
        return -1;
    run->has_committed = true;
    return rw_datadir_commit(rw_client_datadir(run->spec.client), client_pid(run) != 0, err);
}

static int datadir_rollback(struct rw_run *run, struct rw_error *err)
{
    RW_PHASE(run->timer, "datadir_rollback");
    if (client_pid(run))
        return rw_fail(err, EBUSY, "the datadir cannot be rolled back under a running client");
    return need_datadir(run, err) < 0
               ? -1
               : rw_datadir_rollback(rw_client_datadir(run->spec.client), err);
}

static int datadir_baseline(struct rw_run *run, const char **path, struct rw_error *err)
{
    return need_datadir(run, err) < 0
               ? -1
               : rw_datadir_baseline(rw_client_datadir(run->spec.client), path, err);
}

static int rpc(struct rw_run *run, enum rw_port port, const char *method, const char *params,
               const char **result, struct rw_error *err)
{
    struct rw_span answer;
    if (rw_client_ask(run->spec.client, port, method, params, &answer, err) < 0)
        return -1;
    free(run->rpc_result);
    run->rpc_result = rw_strndup(answer.data, answer.length);
    if (result)
        *result = run->rpc_result;
    return 0;
}

static struct rw_head as_head(const struct rw_block *block)
{
    struct rw_head head = {.number = block->number};
    rw_copy_text(head.hash, sizeof head.hash, block->hash);
    rw_copy_text(head.state_root, sizeof head.state_root, block->state_root);
    return head;
}

static int head(struct rw_run *run, struct rw_head *out, struct rw_error *err)
{
    struct rw_block block;
    if (rw_client_head(run->spec.client, &block, err) < 0)
        return -1;
    *out = as_head(&block);
    return 0;
}

static const struct rw_head *baseline(struct rw_run *run)
{
    run->baseline = as_head(run->spec.baseline);
    return &run->baseline;
}

static void disconnect(struct rw_run *run)
{
    if (!rw_client_rpc(run->spec.client, RW_PORT_RPC))
        return;
    rw_rpc_disconnect(rw_client_rpc(run->spec.client, RW_PORT_RPC));
    rw_rpc_disconnect(rw_client_rpc(run->spec.client, RW_PORT_ENGINE));
}

static int undo_push(struct rw_run *run, const char *kind, const char *const args[], uint64_t *id,
                     struct rw_error *err)
{
    const char *const *kinds =
        RW_ARGV(RW_UNDO_REMOVE, RW_UNDO_RMDIR, RW_UNDO_UNMOUNT, RW_UNDO_WRITE, RW_UNDO_COMMAND);
    if (!rw_list_has(kinds, kind) || !args || !args[0] || args[0][0] != '/')
        return rw_fail(err, EINVAL, "an undo entry needs a known kind and an absolute path");
    rw_undo_id entry = 0;
    if (rw_undo_push(run->spec.client_spec->context->undo, kind, args, &entry, err) < 0)
        return -1;
    *RW_APPEND(run->entries, run->entry_count) = entry;
    if (id)
        *id = entry;
    return 0;
}

static int undo_now(struct rw_run *run, uint64_t id, struct rw_error *err)
{
    for (size_t i = run->entry_count; i > 0; i--)
        if (run->entries[i - 1] == id)
            return rw_undo_run(run->spec.client_spec->context->undo, &run->entries[i - 1], err);
    return 0;
}

static int exec(struct rw_run *run, const char *const argv[], struct rw_error *err)
{
    (void)run;
    return rw_exec(argv, NULL, err);
}

static int exec_output(struct rw_run *run, const char *const argv[], uint64_t timeout_ns,
                       const char **output, struct rw_error *err)
{
    RW_AUTO_BUF struct rw_buf text = {0};
    const struct rw_exec_options options = {.output = &text, .timeout_ns = as_duration(timeout_ns)};
    if (rw_exec(argv, &options, err) < 0)
        return -1;
    free(run->exec_output);
    run->exec_output = rw_buf_take(&text);
    if (output)
        *output = run->exec_output;
    return 0;
}

static int pause_for(struct rw_run *run, uint64_t duration_ns, struct rw_error *err)
{
    (void)run;
    return rw_sleep(as_duration(duration_ns), err);
}

static void phase(struct rw_run *run, const char *name)
{
    rw_phase_timer_switch(run->timer, name);
}

const struct rw_host rw_services = {
    .struct_size = sizeof rw_services,
    .fail = fail,
    .wrap = wrap,
    .error_text = error_text,
    .error_code = error_code,
    .log = say,
    .option = option,
    .option_number = option_number,
    .fact = fact,
    .client_pid = client_pid,
    .client_cgroup = client_cgroup,
    .client_memory = client_memory,
    .client_stop = client_stop,
    .client_remove = client_remove,
    .client_start = client_start,
    .checkpoint_check = checkpoint_check,
    .checkpoint = checkpoint,
    .restore = restore,
    .datadir_commit = datadir_commit,
    .datadir_rollback = datadir_rollback,
    .datadir_baseline = datadir_baseline,
    .rpc = rpc,
    .head = head,
    .baseline = baseline,
    .disconnect = disconnect,
    .undo_push = undo_push,
    .undo_now = undo_now,
    .exec = exec,
    .sleep = pause_for,
    .phase = phase,
    .count = count,
    .exec_output = exec_output,
};
