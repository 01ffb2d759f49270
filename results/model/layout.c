/* Turns names into paths. */
#include "results/model/layout.h"

#include "core/base/file.h"
#include "core/base/sha256.h"

#include <string.h>

#define MAX_PART_BYTES 200
#define KEPT_BYTES 183

static bool is_step_file(struct rw_span part)
{
    static const char *const suffixes[] = {RW_REQUEST_SUFFIX, RW_RESPONSE_SUFFIX, RW_DETAILS_SUFFIX,
                                           RW_AGGREGATED_SUFFIX};
    for (enum rw_result_step step = 0; step < RW_RESULT_STEPS; step++) {
        const char *name = rw_result_step_name(step);
        size_t length = strlen(name);
        if (part.length < length || memcmp(part.data, name, length) != 0)
            continue;
        for (size_t i = 0; i < RW_COUNT(suffixes); i++)
            if (rw_span_is((struct rw_span){part.data + length, part.length - length}, suffixes[i]))
                return true;
    }
    return false;
}

static bool is_reserved(struct rw_span part, bool at_top)
{
    static const char *const top[] = {
        RW_CONFIG_FILE,        RW_RESULT_FILE,      RW_JOURNAL_FILE,       RW_BLOCK_LOGS_FILE,
        RW_CONTAINER_LOG_FILE, RW_HARNESS_LOG_FILE, RW_SUITE_SUMMARY_FILE, RW_SUITE_STATS_FILE,
        RW_EEST_META_DIR,      "summary.md",        "checkpoint.tar",      RW_PROFILES_DIR,
        RW_OPCODES_FILE};
    if (part.length == 0 || rw_span_is(part, ".") || rw_span_is(part, ".."))
        return true;
    if (!at_top)
        return rw_span_is(part, RW_TEST_NAME_FILE) || rw_span_is(part, RW_DUMP_DIR) ||
               is_step_file(part);
    for (size_t i = 0; i < RW_COUNT(top); i++)
        if (rw_span_is(part, top[i]))
            return true;
    return false;
}

static void add_part(struct rw_buf *path, struct rw_span part, bool reserved)
{
    if (!reserved && part.length <= MAX_PART_BYTES) {
        rw_buf_add(path, part.data, part.length);
        return;
    }
    rw_buf_add(path, part.data, RW_MIN(part.length, KEPT_BYTES));
    rw_buf_printf(path, "-%.16s", rw_sha256_of(part.data, part.length).text);
}

char *rw_layout_test_dir(const char *root, const char *name)
{
    struct rw_buf path = {0};
    rw_buf_add_text(&path, root);
    for (const char *at = name;; at++) {
        struct rw_span part = {at, strcspn(at, "/")};
        rw_buf_add_char(&path, '/');
        add_part(&path, part, is_reserved(part, at == name));
        at += part.length;
        if (!*at)
            return rw_buf_take(&path);
    }
}

char *rw_layout_step_file(const char *test_dir, enum rw_result_step step, const char *suffix)
{
    return rw_format("%s/%s%s", test_dir, rw_result_step_name(step), suffix);
}

char *rw_layout_file_name(const char *text)
{
    struct rw_buf name = {0};
    add_part(&name, rw_span_of(text), !*text || strchr(text, '/'));
    for (size_t i = 0; i < name.length; i++)
        if (name.data[i] == '/')
            name.data[i] = '_';
    return rw_buf_take(&name);
}

bool rw_layout_is_suite_hash(const char *text)
{
    return rw_has_text(text) && text[0] != '.' && !strchr(text, '/');
}

char *rw_layout_run_id(const char *run_dir)
{
    RW_AUTO_FREE char *path = rw_strdup(run_dir);
    for (size_t end = strlen(path); end > 1 && path[end - 1] == '/'; end--)
        path[end - 1] = '\0';
    const char *base = rw_path_base(path);
    RW_AUTO_FREE char *real = base[0] == '.' ? realpath(path, NULL) : NULL;
    return rw_strdup(real ? rw_path_base(real) : base);
}

bool rw_layout_is_run(const char *dir)
{
    return rw_exists_in(dir, RW_CONFIG_FILE) || rw_exists_in(dir, RW_RESULT_FILE) ||
           rw_exists_in(dir, RW_JOURNAL_FILE);
}
