#!/usr/bin/env bats
# A chain: its blocks follow each other without a reset, and a repeat rewinds to the start.
# shellcheck disable=SC2154 # bench sets $dir

load ../lib/common
load ../lib/reference

setup() {
    enter_scratch
}

teardown() {
    kill_started
}

# usage: chain KEYS [CLIENT_FLAG...]   Makes ./suite a chain of 6 blocks, with these further keys.
chain() {
    reference_suite --tests 1 --blocks 6 -- --heap=1m --dirty=64k --debug.logslowblock=0 "${@:2}"
    grep newPayload suite/testing/t0001.txt >payloads.jsonl
    grep forkchoice suite/testing/t0001.txt >fcus.jsonl
    echo "runner: {benchmark: {tests: {source: {local: null,
        chain: {payloads: payloads.jsonl, $1}}}}}" >chain.yaml
}

# usage: run_chain [RUN_FLAG...]
run_chain() {
    bench -- --config chain.yaml "$@"
}

# usage: expect_executed NUMBERS   The blocks that the client has executed, in order.
expect_executed() {
    local numbers
    numbers=$(grep -o '{.*Slow block.*' "$dir/container.log" | jq -j '"\(.block.number) "')
    [[ $numbers == "$1 " ]] || { echo "executed $numbers, not $1" >&2 && return 1; }
}

# usage: expect_counts JSON   Each test's number of samples.
expect_counts() {
    expect_json "$dir/result.json" '.tests | map_values(.rewind.samples | length)' "$1"
}

@test "a pass has one reset, and the warm-up blocks are sent as often as the strategy loses them" {
    chain 'fcus: fcus.jsonl, warmup: 2, amount: 3'
    local row
    for row in 'rpc-debug-setHead:warm:1 2 3 4 5 3 4 5' 'live-rewind:as-captured:1 2 3 4 5 3 4 5' \
        'container-recreate:warm:1 2 3 4 5 1 2 3 4 5'; do
        run_chain --repeats 2 --strategy "${row%%:*}"
        expect_run 0 "in total, over 3 blocks and 2 passes"
        expect_counts '{"3":2,"4":2,"5":2}'
        expect_executed "${row##*:}"
        expect_samples '[.[].caches] | unique | join(" ")' "$(cut -d : -f 2 <<<"$row")"
        expect_json "$dir/result.json" .rewind.full_resets 0
    done
    # The summary's figures are medians over the passes, and of two passes that is their mean.
    rewind-bench summary --format json "$dir" >summary.json
    expect_json summary.json '[.chain, (.latency_ns | keys_unsorted | join(" "))]' \
        '[{"blocks":3,"passes":2,"gas":3000000},"mean p50 p90 p95 p99 max"]'
    expect_samples '[.[].time_ns] | [(add / 6 | round), max]' "$(jq -c '.latency_ns | [.mean, .max]' summary.json)"
    expect_json summary.json '.total_mgas_per_s * .latency_ns.mean / 1e6 | round' 1000
    # The blocks are not copied to the results.
    [[ -z $(find suite/results/suites -name '*.request') ]]
}

@test "a filter leaves blocks unmeasured, and instances take turns at each block" {
    chain ''
    run_chain --filter 'regex:^[24]$' --strategy none
    expect_counts '{"2":1,"4":1}'
    expect_executed '1 2 3 4'
    local instance='client: reference, genesis: suite/genesis.json, extra_args: [--debug.logslowblock=0]'
    echo "runner: {benchmark: {interleave: true, captures: 2, warmup: 1, tests: {source: {chain: {amount: 2}}}},
        instances: [{id: a, $instance}, {id: b, $instance}]}" >extra.yaml
    run_chain --repeats 2
    expect_run 0
    expect_counts '{"1":4,"2":4}'
    expect_executed '1 2 1 2 1 2 1 2 1 2 1 2'
}

@test "a crash costs its block, a rejected block ends the chain, and a resumed run catches up" {
    chain 'amount: 4' --fault=die,block=2,once
    run_chain
    expect_run 1 "over 3 of its 4 blocks"
    expect_verdicts ok failed ok ok
    expect_executed '1 1 2 3 4'

    chain 'amount: 4' --fault=invalid,block=3,times=2
    run_chain
    expect_run 3 "the chain cannot go past block 3 (payloads.jsonl:3)"
    expect_verdicts ok ok failed not_run
    run_chain --resume "$dir"
    expect_run 1
    expect_verdicts ok ok failed ok
    expect_counts '{"1":1,"2":1,"3":0,"4":1}'
}

@test "a block that had to be sent again is measured anew, from the start of the chain" {
    chain 'amount: 3' --fault=syncing,block=2,times=1
    bench 'retry_new_payloads_syncing_state: {enabled: true, max_retries: 2, backoff: 1ms}' -- --config chain.yaml
    expect_run 0 "runs once more"
    expect_executed '1 2 1 2 3'
    expect_samples '[.[].retried // false] | unique' '[false]'
}

@test "an external client gets its head back without the warm-up blocks" {
    chain 'warmup: 2, amount: 2'
    start_external_client
    bench "jwt: '$(cat jwt)'" -- --config chain.yaml --repeats 2
    expect_run 0
    expect_counts '{"3":2,"4":2}'
    [[ $(curl -s -d '{"id":1,"method":"eth_blockNumber"}' "$(sed -n 's/.*RPC port open at //p' client.log)" | jq -r .result) == 0x0 ]]
}

@test "what makes no sense for a chain is refused with the cause" {
    chain 'skip: 2'
    bench 'ready_timeout: 1s' -- --config chain.yaml
    expect_run 3 "payloads.jsonl:3: block 3 needs the client's head at block 2, and it is at block 0" \
        "set the chain's skip to 0"
    chain '' "--genesis-hash=0x$(printf '%064d' 7)"
    run_chain
    expect_run 3 "payloads.jsonl:1: the client is on another chain"
    run_chain --shard 1/2
    expect_run 2 "a chain cannot be split"
    benchmark_keys 'self_warm_up: 1'
    run_chain
    expect_run 2 "self_warm_up: does not go with a chain"
    benchmark_keys 'warmup: 1'
    run_chain --strategy container-recreate
    expect_run 2 "set the chain's own 'warmup' instead"
}

@test "compare judges a chain's mean and tail, and gives a single block no verdict" {
    chain '' --fault=delay,for=30ms
    run_chain
    mv suite/results fast
    chain '' --fault=delay,for=300ms
    run_chain
    run rewind-bench compare fast suite/results --fail-on-regression 5
    expect_run 1 "Mean: slower" "Tail: " "the mean is slower by at least" "one block alone is not judged"
    rewind-bench compare fast suite/results --format json >both.json
    expect_json both.json '[.suite.tests, ([.tests[].verdict] | unique), .tail.ratio > 1]' '[6,["cannot tell"],true]'
    expect_json both.json '.b.latency_ns.mean / .a.latency_ns.mean / .suite.ratio * 1e5 | round' 100000
    expect_json both.json '[(.a, .b).latency_ns]' \
        "$(rewind-bench summary fast suite/results --format json | jq -c '[.runs[].latency_ns]')"
}
