#!/usr/bin/env bats
# `generate`, with real geth.

load lib/common

# One test of each workload, in a folder whose name YAML, `$` expansion and globs could all mangle.
setup_file() {
    need_program geth
    enter_scratch
    export SUITE="$BATS_FILE_TMPDIR/a \$HOME \"suite\" [1] #\\"
    rewind-bench generate --out "$SUITE" --tests 55 --gas 1M >/dev/null 2>&1
}

setup() {
    enter_scratch
}

digest() {
    (cd "$1" && find genesis.json pre-run setup testing -type f -print0 | LC_ALL=C sort -z |
        xargs -0 sha256sum | sha256sum | cut -c 1-16)
}

payloads() {
    find "$@" -name '*.txt' -exec cat {} + | jq -c 'select(.method == "engine_newPayloadV4").params[0]'
}

@test "every workload is ok on geth, from any working directory" {
    run rewind-bench run --config "$SUITE/config.yaml"
    expect_run 0
    expect_all_ok "$(last_run)" 55
    expect_json "$(last_run)/result.json" .rewind.strategy rpc-debug-setHead
    expect_no_leftovers
}

@test "the suite also runs without any rollback, as sibling blocks" {
    BENCHMARKOOR_RUNNER_CLIENT_CONFIG_ROLLBACK_STRATEGY=none run rewind-bench run \
        --config "$SUITE/config.yaml"
    expect_run 0
    expect_all_ok "$(last_run)" 55
    expect_json "$(last_run)/result.json" .rewind.strategy none
}

@test "all blocks differ, and every test starts from the pre-run steps' head" {
    payloads "$SUITE"/{setup,testing} | jq -s . >blocks.json
    expect_json blocks.json '[length, (map(.blockHash) | unique | length)]' '[66,66]'
    expect_json blocks.json 'map(select(.blockNumber == "0x3").parentHash) | [length] + unique' \
        "[55,$(payloads "$SUITE/pre-run/2-contracts.txt" | jq .blockHash)]"
}

# Results are compared by suite hash and test name, so these bytes must never change.
@test "a seed always gives the same bytes, and another seed others" {
    [[ $(digest "$SUITE") == cabfd793d7b5b736 ]]
    rewind-bench generate --out same --tests 1 --gas 1M
    cmp {same,"$SUITE"}/testing/sstore/cold_1M.txt
    rewind-bench generate --out other --tests 1 --gas 1M --seed 2
    run cmp {other,"$SUITE"}/testing/sstore/cold_1M.txt
    expect_run 1
}

@test "it replaces its own output, and nothing else" {
    mkdir theirs
    echo precious >theirs/config.yaml
    run rewind-bench generate --out theirs --tests 1
    expect_run 2 "no generated suite"
    [[ $(ls -A theirs) == config.yaml && $(cat theirs/config.yaml) == precious ]]

    cp -a "$SUITE" ours
    touch ours/notes.md ours/testing/call/mine.txt
    run rewind-bench generate --out ours --tests 2 --gas 1M
    expect_run 2 "testing/call/mine.txt was not generated"
    rm ours/testing/call/mine.txt
    rewind-bench generate --out ours --tests 2 --gas 1M
    [[ -e ours/notes.md && $(rewind-bench list --config ours/config.yaml | wc -l) == 2 ]]
}

@test "an interrupted generate never looks complete, and spares the suite before it" {
    cp -a "$SUITE" ours
    rewind-bench generate --out ours --tests 49 3>&- &
    wait_until test -d ours/.partial/testing
    kill -TERM $!
    local ended=0
    wait $! || ended=$?
    [[ $ended == 143 && ! -e ours/.partial && $(digest ours) == "$(digest "$SUITE")" ]]
    expect_no_leftovers

    rewind-bench generate --out new --tests 49 3>&- &
    wait_until test -d new/.partial/testing
    kill -KILL $!
    wait $! || true
    [[ -z $(ls new) ]]
    rewind-bench cleanup --force
    rewind-bench generate --out new --tests 1 --gas 1M
    expect_no_leftovers
}

@test "a geth that is not on PATH is named in the config" {
    ln -s "$(command -v geth)" my-geth
    rewind-bench generate --out suite --tests 1 --gas 1M --geth ./my-geth
    grep -F "executable: \"$PWD/" suite/config.yaml
    run grep executable "$SUITE/config.yaml"
    expect_run 1
}

@test "a missing or failing geth and bad numbers are named" {
    run rewind-bench generate --out suite --geth ./nowhere
    expect_run 2 "no program './nowhere'"
    run env PATH=/nowhere REWIND_TOOLS=/nowhere "$(command -v rewind-bench)" generate --out suite
    expect_run 3 "geth is not on PATH" tools/setup/geth.sh
    run rewind-bench generate --out suite --gas 30
    expect_run 2 "--gas"
    run rewind-bench generate --out suite --tests 0
    expect_run 2 "--tests"
    [[ ! -e suite ]]

    printf '#!/bin/sh\necho "Fatal: out of cheese" >&2\nexit 1\n' >broken
    chmod +x broken
    run rewind-bench generate --out suite --geth ./broken
    expect_run 3 "out of cheese"
    [[ ! -e suite/config.yaml ]]
    expect_no_leftovers
}
