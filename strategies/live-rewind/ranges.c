/* Set algebra on ranges. */
#include "live-rewind/ranges.h"

static void append(lr_ranges *set, struct range range)
{
    if (range.start >= range.end)
        return;
    struct range *last = set->count ? &set->at[set->count - 1] : NULL;
    if (last && range.start <= last->end)
        last->end = lr_max(last->end, range.end);
    else
        lr_push(set, range);
}

void ranges_add(lr_ranges *set, uint64_t start, uint64_t end)
{
    if (set->count && set->at[set->count - 1].end == start && start < end)
        set->at[set->count - 1].end = end; /* Most callers go page by page. */
    else
        ranges_add_all(set, &(lr_ranges){&(struct range){start, end}, 1, 1});
}

void ranges_add_all(lr_ranges *set, const lr_ranges *more)
{
    if (!more->count)
        return;
    if (!set->count || more->at[0].start >= set->at[set->count - 1].start) {
        lr_each (range, more)
            append(set, *range);
        return;
    }
    lr_ranges merged = {0};
    for (size_t a = 0, b = 0; a < set->count || b < more->count;) {
        bool ours = b == more->count || (a < set->count && set->at[a].start < more->at[b].start);
        append(&merged, ours ? set->at[a++] : more->at[b++]);
    }
    free(set->at);
    *set = merged;
}

/* The index of the first range that ends after `point`. */
static size_t first_after(const lr_ranges *set, uint64_t point)
{
    size_t low = 0;
    for (size_t high = set->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (set->at[middle].end <= point)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

lr_ranges ranges_minus(const lr_ranges *set, const lr_ranges *unwanted)
{
    lr_ranges rest = {0};
    lr_each (range, set) {
        uint64_t from = range->start;
        for (size_t i = first_after(unwanted, from);
             i < unwanted->count && unwanted->at[i].start < range->end; i++) {
            append(&rest, (struct range){from, unwanted->at[i].start});
            from = unwanted->at[i].end;
        }
        append(&rest, (struct range){from, range->end});
    }
    return rest;
}

void ranges_remove(lr_ranges *set, const lr_ranges *unwanted)
{
    lr_ranges rest = ranges_minus(set, unwanted);
    free(set->at);
    *set = rest;
}

lr_ranges ranges_within(const lr_ranges *set, uint64_t start, uint64_t end)
{
    lr_ranges part = {0};
    for (size_t i = first_after(set, start); i < set->count && set->at[i].start < end; i++)
        append(&part, (struct range){lr_max(set->at[i].start, start), lr_min(set->at[i].end, end)});
    return part;
}

lr_ranges ranges_gaps(const lr_ranges *set, uint64_t start, uint64_t end)
{
    struct range whole = {start, end};
    return ranges_minus(&(lr_ranges){&whole, 1, 1}, set);
}

uint64_t ranges_bytes(const lr_ranges *set)
{
    uint64_t bytes = 0;
    lr_each (range, set)
        bytes += range->end - range->start;
    return bytes;
}
