#include "suites/generate/probe.h"

#include "core/json/scan.h"
#include "suites/generate/genesis.h"

#include <inttypes.h>
#include <string.h>

enum {
    MAX_TRACE_BYTES = 64 << 20,
    /* Fill code is given at least this for each round, which is enough for a new account. */
    LEAST_FILL_GAS = 40000,
    STACK_HEIGHT = 3,
};

/* An executed opcode, with the state before it. */
struct step {
    uint64_t pc, gas, cost, depth, refund;
    int opcode;
    size_t height;
    struct rw_span top, second; /* These are JSON texts. */
};

struct trace {
    struct step *steps;
    size_t count;
};

static void trace_free(struct trace *trace)
{
    free(trace->steps);
}

static uint64_t number_of(struct rw_span text, int base)
{
    uint64_t number = 0;
    return text.data && rw_parse_u64(text, base, &number) ? number : 0;
}

static struct step read_step(struct rw_span json)
{
    struct rw_span pc = {0}, op = {0}, gas = {0}, cost = {0}, depth = {0}, refund = {0},
                   stack = {0};
    const struct rw_scan_wanted wanted[] = {
        {"pc", &pc},       {"op", &op},         {"gas", &gas},    {"gasCost", &cost},
        {"depth", &depth}, {"refund", &refund}, {"stack", &stack}};
    rw_scan_members(json, wanted, RW_COUNT(wanted));
    RW_AUTO_FREE char *name = rw_scan_string(op);
    struct step step = {.pc = number_of(pc, 10),
                        .gas = number_of(gas, 10),
                        .cost = number_of(cost, 10),
                        .depth = number_of(depth, 10),
                        .refund = number_of(refund, 10),
                        .opcode = name ? rw_evm_opcode(name) : -1};
    struct rw_scan scan = rw_scan_open(stack);
    for (struct rw_span word; rw_scan_next(&scan, NULL, &word); step.height++) {
        step.second = step.top;
        step.top = word;
    }
    return step;
}

static bool is_one_of(const struct step *step, const char *const names[])
{
    return step->opcode >= 0 && rw_list_has(names, rw_evm_name((size_t)step->opcode));
}

static bool is_target(const struct step *step, const struct rw_workload_target *target)
{
    if (!target->precompile)
        return target->name && step->opcode == target->opcode;
    return is_one_of(step, RW_ARGV("CALL", "CALLCODE", "DELEGATECALL", "STATICCALL")) &&
           number_of(rw_scan_inside(step->second), 16) == target->precompile;
}

/* A call's `cost` includes the gas that it passes on, so the price is taken from what is left after
 * it, less what the callee's opcodes used. */
static uint64_t price_of(const struct step *step, const struct step *end)
{
    const struct step *next = step + 1;
    while (next < end && next->depth > step->depth)
        next++;
    if (next == end || next->depth < step->depth)
        return step->cost;
    uint64_t callee_gas = next > step + 1 ? step[1].gas - next[-1].gas + next[-1].cost : 0;
    return step->gas - next->gas - callee_gas;
}

/* Returns the first step from `from` on at which the contract itself is at `pc`, or NULL. */
static const struct step *find(const struct trace *trace, const struct step *from, size_t pc)
{
    for (; from && from < trace->steps + trace->count; from++)
        if (from->depth == 1 && from->pc == pc)
            return from;
    return NULL;
}

static enum rw_status measure(const struct rw_workload_spec *workload, const char *part,
                              const struct step *start, const struct step *end,
                              struct rw_code_usage *usage, struct rw_error *err)
{
    if (end->height != STACK_HEIGHT)
        return rw_refuse(err, "its %s finds %d words on the stack, and leaves %zu", part,
                         STACK_HEIGHT, end->height);
    if (end->top.length != start->top.length ||
        memcmp(end->top.data, start->top.data, end->top.length) != 0)
        return rw_refuse(err, "its %s changes the counter, which is the top word of the stack",
                         part);
    *usage = (struct rw_code_usage){.gas = start->gas - end->gas,
                                    .refund = (int64_t)end->refund - (int64_t)start->refund};
    for (const struct step *step = start; step < end; step++) {
        if (step->opcode < 0)
            return rw_refuse(err, "its %s runs a byte that is no opcode", part);
        usage->counts.of[step->opcode]++;
        if (is_target(step, &workload->target)) {
            usage->target_count++;
            usage->target_gas += price_of(step, end + 1);
        }
    }
    return RW_DONE;
}

