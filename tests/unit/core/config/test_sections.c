/* The sections `live_reporting`, `storage_probe` and `db_compaction`. */
#include "tests/unit/core/config/loading.h"

#define LIVE                                                                                       \
    GETH "runner.live_reporting: {enabled: true, endpoint: 'http://127.0.0.1:1', "                 \
         "token: k7Qw93hushZx1, discovery_path: d}\n"
#define JITTER "runner.live_reporting.jitter_fraction: "
#define COMPACT(keys) GETH "    db_compaction: {enabled: true, " keys "}\n"
#define ON(method) "    datadir: {source_dir: /s, method: " method "}\n"
#define PROMOTING "schelk, schelk_options: {promote_post_pre_runs: true}"

Test(live_reporting, jitter_has_a_default_and_can_be_turned_off)
{
    cr_assert_float_eq(load(LIVE)->live_reporting.jitter, 0.2, 1e-9);
    cr_assert_str_empty(warnings());
    cr_assert_float_eq(load(LIVE, JITTER "0")->live_reporting.jitter, 0.2, 1e-9);
    cr_assert_float_eq(load(LIVE, JITTER "0.5")->live_reporting.jitter, 0.5, 1e-9);
    cr_assert_float_eq(load(LIVE, JITTER "-1")->live_reporting.jitter, 0, 1e-9);
    assert_refused("'20%' is not a number of at most 1", LIVE, JITTER "20%");
    assert_refused("'20' is not a number of at most 1", LIVE, JITTER "20");
}

Test(live_reporting, a_missing_token_turns_it_off_and_a_malformed_value_is_refused)
{
    cr_assert_not(load(GETH
                       "runner.live_reporting: {enabled: true, endpoint: 'http://127.0.0.1:1', "
                       "token: '${UNSET:-}', discovery_path: d}\n")
                      ->live_reporting.enabled);
    assert_contains(warnings(), "'token' is not set, so no live report is sent");
    assert_refused("must be a base URL", LIVE, "runner.live_reporting.endpoint: localhost");
    assert_refused("holds a line end", LIVE, "runner.live_reporting.token: \"k7Qw93hushZx1\\n\"");
}

Test(storage_probe, has_bounds)
{
    assert_refused("at least 64MB", GETH "runner.storage_probe: {enabled: true, file_size: 1MB}");
    assert_refused("at most 1024", GETH "runner.storage_probe: {enabled: true, io_depth: 1025}");
}

Test(db_compaction, takes_one_phase_as_a_plain_text)
{
    const struct rw_plan_compaction *config = &load_instance(COMPACT(""))->compaction;
    cr_assert(rw_compacts(config, RW_BEFORE_BENCHMARKS) &&
              !rw_compacts(config, RW_BEFORE_PRE_RUNS));
    config = &load_instance(COMPACT("when: before_pre_runs") ON("copy"))->compaction;
    cr_assert(!rw_compacts(config, RW_BEFORE_BENCHMARKS) &&
              rw_compacts(config, RW_BEFORE_PRE_RUNS));
}

Test(db_compaction, changes_no_source_without_persist)
{
    assert_refused("would change the source datadir", COMPACT("") ON("direct"));
    assert_refused("before_pre_runs would change the source datadir",
                   COMPACT("when: [before_pre_runs, before_benchmarks], "
                           "persist: {enabled: true, phases: [before_benchmarks]}") ON("direct"));
    assert_refused("with promote_post_pre_runs", COMPACT("when: before_pre_runs") ON(PROMOTING));
    load(COMPACT("persist: {enabled: true}") ON("direct"));
    load(COMPACT("persist: {enabled: true}") ON(PROMOTING));
}

Test(db_compaction, refuses_what_cannot_work)
{
    assert_refused("and not 'later'", COMPACT("when: later"));
    assert_refused("which 'when' does not", COMPACT("persist: {phases: [before_pre_runs]}"));
    assert_refused("geth has no preparation step 'x'", COMPACT("prepare: [x]"));
    assert_refused("before_pre_runs needs a datadir", COMPACT("when: before_pre_runs"));
    assert_refused("'persist' needs a datadir", COMPACT("persist: {enabled: true}"));
    assert_refused("only before_pre_runs", COMPACT("persist: {enabled: true}") ON("zfs"));
    assert_refused("method 'overlayfs'", COMPACT("persist: {enabled: true}") ON("overlayfs"));
    assert_refused("needs schelk_options", COMPACT("persist: {enabled: true}") ON("schelk"));
    assert_refused("besu has no 'compaction.args'",
                   "runner.instances: [{id: a, client: besu, db_compaction: {enabled: true}}]");
}
