#include "suites/generate/fork.h"

#include "core/base/strv.h"

#include <strings.h>

#define BLOBS(target, max, fraction)                                                               \
    "{\"target\":" #target ",\"max\":" #max ",\"baseFeeUpdateFraction\":" #fraction "}"
#define PRAGUE_PRICES .call_gas = 21000, .deploy_gas = 6000000, .smallest_gas = 200000
/* Each byte of new state costs 1530 gas (EIP-8037), and an account counts as 120 bytes. */
#define AMSTERDAM_RULES                                                                            \
    .call_gas = 15000, .new_account_gas = 183600, .deploy_gas = 50000000, .smallest_gas = 300000,  \
    .since_amsterdam = true

const struct rw_fork rw_forks[] = {
    {"prague", BLOBS(6, 9, 5007716), UINT64_MAX, PRAGUE_PRICES},
    {"osaka", BLOBS(6, 9, 5007716), RW_CAPPED_TX_GAS, PRAGUE_PRICES},
    {"bpo1", BLOBS(10, 15, 8346193), RW_CAPPED_TX_GAS, PRAGUE_PRICES},
    {"bpo2", BLOBS(14, 21, 11684671), RW_CAPPED_TX_GAS, PRAGUE_PRICES},
    {"amsterdam", BLOBS(14, 21, 11684671), RW_CAPPED_TX_GAS, AMSTERDAM_RULES},
    {"bogota", BLOBS(14, 21, 11684671), RW_CAPPED_TX_GAS, AMSTERDAM_RULES},
};
const char *const rw_fork_names[] = {"prague",    "osaka",  "bpo1", "bpo2",
                                     "amsterdam", "bogota", NULL};
_Static_assert(RW_COUNT(rw_fork_names) == RW_COUNT(rw_forks) + 1, "each fork has its name");

int rw_fork_find(const char *name, const struct rw_fork **fork, struct rw_error *err)
{
    for (size_t i = 0; i < RW_COUNT(rw_forks); i++) {
        if (!name || strcasecmp(name, rw_forks[i].name) == 0) {
            *fork = &rw_forks[i];
            return 0;
        }
    }
    RW_AUTO_FREE char *known = rw_list_join(rw_fork_names, ", ");
    return rw_fail(err, EINVAL, "the fork '%s' is not one of %s", name, known);
}
