#!/usr/bin/env bats
# `pool prepare` on btrfs and XFS. ZFS and thin pools are in tests/guest/pool.bats.
# shellcheck disable=SC2034 # lib/pool reads KIND

load lib/common
load lib/pool

setup() {
    need_root
    need_program mkfs.btrfs mkfs.xfs strace
    [[ -e /dev/loop-control ]] || skip_unless_ci "needs loop devices"
    enter_scratch
    make_snapshot
    KIND=btrfs
}

teardown() {
    local point
    for point in "$BATS_TEST_TMPDIR"/{*.mnt,small}; do
        ! mountpoint -q "$point" || umount "$point"
    done
}

pool_bytes() {
    df -B1 --output=size pool.img.mnt | tail -n 1
}

@test "a btrfs pool survives kills, comes back, grows and serves the btrfs method" {
    survives_a_kill_before_the_image_is_named
    survives_a_kill_while_seeding
    comes_back_and_copies_nothing
    grows_with_the_snapshot
    is_left_in_place_for btrfs
    serves_a_run btrfs
}

@test "an XFS pool survives kills, comes back, grows and serves the reflink method" {
    KIND=xfs
    survives_a_kill_before_the_image_is_named
    survives_a_kill_while_seeding
    comes_back_and_copies_nothing
    grows_with_the_snapshot
    is_left_in_place_for reflink
    serves_a_run reflink
}

@test "the size is the snapshot plus 15% plus 32 GiB, and follows a snapshot that grows" {
    (($(df -B1G --output=avail . | tail -n 1) > 34)) || skip "needs 34 GiB of free disk"
    prepare --size auto
    expect_said 0
    [[ $(($(stat -c %s pool.img) >> 20)) == $((32768 + 4)) ]]
    head -c 40M /dev/zero >snapshot/more
    prepare --size auto --reseed
    expect_said 0 "growing the pool"
    [[ $(($(stat -c %s pool.img) >> 20)) == $((32768 + 50)) ]]
    [[ $(pool_bytes) -eq $(stat -c %s pool.img) ]]
    expect_equal_copy "$output"
}

@test "without room it refuses before it writes" {
    mkdir small
    mount -t tmpfs -o size=50m tmpfs small
    prepare --image small/pool.img --size auto
    expect_said 3 "a pool of 32" "50"
    [[ -z $(ls -A small) ]]
    prepare --size 100m
    expect_said 3 "needs a pool of at least"
    [[ ! -e pool.img && ! -e pool.img.mnt ]]

    prepare
    prepare --size 15t --reseed
    expect_said 3 "a pool of 15" "free"
    [[ $(stat -c %s pool.img) == $((400 << 20)) ]]
}

@test "a changed snapshot is a warning, and is not copied unasked" {
    prepare
    mv snapshot/a snapshot/b
    prepare
    expect_said 0 "warning: " "has changed since"
    [[ -e $output/a && ! -e $output/b ]]
}

@test "a reseed is refused while a run uses the dataset, and a run during a reseed" {
    prepare
    local copy=$output pid
    rewind-refclient suite --out suite -- --fault=hang,test=1 >/dev/null
    echo "runner.client.datadirs.reference: {source_dir: $copy/db, method: btrfs}" >datadir.yaml
    rewind-bench run --config suite/config.yaml --config datadir.yaml 3>&- &
    pid=$!
    wait_until grep -qs 'playing fault hang' -r suite/results --include=container.log
    echo more >snapshot/db/more
    prepare --reseed
    kill "$pid"
    wait "$pid" || true
    expect_said 3 "a run is using $copy"
    [[ ! -e $copy/db/more ]]

    # Stopped at its first write to the dataset.
    pool_command --reseed
    # shellcheck disable=SC2154 # set just above
    strace -o trace -e trace=pwrite64 -e inject=pwrite64:signal=STOP:when=1 "${command[@]}" 3>&- &
    pid=$!
    wait_until grep -qs 'stopped by SIGSTOP' trace
    run timeout 60 rewind-bench run --config suite/config.yaml --config datadir.yaml
    kill -CONT "$(pgrep --parent "$pid")"
    wait "$pid"
    expect_run 3 "is writing to $copy"
    expect_equal_copy "$copy"
}

@test "a copy that was deleted is made again, whatever its marker says" {
    prepare
    find "$output" -mindepth 1 -delete
    prepare
    expect_said 0 seeding
    expect_equal_copy "$output"
}

@test "growth that was cut short is finished" {
    prepare
    truncate -s 900M pool.img
    prepare --size 900m
    expect_said 0
    (($(pool_bytes) > 750 << 20))
}

@test "a reseed mends a damaged copy, even after being killed" {
    prepare
    local copy=$output
    echo LAST >"$copy/z"
    touch -r snapshot/z "$copy/z"
    ln -f "$copy/z" "$copy/z2"
    kill_at pread64 30 --reseed
    prepare
    expect_said 0 "resuming the seed"
    expect_equal_copy "$copy"
}

@test "it formats and replaces nothing that it did not create" {
    truncate -s 400M pool.img
    mkfs.btrfs -q pool.img >/dev/null
    local written
    written=$(stat -c %y pool.img)
    prepare --reseed
    expect_said 2 "was not made by"
    [[ $(stat -c %y pool.img) == "$written" ]]
    rm pool.img

    mkdir pool.img.mnt
    touch pool.img.mnt/mine
    prepare
    expect_said 3 "which is in use"
    rm pool.img.mnt/mine

    prepare
    mkdir pool.img.mnt/theirs
    echo precious >pool.img.mnt/theirs/file
    prepare --dataset theirs --reseed
    expect_said 3 "did not put there"
    [[ $(cat pool.img.mnt/theirs/file) == precious ]]
    prepare --kind xfs
    expect_said 2 "holds a btrfs pool"
}

@test "another snapshot of the same name is never passed off as seeded, but a moved one is" {
    prepare
    mkdir -p other/snapshot
    echo other >other/snapshot/a
    run rewind-bench pool prepare other/snapshot --image pool.img --size 400m
    expect_run 3 "was seeded from $PWD/snapshot"
    run rewind-bench pool prepare other/snapshot --image pool.img --size 400m --dataset second
    expect_run 0
    [[ $(cat pool.img.mnt/second/a) == other ]]
    mv snapshot moved
    run rewind-bench pool prepare moved --image pool.img --size 400m --dataset snapshot
    expect_run 0
    [[ $output != *seeding* ]]
}

@test "bad requests are named" {
    prepare --image snapshot/pool.img
    expect_said 2 "inside the snapshot"
    prepare --dataset ../up
    expect_said 2 "--dataset '../up'"
    prepare --image missing/pool.img
    expect_said 2 "does not exist"
    rm -r snapshot/*
    prepare
    expect_said 2 "holds no file"
    rmdir snapshot
    prepare
    expect_said 2 "is not a folder"
}
