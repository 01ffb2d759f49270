#!/usr/bin/env bats
# reprice's prices and its export, against the real evm-gasfit.

load lib/common
load lib/manual

setup() {
    enter_scratch
}

# Each workload has a name with "@" for its size, the operation that its fixture states, its opcodes
# and the nanoseconds of one round. The first two names are the same but for a parameter.
WORKLOADS='[
    ["benchmark/test_arithmetic.py::test_arithmetic[fork_Osaka-benchmark-gas-value_@M-opcode_MUL-]", "MUL", ["MUL", "DUP2"], 30],
    ["benchmark/test_arithmetic.py::test_arithmetic[fork_Osaka-benchmark-gas-value_@M-big_2M-opcode_MUL-]", "MUL", ["MUL"], 90],
    ["000007/tests_benchmark_test_sha.py__test_sha[a,\"b\" é]-gas-value_@M.txt", "SHA2-256", ["STATICCALL", "GAS"], 700],
    ["=keccak/32 bytes_@M.txt", "SHA3", ["SHA3", "POP"], 400],
    ["control/jumpdest_@M.txt", "JUMPDEST", ["JUMPDEST"], 4]]'

# usage: write_run ID FACTOR   Six sizes of three samples, which scatter by up to 3%.
write_run() {
    mkdir -p "results/runs/$1" results/suites/5
    jq -n "$WORKLOADS"'[] as [$name, $target, $opcodes, $ns] | range(1; 7)
        | . as $size | {name: ($name | sub("@"; "\($size)")),
           $target, $opcodes, $ns, $size}' >tests.json
    jq -s '{tests: map({name, eest: {info: {metadata: {target_opcode: .target}}},
        opcode_count: ([{(.opcodes[]): (.size * 1e4)}] | add)})}' tests.json >results/suites/5/summary.json
    jq -s --argjson factor "$2" '{tests: map({(.name): {rewind: {verdict: "ok", samples: [range(3) as $i
        | {gas: (.size * 1e6), time_ns: (1e5 + .size * 1e4 * .ns * $factor
            * (1 + 0.03 * (.size * 5 + $i * 2 | sin)) | round)}]}}}) | add}' tests.json >"results/runs/$1/result.json"
    jq -n --arg id "$1" '{suite_hash: "5", status: "completed", instance: {$id}}' >"results/runs/$1/config.json"
}

@test "the prices are in each format, at the anchor that is asked for" {
    write_run quick 1
    write_run slow 2
    rewind-bench reprice results/runs/* --anchor 50 --format json >out.json
    expect_json out.json '.workloads[1] | [.operation, .slowest_client, (.ns_per_op / 50 | round),
        .gas_at_anchor == (.ns_per_op / 20 | ceil), .gas_now, (.clients[].loop_ns | round)]' \
        '["KECCAK256","slow",16,true,98,4,8]'
    run rewind-bench reprice results/runs/* --top 4
    expect_run 0 "at an anchor of 100 MGas/s" "as in control/jumpdest" "quick ns" " SHA2-256 "
    [[ $output != *JUMPDEST* ]]
    rewind-bench reprice results/runs/* --format csv >out.csv
    run python3 -c 'import csv
last = list(csv.DictReader(open("out.csv")))[-1]
print(*(last[key] for key in ("operation", "slowest_client", "gas_now", "gas_at_anchor")),
      *(round(float(last[key])) for key in ("ns_per_op", "quick_ns_per_op")))'
    expect_run 0 "JUMPDEST slow 1 1 8 4"
    run rewind-bench reprice results/runs/quick --anchor 0
    expect_run 2 "--anchor is in MGas/s, above 0"
}

@test "evm-gasfit runs on the export of EEST and other tests, and finds our slopes" {
    need_program evm-gasfit
    write_run quick 1
    write_run slow 2
    local add_preset="sed -i 's/^models:\$/models:\\n  presets: [arithmetic_mul]/' out/gasfit/config.yaml"
    follow docs/guides/pricing.md 'evm-gasfit run' out/prices/ results/ out/prices.json prices.json \
        'evm-gasfit run' "$add_preset; evm-gasfit run"
    expect_run 0
    local fit=out/gasfit/fit
    # The preset finds both of its workloads.
    [[ $(grep -c 'presets\[arithmetic_mul\],36,' $fit/results.csv) == 2 ]]
    sed -i /presets/d $fit/results.csv
    run python3 "$BATS_TEST_DIRNAME/lib/gasfit.py" prices.json $fit
    expect_run 0
    [[ $(grep -c '^agree: .* from 18 samples$' <<<"$output") == 10 ]]
    grep control_jumpdest $fit/new_gas_proposal.md
}

@test "an export replaces only an earlier one, and needs counts" {
    write_run a 1
    rewind-bench reprice results/runs/a --export-gasfit export
    rewind-bench reprice results/runs/a --export-gasfit export --anchor 60
    grep -Fx 'anchor_rate: 60000000.0' export/config.yaml
    echo mine >config.yaml
    run rewind-bench reprice results/runs/a --export-gasfit .
    expect_run 2 "has a config.yaml that is no earlier export's"
    [[ $(<config.yaml) == mine && ! -e runtimes.csv ]]

    echo '{"tests": [' >results/suites/5/summary.json
    run rewind-bench reprice results/runs/a
    expect_run 0 "opcode counts are left out" "Workloads without opcode counts: 5"
    run rewind-bench reprice results/runs/a --export-gasfit other
    expect_run 2 "there is nothing to export"
}

@test "the guide prices a workload of the reader's own, whose counts are those that geth traces" {
    need_program geth
    mkdir out
    block yaml docs/guides/pricing.md mine/smod >out/workloads.yaml
    block yaml docs/guides/pricing.md 'id: reth' | sed 's/repeats: [0-9]*/repeats: 1/' >out/clients.yaml
    # Without reth the guide runs on geth alone, and the run that counts is the second column.
    command -v reth >/dev/null || sed -i '/id: reth/d; s/: auto/: rpc-debug-setHead/' out/clients.yaml
    follow docs/guides/pricing.md 'generate --workloads' '--gas 10M' '--gas 500k --tests 6'
    expect_run 0 "6 tests: 6 ok" "geth ns"
    grep -E '^  mine/keccak_256_bytes +KECCAK256 .* 78 ' <<<"$output"
    if command -v reth >/dev/null; then expect_run 0 "reth: run"; fi

    echo 'runner: {instances: [{id: counts, client: geth, opcode_extraction: {enabled: true}}]}' >count.yaml
    rewind-bench run --config out/price-suite/config.yaml --config out/clients.yaml --config count.yaml \
        --filter keccak
    expect_json out/prices/runs/*_counts/test-opcodes.json \
        "[length, all(to_entries[]; .value == [$(<out/price-suite/opcodes.json)[.key]])]" '[2,true]'
    follow docs/guides/pricing.md 'summary'
    expect_run 0 "geometric mean of the 2 common tests" "wrote out/prices.html"
}
