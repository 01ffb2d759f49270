#include "suites/generate/evm.h"

#include "core/base/strv.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum {
    ISZERO = 0x15,
    JUMP = 0x56,
    JUMPI = 0x57,
    PUSH0 = 0x5f,
    PUSH1 = 0x60,
    PUSH32 = 0x7f,
    DUPN = 0xe6,
    EXCHANGE = 0xe8,
};

/* clang-format off */
#define ONE_TO_16(n) n "1", n "2", n "3", n "4", n "5", n "6", n "7", n "8", n "9", n "10", \
                     n "11", n "12", n "13", n "14", n "15", n "16"
/* NOLINTBEGIN(bugprone-suspicious-missing-comma): ONE_TO_16 joins texts on purpose */
static const char *const names[RW_EVM_OPCODES] = {
    [0x00] = "STOP", "ADD", "MUL", "SUB", "DIV", "SDIV", "MOD", "SMOD", "ADDMOD", "MULMOD", "EXP",
             "SIGNEXTEND",
    [0x10] = "LT", "GT", "SLT", "SGT", "EQ", "ISZERO", "AND", "OR", "XOR", "NOT", "BYTE", "SHL",
             "SHR", "SAR", "CLZ",
    [0x20] = "KECCAK256",
    [0x30] = "ADDRESS", "BALANCE", "ORIGIN", "CALLER", "CALLVALUE", "CALLDATALOAD", "CALLDATASIZE",
             "CALLDATACOPY", "CODESIZE", "CODECOPY", "GASPRICE", "EXTCODESIZE", "EXTCODECOPY",
             "RETURNDATASIZE", "RETURNDATACOPY", "EXTCODEHASH",
    [0x40] = "BLOCKHASH", "COINBASE", "TIMESTAMP", "NUMBER", "PREVRANDAO", "GASLIMIT", "CHAINID",
             "SELFBALANCE", "BASEFEE", "BLOBHASH", "BLOBBASEFEE", "SLOTNUM",
    [0x50] = "POP", "MLOAD", "MSTORE", "MSTORE8", "SLOAD", "SSTORE", "JUMP", "JUMPI", "PC", "MSIZE",
             "GAS", "JUMPDEST", "TLOAD", "TSTORE", "MCOPY", "PUSH0",
    [0x60] = ONE_TO_16("PUSH"), "PUSH17", "PUSH18", "PUSH19", "PUSH20", "PUSH21", "PUSH22", "PUSH23",
             "PUSH24", "PUSH25", "PUSH26", "PUSH27", "PUSH28", "PUSH29", "PUSH30", "PUSH31", "PUSH32",
    [0x80] = ONE_TO_16("DUP"),
    [0x90] = ONE_TO_16("SWAP"),
    [0xa0] = "LOG0", "LOG1", "LOG2", "LOG3", "LOG4",
    [0xe6] = "DUPN", "SWAPN", "EXCHANGE",
    [0xf0] = "CREATE", "CALL", "CALLCODE", "RETURN", "DELEGATECALL", "CREATE2",
    [0xfa] = "STATICCALL",
    [0xfd] = "REVERT", "INVALID", "SELFDESTRUCT",
};
/* NOLINTEND(bugprone-suspicious-missing-comma) */
/* clang-format on */

static const char require[] = {ISZERO, PUSH1, RW_EVM_FAIL_AT, JUMPI};

void rw_evm_counts_add(struct rw_evm_counts *sum, const struct rw_evm_counts *counts,
                       uint64_t times)
{
    for (size_t i = 0; i < RW_EVM_OPCODES; i++)
        sum->of[i] += counts->of[i] * times;
}

int rw_evm_opcode(const char *name)
{
    if (strcasecmp(name, "SHA3") == 0)
        name = "KECCAK256";
    if (strcasecmp(name, "DIFFICULTY") == 0)
        name = "PREVRANDAO";
    for (int i = 0; i < RW_EVM_OPCODES; i++)
        if (names[i] && strcasecmp(names[i], name) == 0)
            return i;
    return -1;
}

const char *rw_evm_name(size_t opcode)
{
    return names[opcode];
}

static size_t operand_length(int opcode)
{
    if (opcode >= PUSH1 && opcode <= PUSH32)
        return (size_t)(opcode - PUSH0);
    return opcode >= DUPN && opcode <= EXCHANGE;
}

static void split_words(const char *source, struct rw_strv *words)
{
    RW_AUTO_FREE char *text = rw_strdup(source);
    bool in_comment = false;
    for (char *at = text; *at; at++) {
        in_comment = *at != '\n' && (in_comment || *at == '#' || rw_starts_with(at, "//"));
        if (in_comment || isspace((unsigned char)*at))
            *at = ' ';
    }
    rw_strv_split(words, text, ' ');
}

