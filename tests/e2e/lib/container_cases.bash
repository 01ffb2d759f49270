# shellcheck shell=bash
# What Podman and Docker must both do: bats's hooks, and the bodies of tests in either one's file.
# They need lib/containers, and the suites that prepare_suites writes.

# A folder that a test made outside its scratch directory. Never one from the environment.
HOME_DIR=

teardown_file() {
    stop_daemon
}

setup() {
    enter_scratch
}

teardown() {
    remove_containers
    [[ -z $HOME_DIR ]] || rm -rf "$HOME_DIR"
}

prepare_suites() {
    import_refclient
    export REFERENCE=$BATS_FILE_TMPDIR/reference
    rewind-refclient suite --out "$REFERENCE" --tests 3 --setup --pre-run 2
    [[ ${1-} == geth ]] || return 0
    import_geth
    export GENERATED=$BATS_FILE_TMPDIR/generated
    rewind-bench generate --out "$GENERATED" --tests 3 --gas 2M
}

geth_under_set_head() {
    container_config geth rpc-debug-setHead
    run_in_container "$GENERATED"
    expect_clean_run 3
    expect_json "$RUN_DIR/config.json" '.instance.image_sha256 | test("^sha256:[0-9a-f]{64}$")' true
    expect_lines "$LOG" '^#CONTAINER:START name=.*geth image=geth:test container_id=[0-9a-f]\{64\}$' 1
    # geth says this last when it is asked to end, though another of its threads may still log.
    tail "$LOG"
    expect_lines "$LOG" 'Blockchain stopped' 1
    [[ $(tail -n 1 "$LOG") == '#CONTAINER:END' ]]
}

geth_under_recreate() {
    container_config geth container-recreate
    run_in_container "$GENERATED"
    expect_clean_run 3
    expect_lines "$LOG" '^#CONTAINER:END$' 4
    (($(grep -o 'container_id=.*' "$LOG" | sort -u | wc -l) == 4))
}

# usage: expect_last_words COUNT   Of the reference client: all, in order, and then only our END line.
expect_last_words() {
    diff <(seq -f 'last word %.0f' "$1" && echo '#CONTAINER:END') <(tail -n $(($1 + 1)) "$LOG") | head
    ((PIPESTATUS[0] == 0))
}

# usage: limits_hold STRATEGY
limits_hold() {
    local disk
    disk=$(some_disk)
    [[ -n $disk ]] || skip "there is no disk to throttle"
    container_config reference "$1" "resource_limits: {cpuset: [0], memory: 200m, swap_disabled: true,
        device_path: $disk, device_write_bps: 500m, device_read_iops: 9000}"
    run_in_container "$REFERENCE"
    expect_clean_run 3
    expect_json "$RUN_DIR/config.json" '.rewind.limits | [.cpus, .memory_bytes, .swap_disabled]' \
        '["0",209715200,true]'
    expect_json "$RUN_DIR/config.json" '.rewind.limits.throttles | add | [.write_bps, .read_iops]' \
        '[524288000,9000]'
}

out_of_memory_is_named() {
    container_config reference none 'resource_limits: {memory: 32m, swap_disabled: true}' \
        'extra_args: [--heap=256m]'
    run_in_container "$REFERENCE"
    expect_run 3 "want of memory"
    expect_no_containers
}

a_crash_fails_one_test() {
    mkdir "odd, dir é"
    container_config reference container-recreate "extra_mounts: ['$PWD/odd, dir é:/faults']" \
        "extra_args: [--fault-state=/faults/state, '--fault=die,test=2,status=42,once']"
    run_in_container "$REFERENCE"
    expect_run 1 "status 42" "playing fault"
    expect_json "$RUN_DIR/result.json" '[.tests[].rewind.verdict]' '["ok","failed","ok"]'
    expect_no_containers
}

