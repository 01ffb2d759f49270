#!/usr/bin/env bats
# `auto` checks the strategy that it chose, and falls back from one that fails.

load ../lib/common
load ../lib/reference

setup() {
    enter_scratch
    need_root
    dir='' # set by `bench`
    started=()
    mkdir -p far/away
    back_door=--fault=back-door,text=$PWD/far/away/door
    data=(--data=8k --data-file-size=4k --data-span=4k) # The client does not hold the first file.
    auto="rollback_strategy: auto, strategy_options: {ignored_files: '*/fault-state'}"
}

teardown() {
    kill_started
}

# usage: expect_caches EXPECTED   The first letter of each sample's caches, test by test.
expect_caches() {
    expect_samples 'map(.caches[:1]) | add' "$1"
    [[ $(grep -c '^{"test":' "$dir/rewind.jsonl") == "${#1}" ]]
}

# usage: look_at INSTANCE   Sets $dir.
look_at() {
    dir=$(echo suite/results/runs/*_"$1")
}

# usage: signal_at_hang SIGNAL   Runs ./suite until the client hangs, and sets $dir.
signal_at_hang() {
    echo "runner: {client: {config: {$auto}}}" >shared.yaml
    rewind-bench run --config suite/config.yaml --config shared.yaml &>log 3>&- &
    started+=($!)
    wait_until grep -qsr 'playing fault hang' suite/results/runs
    kill "-$1" "${started[0]}"
    wait "${started[0]}" || [[ $? == $((128 + $(kill -l "$1"))) ]]
    dir=$(last_run suite/results)
}

@test "a sound choice is checked after the first tests and after the last" {
    reference_suite --tests 8 --pre-run 1 -- --data=4k
    bench "$auto"
    expect_run 0 "auto chose live-rewind"
    expect_caches aaaaaaaa
    expect_json "$dir/result.json" '.rewind | [(.counters.thorough_checks | . >= 4 and . < 8),
        .full_resets, .fallbacks]' '[true,0,null]'
    bench 'rollback_strategy: live-rewind'
    expect_json "$dir/result.json" .rewind.counters.thorough_checks null
}

@test "a difference in the first checks leaves no sample of that strategy" {
    reference_suite --tests 4 --pre-run 1 -- "${data[@]}" "$back_door,test=2"
    bench "$auto"
    expect_run 0 "falls back from live-rewind to container-recreate" "000000.dat" "2 samples are dropped"
    expect_caches cccc
    expect_json "$dir/config.json" '[.instance.rollback_strategy, .rewind.fallbacks[0].samples_kept]' \
        '["container-recreate",0]'
    expect_no_leftovers
}

@test "a later difference costs the samples since the last good check, and none of a partner's" {
    reference_suite --tests 6 --pre-run 1
    cat >extra.yaml <<YAML
runner:
  benchmark: {interleave: true}
  instances:
    - {id: sound, client: reference, genesis: suite/genesis.json}
    - id: flawed
      client: reference
      genesis: suite/genesis.json
      extra_args: [$(printf '%s, ' "${data[@]}")"$back_door,test=4"]
YAML
    bench "$auto"
    expect_run 0 "keeps 3 checked samples of live-rewind" "but as-captured in 3 samples"
    look_at sound
    expect_caches aaaaaa
    look_at flawed
    expect_caches aaaccc
    expect_json "$dir/config.json" .rewind.samples_before_fallback 3
    run rewind-bench compare suite/results/runs/*_sound "$dir"
    [[ $output == *"samples from before a fallback"* ]]
}

@test "a killed run keeps no unchecked sample, and a fallback lasts through a resume" {
    reference_suite --tests 6 --pre-run 1 -- "${data[@]}" "$back_door,test=4" --fault=hang,test=5,once
    signal_at_hang KILL
    [[ $(jq -r 'select(.sample.caches == "as-captured") | .test' "$dir/rewind.jsonl" | xargs) == \
        "t0001.txt t0002.txt t0003.txt" ]]
    bench "$auto" -- --resume "$dir"
    expect_run 0
    expect_caches aaaccc
    bench "$auto" -- --resume "$dir"
    expect_run 0
    expect_json "$dir/config.json" '.rewind | [.strategy, .fallbacks[].samples_kept]' '["container-recreate",3]'
}

@test "a signal saves the held samples that pass a last check" {
    reference_suite --tests 6 --pre-run 1 -- --fault=hang,test=6
    signal_at_hang TERM
    expect_verdicts ok ok ok ok ok not_run
}

@test "a test that kills the client fails alone, once its reset was checked" {
    reference_suite --tests 7 --pre-run 1 -- --fault=die,test=6
    bench "$auto"
    expect_run 1
    expect_verdicts ok ok ok ok ok failed ok
    expect_json "$dir/result.json" '.rewind | [.strategy, .counters.unchecked_samples > 0]' '["live-rewind",true]'
}

@test "auto leaves a strategy that cannot capture the client, or rewind any test" {
    reference_suite --tests 2
    printf '#!/bin/sh\nsleep 60 &\nexec rewind-refclient "$@"\n' >with-child
    chmod +x with-child
    echo 'runner.instances: [{id: it, client: reference, executable: ./with-child,
        genesis: suite/genesis.json}]' >extra.yaml
    bench "$auto"
    expect_run 0 "falls back from live-rewind" "capturing"
    expect_caches cc
    rm extra.yaml
    touch outside
    reference_suite --tests 4 -- "--fault=grow,text=$PWD/outside"
    bench "$auto"
    expect_run 0 "3 tests in a row needed a full reset"
    expect_caches cccc
}

@test "a chain is checked between its passes, and never within one" {
    reference_suite --tests 1 --blocks 3 -- "${data[@]}"
    grep newPayload suite/testing/t0001.txt >payloads.jsonl
    benchmark_keys 'repeats: 2, tests: {source: {local: null, chain: {payloads: payloads.jsonl}}}'
    bench "$auto"
    expect_caches cccccc
    expect_json "$dir/result.json" '.rewind | [.strategy, .counters.thorough_checks]' '["live-rewind",1]'
    jq -s 'map(.sample | values | [.phases_ns.thorough_check, .counters.file_checked_bytes]) | unique' \
        "$dir/rewind.jsonl" >of-checks.json
    expect_json of-checks.json . '[[null,null]]'
    reference_suite --tests 1 --blocks 3 -- "${data[@]}" "$back_door,block=2"
    bench "$auto"
    expect_run 0 "keeps 3 checked samples of live-rewind"
    expect_json "$dir/result.json" '[.rewind.strategy, (.tests[].rewind.samples | length)]' \
        '["container-recreate",2,2,2]'
}
