#!/usr/bin/env bats
# One run has one client, one suite and one host: what may not change during it or before a resume.

load ../lib/common
load ../lib/reference

setup() {
    enter_scratch
    dir='' # set by `bench`
    cp "$(command -v rewind-refclient)" client
    { cat client && echo; } >rebuilt
    chmod +x rebuilt
}

# usage: instance KEYS [BENCHMARK_KEYS]
instance() {
    echo "runner: {client_dirs: [.], benchmark: {${2-}},
        instances: [{id: a, client: reference, genesis: suite/genesis.json, $1}]}" >extra.yaml
}

# usage: script FILE COMMAND
script() {
    printf '#!/bin/sh\n%s\n' "$2" >"$1"
    chmod +x "$1"
}

# Each start of the client goes through this wrapper, which runs COMMAND before start number N. The
# client is its child, beside another process, and logs its calls from then on.
# usage: at_start N COMMAND [BENCHMARK_KEYS]
at_start() {
    script wrapper "echo >>starts; [ \$(wc -l <starts) != $1 ] || { $2; touch changed; }
        [ ! -e changed ] || set -- \"\$@\" --log-calls
        sleep 60 & ./client \"\$@\""
    instance 'executable: ./wrapper, rollback_strategy: container-recreate' "${3-}"
}

# usage: expect_refused_resume STATUS TEXT...   The samples stay as they are.
expect_refused_resume() {
    grep '^{"test"' "$dir/rewind.jsonl" >before
    bench -- --resume "$dir"
    expect_run "$@"
    grep '^{"test"' "$dir/rewind.jsonl" | cmp - before
}

# A run that was killed after its first test.
killed_run() {
    bench
    expect_run 0
    sed -i '/^{"test"/q' "$dir/rewind.jsonl"
    rm "$dir/result.json"
}

@test "an executable that is replaced during the run ends it, and the old one resumes it" {
    reference_suite --tests 4
    cp client kept
    # The file changes just after the first start has looked at it.
    script shell 'shift; [ -e changed ] || (cp rebuilt new && mv new client); touch changed; exec ./kept "$@"'
    instance 'entrypoint: [./shell, ./client], rollback_strategy: container-recreate'
    bench
    expect_run 3 "client was replaced during the run"
    expect_json "$dir/result.json" '.tests["t0004.txt"].rewind.verdict' not_run
    cp kept client
    bench -- --resume "$dir"
    expect_run 0
    expect_all_ok "$dir" 4
}

@test "a wrapper's client that is replaced as it starts is never measured" {
    reference_suite
    at_start 3 'mv rebuilt client'
    bench
    expect_run 3 "client was replaced during the run"
    grep -q 'call eth_chainId' "$dir/container.log"
    run ! grep 'call engine_newPayload' "$dir/container.log"
}

@test "a link that leads to another client in the second capture ends the run" {
    reference_suite --tests 1
    mv client first
    ln -s first client
    at_start 2 'ln -sf rebuilt client' 'captures: 2'
    sed -i 's/container-recreate/rpc-debug-setHead/' extra.yaml
    bench
    expect_run 3 "first was replaced during the run" rebuilt
    expect_json "$dir/result.json" '[.tests[].rewind.samples[].capture]' '[1]'
}

@test "a file that is written again with the same content ends nothing" {
    reference_suite
    at_start 2 'cp client new && mv new client && touch suite/genesis.json'
    bench
    expect_run 0
    [[ -e changed ]]
}

@test "a genesis that is replaced during the run ends it" {
    reference_suite --tests 4
    at_start 2 'echo >>suite/genesis.json'
    bench
    expect_run 3 "genesis.json was replaced during the run"
}

@test "a step file that is replaced during the run is never measured" {
    reference_suite --tests 4
    at_start 2 'cp suite/testing/t0001.txt suite/testing/t0004.txt'
    bench
    [[ $status != 0 && $output == *t0004.txt*changed* ]]
    expect_json "$dir/result.json" '.tests["t0004.txt"].rewind | [.verdict != "ok", .samples]' '[true,[]]'
}

