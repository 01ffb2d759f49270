#!/usr/bin/env bats
# compare, reprice and summary's intervals, on runs with written times and on the reference client.

load lib/common
load lib/reference

setup() {
    enter_scratch
}

# usage: write_run DIR [RESULT_FILTER [CONFIG_FILTER]]
# Three tests of 30M gas and about 100 ms, 20 samples each. The filters may use the functions below.
write_run() {
    mkdir -p "$1"
    jq -n 'def slow($by): .rewind.samples[].time_ns |= (. * $by | round);
        def times($ms): .rewind.samples = [$ms[] | {gas: 30000000, time_ns: (. * 1e6 | round)}];
        def captures: .rewind.samples |= [to_entries[] | .value + {capture: (.key / 4 + 1 | floor)}];
        def interleaved: .rewind.interleaved = ["a", "b"] | .tests[] |= captures;
        def fail($verdict): .rewind = {verdict: $verdict, reason: "INVALID", samples: []};
        {rewind: {verdict: "ok", samples: [range(20) | {gas: 30000000, time_ns: (1e8 + . * 7 % 20 * 1e5)}]}}
        | {tests: {x: ., y: ., z: .}, rewind: {strategy: "live-rewind", caches: "as-captured"}}
        | '"${2:-.}" >"$1/result.json"
    jq -n '{suite_hash: "1", status: "completed", system: {hostname: "h", memory_total_gb: 62.7},
        instance: {client: "geth", datadir: {method: "zfs"}}, start_block: {hash: "0x1"}}
        | '"${3:-.}" >"$1/config.json"
}

compare_json() {
    rewind-bench compare --format json "$@" >out.json
}

@test "summary gives each median its interval and count" {
    write_run a
    run rewind-bench summary a
    expect_run 0 "95% interval" "295.86 to 298.51       20"
    run rewind-bench summary a --format markdown
    expect_run 0 "| 297.18 | 295.86 to 298.51 | 20 |"
    run rewind-bench summary a --format csv
    expect_run 0 ",ok,,20,295.857988,298.507463"
}

@test "each test is slower, faster or cannot tell, in every format" {
    write_run a
    write_run b '.tests.y |= slow(1.3) | .tests.z |= slow(0.5)' '.system.memory_total_gb = 62.71'
    compare_json a b
    expect_json out.json '[.tests[] | .name, .verdict, (.ratio * 100 | round)]' \
        '["y","slower",130,"z","faster",50,"x","cannot tell",100]'
    expect_json out.json '[.suite.verdict, (.suite.ratio * 1000 | round), .warnings]' '["faster",866,[]]'
    expect_json out.json '.tests[0] | .corrected_interval.low < .interval.low and .interval.low < 1.3' true
    run rewind-bench compare a b
    expect_run 0 "1 slower, 1 faster, 1 cannot tell" "with one capture" "were not interleaved"
    run rewind-bench compare a b --format markdown
    expect_run 0 "| \`y\` | 297.18 | 228.60 | 20/20 | 1.300 |"
    run rewind-bench compare a b --format csv
    expect_run 0 "y,297.176820,20,228.597554,20,1.300000,"
}

@test "the gate goes by the lower bound, of a test or of the suite" {
    write_run a interleaved
    write_run b 'interleaved | .tests.y |= slow(1.1)'
    run rewind-bench compare a b --fail-on-regression 5%
    expect_run 1 "y is slower by at least 10.00%"
    run rewind-bench compare a b --fail-on-regression 10.1
    expect_run 0 "not tripped"
    run rewind-bench compare a b --fail-on-regression 2
    expect_run 1 "the suite is slower by at least"
    run rewind-bench compare b a --fail-on-regression 0
    expect_run 0
    run rewind-bench compare a a --fail-on-regression 0
    expect_run 0
}

