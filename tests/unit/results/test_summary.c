#include "tests/unit/results/fixture.h"

#include "results/render/markup.h"
#include "results/render/summary.h"

static const char *summary_of(const char *run_dir, const char *format)
{
    char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    assert_ok(rw_summary_print(run_dir, format, stream, &err));
    cr_assert_eq(fclose(stream), 0);
    return keep(text);
}

static void play_mixed_run(void)
{
    static const char *const names[] = {"fast", "slow", "middle", "bad", "later", NULL};
    start_run(names);
    play_test("fast", 30000000, 10 * MS);
    play_test("slow", 30000000, 598 * MS);
    play_test("middle", 30000000, 60 * MS);
    assert_ok(rw_results_begin_test(results, "bad", &err));
    struct rw_sample sample = {.verdict = RW_VERDICT_FAILED,
                               .reason = "INVALID: bad \"root\"\nlast log line",
                               .full_reset = "the head was wrong"};
    assert_ok(rw_results_finish_test(results, &sample, &err));
}

Test(summary, puts_the_headline_and_failures_before_the_table)
{
    play_mixed_run();
    info.status = "cancelled";
    info.termination_reason = "run was cancelled";
    end_run();
    const char *text = summary_of(run_path(""), "text");
    cr_assert_str_eq(
        strchr(text, '\n') + 1,
        "5 tests: 3 ok, 1 failed, 1 not run\n"
        "MGas/s over the payloads' time: median 500.00, min 50.17, max 3000.00 (3 tests)\n"
        "Strategy: rpc-debug-setHead; client caches: warm; 1 full reset\n"
        "Status: cancelled (run was cancelled)\n\n"
        "Failures:\n  failed  bad\n      INVALID: bad \"root\"\n      last log line\n\n"
        "1 test did not run: run was cancelled\n\n"
        "Full resets:\n  before  bad\n      the head was wrong\n\n"
        "test              gas       time     MGas/s  step MGas/s  verdict\n"
        "bad                 -          -          -            -  failed\n"
        "slow       30,000,000   598.0 ms      50.17        50.00  ok\n"
        "middle     30,000,000    60.0 ms     500.00       483.87  ok\n"
        "fast       30,000,000    10.0 ms    3000.00      2500.00  ok\n"
        "later               -          -          -            -  not_run\n",
        "%s", text);
}

Test(summary, reads_a_killed_run_from_its_journal)
{
    play_mixed_run();
    const char *file = scratch_write("summary.json", summary_of(run_path(""), "json"));
    assert_json(file, "{\"total\":5,\"ok\":3,\"failed\":1,\"cached\":0,\"not_run\":1}", "counts");
    assert_json(file, "\"unfinished\"", "status");
    assert_json(file, "500", "mgas_per_s", "median");
    assert_json(file, "1", "full_resets");
    cr_assert(!rw_exists(run_path("result.json")));
}

Test(summary, gives_csv_without_figures_for_a_failure)
{
    play_mixed_run();
    assert_has(summary_of(run_path(""), "csv"),
               "verdict,reason,sample_count,mgas_per_s_low,mgas_per_s_high,"
               "blocks,caches,samples_not_at_rest,samples_disturbed\n"
               "bad,,,,,failed,\"INVALID: bad \"\"root\"\"\nlast log line\",0,,,,,,\n"
               "slow,30000000,598000000,50.167224,50.000000,ok,,1,,,,,,\n");
}

