/* Goes through many items in the order of their hashes. They are sorted on the disk, so memory
 * holds only a 256th of them at a time. */
#pragma once

#include "suites/generate/keccak.h"

struct rw_hash_order {
    const char *what; /* The progress line names the items with this. */
    uint64_t count;
    struct rw_word (*hash)(void *context, uint64_t index);
    void (*visit)(void *context, uint64_t index, struct rw_word hash);
    void *context;
};

/* `dir` exists, and takes 40 bytes for each item. The caller removes it. */
int rw_visit_in_hash_order(const struct rw_hash_order *order, const char *dir,
                           struct rw_error *err);
