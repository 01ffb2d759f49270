#!/usr/bin/env bats
# A run from outside: refusals, several instances, time limits, signals and leftovers.
# shellcheck disable=SC2030,SC2031 # each test has its own list of started processes

load ../lib/common
load ../lib/reference

setup() {
    enter_scratch
    started=()
}

teardown() {
    kill_started
    rewind-bench cleanup --force >/dev/null
}

# usage: start COMMAND...   In the background, with its output in ./log. Sets $pid.
start() {
    "$@" >log 2>&1 3>&- &
    pid=$!
    started+=("$pid")
}

# Starts a run that stays in its second test, and sets $pid.
start_hanging_run() {
    reference_suite -- --fault=hang,test=2
    # Without job control the shell would have the run ignore SIGINT.
    start env --default-signal rewind-bench run --config suite/config.yaml
    wait_until grep -qs 'playing fault hang' -r suite/results --include=container.log
    dir=$(last_run suite/results)
}

no_client_runs() {
    ! pgrep -f -- "--datadir=$TMPDIR/" >/dev/null
}

@test "a bad config or selection exits with 2, and starts nothing" {
    reference_suite
    bench 'rollback_strategy: no-such-plugin'
    expect_run 2 no-such-plugin container-recreate
    bench 'rollback_strategy: container-checkpoint-restore'
    expect_run 2 podman
    bench 'rollback_strategy: container-recreate, strategy_options: {stop_timeuot: 1s}'
    expect_run 2 shared.yaml:1 stop_timeout
    BENCHMARKOOR_RUNNER_BENCHMARK_TESTS_FILTER=nothing bench
    expect_run 2 nothing
    bench -- --limit-instance-id=nobody
    expect_run 2 "select no instance"
    echo 'runner: {client: {datadirs: {reference: {source_dir: suite}}}}' >extra.yaml
    bench
    expect_run 2 "results_dir" "lies inside it"
    bench -- --exit-zreo
    expect_run 2 "did you mean '--exit-zero'"
    [[ ! -e suite/results/runs ]]
    expect_no_leftovers
}

@test "without a source, the client is booted and stopped" {
    reference_suite
    cat >only.yaml <<YAML
runner:
  container_runtime: process
  instances: [{id: a, client: reference, genesis: suite/genesis.json}]
YAML
    run rewind-bench run --config only.yaml
    expect_run 0
    expect_json "$(last_run results)/config.json" '[.status, .instance.client_version]' \
        '["completed","rewind-refclient/v1"]'
}

@test "a failed instance does not stop the next, and flags select and label them" {
    reference_suite
    cat >extra.yaml <<YAML
runner:
  instances:
    - {id: a, client: reference, genesis: suite/genesis.json, executable: /no/such/client}
    - {id: b, client: reference, genesis: suite/genesis.json, executable: /bin/false}
    - {id: c, client: reference, genesis: suite/genesis.json, metadata: {labels: {x: own}}}
YAML
    bench
    expect_run 3 /no/such/client
    [[ $(jq -r .status suite/results/runs/*_{a,b,c}/config.json | xargs) == \
        'failed container_died completed' ]]
    bench -- --limit-instance-id c --metadata.label x=flag,y=flag
    expect_run 0
    expect_json "$dir/config.json" .metadata.labels '{"x":"own","y":"flag"}'
}

@test "time limits end an instance or the run, with the results so far" {
    reference_suite -- --fault=hang,test=2
    bench 'run_timeout: 3s'
    expect_run 3
    expect_json "$dir/config.json" '[.status, .termination_reason]' \
        '["timeout","the run_timeout of 3s was reached"]'
    expect_verdicts ok not_run not_run
    BENCHMARKOOR_RUNNER_RUN_TIMEOUT=3s bench
    expect_run 3 runner.run_timeout
    expect_json "$dir/config.json" .status cancelled
    expect_no_leftovers
}

@test "SIGINT and SIGTERM save the results and leave nothing" {
    local signal status
    for signal in 2 15; do
        start_hanging_run
        kill "-$signal" "$pid"
        wait "$pid" && status=0 || status=$?
        [[ $status == $((128 + signal)) ]]
        expect_verdicts ok not_run not_run
        expect_json "$dir/config.json" .status cancelled
        expect_no_leftovers
        no_client_runs
    done
}

@test "a signal at any moment leaves nothing" {
    reference_suite --tests 40 --pre-run 2 -- --heap=8m --dirty=1m --data=8m --data-dirty=1m
    local delay
    for delay in 0.01 0.03 0.05 0.08 0.12 0.17 0.23 0.3 0.4 0.5; do
        BENCHMARKOOR_RUNNER_CLIENT_CONFIG_ROLLBACK_STRATEGY=container-recreate run \
            timeout --preserve-status "$delay" rewind-bench run --config suite/config.yaml
        [[ $status == 143 || $status == 0 ]]
        expect_no_leftovers
        no_client_runs
    done
}

@test "cleanup removes a killed run's leftovers, and spares a live run's" {
    start_hanging_run
    run rewind-bench cleanup --force
    expect_run 0 "No dead run"
    run ! no_client_runs

    kill -KILL "$pid"
    wait "$pid" || true
    run rewind-bench summary "$dir"
    expect_run 0 t0001.txt
    run rewind-bench cleanup <<<n
    expect_run 0 "Nothing was removed" "$TMPDIR/"
    run ! expect_no_leftovers
    run rewind-bench cleanup <<<yes
    expect_run 0
    expect_no_leftovers
    no_client_runs
}

@test "a second run on the host warns, or with --queue waits" {
    start_hanging_run
    rewind-refclient suite --out second >/dev/null
    # With a CPU of its own, it does not wait for the first run's turn to end.
    run taskset -c "$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)" \
        rewind-bench run --config second/config.yaml
    expect_run 0 "another run is going on this host"
    expect_json "$(last_run second/results)/result.json" .rewind.host_shared true
    run rewind-bench run --config suite/config.yaml --resume "$dir"
    expect_run 3 "is still going"

    rm -r second/results
    rewind-bench run --config second/config.yaml --queue >queued 2>&1 3>&- &
    started+=($!)
    wait_until grep -q 'waiting for it' queued
    [[ ! -e second/results ]]
    kill "$pid"
    wait "${started[1]}"
    expect_json "$(last_run second/results)/result.json" .rewind.host_shared null
}

@test "two runs on one host take turns, so that no block of one runs beside the other's" {
    (($(nproc) == $(getconf _NPROCESSORS_ONLN))) || skip "needs all of the machine's CPUs"
    local name pids=()
    for name in one two; do
        rewind-refclient suite --out "$name" --tests 6 -- --fault=delay,for=100ms --log-calls
        rewind-bench run --config "$name/config.yaml" 3>&- &
        pids+=($!) started+=($!)
    done
    wait "${pids[0]}"
    wait "${pids[1]}"
    # The logs' lines start with the time. A payload's next call is its own forkchoice call.
    [[ $(grep -h 'call engine_' {one,two}/results/runs/*/container.log | cut -d ' ' -f 2- | sort |
        grep -o 'engine_[a-z]*' | uniq | wc -l) == 24 ]]
}

