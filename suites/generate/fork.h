/* The forks under which blocks can be built, and what the generator must know of each. The prices
 * of opcodes are not among that: probe.h has geth measure them. */
#pragma once

#include "core/base/mem.h"

#define RW_TRANSFER_GAS 21000
/* From Osaka on, a transaction may spend no more than this (EIP-7825). */
#define RW_CAPPED_TX_GAS (UINT64_C(1) << 24)

struct rw_fork {
    const char *name;
    const char *blob_schedule; /* This is its entry in the genesis, as JSON. */
    uint64_t max_tx_gas;
    uint64_t call_gas;        /* A transaction without value or data costs this much. */
    uint64_t new_account_gas; /* A transfer pays this on top if it creates its recipient. */
    uint64_t deploy_gas;      /* This is enough for the largest contract there can be. */
    uint64_t smallest_gas;    /* A block of this size holds any built-in workload. */
    /* Payloads have a block access list and a slot number, and the chain has builder requests. */
    bool since_amsterdam;
};

/* Both lists are in the order of activation, and the names end in NULL. */
extern const struct rw_fork rw_forks[];
extern const char *const rw_fork_names[];

/* Takes a name in any case, or NULL for the first fork. */
int rw_fork_find(const char *name, const struct rw_fork **fork, struct rw_error *err);
