/* Where saved pages live, and copying them out of and into the client. */
#include "live-rewind/memory/store.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <sys/vfs.h>

#include "live-rewind/parallel.h"
#include "live-rewind/tracee/proc.h"

#define CHUNK_BYTES (256 * STORE_BLOCK_BYTES)
#define BUFFER_BYTES (256ULL << 10)

enum { VECTORS = 512, BLOCK_PAGES = STORE_BLOCK_BYTES / LR_PAGE };

/* Address space that blocks are cut from. */
struct arena {
    char *next;
    uint64_t file_offset;
    size_t blocks_left;
};

struct store {
    int file_fd; /* It is -1 without a file. */
    uint64_t file_bytes;
    struct arena sparse, dense; /* The dense arena has huge pages. */
    LR_ARRAY(char *) chunks;
    LR_ARRAY(struct block) blocks; /* They are sorted by address. */
};

struct piece {
    struct range range; /* It lies within one block. */
    bool may_be_lost, lost;
};

static bool memory_is_short(struct live *lr)
{
    LR_AUTO char *status = proc_read(lr, "status");
    LR_AUTO char *machine = proc_read(lr, "/proc/meminfo");
    if (!status || !machine)
        return false;
    uint64_t needed_kb = proc_number(status, "RssAnon:", 10) + proc_number(status, "VmSwap:", 10);
    /* The tests need room too, for the client to grow and for the page cache. */
    return needed_kb > proc_number(machine, "MemAvailable:", 10) / 4 * 3;
}

