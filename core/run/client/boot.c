/* A boot: start the client, wait until both ports answer and its head has settled, and tell it
 * where its chain stands. */
#include "core/base/cancel.h"
#include "core/base/log.h"
#include "core/base/units.h"
#include "core/json/scan.h"
#include "core/rpc/reply.h"
#include "core/run/client/client.h"
#include "core/run/client/result_cache.h"
#include "core/run/client/state.h"

#include <inttypes.h>
#include <strings.h>

#define POLL_NS (2 * RW_MS)
#define PROBE_TIMEOUT_NS (5 * RW_SECOND)
#define FORKCHOICE_TIMEOUT_NS (30 * RW_SECOND)

/* How long a head must stand still to count as settled. */
#define QUIET_AT_SUITE_START_NS (100 * RW_MS)
#define QUIET_NS RW_SECOND
#define QUIET_BELOW_SUITE_START_NS (10 * RW_SECOND)

/* Waits between two polls, and fails at once if the client dies. */
static int pause_polling(struct rw_client *client, int64_t duration_ns, struct rw_error *err)
{
    /* A user may be watching the log of a slow first start. */
    if (!client->stored_head && client->setup.places.is_process &&
        rw_task_drain_log(client->task, err) < 0)
        return -1;
    struct pollfd end = {.fd = rw_task_pidfd(client->task), .events = POLLIN};
    int ready = rw_wait(&end, 1, rw_deadline(duration_ns), err);
    return ready > 0 ? rw_fail(err, ESRCH, "the client ended") : ready;
}

static bool is_final(enum rw_call_outcome failure)
{
    return failure == RW_CALL_CLIENT_EXITED || rw_cancel_check(NULL) < 0;
}

enum port_state { PORT_ANSWERS, PORT_NOT_YET, PORT_NEVER };

/* Any JSON object counts as an answer, an error too. */
static enum port_state probe(struct rw_rpc *rpc, const char *method, int64_t timeout_ns,
                             char **text, struct rw_error *err)
{
    RW_AUTO_FREE char *request = rw_request_text(method, NULL);
    struct rw_reply reply;
    struct rw_span result = {0};
    enum rw_call_outcome outcome = rw_rpc_send(rpc, rw_span_of(request), timeout_ns, &reply, err);
    if (outcome < 0)
        return is_final(outcome) ? PORT_NEVER : PORT_NOT_YET;
    rw_reply_result(&reply, rw_span_of("1"), &result, err);
    if (reply.http_status == 401 || reply.http_status == 403)
        return PORT_NEVER;
    if (reply.http_status != 200 || rw_scan_check(reply.body, NULL) < 0 ||
        rw_scan_type(reply.body) != '{')
        return PORT_NOT_YET;
    if (text && !*text)
        *text = rw_scan_string(result);
    return PORT_ANSWERS;
}

static int await_ports(struct rw_client *client, struct rw_error *err)
{
    int64_t timeout = client->spec.instance->ready_timeout_ns;
    int64_t deadline = rw_deadline(timeout);
    int64_t patience = timeout ? RW_MIN(timeout, PROBE_TIMEOUT_NS) : PROBE_TIMEOUT_NS;
    for (;;) {
        enum port_state state =
            probe(client->rpc, "web3_clientVersion", patience, &client->status.version, err);
        if (state == PORT_ANSWERS)
            state = probe(client->engine, "eth_chainId", patience, NULL, err);
        if (state != PORT_NOT_YET)
            return state == PORT_ANSWERS ? 0 : -1;
        if (rw_now_ns() > deadline)
            return rw_wrap(err, "not ready after %s (ready_timeout)",
                           rw_show_go_duration(timeout).text);
        if (pause_polling(client, POLL_NS, err) < 0)
            return -1;
    }
}

/* A client may replay blocks after its start, and a slow one looks like a settled head. So the
 * wait is longer where the head is still short of what is expected. */
