/* What memory.c and tracking_faults.c share. */
#pragma once

#include "live-rewind/memory/leases.h"
#include "live-rewind/memory/maps.h"

/* A part of one mapping: the unit of parallel work. */
struct slice {
    struct range range;
    const struct mapping *mapping;
    lr_ranges saved, borrowed, guards; /* These are as they were captured. */

    /* Of the capture or rewind in progress. */
    lr_ranges written; /* These pages are not protected, so they may have been written. */
    lr_ranges to_write, to_drop, guards_now;
    uint64_t difference;
};

struct memory {
    LR_ARRAY(struct slice) slices;
    uint64_t tracked_pages;
    struct leases leases;
    uint64_t lazy_frees;  /* This was the whole machine's count when we last looked. */
    lr_ranges distrusted; /* These pages may be clean, and yet vanish. */
    lr_ranges unstable;   /* These pages are not compared. */

    /* As of the last rewind, and then as of the start of the timed step. */
    uint64_t protected_pages, page_faults, timed_from_ns;
};

/* Tracking a file's mapping would stop the kernel from mapping neighbouring pages at each fault.
 * Its few private pages are written back every time instead. */
static inline bool is_tracked(const struct mapping *mapping)
{
    return !mapping->inode;
}
