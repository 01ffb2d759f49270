#include "live-rewind/memory/tracking_faults.h"

#include "live-rewind/memory/pages.h"
#include "live-rewind/memory/state.h"
#include "live-rewind/tracee/proc.h"

/* A step is taken again if its tracking faults, at this cost each, make up this share of it. */
#define FAULT_NS 1000
#define TOLERATED_PER_MILLE 5

enum { FEW_FAULTS = 32 };

static int count_protected(struct live *lr, const struct slice *slice, uint64_t *pages)
{
    LR_AUTO lr_ranges unclean = {0};
    LR_AUTO_SCAN struct page_scan scan = {0};
    struct range span = {slice->saved.at[0].start, slice->saved.at[slice->saved.count - 1].end};
    if (pages_scan_quickly(lr, span, &unclean) == 0)
        scan.clean = ranges_minus(&slice->saved, &unclean);
    else if (pages_scan(lr, span, false, &scan) < 0)
        return -1;
    *pages += ranges_bytes(&scan.clean) / LR_PAGE;
    return 0;
}

/* Says how many pages have lost their protection since the last call, at most. The page tables are
 * read only if the client has had more than `few` page faults of any kind. */
static int count_tracking_faults(struct live *lr, uint64_t few, uint64_t *count)
{
    struct memory *memory = lr->memory;
    uint64_t faults = proc_page_faults(lr) - memory->page_faults;
    memory->page_faults += faults;
    *count = lr_min(faults, memory->protected_pages);
    if (*count <= few)
        return 0;
    uint64_t pages = 0;
    /* On one thread: the client runs, and no helper of ours should disturb its CPUs. */
    lr_each (slice, &memory->slices)
        if (is_tracked(slice->mapping) && slice->saved.count &&
            count_protected(lr, slice, &pages) < 0)
            return lr_errno(lr, "counting the client's protected pages");
    *count = lr_min(faults, memory->protected_pages - lr_min(memory->protected_pages, pages));
    memory->protected_pages = pages;
    return 0;
}

int tracking_faults_begin(struct live *lr)
{
    uint64_t untimed = 0;
    int status = count_tracking_faults(lr, 4 * FEW_FAULTS, &untimed);
    lr->memory->timed_from_ns = lr_now_ns();
    return status;
}

int tracking_faults_end(struct live *lr)
{
    struct memory *memory = lr->memory;
    uint64_t step_ns = lr_now_ns() - memory->timed_from_ns;
    uint64_t tolerated = lr_max(step_ns * TOLERATED_PER_MILLE / 1000 / FAULT_NS, FEW_FAULTS);
    uint64_t faults = 0;
    if (count_tracking_faults(lr, tolerated, &faults) < 0)
        return -1;
    lr_count(lr, "tracking_faults", faults);
    memory->leases.is_retake = faults > tolerated && (int64_t)faults <= memory->leases.pages_left;
    return memory->leases.is_retake ? RW_ASK_RETAKE : 0;
}
