/* `plugins check`: holds a plugin to the contract, and to its own descriptor. */
#include "core/base/units.h"
#include "core/trial/contract.h"
#include "tools/cli/trial_flags.h"

#include <inttypes.h>
#include <stdio.h>

#define MAX_ROUNDS 10000

static enum rw_exit run(const struct rw_args *args, struct rw_error *err)
{
    RW_AUTO_PLUGIN struct rw_plugin plugin = {0};
    struct rw_trial_spec spec = {
        .plugin = &plugin,
        .runtime = rw_args_text(args, "runtime"),
        .options = rw_args_all(args, "option"),
    };
    uint64_t rounds = 0;
    if (rw_args_number(args, "rounds", 1, MAX_ROUNDS, &rounds, err) < 0 ||
        rw_args_method(args, &spec.method, err) < 0 ||
        rw_plugin_load_file(rw_args_operand(args, 0), &plugin, err) < 0)
        return RW_EXIT_USAGE;
    for (const char *const *option = spec.options; *option; option++)
        if (rw_trial_check_option(&plugin, *option, err) < 0)
            return RW_EXIT_USAGE;

    struct rw_contract_verdict verdict = {0};
    if (rw_contract_check(&spec, rounds, &verdict, err) < 0)
        return RW_EXIT_FAILED;
    if (!verdict.passed) {
        printf("%s: FAILED: %s\n", plugin.strategy.name, verdict.reason.message);
        return RW_EXIT_TESTS_FAILED;
    }
    printf("%s: passed %s%s\n", plugin.strategy.name, rw_show_count(rounds, "round").text,
           plugin.strategy.flags & RW_STRATEGY_NO_RESET
               ? "; it promises no reset, so no state was compared"
               : " of change, rollback and comparison");
    return RW_EXIT_OK;
}

static const struct rw_flag flags[] = {
    {.name = "rounds", .value = "N", .fallback = "3", .help = "How often to change and roll back."},
    RW_TRIAL_FLAGS,
    {0},
};

const struct rw_command rw_cmd_plugins_check = {
    .name = "plugins check",
    .operands = "FILE.so",
    .summary = "Check that a strategy really puts a client's state back.",
    .flags = flags,
    .catches_signals = true,
    .run = run,
};