int store_open(struct live *lr)
{
    struct store *store = lr->store = lr_alloc(lr, sizeof *store);
    if (!store)
        return -1;
    store->file_fd = -1;
    if (lr_option_is(lr, "saved_memory", "ram") ||
        (!lr_option_is(lr, "saved_memory", "file") && !memory_is_short(lr)))
        return 0;
    const char *directory = lr->host->option(lr->run, "saved_memory_dir");
    if (!directory)
        directory = lr->host->fact(lr->run, "work_dir");
    lr_log(lr, INFO, "keeping the client's memory in a file in %s", directory);
    struct statfs volume;
    if (statfs(directory, &volume) == 0 && volume.f_type == TMPFS_MAGIC)
        lr_log(lr, WARN, "%s is itself in memory: set 'saved_memory_dir' to a disk", directory);
    store->file_fd = open(directory, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    return store->file_fd < 0 ? lr_errno(lr, "making a file for saved memory in %s", directory) : 0;
}

static void free_notes(const struct block *block)
{
    free(block->leases);
    free(block->hashes);
}

void store_free(struct live *lr)
{
    struct store *store = lr->store;
    if (!store)
        return;
    lr_each (chunk, &store->chunks)
        munmap(*chunk, CHUNK_BYTES + STORE_BLOCK_BYTES);
    lr_each (block, &store->blocks)
        free_notes(block);
    lr_close(&store->file_fd);
    free((void *)store->chunks.at);
    free(store->blocks.at);
    free(store);
}

static int refill(struct live *lr, struct arena *arena)
{
    struct store *store = lr->store;
    size_t size = CHUNK_BYTES + STORE_BLOCK_BYTES;
    bool in_file = store->file_fd >= 0;
    char *chunk =
        in_file ? mmap(NULL, size, PROT_READ, MAP_SHARED, store->file_fd, (off_t)store->file_bytes)
                : mmap(NULL, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (chunk == MAP_FAILED)
        return lr_errno(lr, "reserving room for saved memory");
    lr_push(&store->chunks, chunk);
    madvise(chunk, size, MADV_DONTFORK);
    madvise(chunk, size, MADV_DONTDUMP);
    if (!in_file)
        madvise(chunk, size, arena == &store->dense ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
    size_t skip = in_file ? 0 : -(uintptr_t)chunk % STORE_BLOCK_BYTES;
    *arena = (struct arena){chunk + skip, store->file_bytes, CHUNK_BYTES / STORE_BLOCK_BYTES};
    store->file_bytes += CHUNK_BYTES;
    return 0;
}

/* Where the block of an address is, or belongs. */
static size_t block_index(const struct store *store, uint64_t address)
{
    size_t low = 0;
    for (size_t high = store->blocks.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (store->blocks.at[middle].address + STORE_BLOCK_BYTES <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct block *store_block(struct live *lr, uint64_t address)
{
    return &lr->store->blocks.at[block_index(lr->store, address)];
}

static int ensure_block(struct live *lr, struct range piece)
{
    struct store *store = lr->store;
    size_t index = block_index(store, piece.start);
    if (index < store->blocks.count && store->blocks.at[index].address <= piece.start)
        return 0;
    bool full = piece.end - piece.start == STORE_BLOCK_BYTES;
    struct arena *arena = full ? &store->dense : &store->sparse;
    if (!arena->blocks_left && refill(lr, arena) < 0)
        return -1;
    struct block block = {piece.start & ~(STORE_BLOCK_BYTES - 1), arena->next, arena->file_offset,
                          lr_alloc(lr, BLOCK_PAGES * sizeof *block.leases),
                          lr_alloc(lr, BLOCK_PAGES * sizeof *block.hashes)};
    if (!block.leases || !block.hashes) {
        free_notes(&block);
        return -1;
    }
    *arena = (struct arena){arena->next + STORE_BLOCK_BYTES, arena->file_offset + STORE_BLOCK_BYTES,
                            arena->blocks_left - 1};
    lr_push(&store->blocks, block);
    if (lr_check_pushes(lr) < 0) {
        free_notes(&block);
        return -1;
    }
    memmove(&store->blocks.at[index + 1], &store->blocks.at[index],
            (store->blocks.count - 1 - index) * sizeof block);
    store->blocks.at[index] = block;
    return 0;
}

/* The end of the longest piece from `start` that has at most `limit` bytes, a power of two. */
static uint64_t piece_end(uint64_t start, uint64_t end, uint64_t limit)
{
    return lr_min(end, (start | (limit - 1)) + 1);
}

static int save_piece(struct live *lr, void *item)
{
    struct piece *piece = item;
    const struct block *block = store_block(lr, piece->range.start);
    int file_fd = lr->store->file_fd;
    char room[BUFFER_BYTES];
    char *buffer = file_fd < 0 ? NULL : room;
    for (uint64_t at = piece->range.start, end; at < piece->range.end; at = end) {
        end = piece_end(at, piece->range.end, BUFFER_BYTES);
        uint64_t offset = at - block->address;
        if (proc_peek(lr, at, buffer ? buffer : block->bytes + offset, end - at) < 0) {
            piece->lost = true;
            return piece->may_be_lost ? 0 : -1;
        }
        errno = ENOSPC; /* A short write means a full disk. */
        if (buffer && pwrite(file_fd, buffer, end - at, (off_t)(block->file_offset + offset)) !=
                          (ssize_t)(end - at))
            return -1;
    }
    return 0;
}

int store_save(struct live *lr, const lr_ranges *pages, lr_ranges *lost)
{
    LR_AUTO LR_ARRAY(struct piece) pieces = {0};
    lr_each (range, pages) {
        for (uint64_t at = range->start, end; at < range->end; at = end) {
            end = piece_end(at, range->end, STORE_BLOCK_BYTES);
            if (ensure_block(lr, (struct range){at, end}) < 0)
                return -1;
            lr_push(&pieces, (struct piece){.range = {at, end}, .may_be_lost = lost != NULL});
        }
    }
    const struct piece *failed = lr_parallel(lr, &pieces, save_piece);
    if (failed)
        return lr_errno(lr, "saving the client's memory at %#lx",
                        (unsigned long)failed->range.start);
    lr_each (piece, &pieces)
        if (piece->lost)
            ranges_add(lost, piece->range.start, piece->range.end);
    return lr_check_pushes(lr);
}

int store_settle(struct live *lr)
{
    if (lr->store->file_fd >= 0 && fdatasync(lr->store->file_fd) < 0)
        return lr_errno(lr, "writing the saved memory to its file");
    return 0;
}

static char *saved_bytes(struct live *lr, uint64_t address)
{
    const struct block *block = store_block(lr, address);
    return block->bytes + (address - block->address);
}

static int write_vectors(struct live *lr, const struct iovec *ours, const struct iovec *theirs,
                         size_t count)
{
    ssize_t moved = count ? process_vm_writev(lr->pid, ours, count, theirs, count, 0) : 0;
    size_t done = moved > 0 ? (size_t)moved : 0;
    /* The call stops at the first page that the client itself may not write. */
    for (size_t i = 0; i < count; i++) {
        if (done < ours[i].iov_len &&
            proc_poke(lr, (uintptr_t)theirs[i].iov_base, ours[i].iov_base, ours[i].iov_len) < 0)
            return -1;
        done -= lr_min(done, ours[i].iov_len);
    }
    return 0;
}

int store_write_back(struct live *lr, const lr_ranges *pages)
{
    struct iovec ours[VECTORS];
    struct iovec theirs[VECTORS];
    size_t count = 0;
    lr_each (range, pages) {
        for (uint64_t at = range->start, end; at < range->end; at = end) {
            end = piece_end(at, range->end, STORE_BLOCK_BYTES);
            ours[count] = (struct iovec){saved_bytes(lr, at), end - at};
            theirs[count++] = (struct iovec){lr_pointer(at), end - at};
            if (count == VECTORS && write_vectors(lr, ours, theirs, count) < 0)
                return -1;
            count %= VECTORS;
        }
    }
    return write_vectors(lr, ours, theirs, count);
}

uint64_t store_first_difference(struct live *lr, const lr_ranges *ranges, bool zeros)
{
    static const char nothing[64 << 10];
    char actual[sizeof nothing];
    lr_each (range, ranges) {
        for (uint64_t at = range->start, end; at < range->end; at = end) {
            end = piece_end(at, range->end, sizeof actual);
            const char *expected = zeros ? nothing : saved_bytes(lr, at);
            if (proc_peek(lr, at, actual, end - at) < 0)
                return at;
            if (memcmp(actual, expected, end - at) == 0)
                continue;
            size_t same = 0;
            while (actual[same] == expected[same])
                same++;
            return at + same;
        }
    }
    return 0;
}
