#include "tests/unit/results/fixture.h"

#include "core/json/scan.h"
#include "results/model/layout.h"
#include "results/read/result_file.h"

#include <unistd.h>

#define RESULT run_path("result.json")

static const char *const one[] = {"a", NULL};
static const char *const three[] = {"c", "a", "b", NULL};

static void begin(const char *name, enum rw_result_step step)
{
    assert_ok(rw_results_begin_test(results, name, &err));
    rw_results_begin_step(results, step);
}

Test(writer, writes_the_step_files_in_benchmarkoors_form)
{
    start_run(one);
    play_test("a", 30000000, 60 * MS);
    end_run();
    assert_json(RESULT,
                "{\"time_total\":62000000,\"gas_used_total\":30000000,"
                "\"gas_used_time_total\":60000000,\"success\":2,\"fail\":0,\"msg_count\":2,"
                "\"method_stats\":{\"times\":{"
                "\"engine_forkchoiceUpdatedV3\":{\"count\":1,\"last\":2000000},"
                "\"engine_newPayloadV4\":{\"count\":1,\"last\":60000000}},"
                "\"mgas_s\":{\"engine_newPayloadV4\":{\"count\":1,\"last\":500}}}}",
                "tests", "a", "steps", "test", "aggregated");
    assert_json(run_path("a/test.result-aggregated.json"),
                json_at(RESULT, RW_ARGV("tests", "a", "steps", "test", "aggregated")), NULL);
    assert_json(run_path("a/test.result-details.json"),
                "{\"duration_ns\":[60000000,2000000],\"status\":[0,0],\"mgas_s\":{\"0\":500},"
                "\"gas_used\":{\"0\":30000000}}",
                NULL);
    cr_assert_str_eq(scratch_read(run_path("a/test.response")), "{\"id\":1}\n{\"id\":2}\n");
    assert_json(RESULT,
                "{\"verdict\":\"ok\",\"samples\":[{\"gas\":30000000,\"time_ns\":60000000,"
                "\"step_time_ns\":62000000,\"reset_ns\":7}]}",
                "tests", "a", "rewind");
    assert_json(RESULT, "\"rpc-debug-setHead\"", "rewind", "strategy");
}

Test(writer, computes_statistics_without_interpolation_and_skips_empty_blocks)
{
    start_run(one);
    begin("a", RW_RESULT_TEST);
    add_block(1000, 21);
    add_block(0, 10);
    finish_test(RW_VERDICT_OK, NULL);
    const char *file = run_path("a/test.result-aggregated.json");
    assert_json(file,
                "{\"count\":2,\"min\":10,\"max\":21,\"p50\":21,\"p95\":21,\"p99\":21,\"mean\":15,"
                "\"last\":10}",
                "method_stats", "times", "engine_newPayloadV4");
    assert_json(file, "21", "gas_used_time_total");
    assert_json(run_path("a/test.result-details.json"), "{\"0\":1000,\"2\":0}", "gas_used");
}

Test(writer, leaves_unknown_resources_out)
{
    start_run(one);
    begin("a", RW_RESULT_TEST);
    for (int64_t i = 1; i <= 2; i++) {
        struct rw_call call = {.method = "m", .duration_ns = 1, .ok = true};
        rw_resources_set(&call.resources, RW_RESOURCE_CPU_USEC, i == 1 ? 30 : -4);
        rw_resources_set(&call.resources, RW_RESOURCE_MEMORY_DELTA_BYTES, -i);
        rw_resources_set(&call.resources, RW_RESOURCE_MEMORY_BYTES, 100 - i);
        add_call(call);
    }
    finish_test(RW_VERDICT_OK, NULL);
    assert_json(run_path("a/test.result-aggregated.json"),
                "{\"cpu_usec\":30,\"memory_delta_bytes\":-3,\"memory_bytes\":98}",
                "resource_totals");
    assert_json(run_path("a/test.result-details.json"),
                "{\"memory_delta_bytes\":-2,\"memory_abs_bytes\":98,\"cpu_delta_usec\":0}",
                "resources", "1");
    assert_lacks(scratch_read(run_path("a/test.result-aggregated.json")), "disk_");
}

Test(writer, counts_a_correct_rejection_without_gas)
{
    start_run(one);
    begin("a", RW_RESULT_TEST);
    add_call((struct rw_call){.method = "engine_newPayloadV4",
                              .duration_ns = 9,
                              .ok = true,
                              .must_be_rejected = true,
                              .gas = 5});
    finish_test(RW_VERDICT_OK, NULL);
    assert_has(json_at(run_path("a/test.result-aggregated.json"), RW_ARGV(NULL)),
               "\"gas_used_total\":0,\"gas_used_time_total\":0,\"rejected\":1,"
               "\"rejected_time_total\":9,\"success\":1");
    assert_json(run_path("a/test.result-details.json"), "[0]", "rejected");
}

