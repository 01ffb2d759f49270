/* The generated chain's genesis, whose fork is active from the start. */
#pragma once

#include "core/json/write.h"
#include "suites/generate/fork.h"
#include "suites/generate/tx.h"

/* Room for the largest setup block, which may need 70 times the gas of its test. */
#define RW_BLOCK_GAS_LIMIT UINT64_C(50000000000)
#define RW_GENESIS_TIME UINT64_C(1750000000)

struct rw_genesis_account {
    struct rw_address address;
    uint64_t wei;
    struct rw_buf code;
    uint64_t slots; /* Its storage has this many of the keys of state/keys.h. */
};

struct rw_genesis {
    const struct rw_fork *fork;
    uint64_t seed;
    struct rw_genesis_account *accounts;
    size_t count;
    uint64_t plain_accounts; /* These follow the listed ones, at the keys of state/keys.h. */
};

/* The genesis makes this account rich. */
struct rw_account rw_faucet(uint64_t seed);

/* Starts with the fork's system contracts and the faucet. */
void rw_genesis_init(struct rw_genesis *genesis, const struct rw_fork *fork, uint64_t seed);
void rw_genesis_free(struct rw_genesis *genesis);
/* The account is valid until the next one is added. */
struct rw_genesis_account *rw_genesis_add(struct rw_genesis *genesis, struct rw_address address,
                                          uint64_t wei);

/* Returns a listed or a plain account, whose code is borrowed. `origin` is the seed's. */
struct rw_genesis_account rw_genesis_account_at(const struct rw_genesis *genesis,
                                                struct rw_word origin, uint64_t index);
uint64_t rw_genesis_nonce(const struct rw_genesis_account *account);

/* Both write geth's format. The file is streamed, however large the state. */
void rw_genesis_config(const struct rw_genesis *genesis, struct rw_jw *w, const char *key);
int rw_genesis_write(const struct rw_genesis *genesis, const char *path, struct rw_error *err);
