#include "tests/unit/results/fixture.h"

#include "results/write/block_logs.h"

static const char *parsed(const char *format, const char *line)
{
    RW_AUTO_BUF struct rw_buf record = {0};
    return rw_block_log_parse(format, rw_span_of(line), &record) ? keep(rw_buf_take(&record)) : "";
}

#define RECORD "{\"msg\":\"Slow block\",\"block\":{\"number\":7,\"hash\":\"0xab\"}}"

Test(block_logs, finds_each_clients_record)
{
    cr_assert_str_eq(parsed("geth", "WARN [01-31|09:05:00.123] " RECORD "\r\n"), RECORD);
    cr_assert_str_eq(
        parsed("besu",
               "2026-01-31 09:05:00.123+0000 | w-1 | \033[33mWARN \033[m | SlowBlock | " RECORD),
        RECORD);
    cr_assert_str_eq(parsed("nethermind", " 31 Jan 09:05:00 | \033[1;93m" RECORD "\033[0m"),
                     RECORD);
    for (const char *const *line =
             RW_ARGV("[WARN] [09-03|09:05:00.123] " RECORD " ", "[WARN] " RECORD,
                     "\033[33mWARN\033[0m[09-03|09:05:00.123] " RECORD,
                     "{\"lvl\":\"warn\",\"msg\":\"{\\\"msg\\\":\\\"Slow block\\\",\\\"block\\\":"
                     "{\\\"number\\\":7,\\\"hash\\\":\\\"0xab\\\"}}\"}");
         *line; line++)
        cr_assert_str_eq(parsed("erigon", *line), RECORD);
    cr_assert_str_eq(parsed("reth",
                            "2026-01-31T09:05:00.123456Z  WARN reth::slow_block: Slow block "
                            "block.number=7 block.hash=0xab stray note=\"a b\" "
                            "throughput.mgas_per_sec=\"412.50\" big=9007199254740993"),
                     "{\"big\":9007199254740993,\"block\":{\"hash\":\"0xab\",\"number\":7},"
                     "\"level\":\"warn\",\"msg\":\"Slow block\",\"note\":\"a b\","
                     "\"throughput\":{\"mgas_per_sec\":412.5}}");
}

Test(block_logs, passes_over_other_lines)
{
    cr_assert_str_empty(parsed("geth", "INFO [01-31|09:05:00.123] Imported hash=0xab"));
    cr_assert_str_empty(parsed("geth", "WARN [x] {\"block\":{\"hash\":\"\"}}"));
    cr_assert_str_empty(parsed("geth", "WARN [x] {\"block\":{\"hash\":\"0xab\"}"));
    cr_assert_str_empty(parsed("besu", "x | WARN | Other | " RECORD));
    cr_assert_str_empty(parsed("nethermind", "31 Jan 09:05:00 | {\"block\":{\"hash\":\"0xab\"}}"));
    cr_assert_str_empty(parsed("erigon", "[WARN] [09-03|09:05:00.123] bad block hash=0xab"));
    cr_assert_str_empty(parsed("erigon", "[WARN] [hash " RECORD));
    cr_assert_str_empty(parsed("erigon", "{\"msg\":7,\"hash\":\"0xab\"}"));
    cr_assert_str_empty(parsed("reth", "t INFO reth::cli: block.hash=0xab"));
}

static void play(const char *name, const char *setup, const char *test, enum rw_verdict verdict)
{
    assert_ok(rw_results_begin_test(results, name, &err));
    struct rw_call call = {.method = "engine_newPayloadV4", .duration_ns = 1, .ok = true};
    rw_results_begin_step(results, RW_RESULT_SETUP);
    call.block_hash = setup;
    add_call(call);
    rw_results_begin_step(results, RW_RESULT_TEST);
    call.block_hash = test;
    add_call(call);
    finish_test(verdict, "why");
}

#define LINE(hash, n) "WARN [t] {\"block\":{\"hash\":\"" hash "\"},\"n\":" #n "}\n"

Test(block_logs, gives_each_ok_test_the_last_record_of_its_measured_block)
{
    start_run(RW_ARGV("a", "b", "twin"));
    play("a", "0x01", "0xaa", RW_VERDICT_OK);
    play("b", "0x01", "0xbb", RW_VERDICT_CACHED);
    play("twin", "0x01", "0xaa", RW_VERDICT_OK);
    const char *log = LINE("0x01", 0);
    assert_ok(rw_file_write(run_path("container.log"), log, strlen(log), &err));
    assert_ok(rw_block_logs_write(run_path(""), "geth", &err));
    cr_assert(!rw_exists(run_path("result.block-logs.json")));

    log = LINE("0xaa", 1) "noise\n" LINE("0xAA", 2) LINE("0xbb", 3) LINE("0x01", 4);
    assert_ok(rw_file_write(run_path("container.log"), log, strlen(log), &err));
    assert_ok(rw_block_logs_write(run_path(""), "geth", &err));
    assert_json(run_path("result.block-logs.json"),
                "{\"a\":{\"block\":{\"hash\":\"0xAA\"},\"n\":2},"
                "\"twin\":{\"block\":{\"hash\":\"0xAA\"},\"n\":2}}",
                NULL);
}