Test(writer, shows_a_failure_and_no_gas_for_every_test_that_is_not_ok)
{
    start_run(three);
    begin("a", RW_RESULT_TEST);
    add_block(31337, MS);
    finish_test(RW_VERDICT_CACHED, "the client has it");
    begin("b", RW_RESULT_TEST);
    add_block(31337, MS);
    rw_results_begin_step(results, RW_RESULT_CLEANUP);
    add_block(5, MS);
    add_call((struct rw_call){.method = "eth_chainId", .duration_ns = MS, .ok = false});
    finish_test(RW_VERDICT_OK, NULL);
    assert_ok(rw_results_begin_test(results, "c", &err));
    finish_test(RW_VERDICT_FAILED, "the reset failed");
    end_run();

    assert_json(RESULT, "{\"verdict\":\"cached\",\"reason\":\"the client has it\",\"samples\":[]}",
                "tests", "a", "rewind");
    assert_json(RESULT, "\"failed\"", "tests", "b", "rewind", "verdict");
    assert_json(RESULT, "1", "tests", "a", "steps", "test", "aggregated", "fail");
    assert_json(RESULT, "1", "tests", "b", "steps", "cleanup", "aggregated", "fail");
    assert_json(RESULT, "1", "tests", "c", "steps", "test", "aggregated", "fail");
    assert_json(run_path("config.json"), "{\"total\":3,\"passed\":0,\"failed\":3}", "test_counts");
    const char *const files[] = {"result.json", "rewind.jsonl", "a/test.result-details.json",
                                 "b/test.result-details.json", "b/test.result-aggregated.json"};
    for (size_t i = 0; i < RW_COUNT(files); i++)
        assert_lacks(scratch_read(run_path(files[i])), "31337");
}

Test(writer, marks_tests_that_were_not_reached_and_drops_the_open_attempt)
{
    start_run(three);
    play_test("c", 1000, MS);
    begin("a", RW_RESULT_TEST);
    add_block(1000, MS);
    assert_ok(rw_results_add_dump(results, "trace", rw_span_of("{}"), &err));
    info.status = "cancelled";
    info.termination_reason = "run was cancelled";
    end_run();
    assert_json(RESULT,
                "{\"dir\":\"\",\"steps\":{},\"rewind\":{\"verdict\":\"not_run\","
                "\"reason\":\"run was cancelled\",\"samples\":[]}}",
                "tests", "a");
    assert_json(run_path("config.json"), "{\"total\":3,\"passed\":1,\"failed\":0}", "test_counts");
    RW_AUTO_STRV struct rw_strv names = {0};
    assert_ok(rw_list_dir(run_path(""), &names, &err));
    cr_assert_str_eq(keep(rw_list_join(rw_strv_view(&names), " ")),
                     "c config.json result.json rewind.jsonl");
}

Test(writer, keeps_every_sample_and_shows_the_median_one)
{
    start_run(three);
    const int64_t times[] = {30, 20, 10};
    for (size_t i = 0; i < RW_COUNT(times); i++) {
        play_test("a", 1000, times[i]);
        begin("b", RW_RESULT_TEST);
        add_block(31337, 5);
        finish_test(i == 1 ? RW_VERDICT_FAILED : RW_VERDICT_OK, "once");
    }
    end_run();
    assert_json(RESULT, "10", "tests", "a", "rewind", "samples", "2", "time_ns");
    assert_json(RESULT, "20", "tests", "a", "steps", "test", "aggregated", "gas_used_time_total");
    assert_json(run_path("a/test.result-details.json"), "[20,2000000]", "duration_ns");
    assert_json(RESULT, "\"once\"", "tests", "b", "rewind", "reason");
    assert_lacks(scratch_read(RESULT), "31337");
    assert_lacks(scratch_read(run_path("b/test.result-aggregated.json")), "31337");
    assert_json(run_path("config.json"), "{\"total\":3,\"passed\":1,\"failed\":1}", "test_counts");
}

