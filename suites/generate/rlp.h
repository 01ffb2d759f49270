/* Ethereum's RLP encoding, and the root of the trie that a block makes of a list. */
#pragma once

#include "core/base/text.h"
#include "suites/generate/keccak.h"

/* Each appends one item. */
void rw_rlp_bytes(struct rw_buf *out, const void *bytes, size_t length);
void rw_rlp_word(struct rw_buf *out, const uint8_t bytes[32]); /* as a number */
void rw_rlp_number(struct rw_buf *out, uint64_t number);
/* The path of a trie's leaf or extension has up to 64 nibbles, one in each byte. */
void rw_rlp_path(struct rw_buf *out, const uint8_t nibbles[], size_t count, bool is_leaf);
/* `items` holds the encoded items, one after another. */
void rw_rlp_list(struct rw_buf *out, const struct rw_buf *items);

/* The root of a Merkle Patricia trie in which each value's key is the RLP of its index. */
struct rw_word rw_list_trie_root(const struct rw_buf values[], size_t count);
