#!/usr/bin/env bats
# Resets that fail, and clients that die, hang or never come up.

load ../lib/common
load ../lib/reference

setup() {
    enter_scratch
    dir='' # set by `bench`
}

@test "a rollback that lands elsewhere is caught, and made good by a full reset" {
    reference_suite --pre-run 2 -- --fault=lie,once
    bench
    expect_run 0 "not at the baseline"
    expect_all_ok "$dir" 3
    expect_json "$dir/result.json" '[.rewind.full_resets, (.tests[].rewind.samples[0] | has("full_reset"))]' \
        '[1,false,true,false]'
}

@test "a rollback that always answers false leads to advice" {
    reference_suite --tests 4 -- --fault=false
    bench
    expect_run 0 "answered false" "use rollback_strategy:"
    expect_json "$dir/result.json" .rewind.full_resets 3
}

@test "where the full reset fails too, the instance ends with the results so far" {
    reference_suite -- --fault=lie --fault=die,method=start,call=2
    bench
    expect_run 3 "then the full reset failed"
    expect_verdicts ok not_run not_run
    expect_no_leftovers
}

@test "a client that dies fails that test, and the next one gets a new client" {
    reference_suite -- --fault=die,test=2,status=7,once
    bench 'rollback_strategy: none'
    expect_run 1
    expect_no_figure t0002.txt "exited with status 7"
    expect_verdicts ok failed ok
}

@test "a client that hangs fails that test at call_timeout" {
    reference_suite -- --fault=hang,test=2,once
    bench 'call_timeout: 2s'
    expect_run 1
    expect_no_figure t0002.txt "no answer within 2s"
    expect_verdicts ok failed ok
    expect_no_leftovers
}

@test "three crashes in a row end the instance" {
    reference_suite --tests 5 -- --fault=die,call=2,status=7
    bench 'rollback_strategy: container-recreate'
    expect_run 3 "3 tests in a row"
    expect_verdicts ok failed failed failed not_run
    expect_json "$dir/config.json" '[.status, .container_exit_code]' '["container_died",7]'
}

@test "a client that dies at its start is reported with its log" {
    reference_suite -- --fault=die,method=start,status=9
    bench
    expect_run 3 "exited with status 9" "playing fault die"
    expect_json "$dir/config.json" .status container_died
}

@test "a client that is never ready ends at ready_timeout" {
    reference_suite -- --fault=never-ready
    bench 'ready_timeout: 300ms'
    expect_run 3 "not ready after 300ms"
    expect_no_leftovers
}

@test "a client that never tells its head ends at ready_timeout too" {
    reference_suite -- --fault=hang,method=eth_getBlockByNumber
    bench 'ready_timeout: 2s'
    expect_run 3 "after 2s (ready_timeout)"
}

@test "a boot waits for the Engine port too" {
    reference_suite -- --fault=late-engine,for=500ms
    bench
    expect_run 0
}

@test "container-recreate runs the pre-run steps once, and keeps what the client saves on exit" {
    reference_suite --pre-run 3 -- --save-on-exit --log-calls
    bench 'rollback_strategy: container-recreate'
    expect_run 0
    [[ $(grep -c 'call engine_newPayload' "$dir/container.log") == 6 ]]
    expect_json "$dir/result.json" '[.rewind.caches, .rewind.full_resets // 0]' '["cold",0]'
}

@test "drop_memory_caches writes to drop_caches_path, outside the steps" {
    reference_suite --setup
    touch drop
    echo "runner: {drop_caches_path: $PWD/drop}" >extra.yaml
    bench 'drop_memory_caches: steps'
    expect_run 0
    [[ $(<drop) == 3 ]]
    rm drop
    bench 'drop_memory_caches: steps'
    expect_run 3 drop_memory_caches
}

@test "auto says what it chose and why" {
    reference_suite
    echo 'runner: {benchmark: {tests: {metadata: {labels: {test-type: compute}}}}}' >extra.yaml
    bench 'rollback_strategy: auto'
    expect_run 0 "auto chose live-rewind" "test-type: compute"
    local unusable='rollback_strategy: auto, strategy_options: {saved_memory_dir: missing}'
    bench "$unusable"
    expect_run 0 "auto chose rpc-debug-setHead"
    mkdir clients
    sed '/forgets/d' "$REPO/config/clients/reference.yaml" >clients/reference.yaml
    echo 'tried_strategies: [live-rewind]' >>clients/reference.yaml
    echo 'runner: {client_dirs: [clients]}' >clients.yaml
    bench "$unusable" -- --config clients.yaml
    expect_run 0 "auto chose none" "no cheap reset"
    rm extra.yaml
    bench 'rollback_strategy: auto'
    expect_run 0 "auto chose" "ranks highest"
    expect_json "$dir/result.json" '.rewind.caches != "warm"' true
}
