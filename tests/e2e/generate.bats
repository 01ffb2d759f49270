#!/usr/bin/env bats
# `generate`, with real geth.

# bats file_tags=second_lane

load lib/common
load lib/manual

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

@test "a test names its target, with its count and today's gas" {
    expect_json "$SUITE/targets.json" length 53
    expect_json "$SUITE/targets.json" '.["sstore/cold_1M.txt"]' '{"operation":"SSTORE","count":193,"gas":5000}'
    # Each round also calls the precompile for addition, and the set-up the one for multiplication.
    jq -s 'map(with_entries(select(.key | test("pairing")))[])' "$SUITE"/{targets,opcodes}.json >both.json
    expect_json both.json '[.[0].operation, .[0].gas, .[1].STATICCALL - 2 * .[0].count]' '["BN128_PAIRING",79100,1]'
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

@test "a chain takes a suite's place, mixes its blocks, and runs" {
    cp -a "$SUITE" ours
    mkdir ours/datadir
    touch ours/datadir/mine
    run rewind-bench generate --out ours --chain 12 --state 1000
    expect_run 2 "datadir/mine was not generated"
    follow docs/reference/generate.md '--chain' out/chain ours 1000 12
    expect_run 0 "generated 12 blocks"
    [[ $(cd ours && echo * datadir/*) == "config.yaml datadir fcus.jsonl genesis.json payloads.jsonl datadir/mine" ]]
    [[ $(cat ours/*.jsonl | sha256sum | cut -c 1-16) == fbb4995db15ebf27 ]]
    jq -s 'map({id} + .params[0])' ours/payloads.jsonl >blocks.json
    expect_json blocks.json '[map(.id) == [range(1; 13)], all(.transactions | length > 2)]' '[true,true]'
    run rewind-bench run --config ours/config.yaml
    expect_run 0
    expect_all_ok "$(last_run)" 12
}

# The second instance imports genesis.json by itself, so both accept the blocks only if the tries are equal.
@test "a state under the newest fork is what geth makes of its genesis, and the counts are what it traces" {
    run rewind-bench generate --out suite --tests 25 --gas 500k --state 100
    expect_run 2 "the test account/balance_cold_500k.txt needs a --state of at least 188"
    mkdir out
    follow docs/reference/generate.md '--state' out/large suite 'bench run' 'bench validate' \
        '--tests 21 --state 10M' '--tests 25 --gas 500k --state 2k --fork bogota'
    expect_run 0 "generated 25 tests" valid
    expect_json suite/genesis.json '[.alloc[].storage // empty | length] + [.alloc | length > 2000]' '[2000,true]'
    expect_json suite/targets.json '[.[] | select(.operation == "BALANCE").gas]' '[3000]'
    # The slots that it reads are not written by its setup block, which only deploys.
    [[ $(jq '.params[0].transactions // empty | length' suite/setup/sload/cold_*.txt) == 1 ]]

    mkdir empty
    cat >both.yaml <<YAML
runner.benchmark.tests.filter: 'regex:^(sstore|sload|account|create|call|control|precompile|transfer)'
runner.client.config: {rollback_strategy: rpc-debug-setHead, wait_for_idle: never}
runner.instances:
  - {id: datadir, client: geth, opcode_extraction: {enabled: true}}
  - {id: genesis, client: geth, genesis: suite/genesis.json, datadir: {source_dir: empty}}
YAML
    run rewind-bench run --config suite/config.yaml --config both.yaml
    expect_run 0
    expect_all_ok out/results/runs/*_datadir 14
    expect_all_ok out/results/runs/*_genesis 14
    jq -s '.[0] as $written | .[1] | with_entries(.value = (.value == [$written[.key]]))' \
        suite/opcodes.json out/results/runs/*_datadir/test-opcodes.json >same.json
    expect_json same.json '[length, with_entries(select(.value | not))]' '[14,{}]'
    # A geth that did not trust the datadir's flat state would rebuild it beside the tests.
    [[ $(grep -rl "snapshot generation" out/results/runs) == *_genesis/container.log ]]
    run grep -r "snapshot generation" out/results/runs/*_datadir
    expect_run 1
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
    run rewind-bench generate --out suite --state 101M
    expect_run 2 "--state takes a number from 1 to 100000000"
    run rewind-bench generate --out suite --chain 5 --tests 5
    expect_run 2 "--chain excludes --tests"
    run rewind-bench generate --out suite --fork cancun
    expect_run 2 "the fork 'cancun' is not one of prague, osaka"
    [[ ! -e suite ]]

    printf '#!/bin/sh\necho "Fatal: out of cheese" >&2\nexit 1\n' >broken
    chmod +x broken
    run rewind-bench generate --out suite --geth ./broken
    expect_run 3 "out of cheese"
    [[ ! -e suite/config.yaml ]]
    expect_no_leftovers
}
