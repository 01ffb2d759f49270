#!/usr/bin/env bats
# The way to the baseline: pre-run steps that must arrive, and a warm-up that must leave no trace.

load ../lib/common
load ../lib/reference

setup() {
    enter_scratch
    dir='' # set by `bench`
}

# usage: warm_up_with GLOB [BENCHMARK_KEYS]
warm_up_with() {
    benchmark_keys "tests: {source: {local: {warm_up_steps: ['$1']}}}, ${2-}"
}

# The number of blocks that the client has executed, by its own log.
executed() {
    grep -c 'Slow block' "$dir/container.log"
}

@test "a pre-run step that ends before its forkchoice call is named, and the tests still run" {
    reference_suite --pre-run 2
    sed -i '$d' suite/pre-run.txt
    bench
    expect_run 0 "pre-run.txt" "never became the head"
    expect_all_ok "$dir" 3
}

@test "a payload's forkchoice call may stand in the next pre-run step" {
    reference_suite --pre-run 2
    tail -n 1 suite/pre-run.txt >suite/pre-run2.txt
    sed -i '$d' suite/pre-run.txt
    benchmark_keys 'tests: {source: {local: {pre_run_steps: [pre-run.txt, pre-run2.txt]}}}'
    bench
    expect_run 0
    [[ $output != *"never became"* ]]
}

@test "pre-run steps that stop short of the tests' parent end the instance" {
    reference_suite --pre-run 2
    sed -i '3,$d' suite/pre-run.txt
    bench
    expect_run 3 "the client lacks its parent" "its head is block 1"
    expect_verdicts not_run not_run not_run
}

@test "warm-up steps may hold the measured blocks, which the client then executes again" {
    local strategy
    for strategy in rpc-debug-setHead live-rewind none; do
        reference_suite --tests 2 --pre-run 1 -- --debug.logslowblock=0
        cat suite/testing/* >suite/warm.txt
        warm_up_with warm.txt
        bench "rollback_strategy: $strategy"
        expect_run 0
        expect_all_ok "$dir" 2
        (($(executed) == 5))
        expect_samples 'map(.caches == "cold") | any' false
    done
}

@test "a client that cannot forget gets copies of the measured blocks, and its head stays" {
    reference_suite --tests 1 --blocks 2
    mkdir clients
    sed '/forgets/d' "$REPO/config/clients/reference.yaml" >clients/reference.yaml
    sed 's/"stateRoot"/"extraData":"0x",&/' suite/testing/* >suite/warm.txt
    warm_up_with warm.txt
    echo 'runner: {client_dirs: [clients]}' >clients.yaml
    bench 'rollback_strategy: live-rewind' -- --config clients.yaml
    expect_run 0
    expect_json "$dir/result.json" .rewind.counters.warm_up_blocks 2
}

@test "a warm-up chain that forks below the baseline leaves the pre-run blocks in place" {
    reference_suite --tests 1 --blocks 3
    mv suite/testing/t0001.txt side-chain.txt
    reference_suite --tests 2 --pre-run 2
    mv side-chain.txt suite/
    warm_up_with side-chain.txt
    bench
    expect_run 0
    expect_json "$dir/result.json" '.rewind | [.counters.warm_up_blocks, .full_resets]' '[3,0]'
}

@test "a rejected warm-up block is fine, but a warm-up of another chain is not" {
    reference_suite --tests 1 -- --fault=invalid,once
    cp suite/testing/t0001.txt suite/warm.txt
    warm_up_with warm.txt
    bench
    expect_run 0
    sed -i 's/"parentHash":"0x..../"parentHash":"0xdead/' suite/warm.txt
    bench
    expect_run 3 "executed no block of the warm-up step warm.txt"
}

@test "container-recreate warms each new client, for its own test" {
    reference_suite --tests 2 --setup -- --debug.logslowblock=0
    benchmark_keys 'self_warm_up: 3'
    bench 'rollback_strategy: container-recreate'
    expect_run 0
    expect_samples 'map([.caches, .counters.warm_up_blocks])' '[["warm",4],["warm",4]]'
    (($(executed) == 12))
}

@test "an answer of false to the rollback call after a warm-up is named" {
    reference_suite --tests 1 -- --fault=false,once
    benchmark_keys 'self_warm_up: 1'
    bench 'rollback_strategy: container-recreate'
    [[ $output == *"after the warm-up: the client answered false to debug_setHead"* ]]
}

@test "under a reset that would undo it, warmup comes before the capture" {
    reference_suite --tests 2
    benchmark_keys 'warmup: 2'
    echo 'runner: {client: {config: {post_test_rpc_calls: [{method: refclient_digest,
        dump: {enabled: true, filename: digest}}]}}}' >digest.yaml
    bench 'rollback_strategy: live-rewind' -- --config digest.yaml
    expect_run 0
    expect_json "$dir/t0002.txt/post_test_rpc_calls/digest.json" .result.executed 5
}

@test "the page cache is still dropped after a warm-up" {
    reference_suite --tests 1
    touch drop
    echo "runner: {drop_caches_path: $PWD/drop, benchmark: {self_warm_up: 1}}" >extra.yaml
    bench 'rollback_strategy: container-recreate, drop_memory_caches: tests'
    expect_run 0
    expect_samples '.[0].phases_ns | keys_unsorted | index("warm_up") < index("drop_caches")' true
    [[ $(<drop) == 3 ]]
}

@test "a bundle that holds fewer blocks than it promises ends the instance before any test" {
    reference_suite --tests 1 --pre-run 3
    mkdir -p eest/fixtures eest/pre_run_bundle
    head -n 4 suite/pre-run.txt >eest/pre_run_bundle/pre-run.request
    jq -s '{payloads: 3, start_block_number: 0, start_block_hash: .[0].params[0].parentHash,
            end_block_number: 3, end_block_hash: .[4].params[0].blockHash}' suite/pre-run.txt \
        >eest/pre_run_bundle/pre-run.meta.json
    jq -s '{early: {_info: {"fixture-format": "blockchain_test_stateful_engine"}, engineNewPayloads:
            [.[4] | {params, newPayloadVersion: "3", forkchoiceUpdatedVersion: "3"}]}}' suite/pre-run.txt \
        >eest/fixtures/early.json
    cat >config.yaml <<YAML
runner:
  container_runtime: process
  benchmark:
    tests: {source: {eest_fixtures: {local_fixtures_dir: eest, fixtures_subdir: fixtures,
                                     pre_runs: {fixtures_subdir: pre_run_bundle}}}}
  instances: [{id: reference, client: reference, genesis: suite/genesis.json}]
YAML
    run rewind-bench run --config config.yaml
    expect_run 3 "bundle ends at block 3" "head at block 2"
}
