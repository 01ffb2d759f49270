#!/usr/bin/env bats
# `clients check`, and `plugins check` on a real client.

load lib/common
load lib/plugins

setup() {
    enter_scratch
    stderr='' # set by `run`
}

# usage: check_reference STRATEGY [CLIENT_FLAG...]   Leaves the answer in ./check.json.
check_reference() {
    jq -n '{runner: {container_runtime: "process", instances: [{id: "it", client: "reference",
        extra_args: $ARGS.positional}]}}' --args -- "${@:2}" >client.yaml
    run --separate-stderr rewind-bench clients check reference --config client.yaml --strategy "$1" --json
    echo "$output" >check.json
}

# usage: expect_unsound REASON_PART
expect_unsound() {
    expect_run 1 "$1"
    expect_json check.json '.strategies[] | [.tried, .sound]' '[true,false]'
    expect_no_leftovers
}

@test "every strategy gets a verdict, and one that cannot be tried says why" {
    need_root
    run rewind-bench clients check reference
    expect_run 0 "reference (rewind-refclient/v1), runtime process" "only with: podman" \
        "command needs a value for its option 'rollback'" "none: it resets nothing"
    [[ $(awk '$2 == "sound" { print $1 }' <<<"$output" | xargs) == \
        "live-rewind container-recreate rpc-debug-setHead" ]]
    expect_no_leftovers
}

@test "a head that stays, a repeat that is too fast, and a hidden change are each found" {
    check_reference rpc-debug-setHead --fault=lie
    expect_unsound "the reset left the head at block 3"
    check_reference rpc-debug-setHead --fault=delay,block=4,times=1,for=100ms
    expect_unsound "a repeat of sstore/cold_2M.txt takes"
    need_root
    mkdir -p far/away
    check_reference live-rewind --data=8k --data-file-size=4k --data-span=4k \
        "--fault=back-door,block=4,text=$PWD/far/away/door"
    expect_unsound "the thorough check"
}

@test "a failed test counts against a strategy only if it passes when it comes first" {
    check_reference rpc-debug-setHead --fault=invalid,call=4,times=1
    expect_unsound "test precompile/bn254_mul_2M.txt"
    check_reference rpc-debug-setHead --fault=invalid,block=4
    [[ $status == 3 && $stderr == *"fails a test even if it comes first"* ]]
}

@test "the rollback call is tried whatever the definition says of it" {
    mkdir clients
    sed '/^rollback:/,/forgets/d' "$REPO/config/clients/reference.yaml" >clients/reference.yaml
    echo 'runner: {client_dirs: [clients]}' >dirs.yaml
    run rewind-bench clients check reference --config dirs.yaml --strategy rpc-debug-setHead
    expect_run 0 "to use it, add 'rollback:"
    echo 'rollback: {method: debug_resetHead, param: hash}' >>clients/reference.yaml
    run rewind-bench clients check reference --config dirs.yaml --strategy rpc-debug-setHead
    expect_run 1 "a repeat is not executed" "known to the client"
}

@test "a config's own tests are used, on a copy of its data" {
    rewind-refclient suite --out suite --tests 5 --pre-run 1
    rewind-refclient init --datadir data --override.genesis=suite/genesis.json
    cp -a data before
    echo 'runner: {client: {datadirs: {reference: {source_dir: data, method: direct}}}}' >data.yaml
    rewind-bench clients check reference --config suite/config.yaml --config data.yaml \
        --strategy container-recreate --json >check.json
    expect_json check.json '.strategies[] | [.name, .sound, .reason, .reset_ns > 0]' \
        '["container-recreate",true,"",true]'
    diff -r before data
}

@test "the check refuses what it cannot try" {
    run rewind-bench clients check gteh
    expect_run 2 "did you mean 'geth'"
    run rewind-bench clients check geth --executable a --image b
    expect_run 2 "not both"
    run rewind-bench clients check reference --strategy live-rewnd
    expect_run 2 "did you mean 'live-rewind'"
    run rewind-bench clients check geth --executable /bin/false
    expect_run 3 "no strategy could be tried" "exited with status 1"
    expect_no_leftovers
}

@test "plugins check holds a plugin to its promises on a named client" {
    build_flawed -DDOES=SET_HEAD
    run rewind-bench plugins check plugins/flawed.so --client reference
    expect_run 0 "passed 3 rounds"
    build_flawed -DDOES=SET_HEAD -DCACHES=RW_CACHES_COLD
    run rewind-bench plugins check plugins/flawed.so --client reference
    expect_run 1 "not a new process"
}

@test "geth is sound under live-rewind, with its genesis in Besu's form too" {
    need_root
    need_program geth
    mkdir clients
    sed 's/^  flag: --override.genesis=/&\n  form: besu/' "$REPO/config/clients/geth.yaml" >clients/geth.yaml
    echo 'runner: {client_dirs: [clients]}' >dirs.yaml
    rewind-bench clients check geth --config dirs.yaml --strategy live-rewind --json >check.json
    expect_json check.json '[(.client_version | split("/")[0]), .strategies[].sound]' '["Geth",true]'
}

@test "reth is sound under live-rewind, and its debug_setHead is not" {
    need_root
    [[ -x ${REWIND_RETH-} ]] || skip "REWIND_RETH does not name a reth"
    rewind-bench clients check reth --executable "$REWIND_RETH" --json \
        --strategy live-rewind,rpc-debug-setHead >check.json
    expect_json check.json '[.strategies[] | .tried, .sound]' '[true,true,true,false]'
}