/* Says why a part did not reach its end. Only a plain call gives the EVM's reason. */
static enum rw_status refuse_unfinished(struct rw_builder *builder, const char *call,
                                        const char *overrides, const struct trace *trace,
                                        const char *part, struct rw_error *err)
{
    bool ended = trace->count && is_one_of(&trace->steps[trace->count - 1],
                                           RW_ARGV("STOP", "RETURN", "SELFDESTRUCT"));
    enum rw_call_outcome outcome =
        rw_builder_call(builder, "eth_call", NULL, err, "[%s,\"latest\",%s]", call, overrides);
    if (outcome >= 0) {
        if (ended)
            return rw_refuse(err, "its %s ends the call, so the loop cannot fill a block", part);
        return rw_refuse(err, "its %s runs too many opcodes to trace; the limit is about 40,000",
                         part);
    }
    if (outcome != RW_CALL_ERROR_REPLY)
        return RW_FAILED;
    rw_error_prefix(err, "its %s fails under %s", part, builder->fork->name);
    return RW_REFUSED;
}

static enum rw_status check_costs(const struct rw_workload_spec *workload,
                                  const struct rw_code_usage *pass,
                                  const struct rw_code_usage *last_pass, struct rw_error *err)
{
    const struct rw_workload_target *target = &workload->target;
    if (pass->gas != last_pass->gas)
        return rw_refuse(err,
                         "every round must cost the same, but its body costs %" PRIu64
                         " gas in the second and %" PRIu64 " in the third",
                         pass->gas, last_pass->gas);
    if (memcmp(&pass->counts, &last_pass->counts, sizeof pass->counts) != 0)
        return rw_refuse(err, "every round must run the same opcodes, but its second and third "
                              "differ");
    if (target->name && !pass->target_count)
        return rw_refuse(err, "its body never runs its target, %s", target->name);
    if (target->gas && pass->target_gas != target->gas * pass->target_count)
        return rw_refuse(err, "its %s costs %.10g gas, and not %" PRIu64, target->name,
                         (double)pass->target_gas / (double)pass->target_count, target->gas);
    return RW_DONE;
}

static enum rw_status trace_rounds(struct rw_builder *builder, const struct rw_contract *probe,
                                   struct rw_address address, struct rw_word counter,
                                   struct rw_workload_costs *costs, struct rw_error *err)
{
    const struct rw_workload_spec *workload = probe->workload;
    RW_AUTO_FREE char *code = rw_alloc(2 * probe->code.length + 1, 1);
    rw_hex_encode(probe->code.data, probe->code.length, code);
    RW_AUTO_FREE char *call =
        rw_format("{\"from\":\"%s\",\"to\":\"%s\",\"gas\":\"0x%" PRIx64 "\",\"data\":\"%s\"}",
                  rw_address_show(rw_faucet(builder->seed).address).text,
                  rw_address_show(address).text, RW_CAPPED_TX_GAS, rw_word_show(counter).text);
    RW_AUTO_FREE char *overrides =
        rw_format("{\"%s\":{\"code\":\"0x%s\",\"balance\":\"0x%" PRIx64 "\"}}",
                  rw_address_show(address).text, code, RW_CONTRACT_WEI);
    RW_AUTO_FREE char *params =
        rw_format("[%s,\"latest\",{\"disableStorage\":true,\"limit\":%d,\"stateOverrides\":%s,"
                  "\"timeout\":\"5m\"}]",
                  call, MAX_TRACE_BYTES, overrides);
    struct rw_span result;
    if (rw_rpc_ask(builder->geth.rpc, "debug_traceCall", params, RW_BUILDER_TIMEOUT_NS, &result,
                   err) < 0)
        return RW_FAILED;
    __attribute__((cleanup(trace_free))) struct trace trace = {0};
    struct rw_scan scan = rw_scan_open(rw_scan_member(result, "structLogs"));
    for (struct rw_span json; rw_scan_next(&scan, NULL, &json);) {
        struct step step = read_step(json);
        costs->may_vary |= step.depth > 1;
        *RW_APPEND(trace.steps, trace.count) = step;
    }

