/* System calls made inside the frozen client. They are queued, and one switch to the client makes
 * a whole batch. A queued call's failure is reported by the next flush. */
#pragma once

#include <sys/syscall.h>

#include "live-rewind/ranges.h"
#include "live-rewind/tracee/stub.h"

/* Maps the stub into the client, where it stays. */
int remote_install(struct live *lr);
void remote_free(struct live *lr);
/* The stub's mapping; where one of its labels is in the client; and its `struct stub_clock`. */
struct range remote_range(struct live *lr);
uint64_t remote_code(struct live *lr, const char *label);
uint64_t remote_clock_data(struct live *lr);

/* The arguments are the call's number and then its own. `what` reads "could not <what>"; a call
 * with NULL there may fail. */
#define remote_queue(lr, what, ...) remote_queue_call(lr, what, (const uint64_t[7]){__VA_ARGS__})
void remote_queue_call(struct live *lr, const char *what, const uint64_t call[7]);
/* Room for an argument of at most PATH_MAX bytes, for the next call queued; zeroed for NULL. */
uint64_t remote_put(struct live *lr, const void *bytes, size_t size);
/* The same for a result, which the flush copies to `out`. */
uint64_t remote_out(struct live *lr, void *out, size_t size);
/* Queues lr_stub_hash, whose items must fit in PATH_MAX bytes. It changes its thread's vector
 * registers. */
void remote_queue_hash(struct live *lr, struct stub_hash *items, size_t count);
const char *remote_hash_key(struct live *lr);

/* Gives a thread the calls that were queued since the last assignment or flush: at most 2,000,
 * with 100 KiB of data. A thread gets one assignment for each flush. */
void remote_assign(struct live *lr, pid_t tid);
/* Makes the queued calls: on their threads, all at once, or without any assignment on the main one.
 */
int remote_flush(struct live *lr);
/* Queues and flushes. Returns the call's result, or -1. */
#define remote_call(lr, what, ...) (remote_queue(lr, what, __VA_ARGS__), remote_finish(lr))
int64_t remote_finish(struct live *lr);

/* Gives the client a copy of our descriptor, and returns its number there, or -1. */
int remote_give_fd(struct live *lr, int fd);
/* Makes a thread end. The caller then waits with tracee_await_exit. */
int remote_start_exit(struct live *lr, pid_t tid);
