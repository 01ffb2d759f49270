/* Turns workloads into blocks. For given flags, a test's bytes depend on its name alone. */
#include "suites/generate/blocks.h"

#include "suites/generate/check.h"
#include "suites/generate/counts.h"
#include "suites/generate/state/keys.h"

#include <inttypes.h>

#define SENDER_WEI UINT64_C(1000000000000000000)

/* A test in the making. */
struct job {
    struct rw_builder *builder;
    struct rw_output *output;
    struct rw_planned_test *test;
    const struct rw_contract *contract;
    uint64_t state;
    struct rw_account sender;
    struct rw_word salt;
};

/* A block has as few calls as the fork allows, all of one size. */
struct calls {
    uint64_t count, gas;
    uint64_t rounds; /* No call gets through more than these. */
};

static struct calls split_into_calls(const struct rw_contract *contract, const struct rw_fork *fork,
                                     uint64_t gas)
{
    uint64_t count = (gas - 1) / fork->max_tx_gas + 1;
    return (struct calls){count, gas / count, gas / count / contract->round_gas};
}

enum rw_status rw_check_sizes(const struct rw_suite_recipe *recipe, const struct rw_fork *fork,
                              const struct rw_planned_test tests[], size_t count,
                              struct rw_error *err)
{
    uint64_t least_state = 0;
    const char *hungriest = NULL;
    for (const struct rw_planned_test *test = tests; test < tests + count; test++) {
        const struct rw_contract *contract = &recipe->contracts[test->workload];
        if (!contract->workload->body.length)
            continue;
        struct calls calls = split_into_calls(contract, fork, test->gas);
        if (calls.gas < rw_contract_least_gas(contract, fork))
            return rw_refuse(err,
                             "%s: the workload %s needs %" PRIu64 " gas for one round, and the "
                             "test %s has less; raise --gas",
                             contract->workload->origin, contract->workload->name,
                             rw_contract_least_gas(contract, fork), test->name);
        if (contract->walks_state && calls.count * calls.rounds > least_state) {
            least_state = calls.count * calls.rounds;
            hungriest = test->name;
        }
    }
    if (least_state > recipe->state)
        return rw_refuse(err, "the test %s needs a --state of at least %" PRIu64, hungriest,
                         least_state);
    return RW_DONE;
}

static struct rw_account deployer_of(uint64_t seed)
{
    return rw_account_of(rw_derive(seed, "deployer"));
}

static struct rw_address slot_holder_of(uint64_t seed)
{
    return rw_address_of(rw_derive(seed, "slot holder"));
}

/* One account holds all the slots. It delegates (EIP-7702) to the address at which every test's
 * setup block deploys its contract, so any stateful workload runs on them, with no proxy between.
 */
void rw_add_suite_state(const struct rw_suite_recipe *recipe, struct rw_genesis *genesis)
{
    struct rw_account deployer = deployer_of(genesis->seed);
    struct rw_address delegate = rw_account_next_contract(&deployer);
    rw_genesis_add(genesis, deployer.address, SENDER_WEI);
    struct rw_genesis_account *holder =
        rw_genesis_add(genesis, slot_holder_of(genesis->seed), RW_CONTRACT_WEI);
    rw_buf_add(&holder->code, "\xef\x01\x00", 3);
    rw_buf_add(&holder->code, delegate.bytes, sizeof delegate.bytes);
    holder->slots = recipe->state;
    genesis->plain_accounts = recipe->state;
}

static int write_step(struct rw_builder *builder, struct rw_output *output, const char *folder,
                      const char *name, const struct rw_buf *transactions,
                      struct rw_built_block *block, struct rw_error *err)
{
    RW_AUTO_FREE char *path = rw_format("%s/%s", folder, name);
    if (rw_builder_extend(builder, path, transactions, block, err) < 0)
        return rw_wrap(err, "in %s/", folder);
    return output ? rw_output_add(output, path, &block->step, err) : 0;
}

static int write_funding(struct rw_builder *builder, struct rw_output *output, struct rw_address to,
                         struct rw_error *err)
{
    struct rw_account faucet = rw_faucet(builder->seed);
    struct rw_tx tx = {.to = &to,
                       .gas = RW_TRANSFER_GAS + builder->fork->new_account_gas,
                       .value_wei = SENDER_WEI};
    RW_AUTO_BUF struct rw_buf transactions = {0};
    rw_account_sign(&faucet, &tx, &transactions);
    RW_AUTO_BUILT_BLOCK struct rw_built_block block = {0};
    return write_step(builder, output, "pre-run", "1-funding.txt", &transactions, &block, err);
}

int rw_write_pre_run(struct rw_builder *builder, struct rw_output *output,
                     struct rw_generated_base *baseline, struct rw_error *err)
{
    const struct rw_suite_recipe *recipe = baseline->recipe;
    baseline->sender = rw_account_of(rw_derive(builder->seed, "sender"));
    baseline->addresses = rw_alloc(recipe->count, sizeof *baseline->addresses);
    if (write_funding(builder, output, baseline->sender.address, err) < 0)
        return -1;

