#include "core/run/reset/baseline.h"

#include "core/base/cancel.h"
#include "core/base/log.h"
#include "core/run/client/garbage.h"
#include "core/run/profile/recording.h"
#include "core/run/reset/chain.h"
#include "core/run/reset/pre_run.h"
#include "core/run/reset/warm_up.h"
#include "core/runtime/pins.h"

#include <inttypes.h>
#include <string.h>

/* Before a promotion or a compaction, the client must get all of its state onto the disk. */
#define SAVING_GRACE_NS (300 * RW_SECOND)
/* No signal cuts the last rollback short, and the client may hang. */
#define HAND_BACK_PROBE_NS (5 * RW_SECOND)
#define HAND_BACK_TIMEOUT_NS (30 * RW_SECOND)

/* Makes the client fit to be captured: as warm as the config asks, and at rest. Work that is in
 * progress at a capture would be done again in every test. */
static int settle(struct rw_baseline *b, struct rw_error *err)
{
    const char *method = b->spec->instance->pre_capture_method;
    /* A strategy that starts a new client for each test has it warmed up after each start. */
    if (b->strategy->caches != RW_CACHES_COLD && rw_warm_up(b, NULL, err) < 0)
        return -1;
    b->captured = rw_client_status(b->client)->warmth;
    if (rw_client_await_rest(b->client, RW_REST_BEFORE_CAPTURE, err) < 0 ||
        rw_client_collect_for_capture(b->client, err) < 0)
        return -1;
    if (!method)
        return 0;
    if (rw_client_ask(b->client, RW_PORT_RPC, method, NULL, NULL, err) < 0)
        return rw_wrap(err, "pre_capture_rpc_method");
    return rw_client_await_rest(b->client, RW_REST_BEFORE_CAPTURE, err);
}

/* A plugin that restarts the client during its capture goes on to capture the new process. */
static int settle_if_capturing(void *baseline, struct rw_error *err)
{
    struct rw_baseline *b = baseline;
    return b->state == RW_BASELINE_CAPTURING ? settle(b, err) : 0;
}

struct rw_baseline *rw_baseline_new(struct rw_client *client, struct rw_recorder recorder)
{
    struct rw_baseline *b = rw_alloc(1, sizeof *b);
    b->client = client;
    b->spec = rw_client_spec(client);
    b->strategy = &b->spec->reset->plugin.strategy;
    b->plugin = rw_plugin_host_new(
        &(struct rw_plugin_host_spec){b->spec, client, &b->head, settle_if_capturing, b});
    b->sender = (struct rw_step_sender){.client = client, .recorder = recorder};
    b->replays_pre_run =
        b->strategy->flags & RW_STRATEGY_RESETS_DISK && !b->spec->reset->datadir.commits;
    rw_client_expect(client, &b->head, NULL);
    return b;
}

/* The promotion comes first, or it would keep a compaction that is meant for this run alone. */
static int promote_and_compact(struct rw_baseline *b, bool played, struct rw_error *err)
{
    bool promotes = played && b->spec->instance->datadir.promote_post_pre_runs;
    bool compacts = rw_client_needs_compaction(b->client, RW_BEFORE_BENCHMARKS, played);
    if (!promotes && !compacts)
        return 0;
    if (rw_client_stop(b->client, SAVING_GRACE_NS, err) < 0 ||
        (promotes && rw_datadir_promote(rw_client_datadir(b->client), err) < 0) ||
        (compacts && rw_client_compact(b->client, RW_BEFORE_BENCHMARKS, err) < 0))
        return -1;
    b->replays_pre_run &= !promotes;
    return rw_client_boot(b->client, err) < 0 ? -1 : rw_baseline_verify(b, err);
}

static int capture(struct rw_baseline *b, struct rw_error *err)
{
    if (settle(b, err) < 0)
        return -1;
    b->state = RW_BASELINE_CAPTURING;
    int result = rw_plugin_host_call(b->plugin, b->strategy->capture, "capture", err);
    b->state = result == 0 ? RW_BASELINE_UNTOUCHED : RW_BASELINE_REACHED;
    b->failure = result == 0 ? RW_FAILED_ELSEWHERE : RW_FAILED_TO_CAPTURE;
    if (result != 0)
        return rw_wrap(err, "%s: capturing", b->strategy->name);
    RW_PHASE(rw_client_timer(b->client), "write_back");
    struct rw_datadir *datadir = rw_client_datadir(b->client);
    return datadir ? rw_datadir_write_back(datadir, err) : 0;
}

/* Takes over an earlier client's baseline. `*reached` says that this one is at it or past it. */
static int inherit(struct rw_baseline *b, const struct rw_block *earlier, bool *reached,
                   struct rw_error *err)
{
    struct rw_block head;
    if (!earlier || !rw_reset_plan_hands_back(b->spec->reset))
        return 0;
    b->head = *earlier;
    if (rw_client_head(b->client, &head, err) < 0)
        return -1;
    return head.number < earlier->number
               ? 0
               : rw_client_has_block(b->client, earlier->hash, reached, err);
}

