/* The kernel's calls for write tracking. */
#include "live-rewind/memory/pages.h"

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <sys/mman.h>

#include "live-rewind/tracee/proc.h"
#include "live-rewind/tracee/remote.h"

/* Faults are resolved by the kernel itself, so the form that needs no privilege is enough. */
enum { UFFD_FLAGS = O_CLOEXEC | O_NONBLOCK | UFFD_USER_MODE_ONLY };
enum { REGIONS = 512, PROBE_BYTES = 4 << 20 };

static int enable_tracking(struct live *lr, int uffd, uint64_t features)
{
    features |= LR_UFFD_FEATURE_WP_ASYNC | LR_UFFD_FEATURE_WP_UNPOPULATED;
    struct uffdio_api api = {.api = UFFD_API, .features = features};
    if (ioctl(uffd, UFFDIO_API, &api) < 0)
        return lr_fail(lr, ENOSYS,
                       "this kernel lacks asynchronous write protection (Linux 6.7 or later)");
    return 0;
}

int pages_probe(struct live *lr)
{
    LR_AUTO_FD int uffd = (int)syscall(SYS_userfaultfd, UFFD_FLAGS);
    if (uffd < 0)
        return lr_errno(lr, "userfaultfd (Linux 6.7 or later, not forbidden by seccomp)");
    return enable_tracking(lr, uffd, 0);
}

/* Runs the query over the range, and hands each region found to `take`. */
static int walk(struct live *lr, struct range range, struct lr_scan_arg query,
                void (*take)(const struct lr_page_region *region, void *result), void *result)
{
    struct lr_page_region regions[REGIONS];
    query.size = sizeof query;
    query.vec = (uintptr_t)regions;
    query.vec_len = REGIONS;
    query.end = range.end;
    for (query.start = range.start; query.start < range.end; query.start = query.walk_end) {
        int count = ioctl(lr->pagemap_fd, LR_PAGEMAP_SCAN, &query);
        if (count < 0)
            return -1;
        for (int i = 0; result && i < count; i++)
            take(&regions[i], result);
    }
    return 0;
}

static void classify(const struct lr_page_region *region, void *result)
{
    struct page_scan *scan = result;
    uint64_t is = region->categories;
    if (is & LR_PAGE_IS_GUARD) {
        ranges_add(&scan->guards, region->start, region->end);
        return;
    }
    bool borrowed = is & (LR_PAGE_IS_FILE | LR_PAGE_IS_PFNZERO);
    ranges_add(borrowed ? &scan->borrowed : &scan->own, region->start, region->end);
    if ((is & LR_PAGE_IS_WPALLOWED) && !(is & LR_PAGE_IS_WRITTEN))
        ranges_add(&scan->clean, region->start, region->end);
}

int pages_scan(struct live *lr, struct range range, bool of_file, struct page_scan *scan)
{
    /* Telling a file's page costs a cache miss each, which a large heap cannot afford. */
    struct lr_scan_arg query = {
        .category_anyof_mask = LR_PAGE_IS_PRESENT | LR_PAGE_IS_SWAPPED,
        .return_mask = LR_PAGE_IS_WPALLOWED | LR_PAGE_IS_WRITTEN | LR_PAGE_IS_PFNZERO |
                       lr->guard_category | (of_file ? LR_PAGE_IS_FILE : 0),
    };
    return walk(lr, range, query, classify, scan);
}

void pages_scan_free(struct page_scan *scan)
{
    free(scan->own.at);
    free(scan->borrowed.at);
    free(scan->clean.at);
    free(scan->guards.at);
    *scan = (struct page_scan){0};
}

static struct uffdio_range uffd_range(struct range range)
{
    return (struct uffdio_range){range.start, range.end - range.start};
}

int pages_track(int uffd, struct range range)
{
    struct uffdio_register request = {.range = uffd_range(range), .mode = UFFDIO_REGISTER_MODE_WP};
    return ioctl(uffd, UFFDIO_REGISTER, &request);
}

void pages_untrack(struct live *lr, struct range range)
{
    struct uffdio_range request = uffd_range(range);
    ioctl(lr->uffd, UFFDIO_UNREGISTER, &request);
}

static void collect(const struct lr_page_region *region, void *result)
{
    ranges_add(result, region->start, region->end);
}

