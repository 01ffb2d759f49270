#!/usr/bin/env bats
# `pool prepare` on real OpenZFS and dm-thin.
# shellcheck disable=SC2154 # bats's `run` sets $stderr

load ../e2e/lib/common
load ../e2e/lib/pool

setup() {
    enter_scratch
    make_snapshot
}

teardown() {
    take_offline 2>/dev/null || true
}

pool_bytes() {
    if [[ $KIND == zfs ]]; then
        zpool get -Hpo value size testzfs
    else
        df -B1 --output=size pool.img.mnt | tail -n 1
    fi
}

@test "a ZFS pool survives kills, is imported, grows and suits the zfs method" {
    KIND=zfs
    survives_a_kill_while_seeding
    [[ $(zfs get -Ho value -s local compression,atime testzfs/snapshot) == $'off\noff' ]]
    comes_back_and_copies_nothing
    grows_with_the_snapshot
    is_left_in_place_for zfs
}

@test "a ZFS pool whose making failed is not taken for a finished one" {
    KIND=zfs
    with_failing zpool after 'create*' prepare
    expect_said 3 "made to fail"
    run ! zpool list testzfs
    with_failing zpool before 'export*' prepare
    expect_said 3 "made to fail"

    run --separate-stderr rewind-bench pool prepare snapshot --kind zfs --pool testzfs --size 400m
    expect_said 0 "creating a zfs pool"
    [[ -f testzfs.img ]]
}

@test "a dataset with Nethermind's marker is adopted, and one without it is left alone" {
    KIND=zfs
    truncate -s 400M pool.img
    zpool create -m "$PWD/theirs" testzfs "$PWD/pool.img"
    zfs create testzfs/snapshot
    cp -a snapshot/. theirs/snapshot/
    prepare --reseed
    expect_said 3 "did not put there"

    zfs set gb:seeded=true testzfs/snapshot
    prepare --dataset testzfs/snapshot
    expect_said 0 adopting
    [[ $output == "$PWD/theirs/snapshot" && $stderr != *seeding* && $stderr != *warning* ]]
}

@test "a thin pool survives kills, comes back, grows and suits the devmapper method" {
    KIND=thin
    survives_a_kill_while_seeding
    comes_back_and_copies_nothing
    grows_with_the_snapshot
    is_left_in_place_for devmapper
}
