#!/usr/bin/env bats
# The datadir methods that need the guest's kernel.

load ../e2e/lib/common
load ../e2e/lib/containers
load ../e2e/lib/datadir

setup() {
    enter_scratch
}

teardown() {
    stop_daemon
    if [[ -e datadirzfs.img ]]; then
        zpool destroy datadirzfs
    elif [[ -e datadirthin.img ]]; then
        take_pool_offline thin datadirthin.img
    fi
}

# usage: contract SUITE COUNT   Runs a suite of the unit tests, none of which may skip.
contract() {
    local program=$REPO/build/asan/bin/test-core-datadir
    [[ -x $program ]] || skip_unless_ci "$program is not built"
    ASAN_OPTIONS=detect_leaks=0 run "$program" --filter "$1/*" --jobs 2 --verbose
    expect_run 0
    [[ $(grep -c "PASS.*$1::" <<<"$output") == "$2" ]]
}

@test "zfs keeps the datadir contract" {
    contract zfs 4
}

@test "devmapper keeps the datadir contract" {
    contract devmapper 5
}

DATA=(--data=1m --data-dirty=64k)

# usage: recreates_on POOL_KIND METHOD   Sets $source and $before, its fingerprint.
recreates_on() {
    rewind-refclient suite --out suite --tests 2 --pre-run 2 -- "${DATA[@]}"
    rewind-refclient init --datadir snapshot --override.genesis suite/genesis.json "${DATA[@]}"
    source=$(rewind-bench pool prepare snapshot --kind "$1" --pool "datadir$1" --size 400m)
    before=$(fingerprint "$source")
    datadir_config reference auto "$source"
    echo 'runner: {client: {config: {rollback_strategy: container-recreate}}}' >strategy.yaml
    run rewind-bench run --config suite/config.yaml --config datadir.yaml --config strategy.yaml
    expect_run 0 "auto chose the datadir method $2"
    expect_all_ok "$(last_run suite/results)" 2
    expect_no_leftovers
    [[ $(fingerprint "$source") == "$before" ]]
}

@test "the reference client is recreated on zfs" {
    recreates_on zfs zfs
}

@test "the reference client is recreated on devmapper, and a failed dmsetup leaves no volume" {
    recreates_on thin devmapper
    [[ $(thin_volumes datadirthin.img) == 0 ]]

    local command=(rewind-bench run --config suite/config.yaml --config datadir.yaml)
    run with_failing dmsetup after '*create_snap*' "${command[@]}"
    expect_run 3 "create_snap" "made to fail"
    [[ $(thin_volumes datadirthin.img) == 0 ]]
    # An id that could not be tried may be somebody's volume.
    run with_failing dmsetup before 'create*-baseline*' "${command[@]}"
    expect_run 3 "made to fail"
    expect_no_leftovers
}

# bats test_tags=long
@test "the reference client is restored in place on devmapper" {
    need_program criu
    recreates_on thin devmapper
    start_podman
    import_refclient
    container_config reference container-checkpoint-restore-in-place \
        "extra_args: [${DATA[0]}, ${DATA[1]}]"
    run_in_container suite --config datadir.yaml
    expect_clean_run 2
    [[ $(fingerprint "$source") == "$before" ]]
}