@test "a suite that is twice as slow trips the gate at any sample count, and an equal one does not" {
    local a=(100 104 97) b=(103 98 108) count captures
    for count in 1 2 3; do
        for captures in . '.rewind.samples |= [to_entries[] | .value + {capture: (.key + 1)}]'; do
            write_run a ".tests[] |= (times([${a[0]}, ${a[1]}, ${a[2]}][:$count]) | $captures)"
            write_run b ".tests[] |= (times([${b[0]}, ${b[1]}, ${b[2]}][:$count]) | $captures)"
            run rewind-bench compare a b --fail-on-regression 2
            expect_run 0 "Suite: cannot tell" "not tripped"
            jq '.tests[].rewind.samples[].time_ns *= 2' b/result.json >slow.json
            mv slow.json b/result.json
            run rewind-bench compare a b --fail-on-regression 2
            expect_run 1 "Suite: slower" "the suite is slower by at least"
        done
    done
}

@test "tests with a single sample count towards the suite beside those with more" {
    write_run a '.tests.y |= times([100]) | .tests.z |= times([100])'
    write_run b '.tests.y |= times([300]) | .tests.z |= times([310])'
    run rewind-bench compare a b --fail-on-regression 2
    expect_run 1 "geometric mean of 3" "the suite is slower" "2 of the tests have a single sample"
}

@test "the luck of one process is no verdict, and five captures find the same change" {
    write_run a '.rewind.interleaved = ["a", "b"]'
    write_run b '.rewind.interleaved = ["a", "b"] | .tests[] |= slow(1.04)'
    run rewind-bench compare a b --fail-on-regression 2
    expect_run 0 "Suite: cannot tell" "0 slower" "set runner.benchmark.captures"
    write_run a interleaved
    write_run b 'interleaved | .tests[] |= slow(1.04)'
    run rewind-bench compare a b --fail-on-regression 2
    expect_run 1 "Suite: slower" "3 slower"
}

@test "timings that cannot be judged are status 2, with what to set" {
    write_run a '.tests = {x: (.tests.x | times([100]))}'
    run rewind-bench compare a a --fail-on-regression 2
    expect_run 2 "could not judge the timings" "set runner.benchmark.captures to 5"
    run rewind-bench compare a a
    expect_run 0

    write_run a '.tests[] |= times([100, 300, 900])'
    run -2 compare_json a a --fail-on-regression 2
    expect_json out.json '.gate | [.tripped, .timings_judged, (.why_not_judged | test("twice as slow"))]' \
        '[false,false,true]'

    # shellcheck disable=SC2016 # jq's variables
    local many='.tests.x as $x | .tests = ([range(100) | {key: "t\(.)", value: ($x | times([100]))}] | from_entries)'
    write_run a "$many"
    write_run b "$many | .tests.t7 |= slow(5)"
    run rewind-bench compare a b --fail-on-regression 2
    expect_run 2 "t7 took 5.0 times as long"
    write_run b "$many | .tests.t7 |= slow(2.5)"
    run rewind-bench compare a b --fail-on-regression 2
    expect_run 2 "t7 took 2.5 times as long"
    # Where another test gained nearly as much, noise explains both.
    write_run b "$many | .tests.t7 |= slow(2.5) | .tests.t8 |= slow(0.6)"
    run rewind-bench compare a b --fail-on-regression 2
    expect_run 0 "not tripped"
}

@test "a slower client cannot hide behind a disturbed base, or one with colder caches" {
    local disturbed='.tests[].rewind.samples[:6][].disturbed = true'
    write_run a "$disturbed"
    write_run b
    run rewind-bench compare a b --fail-on-regression 2
    expect_run 2 "slowed 18 of A's samples" "disturbed in 6 of A's samples and 0 of B's" \
        "in 3 of the tests other work on the host slowed the client"
    run rewind-bench reprice a
    expect_run 0 "slowed 18 of the samples"
    run rewind-bench compare b a --fail-on-regression 2
    expect_run 0 "disturbed in 0 of A's samples and 6 of B's"
    write_run a "interleaved | $disturbed"
    write_run b "interleaved | $disturbed"
    run rewind-bench compare a b --fail-on-regression 2
    expect_run 0 "not tripped"

    write_run a '.rewind.caches = "cold"'
    write_run b
    run rewind-bench compare a b --fail-on-regression 2
    expect_run 2 "caches were cold in A and as-captured in B" rollback_strategy
}

