#!/usr/bin/env bats
# The podman runtime and both checkpoint strategies, on a private service.

load lib/common
load lib/containers
load lib/container_cases
load lib/io_uring

setup_file() {
    enter_scratch
    need_program criu
    start_podman
    prepare_suites geth
}

IN_PLACE=container-checkpoint-restore-in-place
ARCHIVE=container-checkpoint-restore

@test "podman: geth passes a slice under rpc-debug-setHead" {
    geth_under_set_head
}

@test "podman: geth passes a slice under container-recreate" {
    geth_under_recreate
}

@test "podman: geth passes a slice from an archive on a tmpfs" {
    container_config geth $ARCHIVE \
        'checkpoint_restore_strategy_options: {tmpfs_threshold: 2g, wait_after_tcp_drop_connections: soon}'
    run_in_container "$GENERATED"
    expect_clean_run 3
    expect_run 0 "the archive goes to a tmpfs"
    expect_lines "$LOG" '^#CONTAINER:START name=.*-restore-' 3
    expect_lines "$LOG" 'Starting peer-to-peer node' 1
    expect_json "$RUN_DIR/result.json" '.rewind.counters | .criu_pages_written > 1000 and .criu_frozen_ns > 0' true
}

@test "podman: geth passes a slice in place, after a restart, in one container" {
    container_config geth $ARCHIVE \
        'checkpoint_restore_strategy_options: {restore_in_place: true, restart_container: true, tmpfs_threshold: 2g}'
    run_in_container "$GENERATED"
    expect_clean_run 3
    expect_json "$RUN_DIR/result.json" .rewind.strategy $IN_PLACE
    expect_lines "$LOG" 'Starting peer-to-peer node' 2
    expect_lines "$LOG" '^#CONTAINER:START' 5
    (($(grep '^#CONTAINER:START' "$LOG" | sort -u | wc -l) == 1))
    expect_json "$RUN_DIR/result.json" '[.tests[].rewind.samples[].counters.criu_pages_restored > 1000] | all' true
}

@test "podman: no port is open on the host" {
    ports_stay_on_the_container_network
}

@test "podman: a tag that moves during a run changes no client" {
    a_moved_tag_changes_no_client
}

# usage: restores_are_exact STRATEGY DATADIR_METHOD
restores_are_exact() {
    rm -rf source
    mkdir source
    container_config reference "$1" "datadir: {source_dir: $PWD/source, method: $2}" \
        'extra_args: [--heap=16m, --dirty=1m, --data=4m, --data-dirty=256k]' \
        'post_test_rpc_calls: [{method: refclient_digest, dump: {enabled: true, filename: digest}}]'
    run_in_container "$REFERENCE"
    expect_clean_run 3
    # The pre-run blocks are baked in, and no test's blocks are left for the next.
    [[ $(find "$RUN_DIR" -name digest.json -exec jq -j .result.executed {} +) == 444 ]]
    [[ -z $(ls source) ]]
}

@test "podman: a restore brings back memory and disk, with an overlay and with a copy" {
    restores_are_exact $IN_PLACE overlayfs
    restores_are_exact $ARCHIVE copy
}

@test "podman: io_uring is denied under a checkpoint strategy" {
    io_uring_is_denied $IN_PLACE
}

holder_address() {
    local id
    for id in $(container_ids); do
        daemon_api GET "containers/$id/json" | jq -re '.NetworkSettings.Networks[]?.IPAddress | select(. != "")' && return
    done
    return 1
}

@test "podman: a stranger's connection is cut before the checkpoint" {
    container_config reference $IN_PLACE "extra_args: ['--fault=delay,pre-run=1,for=3s']" \
        'strategy_options: {wait_after_tcp_drop_connections: 1h}'
    inside exec rewind-bench run --config "$REFERENCE/config.yaml" --config runtime.yaml 2>said 3>&- &
    local run_pid=$! address
    address=$(wait_until holder_address)
    # shellcheck disable=SC2016 # the inner shell expands it
    wait_until inside bash -c 'exec 5<>"/dev/tcp/$1/8545" && { read -r -t 60 -u 5; true; }' - "$address"
    wait $run_pid
    grep -q "cutting 1 of the client's TCP connections" said
    expect_all_ok "$(last_run)" 3
}

@test "podman: Nethermind's log config is patched for CRIU, and the client stays after the pre-run" {
    import_fake_nethermind
    container_config nethermind $IN_PLACE "genesis: $REFERENCE/genesis.json"
    run_in_container "$REFERENCE" --debug.stop-after-prerun
    expect_run 0
    local id pid
    id=$(daemon_api GET containers/json | jq -r '.[] | select(.State == "running").Id')
    pid=$(daemon_api GET "containers/$id/json" | jq .State.Pid)
    grep -q '^<nlog autoReload="false" throwExceptions' "/proc/$pid/root/nethermind/NLog.config"
    grep -qz '^GODEBUG=multipathtcp=0$' "/proc/$pid/environ"
    inside rewind-bench cleanup --force
    expect_no_containers
    expect_no_leftovers
}

@test "podman: pre-dump is refused beforehand where the kernel cannot track memory" {
    ! criu check --feature mem_dirty_track 2>/dev/null || skip "this kernel can"
    container_config reference $IN_PLACE 'strategy_options: {pre_dump_mode: read}'
    run_in_container "$REFERENCE"
    expect_run 3 soft-dirty
    [[ ! -s $LOG ]]
}

@test "podman: limits hold after every restore from an archive" {
    limits_hold $ARCHIVE
}

@test "podman: limits hold after every restore in place" {
    limits_hold $IN_PLACE
}

@test "podman: a kill for want of memory is named" {
    out_of_memory_is_named
}

@test "podman: a crash fails one test, with its status and last words" {
    a_crash_fails_one_test
}

@test "podman: a bad entry point, an early exit and a missing image are named" {
    bad_launches_are_named
}

@test "podman: cleanup removes a killed run's containers and tmpfs, and not a live run's" {
    cleanup_follows_a_kill $ARCHIVE 'strategy_options: {tmpfs_threshold: 1g}'
}

@test "podman: SIGTERM leaves nothing behind" {
    a_signal_leaves_nothing $IN_PLACE
}

@test "podman: doctor finds that both checkpoint strategies work" {
    DOCKER_HOST=unix://$PWD/docker.sock inside rewind-bench doctor --json >out.json
    expect_json out.json '[.strategies[] | select(.name | contains("checkpoint")) | .detail]' \
        '["with podman","with podman"]'
    expect_no_containers
}