static int64_t quiet_time(const struct rw_client *client, const struct rw_block *head)
{
    const struct rw_instance *instance = client->spec.instance;
    const struct rw_block *expected = client->stored_head;
    const struct rw_request *first = &client->first_payload;
    if (expected)
        return head->number < expected->number ? instance->ready_timeout_ns : 0;
    if (rw_streq(head->hash, client->baseline->hash))
        return 0;
    if (rw_streq(head->hash, first->parent_hash))
        return QUIET_AT_SUITE_START_NS;
    if (head->number + 1 < first->block_number && !instance->bootstrap_fcu.head_block_hash)
        return RW_MIN(instance->ready_timeout_ns, QUIET_BELOW_SUITE_START_NS);
    return QUIET_NS;
}

static int await_head(struct rw_client *client, struct rw_block *head, struct rw_error *err)
{
    int64_t timeout = client->spec.instance->ready_timeout_ns;
    int64_t deadline = rw_deadline(timeout);
    int64_t moved_ns = 0;
    int64_t longest_gap_ns = 0;
    *head = (struct rw_block){0};
    for (;;) {
        struct rw_block now;
        enum rw_call_outcome outcome = rw_chain_block(client->rpc, "latest", timeout, &now, err);
        if (outcome < 0) {
            if (is_final(outcome))
                return -1;
            if (rw_now_ns() > deadline)
                return rw_wrap(err, "no head after %s (ready_timeout)",
                               rw_show_go_duration(timeout).text);
        } else if (!rw_streq(now.hash, head->hash)) {
            if (moved_ns) {
                longest_gap_ns = RW_MAX(longest_gap_ns, rw_now_ns() - moved_ns);
                rw_progress("the client is replaying its blocks: at %" PRIu64, now.number);
            }
            if (now.number > head->number)
                deadline = rw_deadline(timeout);
            else if (rw_now_ns() > deadline)
                return rw_fail(err, ETIMEDOUT, "its head does not stop moving (ready_timeout)");
            moved_ns = rw_now_ns();
            *head = now;
        }
        int64_t quiet = moved_ns ? quiet_time(client, head) : RW_NEVER;
        if (!quiet || rw_now_ns() - moved_ns >= RW_MAX(quiet, 3 * longest_gap_ns))
            return 0;
        if (pause_polling(client, client->stored_head ? POLL_NS : 10 * POLL_NS, err) < 0)
            return -1;
    }
}

static int send_bootstrap(struct rw_client *client, struct rw_block *head, struct rw_error *err)
{
    const struct rw_plan_bootstrap *bootstrap = &client->spec.instance->bootstrap_fcu;
    if (!bootstrap->retry.enabled)
        return 0;
    /* After the first boot, the configured hash would undo the pre-run steps. */
    bool configured = bootstrap->head_block_hash && !client->stored_head &&
                      !rw_streq(head->hash, client->baseline->hash);
    const char *target = configured ? bootstrap->head_block_hash : head->hash;
    enum rw_call_outcome outcome;
    for (uint64_t tries = 1;
         (outcome = rw_chain_choose(client->engine, target, NULL, FORKCHOICE_TIMEOUT_NS, err)) < 0;
         tries++) {
        if (is_final(outcome) || tries >= bootstrap->retry.max_retries)
            return rw_wrap(err, "bootstrap_fcu, try %" PRIu64, tries);
        if (rw_sleep(bootstrap->retry.backoff_ns, err) < 0)
            return -1;
    }
    if (!configured)
        return 0;
    if (rw_client_head(client, head, err) < 0)
        return -1;
    /* A client answers VALID for a block of its own chain even where it does not go back to it. */
    if (strcasecmp(head->hash, target) != 0)
        return rw_fail(
            err, EBADMSG,
            "bootstrap_fcu asked for the head %s, and the client stayed at block %" PRIu64 " (%s)",
            target, head->number, head->hash);
    return 0;
}

