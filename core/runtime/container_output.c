#include "core/runtime/container_output.h"

#include "core/base/file.h"
#include "core/base/json_scan.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Both daemons cut long lines into records of at most 16 KiB, which JSON may make six times that.
 */
enum { CHUNK_BYTES = 256 * 1024 };

/* The other stream's records may come between the parts of a line, so each stream's unfinished
 * line waits for its end. */
struct lines {
    struct rw_buf whole;
    struct rw_buf unfinished[2]; /* of stdout and stderr */
};

static void free_lines(struct lines *lines)
{
    rw_buf_free(&lines->whole);
    rw_buf_free(&lines->unfinished[0]);
    rw_buf_free(&lines->unfinished[1]);
}

static void pass_on(struct lines *lines, struct rw_buf *line)
{
    if (line->length)
        rw_buf_add(&lines->whole, line->data, line->length);
    rw_buf_truncate(line, 0);
}

/* "<time> <stream> <F or P> <text>", where P is a part of a line. */
static struct rw_buf *decode_k8s(struct rw_span record, struct lines *lines)
{
    const char *end = record.data + record.length;
    const char *fields[4] = {record.data};
    for (size_t i = 1; i < RW_COUNT(fields); i++) {
        const char *space = memchr(fields[i - 1], ' ', (size_t)(end - fields[i - 1]));
        if (!space)
            return NULL;
        fields[i] = space + 1;
    }
    struct rw_span stream = {fields[1], (size_t)(fields[2] - 1 - fields[1])};
    struct rw_buf *line = &lines->unfinished[rw_span_is(stream, "stderr")];
    rw_buf_add(line, fields[3], (size_t)(end - fields[3]));
    if (*fields[2] != 'P')
        rw_buf_add_char(line, '\n');
    return line;
}

/* A decoded string ends at its first NUL, so the stretches between those are decoded singly. */
static void add_json_text(struct rw_span escaped, struct rw_buf *line)
{
    static const char nul[] = "\\u0000";
    for (size_t start = 0, at = 0; start < escaped.length; start = at += strlen(nul)) {
        while (at < escaped.length && (escaped.length - at < strlen(nul) ||
                                       memcmp(escaped.data + at, nul, strlen(nul)) != 0))
            at += escaped.data[at] == '\\' ? 2 : 1;
        at = RW_MIN(at, escaped.length);
        RW_AUTO_FREE char *quoted = rw_format("\"%.*s\"", (int)(at - start), escaped.data + start);
        RW_AUTO_FREE char *text = rw_scan_string(rw_span_of(quoted));
        rw_buf_add_text(line, text ? text : "");
        if (at < escaped.length)
            rw_buf_add_char(line, '\0');
    }
}

static struct rw_buf *decode_json(struct rw_span record, struct lines *lines)
{
    bool is_stderr = rw_span_is(rw_scan_member(record, "stream"), "\"stderr\"");
    add_json_text(rw_scan_inside(rw_scan_member(record, "log")), &lines->unfinished[is_stderr]);
    return &lines->unfinished[is_stderr];
}

static void take_record(enum rw_daemon_kind kind, struct rw_span record, struct lines *lines)
{
    struct rw_buf *line = (kind == RW_PODMAN ? decode_k8s : decode_json)(record, lines);
    if (line && line->length &&
        (line->data[line->length - 1] == '\n' || line->length > CHUNK_BYTES))
        pass_on(lines, line);
}

static int write_whole(struct lines *lines, int to, struct rw_error *err)
{
    int result = rw_write_all(to, lines->whole.data, lines->whole.length, err);
    rw_buf_truncate(&lines->whole, 0);
    return result;
}

int rw_container_output_copy(enum rw_daemon_kind kind, int from, off_t *offset, int to,
                             struct rw_error *err)
{
    /* Only as far as it reaches now: a client may write faster than we copy. */
    struct stat info;
    if (fstat(from, &info) < 0)
        return rw_fail_errno(err, "read the container's log");
    if (*offset >= info.st_size)
        return 0;
    size_t size = (size_t)RW_MIN(info.st_size - *offset, CHUNK_BYTES);
    RW_AUTO_FREE char *chunk = rw_alloc(size, 1);
    __attribute__((cleanup(free_lines))) struct lines lines = {0};
    while (*offset < info.st_size) {
        ssize_t length = pread(from, chunk, size, *offset);
        if (length < 0)
            return rw_fail_errno(err, "read the container's log");
        const char *record = chunk;
        for (const char *end; (end = memchr(record, '\n', (size_t)(chunk + length - record)));) {
            take_record(kind, (struct rw_span){record, (size_t)(end - record)}, &lines);
            record = end + 1;
        }
        if (record == chunk)
            break;
        if (write_whole(&lines, to, err) < 0)
            return -1;
        *offset += record - chunk;
    }
    /* These may be the client's last words. */
    pass_on(&lines, &lines.unfinished[0]);
    pass_on(&lines, &lines.unfinished[1]);
    return write_whole(&lines, to, err);
}

/* Each frame has a header of 8 bytes, whose last 4 are its length, the highest first. */
struct frames {
    size_t header_seen;
    uint32_t left; /* of the current frame's content */
    off_t to_skip;
    struct rw_buf fresh;
};

static int on_frames(void *context, const struct rw_http_response *response, struct rw_span piece,
                     struct rw_error *err)
{
    enum { HEADER_BYTES = 8 };
    (void)response;
    (void)err;
    struct frames *frames = context;
    for (size_t i = 0; i < piece.length; i++) {
        if (frames->header_seen < HEADER_BYTES) {
            frames->left = frames->left << 8 | (unsigned char)piece.data[i];
            frames->header_seen++;
        } else {
            if (frames->to_skip-- <= 0)
                rw_buf_add_char(&frames->fresh, piece.data[i]);
            frames->left--;
        }
        if (frames->header_seen == HEADER_BYTES && frames->left == 0)
            frames->header_seen = 0;
    }
    return 0;
}

int rw_container_output_fetch(struct rw_daemon *daemon, const char *id, off_t *offset, int to,
                              struct rw_error *err)
{
    struct frames frames = {.to_skip = *offset};
    const struct rw_daemon_call call = {.method = "GET", .on_data = on_frames, .context = &frames};
    int result = rw_daemon_call(daemon, &call, err, "containers/%s/logs?stdout=1&stderr=1", id);
    if (result == 0)
        result = rw_write_all(to, frames.fresh.data, frames.fresh.length, err);
    if (result == 0)
        *offset += (off_t)frames.fresh.length;
    rw_buf_free(&frames.fresh);
    return result;
}
