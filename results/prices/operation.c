#include "results/prices/operation.h"

#include <ctype.h>
#include <string.h>

#define DIGITS "0123456789"
#define TRANSACTION_GAS 21000
#define VARIABLE_GAS (-1)
/* No opcode of an ordinary loop costs more than JUMPI. */
#define DEAREST_LOOP_GAS 10
/* An opcode counts if it makes up this share of a block's opcodes, or of its operations. */
#define NOTABLE_SHARE 0.01
#define PLAIN_SHARE 0.98
#define PLAIN_OPCODES "PUSH0 PUSH1 DUP# SWAP# POP JUMPDEST"

/* ---- opcodes ---- */

/* Whether the opcode is among the words. "DUP#" stands for DUP1, DUP2 and so on. */
static bool is_one_of(const char *opcode, const char *words)
{
    int stem = (int)strcspn(opcode, DIGITS);
    RW_AUTO_FREE char *list = rw_format(" %s ", words);
    RW_AUTO_FREE char *exact = rw_format(" %s ", opcode);
    RW_AUTO_FREE char *family = rw_format(" %.*s# ", stem, opcode);
    return strstr(list, exact) || (opcode[stem] && strstr(list, family));
}

/* The prices from Cancun to Osaka, without any growth of memory. */
static int fixed_gas(const char *opcode)
{
    static const struct {
        int gas;
        const char *opcodes;
    } prices[] = {
        {0, "STOP RETURN REVERT"},
        {1, "JUMPDEST"},
        {2, "PUSH0 POP PC MSIZE GAS ADDRESS ORIGIN CALLER CALLVALUE CALLDATASIZE CODESIZE GASPRICE "
            "RETURNDATASIZE COINBASE TIMESTAMP NUMBER PREVRANDAO GASLIMIT CHAINID BASEFEE "
            "BLOBBASEFEE"},
        {3, "PUSH# DUP# SWAP# ADD SUB LT GT SLT SGT EQ ISZERO AND OR XOR NOT BYTE SHL SHR SAR "
            "CALLDATALOAD MLOAD MSTORE MSTORE8 BLOBHASH"},
        {5, "MUL DIV SDIV MOD SMOD SIGNEXTEND CLZ SELFBALANCE"},
        {8, "ADDMOD MULMOD JUMP"},
        {10, "JUMPI"},
        {20, "BLOCKHASH"},
        {100, "TLOAD TSTORE"},
    };
    for (size_t i = 0; i < RW_COUNT(prices); i++)
        if (is_one_of(opcode, prices[i].opcodes))
            return prices[i].gas;
    return VARIABLE_GAS;
}

static double all_opcodes(const struct rw_counted *test)
{
    double sum = 0;
    for (size_t i = 0; i < test->opcodes.count; i++)
        sum += (double)test->opcodes.items[i].value;
    return sum;
}

/* ---- the target ---- */

/* Returns the words of the workload's own name, in upper case and between spaces: those after its
 * folders and its file, and before its parameters. */
static char *own_words(const char *workload)
{
    RW_AUTO_FREE char *head = rw_strndup(workload, strcspn(workload, "["));
    const char *file = strstr(head, ".py");
    const char *folder = strrchr(head, '/');
    const char *start = folder ? folder : head;
    char *words = rw_strdup(file ? file + strlen(".py") : start);
    for (char *at = words; *at; at++)
        *at = isalnum((unsigned char)*at) ? (char)toupper((unsigned char)*at) : ' ';
    return words;
}

/* Returns the block's one notable opcode that is, or else is not, among the words. */
static const char *only_opcode(const struct rw_counted *test, const char *words, bool is_among)
{
    const char *found = NULL;
    double least = NOTABLE_SHARE * all_opcodes(test);
    for (size_t i = 0; i < test->opcodes.count; i++) {
        const struct rw_tally_item *item = &test->opcodes.items[i];
        if ((double)item->value < least || is_one_of(item->name, words) != is_among)
            continue;
        if (found)
            return NULL;
        found = item->name;
    }
    return found;
}

static char *infer_target(const char *workload, const struct rw_counted *test)
{
    const char *parameters = strchr(workload, '[');
    const char *named = parameters ? strstr(parameters, "opcode_") : NULL;
    if (named) {
        named += strlen("opcode_");
        RW_AUTO_FREE char *opcode = rw_strndup(named, strcspn(named, "-]"));
        if (rw_counted_times(test, rw_opcode_spelling(opcode)) > 0)
            return rw_strdup(rw_opcode_spelling(opcode));
    }
    RW_AUTO_FREE char *words = own_words(workload);
    const char *found = only_opcode(test, words, true);
    if (!found)
        found = only_opcode(test,
                            "PUSH# DUP# SWAP# POP JUMP JUMPI JUMPDEST PC GAS ADD SUB LT GT EQ "
                            "ISZERO STOP",
                            false);
    return found ? rw_strdup(found) : NULL;
}

