/* Opening and closing a client, and the small operations on it. boot.c starts it. */
#include "core/run/client/client.h"

#include "core/base/cancel.h"
#include "core/base/file.h"
#include "core/run/client/compaction.h"
#include "core/run/client/state.h"
#include "core/run/payloads.h"

#define QUOTED_LOG_LINES 5
/* A dying process closes its sockets a moment before it is seen to be dead. */
#define DEATH_NOTICE_NS (100 * RW_MS)
/* At the end a client gets time to flush its log, or where its data stays, to save that. The first
 * time is under a second, so that no warning is given if the client needs longer. */
#define CLOSING_GRACE_NS (900 * RW_MS)
#define SAVING_GRACE_NS (300 * RW_SECOND)

static int prepare_datadir(struct rw_client *client, struct rw_error *err)
{
    RW_PHASE(&client->timer, "datadir_prepare");
    const struct rw_reset_plan *reset = client->spec.reset;
    if (reset->datadir.method &&
        rw_datadir_prepare(&reset->datadir_spec, client->spec.context->undo, &client->datadir,
                           err) < 0)
        return rw_wrap(err, "preparing the datadir");
    return 0;
}

static int prepare(struct rw_client *client, struct rw_error *err)
{
    if (rw_compact_source(&client->spec, &client->timer, err) < 0 ||
        prepare_datadir(client, err) < 0)
        return -1;
    const char *datadir = client->datadir ? rw_datadir_path(client->datadir) : NULL;
    bool initialised = false;
    if (rw_launch_setup_make(&client->setup, &client->spec, datadir, err) < 0 ||
        (datadir && rw_launch_setup_init(&client->setup, &client->spec, &initialised, err) < 0) ||
        (initialised && rw_datadir_commit(client->datadir, false, err) < 0) ||
        rw_client_compact_fresh_data(client, err) < 0)
        return -1;
    return rw_task_new(client->spec.context->runtime, &client->setup.launch, &client->task, err);
}

static int set_up(struct rw_client *client, struct rw_error *err)
{
    client->first_mark = rw_undo_mark(client->spec.context->undo);
    int result = prepare(client, err);
    client->last_mark = rw_undo_mark(client->spec.context->undo);
    return result;
}

int rw_client_open(const struct rw_client_spec *spec, struct rw_client **client,
                   struct rw_error *err)
{
    static const struct rw_block unknown;
    const struct rw_suite *suite = spec->context->suite;
    struct rw_client *made = *client = rw_alloc(1, sizeof *made);
    made->spec = *spec;
    made->timeout_ns = spec->instance->call_timeout_ns;
    made->baseline = &unknown;
    if (suite && suite->chain)
        (void)rw_chain_payload(suite->chain, 0, &made->first_payload, NULL);
    else if (suite &&
             !rw_first_payload(suite->pre_run_steps, suite->pre_run_count, &made->first_payload))
        rw_first_payload(spec->tests->steps, RW_STAGE_COUNT, &made->first_payload);
    return set_up(made, err);
}

static int stop(struct rw_client *client, int64_t grace_ns, struct rw_error *err)
{
    RW_PHASE(&client->timer, "stop");
    rw_client_disconnect(client);
    return rw_task_stop(client->task, grace_ns, err);
}

static int tear_down(struct rw_client *client, bool at_once, struct rw_error *err)
{
    rw_cancel_hold();
    /* The user's own database is saved even after a failure. */
    if (client->task && client->datadir && rw_reset_plan_keeps_data(client->spec.reset))
        rw_client_stop(client, SAVING_GRACE_NS, NULL);
    else if (client->task && client->datadir)
        stop(client, at_once ? 0 : CLOSING_GRACE_NS, NULL);
    rw_task_free(RW_TAKE(client->task));
    struct rw_error later;
    int released = rw_datadir_release(RW_TAKE(client->datadir), err);
    int unwound = rw_undo_unwind_between(client->spec.context->undo, client->first_mark,
                                         client->last_mark, released < 0 ? &later : err);
    rw_launch_setup_free(&client->setup);
    rw_cancel_release();
    return released < 0 || unwound < 0 ? rw_wrap(err, "cleaning up") : 0;
}

static void free_client(struct rw_client *client)
{
    rw_client_disconnect(client);
    rw_launch_setup_free(&client->setup);
    rw_phase_timer_free(&client->timer);
    free(client->status.version);
    free(client);
}

int rw_client_close(struct rw_client *client, bool at_once, struct rw_error *err)
{
    int result = tear_down(client, at_once, err);
    free_client(client);
    return result;
}

int rw_client_start_over(struct rw_client *client, struct rw_error *err)
{
    return tear_down(client, true, err) < 0 ? -1 : set_up(client, err);
}

void rw_client_abandon(struct rw_client *client)
{
    rw_task_abandon(client->task);
    rw_datadir_abandon(client->datadir);
    free_client(client);
}

const struct rw_client_spec *rw_client_spec(const struct rw_client *client)
{
    return &client->spec;
}

const struct rw_client_status *rw_client_status(const struct rw_client *client)
{
    return &client->status;
}

const struct rw_launch_setup *rw_client_setup(const struct rw_client *client)
{
    return &client->setup;
}

struct rw_profile *rw_client_profile(struct rw_client *client)
{
    return &client->setup.profile;
}

struct rw_phase_timer *rw_client_timer(struct rw_client *client)
{
    return &client->timer;
}

struct rw_task *rw_client_task(const struct rw_client *client)
{
    return client ? client->task : NULL;
}

struct rw_datadir *rw_client_datadir(const struct rw_client *client)
{
    return client ? client->datadir : NULL;
}

