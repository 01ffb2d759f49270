#!/usr/bin/env bats
# What is particular to rpc-debug-setHead and container-recreate, on the reference client.

load lib/common

setup() {
    enter_scratch
    rewind-refclient suite --out suite --tests 3 --pre-run 2
}

# usage: run_as CLIENT STRATEGY [CLIENT_FLAG...]
run_as() {
    jq -n --arg client "$1" --arg strategy "$2" --arg program "$(command -v rewind-refclient)" \
        '{runner: {instances: [{id: "it", client: $client, rollback_strategy: $strategy,
          executable: $program, genesis: "suite/genesis.json", extra_args: $ARGS.positional}]}}' \
        --args -- --log-calls "${@:3}" >instance.yaml
    run rewind-bench run --config suite/config.yaml --config instance.yaml
}

# usage: expect_calls METHOD COUNT
expect_calls() {
    [[ $(grep -c "] call $1" "$(last_run suite/results)/container.log") == "$2" ]]
}

@test "setHead is not called while the head is at the baseline" {
    run_as reference rpc-debug-setHead
    expect_run 0
    expect_calls debug_setHead 2
}

@test "a client that poses as Nethermind is rolled back by hash" {
    run_as nethermind rpc-debug-setHead
    expect_run 0
    expect_all_ok "$(last_run suite/results)" 3
    expect_calls debug_resetHead 2
    # It plays a version that does not know the pause.
    expect_calls admin_pauseBlockProcessing 2
    expect_calls admin_resumeBlockProcessing 0
}

@test "a rollback call gets its further parameters, and its pause ends even if it fails" {
    mkdir mine
    sed 's/^rollback:/&\n  extra_params: [true, {a: b}]\n  pause: refclient_digest\n  resume: eth_blockNumber/' \
        "$REPO/config/clients/reference.yaml" >mine/pausing.yaml
    BENCHMARKOOR_RUNNER_CLIENT_DIRS=mine run_as pausing rpc-debug-setHead --fault=false,once \
        "--fault-state=$PWD/faults"
    expect_run 0 'answered false to debug_setHead ["0x2",true,{"a":"b"}]'
    local calls
    calls=$(sed -n 's/.*] call //p' "$(last_run suite/results)/container.log" | grep -C 1 --no-group-separator setHead)
    [[ $calls == "$(printf 'refclient_digest\ndebug_setHead\neth_blockNumber\n%.0s' 1 2)" ]]
}

@test "an answer of false is a failed rollback" {
    run_as nethermind rpc-debug-setHead --fault=false,once "--fault-state=$PWD/faults"
    expect_run 0 "full reset" "answered false to debug_resetHead"
}

@test "a client without such a call is refused, with a strategy that works" {
    run_as reth rpc-debug-setHead
    [[ $status != 0 && $output == *"has no call that moves its head back"*container-recreate* ]]
    [[ ! -e suite/results/runs ]]
}

@test "container-recreate runs the pre-run steps once, and lets the client save them" {
    run_as reference container-recreate --save-on-exit
    expect_run 0
    expect_all_ok "$(last_run suite/results)" 3
    expect_calls engine_newPayload 5
}

# usage: run_command OPTIONS [YAML]   The YAML holds further keys of `runner.client`.
run_command() {
    echo "runner: {client: {config: {rollback_strategy: command, strategy_options: {$1}}, ${2-}}}" >command.yaml
    run rewind-bench run --config suite/config.yaml --config command.yaml
}

# shellcheck disable=SC2016 # the programs expand their arguments
write_programs() {
    printf '#!/bin/sh\n%s\n' 'echo capture >>calls; cp -a "$1" "$2/saved"' >'my capture'
    printf '#!/bin/sh\n%s\n' 'echo rollback >>calls; rm -r "$1" && cp -a "$2/saved" "$1"' >rollback
    chmod +x 'my capture' rollback
}

@test "command resets with the user's programs, and hands the user's own data back" {
    write_programs
    mkdir data
    run_command 'capture: ./my capture, rollback: ./rollback' \
        'datadirs: {reference: {source_dir: data, method: direct}}'
    expect_run 0
    expect_all_ok "$(last_run suite/results)" 3
    expect_json "$(last_run suite/results)/result.json" '.rewind | [.caches, .full_resets]' '["cold",0]'
    [[ $(xargs <calls) == "capture rollback rollback rollback rollback" ]]
    run rewind-bench plugins check "$REWIND_BUILD/lib/rewind-bench/plugins/command.so" \
        --option 'capture=./my capture' --option rollback=./rollback
    expect_run 0 passed
}

@test "command reports a program that is missing, fails, hangs or resets nothing" {
    run_command 'rollback: ./reset.sh --fast'
    expect_run 2 "without arguments"
    printf '#!/bin/sh\necho no snapshot >&2; exit 1\n' >fails
    printf '#!/bin/sh\nexec sleep 60\n' >hangs
    chmod +x fails hangs
    run_command 'rollback: fails'
    expect_run 2 "put ./ before"
    run_command 'rollback: ./fails'
    expect_run 3 "the rollback program" "no snapshot"
    run_command 'capture: ./hangs, rollback: ./fails, timeout: 100ms'
    expect_run 3 "the capture program"
    run_command "rollback: 'true'"
    expect_run 0 "full reset" "not at the baseline"
    expect_no_leftovers
}