lr_ranges pages_huge(struct live *lr, struct range range)
{
    struct lr_scan_arg query = {.category_mask = LR_PAGE_IS_HUGE | LR_PAGE_IS_PRESENT,
                                .return_mask = LR_PAGE_IS_HUGE};
    lr_ranges huge = {0};
    walk(lr, range, query, collect, &huge);
    return huge;
}

bool pages_are_tracked(struct live *lr, struct range range)
{
    /* The kernel skips each tracked mapping without a look at its pages. */
    struct lr_scan_arg query = {.flags = LR_SCAN_CHECK_WPASYNC,
                                .category_inverted = LR_PAGE_IS_WPALLOWED,
                                .category_mask = LR_PAGE_IS_WPALLOWED};
    return walk(lr, range, query, collect, NULL) == 0;
}

int pages_scan_quickly(struct live *lr, struct range range, lr_ranges *unclean)
{
    struct lr_scan_arg query = {.flags = LR_SCAN_CHECK_WPASYNC,
                                .category_mask = LR_PAGE_IS_WRITTEN,
                                .return_mask = LR_PAGE_IS_WRITTEN};
    return lr->scans_quickly ? walk(lr, range, query, collect, unclean) : -1;
}

int pages_protect_present(struct live *lr, struct range range)
{
    struct lr_scan_arg query = {
        .size = sizeof query, .flags = LR_SCAN_WP_MATCHING, .start = range.start, .end = range.end};
    return range.start == range.end ? 0 : ioctl(lr->pagemap_fd, LR_PAGEMAP_SCAN, &query);
}

int pages_protect(struct live *lr, struct range range, lr_ranges *written)
{
    /* Absent pages are spared: protecting them would fill page tables for every reservation. */
    struct lr_scan_arg query = {
        .flags = LR_SCAN_WP_MATCHING,
        .category_mask = LR_PAGE_IS_WRITTEN | LR_PAGE_IS_PRESENT,
        .return_mask = LR_PAGE_IS_WRITTEN,
    };
    return walk(lr, range, query, collect, written);
}

void pages_protect_shared(int uffd, struct range range)
{
    struct uffdio_writeprotect request = {.range = uffd_range(range),
                                          .mode = UFFDIO_WRITEPROTECT_MODE_WP};
    ioctl(uffd, UFFDIO_WRITEPROTECT, &request);
}

void pages_queue_drop(struct live *lr, struct range range)
{
    remote_queue(lr, "discard pages", SYS_madvise, range.start, range.end - range.start,
                 LR_MADV_DONTNEED_LOCKED);
}

/* Tries it on untouched memory, large enough to lack a page table of its own. */
static int probe_quick_scan(struct live *lr)
{
    int64_t start = remote_call(lr, "map memory", SYS_mmap, 0, PROBE_BYTES, PROT_READ,
                                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, (uint64_t)-1);
    if (start < 0)
        return -1;
    struct range range = {(uint64_t)start, (uint64_t)start + PROBE_BYTES};
    LR_AUTO lr_ranges unclean = {0};
    lr->scans_quickly = true;
    lr->scans_quickly = pages_track(lr->uffd, range) == 0 &&
                        pages_scan_quickly(lr, range, &unclean) == 0 &&
                        ranges_bytes(&unclean) == PROBE_BYTES;
    remote_queue(lr, "unmap memory", SYS_munmap, range.start, PROBE_BYTES);
    return remote_flush(lr);
}

int pages_new_tracker(struct live *lr, uint64_t features)
{
    int64_t number = remote_call(lr, "make a userfaultfd", SYS_userfaultfd, UFFD_FLAGS);
    if (number < 0)
        return -1;
    int uffd = proc_take_fd(lr, (int)number);
    if (remote_call(lr, "close a descriptor", SYS_close, (uint64_t)number) < 0 ||
        (uffd >= 0 && enable_tracking(lr, uffd, features) < 0))
        lr_close(&uffd);
    return uffd;
}

int pages_open(struct live *lr)
{
    if ((lr->uffd = pages_new_tracker(lr, 0)) < 0)
        return -1;
    struct lr_scan_arg nothing = {.size = sizeof nothing, .return_mask = LR_PAGE_IS_GUARD};
    if (ioctl(lr->pagemap_fd, LR_PAGEMAP_SCAN, &nothing) == 0)
        lr->guard_category = LR_PAGE_IS_GUARD;
    return probe_quick_scan(lr);
}
