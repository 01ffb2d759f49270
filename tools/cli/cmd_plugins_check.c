/* `plugins check`: holds a plugin to the contract, and to its own descriptor. */
#include "core/base/units.h"
#include "core/trial/contract.h"
#include "core/trial/soundness.h"
#include "tools/cli/trial_flags.h"

#include <inttypes.h>
#include <stdio.h>

#define MAX_ROUNDS 10000

static enum rw_status check_on_client(const struct rw_args *args, const struct rw_trial_spec *spec,
                                      size_t rounds, struct rw_contract_verdict *verdict,
                                      struct rw_error *err)
{
    struct rw_subject_spec client = rw_args_subject(args, rw_args_text(args, "client"));
    client.method = *rw_args_all(args, "method");
    client.options = spec->options;
    struct rw_subject subject = {0};
    struct rw_soundness found = {0};
    enum rw_status status = rw_subject_open(&subject, &client, err);
    if (status == RW_DONE && rw_soundness_judge(&subject, spec->plugin, rounds, &found, err) < 0)
        status = RW_FAILED;
    if (status == RW_DONE && found.verdict == RW_NOT_TRIED)
        status = rw_fail(err, ENOTSUP, "the check cannot run here: %s", found.reason.message);
    *verdict = (struct rw_contract_verdict){found.verdict == RW_SOUND, found.reason};
    return rw_subject_close(&subject, status, err);
}

static enum rw_status check(const struct rw_args *args, const struct rw_trial_spec *spec,
                            size_t rounds, struct rw_contract_verdict *verdict,
                            struct rw_error *err)
{
    if (rw_args_text(args, "client"))
        return check_on_client(args, spec, rounds, verdict, err);
    if (rw_args_text(args, "executable") || rw_args_text(args, "image") ||
        rw_streq(spec->runtime, "docker"))
        return rw_refuse(err, "--executable, --image and the runtime 'docker' need --client");
    return rw_contract_check(spec, rounds, verdict, err) < 0 ? RW_FAILED : RW_DONE;
}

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
    enum rw_status status = check(args, &spec, rounds, &verdict, err);
    if (status < 0)
        return status == RW_REFUSED ? RW_EXIT_USAGE : RW_EXIT_FAILED;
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
    {.name = "client", .value = "NAME", .help = "Use this real client, not the reference client."},
    RW_SUBJECT_FLAGS,
    {.name = "runtime",
     .value = "NAME",
     .choices = rw_subject_runtimes,
     .help = "Where the client runs. By default as a process, if the strategy allows it."},
    RW_STRATEGY_FLAGS,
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
