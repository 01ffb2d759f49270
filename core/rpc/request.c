#include "core/rpc/request.h"

#include "core/base/json_scan.h"
#include "core/base/json_write.h"

#include <ctype.h>

void rw_hash_from_json(struct rw_span value, char hash[RW_HASH_SIZE])
{
    struct rw_span text = rw_scan_inside(value);
    size_t length = text.length < RW_HASH_SIZE ? text.length : 0;
    for (size_t i = 0; i < length; i++)
        hash[i] = (char)tolower((unsigned char)text.data[i]);
    hash[length] = '\0';
}

static uint64_t quantity_of(struct rw_span value)
{
    uint64_t number = 0;
    rw_parse_u64(rw_scan_inside(value), 16, &number);
    return number;
}

/* Of keys that repeat, the last holds, as it does for the client. */
static void read_first_param(struct rw_span object, struct rw_request *request)
{
    const char *hash_key = request->kind == RW_REQUEST_PAYLOAD ? "blockHash" : "headBlockHash";
    struct rw_span key;
    struct rw_span value;
    for (struct rw_scan scan = rw_scan_open(object); rw_scan_next(&scan, &key, &value);) {
        key = rw_scan_inside(key);
        if (rw_span_is(key, hash_key))
            rw_hash_from_json(value, request->block_hash);
        else if (rw_span_is(key, "parentHash"))
            rw_hash_from_json(value, request->parent_hash);
        else if (rw_span_is(key, "blockNumber"))
            request->block_number = quantity_of(value);
        else if (rw_span_is(key, "gasUsed"))
            request->gas_used = quantity_of(value);
    }
}

int rw_request_scan(struct rw_span line, struct rw_request *request, struct rw_error *err)
{
    *request = (struct rw_request){0};
    if (rw_scan_check(line, err) < 0)
        return -1;
    struct rw_span params = {0};
    struct rw_span key;
    struct rw_span value;
    for (struct rw_scan scan = rw_scan_open(line); rw_scan_next(&scan, &key, &value);) {
        key = rw_scan_inside(key);
        if (rw_span_is(key, "method")) {
            RW_AUTO_FREE char *method = rw_scan_string(value);
            rw_copy_text(request->method, sizeof request->method, method);
        } else if (rw_span_is(key, "id")) {
            request->id = value;
        } else if (rw_span_is(key, "params")) {
            params = value;
        }
    }
    if (!*request->method)
        return rw_fail(err, EPROTO, "not a JSON-RPC request: it has no method");
    if (rw_starts_with(request->method, "engine_newPayload"))
        request->kind = RW_REQUEST_PAYLOAD;
    else if (rw_starts_with(request->method, "engine_forkchoiceUpdated"))
        request->kind = RW_REQUEST_FORKCHOICE;
    if (request->kind != RW_REQUEST_OTHER)
        read_first_param(rw_scan_item(params, 0), request);
    return 0;
}

char *rw_request_text(const char *method, const char *params)
{
    struct rw_jw w = {.compact = true};
    rw_jw_object(&w, NULL);
    rw_jw_text(&w, "jsonrpc", "2.0");
    rw_jw_text(&w, "method", method);
    rw_jw_raw(&w, "params", rw_span_of(params ? params : "[]"));
    rw_jw_int(&w, "id", 1);
    rw_jw_end_object(&w);
    return rw_buf_take(&w.text);
}
