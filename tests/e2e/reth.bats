#!/usr/bin/env bats
# Real reth, under every runtime and every strategy that can serve it. No package has reth, so these
# tests take its path from REWIND_RETH, and skip without that. They run a generated suite, a chain,
# and the EEST fixtures in the folder that REWIND_RETH_FIXTURES names, if it is set.

load lib/common
load lib/containers

# reth keeps its newest blocks in memory. So many reach its database.
CHAIN_BLOCKS=104

setup_file() {
    [[ -n ${REWIND_RETH-} ]] || return 0
    enter_scratch
    need_root
    need_program geth criu
    export SUITES=$PWD/suites
    rewind-bench generate --out "$SUITES/generated" --tests 2 --gas 1M
    rewind-bench generate --out "$SUITES/chain" --chain $CHAIN_BLOCKS --gas 100k
    if [[ -n ${REWIND_RETH_FIXTURES-} ]]; then
        mkdir "$SUITES/eest"
        jq -n '{runner: {benchmark: {tests: {source: {eest_fixtures:
            {local_fixtures_dir: env.REWIND_RETH_FIXTURES}}}}}}' >"$SUITES/eest/config.yaml"
    fi
    local runtime
    for runtime in podman docker; do
        BATS_FILE_TMPDIR=$PWD/$runtime "start_$runtime"
        export -p | grep -E '^declare -x (DAEMON_|CONTAINER_HOST|DOCKER_HOST)' | sed 's/^declare -x/export/' >"$runtime.env"
        import_program "$REWIND_RETH" reth:test
    done
}

teardown_file() {
    local runtime
    for runtime in podman docker; do
        [[ ! -f $BATS_FILE_TMPDIR/$runtime.env ]] || { use_daemon $runtime && stop_daemon; }
    done
}

setup() {
    [[ -n ${REWIND_RETH-} ]] || skip "REWIND_RETH does not name a reth"
    enter_scratch
    export HOME=$PWD/home
    mkdir "$HOME"
}

use_daemon() {
    # shellcheck source=/dev/null # setup_file writes it
    source "$BATS_FILE_TMPDIR/$1.env"
}

# Sets RUN_DIR. The run must be clean, by the strategy's own resets.
# usage: run_reth RUNTIME SUITE REPEATS INSTANCE_JSON
run_reth() {
    local enter=()
    [[ $1 == process ]] || { use_daemon "$1" && enter=(inside); }
    jq -n --arg runtime "$1" --arg genesis "$SUITES/$2/genesis.json" --argjson repeats "$3" --argjson more "$4" \
        '{runner: {container_runtime: $runtime, benchmark: {results_dir: "out/results", repeats: $repeats},
          instances: [{id: "reth", client: "reth", executable: env.REWIND_RETH, image: "reth:test", pull_policy: "never"}
                      + (if $genesis | test("/eest/") then {} else {genesis: $genesis} end) + $more]}}' >reth.yaml
    run "${enter[@]}" rewind-bench run --config "$SUITES/$2/config.yaml" --config reth.yaml
    expect_run 0
    [[ $output != *"other machines"* ]]
    RUN_DIR=$(last_run)
    expect_json "$RUN_DIR/result.json" \
        '[.rewind.full_resets // 0, ([.tests[].rewind | [.verdict, (.samples | length)]] | unique)]' "[0,[[\"ok\",$3]]]"
    [[ $2 != chain ]] || expect_all_ok "$RUN_DIR" "$CHAIN_BLOCKS"
    run ! grep -q $'\e' "$RUN_DIR/container.log"
    [[ -z $(find "$HOME" -name reth) ]]
    [[ $1 == process ]] || expect_no_containers
    expect_no_leftovers
}

# A repeat is ok only if the reset made reth forget the block. The generated suite resets between its tests.
# usage: serves RUNTIME STRATEGY [OPTIONS_JSON]
serves() {
    local instance="{\"rollback_strategy\": \"$2\", \"strategy_options\": ${3:-{\}}}"
    run_reth "$1" generated 1 "$instance"
    run_reth "$1" chain 2 "$instance"
    [[ ! -d $SUITES/eest ]] || run_reth "$1" eest 2 "$instance"
}

# usage: serves_by_command RUNTIME
# shellcheck disable=SC2016 # the scripts expand them
serves_by_command() {
    printf '#!/bin/sh\n%s\n' 'cp -a --sparse=always "$1" "$2/saved"' >save
    printf '#!/bin/sh\n%s\n' 'rm -r "$1" && cp -a --sparse=always "$2/saved" "$1"' >restore
    chmod +x save restore
    serves "$1" command '{"capture": "./save", "rollback": "./restore"}'
}

@test "reth: auto takes live-rewind, and its own log has each block's record" {
    run_reth process generated 1 '{"rollback_strategy": "auto", "extra_args": ["--engine.slow-block-threshold=0"]}'
    expect_json "$RUN_DIR/result.json" '.rewind | [.strategy, .io_uring]' '["live-rewind","denied"]'
    expect_json "$RUN_DIR/result.block-logs.json" '[.[].block.gas_used > 0]' '[true,true]'
}

@test "reth: a chain needs no reset for one pass" {
    local runtime
    for runtime in process podman docker; do
        run_reth $runtime chain 1 '{"rollback_strategy": "none"}'
    done
}

@test "reth: the chain's blocks reach its database, which then serves as a snapshot" {
    local chain=BENCHMARKOOR_RUNNER_BENCHMARK_TESTS_SOURCE_CHAIN
    mkdir snapshot
    export "${chain}_AMOUNT=100"
    CHAIN_BLOCKS=100 run_reth process chain 1 \
        '{"rollback_strategy": "none", "datadir": {"source_dir": "snapshot", "method": "direct"}}'
    export "${chain}_SKIP=100" "${chain}_AMOUNT=4"
    CHAIN_BLOCKS=4 run_reth process chain 2 '{"rollback_strategy": "auto", "datadir": {"source_dir": "snapshot"}}'
    expect_json "$RUN_DIR/config.json" '[.start_block.number, .rewind.strategy]' '[100,"live-rewind"]'
}

@test "reth: a process under live-rewind" {
    serves process live-rewind '{"verify": "full"}'
}

@test "reth: a process under container-recreate" {
    serves process container-recreate
}

@test "reth: a process under command" {
    serves_by_command process
}

@test "reth: podman under live-rewind" {
    serves podman live-rewind '{"verify": "full"}'
}

@test "reth: podman under container-recreate" {
    serves podman container-recreate
}

@test "reth: podman under command" {
    serves_by_command podman
}

@test "reth: podman under container-checkpoint-restore" {
    serves podman container-checkpoint-restore
}

@test "reth: podman under container-checkpoint-restore-in-place" {
    serves podman container-checkpoint-restore-in-place
}

@test "reth: docker under live-rewind" {
    serves docker live-rewind '{"verify": "full"}'
}

@test "reth: docker under container-recreate" {
    serves docker container-recreate
}

@test "reth: docker under command" {
    serves_by_command docker
}
