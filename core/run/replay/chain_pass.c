#include "core/run/replay/chain_pass.h"

#include "core/base/cancel.h"
#include "core/base/log.h"
#include "core/run/reset/chain.h"
#include "core/run/step/catch_up.h"
#include "suites/chain_files.h"

static const struct rw_strategy *strategy_of(struct rw_baseline *baseline)
{
    return &rw_client_spec(rw_baseline_sender(baseline)->client)->reset->plugin.strategy;
}

bool rw_chain_pass_reaches(const struct rw_chain_pass *pass, struct rw_baseline *baseline,
                           const struct rw_test *test)
{
    /* Where nothing can go back, a second attempt at a block is made in place, and is `cached`. */
    return test->chain && pass->is_open &&
           (pass->next <= test->block || strategy_of(baseline)->flags & RW_STRATEGY_NO_RESET);
}

static void warn_of_held_blocks(struct rw_client *client, const struct rw_chain_files *chain)
{
    uint64_t head = rw_client_status(client)->start.number;
    if (head >= chain->first_number && chain->warm_up_count)
        rw_warn("the client's data holds %ju of the chain's %zu warm-up blocks already, so those "
                "warm nothing up",
                (uintmax_t)RW_MIN(head - chain->first_number + 1, chain->warm_up_count),
                chain->warm_up_count);
}

static int open_pass(struct rw_chain_pass *pass, struct rw_baseline *baseline,
                     const struct rw_test *test, struct rw_error *err)
{
    struct rw_client *client = rw_baseline_sender(baseline)->client;
    const struct rw_chain_files *chain = test->chain;
    pass->is_open = false;
    if (rw_catch_up_locate(client, chain, test->block, &pass->next, err) < 0 ||
        (rw_reset_plan_hands_back(rw_client_spec(client)->reset) &&
         rw_baseline_check_depth(baseline, chain->first_number + chain->count - 1, err) < 0) ||
        rw_baseline_begin_test(baseline, test, &pass->caches, err) < 0)
        return -1;
    if (!pass->has_begun)
        warn_of_held_blocks(client, chain);
    if (pass->next < chain->warm_up_count)
        pass->caches = "warm";
    pass->is_open = pass->has_begun = true;
    return 0;
}

static int go_on(struct rw_chain_pass *pass, struct rw_baseline *baseline, struct rw_error *err)
{
    struct rw_datadir *datadir = rw_client_datadir(rw_baseline_sender(baseline)->client);
    if (strategy_of(baseline)->caches == RW_CACHES_WARM)
        pass->caches = "warm";
    return rw_cancel_check(err) < 0 || (datadir && rw_datadir_check(datadir, err) < 0) ? -1 : 0;
}

int rw_chain_pass_begin_test(struct rw_chain_pass *pass, struct rw_baseline *baseline,
                             const struct rw_test *test, bool is_reset, const char **caches,
                             struct rw_error *err)
{
    if (!test->chain)
        return rw_baseline_begin_test(baseline, test, caches, err);
    if ((is_reset ? open_pass(pass, baseline, test, err) : go_on(pass, baseline, err)) < 0)
        return -1;
    *caches = pass->caches;
    if (pass->next >= test->block)
        return 0;
    struct rw_step_sender *sender = rw_baseline_sender(baseline);
    RW_PHASE(rw_client_timer(sender->client), "catch_up");
    return rw_catch_up(sender, test->chain, pass->next, test->block, err);
}

void rw_chain_pass_end_test(struct rw_chain_pass *pass, const struct rw_test *test,
                            const struct rw_step_outcome *outcome)
{
    pass->is_open = test->chain && !outcome->client_lost;
    pass->next = test->block + !outcome->failed;
}
