#!/usr/bin/env bats
# `ab` and `compare_until`, on the reference client. tools/soak/gate measures them on geth.
# shellcheck disable=SC2154 # `run` sets $stderr

# bats file_tags=second_lane

load lib/common
load lib/ingest
load lib/reference

setup() {
    enter_scratch
    export BENCHMARKOOR_GLOBAL_DIRECTORIES_CACHEDIR=$PWD/cache
    # This client is always at rest, and a capture lasts three times as long as its start.
    export BENCHMARKOOR_RUNNER_CLIENT_CONFIG_WAIT_FOR_IDLE=never
    build old --fault=delay,for=5ms
}

teardown() {
    kill_started
}

# usage: build NAME FLAG...   Writes a program that is the reference client with these flags.
build() {
    printf '#!/bin/sh\nexec rewind-refclient %s "$@"\n' "${*:2}" >"$1"
    chmod +x "$1"
}

ab() {
    run --separate-stderr timeout 120 rewind-bench ab "$@"
}

@test "a build that only waits longer trips the gate early, and ab leaves runs, config and report" {
    reference_suite --tests 2
    # shellcheck disable=SC2016 # the name is meant to stay text
    local new='./new $HOME'
    build "$new" --fault=delay,for=60ms
    ab ./old "$new" --config suite/config.yaml --fail-on-regression 5 --format json --out here
    echo "$stderr"
    expect_run 1
    [[ $stderr == *"capture 1, "*"capture 3, "*"±"*"the gate of 5% tripped"* ]]
    echo "$output" >ab.json
    expect_json ab.json '[.paired, .stopped_by, .gate.tripped, .suite.ratio > 2, .suite.detectable_slowdown > 0]' \
        '[true,"gate",true,true,true]'
    expect_json ab.json '[.a.instance, .b.instance, .a.status, .a.captures == .b.captures]' '["old","new","completed",true]'
    run -1 --separate-stderr rewind-bench compare here/runs/*_old here/runs/*_new --fail-on-regression 5 --format json
    [[ $output == "$(<ab.json)" ]]
    grep -q '"paired":true' here/report.html
    ab ./old ./old --config suite/config.yaml --filter nothing --out here
    expect_run 2 # A refusal leaves the config as it was.
    rewind-bench validate --print --config here/config.yaml >plan.json
    expect_json plan.json '.runner | [.instances[].executable, .benchmark.compare_until.regression]' \
        "[\"./old\",\"$new\",\"5\"]"
    run rewind-bench run --config here/config.yaml --resume here/runs/*_old
    expect_run 2 "compare_until" "cannot be resumed"
    expect_no_leftovers
}

@test "it stops at the precision, or at the budget, and a failed test is not passed over" {
    reference_suite --tests 2
    ab ./old ./old --config suite/config.yaml --precision 200 --filter t0001
    expect_run 0 "Could have seen: a slowdown of" "stopped at the precision" "geometric mean of 1"
    build new --fault=invalid,test=2
    ab ./old ./new --config suite/config.yaml --precision 0 --budget 1ms
    expect_run 1 "Captures: 1 of A, 1 of B" "stopped when the budget ran out" "fails only in B" "raise the budget"
    build new --fault=die,method=start
    ab ./old ./new --config suite/config.yaml
    expect_run 3
    [[ $stderr == *"rewind-bench: new: "* ]]
}

# usage: plan FILTER EXPECTED AB_ARGUMENT...
plan() {
    rewind-bench ab --dry-run "${@:3}" >plan.json
    expect_json plan.json ".runner | $1" "$2"
}

@test "the plan follows from the builds' names, the configs and the cached suite" {
    local suite=cache/generated/tests-55-gas-10000000-seed-1 first='.instances[0]'
    mkdir -p "$suite"
    echo "runner: {container_runtime: process, client.config.genesis.geth: g.json, instances: [{id: geth, client: geth}],
        benchmark.tests: {metadata.labels.name: generated, source.local: {base_dir: ., steps.test: [t]}}}" >"$suite/config.yaml"
    cp old Reth-main
    plan "[.container_runtime, .benchmark.warmup, ($first | .client, .rollback_strategy)]" \
        '["process",1,"geth","rpc-debug-setHead"]' ./old ./old
    plan "$first | [.client, .rollback_strategy, .genesis]" '["reth","auto","g.json"]' ./Reth-main ./old
    DOCKER_HOST=unix://$PWD/no.sock plan "[.container_runtime, .instances[1].image, ($first | .client, .pull_policy)]" \
        '["docker","local/besu:pr","besu","if-not-present"]' hyperledger/besu:26.1 local/besu:pr
    echo 'runner: {benchmark.captures: 3, client.config: {profiler: perf, drop_memory_caches: tests},
        instances: [{id: x, client: geth, extra_args: [--a], datadir.source_dir: d}, {id: y, client: besu}]}' >own.yaml
    plan '[.benchmark.warmup, (.instances[] | .id, .extra_args[], .rollback_strategy, .profiler.preset)]' \
        '[0,"old","--a","auto",null,"new","--a","auto",null]' ./old ./old --config own.yaml
}

@test "what cannot be compared is refused before anything starts" {
    reference_suite --tests 1
    cp old geth-main
    cp old reth-pr
    echo 'runner.instances: [{id: x, client: reference, entrypoint: [sh]}]' >entry.yaml
    echo 'runner.benchmark.compare_until.precision: 1' >until.yaml
    local text words
    while IFS='|' read -r text words; do
        # shellcheck disable=SC2086 # they are several words
        run rewind-bench $words
        expect_run 2 "$text"
    done <<'TABLE'
./gone is not an executable file|ab ./old ./gone
write ./old|ab old old
neither a program nor an image|ab ./old some/name
give two of one kind|ab ./old name:tag
name it with --client|ab ./geth-main ./reth-pr
--precision|ab ./old ./old --precision tight
--budget|ab ./old ./old --budget 0
in place of both programs|ab ./old ./old --config entry.yaml
which it did not write|ab ./old ./old --out suite
needs interleave and two instances|run --config suite/config.yaml --config until.yaml
TABLE
    [[ ! -e out && ! -e cache ]]
}

@test "--profile profiles both builds with perf, outside the compared samples" {
    need_root
    perf record -e cpu-clock -o probe.data true >/dev/null 2>&1 || skip_unless_ci "perf cannot record here"
    reference_suite --tests 1
    build new --work=block:20ms
    start_server 204 'interval: 1s'
    ab ./old ./new --config suite/config.yaml --config extra.yaml --budget 1ms --profile --format json
    echo "$stderr"
    expect_run 0
    echo "$output" >ab.json
    # On a busy host, a client can still be waiting for a CPU when its next block is sent.
    expect_json ab.json '[.profile.tests, (.warnings | map(select(test("not at rest|other work on the host") | not)))]' \
        '[["t0001.txt"],[]]'
    expect_reports 'map(.body.run_id) | unique' "$(jq -c '[.a.run_id, .b.run_id] | sort' ab.json)"
    grep -h execute out/ab/runs/*_new/profiles/*.folded*
    grep -q '"frames":\[{"name":"t0001.txt"' out/ab/report.html
    expect_json out/ab/runs/*_new/config.json .rewind.profiler null
}
