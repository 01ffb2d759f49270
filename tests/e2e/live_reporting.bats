#!/usr/bin/env bats
# live_reporting, against a stand-in for the server.
# shellcheck disable=SC2154,SC2030,SC2031 # bench sets $dir, and each test has its own $started

load lib/common
load lib/ingest
load lib/reference

setup() {
    enter_scratch
    started=()
}

teardown() {
    kill_started
}

@test "the last report agrees with the result files, and only its header has the token" {
    reference_suite --tests 3 -- --fault invalid,test=2
    start_server 204
    bench "metadata: {labels: {commit: abc, note: $INGEST}}" -- --repeats 3
    expect_run 1
    [[ $output != *"live report"* ]]
    expect_reports 'map([.path, .authorization]) | unique' "[[\"/api/v1/ingest/runs\",\"Bearer $INGEST\"]]"
    expect_reports 'map(.body) | [first.status, first.timestamp_end, first.tests_total]' '["running",null,3]'
    jq 'map(.body | select(.status != "running")) | last' reports.json >last.json
    expect_json last.json '[.discovery_path, .run_id, .status, .client, .rollback_strategy, .metadata.commit,
        .tests_passed, .tests_failed, .total_gas_used]' \
        "[\"team/results\",\"${dir##*/}\",\"completed\",\"reference\",\"rpc-debug-setHead\",\"abc\",2,1,4000000]"
    expect_json last.json .config "$(jq -c . "$dir/config.json")"
    expect_json last.json .tests "$(jq -c '.tests | map_values(if .rewind.verdict == "ok"
        then .steps.test.aggregated | {passed: true, gas_used: .gas_used_total, gas_used_duration_ns: .gas_used_time_total}
        else {passed: false} end)' "$dir/result.json")"
    expect_json last.json '.total_gas_used_duration_ns == ([.tests[].gas_used_duration_ns] | add)' true
    run ! grep -r "$INGEST" last.json suite/results
    expect_no_leftovers
}

reporter_is_stopped() {
    reporter=$(pgrep -P "$1" -x rewind-bench) && [[ $(ps -o state= -p "$reporter") == T ]]
}

@test "the reporter stands still during a timed call, and reports a run that is cancelled" {
    reference_suite --tests 1 -- --fault hang,test=1
    start_server 204
    rewind-bench run --config suite/config.yaml --config extra.yaml >out.log 2>&1 3>&- &
    local runner=$! reporter before
    started+=("$runner")
    wait_until reporter_is_stopped "$runner"
    before=$(<"/proc/$reporter/schedstat")
    sleep 0.3
    [[ $(<"/proc/$reporter/schedstat") == "$before" ]]
    kill -TERM "$runner"
    wait "$runner" || true
    expect_reports 'map(.body | select(.timestamp_end) | [.status, .termination_reason]) | last' \
        '["cancelled","run was cancelled"]'
    [[ ! -e /proc/$reporter ]]
}

@test "a server that refuses, hangs or is gone only causes a warning" {
    reference_suite --tests 2
    start_server 401
    bench
    expect_run 0 "2 ok" "the server answered with HTTP 401; check the token"
    [[ $output != *"$INGEST"* ]]
    (($(grep -c 'a live report was not delivered' "$dir/benchmarkoor.log") == 1))

    # A run that waited for an answer would be ended by bench's own time limit.
    start_server hang 'timeout: 1h'
    bench
    expect_run 0 "2 ok" "does not wait for the server"

    kill_started
    wait "${started[@]}" || true
    bench
    expect_run 0 "2 ok" "live report was not delivered"
}
