/* The `chain` source reads a stretch of blocks from two JSONL files, as expb writes them: the n-th
 * line of one is a block's payload, and the n-th line of the other its forkchoice call. */
#include "suites/sources/chain.h"

#include "core/base/file.h"
#include "core/base/log.h"
#include "core/base/units.h"
#include "suites/chain_files.h"
#include "suites/sources/build.h"
#include "suites/step.h"

#include <inttypes.h>
#include <unistd.h>

#define HASH_CHARACTERS (RW_HASH_SIZE - 1)
#define PROGRESS_FROM_BYTES (256 * RW_MIB)

struct loader {
    const struct rw_chain_spec *keys;
    struct rw_chain_files *chain;
    struct rw_step_reader payloads;
    struct rw_step_reader fcus; /* It stays closed without `fcus`. */
    /* Without `fcus`, the forkchoice calls are written to this file. */
    struct rw_new_file own_fcus;
    uint64_t own_fcus_bytes;
    char last_hash[RW_HASH_SIZE];
};

static void loader_free(struct loader *loader)
{
    rw_step_close(&loader->payloads);
    rw_step_close(&loader->fcus);
    rw_new_file_drop(&loader->own_fcus);
}

/* Puts the file and the line that the reader is at before the message. */
static int blame(const struct rw_step_reader *reader, struct rw_error *err)
{
    return rw_wrap(err, "%s:%" PRIu64, reader->path, reader->line_number);
}

static int open_file(struct rw_chain_files *chain, enum rw_chain_line which, const char *path,
                     struct rw_step_reader *reader, struct rw_error *err)
{
    if (rw_chain_files_open(chain, which, path, err) < 0)
        return -1;
    char start[64];
    ssize_t count = pread(chain->files[which].fd, start, sizeof start, 0);
    if (count > 0 && rw_check_is_text((struct rw_span){start, (size_t)count}, err) < 0)
        return rw_wrap(err, "%s", path);
    return rw_step_open(reader, path, err);
}

static int open_files(struct loader *loader, const char *scratch_dir, struct rw_error *err)
{
    const struct rw_chain_spec *keys = loader->keys;
    if (open_file(loader->chain, RW_CHAIN_PAYLOAD, keys->payloads, &loader->payloads, err) < 0)
        return -1;
    if (keys->fcus)
        return open_file(loader->chain, RW_CHAIN_FORKCHOICE, keys->fcus, &loader->fcus, err);
    RW_AUTO_FREE char *path = rw_path_join(scratch_dir, "fcus.jsonl");
    return rw_new_file_open(&loader->own_fcus, path, err);
}

/* Returns 1 and the next line of each file, 0 where both end, or -1. */
static int next_pair(struct loader *loader, struct rw_span lines[RW_CHAIN_LINES],
                     struct rw_error *err)
{
    int got = rw_step_next(&loader->payloads, &lines[RW_CHAIN_PAYLOAD], err);
    if (got < 0 || !loader->fcus.path)
        return got;
    int got_fcu = rw_step_next(&loader->fcus, &lines[RW_CHAIN_FORKCHOICE], err);
    if (got_fcu < 0 || got_fcu == got)
        return got_fcu;
    const struct rw_step_reader *longer = got ? &loader->payloads : &loader->fcus;
    const struct rw_step_reader *shorter = got ? &loader->fcus : &loader->payloads;
    rw_error_set(err, EINVAL, "no line of %s belongs to this one: that file ends at line %" PRIu64,
                 shorter->path, shorter->line_number);
    return blame(longer, err);
}

static int check_payload(const struct loader *loader, const struct rw_request *payload,
                         struct rw_error *err)
{
    const struct rw_chain_files *chain = loader->chain;
    if (payload->kind != RW_REQUEST_PAYLOAD)
        return rw_fail(err, EINVAL, "the line is a call of %s, where a payload belongs",
                       payload->method);
    if (rw_span_of(payload->block_hash).length != HASH_CHARACTERS ||
        rw_span_of(payload->parent_hash).length != HASH_CHARACTERS || !payload->block_number ||
        !payload->states_gas)
        return rw_fail(err, EINVAL,
                       "the payload needs a blockHash, a parentHash, a blockNumber and a gasUsed, "
                       "all in hex");
    if (chain->count == 0)
        return 0;
    uint64_t last = chain->first_number + chain->count - 1;
    if (payload->block_number != last + 1)
        return rw_fail(err, ENOLINK, "the chain %s: block %" PRIu64 " follows block %" PRIu64,
                       payload->block_number > last ? "has a gap" : "is out of order",
                       payload->block_number, last);
    if (!rw_streq(payload->parent_hash, loader->last_hash))
        return rw_fail(err, ENOLINK,
                       "block %" PRIu64 " is not a child of the block before it: its parent is %s, "
                       "and block %" PRIu64 " is %s",
                       payload->block_number, payload->parent_hash, last, loader->last_hash);
    return 0;
}

