#include "results/profile/folded.h"

#include "core/base/file.h"
#include "core/base/mapping.h"
#include "results/model/layout.h"

#include <string.h>

enum { MAX_FILE_MIB = 256 };

void rw_folded_free(struct rw_folded *folded)
{
    for (size_t i = 0; i < folded->count; i++)
        free(folded->stacks[i].frames);
    free(folded->stacks);
    *folded = (struct rw_folded){0};
}

void rw_stack_push(struct rw_buf *frames, struct rw_span name)
{
    size_t start = frames->length;
    rw_buf_add(frames, name.data, name.length);
    for (size_t i = start; i < frames->length; i++)
        if (frames->data[i] == ';' || (unsigned char)frames->data[i] < ' ')
            frames->data[i] = ':';
    rw_buf_add_char(frames, ';');
}

void rw_folded_add(struct rw_folded *folded, const char *frames, double samples)
{
    *RW_APPEND(folded->stacks, folded->count) = (struct rw_stack){rw_strdup(frames), samples};
    folded->samples += samples;
}

static int by_frames(const void *a, const void *b)
{
    return strcmp(((const struct rw_stack *)a)->frames, ((const struct rw_stack *)b)->frames);
}

void rw_folded_join(struct rw_folded *folded)
{
    rw_sort(folded->stacks, folded->count, sizeof *folded->stacks, by_frames);
    size_t kept = 0;
    for (size_t i = 0; i < folded->count; i++) {
        struct rw_stack stack = folded->stacks[i];
        if (kept == 0 || !rw_streq(folded->stacks[kept - 1].frames, stack.frames)) {
            folded->stacks[kept++] = stack;
            continue;
        }
        folded->stacks[kept - 1].samples += stack.samples;
        free(stack.frames);
    }
    folded->count = kept;
}

static bool add_line(struct rw_folded *folded, struct rw_span line)
{
    size_t digits = line.length;
    while (digits > 0 && line.data[digits - 1] != ' ' && line.data[digits - 1] != '\t')
        digits--;
    uint64_t samples = 0;
    struct rw_span stack = rw_span_trim((struct rw_span){line.data, digits});
    if (!stack.length || memchr(line.data, '\0', line.length) ||
        memchr(line.data, '\r', line.length) ||
        !rw_parse_u64((struct rw_span){line.data + digits, line.length - digits}, 10, &samples))
        return false;
    RW_AUTO_FREE char *frames = rw_format("%.*s;", (int)stack.length, stack.data);
    if (samples > 0)
        rw_folded_add(folded, frames, (double)samples);
    return true;
}

int rw_folded_load(struct rw_folded *folded, const char *path, struct rw_error *err)
{
    RW_AUTO_UNMAP struct rw_mapping file = {0};
    if (rw_map_file(path, &file, err) < 0)
        return -1;
    if (file.bytes.length > (size_t)MAX_FILE_MIB << 20)
        return rw_fail(err, EFBIG, "%s holds over %d MiB", path, MAX_FILE_MIB);
    struct rw_span text = file.text;
    for (size_t at = 0, number = 1; at < text.length; number++) {
        const char *end = memchr(text.data + at, '\n', text.length - at);
        size_t length = end ? (size_t)(end - text.data) - at : text.length - at;
        struct rw_span line = rw_span_trim((struct rw_span){text.data + at, length});
        if (line.length && !add_line(folded, line))
            return rw_fail(err, EINVAL,
                           "%s:%zu: a line of folded stacks is UTF-8 text with frames, a space and "
                           "a whole number of samples, and ends in a line feed",
                           path, number);
        at += length + 1;
    }
    return 0;
}

int rw_folded_save(struct rw_folded *folded, const char *path, struct rw_error *err)
{
    RW_AUTO_BUF struct rw_buf text = {0};
    rw_folded_join(folded);
    for (size_t i = 0; i < folded->count; i++)
        rw_buf_printf(&text, "%.*s %.0f\n", (int)strlen(folded->stacks[i].frames) - 1,
                      folded->stacks[i].frames, folded->stacks[i].samples);
    RW_AUTO_FREE char *dir = rw_path_dir(path);
    return rw_make_dirs(dir, err) < 0 ? -1
                                      : rw_file_replace(path, rw_buf_text(&text), text.length, err);
}

char *rw_profile_path(const char *run_dir, const char *test, const char *suffix, size_t number)
{
    RW_AUTO_FREE char *name = rw_layout_file_name(test);
    return number > 1 ? rw_format("%s/" RW_PROFILES_DIR "/%s%s.%zu", run_dir, name, suffix, number)
                      : rw_format("%s/" RW_PROFILES_DIR "/%s%s", run_dir, name, suffix);
}
