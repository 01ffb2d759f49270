/* A page may have been written if it has lost its write protection, or if it is mapped and never
 * had any. A protection outlasts the page's unmapping, so it misses nothing, but it takes an entry
 * in the page tables, which every rewind must read. So all of a file's data is protected only if
 * there is little of it. In a large database, only the pages that were mapped at the capture are.
 * A write to any other page shows as long as that stays mapped. Pages that the client drops are
 * examined too, and if any others may have been unmapped, the whole file is. */
#include "live-rewind/memory/shared_files.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "live-rewind/files/content.h"
#include "live-rewind/files/watch.h"
#include "live-rewind/memory/drops.h"
#include "live-rewind/memory/layout.h"
#include "live-rewind/memory/pages.h"
#include "live-rewind/tracee/proc.h"
#include "live-rewind/tracee/remote.h"

#define LITTLE_DATA_BYTES (256ULL << 20)

struct shared_file {
    const struct mapping *mapping;
    struct range part; /* Writes to these addresses go to captured bytes. */
    int uffd;
    lr_ranges protected;
    bool protects_all_data;
    bool times_show_writes;
    struct timespec changed; /* This was the file's ctime after the last rewind. */
    lr_ranges to_protect;
};

struct shared_files {
    LR_ARRAY(struct shared_file) all;
    uint64_t reclaims; /* This was the whole machine's count after the last rewind. */
};

/* Linux counts the pages of a file on a tmpfs as anonymous. */
static uint64_t count_reclaims(struct live *lr)
{
    LR_AUTO char *counters = proc_read(lr, "/proc/vmstat");
    if (!counters)
        return lr->shared_files->reclaims + 1;
    return proc_number(counters, "pgscan_file ", 10) + proc_number(counters, "pgscan_anon ", 10);
}

