#!/usr/bin/env bats
# `summary` of several runs, its list of samples, and the sizes behind its median.

load lib/common

setup() {
    enter_scratch
}

# usage: write_run ID TESTS [CONFIG_FILTER]   TESTS maps a name to [MGas, ms...], or to a verdict.
write_run() {
    mkdir "$1"
    jq -n "$2"' | {tests: map_values({rewind: (if type == "string" then {verdict: ., samples: []} else
        {verdict: "ok", samples: [{gas: (.[0] * 1e6), time_ns: (.[1:][] * 1e6), reset_ns: 7}]} end)})}' \
        >"$1/result.json"
    jq -n --arg id "$1" '{suite_hash: "1", status: "completed",
        instance: {id: $id, client: "geth", rollback_strategy: "none"}} | '"${3:-.}" >"$1/config.json"
}

@test "runs are ranked in each test and over the tests that all have" {
    write_run a '{x: [10, 100], y: [10, 10], z: [10, 1], "|only": [10, 5]}'
    write_run b '{x: [10, 25], y: [10, 10], z: "failed"}'
    write_run c '{x: [20, 400], y: [10, 80], z: [10, 2]}' '.instance.drop_memory_caches = "tests"'
    rewind-bench summary a b c --format json >out.json
    expect_json out.json '[.common_tests, (.runs[] | .label, .rank, (.gap * 100 | round))]' \
        '[2,"a",2,200,"b",1,100,"c",3,800]'
    expect_json out.json '.tests | map([.name, .remark, (.runs[] | .rank // .verdict)])' \
        '[["z",null,1,"failed",2],["x","the gas differs",2,1,3],["y",null,1,1,3],["|only",null,1,null,null]]'
    expect_json out.json '[.runs[].differences | length]' '[0,0,1]'

    run rewind-bench summary a b c
    expect_run 0 "100.00  2nd  4.00x" "c*: run c" "Not alike: the page cache dropping differs"
    [[ $output != *'b*'* ]]
    run rewind-bench summary a b c --format markdown
    expect_run 0 "| failed |" "&#124;only"
    run rewind-bench summary a b c --format csv
    expect_run 0 name,remark,a_mgas_per_s,a_rank,a_gap,a_verdict,b_mgas_per_s \
        "z,,10000.000000,1,1.000000,ok,,,,failed,5000.000000,2,2.000000,ok" "not alike"
    run rewind-bench summary a ./a/
    expect_run 2 "is named twice"
}

@test "each sample is a row of CSV, in benchmarkoor's runs too" {
    write_run a '{"=x": [10, 100, 50], y: "failed"}'
    write_run b '{}'
    echo '{"tests": {"x": {"steps": {"test": {"aggregated": {"time_total": 9000, "gas_used_total": 40,
        "gas_used_time_total": 8000, "success": 2, "fail": 0}}}}}}' >b/result.json
    rewind-bench summary --samples a b >out.csv
    diff - out.csv <<'END'
run_id,instance,client,name,sample,capture,gas,time_ns,mgas_per_s,step_time_ns,reset_ns,cpu_ns,caches,at_rest,disturbed,retried
a,a,geth,'=x,1,1,10000000,100000000,100.000000,,7,,warm,,,false
a,a,geth,'=x,2,1,10000000,50000000,200.000000,,7,,warm,,,false
b,b,geth,x,1,1,40,8000,5.000000,9000,,,warm,,,
END
    run rewind-bench summary --samples a --format json
    expect_run 2 "only CSV"
}

@test "the headline says when its median mixes sizes" {
    write_run a '{a: [1, 10], b: [1, 10], c: [2, 10], d: [9.9, 11], e: [10, 20], f: [10, 25]}'
    run rewind-bench summary a
    expect_run 0 "median 300.00" \
        "mixes sizes from 1,000,000 to 10,000,000 gas; at the largest size it is 500.00 (3 tests)"
    write_run b '{d: [9.9, 11], e: [10, 20]}'
    run rewind-bench summary b
    [[ $output != *mixes* ]]
}
