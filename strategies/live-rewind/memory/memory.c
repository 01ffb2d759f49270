/* Deciding which pages to write back, to discard, and to protect.
 *
 * The first write to a protected page is a fault that an untouched client would not take. So up to
 * `untracked_memory` of the pages that tests write are left unprotected. A client that fits that
 * room starts with no page protected, and its unprotected pages are hashed to learn which changed.
 * A larger client's are written back every time. */
#include "live-rewind/memory/memory.h"

#include <sys/mman.h>

#include "live-rewind/memory/hashes.h"
#include "live-rewind/memory/layout.h"
#include "live-rewind/memory/pages.h"
#include "live-rewind/memory/state.h"
#include "live-rewind/memory/store.h"
#include "live-rewind/parallel.h"
#include "live-rewind/tracee/proc.h"
#include "live-rewind/tracee/remote.h"
#include "live-rewind/tracee/threads.h"

/* Small slices keep all workers busy to the end, and large ones save system calls. */
#define SMALL_SLICE_BYTES (1ULL << 20)
#define LARGE_SLICE_BYTES (8ULL << 20)
#define MOST_SMALL_SLICES 256

#define PAGE_TABLE_SPAN (2ULL << 20)

enum { MAX_QUICK_GAPS = 16 };

static void add_slice(struct memory *memory, const struct mapping *mapping, struct range range,
                      const struct page_scan *scan)
{
    struct slice slice = {
        .range = range,
        .mapping = mapping,
        .saved = ranges_within(&scan->own, range.start, range.end),
        .borrowed = ranges_within(&scan->borrowed, range.start, range.end),
        .guards = ranges_within(&scan->guards, range.start, range.end),
    };
    lr_push(&memory->slices, slice);
}

static int scan_mapping(struct live *lr, const struct mapping *mapping, struct range range,
                        struct page_scan *scan)
{
    if (pages_scan(lr, range, mapping->inode != 0, scan) < 0)
        return -1;
    if (mapping->shared)
        scan->own.count = 0; /* These only mark protection; the content is the file's. */
    return 0;
}

static uint64_t next_slice_bytes(const struct memory *memory)
{
    return memory->slices.count < MOST_SMALL_SLICES ? SMALL_SLICE_BYTES : LARGE_SLICE_BYTES;
}

static int cut_into_slices(struct live *lr, const struct mapping *mapping, lr_ranges *own,
                           lr_ranges *clean)
{
    LR_AUTO_SCAN struct page_scan scan = {0};
    if (scan_mapping(lr, mapping, (struct range){mapping->start, mapping->end}, &scan) < 0)
        return lr_errno(lr, "listing the pages of %s", mapping_name(mapping));
    uint64_t start = mapping->start;
    uint64_t room = next_slice_bytes(lr->memory);
    lr_each (range, &scan.own) {
        uint64_t at = range->start;
        for (; range->end - at > room; room = next_slice_bytes(lr->memory)) {
            at += room;
            add_slice(lr->memory, mapping, (struct range){start, at}, &scan);
            start = at;
        }
        room -= range->end - at;
    }
    add_slice(lr->memory, mapping, (struct range){start, mapping->end}, &scan);
    ranges_add_all(own, &scan.own);
    ranges_add_all(clean, &scan.clean);
    return 0;
}

static int start_tracking(struct live *lr, void *item)
{
    const struct slice *slice = item;
    if (!is_tracked(slice->mapping) || !slice->written.count)
        return 0;
    return pages_protect(lr, slice->range, NULL);
}

/* A write to a protected huge page would split it for good. */
static void lease_all(struct live *lr, const struct slice *slice)
{
    LR_AUTO lr_ranges huge = pages_huge(lr, slice->range);
    LR_AUTO lr_ranges small = ranges_minus(&slice->saved, &huge);
    LR_AUTO lr_ranges saved_huge = ranges_minus(&slice->saved, &small);
    leases_grant(lr, &lr->memory->leases, &small, false);
    leases_grant(lr, &lr->memory->leases, &saved_huge, true);
}

static void note_protection(struct live *lr)
{
    struct memory *memory = lr->memory;
    const struct leases *leases = &memory->leases;
    memory->protected_pages =
        memory->tracked_pages - (uint64_t)(leases->budget_pages - leases->pages_left);
    memory->page_faults = proc_page_faults(lr);
}

