#!/usr/bin/env bats
# `generate --workloads`, with real geth. The unit tests cover the file's syntax.

load lib/common
load lib/manual

setup() {
    need_program geth
    enter_scratch
}

# usage: expect_refusal STATUS KEYS TEXT...   KEYS are those of one workload, but for its name.
expect_refusal() {
    echo "workloads: [{name: my/bad, $2}]" >bad.yaml
    run rewind-bench generate --out suite --workloads bad.yaml --tests 1 --gas 500k
    expect_run "$1" my/bad "${@:3}"
    [[ ! -e suite/config.yaml ]]
}

@test "the manual's workloads are built, and have their targets' prices" {
    block yaml docs/reference/workloads.md signextend >mine.yaml
    follow docs/reference/workloads.md '--workloads' '--gas 10M' '--gas 500k --tests 3'
    expect_run 0 "generated 3 tests"
    expect_json out/mine/targets.json 'map([.operation, .gas])' '[["SIGNEXTEND",5],["SHA2-256",184],["SSTORE",5000]]'
}

@test "own workloads fill blocks of several transactions, with refunds and under a later fork" {
    cat >mine.yaml <<'YAML'
workloads:
  - {name: storage/clear, existing: slots, body: 0 DUP2 SSTORE, target: SSTORE}
  - {name: bits/clz, body: "0x821e50", target: CLZ}
YAML
    rewind-bench generate --out suite --workloads mine.yaml --tests 2 --fork osaka
    expect_json suite/targets.json 'map_values([.operation, .gas])' \
        '{"storage/clear_20M.txt":["SSTORE",5000],"bits/clz_14M.txt":["CLZ",5]}'
    [[ $(jq '.params[0].transactions // empty | length' suite/testing/storage/clear_20M.txt) == 2 ]]
    # A round costs 5033 gas, and each of the two transactions keeps some 30,000 from the loop.
    expect_json suite/opcodes.json '.["storage/clear_20M.txt"] | [.SSTORE, .LOG0]' '[3962,2]'
}

@test "a workload that does not run as a loop must is an error that names it" {
    expect_refusal 2 'body: 0 REQUIRE' "bad.yaml:1" "its body fails under prague" reverted
    expect_refusal 2 'body: STOP' "ends the call, so the loop cannot fill a block"
    expect_refusal 2 'body: DUP1' "finds 3 words on the stack, and leaves 4"
    expect_refusal 2 'body: 0 SLOAD POP, target: SLOAD, gas: 2100' "its SLOAD costs 100 gas, and not 2100"
    expect_refusal 2 'body: 100000 0 LOG0' "needs 8" "raise --gas"
    # Both ways cost the same, and the second is taken once the gas runs low.
    expect_refusal 3 'body: 100000 GAS LT PC 13 ADD JUMPI CALLER POP JUMPDEST PC 13 ADD JUMP JUMPDEST ORIGIN POP PC 5 ADD JUMP JUMPDEST' \
        "every round must run the same opcodes" "of ORIGIN"
    expect_no_leftovers
}
