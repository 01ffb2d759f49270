/* The two files of a `chain` source, and where each block's lines lie in them. The lines stay on
 * the disk, and are read one at a time. */
#pragma once

#include "core/base/sha256.h"
#include "core/base/text.h"

#include <sys/stat.h>

enum rw_chain_line { RW_CHAIN_PAYLOAD, RW_CHAIN_FORKCHOICE, RW_CHAIN_LINES };

struct rw_block_lines {
    uint64_t line_number; /* The payload has this line of its file. */
    uint64_t offsets[RW_CHAIN_LINES];
    uint32_t lengths[RW_CHAIN_LINES];
    uint32_t checksums[RW_CHAIN_LINES];
};

struct rw_chain_files {
    struct rw_chain_file {
        char *path; /* It is NULL until the file is open. */
        int fd;
        struct stat status; /* The file had this status when it was opened. */
    } files[RW_CHAIN_LINES];
    /* Each block is the child of the one before. The warm-up blocks come first. */
    struct rw_block_lines *blocks;
    size_t count;
    size_t warm_up_count;
    uint64_t first_number; /* This is the block number of `blocks[0]`. */
    uint64_t skipped;      /* So many lines come before that block's. */
    struct rw_sha256 hash; /* It covers the lines, and which blocks are measured. */
};

/* Opens one of the two, which must be a regular file. */
int rw_chain_files_open(struct rw_chain_files *chain, enum rw_chain_line which, const char *path,
                        struct rw_error *err);
void rw_chain_files_free(struct rw_chain_files *chain);

/* Notes that the last block's line lies at `offset`, and adds it to the hash. */
void rw_chain_files_note(struct rw_chain_files *chain, enum rw_chain_line which,
                         struct rw_span line, uint64_t offset);
/* Replaces `line` by one of a block's lines. Fails with ESTALE if that has changed since it was
 * noted. The file may grow meanwhile. */
int rw_chain_files_read(const struct rw_chain_files *chain, size_t block, enum rw_chain_line which,
                        struct rw_buf *line, struct rw_error *err);