Test(summary, reads_a_run_of_benchmarkoors)
{
    scratch_write(
        "run/config.json",
        "{\"instance\":{\"client\":\"besu\",\"rollback_strategy\":\"container-recreate\"},"
        "\"test_counts\":{\"total\":3},\"status\":\"cancelled\"}");
    scratch_write(
        "run/result.json",
        "\xef\xbb\xbf{\"tests\": {\r\n"
        "\"a, \\\"b\\\" }\": {\"steps\": {\"test\": {\"aggregated\": {\"time_total\": 2000,"
        "\"gas_used_total\": 100, \"gas_used_time_total\": 1000}}}},\r\n"
        "\"c\": {\"steps\": {\"setup\": {\"aggregated\": {\"fail\": 1, \"success\": 1}},"
        "\"test\": {\"aggregated\": {\"gas_used_total\": 7, \"gas_used_time_total\": 1}}}}}}");
    const char *text = summary_of(scratch_path("run"), "text");
    assert_has(text, "3 tests: 1 ok, 1 failed, 1 not run");
    assert_has(text, "median 100.00, min 100.00, max 100.00 (1 test)");
    assert_has(text, "container-recreate; client caches: cold");
    assert_has(text, "1 of 2 calls failed in the setup step");
    assert_has(text, "a, \"b\" }");
}

Test(summary, explains_what_it_cannot_read)
{
    play_mixed_run();
    assert_fails_with(rw_summary_print(scratch_path("none"), "text", stdout, &err),
                      "not a directory");
    const char *const damaged[] = {
        "",
        "[]",
        "{\"tests\":{\"a\":{}",
        "{\"tests\":{\"a\":{x}}}",
        "{\"tests\":{\"a\":1}}",
        "{\"tests\":{}}}",
        "{\"tests\":{\"a\":{\"steps\":{\"test\":{\"aggregated\":{\"fail\":\"1\"}}}}}}"};
    for (size_t i = 0; i < RW_COUNT(damaged); i++) {
        scratch_write("cut/result.json", damaged[i]);
        assert_fails_with(rw_summary_print(scratch_path("cut"), "text", stdout, &err),
                          "result.json: ");
    }
}

Test(summary, keeps_markdown_below_a_mebibyte_and_closes_the_fold)
{
    enum { TESTS = 8000 };
    RW_AUTO_BUF struct rw_buf json = {0};
    for (int i = 0; i < TESTS; i++)
        rw_buf_printf(&json, "%s\"%0200d\":{\"rewind\":{\"verdict\":\"%s\",\"reason\":\"why\"}}",
                      i ? "," : "{\"tests\":{", i, i % 2 ? "ok" : "failed");
    rw_buf_add_text(&json, "}}");
    scratch_write("run/result.json", json.data);
    const char *text = summary_of(scratch_path("run"), "markdown");
    cr_assert(strlen(text) < 1 << 20 && strlen(text) > 900000);
    cr_assert(strstr(text, "### Failures") < strstr(text, "<details>"));
    cr_assert(rw_ends_with(text, "prints them all.*\n\n</details>\n"));
}

static const char *escaped(void (*escape)(struct rw_buf *, const char *), const char *text)
{
    struct rw_buf out = {0};
    escape(&out, text);
    return keep(rw_buf_take(&out));
}

Test(markup, keeps_names_literal)
{
    cr_assert_str_eq(escaped(rw_markdown_code, "t.py::a_b[*x*]"), "`t.py::a_b[*x*]`");
    cr_assert_str_eq(escaped(rw_markdown_code, "a|`</details>\n"),
                     "<code>a&#124;&#96;&#60;/details&#62;&#92;x0a</code>");
    cr_assert_str_eq(escaped(rw_markdown_text, "t.py::a__b[x]"), "t.py::a__b[x]");
    cr_assert_str_eq(escaped(rw_markdown_text, "_a_ [l](u)"), "&#95;a&#95; &#91;l&#93;(u)");
    cr_assert_str_eq(escaped(rw_csv_text, "=1+1"), "'=1+1");
    RW_AUTO_BUF struct rw_buf out = {0};
    cr_assert_eq(rw_terminal_text(&out, "\xc3\xa9\033[2J\xc2\x9b"), 12);
    cr_assert_str_eq(out.data, "\xc3\xa9\\x1b[2J\\x9b");
}
