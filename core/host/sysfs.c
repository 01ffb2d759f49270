#include "core/host/sysfs.h"

#include "core/base/file.h"

#include <string.h>

RW_PRINTF(1, 0) static char *read_text(const char *path_format, va_list args)
{
    RW_AUTO_FREE char *path = rw_vformat(path_format, args);
    RW_AUTO_BUF struct rw_buf text = {0};
    if (rw_file_read(path, &text, NULL) < 0)
        return NULL;
    return rw_trimmed_copy(rw_span_of(rw_buf_text(&text)));
}

char *rw_sysfs_text(const char *path_format, ...)
{
    va_list args;
    va_start(args, path_format);
    char *text = read_text(path_format, args);
    va_end(args);
    return text;
}

bool rw_sysfs_number(uint64_t *value, const char *path_format, ...)
{
    va_list args;
    va_start(args, path_format);
    RW_AUTO_FREE char *text = read_text(path_format, args);
    va_end(args);
    return text && rw_parse_u64(rw_span_of(text), 10, value);
}

char *rw_sysfs_field(const char *text, const char *key, char separator)
{
    for (const char *line = text; line && *line;) {
        const char *end = strchrnul(line, '\n');
        const char *split = memchr(line, separator, (size_t)(end - line));
        if (split && rw_span_is(rw_span_trim((struct rw_span){line, (size_t)(split - line)}), key))
            return rw_trimmed_copy((struct rw_span){split + 1, (size_t)(end - split - 1)});
        line = *end ? end + 1 : end;
    }
    return NULL;
}
