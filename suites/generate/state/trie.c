#include "suites/generate/state/trie.h"

#include "suites/generate/rlp.h"

#include <string.h>

/* The root's parent has this depth. */
enum { ABOVE_ROOT = -1 };

/* Makes a node of the gathered items, at `depth` on the way to the latest key. */
static struct rw_word store_node(struct rw_trie *trie, int depth)
{
    rw_buf_truncate(&trie->node, 0);
    rw_rlp_list(&trie->node, &trie->items);
    rw_buf_truncate(&trie->items, 0);
    trie->store(trie->context, (struct rw_span){(const char *)trie->nibbles, (size_t)depth},
                rw_span_of_buf(&trie->node));
    return rw_keccak(trie->node.data, trie->node.length);
}

/* Stores a leaf or an extension, which holds the latest key's nibbles from `start` to `end`. */
static struct rw_word store_short_node(struct rw_trie *trie, int start, int end, const void *value,
                                       size_t length)
{
    rw_rlp_path(&trie->items, trie->nibbles + start, (size_t)(end - start), end == RW_KEY_NIBBLES);
    rw_rlp_bytes(&trie->items, value, length);
    return store_node(trie, start);
}

static struct rw_word store_branch(struct rw_trie *trie, int depth)
{
    struct rw_trie_branch *branch = &trie->branches[depth];
    for (int i = 0; i < 16; i++)
        rw_rlp_bytes(&trie->items, branch->children[i].bytes, branch->has_child >> i & 1 ? 32 : 0);
    rw_rlp_bytes(&trie->items, "", 0);
    branch->has_child = 0;
    return store_node(trie, depth);
}

/* A node hangs from the nearest open branch, or from the one where the next key turns off. */
static int parent_of(const struct rw_trie *trie, int depth, int shared)
{
    int parent = depth - 1;
    while (parent > shared && !trie->branches[parent].has_child)
        parent--;
    return parent;
}

/* Stores the latest leaf, and each branch above it that the next key does not pass. The two keys
 * have `shared` nibbles in common. */
static void settle(struct rw_trie *trie, int shared)
{
    int parent = parent_of(trie, RW_KEY_NIBBLES, shared);
    struct rw_word hash =
        store_short_node(trie, parent + 1, RW_KEY_NIBBLES, trie->value.data, trie->value.length);
    while (parent != ABOVE_ROOT) {
        int depth = parent;
        trie->branches[depth].children[trie->nibbles[depth]] = hash;
        trie->branches[depth].has_child |= (uint16_t)(1U << trie->nibbles[depth]);
        if (depth == shared)
            return;
        hash = store_branch(trie, depth);
        parent = parent_of(trie, depth, shared);
        if (parent + 1 < depth)
            hash = store_short_node(trie, parent + 1, depth, hash.bytes, sizeof hash.bytes);
    }
    trie->root = hash;
}

void rw_trie_add(struct rw_trie *trie, struct rw_word key, struct rw_span value)
{
    uint8_t nibbles[RW_KEY_NIBBLES];
    for (size_t i = 0; i < sizeof key.bytes; i++) {
        nibbles[2 * i] = key.bytes[i] >> 4;
        nibbles[2 * i + 1] = key.bytes[i] & 0xf;
    }
    int shared = 0;
    while (shared < RW_KEY_NIBBLES - 1 && nibbles[shared] == trie->nibbles[shared])
        shared++;
    if (trie->has_leaf)
        settle(trie, shared);
    trie->has_leaf = true;
    memcpy(trie->nibbles, nibbles, sizeof nibbles);
    rw_buf_truncate(&trie->value, 0);
    rw_buf_add(&trie->value, value.data, value.length);
}

struct rw_word rw_trie_finish(struct rw_trie *trie)
{
    if (trie->has_leaf)
        settle(trie, ABOVE_ROOT);
    else
        trie->root = rw_keccak("\x80", 1);
    rw_buf_free(&trie->value);
    rw_buf_free(&trie->items);
    rw_buf_free(&trie->node);
    return trie->root;
}
