/* result.json, from the journal or from the step files. */
#include "results/result_file.h"

#include "core/base/json_scan.h"
#include "results/journal.h"
#include "results/layout.h"
#include "results/step_files.h"
#include "results/walk.h"

#include <math.h>
#include <string.h>

/* ---- from the journal ---- */

static int write_pre_runs(struct rw_journal *journal, struct rw_jw *w, struct rw_error *err)
{
    if (journal->pre_run_count == 0)
        return 0;
    rw_jw_object(w, "pre_run_steps");
    for (size_t i = 0; i < journal->pre_run_count; i++) {
        struct rw_span text;
        if (rw_journal_read(journal, journal->pre_runs[i].lines, &text, err) < 0)
            return -1;
        struct rw_span step = rw_scan_member(rw_scan_member(text, "steps"), "pre_run");
        struct rw_span aggregated = rw_scan_member(step, "aggregated");
        rw_jw_object(w, journal->pre_runs[i].name);
        if (aggregated.data)
            rw_jw_reformat(w, "aggregated", aggregated);
        rw_jw_end_object(w);
    }
    rw_jw_end_object(w);
    return 0;
}

/* The step files of a repeated test are its last sample's, until they get the chosen one's here. */
static int settle_step_files(struct rw_journal *journal, const struct rw_journal_item *test,
                             const char *run_dir, struct rw_error *err)
{
    if (test->count <= 1)
        return 0;
    struct rw_span text;
    if (rw_journal_read(journal, rw_journal_chosen(test), &text, err) < 0)
        return -1;
    RW_AUTO_FREE char *dir = rw_layout_test_dir(run_dir, test->name);
    struct rw_span steps = rw_scan_member(text, "steps");
    for (enum rw_result_step step = 0; step < RW_RESULT_TEST_STEPS; step++) {
        struct rw_span noted = rw_scan_member(steps, rw_result_step_name(step));
        if (!noted.data)
            rw_step_files_remove(dir, step);
        else if (rw_step_files_restore(noted, dir, step, err) < 0)
            return -1;
    }
    return 0;
}

static int write_from_journal(const char *run_dir, struct rw_json_out *out, struct rw_error *err)
{
    RW_AUTO_JOURNAL struct rw_journal journal = {0};
    if (rw_journal_load(&journal, run_dir, err) < 0 || write_pre_runs(&journal, &out->w, err) < 0)
        return -1;
    rw_jw_object(&out->w, "tests");
    for (size_t i = 0; i < journal.test_count; i++) {
        const struct rw_journal_item *test = &journal.tests[i];
        if (settle_step_files(&journal, test, run_dir, err) < 0 ||
            rw_journal_write_test(&journal, test, &out->w, test->name, err) < 0 ||
            rw_json_out_flush(out, err) < 0)
            return -1;
    }
    rw_jw_end_object(&out->w);
    rw_jw_tree(&out->w, "rewind", journal.run);
    return 0;
}

/* ---- from the step files ---- */

struct found {
    const char *run_dir;
    struct found_dir {
        char *name;
        char *path;
        bool has[RW_RESULT_STEPS];
    } * dirs;
    size_t count;
};

static void found_free(struct found *found)
{
    for (size_t i = 0; i < found->count; i++) {
        free(found->dirs[i].name);
        free(found->dirs[i].path);
    }
    free(found->dirs);
}

static int note_dir(void *context, const char *path, const char *relative, bool is_dir,
                    struct rw_error *err)
{
    (void)err;
    struct found *found = context;
    struct found_dir dir = {0};
    bool any = false;
    for (enum rw_result_step step = 0; is_dir && step < RW_RESULT_STEPS; step++) {
        RW_AUTO_FREE char *file = rw_layout_step_file(path, step, RW_AGGREGATED_SUFFIX);
        dir.has[step] = rw_exists(file);
        any = any || dir.has[step];
    }
    if (!any)
        return 0;
    RW_AUTO_FREE char *name_file = rw_path_join(path, RW_TEST_NAME_FILE);
    RW_AUTO_BUF struct rw_buf name = {0};
    bool named = rw_file_read(name_file, &name, NULL) == 0 && name.length > 0;
    if (named && name.data[name.length - 1] == '\n')
        rw_buf_truncate(&name, name.length - 1);
    dir.name = rw_strdup(named ? name.data : relative);
    dir.path = rw_strdup(path);
    *RW_APPEND(found->dirs, found->count) = dir;
    return 0;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct found_dir *)a)->name, ((const struct found_dir *)b)->name);
}

static int find_steps(struct found *found, struct rw_error *err)
{
    if (rw_walk(found->run_dir, note_dir, found, err) < 0)
        return -1;
    if (found->count > 0) {
        qsort(found->dirs, found->count, sizeof *found->dirs, by_name);
        return 0;
    }
    RW_AUTO_FREE char *config = rw_path_join(found->run_dir, RW_CONFIG_FILE);
    if (!rw_exists(config))
        return rw_fail(err, ENOENT, "%s is not a run directory: it has no %s and no step files",
                       found->run_dir, RW_CONFIG_FILE);
    return 0;
}

