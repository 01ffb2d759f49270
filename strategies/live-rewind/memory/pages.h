/* Tracking writes to pages, with userfaultfd's asynchronous write protection and PAGEMAP_SCAN.
 * A page that is not tracked, for whatever reason, reads as written, which is slow but right.
 * The functions that take a range set only errno, and suit any thread. */
#pragma once

#include "live-rewind/ranges.h"

struct page_scan {
    lr_ranges own;      /* These pages have content of their own, in memory or in swap. */
    lr_ranges borrowed; /* These are a file's pages, or the shared page of zeros. */
    lr_ranges clean;    /* These were protected, and neither written nor discarded since. */
    lr_ranges guards;   /* MADV_GUARD_INSTALL made these. */
};

/* Whether this kernel lets us track; for preflight. */
int pages_probe(struct live *lr);
/* Makes the frozen client's userfaultfd. */
int pages_open(struct live *lr);
/* Makes another one, with further UFFD_FEATURE_ flags; or -1. */
int pages_new_tracker(struct live *lr, uint64_t features);

int pages_scan(struct live *lr, struct range range, bool of_file, struct page_scan *scan);
/* Adds every page that is not clean, absent ones too, five times as fast. Fails if a part of the
 * range is not tracked, or if this kernel's shortcut would miss a discarded page table. */
int pages_scan_quickly(struct live *lr, struct range range, lr_ranges *unclean);
/* The transparent huge pages in the range. */
lr_ranges pages_huge(struct live *lr, struct range range);
void pages_scan_free(struct page_scan *scan);
#define LR_AUTO_SCAN __attribute__((cleanup(pages_scan_free)))

/* Starts and ends tracking, which a mapping may refuse. */
int pages_track(int uffd, struct range range);
void pages_untrack(struct live *lr, struct range range);
bool pages_are_tracked(struct live *lr, struct range range);
/* Protects the written pages that exist, and in the same step adds them to `written`, if given. */
int pages_protect(struct live *lr, struct range range, lr_ranges *written);
/* The same, faster, where every page exists. */
int pages_protect_present(struct live *lr, struct range range);
/* For a shared file: protects every page, mapped or not. */
void pages_protect_shared(int uffd, struct range range);

/* Queues the call that takes pages away from the client. */
void pages_queue_drop(struct live *lr, struct range range);
