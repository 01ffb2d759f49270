#include "core/run/client/settle.h"

#include "core/base/clock.h"
#include "core/run/client/garbage.h"
#include "core/run/client/state.h"

#define WAKING_CALLS 3
#define WAKING_TIMEOUT_NS RW_SECOND

static int wake(struct rw_client *client, struct rw_error *err)
{
    bool is_cooled = client->is_cooled;
    client->is_cooled = false;
    if (!is_cooled || !client->watch || client->status.is_restless)
        return 0;
    RW_PHASE(&client->timer, "idle_wait");
    /* Any answer will do, and a client that gives none fails the call that follows. */
    for (int i = 0; i < WAKING_CALLS; i++)
        if (rw_rpc_call(client->engine, "eth_chainId", NULL, WAKING_TIMEOUT_NS, NULL, NULL) ==
            RW_CALL_TIMED_OUT)
            break;
    int result = rw_client_await_rest(client, RW_REST_BEFORE_TIMING, err);
    client->is_cooled = false;
    return result;
}

int rw_client_settle(struct rw_client *client, enum rw_garbage garbage, struct rw_error *err)
{
    if (rw_client_await_rest(client, RW_REST_BEFORE_TIMING, err) < 0 ||
        (garbage != RW_GARBAGE_TO_KEEP &&
         rw_client_collect_for_timing(client, garbage == RW_GARBAGE_OF_SETUP, err) < 0))
        return -1;
    return wake(client, err);
}
