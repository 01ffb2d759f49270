#include "core/run/step/catch_up.h"

#include "core/base/log.h"
#include "core/run/payloads.h"
#include "core/run/step/call.h"
#include "suites/chain_files.h"

#include <inttypes.h>

static int refuse_head(const struct rw_chain_files *chain, size_t block,
                       const struct rw_block *head, struct rw_error *err)
{
    uint64_t number = chain->first_number + block;
    uint64_t first_in_file = chain->first_number - chain->skipped;
    rw_error_set(err, ENOLINK,
                 "%s:%" PRIu64 ": block %" PRIu64 " needs the client's head at block %" PRIu64
                 ", and it is at block %" PRIu64,
                 chain->files[RW_CHAIN_PAYLOAD].path, chain->blocks[block].line_number, number,
                 number - 1, head->number);
    if (chain->skipped < chain->first_number && head->number + 1 >= first_in_file)
        rw_error_append(err, "; to start there, set the chain's skip to %" PRIu64,
                        head->number + 1 - first_in_file);
    else
        rw_error_append(err, "; check the genesis and the datadir");
    return -1;
}

int rw_catch_up_locate(struct rw_client *client, const struct rw_chain_files *chain, size_t limit,
                       size_t *next, struct rw_error *err)
{
    struct rw_block head;
    if (rw_client_head(client, &head, err) < 0)
        return -1;
    if (head.number < chain->first_number - 1)
        return refuse_head(chain, 0, &head, err);
    *next = head.number - (chain->first_number - 1);
    if (*next > limit)
        return refuse_head(chain, limit, &head, err);
    struct rw_request payload;
    if (rw_chain_payload(chain, *next, &payload, err) < 0)
        return -1;
    if (rw_streq(payload.parent_hash, head.hash))
        return 0;
    return rw_fail(err, ENOLINK,
                   "%s:%" PRIu64 ": the client is on another chain: the parent of block %" PRIu64
                   " is %s, and its head is %s; check the genesis and the datadir",
                   chain->files[RW_CHAIN_PAYLOAD].path, chain->blocks[*next].line_number,
                   payload.block_number, payload.parent_hash, head.hash);
}

static int send_line(struct rw_step_sender *sender, struct rw_span line, struct rw_error *err)
{
    RW_AUTO_EXCHANGE struct rw_exchange call = {.line = line, .may_retry = true};
    if (rw_request_scan(line, &call.request, err) < 0)
        return -1;
    if (call.request.kind == RW_REQUEST_PAYLOAD)
        rw_block_set_add(&sender->test_blocks, call.request.block_hash);
    if (rw_call_make(sender->client, &call, err) < 0)
        return -1;
    if (call.outcome == RW_CALL_OK)
        return 0;
    rw_error_set(err, EIO, "%s: %s", call.request.method, call.failure.message);
    rw_client_quote_log(sender->client, err);
    return -1;
}

int rw_catch_up(struct rw_step_sender *sender, const struct rw_chain_files *chain, size_t next,
                size_t end, struct rw_error *err)
{
    RW_AUTO_BUF struct rw_buf line = {0};
    for (size_t block = next; block < end; block++) {
        uint64_t number = chain->first_number + block;
        rw_progress("sending block %" PRIu64 " unmeasured, on the way to block %" PRIu64, number,
                    chain->first_number + end);
        for (enum rw_chain_line which = 0; which < RW_CHAIN_LINES; which++)
            if (rw_chain_files_read(chain, block, which, &line, err) < 0 ||
                send_line(sender, rw_span_of_buf(&line), err) < 0)
                return rw_wrap(err, "the chain cannot go past block %" PRIu64 " (%s:%" PRIu64 ")",
                               number, chain->files[RW_CHAIN_PAYLOAD].path,
                               chain->blocks[block].line_number);
        rw_client_note_executed(sender->client, RW_EXECUTED_TEST_OR_WARM_UP);
    }
    return next < end ? rw_task_drain_log(rw_client_task(sender->client), err) : 0;
}

int rw_catch_up_before_capture(struct rw_step_sender *sender, struct rw_error *err)
{
    const struct rw_client_spec *spec = rw_client_spec(sender->client);
    const struct rw_chain_files *chain = spec->context->suite->chain;
    /* A new process would have none of the warmth, and the user's own data must get its head back
     * without these blocks. */
    if (spec->reset->plugin.strategy.caches == RW_CACHES_COLD ||
        rw_reset_plan_hands_back(spec->reset))
        return 0;
    size_t next = 0;
    if (rw_catch_up_locate(sender->client, chain, chain->count - 1, &next, err) < 0 ||
        rw_catch_up(sender, chain, next, chain->warm_up_count, err) < 0)
        return -1;
    return next < chain->warm_up_count;
}