/* A precompile is no opcode, and shows only as calls. Returns NULL for a block without any. */
static const char *call_opcode(const struct rw_counted *test)
{
    double calls = rw_counted_times(test, "CALL");
    double static_calls = rw_counted_times(test, "STATICCALL");
    if (calls + static_calls == 0)
        return NULL;
    return calls > static_calls ? "CALL" : "STATICCALL";
}

/* The names under which EEST's fixtures give a precompile as their target. */
static bool is_precompile(const char *name)
{
    return rw_starts_with(name, "BLS12_") || rw_starts_with(name, "BN128_") ||
           is_one_of(name, "ECRECOVER SHA2-256 RIPEMD-160 IDENTITY MODEXP ECADD ECMUL ECPAIRING "
                           "BLAKE2F POINT_EVALUATION P256VERIFY");
}

static double operations_in(const struct rw_counted *test, const char *name)
{
    if (rw_counted_times(test, name) > 0)
        return rw_counted_times(test, name);
    if (test->target_count > 0 || !is_precompile(name))
        return test->target_count;
    return rw_counted_times(test, call_opcode(test));
}

/* ---- what surrounds it ---- */

static double executed_gas(const struct rw_operation_test *test)
{
    return (double)test->row->gas - TRANSACTION_GAS * (double)test->counted->transactions;
}

/* What the largest test does beyond the smallest is free of the work that each does only once. */
static void describe_loop(struct rw_operation *operation)
{
    const struct rw_operation_test *large = &operation->tests[operation->count - 1];
    const struct rw_operation_test *small = operation->tests;
    if (small->operations >= large->operations)
        small = NULL;
    double more = large->operations - (small ? small->operations : 0);
    double gas = (executed_gas(large) - (small ? executed_gas(small) : 0)) / more;
    bool is_opcode = rw_counted_times(large->counted, operation->name) > 0;
    const char *own = is_opcode ? operation->name : call_opcode(large->counted);
    bool is_gas_known = true;
    double plain = 0;
    for (size_t i = 0; i < large->counted->opcodes.count; i++) {
        const struct rw_tally_item *item = &large->counted->opcodes.items[i];
        double before = small ? rw_counted_times(small->counted, item->name) : 0;
        double each = ((double)item->value - before) / more;
        plain += is_one_of(item->name, PLAIN_OPCODES) ? each : 0;
        each = fmax(each - rw_streq(item->name, own), 0);
        int price = fixed_gas(item->name);
        operation->loop_opcodes += each;
        gas -= each * RW_MAX(price, 0);
        if (each < NOTABLE_SHARE || (price != VARIABLE_GAS && price <= DEAREST_LOOP_GAS))
            continue;
        rw_strv_add(&operation->dear_opcodes, item->name);
        is_gas_known &= price != VARIABLE_GAS;
    }
    rw_strv_sort(&operation->dear_opcodes);
    /* One dear opcode among a hundred plain ones can take most of the time. */
    operation->is_plain = plain >= PLAIN_SHARE * (1 + operation->loop_opcodes) &&
                          is_one_of(operation->name, PLAIN_OPCODES) &&
                          operation->dear_opcodes.count == 0;
    if (large->counted->target_gas > 0)
        operation->gas = large->counted->target_gas;
    else if (fixed_gas(operation->name) != VARIABLE_GAS)
        operation->gas = fixed_gas(operation->name);
    else if (is_gas_known)
        operation->gas = fmax(round(gas), 0);
}

struct rw_operation rw_operation_of(const struct rw_measured_workload *workload,
                                    const struct rw_opcode_counts *counts)
{
    struct rw_operation operation = {0};
    const struct rw_counted *largest = NULL;
    for (size_t i = 0; i < workload->count; i++) {
        const struct rw_counted *test = rw_opcode_counts_find(counts, workload->tests[i]->name);
        if (test && (test->opcodes.count > 0 || test->target_count > 0))
            largest = test;
    }
    operation.has_counts = largest;
    /* In a suite that names its targets, a test without one has none. */
    if (!largest || (!largest->target && counts->has_targets))
        return operation;
    RW_AUTO_FREE char *name =
        largest->target ? rw_strdup(largest->target) : infer_target(workload->name, largest);
    for (size_t i = 0; name && i < workload->count; i++) {
        const struct rw_row *row = workload->tests[i];
        const struct rw_counted *test = rw_opcode_counts_find(counts, row->name);
        if (test && rw_workload_fits(workload, row) && operations_in(test, name) > 0)
            *RW_APPEND(operation.tests, operation.count) =
                (struct rw_operation_test){row, test, operations_in(test, name)};
    }
    if (operation.count == 0)
        return operation;
    operation.name = RW_TAKE(name);
    describe_loop(&operation);
    return operation;
}

void rw_operation_free(struct rw_operation *operation)
{
    free(operation->name);
    free(operation->tests);
    rw_strv_free(&operation->dear_opcodes);
    *operation = (struct rw_operation){0};
}
