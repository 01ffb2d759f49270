#include "suites/reformat.h"

#include "core/base/cancel.h"
#include "core/base/file.h"
#include "core/json/cursor.h"
#include "core/json/scan.h"
#include "suites/step.h"

#include <string.h>

#define FLUSH_BYTES ((size_t)256 * 1024)

struct line_writer {
    struct rw_cursor cursor;
    int fd;
    struct rw_buf *lines; /* These are not in the file yet. */
    const char *request_start;
    bool cannot_write;
};

bool rw_step_needs_reformat(char first)
{
    return first && strchr("[]\",}", first);
}

static int flush(struct line_writer *w, struct rw_error *err)
{
    if (rw_cancel_check(err) < 0 || rw_write_all(w->fd, w->lines->data, w->lines->length, err) < 0)
        return -1;
    rw_buf_truncate(w->lines, 0);
    return 0;
}

/* A damaged request fails only its own test, so it is kept. It also keeps its white space, without
 * which it might pass for a sound one; a CR serves JSON for a newline, but does not end a line. */
static int copy_request(struct line_writer *w, struct rw_error *err)
{
    struct rw_span request;
    rw_cursor_peek(&w->cursor);
    w->request_start = w->cursor.rest.data;
    if (rw_cursor_take_unchecked(&w->cursor, &request, err) < 0)
        return -1;
    if (rw_scan_check(request, err) == 0)
        rw_scan_compact(request, w->lines);
    else if (*request.data != '{')
        return -1;
    else
        for (size_t i = 0; i < request.length; i++)
            rw_buf_add(w->lines, request.data[i] == '\n' ? "\r" : &request.data[i], 1);
    rw_buf_add_char(w->lines, '\n');
    w->cannot_write = w->lines->length >= FLUSH_BYTES && flush(w, err) < 0;
    return w->cannot_write ? -1 : 0;
}

static int copy_array(struct line_writer *w, struct rw_error *err)
{
    int more = 0;
    for (struct rw_cursor_entry item = {0}; (more = rw_cursor_next(&w->cursor, &item, err)) > 0;)
        if (copy_request(w, err) < 0)
            return -1;
    return more;
}

static size_t line_at(const struct rw_mapping *file, const char *place)
{
    size_t line = 1;
    for (const char *at = file->bytes.data; place && at < place; at++)
        line += *at == '\n';
    return line;
}

/* The file is a row of requests and of arrays of requests. */
static int copy_requests(struct line_writer *w, const struct rw_mapping *file, struct rw_error *err)
{
    struct rw_span *rest = &w->cursor.rest;
    while ((*rest = rw_step_trim(*rest)).length) {
        bool is_array = *rest->data == '[';
        if (!is_array && *rest->data != '{') {
            RW_AUTO_FREE char *near = rw_excerpt(*rest, 40);
            return rw_fail(err, EINVAL, "line %zu: its requests are not JSON near '%s'",
                           line_at(file, rest->data), near);
        }
        struct rw_error why;
        if ((is_array ? copy_array : copy_request)(w, &why) == 0)
            continue;
        if (rest->length || w->cannot_write)
            return rw_fail(err, why.code, "line %zu: %s", line_at(file, rest->data), why.message);
        return rw_fail(err, EINVAL, "%s is not closed; the last request starts in line %zu",
                       is_array ? "its JSON array of requests" : "a request",
                       line_at(file, w->request_start));
    }
    return flush(w, err);
}

int rw_step_reformat(struct rw_step_file *step, const char *dir, struct rw_error *err)
{
    RW_AUTO_FREE char *path = rw_path_unique(dir, "lines-");
    RW_AUTO_UNMAP struct rw_mapping original = {0};
    RW_AUTO_NEW_FILE struct rw_new_file file = {0};
    RW_AUTO_BUF struct rw_buf lines = {0};
    if (rw_map_file(step->original_path, &original, err) < 0 ||
        rw_new_file_open(&file, path, err) < 0)
        return -1;
    struct line_writer w = {.cursor = rw_cursor_open(&original, RW_STEP_MAX_LINE_BYTES),
                            .fd = file.fd,
                            .lines = &lines};
    if (copy_requests(&w, &original, err) < 0)
        return -1;
    free(step->path);
    step->path = RW_TAKE(path);
    return rw_new_file_commit(&file, err);
}
