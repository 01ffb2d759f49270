/* The calls that build a block, execute it, and take it back. */
#include "suites/generate/builder.h"

#include "core/base/file.h"
#include "core/json/write.h"
#include "suites/generate/genesis.h"

#include <inttypes.h>

#define SLOT_SECONDS 12

/* A payload's keys in the Engine API's order, so that the bytes do not depend on geth's version. */
static const char *const payload_keys[] = {
    "parentHash",  "feeRecipient", "stateRoot",   "receiptsRoot", "logsBloom",     "prevRandao",
    "blockNumber", "gasLimit",     "gasUsed",     "timestamp",    "extraData",     "baseFeePerGas",
    "blockHash",   "transactions", "withdrawals", "blobGasUsed",  "excessBlobGas",
};
static const char *const amsterdam_keys[] = {"blockAccessList", "slotNumber"};

enum rw_call_outcome rw_builder_call(struct rw_builder *builder, const char *method, cJSON **result,
                                     struct rw_error *err, const char *params_format, ...)
{
    va_list args;
    va_start(args, params_format);
    RW_AUTO_FREE char *params = rw_vformat(params_format, args);
    va_end(args);
    return rw_rpc_call(builder->geth.rpc, method, params, RW_BUILDER_TIMEOUT_NS, result, err);
}

uint64_t rw_quantity(const char *text)
{
    uint64_t value = 0;
    return text && rw_parse_u64(rw_span_of(text), 16, &value) ? value : UINT64_MAX;
}

void rw_built_block_free(struct rw_built_block *block)
{
    rw_buf_free(&block->step);
    cJSON_Delete(block->receipts);
    block->receipts = NULL;
}

static int read_head(struct rw_builder *builder, struct rw_error *err)
{
    return rw_chain_block(builder->geth.rpc, "latest", RW_BUILDER_TIMEOUT_NS, &builder->head, err);
}

int rw_builder_start(struct rw_builder *builder, const char *program, const char *genesis_path,
                     const char *dir, struct rw_error *err)
{
    if (rw_make_dirs(dir, err) < 0 ||
        rw_geth_start(&builder->geth, program, genesis_path, dir, err) < 0)
        return -1;
    return read_head(builder, err);
}

static int build(struct rw_builder *builder, const char *random, const struct rw_buf *transactions,
                 cJSON **envelope, struct rw_error *err)
{
    struct rw_word_hex coinbase = rw_address_show(rw_address_of(rw_derive(builder->seed, "fees")));
    uint64_t number = builder->head.number + 1;
    uint64_t time = RW_GENESIS_TIME + SLOT_SECONDS * number;
    RW_AUTO_BUF struct rw_buf slot = {0};
    if (builder->fork->since_amsterdam)
        rw_buf_printf(&slot, ",\"slotNumber\":\"0x%" PRIx64 "\"", number);
    enum rw_call_outcome outcome =
        rw_builder_call(builder, "testing_buildBlockV1", envelope, err,
                        "[\"%s\",{\"timestamp\":\"0x%" PRIx64 "\",\"prevRandao\":\"%s\","
                        "\"suggestedFeeRecipient\":\"%s\",\"withdrawals\":[],"
                        "\"parentBeaconBlockRoot\":\"%s\"%s},[%s],\"0x\"]",
                        builder->head.hash, time, random, coinbase.text, random, rw_buf_text(&slot),
                        rw_buf_text(transactions));
    if (outcome == RW_CALL_UNKNOWN_METHOD)
        rw_error_append(err, "; this geth is too old: use 1.17.10 or later");
    return outcome < 0 ? -1 : 0;
}

/* Sends a call to the Engine port, wants VALID at `status_path`, and adds its line to the step. */
static int send_step_line(struct rw_builder *builder, const char *method, const char *params,
                          const char *status_path, struct rw_buf *step, struct rw_error *err)
{
    RW_AUTO_JSON cJSON *result = NULL;
    if (rw_rpc_call(builder->geth.engine, method, params, RW_BUILDER_TIMEOUT_NS, &result, err) < 0)
        return -1;
    if (!rw_streq(cJSON_GetStringValue(rw_json_at(result, status_path)), "VALID")) {
        RW_AUTO_FREE char *answer = cJSON_PrintUnformatted(result);
        return rw_fail(err, EPROTO, "geth answers its own block's %s with %s", method,
                       answer ? answer : "nothing");
    }
    rw_buf_printf(step,
                  "{\"jsonrpc\":\"2.0\",\"id\":%" PRIu64 ",\"method\":\"%s\",\"params\":%s}\n",
                  builder->ids_are_block_numbers ? builder->head.number : 1, method, params);
    return 0;
}

