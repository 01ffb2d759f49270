/* Comparing the client's mappings with the captured ones, and mending the difference. */
#include "live-rewind/memory/layout.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "live-rewind/descriptors/descriptors.h"
#include "live-rewind/files/tree.h"
#include "live-rewind/memory/pages.h"
#include "live-rewind/outside/foreign_writes.h"
#include "live-rewind/outside/kept_files.h"
#include "live-rewind/tracee/proc.h"
#include "live-rewind/tracee/remote.h"

struct flag_meaning {
    const char *flag;
    uint64_t value;
};

static const struct flag_meaning mmap_flags[] = {
    {"nr", MAP_NORESERVE}, {"gd", MAP_GROWSDOWN}, {"lo", MAP_LOCKED}};
static const struct flag_meaning advice_flags[] = {
    {"hg", MADV_HUGEPAGE}, {"nh", MADV_NOHUGEPAGE}, {"dc", MADV_DONTFORK}, {"wf", MADV_WIPEONFORK},
    {"dd", MADV_DONTDUMP}, {"sr", MADV_SEQUENTIAL}, {"rr", MADV_RANDOM},   {"mg", MADV_MERGEABLE}};

static const struct {
    const char *flag, *meaning;
} refused_flags[] = {{"io", "a device's memory"},
                     {"pf", "a device's memory"},
                     {"ht", "hugetlbfs pages"},
                     {"ss", "a shadow stack"},
                     {"um", "memory that it pages itself"}};

static int check_supported(struct live *lr, const struct mapping *mapping)
{
    for (size_t i = 0; i < LR_COUNT(refused_flags); i++)
        if (mapping_has(mapping, refused_flags[i].flag))
            return lr_cannot(lr, "the client maps %s: %s", refused_flags[i].meaning,
                             mapping_name(mapping));
    if (lr_starts_with(mapping->path, "/[aio]") || lr_starts_with(mapping->path, "anon_inode:"))
        return lr_cannot(lr, "the client shares a queue with the kernel: %s", mapping->path);
    return 0;
}

/* An O_PATH descriptor of a mapping's file, or -1. The first way needs root. */
static int find_file(struct live *lr, const struct mapping *mapping)
{
    char name[64];
    (void)snprintf(name, sizeof name, "map_files/%lx-%lx", (unsigned long)mapping->start,
                   (unsigned long)mapping->end);
    int fd = openat(lr->proc_fd, name, O_PATH | O_CLOEXEC);
    if (fd >= 0)
        return fd;
    fd = proc_open_path(lr, mapping->path);
    struct stat status;
    if (fd >= 0 && fstat(fd, &status) == 0 && status.st_ino == mapping->inode)
        return fd;
    lr_close(&fd);
    return descriptors_find_file(lr, mapping->path, mapping->inode);
}

static bool may_write_file(const struct mapping *mapping)
{
    return mapping->shared && mapping_has(mapping, "mw");
}

static int adopt_file(struct live *lr, struct mapping *mapping)
{
    struct layout *layout = lr->layout;
    for (const struct mapping *other = layout->captured.all.at; other < mapping; other++)
        if (other->inode == mapping->inode && other->device == mapping->device)
            mapping->file_fd = other->file_fd;
    if (mapping->file_fd < 0 && (mapping->file_fd = find_file(lr, mapping)) >= 0)
        lr_push(&layout->held_fds, mapping->file_fd);
    mapping->node = tree_find_open(lr, mapping->path, mapping->file_fd);
    if (!may_write_file(mapping))
        return 0;
    if (mapping->node) {
        tree_note_writer(lr, mapping->node, false);
        return 0;
    }
    if (foreign_writes_ignored(lr, mapping->path))
        return 0;
    if (mapping->file_fd < 0)
        return lr_cannot(lr, "the client has shared memory that only root can save: %s",
                         mapping->path);
    return outside_add(lr, mapping->file_fd, mapping->path);
}

