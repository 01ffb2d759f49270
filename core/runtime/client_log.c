#include "core/runtime/client_log.h"

#include "core/base/file.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { CHUNK_BYTES = 64 * 1024, QUOTE_BYTES = 1000 };

static off_t size_of(const struct rw_client_log *log)
{
    struct stat info;
    return fstat(log->fd, &info) == 0 ? info.st_size : 0;
}

int rw_client_log_open(struct rw_client_log *log, const char *path, const char *mirror_as,
                       struct rw_error *err)
{
    log->fd = path ? open(path, O_RDWR | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0644)
                   : memfd_create("container.log", MFD_CLOEXEC);
    if (log->fd < 0)
        return rw_fail_errno(err, "open %s", path ? path : "a log in memory");
    log->mirror_as = mirror_as;
    log->mirrored = log->output_start = size_of(log);
    return 0;
}

static void print_line(const struct rw_client_log *log, const char *line, size_t length)
{
    struct timespec now;
    struct tm utc;
    char second[32];
    clock_gettime(CLOCK_REALTIME, &now);
    (void)strftime(second, sizeof second, "%FT%T", gmtime_r(&now.tv_sec, &utc));
    printf("🟣 %s.%03ldZ CLIE | %s | %.*s\n", second, now.tv_nsec / 1000000, log->mirror_as,
           (int)length, line);
}

void rw_client_log_mirror(struct rw_client_log *log)
{
    if (!log->mirror_as)
        return;
    RW_AUTO_FREE char *chunk = rw_alloc(CHUNK_BYTES, 1);
    for (off_t end = size_of(log); log->mirrored < end;) {
        ssize_t length = pread(log->fd, chunk, CHUNK_BYTES, log->mirrored);
        if (length <= 0)
            break;
        const char *line = chunk;
        for (const char *stop; (stop = memchr(line, '\n', (size_t)(chunk + length - line)));) {
            print_line(log, line, (size_t)(stop - line));
            line = stop + 1;
        }
        if (line == chunk && length < CHUNK_BYTES)
            break; /* an unfinished line */
        if (line == chunk) {
            print_line(log, chunk, CHUNK_BYTES);
            line += CHUNK_BYTES;
        }
        log->mirrored += line - chunk;
    }
    (void)fflush(stdout);
}

int rw_client_log_mark(struct rw_client_log *log, const char *line, struct rw_error *err)
{
    char last = '\n';
    off_t size = size_of(log);
    if (size > 0 && pread(log->fd, &last, 1, size - 1) == 1 && last != '\n' &&
        rw_write_all(log->fd, "\n", 1, err) < 0)
        return rw_wrap(err, "writing the client's log");
    rw_client_log_mirror(log);

    RW_AUTO_FREE char *text = rw_format("%s\n", line);
    if (rw_write_all(log->fd, text, strlen(text), err) < 0)
        return rw_wrap(err, "writing the client's log");
    log->mirrored = size_of(log);
    return 0;
}

char *rw_client_log_quote(const struct rw_client_log *log)
{
    char text[QUOTE_BYTES];
    off_t from = RW_MAX(log->output_start, size_of(log) - QUOTE_BYTES);
    ssize_t length = pread(log->fd, text, sizeof text, from);
    struct rw_span output = rw_span_trim((struct rw_span){text, (size_t)RW_MAX(length, 0)});
    const char *last_line = memrchr(output.data, '\n', output.length);
    last_line = last_line ? last_line + 1 : output.data;
    size_t before = (size_t)(last_line - output.data);
    if (before < output.length && *last_line == '#') /* our END line */
        output.length = before;
    return rw_excerpt(rw_span_trim(output), QUOTE_BYTES);
}