@test "--dry-run prints the plan and starts nothing" {
    reference_suite
    bench 'rollback_strategy: auto' -- --dry-run --shard 1/3
    expect_run 0 ": 1 test, " "shard 1 of 3" "chosen because" "Nothing was started"
    [[ $(grep -ci '^suite [0-9a-f]*: ' <<<"$output") == 1 ]]
    [[ ! -e suite/results ]]
    expect_no_leftovers
}

@test "--debug.stop-after-prerun leaves the client for cleanup_on_start to remove" {
    reference_suite --pre-run 2
    bench -- --debug.stop-after-prerun
    expect_run 0 "The client stays at"
    run ! no_client_runs
    BENCHMARKOOR_RUNNER_CLEANUP_ON_START=true bench
    expect_run 0 "cleanup_on_start: removed"
    expect_no_leftovers
    no_client_runs
}

@test "cleanup ends a client whose wrapper script died with the run" {
    reference_suite -- --fault=hang,test=2
    printf '#!/bin/sh\nrewind-refclient "$@"\nexit\n' >wrapper
    chmod +x wrapper
    sed -i "s|executable: .*|executable: $PWD/wrapper|" suite/config.yaml
    # Reaps orphans at once, as an init does, so that no trace of the wrapper is left.
    start python3 -c 'import ctypes, os, sys
ctypes.CDLL(None).prctl(36, 1) # PR_SET_CHILD_SUBREAPER
os.spawnvp(os.P_NOWAIT, sys.argv[1], sys.argv[1:])
while True: os.wait()' rewind-bench run --config suite/config.yaml
    wait_until grep -qs 'playing fault hang' -r suite/results --include=container.log
    local bench wrapper
    bench=$(pgrep --parent "$pid")
    wrapper=$(pgrep --parent "$bench")
    kill -KILL "$bench"
    wait_until test ! -e "/proc/$wrapper"
    run ! no_client_runs
    rewind-bench cleanup --force
    no_client_runs
}

@test "cleanup undoes the newest run first, which found the older one's settings" {
    reference_suite
    mkdir -p sysfs/cpu0/cpufreq sysfs/cpufreq
    echo 0 >sysfs/online
    echo 1 >sysfs/cpufreq/boost
    echo 'runner: {cpu_sysfs_path: sysfs}' >extra.yaml
    for _ in 1 2 3 4 5 6; do
        bench 'resource_limits: {cpu_turboboost: false}' -- --debug.stop-after-prerun
        expect_run 0
    done
    [[ $(<sysfs/cpufreq/boost) == 0 ]]
    rewind-bench cleanup --force
    [[ $(<sysfs/cpufreq/boost) == 1 ]]
}

@test "--debug.stop-after-prerun leaves nothing where it leaves no client" {
    reference_suite --pre-run 1 -- --fault=invalid,pre-run=1
    bench -- --debug.stop-after-prerun
    expect_run 3
    expect_no_leftovers
}

@test "a test runs again if the harness was suspended while it was timed" {
    reference_suite -- --fault=delay,test=2,for=3s,once
    start rewind-bench run --config suite/config.yaml
    wait_until grep -qs 'playing fault delay' -r suite/results --include=container.log
    kill -STOP "$pid"
    kill -CONT "$pid"
    wait "$pid"
    grep 'suspended during a timed call, so the test runs once more' log
    expect_all_ok "$(last_run suite/results)" 3
}
