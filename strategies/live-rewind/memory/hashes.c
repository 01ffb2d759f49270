#include "live-rewind/memory/hashes.h"

#include <limits.h>

#include "live-rewind/memory/store.h"
#include "live-rewind/parallel.h"
#include "live-rewind/tracee/placement.h"
#include "live-rewind/tracee/remote.h"
#include "live-rewind/tracee/tracee.h"

#define CALL_BYTES (PATH_MAX / sizeof(struct stub_hash) * LR_PAGE)

/* One thread's share of a batch. A smaller one is not worth waking a thread for. */
enum { LEAST_SHARE_PAGES = 512, MOST_SHARE_PAGES = 4096, MOST_SHARE_CALLS = 1024 };

static bool equal(struct stub_hash a, struct stub_hash b)
{
    return a.halves[0] == b.halves[0] && a.halves[1] == b.halves[1];
}

static struct stub_hash saved_hash(struct live *lr, const struct block *block, uint64_t address)
{
    uint64_t offset = address - block->address;
    struct stub_hash *hash = &block->hashes[offset / LR_PAGE];
    if (equal(*hash, (struct stub_hash){0}))
        lr_stub_hash(block->bytes + offset, 1, hash, remote_hash_key(lr));
    return *hash;
}

/* A failure, such as a guard page in the way, only means that every page is written back. */
static bool hash_in_client(struct live *lr, const lr_ranges *pages, struct stub_hash *out)
{
    size_t workers = lr_min(parallel_workers(), lr->tracee->threads.count);
    size_t share = lr_max(ranges_bytes(pages) / LR_PAGE / workers + 1, LEAST_SHARE_PAGES);
    share = lr_min(share, MOST_SHARE_PAGES);
    size_t worker = 0, queued_pages = 0, queued_calls = 0;
    lr_each (range, pages) {
        for (uint64_t at = range->start; at < range->end; at += CALL_BYTES) {
            size_t count = lr_min(CALL_BYTES, range->end - at) / LR_PAGE;
            remote_queue_hash(lr, at, count, out);
            out += count;
            queued_pages += count;
            if (queued_pages < share && ++queued_calls < MOST_SHARE_CALLS)
                continue;
            queued_pages = queued_calls = 0;
            /* The main thread comes last, since it also gets whatever is left. */
            worker = (worker + 1) % workers;
            if (worker) {
                placement_away_from_us(lr, lr->tracee->threads.at[worker].tid);
                remote_assign(lr, lr->tracee->threads.at[worker].tid);
            } else if (remote_flush(lr) < 0) {
                return false;
            }
        }
    }
    return remote_flush(lr) == 0;
}

void hashes_compare(struct live *lr, const lr_ranges *pages, lr_ranges *same, lr_ranges *blank)
{
    static const char zeros[LR_PAGE];
    if (!pages->count || !stub_can_hash())
        return;
    LR_AUTO struct stub_hash *hashes = calloc(ranges_bytes(pages) / LR_PAGE, sizeof *hashes);
    if (!hashes || !hash_in_client(lr, pages, hashes))
        return;
    struct stub_hash of_zeros;
    lr_stub_hash(zeros, 1, &of_zeros, remote_hash_key(lr));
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