static int reach(struct rw_baseline *b, struct rw_error *err)
{
    int played = rw_pre_run_play(b, err);
    if (played < 0 ||
        (*b->head.hash ? rw_baseline_verify(b, err) : rw_client_head(b->client, &b->head, err)) < 0)
        return -1;
    return promote_and_compact(b, played, err);
}

int rw_baseline_prepare(struct rw_baseline *b, const struct rw_block *earlier, struct rw_error *err)
{
    if (rw_plugin_host_open(b->plugin, err) < 0)
        return -1;
    if (rw_plugin_host_call(b->plugin, b->strategy->before_pre_run, "capture", err) != 0)
        return rw_wrap(err, "%s", b->strategy->name);
    bool reached = false;
    if (inherit(b, earlier, &reached, err) < 0 || (!reached && reach(b, err) < 0))
        return -1;
    b->state = RW_BASELINE_REACHED;
    rw_client_expect(b->client, &b->head,
                     b->replays_pre_run ? &rw_client_status(b->client)->start : &b->head);
    return b->spec->context->stop_after_pre_run ? 0 : capture(b, err);
}

enum rw_reset_outcome rw_baseline_try_reset(struct rw_baseline *b, enum rw_reset_kind kind,
                                            struct rw_error *err)
{
    const struct rw_strategy *strategy = b->strategy;
    int result = rw_plugin_host_call(
        b->plugin, kind == RW_RESET_CHECKED ? strategy->checked_rollback : strategy->rollback,
        "rollback", err);
    /* Straight after the capture there is nothing to put back; verifying shows that it lives. */
    if (result == RW_ASK_FULL_RESET && b->state == RW_BASELINE_UNTOUCHED &&
        rw_baseline_verify(b, NULL) == 0)
        return 0;
    if (result != 0) {
        rw_error_prefix(err, "%s", strategy->name);
        return result == RW_ASK_FULL_RESET ? RW_RESET_DECLINED : RW_RESET_WRONG;
    }
    if (!rw_client_rpc(b->client, RW_PORT_RPC))
        return rw_fail(err, ESRCH, "%s left the client stopped", strategy->name);
    if (strategy->flags & RW_STRATEGY_NO_RESET)
        return 0;
    if (b->replays_pre_run && rw_pre_run_play(b, err) < 0)
        return -1;
    if (rw_baseline_verify(b, err) < 0)
        return rw_wrap(err, "%s", strategy->name);
    if (rw_strategy_forgets(strategy, b->spec->instance))
        rw_block_set_free(&b->sender.test_blocks);
    return 0;
}

static int roll_back(struct rw_baseline *b, struct rw_error *err)
{
    return rw_baseline_try_reset(b, RW_RESET_ORDINARY, err) < 0 ? -1 : 0;
}

static int boot_afresh(struct rw_baseline *b, struct rw_error *err)
{
    struct rw_client *client = b->client;
    b->state = RW_BASELINE_UNREACHED;
    rw_client_expect(client, &b->head, NULL);
    if (rw_plugin_host_close(b->plugin, err) < 0)
        return -1;
    if (b->from_source ? rw_client_start_over(client, err) < 0
                       : rw_client_remove(client, err) < 0 ||
                             rw_datadir_rollback(rw_client_datadir(client), err) < 0 ||
                             rw_client_compact_fresh_data(client, err) < 0)
        return -1;
    rw_block_set_free(&b->sender.test_blocks);
    return rw_client_boot(client, err) < 0 ? -1 : rw_baseline_prepare(b, NULL, err);
}

static int reset_fully(struct rw_baseline *b, struct rw_error *err)
{
    RW_PHASE(rw_client_timer(b->client), "full_reset");
    if (!rw_client_datadir(b->client))
        return rw_fail(err, ENOTSUP, "an external client cannot be started afresh");
    if (rw_reset_plan_keeps_data(b->spec->reset))
        return rw_fail(err, ENOTSUP, "the datadir method %s cannot roll back",
                       b->spec->reset->datadir.method);
    struct rw_error unsaved;
    if (rw_profile_finish(b->client, &unsaved) < 0)
        rw_warn("before the full reset: %s", unsaved.message);
    b->full_resets++;
    int result = boot_afresh(b, err);
    /* A baseline that was taken with the client's memory is, without it, the disk after a crash:
     * geth then falls back to an older head, and does not leave it. */
    if (result < 0 && rw_plugin_host_has_committed(b->plugin) && !b->from_source &&
        rw_cancel_check(NULL) == 0) {
        rw_info("the datadir's baseline does not serve without the client's memory, so full resets "
                "start from the source: %.*s",
                (int)strcspn(err->message, "\n"), err->message);
        b->from_source = true;
        result = boot_afresh(b, err);
    }
    return result < 0 ? -1 : roll_back(b, err);
}