/* A decimal gives as few bytes as it needs, and hex as many as it was written with. */
static int read_number(const char *word, struct rw_buf *bytes, struct rw_error *err)
{
    uint64_t number = 0;
    if (rw_parse_u64(rw_span_of(word), 10, &number)) {
        for (int shift = 56; shift >= 0; shift -= 8)
            if (number >> shift)
                rw_buf_add_char(bytes, (char)(number >> shift));
        return 0;
    }
    if (strncasecmp(word, "0x", 2) == 0) {
        RW_AUTO_FREE char *even = rw_format("0x%s%s", strlen(word) % 2 ? "0" : "", word + 2);
        if (rw_hex_decode(rw_span_of(even), bytes) && bytes->length >= 1 && bytes->length <= 32)
            return 0;
    }
    RW_AUTO_FREE char *shown = rw_excerpt(rw_span_of(word), 80);
    return rw_fail(err, EILSEQ, "'%s' is neither a decimal below 2^64 nor 1 to 32 bytes of hex",
                   shown);
}

static int add_push(const char *word, struct rw_buf *code, struct rw_error *err)
{
    RW_AUTO_BUF struct rw_buf bytes = {0};
    if (read_number(word, &bytes, err) < 0)
        return -1;
    rw_buf_add_char(code, (char)(PUSH0 + bytes.length));
    rw_buf_add(code, bytes.data, bytes.length);
    return 0;
}

static int add_operand(int opcode, const char *word, struct rw_buf *code, struct rw_error *err)
{
    RW_AUTO_BUF struct rw_buf bytes = {0};
    if (!word)
        return rw_fail(err, EILSEQ, "%s lacks its operand", names[opcode]);
    if (read_number(word, &bytes, err) < 0)
        return rw_wrap(err, "the operand of %s", names[opcode]);
    if (bytes.length > operand_length(opcode))
        return rw_fail(err, EILSEQ, "%s is too long for %s", word, names[opcode]);
    for (size_t i = bytes.length; i < operand_length(opcode); i++)
        rw_buf_add_char(code, 0);
    rw_buf_add(code, bytes.data, bytes.length);
    return 0;
}

static int fail_unknown(const char *word, struct rw_error *err)
{
    RW_AUTO_STRV struct rw_strv known = {0};
    for (size_t i = 0; i < RW_EVM_OPCODES; i++)
        if (names[i])
            rw_strv_add(&known, names[i]);
    RW_AUTO_FREE char *shown = rw_excerpt(rw_span_of(word), 80);
    const char *nearest = rw_nearest(shown, rw_strv_view(&known));
    rw_error_set(err, EILSEQ, "unknown opcode '%s'", shown);
    if (nearest)
        rw_error_append(err, " (did you mean '%s'?)", nearest);
    return -1;
}

int rw_evm_assemble(const char *source, struct rw_buf *code, struct rw_error *err)
{
    RW_AUTO_STRV struct rw_strv words = {0};
    split_words(source, &words);
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        if (isdigit((unsigned char)*word)) {
            if (add_push(word, code, err) < 0)
                return -1;
        } else if (strcasecmp(word, "REQUIRE") == 0) {
            rw_buf_add(code, require, sizeof require);
        } else {
            int opcode = rw_evm_opcode(word);
            if (opcode < 0)
                return fail_unknown(word, err);
            rw_buf_add_char(code, (char)opcode);
            if (operand_length(opcode) && add_operand(opcode, words.items[++i], code, err) < 0)
                return -1;
        }
    }
    return 0;
}

static size_t next_opcode(struct rw_span code, size_t at)
{
    return at + 1 + operand_length((uint8_t)code.data[at]);
}

int rw_evm_read(const char *source, struct rw_buf *code, struct rw_error *err)
{
    RW_AUTO_STRV struct rw_strv words = {0};
    split_words(source, &words);
    /* A lone push would change the stack's height, so no workload can mean one. */
    if (words.count != 1 || rw_evm_opcode(words.items[0]) >= 0 ||
        words.items[0][strspn(words.items[0], "0123456789abcdefxABCDEFX")])
        return rw_evm_assemble(source, code, err);
    size_t at = code->length;
    if (!rw_hex_decode(rw_span_of(words.items[0]), code))
        return rw_fail(err, EILSEQ, "the bytecode is not whole bytes of hex");
    while (at < code->length)
        at = next_opcode(rw_span_of_buf(code), at);
    return at == code->length ? 0 : rw_fail(err, EILSEQ, "the bytecode ends within an operand");
}

void rw_evm_count(struct rw_span code, struct rw_evm_counts *counts)
{
    for (size_t at = 0; at < code.length; at = next_opcode(code, at))
        counts->of[(uint8_t)code.data[at]]++;
}

bool rw_evm_jumps(struct rw_span code)
{
    for (size_t at = 0; at < code.length; at = next_opcode(code, at)) {
        if (code.length - at >= sizeof require && !memcmp(code.data + at, require, sizeof require))
            at += sizeof require - 1;
        else if (code.data[at] == JUMP || code.data[at] == JUMPI)
            return true;
    }
    return false;
}