    RW_AUTO_BUF struct rw_buf transactions = {0};
    for (size_t i = 0; i < recipe->count; i++)
        if (recipe->contracts[i].workload->kind == RW_WORKLOAD_COMPUTE)
            baseline->addresses[i] = rw_contract_deploy(&recipe->contracts[i], builder->fork,
                                                        &baseline->sender, &transactions);
    RW_AUTO_BUILT_BLOCK struct rw_built_block block = {0};
    if (write_step(builder, output, "pre-run", "2-contracts.txt", &transactions, &block, err) < 0)
        return -1;
    baseline->head = builder->head;
    return 0;
}

static int write_setup(struct job *job, uint64_t rounds, struct rw_address *address,
                       struct rw_error *err)
{
    const struct rw_contract *contract = job->contract;
    const struct rw_fork *fork = job->builder->fork;
    RW_AUTO_BUF struct rw_buf transactions = {0};
    if (job->state) {
        struct rw_account deployer = deployer_of(job->builder->seed);
        rw_contract_deploy(contract, fork, &deployer, &transactions);
        *address = slot_holder_of(job->builder->seed);
    } else {
        *address = rw_contract_deploy(contract, fork, &job->sender, &transactions);
    }
    if (contract->workload->fill.length && !contract->walks_state)
        rw_contract_fill(contract, fork, *address, job->salt, rounds, &job->sender, &transactions);
    RW_AUTO_BUILT_BLOCK struct rw_built_block block = {0};
    return write_step(job->builder, job->output, "setup", job->test->name, &transactions, &block,
                      err);
}

/* Returns the value at `offset` among the `total` that the test's counter may take. */
static struct rw_word counter_at(const struct job *job, uint64_t offset, uint64_t total)
{
    if (!job->contract->walks_state)
        return rw_word_plus(job->salt, offset);
    uint64_t first = rw_word_low(job->salt) % (job->state - total + 1);
    return rw_state_key(rw_state_origin(job->builder->seed), first + offset);
}

static int write_contract_test(struct job *job, struct rw_address address, struct rw_error *err)
{
    const struct rw_contract *contract = job->contract;
    const struct rw_fork *fork = job->builder->fork;
    struct calls calls = split_into_calls(contract, fork, job->test->gas);
    uint64_t total = calls.count * calls.rounds;
    if (contract->workload->kind == RW_WORKLOAD_STATEFUL &&
        write_setup(job, total, &address, err) < 0)
        return -1;

    RW_AUTO_BUF struct rw_buf transactions = {0};
    for (uint64_t i = 0; i < calls.count; i++)
        rw_contract_call(address, counter_at(job, i * calls.rounds, total), calls.gas, &job->sender,
                         &transactions);
    RW_AUTO_BUILT_BLOCK struct rw_built_block block = {0};
    if (write_step(job->builder, job->output, "testing", job->test->name, &transactions, &block,
                   err) < 0)
        return -1;
    job->test->transactions = calls.count;
    const cJSON *receipt = NULL;
    cJSON_ArrayForEach (receipt, block.receipts) {
        uint64_t rounds = 0;
        if (rw_check_call(receipt, contract, fork, calls.gas, &rounds, err) < 0)
            return -1;
        job->test->rounds += rounds;
    }
    return contract->costs.may_vary ? rw_counts_verify(job->builder, contract, job->test, err) : 0;
}

static int write_transfer_test(struct job *job, struct rw_error *err)
{
    bool same_account = job->contract->workload->kind == RW_WORKLOAD_TRANSFER_SAME;
    uint64_t count = 0, gas = 0;
    struct rw_address to = {0};
    RW_AUTO_BUF struct rw_buf transactions = {0};
    for (;; count++) {
        bool creates = !same_account || count == 0;
        struct rw_tx tx = {.to = &to,
                           .gas = RW_TRANSFER_GAS +
                                  (creates ? job->builder->fork->new_account_gas : 0),
                           .value_wei = 1};
        if (gas + tx.gas > job->test->gas)
            break;
        gas += tx.gas;
        to = rw_address_of(rw_word_plus(job->salt, same_account ? 0 : count));
        rw_account_sign(&job->sender, &tx, &transactions);
    }
    RW_AUTO_BUILT_BLOCK struct rw_built_block block = {0};
    uint64_t wei = 0;
    if (write_step(job->builder, job->output, "testing", job->test->name, &transactions, &block,
                   err) < 0 ||
        rw_builder_balance(job->builder, to, &wei, err) < 0)
        return -1;
    if (block.gas_paid != gas || wei != (same_account ? count : 1))
        return rw_fail(err, EPROTO,
                       "%" PRIu64 " transfers used %" PRIu64 " gas, and the last recipient has "
                       "%" PRIu64 " wei",
                       count, block.gas_paid, wei);
    job->test->transactions = count;
    return 0;
}

int rw_write_test(struct rw_builder *builder, struct rw_output *output,
                  const struct rw_generated_base *baseline, struct rw_planned_test *test,
                  struct rw_error *err)
{
    struct job job = {.builder = builder,
                      .output = output,
                      .test = test,
                      .contract = &baseline->recipe->contracts[test->workload],
                      .state = baseline->recipe->state,
                      .sender = baseline->sender,
                      .salt = rw_first_counter(rw_derive(builder->seed, "salt %s", test->name))};
    int result = job.contract->workload->body.length
                     ? write_contract_test(&job, baseline->addresses[test->workload], err)
                     : write_transfer_test(&job, err);
    if (result < 0 || rw_builder_rewind(builder, &baseline->head, err) < 0)
        return rw_wrap(err, "building %s", test->name);
    return 0;
}
