/* Every choice comes from the seed and the block's number, so a shorter chain is the start of a
 * longer one. */
#include "suites/generate/mixed_chain.h"

#include "core/base/cancel.h"
#include "core/base/log.h"
#include "suites/generate/state/keys.h"

#include <inttypes.h>
#include <string.h>

enum {
    SENDERS = 16,
    FEW_KEYS = 500,
    MOST_EXTRA_GAS = 400000, /* A call gets up to this much more than its first round needs. */
    COLD_READ_GAS = 2100,    /* No round reaches another key of the state for less. */
};

static struct rw_account sender_at(uint64_t seed, size_t index)
{
    return rw_account_of(rw_derive(seed, "sender %zu", index));
}

static struct rw_address address_of(uint64_t seed, const struct rw_workload_spec *workload)
{
    return rw_address_of(rw_derive(seed, "contract %s", workload->name));
}

/* Returns how many accounts there are, or how many slots the workload's contract has. The
 * contracts that need slots share the state's among them. */
static uint64_t keys_of(const struct rw_mixed_chain *chain, enum rw_existing existing)
{
    if (!chain->state)
        return FEW_KEYS;
    uint64_t sharers = 0;
    for (size_t i = 0; existing == RW_EXISTING_SLOTS && i < chain->count; i++)
        sharers += chain->contracts[i].workload->existing == RW_EXISTING_SLOTS;
    return sharers ? (chain->state + sharers - 1) / sharers : chain->state;
}

static uint64_t least_gas(const struct rw_contract *contract, const struct rw_fork *fork)
{
    if (contract->workload->kind == RW_WORKLOAD_TRANSFER_SAME)
        return RW_TRANSFER_GAS;
    if (contract->workload->kind == RW_WORKLOAD_TRANSFER_NEW)
        return RW_TRANSFER_GAS + fork->new_account_gas;
    return rw_contract_least_gas(contract, fork);
}

static int check_workload(const struct rw_mixed_chain *chain, const struct rw_contract *contract,
                          const struct rw_fork *fork, struct rw_error *err)
{
    const struct rw_workload_spec *workload = contract->workload;
    uint64_t least = least_gas(contract, fork);
    if (workload->fill.length && !contract->walks_state)
        return rw_fail(err, EINVAL, "a chain has no setup blocks, and so cannot run 'fill'");
    if (contract->walks_state && keys_of(chain, workload->existing) * COLD_READ_GAS < least)
        return rw_fail(err, EINVAL, "the state is too small for one call; raise --state");
    if (least > chain->gas && !workload->is_built_in)
        return rw_fail(err, EINVAL, "it needs %" PRIu64 " gas; raise --gas", least);
    if (least > chain->gas)
        rw_warn("the chain has no %s, which needs a --gas of %" PRIu64, workload->name, least);
    return 0;
}

enum rw_status rw_mixed_chain_prepare(const struct rw_mixed_chain *chain,
                                      struct rw_genesis *genesis, struct rw_error *err)
{
    for (size_t i = 0; i < SENDERS; i++)
        rw_genesis_add(genesis, sender_at(genesis->seed, i).address, UINT64_MAX);
    for (size_t i = 0; i < chain->count; i++) {
        const struct rw_contract *contract = &chain->contracts[i];
        const struct rw_workload_spec *workload = contract->workload;
        if (check_workload(chain, contract, genesis->fork, err) < 0) {
            (void)rw_workload_wrap(workload, err);
            return RW_REFUSED;
        }
        if (!workload->body.length)
            continue;
        struct rw_genesis_account *account =
            rw_genesis_add(genesis, address_of(genesis->seed, workload), RW_CONTRACT_WEI);
        rw_buf_add(&account->code, contract->code.data, contract->code.length);
        if (workload->existing == RW_EXISTING_SLOTS)
            account->slots = keys_of(chain, RW_EXISTING_SLOTS);
    }
    genesis->plain_accounts = keys_of(chain, RW_EXISTING_ACCOUNTS);
    return RW_DONE;
}

struct mixer {
    const struct rw_mixed_chain *chain;
    struct rw_builder *builder;
    struct rw_account senders[SENDERS];
    struct rw_word random;
};

static struct rw_word next_word(struct mixer *mixer)
{
    mixer->random = rw_keccak(mixer->random.bytes, sizeof mixer->random.bytes);
    return mixer->random;
}

static uint64_t below(struct mixer *mixer, uint64_t limit)
{
    return rw_word_low(next_word(mixer)) % limit;
}

