#!/usr/bin/env bats
# A process that opens io_uring. The container tests have the same for Podman and Docker.

load lib/common
load lib/io_uring

setup() {
    enter_scratch
    build_with_io_uring .
    rewind-refclient suite --out suite --tests 2
}

# usage: run_with INSTANCE_KEYS [LAUNCHER...]
run_with() {
    echo "runner: {instances: [{id: it, client: reference, genesis: suite/genesis.json, $1,
        entrypoint: [$PWD/with-io-uring, $(command -v rewind-refclient)]}]}" >instance.yaml
    run "${@:2}" rewind-bench run --config suite/config.yaml --config instance.yaml
    RUN_DIR=$(last_run suite/results)
}

@test "io_uring is denied under live-rewind, which cannot capture it" {
    run_with 'rollback_strategy: live-rewind'
    expect_run 0
    expect_all_ok "$RUN_DIR" 2
    expect_json "$RUN_DIR/result.json" '.rewind | [.full_resets, .io_uring]' '[0,"denied"]'
    expect_io_uring "$RUN_DIR" denied

    run_with 'rollback_strategy: live-rewind, io_uring: allow'
    expect_run 3 io_uring
    expect_io_uring "$RUN_DIR" allowed
}

@test "other strategies leave io_uring alone unless told, and compare names the difference" {
    run_with 'rollback_strategy: rpc-debug-setHead'
    expect_run 0
    expect_io_uring "$RUN_DIR" allowed
    local allowed=$RUN_DIR launcher=()

    # The filter needs no privilege.
    ((EUID != 0)) || launcher=(setpriv --bounding-set=-sys_admin)
    run_with 'rollback_strategy: rpc-debug-setHead, io_uring: deny' "${launcher[@]}"
    expect_run 0
    expect_io_uring "$RUN_DIR" denied
    run rewind-bench compare "$allowed" "$RUN_DIR"
    expect_run 0 "the use of io_uring differs"
}
