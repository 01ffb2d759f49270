#include "live-rewind/memory/hashes.h"

#include <limits.h>

#include "live-rewind/memory/store.h"
#include "live-rewind/parallel.h"
#include "live-rewind/tracee/placement.h"
#include "live-rewind/tracee/remote.h"
#include "live-rewind/tracee/tracee.h"

enum { CALL_PAGES = PATH_MAX / sizeof(struct stub_hash) };
/* A smaller share is not worth waking a thread for, and a larger batch would be cut short. */
enum { LEAST_SHARE_PAGES = 512, BATCH_PAGES = 8192 };

static bool equal(struct stub_hash a, struct stub_hash b)
{
    return a.halves[0] == b.halves[0] && a.halves[1] == b.halves[1];
}

static struct stub_hash hash_of(struct live *lr, const char *page)
{
    struct stub_hash hash = {{(uintptr_t)page}};
    lr_stub_hash(&hash, 1, remote_hash_key(lr));
    return hash;
}

static struct stub_hash saved_hash(struct live *lr, const struct block *block, uint64_t address)
{
    uint64_t offset = address - block->address;
    struct stub_hash *hash = &block->hashes[offset / LR_PAGE];
    if (equal(*hash, (struct stub_hash){0}))
        *hash = hash_of(lr, block->bytes + offset);
    return *hash;
}

/* A failure, such as a guard page in the way, only means that every page is written back. */
static bool hash_in_client(struct live *lr, struct stub_hash *items, size_t count)
{
    size_t workers = lr_min(parallel_workers(), lr->tracee->threads.count);
    size_t share = lr_min(lr_max(count / workers + 1, LEAST_SHARE_PAGES), BATCH_PAGES / workers);
    for (size_t first = 0; first < count; first += share) {
        size_t end = lr_min(first + share, count);
        for (size_t at = first; at < end; at += CALL_PAGES)
            remote_queue_hash(lr, items + at, lr_min(CALL_PAGES, end - at));
        /* The main thread comes last, since it also gets whatever is left. */
        size_t worker = (first / share + 1) % workers;
        if (worker && end < count) {
            placement_away_from_us(lr, lr->tracee->threads.at[worker].tid);
            remote_assign(lr, lr->tracee->threads.at[worker].tid);
        } else if (remote_flush(lr) < 0) {
            return false;
        }
    }
    return true;
}

void hashes_compare(struct live *lr, const lr_ranges *pages, lr_ranges *same, lr_ranges *blank)
{
    static const char zeros[LR_PAGE];
    if (!pages->count || !stub_can_hash())
        return;
    LR_AUTO struct stub_hash *hashes = calloc(ranges_bytes(pages) / LR_PAGE, sizeof *hashes);
    if (!hashes)
        return;
    size_t count = 0;
    lr_each (range, pages)
        for (uint64_t at = range->start; at < range->end; at += LR_PAGE)
            hashes[count++].halves[0] = at;
    if (!hash_in_client(lr, hashes, count))
        return;
    struct stub_hash of_zeros = hash_of(lr, zeros);
    const struct stub_hash *next = hashes;
    const struct block *block = NULL;
    lr_each (range, pages) {
        for (uint64_t at = range->start; at < range->end; at += LR_PAGE, next++) {
            if (!equal(*next, saved_hash(lr, store_next_block(lr, &block, at), at)))
                continue;
            ranges_add(same, at, at + LR_PAGE);
            if (equal(*next, of_zeros))
                ranges_add(blank, at, at + 1);
        }
    }
}
