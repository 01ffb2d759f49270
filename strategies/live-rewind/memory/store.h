/* The saved copy of the client's pages: in our own memory, or in a file that has no name. */
#pragma once

#include "live-rewind/ranges.h"
#include "live-rewind/tracee/stub.h"

#define STORE_BLOCK_BYTES (2ULL << 20)

/* An aligned piece of the client's addresses. Only its saved pages take room. */
struct block {
    uint64_t address;
    char *bytes;
    uint64_t file_offset;
    uint32_t *leases;         /* Each page has one; see leases.c. */
    struct stub_hash *hashes; /* Each page has one, which is zero until hashes.c needs it. */
};

/* Chooses between memory and a file, by the options and the client's size. */
int store_open(struct live *lr);
void store_free(struct live *lr);

/* Copies pages from the client. With `lost`, pages that cannot be read are added to it, instead of
 * being an error. */
int store_save(struct live *lr, const lr_ranges *pages, lr_ranges *lost);
/* Ends the capture: a file's write-back must not run during a test. */
int store_settle(struct live *lr);

/* The block of an address that was saved. Suits any thread. */
const struct block *store_block(struct live *lr, uint64_t address);
/* The same in a loop, where `last` remembers the answer, and starts as NULL. */
static inline const struct block *store_next_block(struct live *lr, const struct block **last,
                                                   uint64_t address)
{
    if (!*last || address - (*last)->address >= STORE_BLOCK_BYTES)
        *last = store_block(lr, address);
    return *last;
}
/* Copies saved pages into the client. Sets only errno, and suits any thread. */
int store_write_back(struct live *lr, const lr_ranges *pages);
/* The first address in the ranges whose byte differs from the saved one, or from 0 with `zeros`;
 * 0 if there is none. Suits any thread. */
uint64_t store_first_difference(struct live *lr, const lr_ranges *ranges, bool zeros);