int rw_client_pid(const struct rw_client *client)
{
    return client && client->task ? rw_task_pid(client->task) : 0;
}

int rw_client_stop(struct rw_client *client, int64_t grace_ns, struct rw_error *err)
{
    /* On a chain, geth serves calls well before it catches SIGTERM, and is busy until then. */
    if (grace_ns && rw_client_await_rest(client, RW_REST_BEFORE_STOP, err) < 0)
        return -1;
    return stop(client, grace_ns, err);
}

int rw_client_remove(struct rw_client *client, struct rw_error *err)
{
    RW_PHASE(&client->timer, "remove");
    rw_client_disconnect(client);
    return rw_task_remove(client->task, err);
}

static struct rw_compaction_target compaction_target(struct rw_client *client)
{
    return (struct rw_compaction_target){&client->spec, &client->setup, client->datadir,
                                         &client->timer};
}

bool rw_client_needs_compaction(struct rw_client *client, enum rw_compaction_phase phase,
                                bool has_new_blocks)
{
    struct rw_compaction_target target = compaction_target(client);
    return rw_compaction_is_due(&target, phase, has_new_blocks);
}

int rw_client_compact(struct rw_client *client, enum rw_compaction_phase phase,
                      struct rw_error *err)
{
    struct rw_compaction_target target = compaction_target(client);
    return rw_compact(&target, phase, err);
}

int rw_client_compact_fresh_data(struct rw_client *client, struct rw_error *err)
{
    return rw_client_needs_compaction(client, RW_BEFORE_PRE_RUNS, false)
               ? rw_client_compact(client, RW_BEFORE_PRE_RUNS, err)
               : 0;
}

bool rw_client_died(struct rw_client *client, struct rw_error *err)
{
    struct rw_client_status *status = &client->status;
    struct pollfd end = {.fd = rw_task_pidfd(client->task), .events = POLLIN};
    if (end.fd >= 0)
        rw_wait(&end, 1, rw_deadline(DEATH_NOTICE_NS), NULL);
    if (!rw_task_died(client->task, &status->exit))
        return false;
    status->died = true;
    rw_client_disconnect(client);
    if (status->exit.oom_killed)
        rw_error_append(err, "; the client was killed for want of memory");
    else if (status->exit.code >= 0)
        rw_error_append(err, "; the client exited with status %d", status->exit.code);
    else
        rw_error_append(err, "; the client died");
    return true;
}

void rw_client_quote_log(struct rw_client *client, struct rw_error *err)
{
    rw_task_drain_log(client->task, NULL);
    RW_AUTO_FREE char *tail = rw_file_tail(client->spec.log_path, QUOTED_LOG_LINES + 1);
    RW_AUTO_STRV struct rw_strv lines = {0};
    rw_strv_split(&lines, tail, '\n');
    const char *heading = "\nthe client's last log lines:";
    for (size_t i = 0; i < lines.count; i++) {
        if (rw_starts_with(lines.items[i], "#CONTAINER:"))
            continue;
        RW_AUTO_FREE char *line = rw_excerpt(rw_span_of(lines.items[i]), 300);
        rw_error_append(err, "%s\n  | %s", heading, line);
        heading = "";
    }
}

void rw_client_disconnect(struct rw_client *client)
{
    rw_rpc_free(RW_TAKE(client->rpc));
    rw_rpc_free(RW_TAKE(client->engine));
    rw_counters_close(&client->counters);
    rw_activity_close(RW_TAKE(client->watch));
}

int rw_client_connect(struct rw_client *client, struct rw_error *err)
{
    struct rw_task *task = client->task;
    rw_client_disconnect(client);
    if (rw_rpc_new(rw_task_rpc_url(task), NULL, &client->rpc, err) < 0 ||
        rw_rpc_new(rw_task_engine_url(task), client->spec.instance->jwt, &client->engine, err) < 0)
        return -1;
    rw_rpc_watch(client->rpc, rw_task_pidfd(task));
    rw_rpc_watch(client->engine, rw_task_pidfd(task));
    return 0;
}

struct rw_rpc *rw_client_rpc(const struct rw_client *client, enum rw_port port)
{
    if (!client)
        return NULL;
    return port == RW_PORT_ENGINE ? client->engine : client->rpc;
}

void rw_client_set_timeout(struct rw_client *client, int64_t timeout_ns)
{
    client->timeout_ns = timeout_ns;
}

enum rw_call_outcome rw_client_ask(struct rw_client *client, enum rw_port port, const char *method,
                                   const char *params, struct rw_span *result, struct rw_error *err)
{
    struct rw_rpc *rpc = rw_client_rpc(client, port);
    struct rw_span unwanted;
    if (!rpc)
        return rw_fail_as(RW_CALL_CLIENT_EXITED, err, ESRCH, "the client is not running");
    return rw_rpc_ask(rpc, method, params, client->timeout_ns, result ? result : &unwanted, err);
}

enum rw_call_outcome rw_client_head(struct rw_client *client, struct rw_block *head,
                                    struct rw_error *err)
{
    if (!client || !client->engine)
        return rw_fail_as(RW_CALL_CLIENT_EXITED, err, ESRCH, "the client is not running");
    return rw_chain_block(client->engine, "latest", client->timeout_ns, head, err);
}

enum rw_call_outcome rw_client_has_block(struct rw_client *client, const char *hash, bool *known,
                                         struct rw_error *err)
{
    return rw_chain_has(client->engine, hash, client->timeout_ns, known, err);
}

enum rw_call_outcome rw_client_choose_head(struct rw_client *client, const char *hash,
                                           struct rw_error *err)
{
    return rw_chain_choose(client->engine, hash, NULL, client->timeout_ns, err);
}
