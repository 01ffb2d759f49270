/* Builds a Merkle Patricia trie of hashed keys that arrive in order, in constant memory. It keeps
 * only the branches above the latest key, and hands over each node once that is complete. */
#pragma once

#include "core/base/text.h"
#include "suites/generate/keccak.h"

#define RW_KEY_NIBBLES 64

struct rw_trie {
    /* Gets the nibbles that lead to a node, one in each byte, and the node's RLP. */
    void (*store)(void *context, struct rw_span path, struct rw_span node);
    void *context;

    /* The rest starts zeroed. The latest leaf waits here until the next key shows its depth. */
    bool has_leaf;
    uint8_t nibbles[RW_KEY_NIBBLES];
    struct rw_buf value, items, node;
    struct rw_trie_branch {
        uint16_t has_child;
        struct rw_word children[16];
    } branches[RW_KEY_NIBBLES];
    struct rw_word root;
};

/* A value is RLP of at least eight bytes. No node is then short enough to stand in its parent,
 * unless two hashes start with the same 12 bytes. */
void rw_trie_add(struct rw_trie *trie, struct rw_word key, struct rw_span value);
/* Stores the last nodes, frees the trie's memory, and returns the root. */
struct rw_word rw_trie_finish(struct rw_trie *trie);
