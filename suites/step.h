/* Step files: one JSON-RPC request a line, read as a stream. */
#pragma once

#include "core/rpc/request.h"

#define RW_STEP_MAX_LINE_BYTES (UINT64_C(1) << 30)

/* Drops the white space around a request, and byte order marks before it: files that were
 * concatenated have those in the middle. */
struct rw_span rw_step_trim(struct rw_span text);

/* Zeroed is closed. It holds the current line and at most 256 KiB more. */
struct rw_step_reader {
    const char *path; /* The path is borrowed. */
    int fd;
    struct rw_buf window;
    size_t consumed; /* This many bytes of the window have been returned. */
    bool at_end;
    uint64_t line_number;   /* It numbers the last line returned, from 1, counting blank ones. */
    uint64_t window_offset; /* The window starts so far into the file. */
    /* A reader of a chain's block takes its lines from the chain's files. */
    const struct rw_chain_files *chain;
    size_t block;
    unsigned lines_read;
};

int rw_step_open(struct rw_step_reader *reader, const char *path, struct rw_error *err);
/* Opens the block with that index, as a step of two lines: its payload and its forkchoice call. */
void rw_step_open_block(struct rw_step_reader *reader, const struct rw_chain_files *chain,
                        size_t block);
/* Returns 1 and the next line that is not blank, 0 at the end, or -1. The line is trimmed, and is
 * valid until the next call. */
int rw_step_next(struct rw_step_reader *reader, struct rw_span *line, struct rw_error *err);
/* Says where in its file the line that was returned last begins. */
uint64_t rw_step_offset(const struct rw_step_reader *reader, struct rw_span line);
/* Like rw_step_next, for the next payload, without its id. It passes over all other lines. */
int rw_step_next_payload(struct rw_step_reader *reader, struct rw_request *payload,
                         struct rw_error *err);
void rw_step_close(struct rw_step_reader *reader);
#define RW_AUTO_STEP __attribute__((cleanup(rw_step_close)))