bad_launches_are_named() {
    container_config reference none 'entrypoint: [/no/such/program]'
    run_in_container "$REFERENCE"
    expect_run 3 /no/such/program
    container_config reference none "extra_args: ['--fault=die,method=start,status=9']"
    run_in_container "$REFERENCE"
    expect_run 3 "status 9"
    sed -i 's/refclient:test/absent:1/' runtime.yaml
    run_in_container "$REFERENCE"
    expect_run 3 "image absent:1 is not on this machine"
    # Nothing listens on the namespace's own loopback.
    sed -i 's|absent:1|127.0.0.1:9/absent:1|; s/never/if-not-present/' runtime.yaml
    run_in_container "$REFERENCE"
    expect_run 3 "pulling 127.0.0.1:9/absent:1" "connection refused"
    expect_no_containers
    expect_no_leftovers
}

client_hangs() {
    local id
    for id in $(container_ids); do
        daemon_api GET "containers/$id/logs?stdout=true&stderr=true" 2>/dev/null |
            grep -a 'playing fault' >/dev/null && return
    done
    return 1
}

# usage: start_hanging_run STRATEGY [INSTANCE_KEY...]   Sets RUN_PID.
start_hanging_run() {
    container_config reference "$@" "extra_args: ['--fault=hang,test=2']"
    inside exec rewind-bench run --config "$REFERENCE/config.yaml" --config runtime.yaml 3>&- &
    RUN_PID=$!
    wait_until client_hangs
}

ports_stay_on_the_container_network() {
    start_hanging_run none
    local id client
    inside ss -Hlntu >host-ports
    client=$(for id in $(container_ids); do daemon_api GET "containers/$id/json"; done |
        jq 'select(.State.Running).State.Pid')
    [[ $(nsenter --target "$client" --net ss -Hlntu | grep -cE ':85(45|51) ') == 2 ]]
    kill -KILL "$RUN_PID"
    wait "$RUN_PID" || true
    inside rewind-bench cleanup --force
    diff /dev/null host-ports
}

a_network_is_found_by_its_id() {
    local id
    id=$(daemon_api POST networks/create -H 'Content-Type: application/json' \
        -d '{"Name": "by-id", "Driver": "bridge"}' | jq -r .Id)
    container_config reference none
    BENCHMARKOOR_RUNNER_CONTAINER_NETWORK=${id:0:12} run_in_container "$REFERENCE"
    expect_clean_run 3
}

a_moved_tag_changes_no_client() {
    daemon_api POST 'images/refclient:test/tag?repo=moving&tag=test'
    container_config reference container-recreate "extra_args: ['--fault=delay,for=200ms']"
    sed -i 's/refclient:test/moving:test/' runtime.yaml
    echo 'runner: {benchmark: {captures: 2}}' >captures.yaml
    inside exec rewind-bench run --config "$REFERENCE/config.yaml" --config runtime.yaml \
        --config captures.yaml 3>&- &
    wait_until client_hangs
    daemon_api POST 'images/geth:test/tag?repo=moving&tag=test'
    wait $!
    expect_all_ok "$(last_run)" 3
}

# usage: cleanup_follows_a_kill STRATEGY [INSTANCE_KEY...]
cleanup_follows_a_kill() {
    start_hanging_run "$@"
    inside rewind-bench cleanup --force
    client_hangs # a live run keeps its containers
    kill -KILL "$RUN_PID"
    wait "$RUN_PID" || true
    client_hangs
    inside rewind-bench cleanup --force
    expect_no_containers
    expect_no_leftovers
    run ! grep -F "$TMPDIR" "/proc/$DAEMON_PID/mounts"
}

# usage: a_signal_leaves_nothing STRATEGY
a_signal_leaves_nothing() {
    local status=0
    start_hanging_run "$1"
    kill -TERM "$RUN_PID"
    wait "$RUN_PID" || status=$?
    ((status == 143))
    expect_no_containers
    expect_no_leftovers
}

# usage: io_uring_is_denied STRATEGY   Load lib/io_uring too.
io_uring_is_denied() {
    build_with_io_uring probe
    container_config reference "$1" "extra_mounts: ['$PWD/probe:/probe:ro']" \
        'entrypoint: [/probe/with-io-uring, /client]'
    run_in_container "$REFERENCE"
    expect_clean_run 3
    expect_io_uring "$RUN_DIR" denied
}
