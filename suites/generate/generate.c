/* The order of things in generating a suite or a chain. */
#include "suites/generate/generate.h"

#include "core/base/cancel.h"
#include "core/base/log.h"
#include "suites/generate/config.h"
#include "suites/generate/counts.h"
#include "suites/generate/mixed_chain.h"
#include "suites/generate/probe.h"
#include "suites/generate/state/datadir.h"
#include "suites/generate/workers.h"

struct generation {
    const struct rw_generate_options *options;
    const struct rw_fork *fork;
    char *geth;
    struct rw_workload_list workloads;
    struct rw_contract *contracts; /* Each workload has one. */
    struct rw_planned_test *tests;
    size_t test_count;
    struct rw_output output;
    struct rw_genesis genesis;
    char *genesis_path;
    struct rw_builder builder;
};

static void generation_free(struct generation *g)
{
    for (size_t i = 0; g->contracts && i < g->workloads.count; i++)
        rw_contract_free(&g->contracts[i]);
    free(g->contracts);
    rw_workload_list_free(&g->workloads);
    rw_genesis_free(&g->genesis);
    free(g->tests);
    free(g->genesis_path);
    free(g->geth);
}

static int plan(struct generation *g, struct rw_error *err)
{
    const struct rw_generate_options *options = g->options;
    if (rw_fork_find(options->fork, &g->fork, err) < 0 ||
        rw_workload_list_load(options->workloads, options->chain ? "chain" : "suite", g->fork,
                              &g->workloads, err) < 0)
        return -1;
    if (options->chain)
        return 0;
    g->test_count = options->tests ? options->tests : RW_GENERATE_SIZES * g->workloads.count;
    return rw_plan_tests(&g->workloads, g->fork, g->test_count,
                         options->gas ? options->gas : RW_GENERATE_GAS, &g->tests, err);
}

/* Starts the builder on a genesis without state, where a bad workload shows within a second. */
static enum rw_status build_contracts(struct generation *g, struct rw_error *err)
{
    const struct rw_generate_options *options = g->options;
    g->contracts = rw_alloc(g->workloads.count, sizeof *g->contracts);
    for (size_t i = 0; i < g->workloads.count; i++) {
        g->contracts[i].workload = &g->workloads.items[i];
        g->contracts[i].walks_state =
            (options->state || options->chain) && g->workloads.items[i].existing;
    }
    rw_genesis_init(&g->genesis, g->fork, options->seed);
    g->genesis_path = rw_output_stage(&g->output, "genesis.json");
    g->builder = (struct rw_builder){.fork = g->fork, .seed = options->seed};
    RW_AUTO_FREE char *dir = rw_path_join(options->scratch_dir, "geth-0");
    if (rw_genesis_write(&g->genesis, g->genesis_path, err) < 0 ||
        rw_builder_start(&g->builder, g->geth, g->genesis_path, dir, err) < 0)
        return RW_FAILED;
    enum rw_status status = rw_probe_contracts(&g->builder, g->contracts, g->workloads.count, err);
    for (size_t i = 0; status == RW_DONE && i < g->workloads.count; i++) {
        if (g->workloads.items[i].body.length && rw_contract_build(&g->contracts[i], err) < 0) {
            (void)rw_workload_wrap(&g->workloads.items[i], err);
            status = RW_REFUSED;
        }
    }
    return status;
}

/* The builder works in a copy of the datadir. That lies beside the output, since the temporary
 * folder may be in memory. */
static int start_on_datadir(struct generation *g, struct rw_span header, struct rw_error *err)
{
    RW_AUTO_FREE char *datadir = rw_output_stage(&g->output, "datadir");
    RW_AUTO_FREE char *dir = rw_path_join(g->output.partial_dir, "work");
    RW_AUTO_FREE char *copy = rw_path_join(dir, RW_GETH_DATADIR);
    if (rw_make_dirs(dir, err) < 0 ||
        rw_geth_datadir_make(&g->genesis, header, g->geth, datadir, dir, err) < 0 ||
        rw_exec(RW_ARGV("cp", "-a", "--reflink=auto", datadir, copy),
                &(struct rw_exec_options){.cancellable = true}, err) < 0)
        return rw_wrap(err, "making geth's datadir");
    return rw_builder_start(&g->builder, g->geth, NULL, dir, err);
}