int rw_baseline_reset(struct rw_baseline *b, char **full_reset, struct rw_error *err)
{
    struct rw_datadir *datadir = rw_client_datadir(b->client);
    *full_reset = NULL;
    if (rw_cancel_check(err) < 0 || (datadir && rw_datadir_check(datadir, err) < 0))
        return -1;
    if (!b->broken) {
        if (roll_back(b, err) == 0)
            return 0;
        /* No reset mends a client whose files were replaced. */
        if (rw_cancel_check(err) < 0 || rw_task_pins(rw_client_task(b->client))->found_replaced)
            return -1;
        if (rw_client_rpc(b->client, RW_PORT_RPC))
            rw_client_died(b->client, err);
        rw_baseline_break(b, err->message);
    }
    rw_warn("full reset: %s", b->broken);
    if (reset_fully(b, err) < 0) {
        b->failure = RW_FAILED_TO_RESET;
        return rw_wrap(err, "%s; then the full reset failed", b->broken);
    }
    *full_reset = RW_TAKE(b->broken);
    return 0;
}

int rw_baseline_begin_test(struct rw_baseline *b, const struct rw_test *test, const char **caches,
                           struct rw_error *err)
{
    b->state = RW_BASELINE_REACHED;
    if (b->strategy->caches == RW_CACHES_COLD && rw_warm_up(b, test, err) < 0)
        return -1;
    bool is_warm = rw_client_status(b->client)->warmth == RW_EXECUTED_TEST_OR_WARM_UP;
    if (b->strategy->caches == RW_CACHES_AS_CAPTURED)
        *caches = b->captured == RW_EXECUTED_NOTHING ? "cold" : "as-captured";
    else /* Only an external client has no datadir, and it has run before. */
        *caches = is_warm || !rw_client_datadir(b->client) ? "warm" : "cold";
    return 0;
}

void rw_baseline_break(struct rw_baseline *b, const char *why)
{
    if (!b->broken)
        b->broken = rw_strndup(why, strcspn(why, "\n"));
}

static int hand_back(struct rw_baseline *b, struct rw_error *err)
{
    if (!rw_reset_plan_hands_back(b->spec->reset) || b->state != RW_BASELINE_REACHED)
        return 0;
    struct rw_block head;
    rw_client_set_timeout(b->client, HAND_BACK_PROBE_NS);
    int result = rw_client_head(b->client, &head, err);
    rw_client_set_timeout(b->client, HAND_BACK_TIMEOUT_NS);
    if (result < 0 || roll_back(b, err) < 0)
        return rw_wrap(err, "the client's head may not be back at the baseline, block %" PRIu64,
                       b->head.number);
    return 0;
}

static void free_baseline(struct rw_baseline *b)
{
    rw_plugin_host_free(b->plugin);
    rw_block_set_free(&b->sender.test_blocks);
    rw_block_set_free(&b->sender.pre_run_blocks);
    rw_block_set_free(&b->measured_blocks);
    free(b->broken);
    free(b);
}

int rw_baseline_close(struct rw_baseline *b, struct rw_error *err)
{
    struct rw_error later; /* Each step is tried, and the first failure is reported. */
    rw_cancel_hold();
    int result = rw_profile_finish(b->client, err);
    if (hand_back(b, result ? &later : err) < 0)
        result = -1;
    if (rw_plugin_host_close(b->plugin, result ? &later : err) < 0 && !result)
        result = rw_wrap(err, "cleaning up");
    struct rw_client *client = b->client;
    bool at_once = b->broken;
    free_baseline(b);
    if (rw_client_close(client, at_once, result ? &later : err) < 0)
        result = -1;
    rw_cancel_release();
    return result;
}

void rw_baseline_abandon(struct rw_baseline *b)
{
    struct rw_client *client = b->client;
    free_baseline(b);
    rw_client_abandon(client);
}

const struct rw_block *rw_baseline_head(const struct rw_baseline *b)
{
    return &b->head;
}

enum rw_baseline_failure rw_baseline_failure(const struct rw_baseline *b)
{
    return b->failure;
}

bool rw_baseline_remembers_pre_run(const struct rw_baseline *b)
{
    return b->sender.pre_run_blocks.count &&
           (b->strategy->caches != RW_CACHES_COLD || b->replays_pre_run);
}

uint64_t rw_baseline_full_resets(const struct rw_baseline *b)
{
    return b->full_resets;
}

struct rw_plugin_host *rw_baseline_plugin(const struct rw_baseline *b)
{
    return b->plugin;
}

struct rw_step_sender *rw_baseline_sender(struct rw_baseline *b)
{
    return &b->sender;
}