/* Returns any workload that `gas` pays for, or NULL. */
static const struct rw_contract *choose(struct mixer *mixer, uint64_t gas)
{
    const struct rw_contract *chosen = NULL;
    uint64_t candidates = 0;
    for (size_t i = 0; i < mixer->chain->count; i++) {
        const struct rw_contract *contract = &mixer->chain->contracts[i];
        if (least_gas(contract, mixer->builder->fork) <= gas && below(mixer, ++candidates) == 0)
            chosen = contract;
    }
    return chosen;
}

/* Returns the gas that the transaction is given, which is at most `room`. */
static uint64_t add_transaction(struct mixer *mixer, const struct rw_contract *contract,
                                uint64_t room, struct rw_buf *transactions)
{
    const struct rw_workload_spec *workload = contract->workload;
    uint64_t seed = mixer->builder->seed;
    uint64_t keys = keys_of(mixer->chain, workload->existing);
    uint64_t gas = least_gas(contract, mixer->builder->fork);
    struct rw_account *sender = &mixer->senders[below(mixer, SENDERS)];
    struct rw_word counter = rw_first_counter(next_word(mixer));
    if (!workload->body.length) {
        if (workload->kind == RW_WORKLOAD_TRANSFER_SAME)
            counter = rw_state_key(rw_state_origin(seed), 0);
        struct rw_address to = rw_address_of(counter);
        rw_account_sign(sender, &(struct rw_tx){.to = &to, .gas = gas, .value_wei = 1},
                        transactions);
        return gas;
    }
    gas += below(mixer, RW_MIN(mixer->chain->gas / 4, (uint64_t)MOST_EXTRA_GAS));
    gas = RW_MIN(gas, room);
    if (contract->walks_state) {
        gas = RW_MIN(gas, keys * COLD_READ_GAS);
        counter = rw_state_key(rw_state_origin(seed), below(mixer, keys - gas / COLD_READ_GAS + 1));
    }
    rw_contract_call(address_of(seed, workload), counter, gas, sender, transactions);
    return gas;
}

static int build_block(struct mixer *mixer, uint64_t number, struct rw_built_block *block,
                       struct rw_error *err)
{
    const struct rw_mixed_chain *chain = mixer->chain;
    RW_AUTO_FREE char *label = rw_format("chain %" PRIu64, number);
    mixer->random = rw_derive(mixer->builder->seed, "mix %s", label);
    uint64_t room = chain->gas - below(mixer, chain->gas / 2);
    if (!choose(mixer, room))
        room = chain->gas;
    RW_AUTO_BUF struct rw_buf transactions = {0};
    RW_AUTO_STRV struct rw_strv names = {0};
    for (const struct rw_contract *contract; (contract = choose(mixer, room));) {
        room -= add_transaction(mixer, contract, room, &transactions);
        rw_strv_add(&names, contract->workload->name);
    }
    if (rw_builder_extend(mixer->builder, label, &transactions, block, err) == 0)
        return 0;
    size_t failed = rw_first_failure(block->receipts);
    if (block->receipts && failed < names.count)
        rw_error_prefix(err, "the workload %s", names.items[failed]);
    return rw_wrap(err, "building block %" PRIu64, number);
}

int rw_mixed_chain_write(const struct rw_mixed_chain *chain, struct rw_builder *builder,
                         struct rw_output *output, struct rw_error *err)
{
    struct mixer mixer = {.chain = chain, .builder = builder};
    for (size_t i = 0; i < SENDERS; i++)
        mixer.senders[i] = sender_at(builder->seed, i);
    builder->ids_are_block_numbers = true;

    RW_AUTO_FREE char *payloads_path = rw_output_stage(output, "payloads.jsonl");
    RW_AUTO_FREE char *fcus_path = rw_output_stage(output, "fcus.jsonl");
    RW_AUTO_NEW_FILE struct rw_new_file payloads = {0};
    RW_AUTO_NEW_FILE struct rw_new_file fcus = {0};
    if (rw_new_file_open(&payloads, payloads_path, err) < 0 ||
        rw_new_file_open(&fcus, fcus_path, err) < 0)
        return -1;
    for (uint64_t number = 1; number <= chain->blocks; number++) {
        rw_progress("generating block %" PRIu64 " of %" PRIu64, number, chain->blocks);
        RW_AUTO_BUILT_BLOCK struct rw_built_block block = {0};
        if (rw_cancel_check(err) < 0 || build_block(&mixer, number, &block, err) < 0)
            return -1;
        size_t first_line = strcspn(block.step.data, "\n") + 1;
        if (rw_write_all(payloads.fd, block.step.data, first_line, err) < 0 ||
            rw_write_all(fcus.fd, block.step.data + first_line, block.step.length - first_line,
                         err) < 0)
            return rw_wrap(err, "writing the chain to %s", output->dir);
    }
    return rw_new_file_commit(&payloads, err) < 0 ? -1 : rw_new_file_commit(&fcus, err);
}
