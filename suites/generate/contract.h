/* The contract around a workload's body.
 *
 * Called with one word, the counter's first value, it runs rounds until its gas is nearly gone, and
 * logs how far the counter has moved. A round is one or more passes through the body. Called with a
 * second word, it runs that many rounds of the workload's fill code. Called with nothing, it
 * returns. */
#pragma once

#include "suites/generate/evm.h"
#include "suites/generate/tx.h"
#include "suites/generate/workloads.h"

#define RW_CONTRACT_WEI UINT64_C(1000000000)
/* A call spends no more than this on its data and on the contract's own code outside the loop. */
#define RW_CONTRACT_FRAME_GAS 5000
#define RW_PROBE_ROUNDS 3

/* What a stretch of code does when it runs, together with the code that it calls. */
struct rw_code_usage {
    uint64_t gas;
    int64_t refund;
    uint64_t target_count, target_gas; /* The gas is that of all its target operations. */
    struct rw_evm_counts counts;
};

/* A first pass may differ from the later ones, since it is the first to touch things. */
struct rw_workload_costs {
    struct rw_code_usage setup, first_pass, pass;
    uint64_t fill_gas; /* This is enough for one round of the fill code. */
    bool may_vary;     /* A pass could take another path than those that were measured. */
};

struct rw_contract {
    const struct rw_workload_spec *workload;
    struct rw_workload_costs costs;
    /* The counter steps through the keys of the genesis's state, and there is no fill code. */
    bool walks_state;
    struct rw_buf code;
    size_t setup_at, loop_at, body_at, body_end;
    uint64_t passes; /* A round has this many. */
    uint64_t round_gas;
    uint64_t reserve_gas; /* The loop ends once no more than this is left. */
    /* A call executes these opcodes besides the workload's. */
    struct rw_evm_counts each_call, each_round;
};

/* Lays out the code, from the first three fields. */
int rw_contract_build(struct rw_contract *contract, struct rw_error *err);
/* Lays out code that runs RW_PROBE_ROUNDS rounds of one pass. It needs only the workload. */
int rw_contract_build_probe(struct rw_contract *contract, struct rw_error *err);
void rw_contract_free(struct rw_contract *contract);
#define RW_AUTO_CONTRACT __attribute__((cleanup(rw_contract_free)))

/* A call with less gas than this may not finish its first round. */
uint64_t rw_contract_least_gas(const struct rw_contract *contract, const struct rw_fork *fork);

/* Each adds transactions to `list`, as rw_account_sign does. The first returns the new address. */
struct rw_address rw_contract_deploy(const struct rw_contract *contract, const struct rw_fork *fork,
                                     struct rw_account *sender, struct rw_buf *list);
void rw_contract_fill(const struct rw_contract *contract, const struct rw_fork *fork,
                      struct rw_address address, struct rw_word counter, uint64_t rounds,
                      struct rw_account *sender, struct rw_buf *list);
void rw_contract_call(struct rw_address address, struct rw_word counter, uint64_t gas,
                      struct rw_account *sender, struct rw_buf *list);

/* Clears all but 19 bytes, so that all values that are counted up from it are addresses too. */
struct rw_word rw_first_counter(struct rw_word random);
