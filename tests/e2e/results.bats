#!/usr/bin/env bats
# Result files of real runs, and the commands that read them.

load lib/common

setup() {
    enter_scratch
    rewind-refclient suite --out suite --tests 3
    cat >run.yaml <<'END'
runner:
  container_runtime: process
  benchmark:
    results_dir: out/results
    tests: {source: {local: {base_dir: suite, steps: {test: ["testing/*"]}}}}
  instances:
    - {id: ref, client: geth, executable: rewind-refclient, genesis: suite/genesis.json}
END
}

teardown() {
    [[ -z ${pid-} ]] || kill -KILL "$pid"
    rewind-bench cleanup --force
}

@test "summary shows what run printed, with the rates of result.json" {
    rewind-bench run --config run.yaml >printed
    dir=$(last_run)
    rewind-bench summary "$dir" | cmp - printed
    rewind-bench summary --format json "$dir" >summary.json
    expect_json summary.json '.tests | sort_by(.name) | map([.mgas_per_s, .step_mgas_per_s])' \
        "$(jq -c '[.tests[].steps.test.aggregated
            | [.gas_used_total * 1000 / (.gas_used_time_total, .time_total)]]' "$dir/result.json")"
    expect_json summary.json .counts.ok 3
    rewind-bench summary out/results | cmp - printed
}

@test "the generate commands rebuild and describe a run" {
    rewind-bench run --config run.yaml
    dir=$(last_run)
    mv "$dir/result.json" original.json
    rewind-bench generate-result-file --results-dir "$dir"
    cmp original.json "$dir/result.json"

    rewind-bench generate-index-file --results-dir out/results
    expect_json out/results/runs/index.json '.entries[] | [.run_id, .tests.tests_passed]' \
        "[\"${dir##*/}\",3]"
    rewind-bench generate-suite-stats-file --results-dir out/results
    expect_json out/results/suites/*/stats.json '[.[].durations | length]' '[1,1,1]'
    rewind-bench generate-markdown-summary --run-dir "$dir/"
    grep -Fx '| 3 | 3 | 0 |' "summary-${dir##*/}.md"
}

has_a_sample() {
    grep -qs '^{"test":' out/results/runs/*/rewind.jsonl
}

@test "a killed run keeps its samples" {
    echo 'runner: {client: {config: {post_test_sleep_duration: 10m}}}' >slow.yaml
    rewind-bench run --config run.yaml --config slow.yaml 3>&- &
    pid=$!
    wait_until has_a_sample
    kill -KILL "$pid"
    wait "$pid" || pid=
    dir=$(last_run)
    run rewind-bench summary "$dir"
    expect_run 0 "3 tests: 1 ok, 2 not run" "status: unfinished" rpc-debug-setHead
    rewind-bench generate-result-file --results-dir "$dir"
    expect_json "$dir/result.json" '[.tests[].rewind.verdict]' '["ok","not_run","not_run"]'
}