/* geth does not move its head back to a finalized block, as a stateful test's anchor asks it to.
 * So the finalized block is put below the head. */
static void send_root_anchor(struct rw_client *client, const struct rw_block *head)
{
    const char *anchor = client->spec.instance->bootstrap_fcu.root_anchor_block_hash;
    struct rw_block finalized;
    if (!anchor &&
        rw_chain_block(client->rpc, "finalized", FORKCHOICE_TIMEOUT_NS, &finalized, NULL) == 0 &&
        finalized.number < head->number)
        anchor = finalized.hash;
    struct rw_error err;
    if (rw_chain_choose(client->engine, head->hash, anchor ? anchor : head->parent_hash,
                        FORKCHOICE_TIMEOUT_NS, &err) < 0)
        rw_warn("the root anchor was not set: %s", err.message);
}

static void warn_of_open_ports(const struct rw_client *client)
{
    RW_AUTO_STRV struct rw_strv ports = {0};
    rw_task_open_ports(client->task, &ports);
    RW_AUTO_FREE char *list = rw_list_join(rw_strv_view(&ports), ", ");
    if (ports.count)
        rw_warn("the client listens beyond loopback, where other machines can reach it: %s. Give "
                "it 127.0.0.1 in 'extra_args', or run it in a container",
                list);
}

/* The depth of the rollback call is a limit only where nothing else could mend the client. */
static uint64_t find_rollback_depth(struct rw_client *client)
{
    const struct rw_client_definition *definition = client->spec.instance->client;
    const char *method = definition->rollback_depth_probe;
    if (!definition->rollback_depth || !rw_reset_plan_keeps_data(client->spec.reset) ||
        (method && rw_client_ask(client, RW_PORT_RPC, method, NULL, NULL, NULL) < 0))
        return 0;
    return definition->rollback_depth;
}

void rw_client_expect(struct rw_client *client, const struct rw_block *baseline,
                      const struct rw_block *stored_head)
{
    client->baseline = baseline;
    client->stored_head = stored_head;
}

int rw_client_launch(struct rw_client *client, struct rw_error *err)
{
    RW_PHASE(&client->timer, "start");
    struct rw_client_status *status = &client->status;
    status->died = client->has_waited = client->has_timed_out = false;
    status->warmth = RW_EXECUTED_NOTHING;
    /* A floor that one process had would pass the next one's start-up work for its usual load. */
    status->history.floor.is_known &= status->history.restless_processes > 1;
    return rw_task_start(client->task, err) < 0 ? rw_wrap(err, "starting the client")
                                                : rw_client_connect(client, err);
}

int rw_client_boot(struct rw_client *client, struct rw_error *err)
{
    return rw_client_launch(client, err) < 0 ? -1 : rw_client_await_boot(client, err);
}

int rw_client_await_boot(struct rw_client *client, struct rw_error *err)
{
    RW_PHASE(&client->timer, "boot");
    struct rw_block head;
    if (await_ports(client, err) < 0 ||
        rw_sleep(client->spec.instance->wait_after_rpc_ready_ns, err) < 0 ||
        await_head(client, &head, err) < 0 || send_bootstrap(client, &head, err) < 0) {
        if (rw_cancel_check(NULL) == 0) {
            rw_client_died(client, err);
            rw_client_quote_log(client, err);
        }
        return rw_wrap(err, "%swaiting for RPC",
                       client->status.died ? "container exited while " : "");
    }
    if (rw_task_check_program(client->task, err) < 0)
        return -1;
    rw_client_watch(client);
    if (!*client->status.start.hash) {
        client->status.start = head;
        client->status.has_result_cache = rw_result_cache_may_be_on(client);
        client->status.rollback_depth = find_rollback_depth(client);
        warn_of_open_ports(client);
    }
    if (!client->stored_head && head.number > 0 && !rw_streq(head.hash, client->baseline->hash))
        send_root_anchor(client, &head);
    return 0;
}