    struct rw_code_usage last_pass;
    struct rw_code_usage *parts[1 + RW_PROBE_ROUNDS] = {&costs->setup, &costs->first_pass,
                                                        &costs->pass, &last_pass};
    const struct step *at = trace.steps;
    for (size_t i = 0; i < RW_COUNT(parts); i++) {
        const char *part = i ? "body" : "setup";
        const struct step *start = find(&trace, at, i ? probe->body_at : probe->setup_at);
        at = find(&trace, start, i ? probe->body_end : probe->loop_at);
        if (!at)
            return refuse_unfinished(builder, call, overrides, &trace, part, err);
        if (measure(workload, part, start, at, parts[i], err) < 0)
            return RW_REFUSED;
    }
    /* The built-in workloads' jumps and callees always take the same path. */
    costs->may_vary = !workload->is_built_in && (costs->may_vary || rw_evm_jumps(workload->body) ||
                                                 rw_evm_jumps(workload->setup));
    return check_costs(workload, &costs->pass, &last_pass, err);
}

/* The state must be in a block, since the price of a write depends on what was there before. */
static enum rw_status fill(struct rw_builder *builder, struct rw_contract *probe,
                           struct rw_account *sender, struct rw_word counter,
                           struct rw_address *address, uint64_t *round_gas, struct rw_error *err)
{
    RW_AUTO_BUF struct rw_buf transactions = {0};
    *address = rw_contract_deploy(probe, builder->fork, sender, &transactions);
    probe->costs.fill_gas = RW_CAPPED_TX_GAS / (RW_PROBE_ROUNDS + 1);
    rw_contract_fill(probe, builder->fork, *address, counter, RW_PROBE_ROUNDS, sender,
                     &transactions);
    RW_AUTO_BUILT_BLOCK struct rw_built_block block = {0};
    if (rw_builder_extend(builder, probe->workload->name, &transactions, &block, err) < 0)
        return block.receipts ? rw_refuse(err, "its fill code reverts, or runs out of gas")
                              : RW_FAILED;
    uint64_t used = rw_receipt_gas(cJSON_GetArrayItem(block.receipts, 1));
    uint64_t each = (used - builder->fork->call_gas) / RW_PROBE_ROUNDS;
    *round_gas = RW_MAX(each + each / 10, (uint64_t)LEAST_FILL_GAS);
    return RW_DONE;
}

static enum rw_status probe_contract(struct rw_builder *builder, struct rw_contract *contract,
                                     struct rw_account *sender, struct rw_error *err)
{
    const struct rw_workload_spec *workload = contract->workload;
    RW_AUTO_CONTRACT struct rw_contract probe = {.workload = workload};
    if (rw_contract_build_probe(&probe, err) < 0)
        return RW_REFUSED;
    struct rw_address address = rw_address_of(rw_derive(builder->seed, "probe"));
    struct rw_word counter = rw_first_counter(rw_derive(builder->seed, "probe %s", workload->name));
    if (workload->fill.length) {
        enum rw_status status =
            fill(builder, &probe, sender, counter, &address, &contract->costs.fill_gas, err);
        if (status < 0)
            return status;
    }
    return trace_rounds(builder, &probe, address, counter, &contract->costs, err);
}

enum rw_status rw_probe_contracts(struct rw_builder *builder, struct rw_contract contracts[],
                                  size_t count, struct rw_error *err)
{
    struct rw_block genesis = builder->head;
    /* A test's block has two before it, whose hashes it may ask for. */
    for (int i = 0; i < 2; i++) {
        RW_AUTO_BUILT_BLOCK struct rw_built_block block = {0};
        if (rw_builder_extend(builder, "probe", &(struct rw_buf){0}, &block, err) < 0)
            return RW_FAILED;
    }
    struct rw_account sender = rw_faucet(builder->seed);
    for (struct rw_contract *contract = contracts; contract < contracts + count; contract++) {
        enum rw_status status = contract->workload->body.length
                                    ? probe_contract(builder, contract, &sender, err)
                                    : RW_DONE;
        if (status < 0) {
            (void)rw_workload_wrap(contract->workload, err);
            return status;
        }
    }
    return rw_builder_rewind(builder, &genesis, err);
}
