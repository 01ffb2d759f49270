/* result.json, from the journal or from the step files. */
#include "results/read/result_file.h"

#include "core/json/scan.h"
#include "results/model/layout.h"
#include "results/read/journal.h"
#include "results/read/step_tree.h"
#include "results/write/step_files.h"

#include <math.h>

/* ---- making ---- */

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
    RW_AUTO_BUF struct rw_buf bytes = {0};
    struct rw_span hex = rw_scan_inside(rw_scan_member(text, "name_hex"));
    bool has_bytes = hex.length > 0 && rw_hex_decode(hex, &bytes);
    RW_AUTO_FREE char *dir =
        rw_layout_test_dir(run_dir, has_bytes ? rw_buf_text(&bytes) : test->name);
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
    rw_journal_warn(&journal);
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

static int check_run_dir(const char *run_dir, struct rw_error *err)
{
    return rw_is_dir(run_dir) ? 0 : rw_fail(err, ENOENT, "%s is not a directory", run_dir);
}

enum rw_status rw_result_file_build(const char *run_dir, struct rw_error *err)
{
    RW_AUTO_FREE char *path = rw_path_join(run_dir, RW_RESULT_FILE);
    RW_AUTO_JSON_OUT struct rw_json_out out = {0};
    if (check_run_dir(run_dir, err) < 0)
        return RW_REFUSED;
    if (rw_new_file_open(&out.file, path, err) < 0)
        return RW_FAILED;
    rw_jw_object(&out.w, NULL);
    enum rw_status status = rw_exists_in(run_dir, RW_JOURNAL_FILE)
                                ? (enum rw_status)write_from_journal(run_dir, &out, err)
                                : rw_step_tree_write(run_dir, &out, err);
    if (status < 0)
        return status;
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

static int visit_test(const void *context, const char *name, struct rw_span text,
                      struct rw_error *err)
{
    const struct rw_test_visitor *visitor = context;
    RW_AUTO_JSON cJSON *test = NULL;
    if (rw_json_parse(text, &test, err) < 0)
        return -1;
    if (!cJSON_IsObject(test))
        return rw_fail(err, EINVAL, "the entry of test '%s' is not an object", name);
    if (check_numbers(name, test, err) < 0)
        return -1;
    if (visitor->visit)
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

static int read_journal(const char *run_dir, const struct rw_test_visitor *visitor,
                        struct rw_error *err)
{
    RW_AUTO_JOURNAL struct rw_journal journal = {0};
    if (rw_journal_load(&journal, run_dir, err) < 0)
        return -1;
    rw_journal_warn(&journal);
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

int rw_run_read_tests(const char *run_dir, const struct rw_test_visitor *visitor,
                      struct rw_error *err)
{
    if (check_run_dir(run_dir, err) < 0)
        return -1;
    if (!rw_exists_in(run_dir, RW_RESULT_FILE))
        return rw_exists_in(run_dir, RW_JOURNAL_FILE)
                   ? read_journal(run_dir, visitor, err)
                   : rw_step_tree_read(run_dir, visit_test, visitor, err);
    RW_AUTO_FREE char *path = rw_path_join(run_dir, RW_RESULT_FILE);
    RW_AUTO_UNMAP struct rw_mapping file = {0};
    struct rw_test_visitor context = *visitor;
    if (rw_map_file(path, &file, err) < 0)
        return -1;
    if (rw_json_read_pieces(&file, visit_piece, &context, err) < 0) {
        rw_error_append(err, " (generate-result-file makes it anew)");
        return rw_wrap(err, "%s", path);
    }
    return 0;
}
