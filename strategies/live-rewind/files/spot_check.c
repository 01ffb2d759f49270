#include "live-rewind/files/spot_check.h"

#include <fcntl.h>

#include "live-rewind/files/content.h"
#include "live-rewind/files/tree.h"

#define PIECE_BYTES (64ULL << 10)

enum { STAT_BLOCK_BYTES = 512 };

struct file {
    const struct node *node;
    uint64_t bytes; /* Holes do not count. */
    bool may_differ;
};

typedef LR_ARRAY(struct file) files;

/* Every write moves a file's change time, except one through a mapping that is dirty already. */
static int list_files(struct live *lr, const struct node *node, files *list)
{
    char path[PATH_MAX];
    if (node->directory) {
        lr_each (child, &node->directory->children)
            if (list_files(lr, *child, list) < 0)
                return -1;
    }
    if (!S_ISREG(node->mode))
        return 0;
    struct stat status;
    LR_AUTO_FD int fd = tree_open(lr, node, O_PATH);
    if (fd < 0 || fstat(fd, &status) < 0)
        return lr_errno(lr, "verifying '%s' in the data directory", tree_path(node, path));
    /* A small file can lie in its inode, and then has no blocks. */
    uint64_t allocated = lr_max((uint64_t)status.st_blocks * STAT_BLOCK_BYTES, PIECE_BYTES);
    lr_push(list, (struct file){node, lr_min(node->size, allocated),
                                node->writers != WRITERS_NONE ||
                                    status.st_ctime >= lr->captured_at - COARSEST_FILE_TIME_S});
    return 0;
}

static int smallest_first(const void *a, const void *b)
{
    uint64_t left = ((const struct file *)a)->bytes, right = ((const struct file *)b)->bytes;
    return (left > right) - (left < right);
}

/* Takes evenly spaced pieces of `data` that add up to about `share`, from a random start. */
static lr_ranges choose_pieces(const lr_ranges *data, uint64_t share)
{
    uint64_t step = (ranges_bytes(data) + share - 1) / share * PIECE_BYTES;
    uint64_t next = step ? lr_now_ns() % (step / PIECE_BYTES) * PIECE_BYTES : 0;
    uint64_t passed = 0; /* Both count bytes of data, as if the file had no holes. */
    lr_ranges pieces = {0};
    lr_each (range, data) {
        uint64_t end = passed + range->end - range->start;
        while (next < end) {
            uint64_t stop = lr_min(end, next - next % PIECE_BYTES + PIECE_BYTES);
            ranges_add(&pieces, range->start + next - passed, range->start + stop - passed);
            next = stop % PIECE_BYTES ? stop : stop - PIECE_BYTES + step;
        }
        passed = end;
    }
    return pieces;
}

static int compare_file(struct live *lr, const struct node *node, uint64_t share, uint64_t *spent)
{
    char path[PATH_MAX];
    LR_AUTO_FD int fd = tree_open(lr, node, O_RDONLY);
    LR_AUTO_FD int original = fd < 0 ? -1 : tree_open_baseline(lr, node, O_RDONLY);
    if (original < 0)
        return lr_errno(lr, "verifying '%s' in the data directory", tree_path(node, path));
    LR_AUTO lr_ranges data = content_data(fd, node->size);
    LR_AUTO lr_ranges original_data = content_data(original, node->size);
    ranges_add_all(&data, &original_data);
    LR_AUTO lr_ranges pieces = choose_pieces(&data, share);
    struct mending mending = {
        .fd = fd, .original_fd = original, .size = node->size, .only_compare = true};
    if (content_mend(lr, &mending, &pieces) < 0)
        return lr_errno(lr, "verifying '%s' in the data directory", tree_path(node, path));
    if (mending.differing_bytes)
        return lr_fail(lr, EILSEQ, "verify: '%s' in the data directory differs from the capture",
                       tree_path(node, path));
    *spent += mending.compared_bytes;
    return 0;
}

int spot_check_files(struct live *lr)
{
    uint64_t budget = lr->host->option_number(lr->run, "check_bytes");
    LR_AUTO files all = {0};
    LR_AUTO files chosen = {0};
    if (list_files(lr, lr->tree->root, &all) < 0)
        return -1;
    uint64_t total = 0;
    lr_each (file, &all)
        total += file->bytes;
    lr_each (file, &all)
        if (file->bytes && (file->may_differ || total <= budget))
            lr_push(&chosen, *file);
    if (chosen.count)
        qsort(chosen.at, chosen.count, sizeof *chosen.at, smallest_first);

    /* What a small file leaves of its share goes to the larger ones. */
    uint64_t spent = 0;
    for (size_t i = 0; i < chosen.count && spent < budget; i++)
        if (compare_file(lr, chosen.at[i].node, lr_max((budget - spent) / (chosen.count - i), 1),
                         &spent) < 0)
            return -1;
    lr_count(lr, "file_checked_bytes", spent);
    return 0;
}
