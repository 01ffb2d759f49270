/* The input is a run's files: rewind.jsonl, result.json and config.json. */
#include "results/compare/compare.h"
#include "results/model/layout.h"
#include "results/model/manifest.h"
#include "results/publish/catalog.h"
#include "results/render/overview.h"
#include "results/render/summary.h"
#include "results/report/data.h"
#include "results/write/suite_dir.h"
#include "tests/fuzz/target.h"

#define RUN "results/runs/1"

static int add_piece(void *pieces, const char *section, const char *key, struct rw_span value,
                     struct rw_error *err)
{
    (void)err;
    rw_jw_text(pieces, section, key);
    rw_jw_reformat(pieces, NULL, value);
    return 0;
}

/* Read in pieces, a file is taken or refused just as it is when read whole. */
static void check_pieces(const char *path, struct rw_span text)
{
    RW_AUTO_UNMAP struct rw_mapping file = {0};
    RW_AUTO_JW struct rw_jw streamed = {.compact = true};
    struct rw_error err = {0};
    expect(rw_map_file(path, &file, NULL) == 0);
    bool taken = succeeded(rw_json_read_pieces(&file, add_piece, &streamed, &err), &err);
    text = rw_span_skip_bom(text);
    bool is_valid = rw_scan_check(text, &err) == 0;
    if (!is_valid && err.code == E2BIG)
        return;
    expect(taken == (is_valid && rw_scan_type(text) == '{'));

    RW_AUTO_JW struct rw_jw whole = {.compact = true};
    struct rw_scan top = rw_scan_open(text);
    for (struct rw_span name, container; taken && rw_scan_next(&top, &name, &container);) {
        RW_AUTO_FREE char *section = rw_scan_string(name);
        struct rw_scan scan = rw_scan_open(container);
        for (struct rw_span key, value; rw_scan_next(&scan, &key, &value);) {
            RW_AUTO_FREE char *member = rw_scan_string(key);
            add_piece(&whole, section, member, value, NULL);
        }
    }
    expect(!taken || same_bytes(span_of_buf(&streamed.text), span_of_buf(&whole.text)));
}

/* NULL if the run cannot be read. */
static char *summary(const char *format)
{
    RW_AUTO_FREE char *text = NULL;
    size_t length = 0;
    struct rw_error err = {0};
    FILE *out = open_memstream(&text, &length);
    bool ok = succeeded(rw_summary_print(RUN, format, out, &err), &err);
    expect(fclose(out) == 0);
    return ok ? RW_TAKE(text) : NULL;
}

/* Only a test that is `ok` has a figure, and a run is no slower or faster than itself. */
static void check_figures(void)
{
    RW_AUTO_RUN_COMPARISON struct rw_run_comparison c = {0};
    expect(rw_run_comparison_load(&c, RUN, RUN, NULL) == 0);
    for (const struct rw_row *row = c.a.rows; row && row < c.a.rows + c.a.count; row++)
        expect(row->verdict == RW_VERDICT_OK ? rw_row_rate(row) >= 0 : !rw_row_has_rate(row));
    expect(c.count == c.a.count);
    if (c.standings[RW_ONLY_IN_A] > 0) /* two entries have one name */
        return;
    for (const struct rw_compared *test = c.tests; test < c.tests + c.count; test++)
        expect(test->standing != RW_COMPARED ||
               (test->ratio.value == 1 && test->ratio.change == RW_CHANGE_CANNOT_TELL));
}

/* No text of the files ends a script element of the page, or reaches a terminal as a command. */
static void check_pages(void)
{
    RW_AUTO_FREE char *text = summary("text");
    expect(text && !strchr(text, '\033'));
    free(summary("markdown"));
    free(summary("csv"));
    struct rw_error err = {0};
    RW_AUTO_BUF struct rw_buf overview = {0};
    succeeded(rw_overview_markdown(RUN, &overview, &err), &err);

    struct rw_report_runs runs = {0};
    RW_AUTO_JSON_OUT struct rw_json_out page = {0};
    expect(rw_report_runs_find(&runs, RUN, 1, NULL, RW_BY_TIME, NULL) == 0);
    expect(rw_report_write_data(&runs, &page, NULL) == 0);
    rw_report_runs_free(&runs);
    for (const char *at = page.w.text.data; (at = strchr(at, '<')); at++)
        expect(rw_starts_with(at, "<script type=\"application/json\"") ||
               rw_starts_with(at, "</script>\n"));
}

