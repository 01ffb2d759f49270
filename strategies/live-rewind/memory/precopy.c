/* Rounds of protecting and then copying what was written. A page is protected before it is read,
 * so a write that races with the copy shows in the next round, or in the final freeze. So does
 * every page of a mapping that was replaced meanwhile, since a new mapping is not tracked. */
#include "live-rewind/memory/precopy.h"

#include "live-rewind/memory/maps.h"
#include "live-rewind/memory/pages.h"
#include "live-rewind/memory/store.h"

#define SMALL_ENOUGH_BYTES (4ULL << 20)

enum { MAX_ROUNDS = 8 };

static int copy_round(struct live *lr, lr_ranges *copied, uint64_t *bytes)
{
    LR_AUTO_MAPS struct maps maps = {0};
    LR_AUTO lr_ranges written = {0};
    LR_AUTO lr_ranges lost = {0};
    if (maps_read(lr, &maps) < 0)
        return -1;
    lr_each (mapping, &maps.all) {
        struct range range = {mapping->start, mapping->end};
        if (mapping->inode || mapping_is_kernels(mapping) || pages_track(lr->uffd, range) < 0)
            continue;
        if (pages_protect(lr, range, &written) < 0)
            return lr_errno(lr, "protecting the memory at %#lx", (unsigned long)range.start);
    }
    if (store_save(lr, &written, &lost) < 0)
        return -1;
    ranges_add_all(copied, &written);
    ranges_remove(copied, &lost);
    *bytes = ranges_bytes(&written);
    lr_count(lr, "capture_rounds", 1);
    return 0;
}

int precopy_memory(struct live *lr, lr_ranges *copied)
{
    uint64_t before = UINT64_MAX;
    for (int round = 0; round < MAX_ROUNDS; round++) {
        uint64_t bytes = 0;
        if (lr->host->sleep(lr->run, 0, lr->err) < 0 || copy_round(lr, copied, &bytes) < 0)
            return -1;
        if (bytes <= SMALL_ENOUGH_BYTES || bytes > before / 10 * 9)
            break;
        before = bytes;
    }
    return 0;
}
