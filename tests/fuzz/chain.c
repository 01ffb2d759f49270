/* The input is a chain's file of payloads, and perhaps its file of forkchoice calls. */
#include "suites/sources/chain.h"
#include "suites/chain_files.h"
#include "suites/step.h"
#include "suites/suite.h"
#include "tests/fuzz/target.h"

#include <inttypes.h>

static struct rw_span next_request(struct rw_span *rest)
{
    struct rw_span line = {0};
    while (rest->data && !line.length)
        line = rw_step_trim(next_line(rest));
    return line;
}

/* Reads a block's next line, which must be the next one of the file's text, if there is a text. */
static struct rw_request read_request(struct rw_step_reader *reader, struct rw_span *rest)
{
    struct rw_span line;
    struct rw_request request;
    expect(rw_step_next(reader, &line, NULL) == 1);
    expect(!rest || same_bytes(line, next_request(rest)));
    expect(rw_request_scan(line, &request, NULL) == 0);
    return request;
}

static void check_blocks(const struct rw_suite *suite, const struct rw_chain_spec *keys,
                         struct rw_span payloads, struct rw_span fcus)
{
    for (uint64_t i = 0; i < keys->skip; i++) {
        next_request(&payloads);
        next_request(&fcus);
    }
    struct rw_request before = {0};
    expect(suite->test_count + keys->warmup == suite->chain->count);
    for (size_t block = 0; block < suite->chain->count; block++) {
        RW_AUTO_STEP struct rw_step_reader reader = {0};
        rw_step_open_block(&reader, suite->chain, block);
        struct rw_request payload = read_request(&reader, &payloads);
        struct rw_request call = read_request(&reader, keys->fcus ? &fcus : NULL);
        expect(payload.kind == RW_REQUEST_PAYLOAD && call.kind == RW_REQUEST_FORKCHOICE);
        expect(rw_streq(call.block_hash, payload.block_hash));
        expect(!block || (payload.block_number == before.block_number + 1 &&
                          rw_streq(payload.parent_hash, before.block_hash)));
        RW_AUTO_FREE char *name = rw_format("%" PRIu64, payload.block_number);
        expect(block < keys->warmup || rw_streq(suite->tests[block - keys->warmup].name, name));
        before = payload;
    }
    expect(keys->amount ? suite->test_count == keys->amount : !next_request(&payloads).length);
}

static void check_keys(struct rw_chain_spec keys, struct rw_span payloads, struct rw_span fcus)
{
    empty_dir("converted");
    keys.source.kind = &rw_chain_source;
    keys.payloads = "payloads.jsonl";
    keys.fcus = fcus.data ? "fcus.jsonl" : NULL;
    struct rw_suite_spec spec = {.source = &keys.source, .scratch_dir = "converted"};
    struct rw_suite *suite = NULL;
    struct rw_error err = {0};
    if (rw_suite_open(&spec, &suite, &err) < 0) {
        expect(rw_starts_with(err.message, "payloads.jsonl") ||
               rw_starts_with(err.message, "fcus.jsonl"));
        return;
    }
    check_blocks(suite, &keys, payloads, fcus);
    RW_AUTO_JW struct rw_jw summary = {0};
    expect(rw_suite_summary(suite, (struct rw_pairs){0}, 0, &summary, NULL) == 0);
    expect(is_json(rw_span_of_buf(&summary.text)));
    rw_suite_free(suite);
}

void fuzz_chain(struct rw_span input)
{
    struct rw_span payloads = next_part(&input), fcus = next_part(&input);
    put_file("payloads.jsonl", payloads.data ? payloads : rw_span_of(""));
    put_file("fcus.jsonl", fcus);
    check_keys((struct rw_chain_spec){0}, payloads, fcus);
    check_keys((struct rw_chain_spec){.skip = 1, .warmup = 1, .amount = 1}, payloads, fcus);
}
