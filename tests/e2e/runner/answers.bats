#!/usr/bin/env bats
# What the runner makes of a client's answers.

load ../lib/common
load ../lib/reference

setup() {
    enter_scratch
    dir='' # set by `bench`
}

RETRY='retry_new_payloads_syncing_state: {enabled: true, max_retries: 3, backoff: 1ms}'

@test "a clean run records each test's gas and time, and leaves nothing" {
    reference_suite --setup --cleanup --pre-run 2
    bench
    expect_run 0 t0003.txt median
    expect_all_ok "$dir" 3
    expect_json "$dir/result.json" '[.tests[].rewind.samples[0].gas]' '[1000000,2000000,3000000]'
    expect_json "$dir/result.json" \
        'all(.tests[]; .rewind.samples[0].time_ns == .steps.test.aggregated.gas_used_time_total)' true
    expect_json "$dir/result.json" '.pre_run_steps[].aggregated.success' 4
    expect_json "$dir/config.json" '[.status, .test_counts.passed, .start_block.number]' \
        '["completed",3,0]'
    expect_no_leftovers
}

@test "the timed window holds the client's delay" {
    reference_suite -- --fault=delay,test=2,for=300ms
    bench
    expect_json "$dir/result.json" '.tests["t0002.txt"].rewind.samples[0].time_ns >= 3e8' true
}

@test "each kind of bad answer fails its test and no other" {
    reference_suite --tests 10 -- --fault=empty,test=1 --fault=cut,test=2 --fault=close,test=3 \
        --fault=http,test=4,status=503 --fault=wrong-id,test=5 --fault=garbage,test=6 \
        --fault=error,test=7,text=boom --fault=invalid,test=8,text=bad-root --fault=accepted,test=9
    bench
    expect_run 1 "last log lines" "playing fault invalid"
    expect_verdicts failed failed failed failed failed failed failed failed failed ok
    expect_no_figure t0001.txt empty
    expect_no_figure t0002.txt "cut short"
    expect_no_figure t0003.txt "without an answer"
    expect_no_figure t0004.txt "HTTP status 503"
    expect_no_figure t0005.txt "another request's id"
    expect_no_figure t0006.txt "not JSON"
    expect_no_figure t0007.txt boom
    expect_no_figure t0008.txt "INVALID: bad-root"
    expect_no_figure t0009.txt ACCEPTED
    expect_json "$dir/config.json" '[.status, .test_counts.failed]' '["completed",9]'
}

@test "--exit-zero hides failed tests, but not a failed instance" {
    reference_suite -- --fault=invalid,test=2
    bench -- --exit-zero
    expect_run 0
    reference_suite -- --fault=die,method=start
    bench -- --exit-zero
    expect_run 3
}

@test "a failed forkchoice call, setup step or line takes the figure away" {
    reference_suite --tests 4 --setup -- --fault=http,method=engine_forkchoice,test=1 \
        --fault=invalid,setup=2
    echo 'not a request' >>suite/testing/t0003.txt
    bench
    expect_run 1
    expect_no_figure t0001.txt engine_forkchoiceUpdated
    expect_no_figure t0002.txt "setup step, line 1"
    expect_no_figure t0003.txt "line 3: not JSON"
    expect_verdicts failed failed failed ok
}

@test "a failed pre-run step ends the instance" {
    reference_suite --pre-run 2 -- --fault=invalid,pre-run=1,text=wrong-fork
    bench
    expect_run 3 "pre-run step pre-run.txt" wrong-fork "last log lines"
    expect_verdicts not_run not_run not_run
    expect_json "$dir/config.json" .status failed
    expect_no_leftovers
}

@test "endless SYNCING fails the test after the retries" {
    reference_suite -- --fault=syncing,test=2
    bench "$RETRY"
    expect_run 1
    expect_no_figure t0002.txt "SYNCING (sent 4 times)"
    expect_verdicts ok failed ok
}

