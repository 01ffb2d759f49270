#include "suites/generate/counts.h"

#include "core/json/write.h"

#include <inttypes.h>

static void add_usage(struct rw_code_usage *sum, const struct rw_code_usage *usage, uint64_t times)
{
    rw_evm_counts_add(&sum->counts, &usage->counts, times);
    sum->target_count += usage->target_count * times;
}

/* Gives the counts of the measured block, but not its gas. */
static struct rw_code_usage count_block(const struct rw_contract *contract,
                                        const struct rw_planned_test *test)
{
    const struct rw_workload_spec *workload = contract->workload;
    if (!workload->body.length)
        return (struct rw_code_usage){.target_count = test->transactions};
    struct rw_code_usage sum = {0};
    add_usage(&sum, &contract->costs.setup, test->transactions);
    add_usage(&sum, &contract->costs.first_pass, test->transactions);
    add_usage(&sum, &contract->costs.pass, test->rounds * contract->passes - test->transactions);
    rw_evm_counts_add(&sum.counts, &contract->each_call, test->transactions);
    rw_evm_counts_add(&sum.counts, &contract->each_round, test->rounds);
    if (workload->target.opcode >= 0)
        sum.target_count = sum.counts.of[workload->target.opcode];
    return sum;
}

int rw_counts_verify(struct rw_builder *builder, const struct rw_contract *contract,
                     const struct rw_planned_test *test, struct rw_error *err)
{
    RW_AUTO_JSON cJSON *traces = NULL;
    if (rw_builder_call(builder, "debug_traceBlockByHash", &traces, err,
                        "[\"%s\",{\"tracer\":\"unigramTracer\",\"timeout\":\"10m\"}]",
                        builder->head.hash) < 0)
        return -1;
    struct rw_evm_counts traced = {0};
    const cJSON *trace = NULL, *count = NULL;
    cJSON_ArrayForEach (trace, traces) {
        if (rw_json_text(trace, "error"))
            return rw_fail(err, EPROTO, "tracing the block: %s", rw_json_text(trace, "error"));
        const cJSON *counts = rw_json_get(trace, "result");
        cJSON_ArrayForEach (count, counts) {
            int opcode = count->string ? rw_evm_opcode(count->string) : -1;
            if (opcode < 0)
                return rw_fail(err, EPROTO, "the block runs a byte that is no opcode");
            traced.of[opcode] += (uint64_t)count->valuedouble;
        }
    }
    struct rw_code_usage expected = count_block(contract, test);
    for (size_t i = 0; i < RW_EVM_OPCODES; i++)
        if (traced.of[i] != expected.counts.of[i])
            return rw_fail(err, EPROTO,
                           "every round must run the same opcodes, but the block has %" PRIu64
                           " of %s where its first rounds promise %" PRIu64,
                           traced.of[i], rw_evm_name(i), expected.counts.of[i]);
    return 0;
}

static double target_price(const struct rw_contract *contract, const struct rw_fork *fork)
{
    const struct rw_code_usage *pass = &contract->costs.pass;
    if (contract->workload->kind == RW_WORKLOAD_TRANSFER_SAME)
        return RW_TRANSFER_GAS;
    if (contract->workload->kind == RW_WORKLOAD_TRANSFER_NEW)
        return (double)(RW_TRANSFER_GAS + fork->new_account_gas);
    return (double)pass->target_gas / (double)pass->target_count;
}

static int save(struct rw_output *output, const char *path, struct rw_jw *w, struct rw_error *err)
{
    rw_jw_end_object(w);
    rw_buf_add_char(&w->text, '\n');
    return rw_output_add(output, path, &w->text, err);
}

int rw_counts_write(struct rw_output *output, const struct rw_fork *fork,
                    const struct rw_contract contracts[], const struct rw_planned_test tests[],
                    size_t count, struct rw_error *err)
{
    RW_AUTO_JW struct rw_jw opcodes = {0};
    RW_AUTO_JW struct rw_jw targets = {0};
    rw_jw_object(&opcodes, NULL);
    rw_jw_object(&targets, NULL);
    for (const struct rw_planned_test *test = tests; test < tests + count; test++) {
        const struct rw_contract *contract = &contracts[test->workload];
        struct rw_code_usage usage = count_block(contract, test);
        rw_jw_object(&opcodes, test->name);
        for (size_t i = 0; i < RW_EVM_OPCODES; i++)
            if (usage.counts.of[i])
                rw_jw_uint(&opcodes, rw_evm_name(i), usage.counts.of[i]);
        rw_jw_end_object(&opcodes);
        if (!contract->workload->target.name)
            continue;
        rw_jw_object(&targets, test->name);
        rw_jw_text(&targets, "operation", contract->workload->target.name);
        rw_jw_uint(&targets, "count", usage.target_count);
        rw_jw_double(&targets, "gas", target_price(contract, fork));
        rw_jw_end_object(&targets);
    }
    if (save(output, "opcodes.json", &opcodes, err) < 0)
        return -1;
    return save(output, "targets.json", &targets, err);
}