@test "a ratio is that of the two rates beside it, and lies in its intervals" {
    write_run a '.tests[] |= times([23, 23, 24, 30, 70]) | .rewind.interleaved = ["a", "b"]'
    write_run b '.tests[] |= times([17, 18, 19, 19, 20]) | .rewind.interleaved = ["a", "b"]'
    compare_json a b
    expect_json out.json '[.suite.ratio, (.tests[] | .ratio, .a.mgas_per_s / .b.mgas_per_s)
        | . * 1e4 | round] | unique' '[7917]'
    expect_json out.json '[.suite, .tests[] | .interval.low <= .ratio and .ratio <= .interval.high] | all' true
}

@test "an interval that says nothing is shown as such, in every format" {
    write_run a '.tests.x |= times([10, 100])'
    write_run b '.tests.x |= times([100, 10])'
    run rewind-bench compare a b
    [[ $(grep '^  x ' <<<"$output") == *"too wide"*"too wide"*"cannot tell"* ]]
    run rewind-bench compare a b --format markdown
    expect_run 0 "| 1.000 | too wide | too wide | cannot tell |"
    run rewind-bench compare a b --format csv
    expect_run 0 ",1.000000,,,,,cannot tell,the interval is too wide"
    compare_json a b
    expect_json out.json '.tests[] | select(.name == "x")
        | [.interval, .corrected_interval, .a.mgas_per_s_interval, .interval_too_wide, .corrected_interval_too_wide]' \
        '[null,null,null,true,true]'
    run rewind-bench summary a --format csv
    [[ $(grep ^x, <<<"$output") == *,ok,,2,,,* ]]
    run rewind-bench summary a
    [[ $(grep '^x ' <<<"$output") == *"too wide"* ]]
    expect_json out.json '.tests[] | select(.name == "x") | .a.mgas_per_s_interval_too_wide' true
}

@test "tests that fail or are missing are listed, and only B's own failures trip the gate" {
    write_run a '.tests.w = .tests.y | .tests.x |= fail("failed") | .tests.gone = .tests.y'
    write_run b '.tests.w = .tests.y | .tests.x |= fail("failed") | .tests["new|<b>"] = .tests.y'
    run rewind-bench compare a b --fail-on-regression 2 --format markdown
    expect_run 0 "fails in both" "only in A" "<code>new&#124;&#60;b&#62;</code> | only in B"
    for verdict in failed cached not_run; do
        write_run b ".tests.y |= fail(\"$verdict\")"
        run rewind-bench compare a b --fail-on-regression 50
        expect_run 1 INVALID "fails only in A"
        run rewind-bench compare a b
        expect_run 0
    done
}

@test "benchmarkoor's single samples judge the suite, and no test by itself" {
    local plain='{tests: (.tests | map_values({steps: {test: {aggregated:
        {gas_used_total: 30000000, gas_used_time_total: .rewind.samples[0].time_ns}}}}))}'
    write_run a "$plain"
    write_run b ".tests[] |= slow(3) | $plain"
    compare_json a b
    expect_json out.json '[.tests[] | [.verdict, (.ratio * 100 | round), .interval]] | unique' \
        '[["cannot tell",300,null]]'
    run rewind-bench compare a b --fail-on-regression 2
    expect_run 1 "the suite is slower by at least" "3 of the tests have a single sample"
    write_run b "del(.tests.z) | $plain" '.test_counts.total = 3 | .status = "container_died"'
    run rewind-bench compare a b --fail-on-regression 2
    expect_run 1 "B did not run 1 of the tests" "B did not complete"
    write_run b "del(.tests.z) | $plain | .tests.y.steps |= {setup: .test}" 'del(.status)'
    run rewind-bench compare a b --fail-on-regression 2
    expect_run 1 "B did not run 2 of the tests"
}

@test "benchmarkoor's two ways to restore are told apart, and matched with ours" {
    local restore='.instance.rollback_strategy = "container-checkpoint-restore"'
    write_run ours '.rewind.strategy = "container-checkpoint-restore-in-place"'
    write_run archive 'del(.rewind)' "$restore"
    write_run in-place 'del(.rewind)' \
        "$restore | .instance.checkpoint_restore_strategy_options.restore_in_place = true"
    compare_json in-place ours
    expect_json out.json .warnings '[]'
    run rewind-bench compare archive in-place
    expect_run 0 "strategy differs"
}

