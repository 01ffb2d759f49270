#!/usr/bin/env bats
# The condition in which real geth is timed: its cache of precompile results, a warm-up, its garbage
# collector, and how far its own call can take it back.

load lib/common

setup_file() {
    enter_scratch
    need_program geth
    export SUITE=$PWD/suite
    rewind-bench generate --out "$SUITE" --tests 4 --gas 6M
}

setup() {
    enter_scratch
    geth_pid='' external=''
}

teardown() {
    [[ -z $geth_pid ]] || kill -KILL "$geth_pid"
}

# usage: run_suite RUNNER_KEYS   Sets $dir.
run_suite() {
    echo "runner: {$1}" >more.yaml
    run rewind-bench run --config "$SUITE/config.yaml" --config more.yaml
    dir=$(last_run)
}

expect_verdicts() {
    expect_json "$dir/result.json" \
        '[.tests | to_entries[] | (.key | split("/")[0]), .value.rewind.verdict] | join(" ")' "$*"
}

@test "geth's cache is off by default, and where a wrapper undoes that, a precompile gets no figure" {
    run_suite 'benchmark: {tests: {filter: sha256}}'
    expect_run 0
    expect_json "$dir/config.json" .instance.environment.GETH_CACHE_NOPRECOMPILE true
    run_suite "benchmark: {tests: {filter: 'regex:sha256|mulmod'}},
        instances: [{id: geth, client: geth, entrypoint: [env, -u, GETH_CACHE_NOPRECOMPILE, geth]}]"
    expect_run 1 "touches a precompile" "--cache.noprecompile"
    expect_verdicts arithmetic ok precompile cached
    # A capture holds what the pre-run steps put into that cache, but a new process does not.
    local wrapped="benchmark.tests.filter: sha256, instances: [{id: geth, client: geth,
        entrypoint: [env, -u, GETH_CACHE_NOPRECOMPILE, geth], rollback_strategy"
    run_suite "$wrapped: live-rewind}]"
    expect_verdicts precompile cached
    run_suite "$wrapped: container-recreate}]"
    expect_verdicts precompile ok
}

@test "an external geth gives a figure for a precompile only with its cache off" {
    start_external_geth "$SUITE/genesis.json"
    run_suite "$external"
    expect_verdicts arithmetic ok precompile cached sstore ok transfer ok
    kill -KILL "$geth_pid"
    wait "$geth_pid" || true
    rm -r data
    start_external_geth "$SUITE/genesis.json" --cache.noprecompile
    run_suite "$external"
    expect_run 0
    expect_json "$dir/result.json" '.rewind.phases_ns | has("trace")' false
}

@test "self_warm_up's copies are executed and rejected, and the measured blocks stay unknown" {
    run_suite 'benchmark: {self_warm_up: 2}, client.config.rollback_strategy: live-rewind'
    expect_run 0
    expect_all_ok "$dir" 4
    (($(grep -c 'inserting block failed.*invalid merkle root' "$dir/container.log") == 8))
    expect_json "$dir/result.json" '[.tests[].rewind.samples[].caches] | unique' '["as-captured"]'
}

# usage: expect_collections IN_ALL BY_TEST
expect_collections() {
    expect_run 0
    expect_json "$dir/result.json" \
        '[.rewind, [.tests[].rewind.samples[0]][] | .counters.garbage_collections // 0] | [.[0], .[1:]]' "[$1,$2]"
}

@test "a capture follows a collection, the collector's target stays, and a roomy heap is not collected again" {
    run_suite "benchmark.tests.filter: sstore, instances: [{id: geth, client: geth, extra_args: [--gogc=2000],
        rollback_strategy: live-rewind,
        post_test_rpc_calls: [{method: debug_memStats, dump: {enabled: true, filename: heap}}]}]"
    expect_collections 1 '[0]'
    # A fresh heap fills a 21st of its goal. The garbage of geth's start would make that a quarter.
    expect_json "$(find "$dir" -name heap.json)" '.result | .HeapAlloc / .NextGC < 0.12' true
}

@test "a block follows a collection after its setup and after a new start" {
    local tests="benchmark: {retakes: 0, tests.filter: 'regex:mulmod|sstore'}"
    run_suite "$tests, client.config.rollback_strategy: live-rewind"
    expect_json "$dir/result.json" '[.tests[].rewind.samples[0].counters.garbage_collections > 0]' '[false,true]'
    run_suite "$tests, client.config.rollback_strategy: rpc-debug-setHead"
    expect_collections 1 '[0,1]'
    run_suite "benchmark: {retakes: 0, tests.filter: mulmod}, client.config.rollback_strategy: container-recreate"
    expect_collections 1 '[1]'
}

@test "a geth that runs on collects after each setup, unless its heap is large" {
    local tests="benchmark: {retakes: 0, repeats: 3, tests.filter: sstore}"
    local counts='[.tests[].rewind.samples[] | .counters.garbage_collections // 0]'
    run_suite "$tests"
    expect_json "$dir/result.json" "$counts" '[1,1,1]'
    run_suite "$tests, instances: [{id: geth, client: geth, extra_args: [--gogc=20000]}]"
    expect_json "$dir/result.json" "$counts" '[1,0,0]'
}

@test "an external geth, and two builds that are compared, are not made to collect" {
    run_suite "benchmark: {tests.filter: sstore, interleave: true, compare_until: {precision: 1, budget: 1s}},
        instances: [{id: old, client: geth}, {id: new, client: geth}]"
    expect_collections 0 '[0]'
    start_external_geth "$SUITE/genesis.json" --cache.noprecompile
    run_suite "$external, benchmark.tests.filter: sstore"
    expect_collections 0 '[0]'
}

@test "the blocks before the last are a setup, also to the garbage collector" {
    mkdir -p joined/testing/sstore
    cat "$SUITE"/{setup,testing}/sstore/* >joined/testing/sstore/both.txt
    cp -r "$SUITE/pre-run" joined/
    run_suite "client.config.rollback_strategy: live-rewind,
        benchmark.tests: {measured_blocks: last, source.local: {base_dir: joined, steps.setup: []}}"
    expect_run 0
    expect_json "$dir/result.json" '[.tests[].rewind.samples[0].counters.garbage_collections > 0]' '[true]'
}

@test "a geth without its debug calls is measured without a collection" {
    run_suite "benchmark.tests.filter: sstore, instances: [{id: geth, client: geth,
        rollback_strategy: live-rewind, extra_args: ['--http.api=web3,eth,net']}]"
    expect_run 0 "refuses debug_setGCPercent"
    expect_collections 0 '[0]'
}

@test "a test that an external geth with the hash scheme could not take back is not sent" {
    start_external_geth "$SUITE/genesis.json" --state.scheme=hash --cache.noprecompile
    cp -r "$SUITE" long
    local test
    test=$(echo long/testing/arithmetic/*)
    jq -cn 'input | .params[0].blockNumber = "0x100"' "$SUITE"/testing/arithmetic/* >>"$test"
    run_suite "$external, benchmark: {tests: {filter: 'regex:mulmod|sha256', source: {local: {base_dir: long}}}}"
    expect_run 1 "goes back at most 127 blocks"
    expect_verdicts arithmetic failed precompile ok
    run ! grep "$(jq -rn 'input.params[0].blockHash[2:8]' "$test")" geth.log
}
