#!/usr/bin/env bats
# db_compaction: on real geth, and with a stand-in for the commands, which notes each call.
# shellcheck disable=SC2154 # bench sets $dir

# bats file_tags=second_lane

load lib/common
load lib/datadir
load lib/reference

MARKER=.benchmarkoor-db-compaction.json

setup() {
    enter_scratch
}

# usage: stand_in METHOD [CLIENT_FLAG...]   Writes the suite, ./source and ./extra.yaml.
stand_in() {
    reference_suite --tests 2 --pre-run 2 -- "${@:2}"
    rewind-refclient init --datadir source --override.genesis suite/genesis.json
    mkdir clients
    cat "$REPO/config/clients/reference.yaml" - >clients/reference.yaml <<'YAML'
compaction:
  args: [db, compact, "--datadir={datadir}"]
  inspect_args: [db, inspect, "--datadir={datadir}"]
  prepare: {tidy: "db tidy --datadir={datadir}"}
YAML
    cat >client <<SH
#!/bin/sh
[ "\$1" = db ] || exec rewind-refclient "\$@"
echo "\$2" >>"$PWD/commands"
[ "\$2" != "\$(cat "$PWD/fails" 2>/dev/null)" ] || { echo made to fail; exit 1; }
[ "\$2" != compact ] || echo done >>"\${3#*=}/compacted"
SH
    chmod +x client
    echo "runner: {client_dirs: [clients], instances: [{id: a, client: reference, executable: '$PWD/client',
        extra_args: [$(printf "'%s'," "${@:2}" --log-calls)],
        datadir: {method: $1, source_dir: '$PWD/source'}}]}" >extra.yaml
}

expect_commands() {
    [[ $(xargs <commands) == "$*" ]] || { cat commands && return 1; }
    : >commands
}

@test "geth compacts its own copy of a nested datadir, and keeps its head" {
    need_program geth
    rewind-bench generate --out suite --tests 1 --gas 2M
    geth --datadir source/inner init suite/genesis.json 2>init.log
    local before log
    before=$(fingerprint source)
    echo "runner: {benchmark: {results_dir: suite/results}, instances: [{id: geth, client: geth,
        extra_args: ['--datadir={datadir}/inner'], datadir: {method: copy, source_dir: source}}]}" >extra.yaml
    bench 'rollback_strategy: rpc-debug-setHead,
        db_compaction: {enabled: true, extra_args: [--cache=16]}'
    expect_run 0 "1 ok"
    cd "$dir/db-compaction/before_benchmarks"
    grep -q 'Stats after compaction' compact.log
    expect_json compaction.json '[.command[-1], .datadir_bytes.after > 0]' '["--cache=16",true]'
    # geth opens the database for an inspection, but gives up on one whose freezer is empty.
    for log in compact.log inspect-before.txt inspect-after.txt; do
        grep -q 'database=.*/inner/geth/chaindata' "$log"
    done
    cd "$BATS_TEST_TMPDIR"
    [[ $(fingerprint source) == "$before" ]]
    expect_no_leftovers
}

@test "a full reset compacts again only what it has undone" {
    stand_in copy --fault=die,test=1
    bench 'db_compaction: {enabled: true, inspect: false, when: [before_pre_runs, before_benchmarks]}'
    expect_run 1 "full reset"
    expect_commands compact compact compact
    bench 'rollback_strategy: container-recreate, db_compaction: {enabled: true, prepare: [tidy]}'
    expect_verdicts failed ok
    expect_commands inspect tidy compact inspect
    [[ ! -e source/compacted && ! -e source/$MARKER ]]
}

@test "a failed compaction ends the instance unless the config lets it pass" {
    stand_in copy
    echo inspect >fails
    bench 'db_compaction: {enabled: true}'
    expect_run 0 "could not be inspected"
    local compacted=$dir
    echo compact >fails
    bench 'db_compaction: {enabled: true}'
    expect_run 3 "db_compaction, before_benchmarks" "made to fail"
    bench 'db_compaction: {enabled: true, continue_on_error: true}'
    expect_run 0 "goes on with the database as it is" "2 ok"
    expect_json "$dir/db-compaction/before_benchmarks/compaction.json" 'has("error")' true
    bench
    run rewind-bench compare "$compacted" "$dir"
    expect_run 0 "database compaction"
    expect_no_leftovers
}

@test "continue_on_error never mixes samples of a compacted and an uncompacted database" {
    stand_in copy
    local keys='db_compaction: {enabled: true, inspect: false, continue_on_error: true}'
    sed -i 's/^runner: {/&benchmark: {captures: 2, repeats: 2}, /' extra.yaml
    echo compact >fails
    bench "$keys"
    expect_run 0 "2 ok"
    expect_commands compact
    # Each compaction makes the next one fail.
    rm fails
    echo "echo compact >'$PWD/fails'" >>client
    bench "$keys"
    expect_run 3 "made to fail" "its database was compacted before"
    expect_commands compact compact
    expect_json "$dir/db-compaction/before_benchmarks/compaction.json" 'has("error")' false
    expect_no_leftovers
}

@test "persist compacts the source once, and only with or explicitly without a snapshot" {
    stand_in copy
    local keys='enabled: true, inspect: false, when: before_pre_runs'
    if [[ $(findmnt -no FSTYPE -T .) != zfs ]]; then
        bench "db_compaction: {$keys, persist: {enabled: true}}"
        expect_run 3 "no safety snapshot can be taken"
    fi
    keys+=', persist: {enabled: true, safety_snapshot: false}'
    bench "db_compaction: {$keys}"
    expect_run 0
    expect_json "source/$MARKER" .phases.before_pre_runs.run_id "${dir##*/}"
    bench "db_compaction: {$keys, extra_args: [--more]}"
    expect_run 0 "has compacted this database already" "another 'prepare' or 'extra_args'"
    expect_commands compact
    bench "db_compaction: {$keys, skip_if_marked: false}"
    [[ $(xargs <source/compacted) == "done done" ]]
    expect_no_leftovers
}

# usage: bench_on_schelk KEYS   Its volume is mounted in a namespace of its own.
bench_on_schelk() {
    echo "runner: {client: {config: {$1}}}" >shared.yaml
    run unshare --mount rewind-bench run --config suite/config.yaml --config shared.yaml --config extra.yaml
}

@test "schelk's baseline gets the compaction only through persist" {
    need_root
    stand_in 'schelk, schelk_options: {promote_post_pre_runs: true}'
    mkdir baseline volume
    mv source baseline
    sed -i 's|/source|/volume/source|' extra.yaml
    echo "{\"mount_point\": \"$PWD/volume\"}" >schelk.json
    export SCHELK_STATE=$PWD/schelk.json BENCHMARKOOR_SCHELK_BIN=$REPO/tests/unit/core/datadir/schelk-stand-in
    bench_on_schelk 'rollback_strategy: container-recreate, db_compaction: {enabled: true}'
    expect_run 2 "would undo the compaction"
    bench_on_schelk 'db_compaction: {enabled: true, inspect: false}'
    expect_run 0
    [[ ! -e baseline/source/compacted ]]
    for _ in 1 2; do
        bench_on_schelk 'rollback_strategy: container-recreate,
            db_compaction: {enabled: true, inspect: false, persist: {enabled: true}}'
        expect_run 0
    done
    expect_commands compact compact
    [[ $(<baseline/source/compacted) == "done" ]]
}
