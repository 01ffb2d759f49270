#include "core/trial/contract.h"

#include "core/base/cancel.h"
#include "core/base/log.h"
#include "core/base/units.h"

static int run_rounds(struct rw_trial *trial, size_t rounds, struct rw_error *err)
{
    if (rw_trial_capture(trial, err) < 0)
        return -1;
    if (rw_trial_reset_strictly(trial, err) < 0)
        return rw_wrap(err, "the rollback before the first test");
    for (size_t round = 1; round <= rounds; round++) {
        rw_progress("round %zu of %zu", round, rounds);
        if (rw_trial_play(trial, round - 1, err) < 0 || rw_trial_reset_strictly(trial, err) < 0 ||
            rw_trial_check_thoroughly(trial, err) < 0)
            return rw_wrap(err, "round %zu", round);
    }
    return 0;
}

static int judge(struct rw_testbed *testbed, const struct rw_trial_spec *spec, size_t rounds,
                 struct rw_contract_verdict *verdict, struct rw_error *err)
{
    struct rw_trial trial = {0};
    if (rw_trial_check(&trial, testbed, spec, err) < 0 || rw_trial_boot(&trial, err) < 0)
        return rw_trial_close(&trial, rw_wrap(err, "the check cannot run here"), err);
    verdict->passed = run_rounds(&trial, rounds, &verdict->reason) == 0;
    rw_progress_end();
    return rw_trial_close(&trial, rw_cancel_check(err), err);
}

int rw_contract_check(const struct rw_trial_spec *spec, size_t rounds,
                      struct rw_contract_verdict *verdict, struct rw_error *err)
{
    /* The last round repeats the first one's block, if the plugin promises to forget it. */
    bool forgets = spec->plugin->strategy.flags & (RW_STRATEGY_FORGETS_BLOCKS | RW_STRATEGY_BY_RPC);
    const struct rw_testbed_workload workload = {
        .heap_bytes = 16 * RW_MIB,
        .heap_dirty_bytes = 2 * RW_MIB,
        .data_bytes = 20 * RW_MIB,
        .data_dirty_bytes = RW_MIB,
        .tests = forgets && rounds > 1 ? rounds - 1 : rounds,
    };
    struct rw_testbed testbed;
    int result = -1;
    if (rw_testbed_open(&testbed, "plugins check", NULL, err) == 0 &&
        rw_testbed_set(&testbed, &workload, err) == 0)
        result = judge(&testbed, spec, rounds, verdict, err);
    return rw_testbed_close(&testbed, result, err);
}
