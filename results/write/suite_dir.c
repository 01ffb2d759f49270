/* Fills a suite directory, keeping what earlier runs put there. */
#include "results/write/suite_dir.h"

#include "core/base/cancel.h"
#include "core/base/walk.h"
#include "core/json/scan.h"
#include "results/model/layout.h"
#include "results/read/json_file.h"

#include <fcntl.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#define COPY_CHUNK_BYTES ((size_t)64 << 20)

struct rw_suite_dir {
    char *path;
};

int rw_suite_dir_open(const char *results_dir, const char *hash, struct rw_suite_dir **dir,
                      struct rw_error *err)
{
    if (!rw_layout_is_suite_hash(hash))
        return rw_fail(err, EINVAL, "'%s' is not a suite hash", hash);
    /* `results_owner` may have had these folders, so no link in them is followed. */
    RW_AUTO_FREE char *suites = rw_format("%s/suites", results_dir);
    RW_AUTO_FREE char *path = rw_path_join(suites, hash);
    if (rw_make_dirs(suites, err) < 0 || rw_make_dirs_below(suites, path, err) < 0)
        return -1;
    *dir = rw_alloc(1, sizeof **dir);
    (*dir)->path = RW_TAKE(path);
    return 0;
}

void rw_suite_dir_free(struct rw_suite_dir *dir)
{
    if (dir)
        free(dir->path);
    free(dir);
}

/* A copy of another size is one that benchmarkoor left unfinished. */
static int copy_unless_there(const struct rw_suite_dir *dir, const char *from, const char *to,
                             struct rw_error *err)
{
    RW_AUTO_CLOSE int in = open(from, O_RDONLY | O_CLOEXEC);
    struct stat source;
    struct stat target;
    if (in < 0 || fstat(in, &source) < 0)
        return rw_fail_errno(err, "open %s", from);
    if (stat(to, &target) == 0 && target.st_size == source.st_size)
        return 0;
    RW_AUTO_FREE char *parent = rw_path_dir(to);
    RW_AUTO_NEW_FILE struct rw_new_file out = {0};
    if (rw_make_dirs_below(dir->path, parent, err) < 0 || rw_new_file_open(&out, to, err) < 0)
        return -1;
    for (off_t left = source.st_size; left > 0;) {
        if (rw_cancel_check(err) < 0)
            return -1;
        /* The first shares the blocks where the file system can; the second crosses file systems.
         */
        ssize_t copied = copy_file_range(in, NULL, out.fd, NULL, COPY_CHUNK_BYTES, 0);
        if (copied <= 0)
            copied = sendfile(out.fd, in, NULL, COPY_CHUNK_BYTES);
        if (copied == 0)
            return rw_fail(err, EIO, "%s shrank while it was copied", from);
        if (copied < 0 && errno != EINTR)
            return rw_fail_errno(err, "copy %s to %s", from, to);
        left -= RW_MAX(copied, 0);
    }
    return rw_new_file_commit(&out, err);
}

int rw_suite_dir_add_step(struct rw_suite_dir *dir, const char *name, enum rw_result_step step,
                          const char *path, struct rw_error *err)
{
    RW_AUTO_FREE char *test_dir = rw_layout_test_dir(dir->path, name);
    RW_AUTO_FREE char *target = rw_layout_step_file(test_dir, step, RW_REQUEST_SUFFIX);
    return copy_unless_there(dir, path, target, err);
}

static int copy_meta_file(void *context, const char *path, const char *relative, bool is_dir,
                          struct rw_error *err)
{
    const struct rw_suite_dir *dir = context;
    RW_AUTO_FREE char *target = rw_format("%s/" RW_EEST_META_DIR "/%s", dir->path, relative);
    return is_dir ? 0 : copy_unless_there(dir, path, target, err);
}

int rw_suite_dir_add_eest_meta(struct rw_suite_dir *dir, const char *path, struct rw_error *err)
{
    return rw_walk(path, copy_meta_file, dir, err);
}

/* ---- summary.json ---- */

/* These members of a test do not depend on its files, so a later run may bring others. */
static const char *const refreshed[] = {"opcode_count", "rewind", NULL};

struct opcodes {
    char *name;
    struct rw_span test;
};

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct opcodes *)a)->name, ((const struct opcodes *)b)->name);
}

