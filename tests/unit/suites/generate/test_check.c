/* The check of a block's work can fail. */
#include "suites/generate/check.h"
#include "tests/unit/support/scratch.h"

#include <criterion/criterion.h>
#include <inttypes.h>
#include <string.h>

static struct rw_error err;

static struct rw_contract contract = {
    .costs = {.first_pass.gas = 1972, .pass.gas = 1972},
    .passes = 1,
    .round_gas = 2000,
    .reserve_gas = 6000,
};
static uint64_t rounds;

/* The call has 1M gas. */
static int check(const char *logs, uint64_t gas_used)
{
    RW_AUTO_FREE char *text =
        rw_format("{\"gasUsed\":\"0x%" PRIx64 "\",\"logs\":[%s]}", gas_used, logs);
    RW_AUTO_JSON cJSON *receipt = cJSON_Parse(text);
    return rw_check_call(receipt, &contract, rw_forks, 1000000, &rounds, &err);
}

Test(check, accepts_a_full_block_at_the_expected_price)
{
    assert_ok(check("{\"data\":\"0x00\"},{\"data\":\"0x01e7\"}", 21000 + (487 * 2000) + 1500));
    cr_assert_eq(rounds, 487);
}

Test(check, refuses_rounds_that_were_cheaper_or_dearer_than_meant)
{
    assert_fails_with(check("{\"data\":\"0x2000\"}", 996500), "8192 rounds of 2000 gas cannot");
    assert_fails_with(check("{\"data\":\"0x0100\"}", 996500), "256 rounds of 2000 gas cannot");
}

Test(check, refuses_a_block_that_stopped_early_or_ran_no_code)
{
    assert_fails_with(check("{\"data\":\"0x0100\"}", 21000 + (256 * 2000)), "used only");
    assert_fails_with(check("", 21000), "did not report");
}

Test(check, allows_only_the_one_time_costs_that_were_measured)
{
    const char *logs = "{\"data\":\"0x01dd\"}";
    assert_fails_with(check(logs, 21000 + (477 * 2000) + 22000), "477 rounds of 2000 gas cannot");
    contract.costs.setup.gas = 20000;
    assert_ok(check(logs, 21000 + (477 * 2000) + 22000));
}

Test(check, counts_gas_that_was_refunded_as_spent)
{
    uint64_t spent = 21000 + (487 * 2000) + 1500;
    assert_fails_with(check("{\"data\":\"0x01e7\"}", spent - 48700), "cannot have used");
    contract.costs.first_pass.refund = contract.costs.pass.refund = 100;
    assert_ok(check("{\"data\":\"0x01e7\"}", spent - 48700));
    contract.costs.first_pass.refund = contract.costs.pass.refund = 1900;
    assert_ok(check("{\"data\":\"0x01e7\"}", spent - (spent / 5)));
}