@test "resuming refuses a rebuilt client, also behind an entry point, and takes another name for it" {
    reference_suite
    local keys
    for keys in 'executable: ./client' 'entrypoint: [nice, ./client]'; do
        rm -rf suite/results
        instance "$keys"
        killed_run
        expect_json "$dir/config.json" .rewind.program_sha256 "$(sha256sum client | cut -c -64)"
        mv client kept && cp rebuilt client
        expect_refused_resume 2 "client's files has changed"
        mv kept client
    done
    rm -rf suite/results
    instance 'executable: ./client'
    killed_run
    instance "executable: $PWD/client"
    sed -i 's|suite/genesis|./&|' extra.yaml
    bench -- --resume "$dir"
    expect_run 0
}

@test "resuming refuses another client or library behind a script, each time that it is tried" {
    reference_suite
    echo 1 >library.jar
    script wrapper 'exec ./client "$@" 7<library.jar'
    instance 'executable: ./wrapper'
    killed_run
    mv client kept && cp rebuilt client
    expect_refused_resume 3 "client's program has changed"
    expect_refused_resume 3 "client's program has changed"
    mv kept client
    echo 2 >library.jar
    expect_refused_resume 3 library.jar
}

@test "resuming refuses a changed definition, genesis or inherited variable" {
    reference_suite
    cp "$REPO/config/clients/reference.yaml" .
    instance 'executable: ./client'
    killed_run
    sed -i 's/^args:/&\n  - --log-calls/' reference.yaml
    expect_refused_resume 2 "'definition.args' has changed" --log-calls
    cp "$REPO/config/clients/reference.yaml" .
    GOGC=off expect_refused_resume 2 "inherited environment has changed at 'GOGC'"
    echo >>suite/genesis.json
    expect_refused_resume 2 "genesis file has changed"
}

@test "a run resumes whose release lacked some keys of a definition, while those are unset" {
    reference_suite
    killed_run
    jq 'del(.rewind.io_uring, .rewind.settings["definition.entrypoint"],
            .rewind.settings["definition.rollback"]["extra_params", "pause", "resume"])' "$dir/config.json" >older.json
    cp older.json "$dir/config.json"
    bench -- --resume "$dir"
    expect_run 0

    cp older.json "$dir/config.json"
    sed 's/^rollback:/&\n  extra_params: [true]/' "$REPO/config/clients/reference.yaml" >reference.yaml
    BENCHMARKOOR_RUNNER_CLIENT_DIRS=. expect_refused_resume 2 "'definition.rollback' has changed at 'extra_params'"
}

@test "resuming refuses another host, CPU or number of CPUs" {
    reference_suite
    killed_run
    cp "$dir/config.json" stored.json
    jq '.system.hostname = "elsewhere"' stored.json >"$dir/config.json"
    expect_refused_resume 2 "host has changed: it was elsewhere"
    jq '.system.cpu_model = "Z80"' stored.json >"$dir/config.json"
    expect_refused_resume 2 "CPU has changed: it was Z80"
    jq '.rewind.manifest.method += 1' stored.json >"$dir/config.json"
    expect_refused_resume 2 "later release"
    cp stored.json "$dir/config.json"
    (($(nproc) > 1)) || skip "needs two CPUs"
    run taskset --cpu-list "$(taskset --cpu-list --pid $$ | grep -oE '[0-9]+$')" \
        rewind-bench run --config suite/config.yaml --resume "$dir"
    expect_run 2 "CPUs that the run may use has changed"
}

@test "a secret may change before a resume, and neither value is stored" {
    reference_suite
    instance 'environment: {API_TOKEN: first-made-up-secret}'
    killed_run
    instance 'environment: {API_TOKEN: second-made-up-secret}'
    bench -- --resume "$dir"
    expect_run 0
    run ! grep -r made-up-secret suite/results
}

@test "compare warns of other waits, options, environment and calls before the capture" {
    reference_suite --tests 1
    instance 'rollback_strategy: container-recreate'
    bench
    mv "$dir" a
    bench
    run rewind-bench compare a "$dir"
    [[ $status == 0 && $output != *differs* ]]
    rm -r "$dir"
    instance "rollback_strategy: container-recreate, wait_for_idle: never, environment: {GOGC: '50'},
        pre_capture_rpc_method: eth_blockNumber, strategy_options: {stop_timeout: 1s}"
    bench
    expect_run 0
    run rewind-bench compare a "$dir"
    expect_run 0 "'wait_for_idle' differs" "'strategy_options' differs" "'environment' differs" \
        "'pre_capture_rpc_method' differs: not set in A, eth_blockNumber in B"
}
