#include "core/run/client/garbage.h"

#include "core/base/cancel.h"
#include "core/base/log.h"
#include "core/base/units.h"
#include "core/json/tree.h"
#include "core/run/client/state.h"

/* A setup step may use up this part of the room for new objects. A large heap takes long to
 * collect, but it has so much room that few steps do. */
#define TOLERATED_PART_OF_ROOM 10
/* A heap that may grow to no more than this is collected within some tens of milliseconds. */
#define SMALL_GOAL_BYTES ((int64_t)(512 * RW_MIB))

struct go_heap {
    int64_t allocated_bytes; /* This counts all that was ever allocated. */
    int64_t room_bytes;      /* So much more may be allocated until a collection must be done. */
    int64_t goal_bytes;      /* The heap would then have this size. */
};

static enum rw_call_outcome read_heap(struct rw_client *client, struct go_heap *heap)
{
    struct rw_span text = {0};
    RW_AUTO_JSON cJSON *stats = NULL;
    enum rw_call_outcome outcome =
        rw_client_ask(client, RW_PORT_RPC, "debug_memStats", NULL, &text, NULL);
    if (outcome < 0)
        return outcome;
    if (rw_json_parse(text, &stats, NULL) < 0)
        return RW_CALL_MALFORMED;
    heap->allocated_bytes = rw_json_int(stats, "TotalAlloc");
    heap->goal_bytes = rw_json_int(stats, "NextGC");
    heap->room_bytes = heap->goal_bytes - rw_json_int(stats, "HeapAlloc");
    return RW_CALL_OK;
}

static enum rw_call_outcome set_percent(struct rw_client *client, const char *params,
                                        struct rw_span *former, struct rw_error *err)
{
    return rw_client_ask(client, RW_PORT_RPC, "debug_setGCPercent", params, former, err);
}

/* At a target of 0% Go starts to collect at its next allocation, and serving the second call makes
 * one. The third waits for the end of that collection. debug_freeOSMemory would do with one call,
 * but it gives all free pages back to the kernel, and the block would have to fault them in. */
static int lower_and_restore(struct rw_client *client, struct rw_error *err)
{
    struct rw_span former = {0};
    enum rw_call_outcome outcome = set_percent(client, "[0]", &former, err);
    client->refuses_collection =
        outcome == RW_CALL_UNKNOWN_METHOD || outcome == RW_CALL_ERROR_REPLY;
    if (outcome < 0)
        return client->refuses_collection ? 0 : -1;
    RW_AUTO_FREE char *params = rw_format("[%.*s]", (int)former.length, former.data);
    if (set_percent(client, "[0]", NULL, err) < 0 || set_percent(client, params, NULL, err) < 0)
        return -1;
    client->is_cooled = true;
    rw_tally_add(&client->timer.counters, "garbage_collections", 1);
    return 0;
}

static int collect_and_rest(struct rw_client *client, enum rw_rest_reason reason,
                            struct rw_error *err)
{
    rw_cancel_hold(); /* The client must not be left collecting without pause. */
    int result = lower_and_restore(client, err);
    rw_cancel_release();
    if (client->refuses_collection)
        rw_info("the client refuses debug_setGCPercent, so it collects garbage when it chooses");
    if (result < 0)
        return rw_wrap(err, "having the client collect its garbage");
    return rw_client_await_rest(client, reason, err);
}

static bool is_wanted(const struct rw_client *client, enum rw_rest_reason reason)
{
    return client->spec.instance->client->garbage_collector && !client->refuses_collection &&
           rw_client_waits_for(client, reason);
}

static int64_t tolerated_bytes(const struct go_heap *heap)
{
    return heap->allocated_bytes + heap->room_bytes / TOLERATED_PART_OF_ROOM;
}

int rw_client_collect_for_capture(struct rw_client *client, struct rw_error *err)
{
    if (!is_wanted(client, RW_REST_BEFORE_CAPTURE) ||
        client->spec.reset->plugin.strategy.caches != RW_CACHES_AS_CAPTURED)
        return 0;
    RW_PHASE(&client->timer, "idle_wait");
    struct go_heap heap = {0};
    if (collect_and_rest(client, RW_REST_BEFORE_CAPTURE, err) < 0)
        return -1;
    read_heap(client, &heap); /* Without an answer, every setup step counts as too much. */
    client->tolerated_bytes = tolerated_bytes(&heap);
    return rw_client_await_rest(client, RW_REST_BEFORE_CAPTURE, err);
}

/* An external client would stay at a target of 0% if we were killed between two calls. And a
 * comparison of two builds must charge each for all that it allocates. */
static bool is_left_alone(const struct rw_client *client)
{
    return rw_client_is_external(client) || client->spec.context->plan->compare_until.enabled;
}

int rw_client_collect_for_timing(struct rw_client *client, bool has_worked, struct rw_error *err)
{
    uint32_t caches = client->spec.reset->plugin.strategy.caches;
    bool runs_on = caches == RW_CACHES_WARM;
    if (!is_wanted(client, RW_REST_BEFORE_TIMING) || (caches != RW_CACHES_COLD && !has_worked) ||
        (runs_on && is_left_alone(client)))
        return 0;
    RW_PHASE(&client->timer, "idle_wait");
    struct go_heap heap = {0};
    if (read_heap(client, &heap) == RW_CALL_OK && heap.allocated_bytes <= client->tolerated_bytes)
        return 0;
    /* No reset takes this client back to a fresh heap, so a small one collects after each setup. */
    if (runs_on && heap.goal_bytes > SMALL_GOAL_BYTES)
        client->tolerated_bytes = tolerated_bytes(&heap);
    return collect_and_rest(client, RW_REST_BEFORE_TIMING, err);
}
