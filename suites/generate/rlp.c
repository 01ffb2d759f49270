#include "suites/generate/rlp.h"

#include <string.h>

enum { RLP_STRING = 0x80, RLP_LIST = 0xc0, RLP_SHORT_MAX = 55 };

static struct rw_span without_leading_zeros(const uint8_t *bytes, size_t length)
{
    size_t zeros = 0;
    while (zeros < length && bytes[zeros] == 0)
        zeros++;
    return (struct rw_span){(const char *)bytes + zeros, length - zeros};
}

static void rlp_header(struct rw_buf *out, unsigned kind, size_t length)
{
    if (length <= RLP_SHORT_MAX) {
        rw_buf_add_char(out, (char)(kind + length));
        return;
    }
    struct rw_word word = rw_word_of(length);
    struct rw_span digits = without_leading_zeros(word.bytes, sizeof word.bytes);
    rw_buf_add_char(out, (char)(kind + RLP_SHORT_MAX + digits.length));
    rw_buf_add(out, digits.data, digits.length);
}

void rw_rlp_bytes(struct rw_buf *out, const void *bytes, size_t length)
{
    if (length != 1 || *(const uint8_t *)bytes >= RLP_STRING)
        rlp_header(out, RLP_STRING, length);
    rw_buf_add(out, bytes, length);
}

void rw_rlp_word(struct rw_buf *out, const uint8_t bytes[32])
{
    struct rw_span digits = without_leading_zeros(bytes, 32);
    rw_rlp_bytes(out, digits.data, digits.length);
}

void rw_rlp_number(struct rw_buf *out, uint64_t number)
{
    struct rw_word word = rw_word_of(number);
    rw_rlp_word(out, word.bytes);
}

void rw_rlp_list(struct rw_buf *out, const struct rw_buf *items)
{
    rlp_header(out, RLP_LIST, items->length);
    rw_buf_add(out, items->data, items->length);
}

struct entry {
    uint8_t key[18]; /* One nibble in each byte, and zeros after the last. */
    size_t key_length;
    const struct rw_buf *value;
};

static int by_key(const void *a, const void *b)
{
    const struct entry *left = a, *right = b;
    return memcmp(left->key, right->key, sizeof left->key);
}

/* The first nibble says whether the node is a leaf, and whether the path's length is odd. */
void rw_rlp_path(struct rw_buf *out, const uint8_t nibbles[], size_t count, bool is_leaf)
{
    uint8_t packed[33] = {(uint8_t)((is_leaf ? 0x20 : 0) | (count % 2 ? 0x10 | nibbles[0] : 0))};
    for (size_t i = count % 2; i < count; i += 2)
        packed[1 + i / 2] = (uint8_t)(nibbles[i] << 4 | nibbles[i + 1]);
    rw_rlp_bytes(out, packed, 1 + count / 2);
}

static void add_node(struct rw_buf *out, const struct entry entries[], size_t count, size_t depth);

/* A node stands in its parent itself if it is shorter than a hash. */
static void add_child(struct rw_buf *out, const struct entry entries[], size_t count, size_t depth)
{
    RW_AUTO_BUF struct rw_buf node = {0};
    add_node(&node, entries, count, depth);
    struct rw_word hash = rw_keccak(node.data, node.length);
    if (node.length < sizeof hash.bytes)
        rw_buf_add(out, node.data, node.length);
    else
        rw_rlp_bytes(out, hash.bytes, sizeof hash.bytes);
}

/* The entries are sorted, and agree in their first `depth` nibbles. No key starts another. */
static void add_node(struct rw_buf *out, const struct entry entries[], size_t count, size_t depth)
{
    if (count == 0) {
        rw_rlp_bytes(out, "", 0);
        return;
    }
    size_t common = depth;
    while (common < entries->key_length && entries->key[common] == entries[count - 1].key[common])
        common++;
    RW_AUTO_BUF struct rw_buf items = {0};
    if (count == 1) {
        rw_rlp_path(&items, entries->key + depth, common - depth, true);
        rw_rlp_bytes(&items, entries->value->data, entries->value->length);
    } else if (common > depth) {
        rw_rlp_path(&items, entries->key + depth, common - depth, false);
        add_child(&items, entries, count, common);
    } else {
        /* A branch has a child for each nibble, and a seventeenth item, which stays empty. */
        for (size_t nibble = 0, first = 0, end = 0; nibble <= 16; nibble++, first = end) {
            while (end < count && entries[end].key[depth] == nibble)
                end++;
            add_child(&items, entries + first, end - first, depth + 1);
        }
    }
    rw_rlp_list(out, &items);
}

struct rw_word rw_list_trie_root(const struct rw_buf values[], size_t count)
{
    RW_AUTO_FREE struct entry *entries = rw_alloc(count + 1, sizeof *entries);
    for (size_t i = 0; i < count; i++) {
        RW_AUTO_BUF struct rw_buf key = {0};
        rw_rlp_number(&key, i);
        entries[i] = (struct entry){.key_length = 2 * key.length, .value = &values[i]};
        for (size_t k = 0; k < key.length; k++) {
            entries[i].key[2 * k] = (uint8_t)key.data[k] >> 4;
            entries[i].key[2 * k + 1] = (uint8_t)key.data[k] & 0xf;
        }
    }
    qsort(entries, count, sizeof *entries, by_key);
    RW_AUTO_BUF struct rw_buf root = {0};
    add_node(&root, entries, count, 0);
    return rw_keccak(root.data, root.length);
}
