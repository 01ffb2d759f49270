#include "core/run/replay/post_test.h"

#include "core/base/cancel.h"
#include "core/base/log.h"
#include "core/rpc/reply.h"

#include <inttypes.h>
#include <string.h>

int rw_post_test_expand(const char *params, const struct rw_block *head, struct rw_buf *out,
                        struct rw_error *err)
{
    /* JSON has "{{" nowhere but inside a string, so the text can be treated as a whole. */
    for (const char *open = NULL; (open = strstr(params, "{{"));) {
        const char *close = strstr(open, "}}");
        if (!close)
            return rw_fail(err, EINVAL, "a placeholder is not closed");
        rw_buf_add(out, params, (size_t)(open - params));
        struct rw_span name = rw_span_trim((struct rw_span){open + 2, (size_t)(close - open) - 2});
        if (rw_span_is(name, ".BlockHash"))
            rw_buf_add_text(out, head->hash);
        else if (rw_span_is(name, ".BlockNumber"))
            rw_buf_printf(out, "%" PRIu64, head->number);
        else if (rw_span_is(name, ".BlockNumberHex"))
            rw_buf_printf(out, "0x%" PRIx64, head->number);
        else
            return rw_fail(err, EINVAL,
                           "unknown placeholder {{%.*s}}: use .BlockHash, .BlockNumber or "
                           ".BlockNumberHex",
                           (int)name.length, name.data);
        params = close + 2;
    }
    rw_buf_add_text(out, params);
    return 0;
}

static int make_call(struct rw_step_sender *sender, const struct rw_plan_call *call,
                     const struct rw_block *head, struct rw_error *err)
{
    RW_AUTO_BUF struct rw_buf params = {0};
    struct rw_reply reply = {0};
    struct rw_span result;
    struct rw_error failure;
    int outcome = rw_post_test_expand(call->params ? call->params : "[]", head, &params, &failure);
    RW_AUTO_FREE char *request = rw_request_text(call->method, rw_buf_text(&params));
    if (outcome < 0 ||
        rw_rpc_send(rw_client_rpc(sender->client, RW_PORT_RPC), rw_span_of(request),
                    call->timeout_ns, &reply, &failure) < 0 ||
        rw_reply_result(&reply, rw_span_of("1"), &result, &failure) < 0) {
        if (rw_cancel_check(err) < 0)
            return -1;
        rw_warn("the post-test call %s: %s", call->method, failure.message);
    }
    if (!call->dump || !reply.body.data)
        return 0;
    struct rw_event dump = {RW_EVENT_DUMP, .name = call->filename, .response = reply.body};
    return rw_recorder_tell(&sender->recorder, dump, err);
}

int rw_post_test_calls(struct rw_step_sender *sender, struct rw_error *err)
{
    const struct rw_instance *instance = rw_client_spec(sender->client)->instance;
    if (!instance->post_test_call_count)
        return 0;
    RW_PHASE(rw_client_timer(sender->client), "post_test_calls");
    struct rw_block head;
    struct rw_error failure;
    if (rw_client_head(sender->client, &head, &failure) < 0) {
        rw_warn("no post-test calls: %s", failure.message);
        return rw_cancel_check(err);
    }
    for (size_t i = 0; i < instance->post_test_call_count; i++)
        if (make_call(sender, &instance->post_test_calls[i], &head, err) < 0)
            return -1;
    return 0;
}
