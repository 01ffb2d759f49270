/* Hashes, addresses and assembly, against published values. That geth accepts what is signed is
 * shown by tests/e2e/generate.bats. */
#include "suites/generate/evm.h"
#include "suites/generate/tx.h"
#include "tests/unit/support/scratch.h"

#include <criterion/criterion.h>
#include <string.h>

static struct rw_error err;

Test(keccak, matches_known_digests)
{
    cr_assert_str_eq(rw_word_show(rw_keccak("", 0)).text,
                     "0xc5d2460186f7233c927e7db2dcc703c0e500b653ca82273b7bfad8045d85a470");
    cr_assert_str_eq(rw_word_show(rw_keccak("abc", 3)).text,
                     "0x4e03657aea45a94fc7d47ba826c8d667c0d1e6e33a64a036ec44f58fa12d6c45");
}

Test(word, carries_past_64_bits)
{
    cr_assert_str_eq(rw_word_show(rw_word_plus(rw_word_of(UINT64_MAX), 2)).text,
                     "0x0000000000000000000000000000000000000000000000010000000000000001");
}

Test(account, has_the_known_addresses_of_key_one)
{
    struct rw_account account = rw_account_of(rw_word_of(1));
    cr_assert_str_eq(rw_address_show(account.address).text,
                     "0x7e5f4552091a69125d5dfcb7b8c2659029395bdf");
    cr_assert_str_eq(rw_address_show(rw_account_next_contract(&account)).text,
                     "0xf2e246bb76df876cef8b38ae84130f4f55de395b");
}

static const char *assemble(const char *source)
{
    static char hex[200];
    RW_AUTO_BUF struct rw_buf code = {0};
    if (rw_evm_read(source, &code, &err) < 0)
        return err.message;
    rw_hex_encode(code.data, code.length, hex);
    return hex;
}

Test(evm, assembles_mnemonics_and_numbers)
{
    cr_assert_str_eq(assemble("0 256  0x0001 MULMOD SLOAD REQUIRE"), "5f610100610001095415600557");
    cr_assert_str_eq(assemble("push2 0x1 # a, b\n\tPUSH1 0 // c\r\nsha3 DUPN 128"),
                     "610001600020e680");
    cr_assert_str_eq(assemble("PUSH32 1 DUP16 SWAP16 LOG4 CLZ SLOTNUM CREATE2 SELFDESTRUCT") + 62,
                     "00018f9fa41e4bf5ff");
    cr_assert_str_eq(assemble("ADD"), "01");
}

Test(evm, takes_one_word_of_hex_as_bytecode)
{
    cr_assert_str_eq(assemble("0x5F50\n"), "5f50");
    cr_assert_str_eq(assemble("600150"), "600150");
}

Test(evm, names_what_is_wrong)
{
    cr_assert_str_eq(assemble("0 MULMUD"), "unknown opcode 'MULMUD' (did you mean 'MULMOD'?)");
    cr_assert_str_eq(assemble("PUSH1 256"), "256 is too long for PUSH1");
    cr_assert_str_eq(assemble("POP PUSH1"), "PUSH1 lacks its operand");
    cr_assert_str_eq(assemble("0x5f5"), "the bytecode is not whole bytes of hex");
    cr_assert_str_eq(assemble("0x6100"), "the bytecode ends within an operand");
    cr_assert(strstr(assemble("18446744073709551616 POP"), "neither a decimal below 2^64"));
}

Test(evm, sees_opcodes_and_jumps_but_not_their_likeness_in_operands)
{
    RW_AUTO_BUF struct rw_buf code = {0};
    struct rw_evm_counts counts = {0};
    assert_ok(rw_evm_assemble("0x5657 REQUIRE", &code, &err));
    rw_evm_count(rw_span_of_buf(&code), &counts);
    cr_assert(counts.of[0x56] == 0 && counts.of[0x57] == 1 && counts.of[0x61] == 1);
    cr_assert_not(rw_evm_jumps(rw_span_of_buf(&code)));
    assert_ok(rw_evm_assemble("ISZERO 6 JUMPI", &code, &err));
    cr_assert(rw_evm_jumps(rw_span_of_buf(&code)));
}
