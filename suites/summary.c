/* summary.json describes a suite as its files are, since all runs of one hash share those. */
#include "suites/suite.h"

#include "core/base/strv.h"
#include "core/json/scan.h"
#include "suites/step.h"

static void write_pre_run_steps(const struct rw_suite *suite, uint64_t max_bytes, struct rw_jw *w)
{
    rw_jw_array(w, "pre_run_steps");
    for (size_t i = 0; i < suite->pre_run_count; i++) {
        const struct rw_step_file *step = &suite->pre_run_steps[i];
        rw_jw_object(w, NULL);
        rw_jw_text(w, "og_path", step->shown_path);
        if (step->size_bytes)
            rw_jw_uint(w, "size_bytes", step->size_bytes);
        if (max_bytes && step->size_bytes > max_bytes)
            rw_jw_bool(w, "omitted", true);
        rw_jw_end_object(w);
    }
    rw_jw_end_array(w);
}

static void write_eest(const struct rw_test *test, struct rw_jw *w)
{
    rw_jw_object(w, "eest");
    rw_jw_reformat(w, "info", rw_span_of(test->eest_info_json));
    RW_AUTO_STRV struct rw_strv reasons = {0};
    for (size_t i = 0; i < test->rejection_count; i++) {
        const char *reason = test->rejections[i].validation_error;
        if (reason && !rw_list_has(rw_strv_view(&reasons), reason))
            rw_strv_add(&reasons, reason);
    }
    rw_strv_sort(&reasons);
    if (reasons.count)
        rw_jw_strings(w, "expected_rejections", rw_strv_view(&reasons));
    rw_jw_end_object(w);
}

/* Appends each payload's number of transactions to an array, which stays empty text if the step
 * has no payload. */
static int count_transactions(const char *path, struct rw_buf *array, struct rw_error *err)
{
    RW_AUTO_STEP struct rw_step_reader reader = {0};
    if (rw_step_open(&reader, path, err) < 0)
        return -1;
    struct rw_span line;
    int more;
    while ((more = rw_step_next(&reader, &line, err)) > 0) {
        RW_AUTO_FREE char *method = rw_scan_string(rw_scan_member(line, "method"));
        if (!method || !rw_starts_with(method, "engine_newPayload"))
            continue;
        struct rw_span payload = rw_scan_item(rw_scan_member(line, "params"), 0);
        struct rw_scan scan = rw_scan_open(rw_scan_member(payload, "transactions"));
        size_t count = 0;
        for (struct rw_span item; rw_scan_next(&scan, NULL, &item);)
            count++;
        rw_buf_printf(array, "%c%zu", array->length ? ',' : '[', count);
    }
    if (array->length)
        rw_buf_add_char(array, ']');
    return more;
}

static int write_tx_counts(const struct rw_test *test, struct rw_jw *w, struct rw_error *err)
{
    bool started = false;
    for (int stage = 0; stage < RW_STAGE_COUNT; stage++) {
        RW_AUTO_BUF struct rw_buf array = {0};
        const struct rw_step_file *step = &test->steps[stage];
        if (step->original_path &&
            count_transactions(step->unsplit_path ? step->unsplit_path : step->path, &array, err) <
                0)
            return -1;
        if (!array.length)
            continue;
        if (!started)
            rw_jw_object(w, "tx_counts");
        started = true;
        rw_jw_reformat(w, rw_stage_names[stage], rw_span_of(array.data));
    }
    if (started)
        rw_jw_end_object(w);
    return 0;
}

static int write_test(const struct rw_test *test, struct rw_jw *w, struct rw_error *err)
{
    rw_jw_object(w, NULL);
    rw_jw_text(w, "name", test->name);
    if (test->group)
        rw_jw_text(w, "genesis", test->group->hash);
    for (int stage = 0; stage < RW_STAGE_COUNT; stage++) {
        if (!test->steps[stage].original_path)
            continue;
        rw_jw_object(w, rw_stage_names[stage]);
        rw_jw_text(w, "og_path", test->steps[stage].shown_path);
        rw_jw_end_object(w);
    }
    if (test->eest_info_json)
        write_eest(test, w);
    if (test->opcode_count_json)
        rw_jw_reformat(w, "opcode_count", rw_span_of(test->opcode_count_json));
    if (write_tx_counts(test, w, err) < 0)
        return -1;
    if (test->target_json) {
        rw_jw_object(w, "rewind");
        rw_jw_reformat(w, "target", rw_span_of(test->target_json));
        rw_jw_end_object(w);
    }
    rw_jw_end_object(w);
    return 0;
}

int rw_suite_summary(const struct rw_suite *suite, struct rw_pairs labels,
                     uint64_t max_pre_run_bytes, struct rw_jw *w, struct rw_error *err)
{
    rw_jw_object(w, NULL);
    rw_jw_text(w, "hash", suite->hash);
    rw_jw_tree(w, "source", suite->source);
    rw_jw_text_if(w, "filter", suite->filter);
    if (labels.count) {
        rw_jw_object(w, "metadata");
        rw_jw_object(w, "labels");
        for (size_t i = 0; i < labels.count; i++)
            rw_jw_text(w, labels.items[i].key, labels.items[i].value);
        rw_jw_end_object(w);
        rw_jw_end_object(w);
    }
    if (suite->pre_run_count)
        write_pre_run_steps(suite, max_pre_run_bytes, w);
    rw_jw_array(w, "tests");
    for (size_t i = 0; i < suite->test_count; i++)
        if (write_test(&suite->tests[i], w, err) < 0)
            return -1;
    rw_jw_end_array(w);
    if (suite->eest_meta_dir)
        rw_jw_bool(w, "eest_metadata", true);
    rw_jw_end_object(w);
    return 0;
}
