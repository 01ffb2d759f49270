#include "suites/chain_files.h"
#include "suites/sources/chain.h"
#include "suites/step.h"
#include "tests/unit/suites/harness.h"

/* These have the spacing and the order of keys that expb writes. */
static const char *payload_of(unsigned number, unsigned parent)
{
    return text_of("{\"id\": %u, \"jsonrpc\": \"2.0\", \"method\": \"engine_newPayloadV%u\", "
                   "\"params\": [{\"parentHash\": \"0x%064x\", \"blockNumber\": \"0x%x\", "
                   "\"gasUsed\": \"0x5208\", \"blockHash\": \"0x%064x\"}], \"gasUsed\": 21000}",
                   number, number == 11 ? 2 : 4, parent, number, number);
}

static const char *fcu_of(unsigned number)
{
    return text_of("{\"id\": %u, \"jsonrpc\": \"2.0\", \"method\": \"engine_forkchoiceUpdatedV3\", "
                   "\"params\": [{\"headBlockHash\": \"0x%064x\"}]}",
                   number, number);
}

/* Writes the blocks from 10 to `last`, with that text after each line. */
static void write_chain(unsigned last, const char *ending)
{
    RW_AUTO_BUF struct rw_buf payloads = {0};
    RW_AUTO_BUF struct rw_buf fcus = {0};
    for (unsigned number = 10; number <= last; number++) {
        rw_buf_printf(&payloads, "%s%s", payload_of(number, number - 1), ending);
        rw_buf_printf(&fcus, "%s%s", fcu_of(number), ending);
    }
    scratch_write("payloads", payloads.data);
    scratch_write("fcus", fcus.data);
}

static int open_chain(struct rw_chain_spec keys, const char *filter)
{
    keys.source.kind = &rw_chain_source;
    keys.payloads = scratch_path(keys.payloads ? keys.payloads : "payloads");
    keys.fcus = keys.fcus ? scratch_path(keys.fcus) : NULL;
    rw_suite_free(RW_TAKE(suite));
    struct rw_suite_spec spec = {
        .source = &keys.source, .filter = filter, .scratch_dir = scratch_dir()};
    return rw_suite_open(&spec, &suite, &err);
}
#define open_with(...) open_chain((struct rw_chain_spec){__VA_ARGS__}, NULL)

static const char *names(void)
{
    const char *text = "";
    for (size_t i = 0; i < suite->test_count; i++)
        text = text_of("%s%s%s", text, i ? " " : "", suite->tests[i].name);
    return text;
}

static const char *lines_of_test(size_t index)
{
    RW_AUTO_STEP struct rw_step_reader reader = {0};
    rw_step_open_block(&reader, suite->chain, suite->tests[index].block);
    const char *text = "";
    struct rw_span line;
    int got = 0;
    while ((got = rw_step_next(&reader, &line, &err)) > 0)
        text = text_of("%s%.*s|", text, (int)line.length, line.data);
    return got < 0 ? err.message : text;
}

Test(chain, skips_warms_up_and_measures_in_that_order)
{
    write_chain(19, "\n");
    assert_ok(open_with(.fcus = "fcus", .skip = 2, .warmup = 3, .amount = 4));
    cr_assert_str_eq(names(), "15 16 17 18");
    cr_assert_eq(suite->chain->first_number, 12);
    cr_assert_eq(suite->chain->warm_up_count, 3);
    cr_assert_str_eq(lines_of_test(1), text_of("%s|%s|", payload_of(16, 15), fcu_of(16)));
    assert_ok(open_with(.skip = 7));
    cr_assert_str_eq(names(), "17 18 19");
    assert_ok(open_chain((struct rw_chain_spec){.warmup = 2}, "regex:[135]$"));
    cr_assert_str_eq(names(), "13 15");
    cr_assert_eq(suite->chain->count, 6);
    assert_fails_with(open_chain((struct rw_chain_spec){0}, "77"), "selects no test");
}

Test(chain, finds_each_line_of_a_file_that_takes_many_reads)
{
    write_chain(2009, "\n");
    assert_ok(open_with(.fcus = "fcus"));
    for (unsigned i = 0; i < 2000; i += 37)
        cr_assert_str_eq(lines_of_test(i),
                         text_of("%s|%s|", payload_of(10 + i, 9 + i), fcu_of(10 + i)));
}

Test(chain, makes_each_block_the_head_without_a_file_of_calls)
{
    write_chain(12, "\n");
    assert_ok(open_with(0));
    assert_has(lines_of_test(1), "\"engine_forkchoiceUpdatedV2\"");
    assert_has(lines_of_test(2), text_of("\"engine_forkchoiceUpdatedV3\",\"params\":[{"
                                         "\"headBlockHash\":\"0x%064x\"",
                                         12));
}

