#include "tests/fuzz/target.h"

#include "core/base/log.h"

#include <stdio.h>
#include <unistd.h>

void fuzz_begin(const char *dir)
{
    expect(chdir(dir) == 0 && clearenv() == 0 && rw_log_set_level("error", NULL) == 0);
    setenv("HOME", dir, 1);
    setenv("TMPDIR", dir, 1);
    setenv("LINES", "a\nb", 1);
    setenv("EMPTY", "", 1);
    setenv("BENCHMARKOOR_RUNNER_GITHUB_TOKEN", FUZZ_SECRET, 1);
    /* The one path that loading a config follows. The environment beats any file. */
    setenv("BENCHMARKOOR_RUNNER_CLIENT_DIRS", "clients", 1);
    empty_dir("clients");
}

void fuzz_broken(const char *file, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: this does not hold: %s\n", file, line, condition);
    abort();
}

bool succeeded(int result, struct rw_error *err)
{
    expect(result >= 0 || (err->code != 0 && *err->message));
    *err->message = '\0';
    return result >= 0;
}

static struct rw_span cut_at(struct rw_span *rest, const char *separator)
{
    struct rw_span part = *rest;
    const char *at =
        part.data ? memmem(part.data, part.length, separator, strlen(separator)) : NULL;
    if (!at) {
        *rest = (struct rw_span){0};
        return part;
    }
    part.length = (size_t)(at - part.data);
    *rest =
        (struct rw_span){at + strlen(separator), rest->length - part.length - strlen(separator)};
    return part;
}

struct rw_span next_part(struct rw_span *rest)
{
    return cut_at(rest, "\n%%\n");
}

struct rw_span next_line(struct rw_span *rest)
{
    return cut_at(rest, "\n");
}

void put_file(const char *path, struct rw_span content)
{
    RW_AUTO_FREE char *parent = rw_path_dir(path);
    unlink(path);
    expect(rw_make_dirs(parent, NULL) == 0);
    expect(!content.data || rw_file_write(path, content.data, content.length, NULL) == 0);
}

void empty_dir(const char *path)
{
    expect(rw_remove_tree(path, NULL) == 0 && rw_make_dirs(path, NULL) == 0);
}

struct rw_span span_of_buf(const struct rw_buf *buf)
{
    return (struct rw_span){rw_buf_text(buf), buf->length};
}

bool same_bytes(struct rw_span a, struct rw_span b)
{
    return a.length == b.length && (!a.length || memcmp(a.data, b.data, a.length) == 0);
}

bool contains(struct rw_span text, const char *part)
{
    return text.length && memmem(text.data, text.length, part, strlen(part));
}

bool is_json(struct rw_span text)
{
    struct rw_error err;
    return rw_scan_check(text, &err) == 0 || err.code == E2BIG;
}

bool is_json_file(const char *path)
{
    RW_AUTO_BUF struct rw_buf text = {0};
    return rw_file_read(path, &text, NULL) == 0 && is_json(span_of_buf(&text));
}

/* Twice, since a key's bytes that are not UTF-8 become an escape first, and then its character. */
static char *normalised(struct rw_span json)
{
    RW_AUTO_JW struct rw_jw once = {.compact = true};
    struct rw_jw twice = {.compact = true};
    rw_jw_reformat(&once, NULL, json);
    rw_jw_reformat(&twice, NULL, span_of_buf(&once.text));
    return rw_buf_take(&twice.text);
}

bool same_json(struct rw_span a, struct rw_span b)
{
    RW_AUTO_FREE char *left = normalised(a);
    RW_AUTO_FREE char *right = normalised(b);
    return rw_streq(left, right);
}

static bool has_long_number(struct rw_span json)
{
    size_t run = 0;
    bool in_string = false;
    for (size_t i = 0; i < json.length && run < 64; i++) {
        run = !in_string && strchr("0123456789+-.eE", json.data[i]) ? run + 1 : 0;
        in_string ^= json.data[i] == '"';
        i += json.data[i] == '\\';
    }
    return run == 64;
}

cJSON *second_opinion(struct rw_span json)
{
    if (contains(json, "\\u0000") || contains(json, "\\ud") || contains(json, "\\uD") ||
        has_long_number(json))
        return NULL;
    cJSON *tree = cJSON_ParseWithLength(json.data, json.length);
    expect(tree);
    return tree;
}