@test "every way in which runs are not alike is a warning" {
    write_run a
    write_run b '.rewind = {strategy: "rpc-debug-setHead", caches: "warm", host_shared: true}
        | .tests.x.rewind.samples[].gas = 15000000' \
        '.suite_hash = "2" | .system.hostname = "other" | .start_block.hash = "0x2"
        | .instance += {datadir: {method: "copy"}, drop_memory_caches: "tests", resource_limits: {memory: "8g"}}
        | .rewind = {profiler: "perf", warmup: 2}'
    run rewind-bench compare a b
    expect_run 0 "suite differs" "genesis or start block differs" "host differs: h in A, other in B" \
        "limits differs" "strategy differs" "datadir method differs" "cache dropping differs" \
        "profiler differs" "warm-up differs" "as-captured in A, warm in B" "B shared its host" \
        "gas differs in 1"
    compare_json a b
    expect_json out.json '.tests[0] | [.name, (.ratio * 100 | round)]' '["x",200]'
}

@test "a ratio that mixes kinds of caches, or was not taken at rest, says so" {
    write_run a '.tests[].rewind.samples[].caches = "as-captured" | .tests.y.rewind.samples[].caches = "cold"'
    write_run b '.tests.x.rewind.samples[] += {caches: "as-captured"} | .tests.x.rewind.samples[0].caches = "cold"
        | .tests.z.rewind.samples[:2][].at_rest = false'
    run rewind-bench compare a b
    expect_run 0 "2 of the ratios mix kinds of caches" "cannot tell  caches as-captured in A and mixed in B" \
        "cannot tell  caches cold in A and as-captured in B" "in 1 of the tests the client was not at rest"
    run rewind-bench compare a b --format csv
    expect_run 0 "cannot tell,not at rest in 0 of A's samples and 2 of B's"
    compare_json a a
    expect_json out.json .warnings '[]'
}

@test "reprice fits no line through cold and warm tests" {
    write_run a '.tests = ([range(1; 4) | {key: "w_\(.)M.txt", value: {rewind: {verdict: "ok",
            samples: [{gas: (. * 1e6), time_ns: (. * 1e7), caches: "as-captured"}]}}}] | from_entries)
        | .tests["w_1M.txt"].rewind.samples[0] += {time_ns: 25e6, caches: "cold"}'
    run rewind-bench reprice a --format csv
    expect_run 0 "w,3,100.000000," "in 1 of the tests the caches were not as-captured"
}

@test "bad usage is status 2, and so is a gate with nothing to judge" {
    write_run a
    write_run other '.tests = {w: .tests.x}'
    for percent in -1 abc 2x nan 1e3 ''; do
        run rewind-bench compare a a --fail-on-regression "$percent"
        expect_run 2 "takes a number"
    done
    run rewind-bench compare a missing
    expect_run 2 "missing is not a directory"
    run rewind-bench compare a other --fail-on-regression 2
    expect_run 2 "nothing to judge"
    run sh -c 'rewind-bench compare a a --fail-on-regression 2 >/dev/full'
    expect_run 3 "write the output"
}

