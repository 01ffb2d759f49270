#!/usr/bin/env bats
# A client is timed only at rest, and each sample says in what condition it was taken. The
# reference client logs every block that it executes beside its own background work.

load ../lib/common
load ../lib/reference

setup() {
    enter_scratch
    started=()
    dir='' # set by `bench`
}

teardown() {
    kill_started
}

# usage: expect_rest [LOG]   Block 1 is the setup's, and nobody waits for that.
expect_rest() {
    expect_run 0
    expect_samples 'map(.at_rest) | unique' '[true]'
    if grep -E 'block [2-9] runs beside' "${1:-$dir/container.log}"; then return 1; fi
}

# Writes ./extra.yaml for a client that a shell starts, and waits for.
use_wrapper() {
    cat >extra.yaml <<YAML
runner:
  instances:
    - id: wrapped
      client: reference
      entrypoint: [sh, -c, 'rewind-refclient "\$\$@"; exit', sh]
      extra_args: [$1]
YAML
}

@test "work that a setup block wakes in a thread has ended before the measured block" {
    reference_suite --tests 2 --setup -- --work=thread:100ms
    bench
    expect_rest
    bench 'rollback_strategy: live-rewind'
    expect_rest
    bench 'wait_for_idle: once'
    grep -q 'block 2 runs beside' "$dir/container.log"
    expect_samples 'map(.at_rest) | unique' '[false]'
}

@test "after such work, three calls that do nothing come just before the measured block" {
    reference_suite --tests 1 --setup -- --work=thread:100ms --log-calls
    bench 'rollback_strategy: rpc-debug-setHead'
    expect_rest
    local calls
    calls=$(grep -o 'call [a-z]*_[A-Za-z]*' "$dir/container.log" | cut -c6- | tr '\n' ' ')
    [[ $calls == *"forkchoiceUpdatedV eth_chainId eth_chainId eth_chainId engine_newPayloadV "* ]]
}

@test "work in a child process has ended too" {
    reference_suite --tests 2 --setup -- --work=child:100ms
    bench
    expect_rest
}

@test "so has work behind a wrapper, whose child's CPU time and faults are the client's" {
    reference_suite --tests 2 --setup
    use_wrapper --work=thread:100ms,--work=child:150ms,--work=block:3ms,--heap=8m
    bench
    expect_rest
    expect_samples 'map(.cpu_ns >= 2e6 and .cpu_ns < 50e6 and .cpu_wait_ns >= 0) | unique' '[true]'
    expect_samples 'map(.cpu_ns % 1000) | add > 0' true
}

@test "so has work that an earlier block of the same step wakes, and the summary counts the blocks" {
    reference_suite --tests 1 --blocks 3 -- --work=thread:100ms
    bench
    expect_rest
    expect_run 0 "In 1 test, the figure covers several blocks" "ok (3 blocks"
    expect_samples 'map(.blocks)' '[3]'
}

@test "start-up work has ended before each test of container-recreate" {
    reference_suite --tests 2 -- --work=thread:200ms
    bench 'rollback_strategy: container-recreate'
    expect_rest
    run ! grep 'runs beside' "$dir/container.log"
}

@test "an external client on this machine is found by its port, and waited for" {
    reference_suite --tests 2 --setup
    start_external_client --work=thread:100ms --work=block:20ms
    bench "jwt: '$(<jwt)'"
    expect_rest client.log
}

@test "a sample of an external client that hardly works itself, as a proxy, claims no rest" {
    reference_suite --tests 1
    start_external_client --fault=delay,for=500ms
    bench "jwt: '$(<jwt)'"
    expect_run 0 "In 1 sample, the client's processes could not be seen"
    expect_samples 'map(has("at_rest") or has("cpu_ns"))' '[false]'
}

@test "a client that never rests runs into the time limit once, and its samples say so" {
    local work
    for work in thread:1h timer:5ms; do
        reference_suite --tests 3 -- "--work=$work"
        bench 'idle_timeout: 2s'
        expect_run 0 "still at work after 2s" "In 3 samples, the client was not at rest" "not at rest)"
        expect_samples 'map(.at_rest) | unique' '[false]'
        # A timer's demand grows when other tests begin to load the machine.
        [[ $work == timer:* ]] || expect_samples 'map(.counters.client_work_ns < 2e9) | unique' '[true]'
    done
}

@test "a sample that a neighbour disturbs is taken again within the limit, and then marked" {
    local cpu
    cpu=$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)
    reference_suite --tests 5 -- --work=block:30ms
    for _ in 1 2; do
        taskset -c "$cpu" sh -c 'while :; do :; done' 3>&- &
        started+=($!)
    done
    unset BENCHMARKOOR_RUNNER_BENCHMARK_RETAKES
    sed -i /retakes/d suite/config.yaml
    bench "resource_limits: {cpuset: [$cpu]}"
    expect_run 0 "In 5 samples, other work on the host slowed the client"
    # The host is plainly busy for good after three such samples.
    expect_samples 'map([.disturbed, .retakes])' '[[true,2],[true,2],[true,2],[true,null],[true,null]]'
    bench "resource_limits: {cpuset: [$cpu]}, rollback_strategy: none"
    expect_samples 'map(.retakes) | unique' '[null]'
}

@test "each sample says how warm the client was, and the summary shows the exceptions" {
    reference_suite -- --fault=die,test=2,once
    bench
    expect_samples 'map(.caches)' '["cold","cold"]'
    reference_suite --tests 2
    benchmark_keys 'repeats: 2'
    bench
    expect_run 0 "client caches: warm, but cold in 1 sample" "ok (mixed caches"
    expect_samples 'map(.caches)' '["cold","warm","warm","warm"]'
}

@test "a capture of a process that has executed nothing is cold" {
    reference_suite --tests 1
    bench 'rollback_strategy: live-rewind'
    expect_run 0 "client caches: cold"
    reference_suite --pre-run 1 -- --fault=die,test=2,once
    bench 'rollback_strategy: live-rewind'
    expect_samples 'map(.caches)' '["as-captured","cold"]'
}

@test "the clients of genesis groups boot side by side, and none works beside a test" {
    (($(nproc) > 1)) || skip "needs two CPUs"
    reference_suite --tests 4
    mkdir -p fixtures/pre_alloc
    local n
    for n in 1 2 3 4; do
        jq -s --arg name "t$n" '{($name): {network: "Prague", config: {chainid: "0x1"},
            _info: {"fixture-format": "blockchain_test_engine_x"}, engineNewPayloads:
            [.[0] | {params, newPayloadVersion: "3", forkchoiceUpdatedVersion: "3"}]}}' \
            "suite/testing/t000$n.txt" >"fixtures/t$n.json"
        echo "{\"testIds\": [\"t$n\"], \"network\": \"Prague\", \"pre\": {}, \"environment\": {}}" \
            >"fixtures/pre_alloc/0x$n.json"
    done
    cat >config.yaml <<YAML
runner:
  container_runtime: process
  benchmark: {retakes: 0, tests: {source: {eest_fixtures: {local_fixtures_dir: fixtures}}}}
  instances: [{id: reference, client: reference, extra_args: [--work=thread:500ms, --log-calls]}]
YAML
    run rewind-bench run --config config.yaml
    dir=$(last_run results)
    expect_rest
    expect_all_ok "$dir" 4
    # The first client boots alone, which shows that a start is slow.
    [[ $(grep -oE 'CONTAINER:START|call engine_newPayload|runs beside' "$dir/container.log" | cut -c 1 | xargs) == \
        'C c C C '* ]]
    run ! grep 'runs beside' "$dir/container.log"
    expect_no_leftovers
}
