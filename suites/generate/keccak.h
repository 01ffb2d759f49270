/* Words of 256 bits, and those that are derived from a seed with Ethereum's hash. */
#pragma once

#include "core/rpc/keccak.h"

struct rw_word_hex {
    char text[67];
};

/* A value that depends on the seed and the formatted label alone. */
struct rw_word rw_derive(uint64_t seed, const char *format, ...) RW_PRINTF(2, 3);

/* Big-endian; the sum wraps. */
struct rw_word rw_word_of(uint64_t number);
struct rw_word rw_word_plus(struct rw_word word, uint64_t addend);
uint64_t rw_word_low(struct rw_word word);            /* its last 64 bits */
struct rw_word_hex rw_word_show(struct rw_word word); /* with "0x" */