static uint64_t count_lazy_frees(struct live *lr)
{
    LR_AUTO char *counters = proc_read(lr, "/proc/vmstat");
    return counters ? proc_number(counters, "pglazyfree ", 10) : lr->memory->lazy_frees + 1;
}

int memory_capture(struct live *lr, const lr_ranges *precopied)
{
    struct memory *memory = lr->memory = lr_alloc(lr, sizeof *memory);
    if (!memory)
        return -1;
    LR_AUTO lr_ranges own = {0};
    LR_AUTO lr_ranges clean = {0};
    lr_each (mapping, &lr->layout->captured.all)
        if (!mapping_is_kernels(mapping) && cut_into_slices(lr, mapping, &own, &clean) < 0)
            return -1;
    LR_AUTO lr_ranges never_copied = ranges_minus(&clean, precopied);
    ranges_remove(&clean, &never_copied);
    LR_AUTO lr_ranges to_copy = ranges_minus(&own, &clean);
    if (store_save(lr, &to_copy, NULL) < 0)
        return -1;

    leases_start(&memory->leases, lr->host->option_number(lr->run, "untracked_memory"),
                 ranges_bytes(&own));
    bool leases_all = memory->leases.covers_all;
    memory->lazy_frees = count_lazy_frees(lr);
    lr_each (mapping, &lr->layout->captured.all) {
        struct range range = {mapping->start, mapping->end};
        if (is_tracked(mapping) && leases_all && precopied->count)
            pages_untrack(lr, range); /* That takes the protections away. */
        if (is_tracked(mapping))
            pages_track(lr->uffd, range);
    }
    lr_each (slice, &memory->slices) {
        slice->written = ranges_within(&to_copy, slice->range.start, slice->range.end);
        if (is_tracked(slice->mapping))
            memory->tracked_pages += ranges_bytes(&slice->saved) / LR_PAGE;
        if (is_tracked(slice->mapping) && leases_all)
            lease_all(lr, slice);
    }
    if (!leases_all && lr_parallel(lr, &memory->slices, start_tracking))
        return lr_errno(lr, "write-protecting the client's memory");
    note_protection(lr);
    threads_add_volatile(lr, &memory->unstable);
    lr_count(lr, "saved_bytes", ranges_bytes(&own));
    return 0;
}

static void replace(lr_ranges *set, lr_ranges content)
{
    free(set->at);
    *set = content;
}

static bool guards_changed(const struct slice *slice)
{
    size_t count = slice->guards.count;
    return count != slice->guards_now.count ||
           (count &&
            memcmp(slice->guards.at, slice->guards_now.at, count * sizeof(struct range)) != 0);
}

static int write_back(struct live *lr, const struct slice *slice)
{
    if (store_write_back(lr, &slice->to_write) < 0)
        return -1;
    if (!is_tracked(slice->mapping))
        return 0;
    return leases_protect(lr, &lr->memory->leases, &slice->saved, &slice->written);
}

/* Linux frees a page table only if all of it is dropped at once. Those that tests leave all over a
 * large database would make each rewind slower than the last. */
static void drop_whole_tables(struct slice *slice)
{
    lr_ranges spans = {0};
    lr_each (range, &slice->to_drop)
        ranges_add(&spans, lr_max(range->start & ~(PAGE_TABLE_SPAN - 1), slice->range.start),
                   lr_min(((range->end - 1) | (PAGE_TABLE_SPAN - 1)) + 1, slice->range.end));
    ranges_remove(&spans, &slice->borrowed);
    replace(&slice->to_drop, spans);
}

/* Pages that were absent go again, so that the test faults them in as a fresh client would. */
static void plan_slice(struct live *lr, struct slice *slice, struct page_scan *scan)
{
    if (lr->memory->distrusted.count)
        ranges_remove(&scan->clean, &lr->memory->distrusted);
    replace(&slice->written, ranges_minus(&slice->saved, &scan->clean));
    replace(&slice->to_write, ranges_within(&slice->written, 0, UINT64_MAX));
    replace(&slice->to_drop, ranges_minus(&scan->borrowed, &slice->borrowed));
    ranges_add_all(&slice->to_drop, &scan->own);
    ranges_remove(&slice->to_drop, &slice->saved);
    if (slice->mapping->shared && slice->mapping->node)
        drop_whole_tables(slice);
    replace(&slice->guards_now, ranges_within(&scan->guards, 0, UINT64_MAX));
}

