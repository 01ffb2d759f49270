/* A small EVM assembler, and counts of opcodes.
 *
 * Source is opcode names and numbers, separated by white space; `#` and `//` start a comment. A
 * number, decimal or "0x" and up to 32 bytes, is pushed, unless it follows an opcode that takes an
 * operand, such as PUSH2. `REQUIRE` pops a value and, if it is zero, jumps to RW_EVM_FAIL_AT. */
#pragma once

#include "core/base/text.h"

#define RW_EVM_FAIL_AT 5
#define RW_EVM_OPCODES 256

struct rw_evm_counts {
    uint64_t of[RW_EVM_OPCODES];
};
void rw_evm_counts_add(struct rw_evm_counts *sum, const struct rw_evm_counts *counts,
                       uint64_t times);

/* Takes a name in any case, and returns -1 if no opcode has it. */
int rw_evm_opcode(const char *name);
/* Returns NULL for a byte that is no opcode. */
const char *rw_evm_name(size_t opcode);

/* Appends the source's code. */
int rw_evm_assemble(const char *source, struct rw_buf *code, struct rw_error *err);
/* The same for a user's source, which may also be bytecode as a single word of hex. */
int rw_evm_read(const char *source, struct rw_buf *code, struct rw_error *err);

/* Adds each of the code's opcodes once. */
void rw_evm_count(struct rw_span code, struct rw_evm_counts *counts);
/* Tells whether the code has a jump other than those of `REQUIRE`. */
bool rw_evm_jumps(struct rw_span code);
