/* The flags that the benchmarks of strategies and the two checks share. */
#pragma once

#include "core/trial/subject.h"
#include "tools/bench/comparison.h"
#include "tools/cli/command.h"

extern const char *const rw_trial_runtimes[];
extern const char *const rw_subject_runtimes[];

/* clang-format off */
#define RW_STRATEGY_FLAGS \
    {.name = "method", .value = "NAME", .fallback = "copy", .help = "The datadir method."}, \
    {.name = "option", .value = "KEY=VALUE", .help = "An option of the strategy; may be repeated."}

#define RW_SUBJECT_FLAGS \
    {.name = "executable", .value = "PATH", .help = "The client's program, to run as a process."}, \
    {.name = "image", .value = "IMAGE", .help = "The client's image, to run in a container."}

#define RW_BENCH_FLAGS \
    {.name = "dir", .value = "DIR", .help = "Where to work. By default in $TMPDIR or /tmp."}, \
    {.name = "json", .help = "Print JSON."}

#define RW_COMPARISON_FLAGS \
    {.name = "dirty", .value = "SIZE", \
     .help = "How much of the heap a block writes. By default 16m, or the smallest heap."}, \
    {.name = "data", .value = "SIZE", \
     .help = "The size of the reference client's datadir. Several give a row each."}, \
    {.name = "data-dirty", .value = "SIZE", \
     .help = "How much of the datadir a block writes. By default 4m, or the smallest datadir."}, \
    {.name = "runtime", .value = "NAME", .choices = rw_trial_runtimes, \
     .help = "Where the client runs. By default as a process, if the strategy allows it."}, \
    RW_STRATEGY_FLAGS, \
    RW_BENCH_FLAGS
/* clang-format on */

int rw_args_method(const struct rw_args *args, const char **method, struct rw_error *err);
/* Reads RW_SUBJECT_FLAGS, --runtime and --config. */
struct rw_subject_spec rw_args_subject(const struct rw_args *args, const char *client);

/* Runs the contenders and prints the rows. It reads RW_COMPARISON_FLAGS, --heap and --runs. */
enum rw_exit rw_cli_compare(const struct rw_args *args, struct rw_comparison *comparison,
                            const struct rw_measurement *how, struct rw_error *err);