static void check_result_file(struct rw_span text)
{
    put_file(RUN "/" RW_RESULT_FILE, text);
    check_pieces(RUN "/" RW_RESULT_FILE, text);
    RW_AUTO_FREE char *json = summary("json");
    if (json) {
        expect(is_json(rw_span_of(json)));
        check_figures();
        check_pages();
    }
    /* A damaged run hides no other. */
    RW_AUTO_STORE struct rw_store store = {.dir = "results"};
    expect(rw_catalog_write_index(&store, NULL) == 0);
    expect(is_json_file("results/runs/" RW_INDEX_FILE));
    struct rw_error err = {0};
    succeeded(rw_catalog_write_stats(&store, &err), &err);
}

/* What an earlier run left in the suite's directory never stops this one. */
static void check_as_suite_summary(struct rw_span text)
{
    static const char fresh[] = "{\"tests\":[{\"name\":\"a\",\"opcode_count\":{\"ADD\":1}}]}";
    RW_AUTO_SUITE_DIR struct rw_suite_dir *dir = NULL;
    put_file("results/suites/1/" RW_SUITE_SUMMARY_FILE, text);
    expect(rw_suite_dir_open("results", "1", &dir, NULL) == 0);
    expect(rw_suite_dir_finish(dir, rw_span_of(fresh), NULL) == 0);
    expect(is_json_file("results/suites/1/" RW_SUITE_SUMMARY_FILE));
}

/* A killed run reads the same as the result.json that is made of it. */
static void check_journal(struct rw_span text)
{
    put_file(RUN "/" RW_JOURNAL_FILE, text);
    RW_AUTO_FREE char *killed = summary("json");
    struct rw_error err = {0};
    if (!succeeded(rw_result_file_build(RUN, &err), &err))
        return;
    expect(is_json_file(RUN "/" RW_RESULT_FILE));
    RW_AUTO_FREE char *finished = summary("json");
    RW_AUTO_STRV struct rw_strv beside = {0};
    expect(rw_list_dir("results/runs", &beside, NULL) == 0 && beside.count == 1);
    /* Bytes that are not UTF-8 are replaced on the way, which may reorder the names. */
    if (killed && !strstr(killed, "\\ufffd"))
        expect(rw_streq(killed, finished));
}

/* Whatever two config.json files hold, their differences are told in text that is safe to print. */
static void check_manifests(struct rw_span a_text, struct rw_span b_text)
{
    RW_AUTO_JSON cJSON *a = NULL;
    RW_AUTO_JSON cJSON *b = NULL;
    if (rw_json_parse(a_text, &a, NULL) < 0 || rw_json_parse(b_text, &b, NULL) < 0)
        return;
    struct rw_manifest sides[] = {rw_manifest_of_config(a), rw_manifest_of_config(b)};
    sides[0].name = sides[1].name = "a run";
    for (enum rw_manifest_use use = 0; use < RW_MANIFEST_USES; use++) {
        RW_AUTO_STRV struct rw_strv warnings = {0};
        struct rw_error err = {0};
        expect(succeeded(rw_manifest_check(use, sides[0], sides[1], &warnings, &err), &err) ||
               use != RW_TO_COMPARE);
        for (size_t i = 0; i < warnings.count; i++)
            expect(!strchr(warnings.items[i], '\033'));
    }
}

void fuzz_results(struct rw_span input)
{
    empty_dir("results");
    struct rw_span journal = next_part(&input);
    struct rw_span result = next_part(&input);
    put_file(RUN "/" RW_CONFIG_FILE, input);
    check_journal(journal);
    if (!result.data)
        return;
    check_manifests(result, input);
    check_result_file(result);
    check_as_suite_summary(result);
}