static int execute(struct rw_builder *builder, const cJSON *payload, const char *beacon_root,
                   struct rw_buf *step, struct rw_error *err)
{
    RW_AUTO_JW struct rw_jw params = {.compact = true};
    rw_jw_array(&params, NULL);
    rw_jw_object(&params, NULL);
    for (size_t i = 0; i < RW_COUNT(payload_keys); i++)
        rw_jw_tree(&params, payload_keys[i], rw_json_get(payload, payload_keys[i]));
    bool since_amsterdam = builder->fork->since_amsterdam;
    for (size_t i = 0; since_amsterdam && i < RW_COUNT(amsterdam_keys); i++)
        rw_jw_tree(&params, amsterdam_keys[i], rw_json_get(payload, amsterdam_keys[i]));
    rw_jw_end_object(&params);
    rw_jw_raw(&params, NULL, rw_span_of("[]")); /* There are no blob hashes. */
    rw_jw_text(&params, NULL, beacon_root);
    rw_jw_raw(&params, NULL, rw_span_of("[]")); /* There are no execution requests. */
    rw_jw_end_array(&params);
    rw_copy_text(builder->head.hash, sizeof builder->head.hash, rw_json_text(payload, "blockHash"));
    builder->head.number++;
    if (send_step_line(builder, since_amsterdam ? "engine_newPayloadV5" : "engine_newPayloadV4",
                       params.text.data, "status", step, err) < 0)
        return -1;

    /* Nothing is finalized, or a client could refuse to go back. */
    RW_AUTO_FREE char *forkchoice = rw_format("[{\"headBlockHash\":\"%s\",\"safeBlockHash\":\"%s\","
                                              "\"finalizedBlockHash\":\"%s\"},null]",
                                              builder->head.hash, RW_ZERO_HASH, RW_ZERO_HASH);
    return send_step_line(
        builder, since_amsterdam ? "engine_forkchoiceUpdatedV4" : "engine_forkchoiceUpdatedV3",
        forkchoice, "payloadStatus.status", step, err);
}

uint64_t rw_receipt_gas(const cJSON *receipt)
{
    return rw_quantity(rw_json_text(receipt, "gasUsed"));
}

size_t rw_first_failure(const cJSON *receipts)
{
    size_t index = 0;
    for (const cJSON *receipt = receipts ? receipts->child : NULL;
         receipt && rw_quantity(rw_json_text(receipt, "status")) == 1; receipt = receipt->next)
        index++;
    return index;
}

static int read_receipts(struct rw_builder *builder, const struct rw_buf *transactions,
                         struct rw_built_block *block, struct rw_error *err)
{
    if (rw_builder_call(builder, "eth_getBlockReceipts", &block->receipts, err, "[\"%s\"]",
                        builder->head.hash) < 0)
        return -1;
    size_t sent = transactions->length > 0;
    for (size_t i = 0; i < transactions->length; i++)
        sent += transactions->data[i] == ',';
    size_t failed = rw_first_failure(block->receipts);
    if (failed != sent)
        return rw_fail(err, EPROTO, "transaction %zu of %zu reverted, or ran out of gas",
                       failed + 1, sent);
    const cJSON *receipt = NULL;
    cJSON_ArrayForEach (receipt, block->receipts)
        block->gas_paid += rw_receipt_gas(receipt);
    return 0;
}

int rw_builder_extend(struct rw_builder *builder, const char *label,
                      const struct rw_buf *transactions, struct rw_built_block *block,
                      struct rw_error *err)
{
    struct rw_word_hex random = rw_word_show(rw_derive(builder->seed, "block %s", label));
    RW_AUTO_JSON cJSON *envelope = NULL;
    if (build(builder, random.text, transactions, &envelope, err) < 0)
        return -1;
    const cJSON *payload = rw_json_get(envelope, "executionPayload");
    if (!rw_json_text(payload, "blockHash"))
        return rw_fail(err, EPROTO, "geth built no block");
    if (execute(builder, payload, random.text, &block->step, err) < 0)
        return -1;
    return read_receipts(builder, transactions, block, err);
}

int rw_builder_rewind(struct rw_builder *builder, const struct rw_block *head, struct rw_error *err)
{
    if (rw_builder_call(builder, "debug_setHead", NULL, err, "[\"0x%" PRIx64 "\"]", head->number) <
            0 ||
        read_head(builder, err) < 0)
        return -1;
    if (!rw_streq(builder->head.hash, head->hash))
        return rw_fail(err, EPROTO, "geth went back to %s, not to %s", builder->head.hash,
                       head->hash);
    return 0;
}

int rw_builder_balance(struct rw_builder *builder, struct rw_address address, uint64_t *wei,
                       struct rw_error *err)
{
    RW_AUTO_JSON cJSON *balance = NULL;
    if (rw_builder_call(builder, "eth_getBalance", &balance, err, "[\"%s\",\"latest\"]",
                        rw_address_show(address).text) < 0)
        return -1;
    *wei = rw_quantity(cJSON_GetStringValue(balance));
    return 0;
}

int rw_builder_genesis_header(struct rw_builder *builder, struct rw_buf *header,
                              struct rw_error *err)
{
    RW_AUTO_JSON cJSON *hex = NULL;
    if (rw_builder_call(builder, "debug_getRawHeader", &hex, err, "[\"0x0\"]") < 0)
        return -1;
    if (!cJSON_IsString(hex) || !rw_hex_decode(rw_span_of(hex->valuestring), header))
        return rw_fail(err, EPROTO, "geth's genesis header is no hex");
    return 0;
}
