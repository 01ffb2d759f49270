#include "core/run/client/condition.h"

#include "core/base/cancel.h"
#include "core/base/log.h"
#include "core/base/units.h"
#include "core/host/disturbance.h"
#include "core/run/client/state.h"

/* Whatever is at work during a capture is repeated in every test. This wait also finds a client
 * that works in bursts, with pauses that a shorter one would take for rest. */
#define QUIET_BEFORE_CAPTURE_NS (100 * RW_MS)
#define QUIET_AFTER_START_NS (10 * RW_MS)
/* For a client that cannot be seen. It outlasts the work that a small block wakes in geth. */
#define BLIND_PAUSE_NS (20 * RW_MS)
/* A listener that works for less than this share of a call only passes it on, as a proxy does. */
#define LEAST_SHARE_OF_A_CALL 0.25

/* After work of this length, the client's way from its socket to its handler has dropped out of the
 * CPU's caches. That costs geth 0.3 ms, a tenth of a small block. */
#define COOLING_WORK_NS RW_MS

bool rw_client_is_external(const struct rw_client *client)
{
    return !rw_runtime_traits(client->spec.context->plan->runtime)->owns_client;
}

void rw_client_watch(struct rw_client *client)
{
    struct rw_client_status *status = &client->status;
    int pid =
        rw_client_is_external(client) ? rw_task_listener(client->task) : rw_task_pid(client->task);
    client->watch = rw_activity_open(pid);
    cpu_set_t allowed;
    status->cpus = sched_getaffinity(pid, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
    if (client->spec.context->plan->collect_resources)
        client->counters = rw_counters_open(rw_task_pid(client->task));
    if (client->counters)
        rw_copy_text(status->resource_method, sizeof status->resource_method,
                     rw_counters_method(client->counters));
}

void rw_client_inherit_history(struct rw_client *client, const struct rw_rest_history *history)
{
    client->status.history = *history;
}

void rw_client_note_executed(struct rw_client *client, enum rw_warmth warmth)
{
    client->status.warmth = RW_MAX(client->status.warmth, warmth);
}

bool rw_client_waits_for(const struct rw_client *client, enum rw_rest_reason reason)
{
    const char *wait_for_idle = client->spec.instance->wait_for_idle;
    return reason == RW_REST_BEFORE_STOP || rw_streq(wait_for_idle, "always") ||
           (reason == RW_REST_BEFORE_CAPTURE && rw_streq(wait_for_idle, "once"));
}

static int await_rest(struct rw_client *client, enum rw_rest_reason reason, struct rw_error *err)
{
    const struct rw_instance *instance = client->spec.instance;
    struct rw_rest_history *history = &client->status.history;
    struct rw_rest_spec spec = {.timeout_ns = instance->idle_timeout_ns};
    if (reason == RW_REST_BEFORE_CAPTURE)
        spec.least_quiet_ns = QUIET_BEFORE_CAPTURE_NS;
    else if (reason == RW_REST_BEFORE_STOP || !client->has_waited)
        spec.least_quiet_ns = QUIET_AFTER_START_NS;
    struct rw_rest_outcome outcome;
    if (rw_rest_await(client->watch, &spec, &history->floor, &outcome, err) < 0)
        return -1;
    client->is_cooled = reason == RW_REST_BEFORE_TIMING &&
                        (client->is_cooled || outcome.work_ns >= COOLING_WORK_NS);
    client->has_waited = true;
    client->status.is_restless = !outcome.at_rest;
    rw_tally_add(&client->timer.counters, "client_work_ns", outcome.work_ns);
    if (outcome.timed_out && !history->restless_processes)
        rw_warn("the client is still at work after %s (idle_timeout), on %.2f CPUs. Later waits "
                "end at that load, and their samples are marked as not at rest",
                rw_show_go_duration(instance->idle_timeout_ns).text, history->floor.cpus);
    history->restless_processes += outcome.timed_out && !client->has_timed_out;
    client->has_timed_out |= outcome.timed_out;
    return 0;
}

int rw_client_await_rest(struct rw_client *client, enum rw_rest_reason reason, struct rw_error *err)
{
    if (!rw_client_waits_for(client, reason))
        return 0;
    RW_PHASE(&client->timer, "idle_wait");
    if (rw_client_is_external(client) && !client->listener_works &&
        rw_sleep(BLIND_PAUSE_NS, err) < 0)
        return -1;
    if (!client->watch)
        return 0;
    return await_rest(client, reason, err);
}

static struct rw_client_use use_since(struct rw_client *client, const struct rw_load *before,
                                      int64_t duration_ns)
{
    if (!client->watch)
        return (struct rw_client_use){.calls = 1};
    struct rw_load after = rw_load_read(client->watch);
    const struct rw_activity *from = &before->activity, *to = &after.activity;
    bool has_waited = rw_client_waits_for(client, RW_REST_BEFORE_TIMING);
    struct rw_client_use use = {
        .calls = 1,
        .seen_calls = to->processes > 0,
        .restless = has_waited ? client->status.is_restless
                               : from->runnable_threads + from->blocked_threads > 0,
        .disturbed = rw_load_disturbed(before, &after, duration_ns, client->status.cpus),
        .cpu_ns = RW_MAX(to->cpu_ns - from->cpu_ns, 0),
        .cpu_wait_ns = to->cpu_wait_ns - from->cpu_wait_ns,
        .page_faults = RW_MAX(to->page_faults - from->page_faults, 0),
    };
    bool is_proxy =
        rw_client_is_external(client) &&
        (double)(use.cpu_ns + use.cpu_wait_ns) < LEAST_SHARE_OF_A_CALL * (double)duration_ns;
    client->listener_works = to->processes > 0 && (client->listener_works || !is_proxy);
    return is_proxy ? (struct rw_client_use){.calls = 1, .restless = use.restless} : use;
}

static void note_resources(struct rw_client *client, const struct rw_usage *before,
                           struct rw_resources *used)
{
    static const enum rw_resource changes[RW_COUNTER_COUNT] = {
        [RW_COUNTER_MEMORY_BYTES] = RW_RESOURCE_MEMORY_DELTA_BYTES,
        [RW_COUNTER_CPU_USEC] = RW_RESOURCE_CPU_USEC,
        [RW_COUNTER_READ_BYTES] = RW_RESOURCE_READ_BYTES,
        [RW_COUNTER_WRITE_BYTES] = RW_RESOURCE_WRITE_BYTES,
        [RW_COUNTER_READ_OPS] = RW_RESOURCE_READ_OPS,
        [RW_COUNTER_WRITE_OPS] = RW_RESOURCE_WRITE_OPS,
    };
    struct rw_usage after;
    rw_counters_sample(client->counters, &after);
    for (enum rw_counter i = 0; i < RW_COUNTER_COUNT; i++) {
        int64_t change = 0;
        if (rw_usage_change(before, &after, i, &change))
            rw_resources_set(used, changes[i], change);
    }
    if (after.known[RW_COUNTER_MEMORY_BYTES])
        rw_resources_set(used, RW_RESOURCE_MEMORY_BYTES,
                         (int64_t)after.value[RW_COUNTER_MEMORY_BYTES]);
}

enum rw_call_outcome rw_client_send(struct rw_client *client, struct rw_span request,
                                    struct rw_reply *reply, struct rw_client_use *use,
                                    struct rw_resources *resources, struct rw_error *err)
{
    struct rw_usage usage;
    rw_counters_sample(resources ? client->counters : NULL, &usage);
    struct rw_load load = use && client->watch ? rw_load_read(client->watch) : (struct rw_load){0};
    enum rw_call_outcome outcome =
        rw_rpc_send(client->engine, request, client->timeout_ns, reply, err);
    if (outcome < 0)
        return outcome;
    if (use)
        *use = use_since(client, &load, reply->duration_ns);
    if (resources)
        note_resources(client, &usage, resources);
    return 0;
}