int layout_read_ahead(struct live *lr)
{
    if (!lr->layout && !(lr->layout = lr_alloc(lr, sizeof *lr->layout)))
        return -1;
    return maps_read_details(lr, &lr->layout->captured);
}

static bool reading_is_current(struct live *lr)
{
    struct layout *layout = lr->layout;
    return layout && maps_read(lr, &layout->now) == 0 &&
           maps_equal(&layout->captured, &layout->now);
}

static int read_locked(struct live *lr, uint64_t *locked_kb)
{
    LR_AUTO char *status = proc_read(lr, "status");
    *locked_kb = status ? proc_number(status, "VmLck:", 10) : 0;
    return status ? 0 : -1;
}

int layout_capture(struct live *lr)
{
    if (!reading_is_current(lr) && layout_read_ahead(lr) < 0)
        return -1;
    struct layout *layout = lr->layout;
    lr_each (mapping, &layout->captured.all) {
        if (mapping_is_kernels(mapping))
            continue;
        if (check_supported(lr, mapping) < 0 || (mapping->inode && adopt_file(lr, mapping) < 0))
            return -1;
    }
    int64_t program_break = remote_call(lr, "read its program break", SYS_brk, 0);
    layout->program_break = (uint64_t)program_break;
    return program_break < 0 ? -1 : read_locked(lr, &layout->locked_kb);
}

/* A stretch of addresses over which neither list has a boundary. A side may be NULL. */
struct stretch {
    uint64_t start, end;
    struct mapping *then, *now;
    size_t then_index, now_index;
};

static struct mapping *cut_at(const struct maps *maps, size_t *index, struct stretch *stretch)
{
    while (*index < maps->all.count && maps->all.at[*index].end <= stretch->start)
        ++*index;
    if (*index == maps->all.count)
        return NULL;
    struct mapping *next = &maps->all.at[*index];
    bool inside = next->start <= stretch->start;
    stretch->end = lr_min(stretch->end, inside ? next->end : next->start);
    return inside ? next : NULL;
}

static bool next_stretch(const struct layout *layout, struct stretch *stretch)
{
    do {
        stretch->start = stretch->end;
        stretch->end = UINT64_MAX;
        stretch->then = cut_at(&layout->captured, &stretch->then_index, stretch);
        stretch->now = cut_at(&layout->now, &stretch->now_index, stretch);
    } while (!stretch->then && !stretch->now && stretch->end != UINT64_MAX);
    return stretch->then || stretch->now;
}

static uint64_t file_offset(const struct mapping *mapping, uint64_t address)
{
    return mapping->inode ? mapping->offset + (address - mapping->start) : 0;
}

static bool same_backing(const struct stretch *stretch)
{
    const struct mapping *then = stretch->then;
    const struct mapping *now = stretch->now;
    return then && now && then->shared == now->shared && then->inode == now->inode &&
           then->device == now->device && mapping_is_kernels(then) == mapping_is_kernels(now) &&
           file_offset(then, stretch->start) == file_offset(now, stretch->start);
}

/* Whether a dump of its core would hold the pages is no state of a client's. */
static bool same_advice(const struct stretch *stretch)
{
    for (size_t i = 0; i < LR_COUNT(advice_flags); i++)
        if (advice_flags[i].value != MADV_DONTDUMP &&
            mapping_has(stretch->then, advice_flags[i].flag) !=
                mapping_has(stretch->now, advice_flags[i].flag))
            return false;
    return true;
}

static bool same_locking(const struct stretch *stretch)
{
    return mapping_has(stretch->then, "lo") == mapping_has(stretch->now, "lo");
}

/* Only smaps shows advice and locks, and it walks all page tables. */
static int read_present(struct live *lr)
{
    struct layout *layout = lr->layout;
    uint64_t locked_kb = 0;
    if (layout->locked_kb && read_locked(lr, &locked_kb) < 0)
        return -1;
    layout->knows_advice = lr->verify == LR_VERIFY_FULL || locked_kb != layout->locked_kb;
    return (layout->knows_advice ? maps_read_details : maps_read)(lr, &layout->now);
}

