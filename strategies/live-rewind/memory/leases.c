/* Learning which pages tests usually write. */
#include "live-rewind/memory/leases.h"

#include "live-rewind/memory/pages.h"
#include "live-rewind/memory/store.h"

/* A page that is written again within RECENT rewinds moves up a level, and is left unprotected for
 * that level's number of rewinds. Pages that were hit twice by chance thus cost little. A lease
 * holds the level in its low bits, above the number of the rewind at which it ends or ended. */
static const uint32_t lease_rewinds[] = {0, 2, 8, 32, 128, 1024};
enum { RECENT = 2, LEVEL_BITS = 3, FIRST_LEVEL = 2, TOP_LEVEL = LR_COUNT(lease_rewinds) - 1 };

void leases_start(struct leases *leases, uint64_t budget_bytes, uint64_t client_bytes)
{
    leases->rewind = RECENT; /* No page must look recently written. */
    leases->pages_left = leases->budget_pages = (int64_t)(budget_bytes / LR_PAGE);
    leases->covers_all = client_bytes <= budget_bytes;
}

static uint32_t *lease_at(struct live *lr, const struct block **block, uint64_t address)
{
    store_next_block(lr, block, address);
    return &(*block)->leases[(address - (*block)->address) / LR_PAGE];
}

static uint32_t new_lease(const struct leases *leases, uint32_t level)
{
    return (leases->rewind + lease_rewinds[level]) << LEVEL_BITS | level;
}

/* Where there is room for all, one write is reason enough for the longest lease. */
static uint32_t next_level(const struct leases *leases, uint32_t lease)
{
    uint32_t level = lease & ((1U << LEVEL_BITS) - 1);
    return leases->covers_all ? TOP_LEVEL : (uint32_t)lr_min(level + 1, TOP_LEVEL - 1);
}

void leases_grant(struct live *lr, struct leases *leases, const lr_ranges *pages, bool for_good)
{
    const struct block *block = NULL;
    lr_each (range, pages)
        for (uint64_t at = range->start; at < range->end; at += LR_PAGE)
            *lease_at(lr, &block, at) = for_good ? UINT32_MAX : new_lease(leases, FIRST_LEVEL);
    leases->pages_left -= (int64_t)(ranges_bytes(pages) / LR_PAGE);
}

lr_ranges leases_held(struct live *lr, const struct leases *leases, const lr_ranges *pages)
{
    const struct block *block = NULL;
    lr_ranges held = {0};
    lr_each (range, pages)
        for (uint64_t at = range->start; at < range->end; at += LR_PAGE)
            if (*lease_at(lr, &block, at) >> LEVEL_BITS >= leases->rewind)
                ranges_add(&held, at, at + LR_PAGE);
    return held;
}

void leases_renew(struct live *lr, const struct leases *leases, const lr_ranges *pages)
{
    const struct block *block = NULL;
    lr_each (range, pages) {
        for (uint64_t at = range->start; at < range->end; at += LR_PAGE) {
            uint32_t *lease = lease_at(lr, &block, at);
            *lease = (uint32_t)lr_max(*lease, new_lease(leases, TOP_LEVEL));
        }
    }
}

/* Whether a page that was just restored stays unprotected. */
static bool stays_leased(struct leases *leases, uint32_t *lease)
{
    uint32_t ends = *lease >> LEVEL_BITS;
    if (leases->rewind == ends)
        leases->pages_left++;
    if (leases->rewind <= ends)
        return leases->rewind < ends;

    bool will_recur = leases->rewind - ends <= RECENT || leases->covers_all || leases->is_retake;
    uint32_t level = will_recur ? next_level(leases, *lease) : 0;
    if (level && leases->pages_left-- <= 0) {
        leases->pages_left++;
        level = 0;
    }
    *lease = new_lease(leases, level);
    return level != 0;
}

/* `written` lies within one saved range, so one call covers all between two leased pages. */
static int protect_unleased(struct live *lr, struct leases *leases, const struct range *written,
                            size_t count)
{
    struct range span = {0};
    const struct block *block = NULL;
    for (const struct range *range = written; range < written + count; range++) {
        for (uint64_t at = range->start; at < range->end; at += LR_PAGE) {
            if (!stays_leased(leases, lease_at(lr, &block, at))) {
                span = (struct range){span.end ? span.start : at, at + LR_PAGE};
                continue;
            }
            if (pages_protect_present(lr, span) < 0)
                return -1;
            span = (struct range){0};
        }
    }
    return pages_protect_present(lr, span);
}

int leases_protect(struct live *lr, struct leases *leases, const lr_ranges *saved,
                   const lr_ranges *written)
{
    size_t first = 0;
    lr_each (range, saved) {
        size_t end = first;
        while (end < written->count && written->at[end].end <= range->end)
            end++;
        if (end > first && protect_unleased(lr, leases, &written->at[first], end - first) < 0)
            return -1;
        first = end;
    }
    return 0;
}
