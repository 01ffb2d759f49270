/* rewind-bench generate: a suite or a chain of real blocks, built by geth. */
#include "core/base/file.h"
#include "core/base/log.h"
#include "core/base/units.h"
#include "core/host/undo/undoable.h"
#include "suites/generate/generate.h"
#include "tools/cli/command.h"

#include <inttypes.h>
#include <stdio.h>

/* The defaults of --tests and --gas hold only for a suite of the built-in workloads. */
static bool is_given(const struct rw_args *args, const char *flag)
{
    return *rw_args_all(args, flag);
}

static int read_amount(const struct rw_args *args, const char *flag, uint64_t min, uint64_t max,
                       uint64_t *amount, struct rw_error *err)
{
    const char *text = rw_args_text(args, flag);
    if (is_given(args, flag) &&
        (!rw_generate_parse_amount(text, amount) || *amount < min || *amount > max))
        return rw_fail(err, EINVAL,
                       "--%s takes a number from %" PRIu64 " to %" PRIu64
                       ", such as 250000 or 250k, not '%s'",
                       flag, min, max, text);
    return 0;
}

static int read_options(const struct rw_args *args, struct rw_generate_options *options,
                        struct rw_error *err)
{
    uint64_t tests = 0;
    if (rw_args_number(args, "tests", 1, RW_GENERATE_MAX_TESTS, &tests, err) < 0 ||
        rw_args_number(args, "seed", 0, UINT64_MAX, &options->seed, err) < 0 ||
        read_amount(args, "state", 1, RW_GENERATE_MAX_STATE, &options->state, err) < 0 ||
        read_amount(args, "chain", 1, RW_GENERATE_MAX_CHAIN, &options->chain, err) < 0)
        return -1;
    if (!options->chain) {
        if (rw_generate_parse_gas(rw_args_text(args, "gas"), &options->gas, err) < 0)
            return rw_wrap(err, "--gas");
    } else if (is_given(args, "tests")) {
        return rw_fail(err, EINVAL, "--chain excludes --tests: each block of a chain is a test");
    } else if (read_amount(args, "gas", RW_GENERATE_MIN_CHAIN_GAS, RW_GENERATE_MAX_GAS,
                           &options->gas, err) < 0) {
        return -1;
    }
    options->tests = is_given(args, "tests") ? (size_t)tests : 0;
    options->fork = rw_args_text(args, "fork");
    options->workloads = rw_args_all(args, "workloads");
    options->out_dir = rw_args_text(args, "out");
    options->geth = rw_args_text(args, "geth");
    return 0;
}

static char *describe(const struct rw_generate_options *options)
{
    if (options->chain)
        return rw_strdup(rw_show_count(options->chain, "block").text);
    if (!options->tests && *options->workloads)
        return rw_format("%d tests of each workload", RW_GENERATE_SIZES);
    size_t tests = options->tests ? options->tests : RW_GENERATE_TESTS;
    return rw_strdup(rw_show_count(tests, "test").text);
}

static enum rw_exit run(const struct rw_args *args, struct rw_error *err)
{
    struct rw_generate_options options = {0};
    if (read_options(args, &options, err) < 0)
        return RW_EXIT_USAGE;

    struct rw_undo *undo = NULL;
    if (rw_undo_open("generate", &undo, err) < 0)
        return RW_EXIT_FAILED;
    RW_AUTO_FREE char *scratch = NULL;
    int result = rw_undo_make_dir(undo, rw_temp_root(), "rewind-generate-", &scratch, NULL, err);
    options.scratch_dir = scratch;
    if (result == 0)
        result = rw_generate(&options, err);
    struct rw_error leftover;
    if (rw_undo_close(undo, &leftover) < 0)
        rw_warn("%s", leftover.message);
    if (result < 0)
        return result == RW_REFUSED ? RW_EXIT_USAGE : RW_EXIT_FAILED;

    RW_AUTO_FREE char *config = rw_path_join(options.out_dir, "config.yaml");
    RW_AUTO_FREE char *made = describe(&options);
    rw_info("generated %s; give this file to `rewind-bench run --config`:", made);
    puts(config);
    return RW_EXIT_OK;
}

const struct rw_command rw_cmd_generate = {
    .name = "generate",
    .summary = "Build a suite of real blocks with geth, and a config that runs it.",
    .flags =
        (const struct rw_flag[]){
            {.name = "out",
             .value = "DIR",
             .required = true,
             .help = "A new or empty folder, or one that generate wrote before"},
            {.name = "tests",
             .value = "N",
             .fallback = "550",
             .help = "How many tests; with --workloads, ten of each"},
            {.name = "seed",
             .value = "S",
             .fallback = "1",
             .help = "The same seed gives the same bytes"},
            {.name = "gas",
             .value = "GAS",
             .fallback = "20M",
             .help = "The largest blocks' gas; the others have 1 to 9 tenths of it"},
            {.name = "workloads",
             .value = "FILE",
             .help = "Your own workloads; repeat it to add more, or `built-in`"},
            {.name = "state",
             .value = "N",
             .help = "Put N storage slots and N accounts into the genesis"},
            {.name = "fork",
             .value = "NAME",
             .fallback = "prague",
             .help = "prague, osaka, bpo1, bpo2, amsterdam or bogota"},
            {.name = "chain",
             .value = "N",
             .help = "A chain of N mixed blocks, of up to 1M gas by default, in place of tests"},
            {.name = "geth", .value = "PATH", .help = "The geth to use, if not the one on PATH"},
            {0},
        },
    .catches_signals = true,
    .run = run,
};
