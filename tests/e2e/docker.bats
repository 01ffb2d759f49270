#!/usr/bin/env bats
# The docker runtime, on a private daemon.

load lib/common
load lib/containers
load lib/container_cases
load lib/io_uring

setup_file() {
    enter_scratch
    start_docker
    prepare_suites geth
}

@test "docker: geth passes a slice under rpc-debug-setHead" {
    geth_under_set_head
}

@test "docker: geth passes a slice under container-recreate" {
    geth_under_recreate
}

@test "docker: a burst of last words arrives whole and in order" {
    container_config reference none 'extra_args: [--last-words=20000]'
    run_in_container "$REFERENCE"
    expect_run 0
    expect_last_words 20000
}

@test "docker: io_uring is denied under live-rewind" {
    io_uring_is_denied live-rewind
}

@test "docker: limits hold and are recorded" {
    limits_hold rpc-debug-setHead
}

@test "docker: a kill for want of memory is named" {
    out_of_memory_is_named
}

@test "docker: a crash fails one test, with its status and last words" {
    a_crash_fails_one_test
}

@test "docker: a bad entry point, an early exit and a missing image are named" {
    bad_launches_are_named
}

@test "docker: no port is open on the host, and the network 'host' is refused" {
    ports_stay_on_the_container_network
    BENCHMARKOOR_RUNNER_CONTAINER_NETWORK=host run_in_container "$REFERENCE"
    expect_run 3 "container_network 'host' would open"
}

@test "docker: a network may be given by its id" {
    a_network_is_found_by_its_id
}

@test "docker: a tag that moves during a run changes no client" {
    a_moved_tag_changes_no_client
}

@test "docker: cleanup removes a killed run's container, and not a live run's" {
    cleanup_follows_a_kill none
}

run_as_nobody() {
    run inside setpriv --reuid 65534 --regid 65534 --clear-groups env HOME="$PWD" TMPDIR="$PWD/tmp" \
        REWIND_STATE_DIR="$PWD/state" DOCKER_HOST="unix://$PWD/api.sock" \
        bin/rewind-bench run --config suite/config.yaml --config runtime.yaml
    RUN_DIR=$(last_run)
    TMPDIR=$PWD/tmp REWIND_STATE_DIR=$PWD/state expect_clean_run 2
}

@test "docker: a user who is not root runs the client as themselves, and gets its log" {
    # A copy, since the build tree and bats's directories may be closed to others.
    HOME_DIR=$(mktemp -d /tmp/rewind-bench-test-XXXXXX)
    mkdir "$HOME_DIR/tmp"
    cd "$HOME_DIR"
    cp -r "$REWIND_BUILD"/{bin,lib,share} .
    rewind-refclient suite --out suite --tests 2
    container_config reference container-recreate 'extra_args: [--log-calls]'
    touch api.sock
    chown -R 65534:65534 . "$DAEMON_DIR/api.sock"
    inside mount --bind "$DAEMON_DIR/api.sock" api.sock

    run_as_nobody
    expect_lines "$RUN_DIR/container.log" '^INFO .* call engine_newPayload' 2
    expect_lines "$RUN_DIR/container.log" '^INFO .* starting at block' 3

    # One container, whose log is fetched in pieces, the last longer than the first tails.
    container_config reference none 'extra_args: [--log-calls, --last-words=1000]'
    run_as_nobody
    expect_lines "$RUN_DIR/container.log" '^INFO .* call engine_newPayload' 2
    expect_lines "$RUN_DIR/container.log" '^INFO .* starting at block' 1
    LOG=$RUN_DIR/container.log expect_last_words 1000
}