/* Moves the builder to the genesis, which has grown since it was first written. */
static int restart_builder(struct generation *g, struct rw_error *err)
{
    RW_AUTO_BUF struct rw_buf header = {0};
    if (rw_builder_genesis_header(&g->builder, &header, err) < 0)
        return -1;
    rw_geth_stop(&g->builder.geth);
    if (rw_genesis_write(&g->genesis, g->genesis_path, err) < 0)
        return -1;
    if (g->options->state)
        return start_on_datadir(g, rw_span_of_buf(&header), err);
    RW_AUTO_FREE char *dir = rw_path_join(g->options->scratch_dir, "geth-restarted");
    return rw_builder_start(&g->builder, g->geth, g->genesis_path, dir, err);
}

static enum rw_status write_chain(struct generation *g, struct rw_error *err)
{
    const struct rw_generate_options *options = g->options;
    struct rw_mixed_chain chain = {.contracts = g->contracts,
                                   .count = g->workloads.count,
                                   .blocks = options->chain,
                                   .gas = options->gas ? options->gas : RW_GENERATE_CHAIN_GAS,
                                   .state = options->state};
    if (rw_mixed_chain_prepare(&chain, &g->genesis, err) < 0)
        return RW_REFUSED;
    if (restart_builder(g, err) < 0)
        return RW_FAILED;
    return rw_mixed_chain_write(&chain, &g->builder, &g->output, err);
}

static enum rw_status write_tests(struct generation *g, struct rw_error *err)
{
    struct rw_suite_recipe recipe = {g->contracts, g->workloads.count, g->options->state};
    if (rw_check_sizes(&recipe, g->fork, g->tests, g->test_count, err) < 0)
        return RW_REFUSED;
    if (recipe.state) {
        rw_add_suite_state(&recipe, &g->genesis);
        if (restart_builder(g, err) < 0)
            return RW_FAILED;
    }
    struct rw_work work = {.builder = &g->builder,
                           .geth = g->geth,
                           .genesis_path = recipe.state ? NULL : g->genesis_path,
                           .scratch_dir = g->options->scratch_dir,
                           .recipe = &recipe,
                           .tests = g->tests,
                           .count = g->test_count,
                           .output = &g->output};
    if (rw_work_run(&work, err) < 0)
        return RW_FAILED;
    return rw_counts_write(&g->output, g->fork, g->contracts, g->tests, g->test_count, err);
}

static enum rw_status write_all(struct generation *g, struct rw_error *err)
{
    enum rw_status status = build_contracts(g, err);
    if (status == RW_DONE)
        status = g->options->chain ? write_chain(g, err) : write_tests(g, err);
    rw_progress_end();
    if (status == RW_FAILED)
        rw_geth_explain(&g->builder.geth, err);
    rw_geth_stop(&g->builder.geth);
    if (status < 0)
        return status;

    RW_AUTO_BUF struct rw_buf config = {0};
    rw_generated_config_add(&config,
                            &(struct rw_generated_config){.dir = g->output.dir,
                                                          .geth = g->geth,
                                                          .is_chain = g->options->chain,
                                                          .has_datadir = g->options->state});
    if (rw_cancel_check(err) < 0 || rw_output_add(&g->output, "config.yaml", &config, err) < 0)
        return RW_FAILED;
    return rw_output_commit(&g->output, err);
}

enum rw_status rw_generate(const struct rw_generate_options *options, struct rw_error *err)
{
    __attribute__((cleanup(generation_free))) struct generation g = {.options = options};
    if (plan(&g, err) < 0)
        return RW_REFUSED;
    if (rw_geth_find(options->geth, &g.geth, err) < 0)
        return options->geth ? RW_REFUSED : RW_FAILED;

    RW_AUTO_STRV struct rw_strv entries = {0};
    rw_strv_add_all(&entries, options->chain ? RW_ARGV("payloads.jsonl", "fcus.jsonl")
                                             : RW_ARGV("pre-run", "setup", "testing",
                                                       "opcodes.json", "targets.json"));
    rw_strv_add_all(&entries, RW_ARGV("genesis.json", "config.yaml"));
    if (options->state)
        rw_strv_add(&entries, "datadir");
    enum rw_status result =
        rw_output_open(&g.output, options->out_dir, rw_strv_view(&entries), err);
    if (result == RW_DONE)
        result = write_all(&g, err);
    rw_output_close(&g.output);
    return result;
}
