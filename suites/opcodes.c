#include "suites/opcodes.h"

#include "core/base/file.h"
#include "core/base/log.h"
#include "core/http/http.h"
#include "core/json/scan.h"
#include "suites/remote/fetch.h"
#include "suites/remote/unpack.h"
#include "suites/sources/build.h"
#include "suites/sources/paths.h"

#include <string.h>

enum { QUOTED_BYTES = 300 };

struct tally {
    struct count {
        char *opcode;
        uint64_t total;
    } * items;
    size_t length;
};

static int by_opcode(const void *a, const void *b)
{
    return strcmp(((const struct count *)a)->opcode, ((const struct count *)b)->opcode);
}

static void add_counts(struct tally *tally, struct rw_span map)
{
    struct rw_scan scan = rw_scan_open(map);
    for (struct rw_span key, value; scan.is_object && rw_scan_next(&scan, &key, &value);) {
        uint64_t number = 0;
        if (rw_parse_u64(value, 10, &number))
            *RW_APPEND(tally->items, tally->length) = (struct count){rw_scan_string(key), number};
    }
}

char *rw_opcodes_sum(struct rw_span counts)
{
    struct tally tally = {0};
    add_counts(&tally, counts);
    struct rw_scan scan = rw_scan_open(counts);
    for (struct rw_span map; !scan.is_object && rw_scan_next(&scan, NULL, &map);)
        add_counts(&tally, map);
    if (!tally.length)
        return NULL;
    qsort(tally.items, tally.length, sizeof *tally.items, by_opcode);
    RW_AUTO_JW struct rw_jw w = {.compact = true};
    rw_jw_object(&w, NULL);
    for (struct count *item = tally.items, *end = item + tally.length; item < end; item++) {
        if (item + 1 < end && by_opcode(item, item + 1) == 0)
            item[1].total += item->total;
        else
            rw_jw_uint(&w, item->opcode, item->total);
        free(item->opcode);
    }
    rw_jw_end_object(&w);
    free(tally.items);
    return rw_buf_take(&w.text);
}

static int by_test_name(const void *a, const void *b)
{
    return strcmp((*(struct rw_test *const *)a)->name, (*(struct rw_test *const *)b)->name);
}

static void take_counts(struct rw_test *test, struct rw_span value)
{
    free(test->opcode_count_json);
    test->opcode_count_json = rw_opcodes_sum(value);
}

static void take_target(struct rw_test *test, struct rw_span value)
{
    RW_AUTO_BUF struct rw_buf text = {0};
    rw_scan_compact(value, &text);
    free(test->target_json);
    test->target_json = rw_buf_take(&text);
}

static bool is_amount(struct rw_span value)
{
    return !rw_scan_is_given(value) || (rw_scan_type(value) == '0' && *value.data != '-');
}

static bool is_target(struct rw_span value)
{
    bool has_operation = false;
    struct rw_scan scan = rw_scan_open(value);
    for (struct rw_span key, member; scan.is_object && rw_scan_next(&scan, &key, &member);) {
        struct rw_span name = rw_scan_inside(key);
        if (rw_span_is(name, "operation"))
            has_operation = rw_scan_inside(member).length > 0;
        else if (!(rw_span_is(name, "count") || rw_span_is(name, "gas")) || !is_amount(member))
            return false;
    }
    return has_operation;
}

/* Each of these files is an object from test names to values. */
struct file_kind {
    const char *name;
    void (*take)(struct rw_test *test, struct rw_span value);
    bool (*is_sound)(struct rw_span value); /* If it is NULL, `take` passes over what is not. */
    const char *form;                       /* A message shows this example of a value. */
};
static const struct file_kind counts_file = {.name = "opcode counts", .take = take_counts};
static const struct file_kind targets_file = {
    "target operations", take_target, is_target,
    "{\"operation\": \"SHA256\", \"count\": 12, \"gas\": 172}"};

/* Gives each test the value of the member whose key, with `suffix`, is its name. */
static size_t assign(const struct file_kind *kind, struct rw_test **sorted, size_t count,
                     struct rw_span file, const char *suffix)
{
    size_t assigned = 0;
    struct rw_scan scan = rw_scan_open(file);
    for (struct rw_span key, value; rw_scan_next(&scan, &key, &value);) {
        RW_AUTO_FREE char *stem = rw_scan_string(key);
        RW_AUTO_FREE char *name = rw_format("%s%s", stem, suffix);
        const struct rw_test *wanted = &(struct rw_test){.name = name};
        struct rw_test **found =
            (struct rw_test **)bsearch((const void *)&wanted, (const void *)sorted, count,
                                       sizeof(struct rw_test *), by_test_name);
        if (!found)
            continue;
        kind->take(*found, value);
        assigned++;
    }
    return assigned;
}