static int write_found_step(const struct found_dir *dir, enum rw_result_step step, const char *key,
                            struct rw_jw *w, struct rw_error *err)
{
    RW_AUTO_FREE char *path = rw_layout_step_file(dir->path, step, RW_AGGREGATED_SUFFIX);
    RW_AUTO_BUF struct rw_buf text = {0};
    if (rw_file_read(path, &text, err) < 0)
        return -1;
    struct rw_span json = rw_span_skip_bom((struct rw_span){rw_buf_text(&text), text.length});
    if (rw_scan_check(json, err) < 0)
        return rw_wrap(err, "%s", path);
    rw_jw_object(w, key);
    rw_jw_reformat(w, "aggregated", json);
    rw_jw_end_object(w);
    return 0;
}

static bool is_test(const struct found_dir *dir)
{
    return dir->has[RW_RESULT_SETUP] || dir->has[RW_RESULT_TEST] || dir->has[RW_RESULT_CLEANUP];
}

static int write_found_test(const struct found_dir *dir, struct rw_jw *w, const char *key,
                            struct rw_error *err)
{
    rw_jw_object(w, key);
    rw_jw_text(w, "dir", "");
    rw_jw_object(w, "steps");
    for (enum rw_result_step step = 0; step < RW_RESULT_TEST_STEPS; step++)
        if (dir->has[step] && write_found_step(dir, step, rw_result_step_name(step), w, err) < 0)
            return -1;
    rw_jw_end_object(w);
    rw_jw_end_object(w);
    return 0;
}

static int write_from_steps(const char *run_dir, struct rw_json_out *out, struct rw_error *err)
{
    __attribute__((cleanup(found_free))) struct found found = {.run_dir = run_dir};
    if (find_steps(&found, err) < 0)
        return -1;
    size_t pre_runs = 0;
    for (size_t i = 0; i < found.count; i++) {
        const struct found_dir *dir = &found.dirs[i];
        if (!dir->has[RW_RESULT_PRE_RUN])
            continue;
        if (pre_runs++ == 0)
            rw_jw_object(&out->w, "pre_run_steps");
        if (write_found_step(dir, RW_RESULT_PRE_RUN, dir->name, &out->w, err) < 0)
            return -1;
    }
    if (pre_runs > 0)
        rw_jw_end_object(&out->w);
    rw_jw_object(&out->w, "tests");
    for (size_t i = 0; i < found.count; i++) {
        const struct found_dir *dir = &found.dirs[i];
        if (is_test(dir) &&
            (write_found_test(dir, &out->w, dir->name, err) < 0 || rw_json_out_flush(out, err) < 0))
            return -1;
    }
    rw_jw_end_object(&out->w);
    return 0;
}

static bool has_file(const char *run_dir, const char *name)
{
    RW_AUTO_FREE char *path = rw_path_join(run_dir, name);
    return rw_exists(path);
}

/* Users often name the results directory, where one of its runs is meant. */
static int check_run_dir(const char *run_dir, struct rw_error *err)
{
    if (!rw_is_dir(run_dir))
        return rw_fail(err, ENOENT, "%s is not a directory", run_dir);
    if (has_file(run_dir, RW_CONFIG_FILE) || has_file(run_dir, RW_JOURNAL_FILE))
        return 0;
    RW_AUTO_FREE char *runs =
        has_file(run_dir, "runs") ? rw_path_join(run_dir, "runs") : rw_strdup(run_dir);
    RW_AUTO_STRV struct rw_strv names = {0};
    (void)rw_list_dir(runs, &names, NULL);
    for (size_t i = names.count; i-- > 0;) {
        RW_AUTO_FREE char *run = rw_path_join(runs, names.items[i]);
        if (has_file(run, RW_CONFIG_FILE))
            return rw_fail(err, ENOENT, "%s is not a run directory; name one run, such as %s",
                           run_dir, run);
    }
    return 0;
}

int rw_result_file_build(const char *run_dir, struct rw_error *err)
{
    RW_AUTO_FREE char *path = rw_path_join(run_dir, RW_RESULT_FILE);
    RW_AUTO_JSON_OUT struct rw_json_out out = {0};
    if (check_run_dir(run_dir, err) < 0 || rw_json_out_open(&out, path, err) < 0)
        return -1;
    rw_jw_object(&out.w, NULL);
    if ((has_file(run_dir, RW_JOURNAL_FILE) ? write_from_journal(run_dir, &out, err)
                                            : write_from_steps(run_dir, &out, err)) < 0)
        return -1;
    rw_jw_end_object(&out.w);
    return rw_json_out_commit(&out, err);
}

/* ---- reading ---- */