Test(chain, has_a_hash_for_what_is_sent_and_measured)
{
    write_chain(15, "\n");
    assert_ok(open_with(.fcus = "fcus", .warmup = 1, .amount = 3));
    const char *hash = text_of("%s", suite->hash);
    write_chain(17, " \r\n\r\n\xef\xbb\xbf");
    assert_ok(open_with(.fcus = "fcus", .warmup = 1, .amount = 3));
    cr_assert_str_eq(suite->hash, hash);
    cr_assert_str_eq(lines_of_test(0), text_of("%s|%s|", payload_of(11, 10), fcu_of(11)));
    const struct rw_chain_spec others[] = {{.fcus = "fcus", .skip = 1, .amount = 3},
                                           {.fcus = "fcus", .warmup = 2, .amount = 2},
                                           {.fcus = "fcus", .warmup = 1, .amount = 4},
                                           {.warmup = 1, .amount = 3}};
    for (size_t i = 0; i < RW_COUNT(others); i++) {
        assert_ok(open_chain(others[i], NULL));
        cr_assert_str_neq(suite->hash, hash, "%zu", i);
    }
    assert_ok(open_chain((struct rw_chain_spec){.fcus = "fcus", .warmup = 1, .amount = 3}, "13"));
    cr_assert_str_neq(suite->hash, hash);
}

Test(chain, names_the_file_and_the_line_of_a_bad_payload)
{
    const char *const rows[][2] = {
        {payload_of(12, 11), "payloads:3: the chain has a gap: block 12 follows block 10"},
        {payload_of(10, 9), "payloads:3: the chain is out of order: block 10 follows block 10"},
        {payload_of(11, 7), "payloads:3: block 11 is not a child of the block before it"},
        {fcu_of(11), "payloads:3: the line is a call of engine_forkchoiceUpdatedV3"},
        {"{\"method\": \"engine_newPayloadV4\", \"params\": [{}]}",
         "payloads:3: the payload needs"},
        {text_of("%.90s", payload_of(11, 10)), "payloads:3: "},
    };
    for (size_t i = 0; i < RW_COUNT(rows); i++) {
        scratch_write("payloads", text_of("%s\n\n%s", payload_of(10, 9), rows[i][0]));
        assert_fails_with(open_with(0), rows[i][1]);
        assert_ok(open_with(.amount = 1));
    }
}

Test(chain, names_the_lines_that_do_not_belong_together)
{
    write_chain(11, "\n");
    const char *const rows[][2] = {
        {fcu_of(12), text_of("fcus:2: the line does not belong to %s:2", scratch_path("payloads"))},
        {payload_of(11, 10), "fcus:2: the line is a call of engine_newPayloadV2"},
        {"{", "fcus:2: "},
        {"", text_of("payloads:2: no line of %s belongs to this one", scratch_path("fcus"))},
        {text_of("%s\n%s", fcu_of(11), fcu_of(12)), "fcus:3: no line of"},
    };
    for (size_t i = 0; i < RW_COUNT(rows); i++) {
        scratch_write("fcus", text_of("%s\n%s", fcu_of(10), rows[i][0]));
        assert_fails_with(open_with(.fcus = "fcus"), rows[i][1]);
    }
}

Test(chain, refuses_a_file_that_is_too_short_or_no_text)
{
    write_chain(13, "\n");
    assert_fails_with(open_with(.skip = 1, .warmup = 1, .amount = 3),
                      "it holds 4, and skip 1 and warmup 1 leave 2 to measure, where amount is 3");
    assert_fails_with(open_with(.skip = 9), "leave 0 to measure");
    assert_fails_with(open_with(.warmup = UINT64_MAX), "leave 0 to measure");
    assert_fails_with(open_with(.payloads = "."), "not a regular file");
    scratch_write("fcus", "\xff\xfe{");
    assert_fails_with(open_with(.fcus = "fcus"), "UTF-16");
}

Test(chain, may_grow_but_not_change_during_a_run)
{
    write_chain(11, "\n");
    assert_ok(open_with(.fcus = "fcus"));
    write_chain(12, "\n");
    cr_assert_str_eq(lines_of_test(1), text_of("%s|%s|", payload_of(11, 10), fcu_of(11)));
    scratch_write("payloads", text_of("%s\n%s\n\n", payload_of(10, 9), payload_of(11, 11)));
    assert_has(lines_of_test(1), "the line of block 11 in");
    scratch_write("payloads", "");
    assert_has(lines_of_test(0), "has changed since the run began");
}
