#!/usr/bin/env bats
# opcode_source and opcode_extraction. tests/e2e/prices.bats counts opcodes on real geth.
# shellcheck disable=SC2154 # bench sets $dir

load lib/common
load lib/reference

setup() {
    enter_scratch
}

@test "targets reach the suite's summary, also one that an earlier run wrote" {
    reference_suite --tests 2
    bench
    echo '{"t0001": {"SHL": 3}}' >counts.json
    echo '{"t0002": {"operation": "TRANSFER", "count": 7}}' >targets.json
    benchmark_keys 'tests: {opcode_source: {file: counts.json, targets: targets.json}}'
    bench
    expect_json suite/results/suites/*/summary.json '[.tests[] | .opcode_count, .rewind.target]' \
        '[{"SHL":3},null,null,{"operation":"TRANSFER","count":7}]'

    local value
    for value in '"ADD"' '{"count": 7}' '{"operation": "A", "count": -1}' '{"operation": "A", "cost": 3}'; do
        echo "{\"t0002\": $value}" >targets.json
        bench
        expect_run 2 'targets.json: the value of "t0002" is not of the form {"operation"'
    done
}

@test "a client that cannot trace keeps its samples, and is not asked for every test" {
    reference_suite --tests 5
    bench 'opcode_extraction: {enabled: true, timeout: 5s}'
    expect_run 0 "t0003.txt: its opcodes could not be counted" "gives up after 3 failures" "5 ok"
    [[ $output != *"t0004.txt: its opcodes"* && ! -e $dir/test-opcodes.json ]]
    expect_samples length 5
    expect_json "$dir/config.json" .instance.opcode_extraction '{"enabled":true,"timeout":"5s"}'
}

@test "no trace comes before a timed sample of the same client" {
    reference_suite --tests 2 -- --log-calls
    benchmark_keys 'repeats: 3'
    bench 'opcode_extraction: {enabled: true}'
    expect_run 0 "2 ok"
    expect_samples length 6
    # Six timed blocks, and then each test once more with its trace.
    [[ $(sed -n 's/.*call engine_newPayload.*/B/p; s/.*call debug_trace.*/T/p' "$dir/container.log" |
        tr -d '\n') == BBBBBBBTBT ]]
}

@test "a resumed run counts only what is lacking, and merge joins the shards' counts" {
    reference_suite --tests 3
    local keys='opcode_extraction: {enabled: true}'
    bench "$keys" -- --shard 2/2
    local first=$dir names
    mapfile -t names < <(jq -r '.tests | keys[]' "$first/result.json")
    jq -n --arg name "${names[0]}" '{($name): [{ADD: 1}]}' >"$first/test-opcodes.json"
    bench "$keys" -- --shard 2/2 --resume "$first"
    expect_run 0 "${names[1]}: its opcodes could not be counted"
    [[ $output != *"${names[0]}: its opcodes"* ]]

    bench "$keys" -- --shard 1/2
    jq '.tests | map_values([{MUL: 2}])' "$dir/result.json" >"$dir/test-opcodes.json"
    rewind-bench merge "$first" "$dir" --out merged
    expect_json merged/test-opcodes.json '[.[]]' '[[{"MUL":2}],[{"ADD":1}]]'
}
