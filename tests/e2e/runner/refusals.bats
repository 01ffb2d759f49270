#!/usr/bin/env bats
# Instances that cannot start, alone or side by side.

load ../lib/common
load ../lib/reference

setup() {
    enter_scratch
    reference_suite --tests 1
}

# usage: instances RUNNER_KEYS INSTANCE_KEYS...   The instances are called i1, i2 and so on.
instances() {
    local i
    echo "runner: {$1, instances: [" >extra.yaml
    for ((i = 2; i <= $#; i++)); do
        echo "{id: i$((i - 1)), ${!i}}," >>extra.yaml
    done
    echo ']}' >>extra.yaml
}

@test "an instance that is refused stops no other" {
    local good='client: reference, genesis: suite/genesis.json' row
    mkdir snap
    for row in \
        'no call that moves its head back|client: reth, genesis: suite/genesis.json, executable: /bin/true' \
        "needs a 'genesis' or a 'datadir'|client: geth, executable: /bin/true" \
        'missing.json|client: reference, genesis: missing.json' \
        "no-snap|$good, datadir: {source_dir: no-snap}" \
        "captures need a fresh datadir|$good, datadir: {source_dir: snap, method: direct}" \
        "no-such-strategy|$good, rollback_strategy: no-such-strategy" \
        "no_such_option|$good, strategy_options: {no_such_option: 1}" \
        "4000|$good, resource_limits: {cpuset: [4000]}"; do
        rm -rf suite/results
        instances 'benchmark: {captures: 2}' "${row#*|}" "$good, wait_for_idle: never"
        bench
        expect_run 3 "i1 cannot start" "${row%%|*}"
        expect_all_ok suite/results/runs/*_i2 1
        expect_json suite/results/runs/*_i1/config.json .status failed
    done
    bench -- --dry-run
    expect_run 3 "cannot start" "Instance i2"
}

@test "the exit status is 2 only if every instance is refused" {
    instances 'benchmark: {}' 'client: reference, genesis: missing.json' \
        'client: reth, genesis: suite/genesis.json'
    bench
    expect_run 2 missing.json "no call that moves its head back"
    [[ ! -e suite/results ]]
}

@test "instances that take turns cannot share a source that one writes to, however it is spelt" {
    mkdir -p snap/inner other
    ln -s snap link
    local keys='client: reference, genesis: suite/genesis.json, datadir' spelling
    for spelling in snap/ ./snap link other/../snap "$PWD/snap" snap/inner; do
        instances 'benchmark: {interleave: true}' "$keys: {source_dir: snap, method: direct}" \
            "$keys: {source_dir: $spelling}"
        bench
        expect_run 2 "share a source_dir"
    done
    instances 'benchmark: {interleave: true}' "$keys: {source_dir: snap, method: direct}" \
        "$keys: {source_dir: other}"
    bench -- --dry-run
    expect_run 0
}

@test "nor one that is compacted in place after the other may have copied it" {
    mkdir snap
    local keys='client: geth, executable: rewind-refclient, genesis: suite/genesis.json, datadir: {source_dir: snap, method: copy}'
    local compaction='db_compaction: {enabled: true, when: [before_pre_runs], persist: {enabled: true, safety_snapshot: false}'
    instances 'benchmark: {interleave: true}' "$keys" "$keys, $compaction}"
    bench
    expect_run 2 "share a source_dir"
    for key in 'skip_if_marked: false' 'continue_on_error: true'; do
        instances 'benchmark: {interleave: true}' "$keys, $compaction}" "$keys, $compaction, $key}"
        bench
        expect_run 2 "share a source_dir"
    done
    instances 'benchmark: {interleave: true}' "$keys, $compaction}" "$keys, $compaction}"
    bench -- --dry-run
    expect_run 0
}

@test "nor can they share an external client" {
    local runner='container_runtime: external, benchmark: {interleave: true}' url
    local first="client: reference, rpc_url: 'http://127.0.0.1:18545', engine_url: 'http://127.0.0.1:18551'"
    for url in http://127.0.0.1:18551/ http://LOCALHOST:18551; do
        instances "$runner" "$first" "client: reference, rpc_url: 'http://127.0.0.1:28545', engine_url: '$url'"
        bench -- --dry-run
        expect_run 2 "same external client"
    done
    instances "$runner" "$first" "${first//:18/:28}"
    bench -- --dry-run
    expect_run 0
}
