#include "core/rpc/chain.h"

#include "core/json/scan.h"
#include "core/rpc/reply.h"

#include <strings.h>

enum rw_call_outcome rw_chain_block(struct rw_rpc *rpc, const char *tag, int64_t timeout_ns,
                                    struct rw_block *block, struct rw_error *err)
{
    RW_AUTO_FREE char *params = rw_format("[\"%s\",false]", tag);
    struct rw_span result;
    enum rw_call_outcome outcome =
        rw_rpc_ask(rpc, "eth_getBlockByNumber", params, timeout_ns, &result, err);
    if (outcome < 0)
        return outcome;
    rw_hash_from_json(rw_scan_member(result, "hash"), block->hash);
    rw_hash_from_json(rw_scan_member(result, "parentHash"), block->parent_hash);
    rw_hash_from_json(rw_scan_member(result, "stateRoot"), block->state_root);
    if (!rw_parse_u64(rw_scan_inside(rw_scan_member(result, "number")), 16, &block->number) ||
        !*block->hash || !*block->state_root)
        return rw_fail(err, ENOENT, "the client has no '%s' block", tag);
    return 0;
}

enum rw_call_outcome rw_chain_has(struct rw_rpc *rpc, const char *hash, int64_t timeout_ns,
                                  bool *known, struct rw_error *err)
{
    RW_AUTO_FREE char *params = rw_format("[\"%s\",false]", hash);
    struct rw_span result = {0};
    enum rw_call_outcome outcome =
        rw_rpc_ask(rpc, "eth_getBlockByHash", params, timeout_ns, &result, err);
    /* Some clients answer an unknown hash with an error rather than with null. */
    if (outcome < 0 && outcome != RW_CALL_ERROR_REPLY)
        return outcome;
    char answered[RW_HASH_SIZE];
    rw_hash_from_json(rw_scan_member(result, "hash"), answered);
    *known = strcasecmp(answered, hash) == 0;
    return 0;
}

enum rw_call_outcome rw_chain_choose(struct rw_rpc *engine, const char *head, const char *finalized,
                                     int64_t timeout_ns, struct rw_error *err)
{
    finalized = finalized ? finalized : RW_ZERO_HASH;
    RW_AUTO_FREE char *params = rw_format(
        "[{\"headBlockHash\":\"%s\",\"safeBlockHash\":\"%s\",\"finalizedBlockHash\":\"%s\"},null]",
        head, finalized, finalized);
    RW_AUTO_FREE char *line = rw_request_text("engine_forkchoiceUpdatedV3", params);
    struct rw_request request;
    struct rw_reply reply;
    enum rw_call_outcome outcome = rw_request_scan(rw_span_of(line), &request, err);
    outcome = outcome ?: rw_rpc_send(engine, rw_span_of(line), timeout_ns, &reply, err);
    outcome = outcome ?: rw_reply_judge(&reply, &request, err);
    return outcome < 0 ? rw_wrap_as(outcome, err, "engine_forkchoiceUpdatedV3 to %s", head) : 0;
}
