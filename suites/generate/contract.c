/* Lays out a workload's contract: entry, the fill loop, the set-up, and the measured loop. */
#include "suites/generate/contract.h"

#include "suites/generate/state/keys.h"

#include <inttypes.h>
#include <string.h>

enum {
    /* A cheaper body is repeated within a round, so that the loop's own opcodes hardly count. */
    CHEAP_BODY_GAS = 100,
    CHEAP_ROUND_GAS = 1500,
    LOOP_GAS = 28,
    /* For the closing log, and for the 2300 gas that SSTORE and a paying CALL want to spare. */
    SPARE_GAS = 4000,
    MAX_CODE_BYTES = 24576,
};

#define BIG_OPERAND "0xf3b1c85d7a9e4026b5d38c17e96a2f40d1875c3be2490fa6738d5e1cb04a96ef"
#define SMALL_OPERAND "0xc74e19a3d8652bf0917c3e5ad2086b4f1d"
#define START "0 CALLDATALOAD"
#define COUNTER_MOVED START " DUP2 SUB"

/* Adds source of our own, which cannot fail. `executed` is NULL for code that a measured call does
 * not reach. */
RW_PRINTF(3, 4)
static void add(struct rw_buf *code, struct rw_evm_counts *executed, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    RW_AUTO_FREE char *source = rw_vformat(format, args);
    va_end(args);
    size_t start = code->length;
    if (rw_evm_assemble(source, code, NULL) < 0)
        abort();
    if (executed)
        rw_evm_count((struct rw_span){code->data + start, code->length - start}, executed);
}

static void add_fill_loop(struct rw_contract *contract)
{
    struct rw_buf *code = &contract->code;
    /* The jump's two-byte target is known only once the loop is laid out. */
    add(code, &contract->each_call, "CALLDATASIZE 32 EQ 0xffff JUMPI");
    size_t loop_at = code->length;
    add(code, NULL, "JUMPDEST");
    rw_buf_add(code, contract->workload->fill.data, contract->workload->fill.length);
    add(code, NULL, "1 ADD " COUNTER_MOVED " 32 CALLDATALOAD GT %zu JUMPI STOP", loop_at);
    code->data[loop_at - 3] = (char)(code->length >> 8);
    code->data[loop_at - 2] = (char)code->length;
    add(code, &contract->each_call, "JUMPDEST");
}

/* Adds everything up to the end of the round's last pass. */
static void add_start(struct rw_contract *contract)
{
    const struct rw_workload_spec *workload = contract->workload;
    struct rw_buf *code = &contract->code;
    /* The first JUMPDEST is at RW_EVM_FAIL_AT, and the second at 9. */
    add(code, &contract->each_call, "CALLDATASIZE 9 JUMPI");
    add(code, NULL, "STOP JUMPDEST 0 0 REVERT");
    add(code, &contract->each_call, "JUMPDEST " BIG_OPERAND " " SMALL_OPERAND " " START);
    if (workload->fill.length && !contract->walks_state)
        add_fill_loop(contract);
    contract->setup_at = code->length;
    rw_buf_add(code, workload->setup.data, workload->setup.length);
    contract->loop_at = code->length;
    add(code, &contract->each_round, "JUMPDEST");
    contract->body_at = code->length;
    for (uint64_t i = 0; i < contract->passes; i++)
        rw_buf_add(code, workload->body.data, workload->body.length);
    contract->body_end = code->length;
}

static int check_size(const struct rw_contract *contract, struct rw_error *err)
{
    if (contract->code.length > MAX_CODE_BYTES)
        return rw_fail(err, EINVAL, "its contract has %zu bytes, and the limit is %d",
                       contract->code.length, MAX_CODE_BYTES);
    return 0;
}

int rw_contract_build(struct rw_contract *contract, struct rw_error *err)
{
    uint64_t pass_gas = contract->costs.pass.gas;
    contract->passes = pass_gas < CHEAP_BODY_GAS ? (CHEAP_ROUND_GAS + pass_gas - 1) / pass_gas : 1;
    contract->round_gas = contract->passes * pass_gas + LOOP_GAS;
    /* A call passes on only 63/64 of what is left. */
    contract->reserve_gas = contract->round_gas + contract->round_gas / 32 + SPARE_GAS;
    add_start(contract);
    add(&contract->code, &contract->each_round, "%s ADD %" PRIu64 " GAS GT %zu JUMPI",
        contract->walks_state ? rw_word_show(rw_state_stride).text : "1", contract->reserve_gas,
        contract->loop_at);
    add(&contract->code, &contract->each_call, COUNTER_MOVED " 0 MSTORE 32 0 LOG0");
    /* Running past the end of the code counts as a STOP. */
    contract->each_call.of[rw_evm_opcode("STOP")]++;
    return check_size(contract, err);
}

int rw_contract_build_probe(struct rw_contract *contract, struct rw_error *err)
{
    contract->passes = 1;
    add_start(contract);
    add(&contract->code, NULL, "1 ADD " COUNTER_MOVED " %d GT %zu JUMPI", RW_PROBE_ROUNDS,
        contract->loop_at);
    return check_size(contract, err);
}

void rw_contract_free(struct rw_contract *contract)
{
    rw_buf_free(&contract->code);
}

uint64_t rw_contract_least_gas(const struct rw_contract *contract, const struct rw_fork *fork)
{
    const struct rw_workload_costs *costs = &contract->costs;
    return fork->call_gas + RW_CONTRACT_FRAME_GAS + costs->setup.gas + costs->first_pass.gas +
           contract->reserve_gas - costs->pass.gas;
}

struct rw_address rw_contract_deploy(const struct rw_contract *contract, const struct rw_fork *fork,
                                     struct rw_account *sender, struct rw_buf *list)
{
    RW_AUTO_BUF struct rw_buf creation = {0};
    /* These ten bytes return all that follows them. */
    add(&creation, NULL, "0x%04zx DUP1 10 0 CODECOPY 0 RETURN", contract->code.length);
    rw_buf_add(&creation, contract->code.data, contract->code.length);
    struct rw_address address = rw_account_next_contract(sender);
    struct rw_tx tx = {
        .gas = fork->deploy_gas, .value_wei = RW_CONTRACT_WEI, .data = rw_span_of_buf(&creation)};
    rw_account_sign(sender, &tx, list);
    return address;
}

void rw_contract_fill(const struct rw_contract *contract, const struct rw_fork *fork,
                      struct rw_address address, struct rw_word counter, uint64_t rounds,
                      struct rw_account *sender, struct rw_buf *list)
{
    /* The gas of one more round pays for the transaction itself. */
    uint64_t most = fork->max_tx_gas / contract->costs.fill_gas - 1;
    for (uint64_t done = 0, share = 0; done < rounds; done += share) {
        share = RW_MIN(rounds - done, most);
        struct rw_word arguments[] = {rw_word_plus(counter, done), rw_word_of(share)};
        struct rw_tx tx = {.to = &address,
                           .gas = (share + 1) * contract->costs.fill_gas,
                           .data = {(const char *)arguments, sizeof arguments}};
        rw_account_sign(sender, &tx, list);
    }
}

void rw_contract_call(struct rw_address address, struct rw_word counter, uint64_t gas,
                      struct rw_account *sender, struct rw_buf *list)
{
    struct rw_tx tx = {
        .to = &address, .gas = gas, .data = {(const char *)counter.bytes, sizeof counter.bytes}};
    rw_account_sign(sender, &tx, list);
}

struct rw_word rw_first_counter(struct rw_word random)
{
    memset(random.bytes, 0, sizeof random.bytes - 19);
    return random;
}