Test(writer, keeps_held_samples_out_of_every_file_and_forgets_dropped_ones)
{
    start_run(three);
    rw_results_hold(results, true);
    play_test("a", 1000, 10);
    cr_assert_eq(rw_results_history(results, "a").count, 1);
    cr_assert_not(rw_exists(run_path("a")));
    assert_ok(rw_results_save_held(results, &err));

    play_test("a", 31337, 20);
    begin("a", RW_RESULT_TEST);
    assert_ok(rw_results_add_dump(results, "trace", rw_span_of("31337"), &err));
    finish_test(RW_VERDICT_FAILED, "31337");
    play_test("b", 31337, 20);
    cr_assert(rw_results_history(results, "a").failed);
    cr_assert_eq(rw_results_drop_held(results), 3);
    cr_assert_not(rw_results_history(results, "a").failed);
    cr_assert_eq(rw_results_history(results, "a").count, 1);

    play_test("c", 31337, 30);
    end_run();
    assert_json(run_path("config.json"), "{\"total\":3,\"passed\":1,\"failed\":0}", "test_counts");
    assert_json(run_path("a/test.result-details.json"), "[10,2000000]", "duration_ns");
    assert_lacks(scratch_read(run_path("rewind.jsonl")), ":31337");
    RW_AUTO_STRV struct rw_strv names = {0};
    assert_ok(rw_list_dir(run_path(""), &names, &err));
    cr_assert_str_eq(keep(rw_list_join(rw_strv_view(&names), " ")),
                     "a config.json result.json rewind.jsonl");
}

Test(writer, holds_no_more_samples_than_it_can_keep_files_open_for)
{
    start_run(one);
    rw_results_hold(results, true);
    while (!rw_results_holds_too_much(results)) {
        cr_assert_lt(rw_results_held_count(results), 512);
        begin("a", RW_RESULT_TEST);
        assert_ok(rw_results_add_dump(results, "trace", rw_span_of("{}"), &err));
        finish_test(RW_VERDICT_OK, NULL);
    }
    rw_results_drop_held(results);
    cr_assert_not(rw_results_holds_too_much(results));
}

Test(writer, takes_a_pre_run_step_that_overflows_to_disk)
{
    enum { CALLS = 12345 };
    start_run(one);
    rw_results_begin_pre_run(results, "pre/x.txt");
    for (int i = 0; i < CALLS; i++)
        add_call((struct rw_call){.method = "engine_newPayloadV3",
                                  .duration_ns = CALLS - i,
                                  .ok = i != 3,
                                  .gas = (uint64_t)i,
                                  .response = rw_span_of("0123456789012345678901234567890123456")});
    assert_ok(rw_results_end_pre_run(results, &err));
    end_run();

    cr_assert_eq(strlen(scratch_read(run_path("pre/x.txt/pre_run.response"))), (size_t)CALLS * 38);
    assert_json(RESULT, "1", "pre_run_steps", "pre/x.txt", "aggregated", "fail");
    assert_json(RESULT, "6173", "pre_run_steps", "pre/x.txt", "aggregated", "method_stats", "times",
                "engine_newPayloadV3", "p50");
    const char *details = run_path("pre/x.txt/pre_run.result-details.json");
    assert_json(details, "1", "status", "3");
    struct rw_scan scan = rw_scan_open(rw_span_of(json_at(details, RW_ARGV("gas_used"))));
    const char *previous = "";
    size_t count = 0;
    for (struct rw_span key, value; rw_scan_next(&scan, &key, &value); count++) {
        const char *number = keep(rw_scan_string(key));
        cr_assert(strcmp(previous, number) < 0 && rw_span_is(value, number), "at %s", number);
        previous = number;
    }
    cr_assert_eq(count, CALLS - 1);
}

Test(writer, indents_a_dump_that_is_json_and_keeps_it_in_its_folder)
{
    start_run(one);
    begin("a", RW_RESULT_TEST);
    assert_ok(rw_results_add_dump(results, "t", rw_span_of("{\"n\":12345678901234567890}"), &err));
    assert_ok(rw_results_add_dump(results, "raw", rw_span_of("<html>"), &err));
    assert_ok(rw_results_add_dump(results, "../../config", rw_span_of("1"), &err));
    finish_test(RW_VERDICT_OK, NULL);
    cr_assert_str_eq(scratch_read(run_path("a/post_test_rpc_calls/t.json")),
                     "{\n  \"n\": 12345678901234567890\n}");
    cr_assert_str_eq(scratch_read(run_path("a/post_test_rpc_calls/raw.json")), "<html>");
    assert_json(run_path("config.json"), "\"5ade\"", "suite_hash");
}