int layout_survey(struct live *lr)
{
    struct layout *layout = lr->layout;
    if (!layout->locked_kb)
        remote_queue(lr, "unlock its memory", SYS_munlockall);
    int64_t program_break = remote_call(lr, "move its break", SYS_brk, layout->program_break);
    if (program_break < 0 || read_present(lr) < 0)
        return -1;
    if ((uint64_t)program_break != layout->program_break)
        return lr_cannot(lr, "the client's program break cannot be moved back");

    /* Nothing tracked the writable mappings that are new. */
    for (struct stretch stretch = {0}; next_stretch(layout, &stretch);) {
        const struct mapping *now = stretch.now;
        if (!now || !now->shared || !(now->protection & PROT_WRITE) ||
            (same_backing(&stretch) && (stretch.then->protection & PROT_WRITE)))
            continue;
        struct node *node = tree_find(lr, now->path);
        struct range part = {file_offset(now, stretch.start), file_offset(now, stretch.end)};
        if (node)
            tree_note_written(node, &(lr_ranges){&part, 1, 1});
    }
    return 0;
}

static uint64_t flags_for_mmap(const struct mapping *mapping)
{
    uint64_t flags = mapping->shared ? MAP_SHARED : MAP_PRIVATE;
    if (mapping_has(mapping, "dp"))
        flags = LR_MAP_DROPPABLE;
    for (size_t i = 0; i < LR_COUNT(mmap_flags); i++)
        if (mapping_has(mapping, mmap_flags[i].flag))
            flags |= mmap_flags[i].value;
    return flags | MAP_FIXED | (mapping->inode ? 0 : MAP_ANONYMOUS);
}

static void repeat_advice(struct live *lr, const struct stretch *stretch)
{
    for (size_t i = 0; i < LR_COUNT(advice_flags); i++)
        if (mapping_has(stretch->then, advice_flags[i].flag))
            remote_queue(lr, "repeat its advice on memory", SYS_madvise, stretch->start,
                         stretch->end - stretch->start, advice_flags[i].value);
}

static int map_again(struct live *lr, const struct stretch *stretch)
{
    const struct mapping *then = stretch->then;
    uint64_t size = stretch->end - stretch->start;
    if (mapping_is_kernels(then) || then->protection_key || (then->inode && then->file_fd < 0))
        return lr_cannot(lr, "the client unmapped %s at %#lx, which cannot be mapped again",
                         mapping_name(then), (unsigned long)stretch->start);
    int number = -1;
    if (then->inode) {
        LR_AUTO_FD int fd = proc_reopen(then->file_fd, may_write_file(then) ? O_RDWR : O_RDONLY);
        if (fd < 0)
            return lr_errno(lr, "opening %s to map it again", then->path);
        if ((number = remote_give_fd(lr, fd)) < 0)
            return -1;
    }
    remote_queue(lr, "map memory again", SYS_mmap, stretch->start, size, (uint64_t)then->protection,
                 flags_for_mmap(then), (uint64_t)number, file_offset(then, stretch->start));
    repeat_advice(lr, stretch);
    if (number >= 0)
        remote_queue(lr, "close a descriptor", SYS_close, (uint64_t)number);
    return 0;
}

static bool file_was_remade(const struct mapping *mapping)
{
    return mapping && mapping->node && mapping->node->remade;
}

/* Points the mappings of files that were made again at their new inodes. */
static int hold_remade_files(struct live *lr)
{
    lr_each (mapping, &lr->layout->captured.all) {
        if (!file_was_remade(mapping))
            continue;
        LR_AUTO_FD int fd = tree_open(lr, mapping->node, O_PATH);
        if (fd < 0 || dup3(fd, mapping->file_fd, O_CLOEXEC) < 0)
            return lr_errno(lr, "opening %s", mapping->path);
    }
    return 0;
}

