/* Blocks, built and executed by geth, as the lines of a step file. */
#pragma once

#include "core/base/clock.h"
#include "core/rpc/chain.h"
#include "suites/generate/fork.h"
#include "suites/generate/geth.h"
#include "suites/generate/tx.h"

#define RW_BUILDER_TIMEOUT_NS (600 * RW_SECOND)

struct rw_builder {
    const struct rw_fork *fork;
    uint64_t seed;
    bool ids_are_block_numbers; /* Otherwise every line has the id 1. */
    struct rw_geth geth;
    struct rw_block head; /* Only its number and hash are set. */
};

struct rw_built_block {
    struct rw_buf step; /* It holds the payload's line and the forkchoice call's. */
    uint64_t gas_paid;  /* This is the sum of the receipts' gas. */
    cJSON *receipts;    /* They are also there if building failed because a transaction did. */
};
void rw_built_block_free(struct rw_built_block *block);
#define RW_AUTO_BUILT_BLOCK __attribute__((cleanup(rw_built_block_free)))

/* Starts the geth of a builder whose fork and seed are set, as rw_geth_start does. */
int rw_builder_start(struct rw_builder *builder, const char *program, const char *genesis_path,
                     const char *dir, struct rw_error *err);
/* Makes an ordinary call. `*result`, if wanted, is the caller's. */
enum rw_call_outcome rw_builder_call(struct rw_builder *builder, const char *method, cJSON **result,
                                     struct rw_error *err, const char *params_format, ...)
    RW_PRINTF(5, 6);
/* Builds a block of exactly these transactions (from rw_account_sign) on the head, and sends geth
 * the very lines of the step. `label` makes the block differ from every other. */
int rw_builder_extend(struct rw_builder *builder, const char *label,
                      const struct rw_buf *transactions, struct rw_built_block *block,
                      struct rw_error *err);
int rw_builder_rewind(struct rw_builder *builder, const struct rw_block *head,
                      struct rw_error *err);
int rw_builder_balance(struct rw_builder *builder, struct rw_address address, uint64_t *wei,
                       struct rw_error *err);
/* Appends the header's RLP. */
int rw_builder_genesis_header(struct rw_builder *builder, struct rw_buf *header,
                              struct rw_error *err);

uint64_t rw_receipt_gas(const cJSON *receipt);
/* Returns the number of receipts before the first that is no success. */
size_t rw_first_failure(const cJSON *receipts);
/* A JSON-RPC quantity; UINT64_MAX if the text is none. */
uint64_t rw_quantity(const char *text);