Test(writer, writes_the_config_keys_in_order)
{
    RW_AUTO_JSON cJSON *labels = cJSON_Parse("{\"z\":\"1\",\"a\":\"<\"}");
    info.labels = labels;
    info.start_hash = "0xaa";
    info.start_state_root = "0xbb";
    start_run(one);
    assert_lacks(scratch_read(run_path("config.json")), "status");
    info.status = "container_died";
    info.container_died = true;
    end_run();
    assert_has(json_at(run_path("config.json"), RW_ARGV(NULL)),
               "\"suite_hash\":\"5ade\",\"system\":{},\"instance\":{},"
               "\"metadata\":{\"labels\":{\"a\":\"\\u003c\",\"z\":\"1\"}},"
               "\"start_block\":{\"number\":0,\"hash\":\"0xaa\",\"state_root\":\"0xbb\"},"
               "\"test_counts\":{\"total\":1,\"passed\":0,\"failed\":0},"
               "\"status\":\"container_died\",\"container_exit_code\":0,"
               "\"container_oom_killed\":false,\"rewind\":{\"format\":1,");
}

Test(writer, refuses_names_that_json_cannot_tell_apart)
{
    assert_ok(rw_results_open(scratch_path("out"), "x", &results, &err));
    assert_fails_with(rw_results_plan(results, RW_ARGV("caf\xe9", "caf\xe8"), 2, &err),
                      "not UTF-8");
}

Test(layout, shortens_a_long_part_as_benchmarkoor_does)
{
    char name[202] = {0};
    memset(name, 'a', 200);
    cr_assert_eq(strlen(keep(rw_layout_test_dir("r", name))), 202);
    name[200] = 'a';
    cr_assert_str_eq(keep(rw_layout_test_dir("r", name)),
                     keep(rw_format("r/%.183s-a92efd82109373e5", name)));
}

Test(layout, keeps_awkward_names_apart_and_inside_the_run)
{
    char long_name[400] = {0};
    memset(long_name, 'x', sizeof long_name - 1);
    const char *const names[] = {"../../up",
                                 "/rooted",
                                 ".",
                                 "a",
                                 "a/",
                                 "a//b",
                                 "a/b",
                                 "a/..",
                                 "a/test.response",
                                 "config.json",
                                 "rewind.jsonl",
                                 long_name,
                                 "result.json/x",
                                 NULL};
    start_run(names);
    for (size_t i = 0; names[i]; i++)
        play_test(names[i], 1000 + i, MS);
    end_run();
    RW_AUTO_STRV struct rw_strv outside = {0};
    assert_ok(rw_list_dir(scratch_path("out"), &outside, &err));
    cr_assert_eq(outside.count, 1);

    /* Without the journal, the names and figures can only come from the folders. */
    cr_assert_eq(unlink(run_path("rewind.jsonl")), 0);
    assert_ok(rw_result_file_build(run_path(""), &err));
    for (size_t i = 0; names[i]; i++)
        assert_json(RESULT, keep(rw_format("%zu", 1000 + i)), "tests", names[i], "steps", "test",
                    "aggregated", "gas_used_total");
    assert_json(RESULT, "", "rewind");
}

static void append_to_journal(const char *text)
{
    const char *path = run_path("rewind.jsonl");
    const char *whole = keep(rw_format("%s%s", scratch_read(path), text));
    assert_ok(rw_file_write(path, whole, strlen(whole), &err));
}

Test(journal, rebuilds_the_result_of_a_killed_run)
{
    start_run(three);
    play_test("c", 1000, MS);
    append_to_journal("{\"from_a_later_version\":1}\n{\"test\":\"a\",\"verd");
    assert_ok(rw_result_file_build(run_path(""), &err));
    assert_json(RESULT, "1000", "tests", "c", "rewind", "samples", "0", "gas");
    assert_json(RESULT, "\"not_run\"", "tests", "a", "rewind", "verdict");
    assert_json(RESULT, "\"warm\"", "rewind", "caches");
}

Test(journal, loses_only_what_a_damaged_line_held)
{
    start_run(three);
    play_test("a", 1000, MS);
    append_to_journal("{\"test\":\"b\",\"verdict\":\"ok\",\"sam\n");
    append_to_journal("{\"test\":\"b\",\"verdict\":\"ok\",\"sample\":{}}\n");
    play_test("c", 3000, MS);
    assert_ok(rw_result_file_build(run_path(""), &err));
    assert_json(RESULT, "1000", "tests", "a", "rewind", "samples", "0", "gas");
    assert_json(RESULT, "\"not_run\"", "tests", "b", "rewind", "verdict");
    assert_json(RESULT, "3000", "tests", "c", "rewind", "samples", "0", "gas");
}

Test(journal, refuses_a_newer_format)
{
    scratch_write("run/rewind.jsonl", "{\"format\":2}\n");
    assert_fails_with(rw_result_file_build(scratch_path("run"), &err), "its format is 2");
}