@test "interleaved captures are paired, and a delayed client trips the gate" {
    reference_suite --tests 2
    cat >extra.yaml <<'YAML'
runner:
  benchmark: {interleave: true, captures: 5, repeats: 3}
  instances:
    - {id: a, client: reference}
    - {id: b, client: reference, extra_args: ["--fault=delay,test=2,for=200ms"]}
YAML
    bench
    expect_run 0
    mv suite/results/runs/*_a base
    run -1 compare_json base suite/results/runs/*_b --fail-on-regression 2
    expect_json out.json '[.paired, .a.captures, .tests[0].name, .tests[0].verdict]' \
        '[true,5,"t0002.txt","slower"]'
    expect_json out.json '[.notes[], .warnings[] | select(test("allow for|differs"))]' '[]'
}

@test "reprice lists the workloads below a rate by their marginal MGas/s" {
    # shellcheck disable=SC2016 # jq's variables
    write_run a '.tests = ([[["quick", 1], ["slow", 20]][] as [$name, $ns] | range(1; 6)
        | {key: "\($name)_\(.)M.txt", value: {rewind: {verdict: "ok",
            samples: [{gas: (. * 1e6), time_ns: (5e7 + . * 1e6 * $ns)}]}}}] | from_entries)
        | .tests.broken.rewind.verdict = "failed"'
    run rewind-bench reprice a --below 100
    expect_run 0 "Below 100 MGas/s: 1" "50.00 to 50.00  50.00 ms" "1 of the 11 tests have no figure"
    [[ $output != *quick* ]]
    rewind-bench reprice a --format json >out.json
    expect_json out.json '[.workloads[] | .name, .marginal_mgas_per_s]' '["slow",50,"quick",1000]'
    run --separate-stderr rewind-bench reprice a --top 1 --format csv
    [[ ${lines[1]} == slow,5,50.000000,5000000,33.333333,50.000000,*,50000000,* && ${#lines[@]} == 2 ]]
}

@test "the gate passes neither a fraction of the suite nor a baseline of another method" {
    write_run b
    write_run a '.tests.x |= fail("not_run")'
    run rewind-bench compare a b --fail-on-regression 5
    expect_run 2 "do not stand for the suite"
    write_run a '(.tests.x, .tests.y) |= fail("failed")'
    run rewind-bench compare a b --fail-on-regression 5
    expect_run 2 "do not stand for the suite"
    write_run a . '.rewind = {format: 1, settings: {}}'
    write_run b . '.rewind = {format: 1, settings: {}, manifest: {method: 2}}'
    run rewind-bench compare a b --fail-on-regression 5
    expect_run 2 "different methods"
}

@test "the gate's least slowdown is below the ratio, and paired captures give the ratio of the pairs" {
    write_run a '.tests[] |= times([100, 100, 100, 100, 100]) | .rewind.interleaved = ["a", "b"]'
    write_run b '.tests[] |= times([200, 200, 200, 260, 260]) | .rewind.interleaved = ["a", "b"]'
    compare_json a b
    expect_json out.json '[.suite, .tests[] | .interval.low < .ratio * 0.95] | all' true
    write_run a 'interleaved | .tests[].rewind.samples[] |= (.time_ns = .capture * 1e8)'
    write_run b 'interleaved | .tests[].rewind.samples[] |= (.time_ns = .capture * (if .capture == 3 then 1e8 else 1.1e8 end))'
    compare_json a b
    expect_json out.json '.suite | [.ratio, (.interval.low * .interval.high | sqrt)] | map(. * 1e3 | round)' '[1079,1079]'
    # The medians are equal here, but the rates beside the ratio agree with it.
    expect_json out.json '.tests[0] | .a.mgas_per_s == .b.mgas_per_s' true
    [[ $(rewind-bench compare a b --format csv | awk -F, 'NR == 2 { printf "%.3f %.3f", $2 / $4, $6 }') == "1.079 1.079" ]]
    [[ $(rewind-bench compare a b | awk '$4 ~ /^[0-9]+\/[0-9]+$/ { printf "%.2f", $2 / $3; exit }') == 1.08 ]]
}

@test "runs of ab that were reset differently get no verdict" {
    write_run a 'interleaved | .rewind.compare_until = {}'
    write_run b 'interleaved | .tests[] |= slow(2) | .rewind.strategy = "container-recreate"'
    run rewind-bench compare a b --fail-on-regression 2
    expect_run 2 "Suite: cannot tell" "different resets"
}

@test "folded stacks name the function that changed, and no function for a build that only waits" {
    write_run a 'interleaved | .tests |= {x}'
    write_run b 'interleaved | .tests |= {x} | .tests.x |= slow(1.25)'
    mkdir a/profiles b/profiles
    printf 'main;run 6000\nmain;hash 2000\n' >a/profiles/x.folded
    printf '\xef\xbb\xbfmain;run 6000\r\n\r\nmain;hash 3000\r\nother;hash 1000' >b/profiles/x.folded
    compare_json a b
    expect_json out.json '.profile.functions | map([.name, (.b_ns / .a_ns * 100 | round)])' '[["hash",200]]'
    run rewind-bench compare a b
    expect_run 0 "+25.0%  hash"
    cp a/profiles/x.folded b/profiles/
    echo 'main;run many' >b/profiles/x.folded.2
    printf 'main;run 1\rmain;hash 2\r' >b/profiles/x.folded.3
    run rewind-bench compare a b
    expect_run 0 "No function's share" "x.folded.2:1: a line of folded stacks" "x.folded.3:1: "
}