static struct opcodes *index_opcodes(struct rw_span tests, size_t *count)
{
    struct opcodes *index = NULL;
    struct rw_span test;
    for (struct rw_scan scan = rw_scan_open(tests); rw_scan_next(&scan, NULL, &test);) {
        char *name = rw_scan_string(rw_scan_member(test, "name"));
        if (name)
            *RW_APPEND(index, *count) = (struct opcodes){name, test};
    }
    rw_sort(index, *count, sizeof *index, by_name);
    return index;
}

static void write_test(struct rw_span test, const struct opcodes *fresh, struct rw_jw *w)
{
    if (!fresh || rw_scan_type(test) != '{') {
        rw_jw_reformat(w, NULL, test);
        return;
    }
    rw_jw_object(w, NULL);
    struct rw_span key;
    struct rw_span value;
    for (struct rw_scan scan = rw_scan_open(test); rw_scan_next(&scan, &key, &value);) {
        RW_AUTO_FREE char *name = rw_scan_string(key);
        struct rw_span newer = rw_scan_member(fresh->test, name);
        rw_jw_reformat(w, name, newer.data && rw_list_has(refreshed, name) ? newer : value);
    }
    for (const char *const *name = refreshed; *name; name++) {
        struct rw_span newer = rw_scan_member(fresh->test, *name);
        if (newer.data && !rw_scan_member(test, *name).data)
            rw_jw_reformat(w, *name, newer);
    }
    rw_jw_end_object(w);
}

/* `newer`, if not missing, is a list whose opcode counts and targets beat those of `tests`. */
static int write_tests(struct rw_span tests, struct rw_span newer, struct rw_json_out *out,
                       struct rw_error *err)
{
    size_t count = 0;
    RW_AUTO_FREE struct opcodes *index = index_opcodes(newer, &count);
    int result = 0;
    rw_jw_array(&out->w, "tests");
    struct rw_span test;
    for (struct rw_scan scan = rw_scan_open(tests);
         result == 0 && rw_scan_next(&scan, NULL, &test);) {
        RW_AUTO_FREE char *name = index ? rw_scan_string(rw_scan_member(test, "name")) : NULL;
        struct opcodes wanted = {.name = name};
        write_test(test, name ? bsearch(&wanted, index, count, sizeof wanted, by_name) : NULL,
                   &out->w);
        result = rw_json_out_flush(out, err);
    }
    rw_jw_end_array(&out->w);
    for (size_t i = 0; i < count; i++)
        free(index[i].name);
    return result;
}

/* The hash covers no names, so the lists that earlier runs were shown with stay. */
int rw_suite_dir_finish(struct rw_suite_dir *dir, struct rw_span summary, struct rw_error *err)
{
    if (rw_scan_check(summary, err) < 0)
        return rw_wrap(err, "the suite's summary");
    RW_AUTO_FREE char *path = rw_path_join(dir->path, RW_SUITE_SUMMARY_FILE);
    RW_AUTO_BUF struct rw_buf old_text = {0};
    (void)rw_file_read(path, &old_text, NULL);
    struct rw_span old = {rw_buf_text(&old_text), old_text.length};
    if (rw_scan_check(old, NULL) < 0)
        old = (struct rw_span){0};

    RW_AUTO_JSON_OUT struct rw_json_out out = {0};
    if (rw_new_file_open(&out.file, path, err) < 0)
        return -1;
    rw_jw_object(&out.w, NULL);
    struct rw_span key;
    struct rw_span value;
    for (struct rw_scan scan = rw_scan_open(summary); rw_scan_next(&scan, &key, &value);) {
        RW_AUTO_FREE char *name = rw_scan_string(key);
        bool is_tests = rw_streq(name, "tests") && rw_scan_type(value) == '[';
        bool stays = is_tests || rw_streq(name, "pre_run_steps");
        struct rw_span kept = stays ? rw_scan_member(old, name) : (struct rw_span){0};
        bool keep = rw_scan_type(kept) == '[';
        if (!is_tests)
            rw_jw_reformat(&out.w, name, keep ? kept : value);
        else if (write_tests(keep ? kept : value, keep ? value : (struct rw_span){0}, &out, err) <
                 0)
            return -1;
    }
    rw_jw_end_object(&out.w);
    return rw_json_out_commit(&out, err);
}