/* For the bulk of a heap: only the gaps between saved pages need the slower scan. A new guard among
 * saved pages goes unseen, but makes the writing fail. */
static int survey_quickly(struct live *lr, struct slice *slice)
{
    LR_AUTO lr_ranges unclean = {0};
    LR_AUTO_SCAN struct page_scan scan = {0};
    if (slice->saved.count > MAX_QUICK_GAPS || pages_scan_quickly(lr, slice->range, &unclean) < 0)
        return -1;
    LR_AUTO lr_ranges gaps = ranges_gaps(&slice->saved, slice->range.start, slice->range.end);
    lr_each (gap, &gaps)
        if (pages_scan(lr, *gap, false, &scan) < 0)
            return -1;
    replace(&scan.clean, ranges_minus(&slice->saved, &unclean));
    plan_slice(lr, slice, &scan);
    return guards_changed(slice) ? -1 : 0;
}

static int survey_slowly(struct live *lr, struct slice *slice)
{
    LR_AUTO_SCAN struct page_scan scan = {0};
    if (scan_mapping(lr, slice->mapping, slice->range, &scan) < 0)
        return -1;
    plan_slice(lr, slice, &scan);
    /* The client may have replaced the mapping by one that looks the same. */
    if (is_tracked(slice->mapping) && slice->written.count && !pages_are_tracked(lr, slice->range))
        pages_track(lr->uffd, slice->range);
    return 0;
}

static int survey_slice(struct live *lr, void *item)
{
    struct slice *slice = item;
    return is_tracked(slice->mapping) && survey_quickly(lr, slice) == 0 ? 0
                                                                        : survey_slowly(lr, slice);
}

static bool can_be_hashed(const struct slice *slice)
{
    const struct mapping *mapping = slice->mapping;
    return is_tracked(mapping) && (mapping->protection & PROT_READ) && !mapping->protection_key &&
           !guards_changed(slice);
}

/* Takes the leased pages that no test has changed off the lists of pages to write. */
static void spare_unchanged(struct live *lr)
{
    struct memory *memory = lr->memory;
    LR_AUTO lr_ranges written = {0};
    LR_AUTO lr_ranges same = {0};
    LR_AUTO lr_ranges blank = {0};
    lr_each (slice, &memory->slices)
        if (can_be_hashed(slice))
            ranges_add_all(&written, &slice->written);
    LR_AUTO lr_ranges leased = leases_held(lr, &memory->leases, &written);
    hashes_compare(lr, &leased, &same, &blank);
    ranges_remove(&leased, &same);
    leases_renew(lr, &memory->leases, &leased);
    ranges_remove(&same, &blank);
    ranges_remove(&same, &memory->distrusted);
    lr_each (slice, &memory->slices)
        ranges_remove(&slice->to_write, &same);
}

static int restore_slice(struct live *lr, void *item)
{
    struct slice *slice = item;
    if (guards_changed(slice) || write_back(lr, slice) == 0)
        return 0;
    if (survey_slowly(lr, slice) < 0)
        return -1;
    return guards_changed(slice) ? 0 : write_back(lr, slice);
}

static int survey_and_restore_slice(struct live *lr, void *item)
{
    return survey_slice(lr, item) < 0 ? -1 : restore_slice(lr, item);
}

/* Returns NULL, or a slice that failed, with errno set. */
static const struct slice *restore_slices(struct live *lr)
{
    struct memory *memory = lr->memory;
    /* A larger client has leases only on pages that most tests change, so a hash saves little. */
    if (!memory->leases.covers_all)
        return lr_parallel(lr, &memory->slices, survey_and_restore_slice);
    const struct slice *failed = lr_parallel(lr, &memory->slices, survey_slice);
    if (failed)
        return failed;
    lr->host->phase(lr->run, "hash");
    spare_unchanged(lr);
    lr->host->phase(lr->run, "copy");
    return lr_parallel(lr, &memory->slices, restore_slice);
}

/* A guard stands in the way of writing back, and only the client can remove it. */
static int restore_guarded_slice(struct live *lr, const struct slice *slice)
{
    lr_each (range, &slice->guards_now)
        remote_queue(lr, "remove a guard page", SYS_madvise, range->start,
                     range->end - range->start, LR_MADV_GUARD_REMOVE);
    lr_each (range, &slice->to_drop)
        pages_queue_drop(lr, *range);
    lr_each (range, &slice->guards)
        remote_queue(lr, "install a guard page", SYS_madvise, range->start,
                     range->end - range->start, LR_MADV_GUARD_INSTALL);
    if (remote_flush(lr) < 0)
        return -1;
    return write_back(lr, slice) < 0 ? lr_errno(lr, "writing back guarded memory") : 0;
}

