/* Outcomes that a caller must tell apart. In each such enum success is 0, and every failure is
 * negative and sets the error. So a caller that does not care which it was tests for `< 0`, and
 * `first(err) ?: second(err)` gives the outcome of the first step that fails. */
#pragma once

#include "core/base/error.h"

/* The outcome of work that a user may have asked for wrongly. */
enum rw_status {
    RW_DONE = 0,
    RW_FAILED = -1,  /* The request was sound, but the work went wrong. */
    RW_REFUSED = -2, /* The user must ask for something else. */
    RW_DENIED = -3,  /* The request was sound, but it needs rights that this user lacks. */
};

/* These are rw_fail and rw_wrap, but evaluate to `outcome`. */
#define rw_fail_as(outcome, err, ...) (rw_error_set(err, __VA_ARGS__), outcome)
#define rw_wrap_as(outcome, err, ...) (rw_error_prefix(err, __VA_ARGS__), outcome)
#define rw_refuse(err, ...) rw_fail_as(RW_REFUSED, err, EINVAL, __VA_ARGS__)
#define rw_deny(err, ...) rw_fail_as(RW_DENIED, err, EPERM, __VA_ARGS__)
