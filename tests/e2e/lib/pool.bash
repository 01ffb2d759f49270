# shellcheck shell=bash disable=SC2154 # bats's `run` sets $output and $stderr
# What every kind of pool must do. Set KIND, and define pool_bytes.

# shellcheck source=tests/e2e/lib/datadir.bash
source "$REPO/tests/e2e/lib/datadir.bash"

# About 3 MB: files that sort before and after the big one, a hole, links and an odd name.
make_snapshot() {
    mkdir -p snapshot/db
    echo first >snapshot/a
    head -c 3M /dev/urandom >snapshot/db/big
    truncate -s 1M "snapshot/db/with a hole"
    echo last >snapshot/z
    ln snapshot/z snapshot/z2
    ln -s db/big snapshot/link
    chmod 640 snapshot/a
    chown 1234:1234 snapshot/a
}

pool_command() {
    command=(rewind-bench pool prepare snapshot --kind "$KIND" --pool "test$KIND" --image pool.img
        --size 400m "$@")
}

# Leaves the printed path in $output, and the messages in $stderr.
prepare() {
    pool_command "$@"
    run --separate-stderr "${command[@]}"
}

take_offline() {
    take_pool_offline "$KIND" pool.img "test$KIND"
}

# usage: expect_said STATUS [TEXT...]
expect_said() {
    output=$stderr expect_run "$@"
}

# usage: kill_at SYSCALL COUNT [FLAG...]   SIGKILL on entering that call for the COUNTth time.
kill_at() {
    pool_command "${@:3}"
    run strace -o /dev/null -e "trace=$1" -e "inject=$1:signal=KILL:when=$2" "${command[@]}"
    expect_run 137
}

listing() {
    (cd "$1" && find . -mindepth 1 ! -type d -printf '%p %y %m %U %s %n %T@ %l\n' | sort)
}

expect_equal_copy() {
    diff -r --no-dereference snapshot "$1"
    [[ $(listing snapshot) == "$(listing "$1")" ]]
}

survives_a_kill_before_the_image_is_named() {
    kill_at rename 1
    [[ ! -e pool.img && -e pool.img.rewind-new ]]
}

survives_a_kill_while_seeding() {
    local before copy=pool.img.mnt/snapshot
    before=$(listing snapshot)
    kill_at pwrite64 10 # inside the big file
    [[ -s $copy/a && -e $copy/db/big && ! -e $copy/z ]]
    local first_copied
    first_copied=$(stat -c '%i %z' $copy/a)

    prepare
    expect_said 0 "resuming the seed"
    [[ $output == "$PWD/$copy" && ! -e pool.img.rewind-new ]]
    expect_equal_copy $copy
    [[ $(stat -c '%i %z' $copy/a) == "$first_copied" && $(listing snapshot) == "$before" ]]
}

comes_back_and_copies_nothing() {
    take_offline
    [[ ! -e pool.img.mnt/snapshot ]]
    prepare
    expect_said 0
    [[ $stderr != *seed* && $stderr != *warning* ]]
    expect_equal_copy "$output"
}

grows_with_the_snapshot() {
    head -c 2M /dev/urandom >snapshot/db/more
    rm snapshot/z2
    prepare --size 900m --reseed
    expect_said 0 "growing the pool from 400" seeded
    (($(pool_bytes) > 750 << 20))
    expect_equal_copy "$output"
}

# usage: is_left_in_place_for METHOD   Only a folder that the method accepts is.
is_left_in_place_for() {
    run --separate-stderr rewind-bench pool prepare pool.img.mnt/snapshot --kind "$KIND"
    expect_said 0 "where it is" "method: $1"
    [[ $output == "$PWD/pool.img.mnt/snapshot" ]]
}

# usage: serves_a_run METHOD
serves_a_run() {
    rewind-refclient suite --out suite --tests 2 >/dev/null
    cat >datadir.yaml <<END
runner:
  client:
    config: {rollback_strategy: container-recreate}
    datadirs: {reference: {source_dir: pool.img.mnt/snapshot, method: $1}}
END
    run rewind-bench run --config suite/config.yaml --config datadir.yaml
    expect_run 0
    expect_all_ok "$(last_run suite/results)" 2
    expect_equal_copy pool.img.mnt/snapshot
}
