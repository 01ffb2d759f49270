/* Judging a reply. A call counts only with HTTP 200, the request's id, and VALID, or the rejection
 * that its fixture expects. */
#pragma once

#include "core/rpc/client.h"
#include "core/rpc/request.h"

/* The `result` of a well-formed reply to the request with this id. */
enum rw_call_outcome rw_reply_result(const struct rw_reply *reply, struct rw_span id,
                                     struct rw_span *result, struct rw_error *err);

/* Any status but SYNCING, or VALID for this very block, is RW_CALL_REJECTED. */
enum rw_call_outcome rw_reply_judge(const struct rw_reply *reply, const struct rw_request *request,
                                    struct rw_error *err);

/* For a payload that must be refused: with that JSON-RPC error, or if it is NULL, as INVALID. */
enum rw_call_outcome rw_reply_judge_rejection(const struct rw_reply *reply,
                                              const struct rw_request *request,
                                              const int64_t *error_code, struct rw_error *err);