static int apply_file(const struct file_kind *kind, struct rw_suite *suite, const char *path,
                      struct rw_error *err)
{
    RW_AUTO_UNMAP struct rw_mapping mapping = {0};
    struct rw_span file;
    if (rw_scan_file(path, &mapping, &file, err) < 0)
        return -1;
    if (rw_scan_type(file) != '{')
        return rw_fail(err, EINVAL, "it is not an object from test names to %s", kind->name);
    struct rw_span key, value;
    for (struct rw_scan scan = rw_scan_open(file); rw_scan_next(&scan, &key, &value);) {
        if (!kind->is_sound || kind->is_sound(value))
            continue;
        RW_AUTO_FREE char *shown = rw_excerpt(key, QUOTED_BYTES);
        return rw_fail(err, EINVAL, "the value of %s is not of the form %s", shown, kind->form);
    }
    RW_AUTO_FREE struct rw_test **sorted =
        (struct rw_test **)rw_alloc(suite->test_count, sizeof(struct rw_test *));
    for (size_t i = 0; i < suite->test_count; i++)
        sorted[i] = &suite->tests[i];
    qsort((void *)sorted, suite->test_count, sizeof(struct rw_test *), by_test_name);
    /* The exact name goes last, and so wins. */
    size_t assigned = assign(kind, sorted, suite->test_count, file, ".txt");
    if (assigned + assign(kind, sorted, suite->test_count, file, "") == 0)
        rw_warn("the %s name none of the selected tests", kind->name);
    return 0;
}

/* By its relative path, else the first file of that base name. */
static int find_below(const char *root, const char *name, char **path, struct rw_error *err)
{
    RW_AUTO_FREE char *clean = rw_path_clean(name);
    RW_AUTO_FREE char *direct = rw_path_join(root, clean);
    if (!rw_path_escapes(clean) && rw_exists(direct)) {
        *path = RW_TAKE(direct);
        return 0;
    }
    RW_AUTO_STRV struct rw_strv files = {0};
    if (rw_walk_files(root, &files, err) < 0)
        return -1;
    for (size_t i = 0; i < files.count; i++)
        if (rw_streq(rw_path_base(files.items[i]), rw_path_base(clean))) {
            *path = rw_strdup(files.items[i]);
            return 0;
        }
    return rw_fail(err, ENOENT, "the archive has no such file");
}

/* `name` is in `archive` if there is one, else below `root` if there is one, else a path or URL. */
static int load(const struct file_kind *kind, struct rw_build *build, const char *name,
                const char *archive, const char *root, struct rw_error *err)
{
    const struct rw_fetcher *fetcher = &build->spec->fetcher;
    RW_AUTO_FREE char *unpacked = rw_path_unique(build->suite->scratch_dir, "opcodes-");
    RW_AUTO_FREE char *path = NULL;
    int result = 0;
    if (rw_has_text(archive)) {
        result = rw_fetch_and_unpack(fetcher, RW_ARGV(archive), unpacked, err);
        root = unpacked;
    }
    if (result == 0)
        result = root ? find_below(root, name, &path, err) : rw_fetch(fetcher, name, &path, err);
    if (result == 0 && apply_file(kind, build->suite, path, err) == 0)
        return 0;
    RW_AUTO_FREE char *shown = rw_url_redact(name, true);
    return rw_wrap(err, "loading the %s %s", kind->name, shown);
}

int rw_opcodes_load(struct rw_build *build, struct rw_error *err)
{
    const struct rw_suite_spec *spec = build->spec;
    if (rw_has_text(build->opcode_file) &&
        load(&counts_file, build, build->opcode_file, build->opcode_archive, build->root, err) < 0)
        return -1;
    if (rw_has_text(spec->opcode_file) &&
        load(&counts_file, build, spec->opcode_file, spec->opcode_archive, NULL, err) < 0)
        return -1;
    if (!rw_has_text(spec->opcode_targets))
        return 0;
    return load(&targets_file, build, spec->opcode_targets, spec->opcode_archive, NULL, err);
}
