#include "suites/generate/state/keys.h"

/* The golden ratio's digits spread its multiples evenly. The last 64 bits are 1, so those of a key
 * count the steps, and no two keys or addresses are equal. */
const struct rw_word rw_state_stride = {{
    0x9e, 0x37, 0x79, 0xb9, 0x7f, 0x4a, 0x7c, 0x15, 0xf3, 0x9c, 0xc0, 0x60, 0x5c, 0xed, 0xc8, 0x34,
    0x10, 0x82, 0x27, 0x6b, 0xf3, 0xa2, 0x72, 0x51, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x01,
}};

struct rw_word rw_state_origin(uint64_t seed)
{
    return rw_derive(seed, "state");
}

struct rw_word rw_state_key(struct rw_word origin, uint64_t index)
{
    /* An index is far below 2^55, so the carry fits. */
    uint64_t carry = 0;
    for (size_t i = sizeof origin.bytes; i-- > 0; carry >>= 8) {
        carry += origin.bytes[i] + rw_state_stride.bytes[i] * index;
        origin.bytes[i] = (uint8_t)carry;
    }
    return origin;
}

uint64_t rw_state_value(struct rw_word key)
{
    uint64_t value = 0;
    for (size_t i = 0; i < 8; i++)
        value = value << 8 | key.bytes[i];
    return value | UINT64_C(1) << 63;
}
