#!/usr/bin/env bats
# What real clients hold besides memory and data, under each strategy that keeps a client's memory.

load lib/common
load lib/containers
load lib/container_cases

setup_file() {
    enter_scratch
    need_program criu
    start_podman
    import_refclient
    export SUITE=$PWD/suite
    rewind-refclient suite --out "$SUITE" --tests 4 --blocks 2
}

IN_PLACE=container-checkpoint-restore-in-place
ARCHIVE=container-checkpoint-restore

need_overlay_storage() {
    [[ $(storage_driver overlay) == overlay ]] || skip "Podman cannot use an overlay here"
}

# Every block checks every habit. The second test also changes a file that no reset covers, so the
# third begins with a reset that fails, and the fourth with one from the new capture.
# usage: habits_survive STRATEGY DATADIR_METHOD REASON [HABIT...]
habits_survive() {
    local habits=(udp:30303 watch:watched watch:/tmp/watched log:/tmp/log log:/extra/log write:/tmp/file
        delete:doomed map:mapped map:/tmp/mapped ghost:/tmp/ghost hold:/extra/held "${@:4}")
    mkdir source extra
    container_config reference "$1" "datadir: {source_dir: $PWD/source, method: $2}" \
        "extra_mounts: ['$PWD/extra:/extra']" \
        "extra_args: [$(printf "'--habit=%s', " "${habits[@]}") --log-calls, --last-words=20000,
            '--fault=grow,test=2,text=/extra/held']"
    run_in_container "$SUITE"
    expect_run 0 "$3"
    expect_all_ok "$RUN_DIR" 4
    expect_json "$RUN_DIR/result.json" '[.tests[].rewind.samples[].full_reset | . != null]' \
        '[false,false,true,false]'
    expect_lines extra/log '^block' 8
    expect_lines "$LOG" 'call engine_newPayload' 8
    expect_last_words 20000
    expect_no_containers
    expect_no_leftovers
}

# usage: habits_survive_criu STRATEGY DATADIR_METHOD
habits_survive_criu() {
    habits_survive "$1" "$2" "extra/held has bad size" delete:/tmp/doomed delete:/etc/passwd
    expect_run 0 "move it to the data directory"
    grep -q 'Restoring FAILED' "$RUN_DIR/criu-restore.log"
}

@test "habits survive restores from an archive, and one that fails is named" {
    habits_survive_criu $ARCHIVE copy
}

@test "habits survive restores in place, and one that fails is named" {
    need_overlay_storage
    habits_survive_criu $IN_PLACE overlayfs
}

@test "habits survive live rewinds, and one that fails is named" {
    habits_survive live-rewind overlayfs "the client wrote /extra/held"
}

@test "live-rewind names a file that a test deletes from the container's root" {
    container_config reference live-rewind "extra_args: ['--habit=delete:/etc/passwd']"
    rewind-refclient suite --out two --tests 2
    run_in_container two
    expect_run 0 "the client deleted or renamed /etc/passwd"
    expect_all_ok "$RUN_DIR" 2
}

# The image holds only links into the host's /usr, which is mounted.
import_jvm() {
    need_program javac java
    mkdir -p jvm/etc
    cp -a /etc/java* /etc/ld.so.cache jvm/etc
    ln -s usr/lib usr/lib64 jvm
    javac -d jvm/classes "$BATS_TEST_DIRNAME/live/Server.java"
    import_program rewind-refclient server:test jvm
}

@test "a JVM, with its hsperfdata in the container's root, survives all three strategies" {
    need_overlay_storage
    import_jvm
    rewind-refclient suite --out two --tests 2
    echo "runner: {client_dirs: ['$BATS_TEST_DIRNAME/live/clients']}" >clients.yaml
    local strategy
    for strategy in $ARCHIVE $IN_PLACE live-rewind; do
        container_config server "$strategy" "genesis: two/genesis.json" "extra_mounts: ['/usr:/usr:ro']" \
            "entrypoint: [$(readlink -f "$(command -v java)"), -Xmx256m, -Xlog:perf+memops=debug, -cp, /classes, Server]"
        run_in_container two --config clients.yaml
        expect_clean_run 2
        grep -q 'PerfMemory created' "$LOG"
    done
}
