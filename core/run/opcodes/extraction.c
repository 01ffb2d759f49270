#include "core/run/opcodes/extraction.h"

#include "core/base/cancel.h"
#include "core/base/log.h"
#include "core/run/opcodes/trace.h"
#include "core/run/payloads.h"
#include "results/read/journal.h"
#include "results/write/opcodes_file.h"

/* After so many, the client is taken to be unable to trace at all. */
enum { MAX_FAILURES_IN_A_ROW = 3 };

static bool lacks_counts(const cJSON *known, const struct rw_results *results,
                         const struct rw_test *test)
{
    struct rw_test_history taken = rw_results_history(results, test->name);
    RW_AUTO_FREE char *name = rw_journal_spelling(test->name);
    return !taken.failed && taken.count > 0 && !rw_json_get(known, name);
}

bool rw_extraction_is_due(const struct rw_instance *instance, const struct rw_results *results,
                          const struct rw_test tests[], size_t count)
{
    RW_AUTO_JSON cJSON *known = NULL;
    if (!instance->opcode_extraction.enabled ||
        rw_opcodes_file_load(rw_results_paths(results)->dir, &known, NULL) < 0)
        return false;
    for (size_t i = 0; i < count; i++)
        if (lacks_counts(known, results, &tests[i]))
            return true;
    return false;
}

/* Without a reset the client still has the blocks, and sending them again would change nothing. */
static int restore_blocks(struct rw_client *client, struct rw_replay *replay,
                          struct rw_results *results, const struct rw_test *test,
                          struct rw_error *err)
{
    if (rw_client_spec(client)->reset->plugin.strategy.flags & RW_STRATEGY_NO_RESET)
        return 0;
    struct rw_test_outcome outcome;
    int result = rw_replay_test(replay, test, RW_REPLAY_WARM_UP, &outcome, err);
    rw_results_discard(results);
    if (result == 0 && outcome.sample.verdict == RW_VERDICT_FAILED)
        return rw_fail(err, EPROTO, "%s", outcome.sample.reason);
    return result;
}

/* A payload that had to be rejected keeps its place in the list, with no counts. */
static int trace_payloads(struct rw_client *client, const struct rw_test *test, cJSON *list,
                          struct rw_error *err)
{
    RW_PHASE(rw_client_timer(client), "opcode_extraction");
    int64_t timeout_ns = rw_client_spec(client)->instance->opcode_extraction.timeout_ns;
    struct rw_rpc *rpc = rw_client_rpc(client, RW_PORT_RPC);
    if (!rpc)
        return rw_fail(err, ESRCH, "the client is not running");
    RW_AUTO_STEP struct rw_step_reader reader = {0};
    struct rw_request payload;
    int got = rw_test_open(&reader, test, err);
    while (got >= 0 && (got = rw_step_next_payload(&reader, &payload, err)) > 0) {
        struct rw_tally tally = {0};
        if (payload.gas_used > 0 && !rw_test_rejection(test, payload.block_hash))
            got = rw_trace_opcodes(rpc, payload.block_hash, timeout_ns, &tally, err);
        cJSON *counts = cJSON_CreateObject();
        for (size_t i = 0; i < tally.count; i++)
            cJSON_AddNumberToObject(counts, tally.items[i].name, (double)tally.items[i].value);
        cJSON_AddItemToArray(list, counts);
        rw_tally_free(&tally);
    }
    return got;
}

static void count_tests(struct rw_client *client, struct rw_replay *replay,
                        struct rw_results *results, cJSON *known)
{
    const struct rw_client_spec *spec = rw_client_spec(client);
    unsigned failures = 0;
    for (size_t i = 0; i < spec->test_count && failures < MAX_FAILURES_IN_A_ROW; i++) {
        const struct rw_test *test = &spec->tests[i];
        if (!lacks_counts(known, results, test))
            continue;
        rw_progress("%s: counting opcodes, test %zu of %zu: %s", spec->instance->id, i + 1,
                    spec->test_count, test->name);
        RW_AUTO_JSON cJSON *list = cJSON_CreateArray();
        struct rw_error why;
        if (restore_blocks(client, replay, results, test, &why) == 0 &&
            trace_payloads(client, test, list, &why) == 0) {
            RW_AUTO_FREE char *name = rw_journal_spelling(test->name);
            cJSON_AddItemToObject(known, name, RW_TAKE(list));
            failures = 0;
        } else if (rw_cancel_check(NULL) < 0) {
            return;
        } else {
            rw_warn("%s: its opcodes could not be counted: %s", test->name, why.message);
            failures++;
        }
    }
    if (failures == MAX_FAILURES_IN_A_ROW)
        rw_warn("%s: opcode_extraction gives up after %d failures in a row. It needs a client with "
                "JavaScript tracers, and enough time in opcode_extraction.timeout",
                spec->instance->id, MAX_FAILURES_IN_A_ROW);
}

int rw_extract_opcodes(struct rw_client *client, struct rw_replay *replay,
                       struct rw_results *results, struct rw_error *err)
{
    const char *run_dir = rw_results_paths(results)->dir;
    RW_AUTO_JSON cJSON *known = NULL;
    if (rw_opcodes_file_load(run_dir, &known, err) < 0)
        return -1;
    count_tests(client, replay, results, known);
    return rw_opcodes_file_save(run_dir, known, err) < 0 ? -1 : rw_cancel_check(err);
}