static int add_given_fcu(struct loader *loader, struct rw_span line,
                         const struct rw_request *payload, struct rw_error *err)
{
    struct rw_request call;
    if (rw_request_scan(line, &call, err) < 0)
        return -1;
    if (call.kind != RW_REQUEST_FORKCHOICE)
        return rw_fail(err, EINVAL, "the line is a call of %s, where a forkchoice call belongs",
                       call.method);
    if (!rw_streq(call.block_hash, payload->block_hash))
        return rw_fail(err, EINVAL,
                       "the line does not belong to %s:%" PRIu64 ": its headBlockHash is '%s', "
                       "and that line has block %" PRIu64 ", %s",
                       loader->payloads.path, loader->payloads.line_number, call.block_hash,
                       payload->block_number, payload->block_hash);
    rw_chain_files_note(loader->chain, RW_CHAIN_FORKCHOICE, line,
                        rw_step_offset(&loader->fcus, line));
    return 0;
}

/* No block is made final, so that a client's own call can still take the chain back. */
static int add_own_fcu(struct loader *loader, const struct rw_request *payload,
                       struct rw_error *err)
{
    const char *method = "engine_forkchoiceUpdatedV3";
    if (rw_streq(payload->method, "engine_newPayloadV1"))
        method = "engine_forkchoiceUpdatedV1";
    else if (rw_streq(payload->method, "engine_newPayloadV2"))
        method = "engine_forkchoiceUpdatedV2";
    RW_AUTO_JW struct rw_jw params = {.compact = true};
    rw_jw_array(&params, NULL);
    rw_jw_object(&params, NULL);
    rw_jw_text(&params, "headBlockHash", payload->block_hash);
    rw_jw_text(&params, "safeBlockHash", RW_ZERO_HASH);
    rw_jw_text(&params, "finalizedBlockHash", RW_ZERO_HASH);
    rw_jw_end_object(&params);
    rw_jw_raw(&params, NULL, rw_span_of("null"));
    rw_jw_end_array(&params);
    RW_AUTO_FREE char *text = rw_request_text(method, rw_buf_text(&params.text));
    struct rw_span line = rw_span_of(text);
    rw_chain_files_note(loader->chain, RW_CHAIN_FORKCHOICE, line, loader->own_fcus_bytes);
    loader->own_fcus_bytes += line.length;
    return rw_write_all(loader->own_fcus.fd, line.data, line.length, err);
}

static int add_block(struct loader *loader, const struct rw_span lines[RW_CHAIN_LINES],
                     struct rw_error *err)
{
    struct rw_chain_files *chain = loader->chain;
    struct rw_span line = lines[RW_CHAIN_PAYLOAD];
    struct rw_request payload;
    if (rw_request_scan(line, &payload, err) < 0 || check_payload(loader, &payload, err) < 0)
        return blame(&loader->payloads, err);
    if (chain->count == 0)
        chain->first_number = payload.block_number;
    rw_copy_text(loader->last_hash, sizeof loader->last_hash, payload.block_hash);
    RW_APPEND(chain->blocks, chain->count)->line_number = loader->payloads.line_number;
    rw_chain_files_note(chain, RW_CHAIN_PAYLOAD, line, rw_step_offset(&loader->payloads, line));
    if (!loader->fcus.path)
        return add_own_fcu(loader, &payload, err);
    return add_given_fcu(loader, lines[RW_CHAIN_FORKCHOICE], &payload, err) < 0
               ? blame(&loader->fcus, err)
               : 0;
}

/* Skipped lines are only counted, and those after the last block are not read. */
static int read_blocks(struct loader *loader, struct rw_error *err)
{
    const struct rw_chain_spec *keys = loader->keys;
    struct rw_chain_files *chain = loader->chain;
    struct rw_span lines[RW_CHAIN_LINES] = {0};
    uint64_t measured = 0;
    int got = 0;
    while ((!keys->amount || measured < keys->amount) &&
           (got = next_pair(loader, lines, err)) > 0) {
        if (loader->payloads.window_offset > PROGRESS_FROM_BYTES)
            rw_progress("reading the chain: line %" PRIu64, loader->payloads.line_number);
        if (chain->skipped < keys->skip)
            chain->skipped++;
        else if (add_block(loader, lines, err) < 0)
            return -1;
        else if (chain->warm_up_count < keys->warmup)
            chain->warm_up_count++;
        else
            measured++;
    }
    if (got < 0 || measured >= RW_MAX(keys->amount, 1))
        return got < 0 ? -1 : 0;
    rw_error_set(err, ENOENT,
                 "%s has too few blocks: it holds %" PRIu64 ", and skip %" PRIu64
                 " and warmup %" PRIu64 " leave %" PRIu64 " to measure",
                 keys->payloads, chain->skipped + chain->count, keys->skip, keys->warmup, measured);
    if (keys->amount)
        rw_error_append(err, ", where amount is %" PRIu64, keys->amount);
    return -1;
}