/* Most file systems move a file's time at the first write to a page. ZFS and tmpfs do not. */
static bool times_show_writes(struct live *lr, const struct node *node)
{
    LR_AUTO_FD int directory = tree_open(lr, node->parent, O_PATH | O_DIRECTORY);
    LR_AUTO_FD int fd = openat(directory, ".", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (fd < 0 || write(fd, "", 1) != 1 || futimens(fd, (struct timespec[2]){0}) < 0)
        return false;
    volatile char *page = mmap(NULL, LR_PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (page == MAP_FAILED)
        return false;
    *page = (char)(*page + 1);
    struct stat status;
    bool moved = fstat(fd, &status) == 0 && status.st_mtime != 0;
    munmap((void *)page, LR_PAGE);
    return moved;
}

/* The addresses behind which the file has data, as opposed to holes. */
static lr_ranges mapped_data(const struct shared_file *file)
{
    const struct mapping *mapping = file->mapping;
    uint64_t end = mapping->offset + (file->part.end - file->part.start);
    LR_AUTO_FD int fd = proc_reopen(mapping->file_fd, O_RDONLY);
    LR_AUTO lr_ranges data = content_data(fd, end);
    LR_AUTO lr_ranges inside = ranges_within(&data, mapping->offset, end);
    lr_ranges addresses = {0};
    lr_each (range, &inside)
        ranges_add(&addresses, (mapping->start + range->start - mapping->offset) & ~(LR_PAGE - 1),
                   lr_page_up(mapping->start + range->end - mapping->offset));
    return addresses;
}

static void add_protection(struct shared_file *file, const lr_ranges *pages)
{
    ranges_add_all(&file->protected, pages);
    ranges_add_all(&file->to_protect, pages);
}

static int capture_file(struct live *lr, struct shared_file *file)
{
    LR_AUTO_SCAN struct page_scan scan = {0};
    if (pages_scan(lr, file->part, false, &scan) < 0)
        return lr_errno(lr, "listing the pages of %s", file->mapping->path);
    add_protection(file, &scan.own);
    LR_AUTO lr_ranges data = mapped_data(file);
    file->protects_all_data = ranges_bytes(&data) <= LITTLE_DATA_BYTES;
    if (file->protects_all_data)
        add_protection(file, &data);
    if ((file->uffd = file->protects_all_data ? lr->uffd : drops_watch(lr)) < 0)
        return -1;
    file->times_show_writes = times_show_writes(lr, file->mapping->node);
    return watch_count_writes(lr, file->mapping->node);
}

int shared_files_capture(struct live *lr)
{
    if (!(lr->shared_files = lr_alloc(lr, sizeof *lr->shared_files)))
        return -1;
    lr_each (mapping, &lr->layout->captured.all) {
        if (!mapping->node || !mapping->shared || !(mapping->protection & PROT_WRITE) ||
            mapping->node->size <= mapping->offset)
            continue;
        uint64_t end = mapping->start + lr_page_up(mapping->node->size) - mapping->offset;
        struct range part = {mapping->start, lr_min(end, mapping->end)};
        lr_push(&lr->shared_files->all, (struct shared_file){.mapping = mapping, .part = part});
    }
    lr_each (file, &lr->shared_files->all)
        if (capture_file(lr, file) < 0)
            return -1;
    return shared_files_protect(lr);
}

static bool is_unwritten(const struct shared_file *file)
{
    struct stat status;
    return file->times_show_writes && fstat(file->mapping->file_fd, &status) == 0 &&
           tree_matches(file->mapping->node, &status) &&
           status.st_ctim.tv_sec == file->changed.tv_sec &&
           status.st_ctim.tv_nsec == file->changed.tv_nsec;
}

/* A mapping that the client has made anew is not tracked, even if it looks the same. */
static bool is_still_mapped(struct live *lr, const struct shared_file *file)
{
    lr_each (now, &lr->layout->now.all)
        if (now->start <= file->part.start && file->part.end <= now->end)
            return pages_are_tracked(lr, file->part);
    return false;
}

static void add_dropped_data(struct live *lr, const struct shared_file *file, lr_ranges *pages)
{
    LR_AUTO lr_ranges dropped = drops_within(lr, file->part);
    if (!dropped.count)
        return;
    LR_AUTO lr_ranges data = mapped_data(file);
    LR_AUTO lr_ranges holes = ranges_minus(&dropped, &data);
    ranges_remove(&dropped, &holes);
    ranges_add_all(pages, &dropped);
}

static int survey_file(struct live *lr, struct shared_file *file)
{
    const struct mapping *mapping = file->mapping;
    LR_AUTO_SCAN struct page_scan scan = {0};
    if (pages_scan(lr, file->part, false, &scan) < 0)
        return lr_errno(lr, "finding the written pages of %s", mapping->path);
    if (file->protects_all_data) {
        LR_AUTO lr_ranges data = mapped_data(file);
        ranges_add_all(&file->protected, &data); /* A hole that was written holds data now. */
    } else if (count_reclaims(lr) != lr->shared_files->reclaims) {
        /* Memory is short, and is likely to stay so. Protecting all beats reading all each time. */
        tree_note(mapping->node, CHANGE_ANYTHING);
        add_protection(file, &(lr_ranges){&file->part, 1, 1});
        file->protects_all_data = true;
    } else if (!is_still_mapped(lr, file)) {
        tree_note(mapping->node, CHANGE_ANYTHING);
    } else {
        add_dropped_data(lr, file, &scan.own);
    }
    LR_AUTO lr_ranges written = ranges_minus(&file->protected, &scan.clean);
    ranges_add_all(&file->to_protect, &written);
    ranges_remove(&scan.own, &scan.clean);
    ranges_add_all(&written, &scan.own);
    lr_each (range, &written)
        *range = (struct range){range->start - mapping->start + mapping->offset,
                                range->end - mapping->start + mapping->offset};
    tree_note_written(mapping->node, &written);
    return 0;
}

int shared_files_survey(struct live *lr)
{
    drops_bring_reader_here(lr);
    lr_each (file, &lr->shared_files->all)
        if (!is_unwritten(file) && survey_file(lr, file) < 0)
            return -1;
    return 0;
}

int shared_files_protect(struct live *lr)
{
    bool needs_reclaims = false;
    lr_each (file, &lr->shared_files->all) {
        const struct mapping *mapping = file->mapping;
        struct stat status;
        if (remote_flush(lr) < 0 ||
            (mapping->node->remade && watch_count_writes(lr, mapping->node) < 0))
            return -1;
        if (fstat(mapping->file_fd, &status) < 0)
            return lr_errno(lr, "examining %s", mapping->path);
        file->changed = status.st_ctim;
        bool is_new = !pages_are_tracked(lr, file->part);
        if (is_new)
            pages_track(file->uffd, (struct range){mapping->start, mapping->end});
        lr_each (range, is_new ? &file->protected : &file->to_protect)
            pages_protect_shared(file->uffd, *range);
        file->to_protect.count = 0;
        needs_reclaims |= !file->protects_all_data;
    }
    if (needs_reclaims)
        lr->shared_files->reclaims = count_reclaims(lr);
    return 0;
}

void shared_files_free(struct live *lr)
{
    if (!lr->shared_files)
        return;
    lr_each (file, &lr->shared_files->all) {
        free(file->protected.at);
        free(file->to_protect.at);
    }
    free(lr->shared_files->all.at);
    free(lr->shared_files);
}
