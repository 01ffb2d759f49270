# shellcheck shell=bash
# For the tests of live-rewind. Load lib/common first.

# usage: run_live SUITE_DIR INSTANCE_JSON [RUNNER_JSON]   The instance is laid over one that verifies
# everything. LIVE_LAUNCHER may hold words to put before the command.
run_live() {
    jq -n --argjson instance "$2" --argjson runner "${3:-{\}}" --arg repo "$REPO" \
        '{runner: ({client_dirs: [$repo + "/tests/e2e/live/clients", $repo + "/config/examples/clients"],
          benchmark: {results_dir: "results"},
          instances: [{id: "it", rollback_strategy: "live-rewind", strategy_options: {verify: "full"}}
                      * $instance]} * $runner)}' >live.yaml
    run "${LIVE_LAUNCHER[@]}" rewind-bench run --config "$1/config.yaml" --config live.yaml
}

# usage: expect_rewound COUNT   All tests are ok, and no reset was a full one.
expect_rewound() {
    expect_run 0
    expect_all_ok "$(last_run results)" "$1"
    expect_json "$(last_run results)/result.json" '[.tests[].rewind.samples[].full_reset // empty]' '[]'
}

# The sum of one of the plugin's counters over the last run.
counter() {
    jq --arg name "$1" '.rewind.counters[$name] // 0' "$(last_run results)/result.json"
}

build_lmdb_server() {
    [[ -e /usr/include/lmdb.h ]] || skip_unless_ci "LMDB's header is not installed"
    cc -O2 -D_GNU_SOURCE -o lmdb-server "$REPO/tests/e2e/live/lmdb_server.c" -llmdb
}