static void add_tests(struct rw_build *build, struct rw_chain_files *chain)
{
    /* All blocks share these, so that a block costs little memory. */
    static struct rw_step_file no_steps[RW_STAGE_COUNT];
    struct rw_suite *suite = build->suite;
    build->candidate_count = chain->count - chain->warm_up_count;
    for (size_t block = chain->warm_up_count; block < chain->count; block++) {
        RW_AUTO_FREE char *name = rw_format("%" PRIu64, chain->first_number + block);
        if (!rw_filter_matches(build->filter, name))
            continue;
        rw_sha256_add(&chain->hash, name, rw_span_of(name).length + 1);
        *RW_APPEND(suite->tests, suite->test_count) = (struct rw_test){
            .name = rw_strdup(name), .steps = no_steps, .chain = chain, .block = block};
    }
    if (suite->test_count)
        chain->count = suite->tests[suite->test_count - 1].block + 1;
    RW_AUTO_FREE char *warm_up = rw_format("warmup %zu", chain->warm_up_count);
    rw_sha256_add(&chain->hash, warm_up, rw_span_of(warm_up).length);
}

static int load(struct rw_build *build, struct rw_error *err)
{
    const struct rw_chain_spec *keys = (const struct rw_chain_spec *)build->spec->source;
    struct rw_chain_files *chain = build->suite->chain = rw_alloc(1, sizeof *chain);
    __attribute__((cleanup(loader_free))) struct loader loader = {.keys = keys, .chain = chain};
    rw_sha256_start(&chain->hash);
    int result = open_files(&loader, build->suite->scratch_dir, err);
    if (result == 0)
        result = read_blocks(&loader, err);
    rw_progress_end();
    if (result < 0)
        return -1;
    RW_AUTO_FREE char *own_fcus = keys->fcus ? NULL : rw_strdup(loader.own_fcus.path);
    if (own_fcus && (rw_new_file_commit(&loader.own_fcus, err) < 0 ||
                     rw_chain_files_open(chain, RW_CHAIN_FORKCHOICE, own_fcus, err) < 0))
        return -1;
    rw_build_describe(build, "payloads", keys->payloads);
    rw_build_describe(build, "fcus", keys->fcus);
    cJSON_AddNumberToObject(build->source, "skip", (double)keys->skip);
    cJSON_AddNumberToObject(build->source, "warmup", (double)keys->warmup);
    cJSON_AddNumberToObject(build->source, "amount", (double)(chain->count - keys->warmup));
    add_tests(build, chain);
    build->root = rw_path_absolute(".");
    return rw_warm_up_load(build, build->root, err);
}

/* clang-format off */
#define RW_TARGET struct rw_chain_spec
const struct rw_source_kind rw_chain_source = {
    .section = {RW_GROUP("chain", SECTION, "Blocks that follow each other, in expb's two files.",
                         .rows = RW_ROWS(
        RW_KEY("payloads", TEXT, payloads, "A file with one block's payload on each line.",
               .flags = RW_OPT_REQUIRED),
        RW_KEY("fcus", TEXT, fcus, "A file with those blocks' forkchoice calls, line for line. "
               "Without it, each block is made the head."),
        RW_KEY("skip", NUMBER, skip, "So many lines at the start are not sent.", .fallback = "0"),
        RW_KEY("warmup", NUMBER, warmup, "So many blocks after those are sent, but not measured.",
               .fallback = "0"),
        RW_KEY("amount", NUMBER, amount, "So many blocks after those are measured; 0 is all.",
               .fallback = "0"),
        {.key = "", .rows = rw_warm_up_keys}))},
    .size = sizeof(RW_TARGET),
    .inputs = (const struct rw_source_input[]){{"payloads", false}, {"fcus", false}, {0}},
    .summary_key = "chain",
    .lacking = "the chain has no block to measure",
    .is_chain = true,
    .load = load,
};
