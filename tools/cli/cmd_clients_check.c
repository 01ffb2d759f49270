/* `clients check`: tries a client with every strategy. */
#include "core/trial/client_check.h"
#include "tools/cli/trial_flags.h"

static enum rw_exit run(const struct rw_args *args, struct rw_error *err)
{
    const struct rw_subject_spec spec = rw_args_subject(args, rw_args_operand(args, 0));
    RW_AUTO_STRV struct rw_strv names = {0};
    RW_AUTO_CLIENT_CHECK struct rw_client_check check = {0};
    if (rw_args_list(args, "strategy", NULL, &names, err) < 0)
        return RW_EXIT_USAGE;
    enum rw_status status = rw_client_check_run(&spec, rw_strv_view(&names), &check, err);
    if (status < 0)
        return status == RW_REFUSED ? RW_EXIT_USAGE : RW_EXIT_FAILED;
    (rw_args_on(args, "json") ? rw_client_check_print_json : rw_client_check_print)(&check, stdout);
    return rw_client_check_has(&check, RW_SOUND) ? RW_EXIT_OK : RW_EXIT_TESTS_FAILED;
}

static const struct rw_flag flags[] = {
    RW_SUBJECT_FLAGS,
    {.name = "runtime",
     .value = "NAME",
     .choices = rw_subject_runtimes,
     .help = "Where the client runs. By default it follows from the other flags."},
    {.name = "strategy", .value = "NAME", .help = "Try only these, separated by commas."},
    {.name = "json", .help = "Print JSON."},
    {0},
};

const struct rw_command rw_cmd_clients_check = {
    .name = "clients check",
    .operands = "NAME",
    .summary = "Try a client with every strategy, and say which are sound for it.",
    .flags = flags,
    .catches_signals = true,
    .run = run,
};
