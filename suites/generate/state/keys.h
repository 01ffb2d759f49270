/* The keys and values of a generated state. Key i is the i-th slot of a contract, and its last 20
 * bytes are the address of the i-th plain account.
 *
 * A loop gets from one key to the next with a single ADD. Yet neighbours lie far apart, also in a
 * database that does not hash its keys. */
#pragma once

#include "suites/generate/keccak.h"

extern const struct rw_word rw_state_stride;

struct rw_word rw_state_origin(uint64_t seed);
struct rw_word rw_state_key(struct rw_word origin, uint64_t index);
/* Returns the slot's value or the account's balance. It always has 64 significant bits. */
uint64_t rw_state_value(struct rw_word key);
