#include "suites/step.h"

#include "core/base/cancel.h"
#include "core/base/file.h"
#include "suites/chain_files.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#define CHUNK_BYTES ((size_t)256 * 1024)

struct rw_span rw_step_trim(struct rw_span text)
{
    for (size_t before = 0; before != text.length; text = rw_span_trim(rw_span_skip_bom(text)))
        before = text.length;
    return text;
}

int rw_step_open(struct rw_step_reader *reader, const char *path, struct rw_error *err)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return rw_fail_errno(err, "open %s", path);
    *reader = (struct rw_step_reader){.path = path, .fd = fd};
    return 0;
}

void rw_step_open_block(struct rw_step_reader *reader, const struct rw_chain_files *chain,
                        size_t block)
{
    *reader = (struct rw_step_reader){.path = chain->files[RW_CHAIN_PAYLOAD].path,
                                      .fd = -1,
                                      .line_number = chain->blocks[block].line_number,
                                      .chain = chain,
                                      .block = block};
}

void rw_step_close(struct rw_step_reader *reader)
{
    if (reader->path)
        rw_close(&reader->fd);
    rw_buf_free(&reader->window);
    *reader = (struct rw_step_reader){0};
}

/* Drops what was consumed and reads one more chunk. Reserved memory is touched only as it is
 * filled, so the window's spare capacity costs nothing. */
static int refill(struct rw_step_reader *reader, struct rw_error *err)
{
    struct rw_buf *window = &reader->window;
    if (reader->consumed) {
        window->length -= reader->consumed;
        reader->window_offset += reader->consumed;
        memmove(window->data, window->data + reader->consumed, window->length);
        reader->consumed = 0;
    }
    if (window->length > RW_STEP_MAX_LINE_BYTES)
        return rw_fail(err, EFBIG, "%s:%" PRIu64 ": the line is longer than 1 GiB", reader->path,
                       reader->line_number + 1);
    if (rw_cancel_check(err) < 0 || rw_buf_try_reserve(window, CHUNK_BYTES, err) < 0)
        return -1;
    ssize_t count =
        TEMP_FAILURE_RETRY(read(reader->fd, window->data + window->length, CHUNK_BYTES));
    if (count < 0)
        return rw_fail_errno(err, "read %s", reader->path);
    window->length += (size_t)count;
    window->data[window->length] = '\0';
    reader->at_end = count == 0;
    return 0;
}

static int next_of_block(struct rw_step_reader *reader, struct rw_span *line, struct rw_error *err)
{
    if (reader->lines_read == RW_CHAIN_LINES)
        return 0;
    enum rw_chain_line which = reader->lines_read++;
    if (rw_chain_files_read(reader->chain, reader->block, which, &reader->window, err) < 0)
        return -1;
    *line = rw_span_of_buf(&reader->window);
    return 1;
}

int rw_step_next(struct rw_step_reader *reader, struct rw_span *line, struct rw_error *err)
{
    if (reader->chain)
        return next_of_block(reader, line, err);
    size_t searched = 0;
    for (;;) {
        const char *start = rw_buf_text(&reader->window) + reader->consumed;
        size_t waiting = reader->window.length - reader->consumed;
        const char *newline = memchr(start + searched, '\n', waiting - searched);
        if (!newline && !reader->at_end) {
            searched = waiting;
            if (refill(reader, err) < 0)
                return -1;
            continue;
        }
        if (!waiting)
            return 0;
        size_t length = newline ? (size_t)(newline - start) + 1 : waiting;
        reader->consumed += length;
        reader->line_number++;
        searched = 0;
        *line = rw_step_trim((struct rw_span){start, length});
        if (line->length)
            return 1;
    }
}

uint64_t rw_step_offset(const struct rw_step_reader *reader, struct rw_span line)
{
    return reader->window_offset + (uint64_t)(line.data - reader->window.data);
}

int rw_step_next_payload(struct rw_step_reader *reader, struct rw_request *payload,
                         struct rw_error *err)
{
    for (;;) {
        struct rw_span line;
        int got = rw_cancel_check(err) < 0 ? -1 : rw_step_next(reader, &line, err);
        if (got <= 0)
            return got;
        if (rw_request_scan(line, payload, NULL) == 0 && payload->kind == RW_REQUEST_PAYLOAD) {
            payload->id = (struct rw_span){0};
            return 1;
        }
    }
}
