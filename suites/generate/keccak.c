#include "suites/generate/keccak.h"

#include "core/base/text.h"

#include <inttypes.h>

struct rw_word rw_derive(uint64_t seed, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    RW_AUTO_FREE char *label = rw_vformat(format, args);
    va_end(args);
    RW_AUTO_BUF struct rw_buf text = {0};
    rw_buf_printf(&text, "rewind-bench %" PRIu64 " %s", seed, label);
    return rw_keccak(text.data, text.length);
}

struct rw_word rw_word_plus(struct rw_word word, uint64_t addend)
{
    for (size_t i = sizeof word.bytes; i-- > 0 && addend;) {
        uint64_t sum = word.bytes[i] + (addend & 0xff);
        word.bytes[i] = (uint8_t)sum;
        addend = (addend >> 8) + (sum >> 8);
    }
    return word;
}

struct rw_word rw_word_of(uint64_t number)
{
    return rw_word_plus((struct rw_word){0}, number);
}

uint64_t rw_word_low(struct rw_word word)
{
    uint64_t low = 0;
    for (size_t i = sizeof word.bytes - sizeof low; i < sizeof word.bytes; i++)
        low = low << 8 | word.bytes[i];
    return low;
}

struct rw_word_hex rw_word_show(struct rw_word word)
{
    struct rw_word_hex hex = {"0x"};
    rw_hex_encode(word.bytes, sizeof word.bytes, hex.text + 2);
    return hex;
}