@test "a test whose payload was retried runs again after a reset" {
    reference_suite -- --fault=syncing-executes,test=2,once
    bench "$RETRY"
    expect_run 0 "runs once more"
    expect_json "$dir/result.json" '.tests["t0002.txt"].rewind.samples | map(.retried // false)' '[false]'
}

@test "a second retry stands only if the client still lacked the block" {
    reference_suite -- --fault=syncing,test=1,times=1 --fault=syncing-executes,test=2,times=1
    # Without the counters' file, each new process plays the faults again.
    sed -i '/fault-state/d' suite/config.yaml
    bench "$RETRY, rollback_strategy: container-recreate"
    expect_run 1
    expect_verdicts ok cached ok
    expect_json "$dir/result.json" '.tests["t0001.txt"].rewind.samples[0].retried' true
    expect_no_figure t0002.txt "by then the client knew it"
}

@test "other failures are retried on request, in pre-run steps too" {
    reference_suite --pre-run 1 -- --fault=error,pre-run=1,times=2
    bench 'retry_new_payloads_failed_state: {enabled: true, max_retries: 2, backoff: 1ms}'
    expect_run 0
}

@test "a block that the client knows is cached, unless the reset forgets it" {
    reference_suite --pre-run 1
    cp suite/testing/t0001.txt suite/testing/t0002.txt
    cp suite/pre-run.txt suite/testing/t0004.txt
    bench 'rollback_strategy: none'
    expect_run 1
    expect_verdicts ok cached ok cached
    expect_no_figure t0002.txt "was sent before"
    expect_no_figure t0004.txt "known to the client"
    bench
    expect_verdicts ok ok ok cached
}

@test "a pre-run block is cached even if the client does not own up to it" {
    reference_suite --tests 1 --pre-run 1 -- --fault=error,method=eth_getBlockByHash
    cp suite/pre-run.txt suite/testing/t0002.txt
    bench
    expect_verdicts ok cached
}

@test "a client without eth_getBlockByHash ends the instance by that name" {
    reference_suite -- --fault=no-method,method=eth_getBlockByHash
    bench
    expect_run 3 "eth_getBlockByHash" "must offer that call"
    expect_verdicts not_run not_run not_run
}

@test "a test step without a request fails, and another empty step does not" {
    reference_suite --cleanup
    : >suite/testing/t0001.txt
    printf '\r\n' >suite/testing/t0002.txt
    : >suite/cleanup/t0003.txt
    rm suite/cleanup/t000[12].txt
    bench
    expect_run 1
    expect_verdicts failed failed ok
    expect_no_figure t0001.txt "holds no request"
}

@test "a block that the test's own setup sent is cached" {
    reference_suite --setup
    cp suite/setup/t0002.txt suite/testing/t0002.txt
    bench
    expect_verdicts ok cached ok
}

@test "a client on another chain ends the instance, showing the parent and the head" {
    local other=0x00000000000000000000000000000000000000000000000000000000000000aa
    reference_suite -- --genesis-hash=$other
    bench "$RETRY"
    expect_run 3 $other "$(head -n 1 suite/testing/t0001.txt | jq -r '.params[0].parentHash')"
    expect_verdicts not_run not_run not_run
}

@test "a client that replays its blocks is waited for, past ready_timeout" {
    reference_suite --base 1000 -- --fault=replay,for=3s
    bench 'ready_timeout: 2s'
    expect_run 0
    expect_json "$dir/config.json" .start_block.number 1000
}

@test "post-test calls get the head, and their failures only warn" {
    reference_suite --tests 1
    bench 'post_test_rpc_calls: [{method: no_suchCall}, {method: eth_getBlockByNumber,
        params: ["{{.BlockNumberHex}}", false], dump: {enabled: true, filename: block}}]'
    expect_run 0 no_suchCall
    expect_json "$dir/t0001.txt/post_test_rpc_calls/block.json" .result.hash \
        "$(head -n 1 suite/testing/t0001.txt | jq -r '.params[0].blockHash')"
}