/* Sums of larger numbers would be inexact, or overflow. */
static bool has_too_large(const cJSON *object)
{
    for (const cJSON *value = object ? object->child : NULL; value; value = value->next)
        if (cJSON_IsNumber(value) && fabs(value->valuedouble) > RW_JSON_MAX_EXACT)
            return true;
    return false;
}

/* Read as 0, a count that some other program put in quotes would hide a failure. */
static int check_numbers(const char *name, const cJSON *test, struct rw_error *err)
{
    static const char *const keys[] = {"time_total", "gas_used_total", "gas_used_time_total",
                                       "success", "fail"};
    const cJSON *steps = rw_json_get(test, "steps");
    for (const cJSON *step = steps ? steps->child : NULL; step; step = step->next) {
        const cJSON *sums = rw_json_get(step, "aggregated");
        for (size_t i = 0; i < RW_COUNT(keys); i++) {
            const cJSON *value = rw_json_get(sums, keys[i]);
            if (value && !(cJSON_GetNumberValue(value) >= 0))
                return rw_fail(err, EINVAL, "'%s' of test '%s' is not a number from 0", keys[i],
                               name);
        }
        if (has_too_large(sums) || has_too_large(rw_json_get(sums, "resource_totals")))
            return rw_fail(err, ERANGE, "a figure of test '%s' is above 2^53", name);
    }
    return 0;
}

static int visit_test(const struct rw_test_visitor *visitor, const char *name, struct rw_span text,
                      struct rw_error *err)
{
    RW_AUTO_JSON cJSON *test = NULL;
    if (rw_json_parse(text, &test, err) < 0)
        return -1;
    if (!cJSON_IsObject(test))
        return rw_fail(err, EINVAL, "the entry of test '%s' is not an object", name);
    if (check_numbers(name, test, err) < 0)
        return -1;
    visitor->visit(visitor->context, name, test);
    return 0;
}

static int visit_piece(void *context, const char *section, const char *key, struct rw_span value,
                       struct rw_error *err)
{
    const struct rw_test_visitor *visitor = context;
    if (key && rw_streq(section, "tests"))
        return visit_test(visitor, key, value, err);
    if (key && visitor->rewind && rw_streq(section, "rewind")) {
        cJSON *member = NULL;
        if (rw_json_parse(value, &member, err) < 0)
            return -1;
        rw_json_set(visitor->rewind, key, member);
    }
    return 0;
}

int rw_result_file_read(FILE *stream, const struct rw_test_visitor *visitor, struct rw_error *err)
{
    struct rw_test_visitor context = *visitor;
    return rw_json_read_pieces(stream, visit_piece, &context, err);
}

static int read_journal(const char *run_dir, const struct rw_test_visitor *visitor,
                        struct rw_error *err)
{
    RW_AUTO_JOURNAL struct rw_journal journal = {0};
    if (rw_journal_load(&journal, run_dir, err) < 0)
        return -1;
    for (size_t i = 0; i < journal.test_count; i++) {
        RW_AUTO_JW struct rw_jw w = {.compact = true};
        if (rw_journal_write_test(&journal, &journal.tests[i], &w, NULL, err) < 0 ||
            visit_test(visitor, journal.tests[i].name, rw_span_of(w.text.data), err) < 0)
            return -1;
    }
    for (const cJSON *member = journal.run->child; member && visitor->rewind; member = member->next)
        rw_json_set(visitor->rewind, member->string, cJSON_Duplicate(member, true));
    return 0;
}

static int read_steps(const char *run_dir, const struct rw_test_visitor *visitor,
                      struct rw_error *err)
{
    __attribute__((cleanup(found_free))) struct found found = {.run_dir = run_dir};
    if (find_steps(&found, err) < 0)
        return -1;
    for (size_t i = 0; i < found.count; i++) {
        const struct found_dir *dir = &found.dirs[i];
        RW_AUTO_JW struct rw_jw w = {.compact = true};
        if (is_test(dir) && (write_found_test(dir, &w, NULL, err) < 0 ||
                             visit_test(visitor, dir->name, rw_span_of(w.text.data), err) < 0))
            return -1;
    }
    return 0;
}

int rw_run_read_tests(const char *run_dir, const struct rw_test_visitor *visitor,
                      struct rw_error *err)
{
    if (check_run_dir(run_dir, err) < 0)
        return -1;
    if (!has_file(run_dir, RW_RESULT_FILE))
        return has_file(run_dir, RW_JOURNAL_FILE) ? read_journal(run_dir, visitor, err)
                                                  : read_steps(run_dir, visitor, err);
    RW_AUTO_FREE char *path = rw_path_join(run_dir, RW_RESULT_FILE);
    RW_AUTO_STREAM FILE *stream = NULL;
    if (rw_stream_open(path, &stream, err) < 0)
        return -1;
    if (rw_result_file_read(stream, visitor, err) < 0) {
        rw_error_append(err, " (generate-result-file makes it anew)");
        return rw_wrap(err, "%s", path);
    }
    return 0;
}