static int note_new_inodes(struct live *lr)
{
    if (remote_flush(lr) < 0 || maps_read(lr, &lr->layout->now) < 0)
        return -1;
    for (struct stretch stretch = {0}; next_stretch(lr->layout, &stretch);) {
        if (file_was_remade(stretch.then) && stretch.now) {
            stretch.then->inode = stretch.now->inode;
            stretch.then->device = stretch.now->device;
        }
    }
    return 0;
}

/* Some advice can be taken back only with a new mapping. */
static bool needs_new_mapping(struct live *lr, const struct stretch *stretch)
{
    struct layout *layout = lr->layout;
    if (!same_backing(stretch) || file_was_remade(stretch->then))
        return true;
    if (!layout->knows_advice)
        return false;
    if (!same_advice(stretch) && !layout->warned_of_advice) {
        layout->warned_of_advice = true;
        lr_log(lr, WARN,
               "a test changed the client's advice (madvise) on %s at %#lx, which is put back only "
               "with 'verify: full'",
               mapping_name(stretch->then), (unsigned long)stretch->start);
    }
    return !same_advice(stretch) || !same_locking(stretch);
}

int layout_restore(struct live *lr)
{
    if (hold_remade_files(lr) < 0)
        return -1;
    size_t mended = 0;
    bool new_inodes = false;
    for (struct stretch stretch = {0}; next_stretch(lr->layout, &stretch);) {
        uint64_t size = stretch.end - stretch.start;
        if (!stretch.then) {
            remote_queue(lr, "unmap memory", SYS_munmap, stretch.start, size);
        } else if (needs_new_mapping(lr, &stretch)) {
            new_inodes |= file_was_remade(stretch.then);
            if (map_again(lr, &stretch) < 0)
                return -1;
        } else if (stretch.now->protection != stretch.then->protection) {
            remote_queue(lr, "protect memory", SYS_mprotect, stretch.start, size,
                         (uint64_t)stretch.then->protection);
            /* A JVM gives memory up by mapping over it, which looks the same but for this. */
            repeat_advice(lr, &stretch);
        } else {
            continue;
        }
        mended++;
    }
    lr_count(lr, "mappings_restored", mended);
    return new_inodes ? note_new_inodes(lr) : 0;
}

int layout_verify(struct live *lr)
{
    if (maps_read_details(lr, &lr->layout->now) < 0)
        return -1;
    for (struct stretch stretch = {0}; next_stretch(lr->layout, &stretch);)
        if (!same_backing(&stretch) || stretch.then->protection != stretch.now->protection ||
            !same_advice(&stretch) || !same_locking(&stretch))
            return lr_fail(lr, EILSEQ, "verify: the mapping at %#lx (%s) differs from the capture",
                           (unsigned long)stretch.start,
                           mapping_name(stretch.now ? stretch.now : stretch.then));
    return 0;
}

int layout_release_cached(struct live *lr)
{
    lr_each (mapping, &lr->layout->now.all) {
        if (!tree_contains(lr, mapping->path))
            continue;
        LR_AUTO_SCAN struct page_scan scan = {0};
        if (pages_scan(lr, (struct range){mapping->start, mapping->end}, true, &scan) < 0)
            return lr_errno(lr, "finding the mapped pages of %s", mapping->path);
        lr_each (range, &scan.borrowed)
            pages_queue_drop(lr, *range);
    }
    return remote_flush(lr);
}

void layout_free(struct live *lr)
{
    if (!lr->layout)
        return;
    lr_each (fd, &lr->layout->held_fds)
        lr_close(fd);
    free(lr->layout->held_fds.at);
    maps_free(&lr->layout->captured);
    maps_free(&lr->layout->now);
    free(lr->layout);
}
