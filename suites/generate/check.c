/* A contract logs how many rounds it ran. Since the price of a round is known, the call's gas then
 * tells whether the rounds did what they were meant to. */
#include "suites/generate/check.h"

#include "suites/generate/builder.h"

#include <inttypes.h>
#include <string.h>

/* Whatever its stride, the counter's last 64 bits rise by one in each round. */
static uint64_t logged_rounds(const cJSON *receipt)
{
    const cJSON *logs = rw_json_get(receipt, "logs");
    const char *data = rw_json_text(cJSON_GetArrayItem(logs, cJSON_GetArraySize(logs) - 1), "data");
    return rw_quantity(data && strlen(data) > 18 ? data + strlen(data) - 16 : data);
}

/* A receipt has the gas after its refund, which is at most a fifth of what was spent. */
static uint64_t spent_gas(const cJSON *receipt, const struct rw_workload_costs *costs,
                          uint64_t passes)
{
    int64_t refund =
        costs->setup.refund + costs->first_pass.refund + (int64_t)(passes - 1) * costs->pass.refund;
    uint64_t used = rw_receipt_gas(receipt);
    return used + (refund > 0 ? RW_MIN((uint64_t)refund, (used + 3) / 4) : 0);
}

int rw_check_call(const cJSON *receipt, const struct rw_contract *contract,
                  const struct rw_fork *fork, uint64_t gas, uint64_t *rounds, struct rw_error *err)
{
    const struct rw_workload_costs *costs = &contract->costs;
    *rounds = logged_rounds(receipt);
    if (*rounds == 0 || *rounds > gas)
        return rw_fail(err, EPROTO, "the contract did not report its rounds");

    /* A block's second call may find done what the set-up and the first pass do only once. */
    uint64_t later = fork->call_gas + *rounds * contract->round_gas - costs->pass.gas;
    uint64_t least = later + RW_MIN(costs->first_pass.gas, costs->pass.gas);
    uint64_t most = later + RW_MAX(costs->first_pass.gas, costs->pass.gas) + costs->setup.gas +
                    RW_CONTRACT_FRAME_GAS;
    uint64_t spent = spent_gas(receipt, costs, *rounds * contract->passes);
    if (spent < least || spent > most)
        return rw_fail(err, EPROTO,
                       "%" PRIu64 " rounds of %" PRIu64 " gas cannot have used %" PRIu64
                       " gas; every round must cost the same",
                       *rounds, contract->round_gas, spent);
    if (spent + contract->reserve_gas < gas)
        return rw_fail(err, EPROTO, "the block used only %" PRIu64 " of its %" PRIu64 " gas", spent,
                       gas);
    return 0;
}
