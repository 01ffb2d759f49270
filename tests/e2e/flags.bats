#!/usr/bin/env bats
# The forms in which every command takes its flags and operands.
# shellcheck disable=SC2154 # bench sets $dir

load lib/common
load lib/reference

setup() {
    enter_scratch
    mkdir -- run -run
    echo '{"tests": {}}' | tee run/result.json >./-run/result.json
}

@test "a flag takes its value in either form, before or after the operands, and the last one wins" {
    for words in "--format csv run" "run --format=csv" "--format json run --format csv" "--format csv -- -run"; do
        # shellcheck disable=SC2086 # several words
        run env POSIXLY_CORRECT=1 rewind-bench --log-level warn summary $words
        expect_run 0 name,gas,time_ns
    done
}

@test "a switch may be given a value, and takes no word after it" {
    [[ $(rewind-bench plugins list --json=false) != '{'* ]]
    [[ $(rewind-bench plugins list --json=true) == '{'* ]]
    run rewind-bench plugins list --json=maybe
    expect_run 2 "--json: 'maybe' is not one of true, false"
    run rewind-bench plugins list --json true
    expect_run 2 "unexpected argument 'true'"
}

@test "help is given in each spelling, without the required operands" {
    for words in "summary -h" "summary --help" "help summary" "--help summary"; do
        # shellcheck disable=SC2086 # several words
        run rewind-bench $words
        expect_run 0 "usage: rewind-bench summary [flags] RUN_DIR" "--format FORMAT" "-h, --help"
    done
}

@test "a bad flag is refused with its cause, and so is an abbreviation" {
    run rewind-bench summary run --forma csv
    expect_run 2 "unknown flag '--forma' (did you mean '--format'?)"
    run rewind-bench summary run -format csv
    expect_run 2 "unknown flag '-format'"
    run rewind-bench summary run --format
    expect_run 2 "--format needs a value: FORMAT"
    run rewind-bench summary run --format=cvs
    expect_run 2 "--format: 'cvs' is not one of text, markdown, csv, json"
    run rewind-bench summary
    expect_run 2 "RUN_DIR is missing"
}

@test "--filter, --strategy and --repeats beat the files and the environment" {
    reference_suite --tests 3
    name=$(rewind-bench list --config suite/config.yaml | tail -n 1)
    [[ $(rewind-bench list --config suite/config.yaml --filter "$name") == "$name" ]]
    echo 'runner: {benchmark: {tests: {filter: nothing}}, instances: [{id: a, client: reference,
        genesis: suite/genesis.json, rollback_strategy: live-rewind, strategy_options: {k: v}}]}' >extra.yaml
    BENCHMARKOOR_RUNNER_BENCHMARK_REPEATS=5 bench -- --filter "$name" --strategy rpc-debug-setHead --repeats 2
    expect_run 0 "is left out: it is for live-rewind, which --strategy replaces"
    expect_json "$dir/result.json" '[.rewind.strategy, (.tests | map_values(.rewind.samples | length))]' \
        "[\"rpc-debug-setHead\",{\"$name\":2}]"
    bench -- --repeats 0
    expect_run 2 "--repeats: runner.benchmark.repeats"
    bench -- --filter 'regex:('
    expect_run 2 "--filter: runner.benchmark.tests.filter"
    bench -- --strategy live-rewnd
    expect_run 2 live-rewnd
}

@test "a results directory stands for its newest run" {
    reference_suite --tests 2
    bench -- --shard 1/2
    mv suite/results first
    bench
    bench -- --shard 2/2
    id=${dir##*/}
    for place in suite/results suite/results/runs; do
        [[ $(rewind-bench summary --format json "$place" | jq -r .run_id) == "$id" ]]
    done
    rm "$dir/result.json"
    rewind-bench generate-result-file --results-dir suite/results
    rewind-bench generate-markdown-summary --run-dir suite/results
    [[ -s $dir/result.json && -s summary-$id.md ]]
    rewind-bench merge first suite/results --out merged
    expect_json merged/result.json '.tests | length' 2
    bench -- --shard 2/2 --resume suite/results
    expect_run 0 "the newest run in suite/results is $id"
    # A run with a damaged config.json is reported, and no older one takes its place.
    mkdir suite/results/runs/9999999999_0_a
    echo '{' >suite/results/runs/9999999999_0_a/config.json
    run rewind-bench summary suite/results
    expect_run 2 9999999999_0_a
}