/* A page given to MADV_FREE is still clean, but the kernel may take it at any later time unless it
 * is written. Only smaps tells, slowly, so it is asked only if anyone has used that call. */
static int distrust_lazily_freed(struct live *lr)
{
    struct memory *memory = lr->memory;
    memory->distrusted.count = 0;
    uint64_t lazy_frees = count_lazy_frees(lr);
    if (lazy_frees == memory->lazy_frees)
        return 0;
    memory->lazy_frees = lazy_frees;
    LR_AUTO_MAPS struct maps maps = {0};
    if (maps_read_details(lr, &maps) < 0)
        return -1;
    lr_each (mapping, &maps.all)
        if (mapping->lazily_freed)
            ranges_add(&memory->distrusted, mapping->start, mapping->end);
    return 0;
}

static int verify_slice(struct live *lr, void *item)
{
    struct slice *slice = item;
    bool full = lr->verify == LR_VERIFY_FULL;
    LR_AUTO lr_ranges stable =
        ranges_minus(full ? &slice->saved : &slice->written, &lr->memory->unstable);
    slice->difference = store_first_difference(lr, &stable, false);
    if (full && !slice->difference) {
        /* A huge page may have brought absent pages back, but only as zeros. */
        LR_AUTO_SCAN struct page_scan scan = {0};
        if (scan_mapping(lr, slice->mapping, slice->range, &scan) < 0)
            return -1;
        ranges_remove(&scan.own, &slice->saved);
        slice->difference = slice->mapping->inode && scan.own.count
                                ? scan.own.at[0].start
                                : store_first_difference(lr, &scan.own, true);
    }
    return slice->difference ? -1 : 0;
}

static int verify(struct live *lr)
{
    const struct slice *failed = lr_parallel(lr, &lr->memory->slices, verify_slice);
    if (failed && !failed->difference)
        return lr_errno(lr, "verifying %s", mapping_name(failed->mapping));
    if (failed)
        return lr_fail(lr, EILSEQ, "verify: the byte at %#lx (%s) differs from the capture",
                       (unsigned long)failed->difference, mapping_name(failed->mapping));
    return 0;
}

int memory_restore(struct live *lr)
{
    struct memory *memory = lr->memory;
    memory->leases.rewind++;
    if (remote_flush(lr) < 0 || distrust_lazily_freed(lr) < 0)
        return -1;
    const struct slice *failed = restore_slices(lr);
    if (failed)
        return lr_errno(lr, "writing back %s at %#lx", mapping_name(failed->mapping),
                        (unsigned long)failed->range.start);

    uint64_t written_bytes = 0;
    uint64_t dropped_bytes = 0;
    lr->host->phase(lr->run, "discard");
    lr_each (slice, &memory->slices) {
        written_bytes += ranges_bytes(&slice->to_write);
        dropped_bytes += ranges_bytes(&slice->to_drop);
        if (!guards_changed(slice)) {
            lr_each (range, &slice->to_drop)
                pages_queue_drop(lr, *range);
        } else if (restore_guarded_slice(lr, slice) < 0) {
            return -1;
        }
    }
    lr_count(lr, "memory_restored_bytes", written_bytes);
    lr_count(lr, "memory_discarded_bytes", dropped_bytes);
    if (remote_flush(lr) < 0)
        return -1;
    memory->leases.is_retake = false;
    note_protection(lr);
    if (lr->verify == LR_VERIFY_OFF)
        return 0;
    lr->host->phase(lr->run, "compare");
    return verify(lr);
}

void memory_free(struct live *lr)
{
    struct memory *memory = lr->memory;
    if (!memory)
        return;
    lr_each (slice, &memory->slices) {
        free(slice->saved.at);
        free(slice->borrowed.at);
        free(slice->guards.at);
        free(slice->written.at);
        free(slice->to_write.at);
        free(slice->to_drop.at);
        free(slice->guards_now.at);
    }
    free(memory->slices.at);
    free(memory->distrusted.at);
    free(memory->unstable.at);
    free(memory);
}
