/* The machine code that is copied into the client: one page, followed by its data. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Where the first page of data starts. */
struct stub_clock {
    uint64_t clock_gettime; /* This is the address of the vDSO's function. */
    uint64_t behind_s, behind_ns;
};

struct stub_call {
    uint64_t number, args[6];
    int64_t result;
};

/* A call with this number is one of lr_stub_hash, and not of the kernel. */
#define STUB_CALL_HASH UINT64_MAX
#define STUB_KEY_BYTES 8192

struct stub_hash {
    uint64_t halves[2];
};

extern const char lr_stub_start[], lr_stub_end[];
/* Makes the r12 calls that rbx points at, then stops its thread with SIGSTOP. */
extern const char lr_stub_batch[];
/* Ends the thread. */
extern const char lr_stub_exit[];
/* clock_gettime, with CLOCK_MONOTONIC held back as `struct stub_clock` says. */
extern const char lr_stub_clock[];
/* Each of the `count` items holds a page's address in its first half, and gets that page's hash:
 * UMAC's function NH, once with each half of a random key. Any two pages that differ have the same
 * hash with a chance of at most 2^-64. We call it too. */
void lr_stub_hash(struct stub_hash *items, size_t count, const char *key);
bool stub_can_hash(void);
