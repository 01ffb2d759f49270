#include "suites/chain_files.h"

#include "core/base/file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

int rw_chain_files_open(struct rw_chain_files *chain, enum rw_chain_line which, const char *path,
                        struct rw_error *err)
{
    struct rw_chain_file *file = &chain->files[which];
    file->path = rw_strdup(path);
    file->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file->fd < 0 || fstat(file->fd, &file->status) < 0)
        return rw_fail_errno(err, "open %s", path);
    return S_ISREG(file->status.st_mode) ? 0
                                         : rw_fail(err, EINVAL, "%s is not a regular file", path);
}

void rw_chain_files_free(struct rw_chain_files *chain)
{
    if (!chain)
        return;
    for (struct rw_chain_file *file = chain->files; file < chain->files + RW_CHAIN_LINES; file++) {
        if (file->path)
            rw_close(&file->fd);
        free(file->path);
    }
    free(chain->blocks);
    free(chain);
}

static uint32_t checksum_of(const struct rw_sha256_hex *digest)
{
    uint64_t checksum = 0;
    rw_parse_u64((struct rw_span){digest->text, 2 * sizeof(uint32_t)}, 16, &checksum);
    return (uint32_t)checksum;
}

void rw_chain_files_note(struct rw_chain_files *chain, enum rw_chain_line which,
                         struct rw_span line, uint64_t offset)
{
    struct rw_block_lines *block = &chain->blocks[chain->count - 1];
    struct rw_sha256_hex digest = rw_sha256_of(line.data, line.length);
    block->offsets[which] = offset;
    block->lengths[which] = (uint32_t)line.length;
    block->checksums[which] = checksum_of(&digest);
    rw_sha256_add(&chain->hash, digest.text, sizeof digest.text);
}

static bool is_as_noted(const struct rw_chain_file *file, const struct rw_buf *line,
                        uint32_t checksum)
{
    struct stat status;
    if (fstat(file->fd, &status) == 0 && rw_is_untouched(&status, &file->status))
        return true;
    struct rw_sha256_hex digest = rw_sha256_of(line->data, line->length);
    return checksum_of(&digest) == checksum;
}

int rw_chain_files_read(const struct rw_chain_files *chain, size_t block, enum rw_chain_line which,
                        struct rw_buf *line, struct rw_error *err)
{
    const struct rw_chain_file *file = &chain->files[which];
    const struct rw_block_lines *place = &chain->blocks[block];
    size_t length = place->lengths[which];
    rw_buf_truncate(line, 0);
    if (rw_buf_try_reserve(line, length, err) < 0)
        return -1;
    ssize_t count =
        TEMP_FAILURE_RETRY(pread(file->fd, line->data, length, (off_t)place->offsets[which]));
    if (count < 0)
        return rw_fail_errno(err, "read %s", file->path);
    line->length = (size_t)count;
    line->data[count] = '\0';
    if (line->length == length && is_as_noted(file, line, place->checksums[which]))
        return 0;
    return rw_fail(err, ESTALE,
                   "the line of block %" PRIu64 " in %s has changed since the run began, so it is "
                   "not part of the suite that the results name",
                   chain->first_number + block, file->path);
}
