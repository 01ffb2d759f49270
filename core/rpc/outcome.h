/* How a call ended. */
#pragma once

#include "core/base/status.h"

/* No value but the first two is also one of enum rw_status, so neither can pass for the other. */
enum rw_call_outcome {
    RW_CALL_OK = 0,
    RW_CALL_FAILED = -1, /* It was cancelled, or failed on our side. */
    RW_CALL_UNREACHABLE = -10,
    RW_CALL_TIMED_OUT = -11,
    RW_CALL_CLIENT_EXITED = -12,
    RW_CALL_MALFORMED = -13, /* The answer is cut short, or is not a reply to the request. */
    RW_CALL_UNKNOWN_METHOD = -14,
    RW_CALL_ERROR_REPLY = -15, /* The answer is any other JSON-RPC error. */
    RW_CALL_SYNCING = -16,
    RW_CALL_REJECTED = -17, /* The block's status is not the one that was expected. */
};
