#!/usr/bin/env bats
# `history`: series, order, steps and formats. The unit tests have the rates of the step detection.

load lib/common
load lib/manual

setup() {
    enter_scratch
}

# usage: add_run START MILLISECONDS [LABEL [HOST [MORE_CONFIG]]]   Test b takes twice as long as a.
add_run() {
    local dir=results/runs/$1_geth ns=$(($2 * 1000000 + $1 % 3 * 100000))
    local test='{"rewind": {"verdict": "ok", "samples": [{"gas": 30000000, "time_ns": %d}]}}'
    mkdir -p "$dir"
    # shellcheck disable=SC2059 # the format is ours
    printf "{\"tests\": {\"a\": $test, \"=b\": $test}}" "$ns" $((2 * ns)) >"$dir/result.json"
    printf '{"timestamp": %d, "suite_hash": "ab", "instance": {"id": "geth"}, "system": {%s},
        "metadata": {"labels": {"commit": "%s"}}%s}' "$1" "${4:+\"hostname\": \"$4\"}" "${3-}" \
        "${5:+, $5}" >"$dir/config.json"
}

# usage: expect_history FILTER EXPECTED [FLAG...]
expect_history() {
    rewind-bench history results --format json "${@:3}" >history.json
    expect_json history.json "$1" "$2"
}

@test "a lasting step is marked in every format, and an outlier is not" {
    for night in {1..16}; do
        add_run "$night" $((night == 4 ? 300 : night < 10 ? 100 : 103)) "n$night"
    done
    expect_history '.changes | map([.run_id, .test, (.ratio * 100 | round)]) | sort' \
        '[["10_geth",null,103],["10_geth","=b",103],["10_geth","a",103]]'
    expect_json history.json '.series[0] | [.runs[2].mgas_per_s, .tests[].mgas_per_s[2]]' '[212.132,150,300]'
    run rewind-bench history results --by commit
    expect_run 0 "Runs: 16. Steps: 1 of the suite, 2 of its tests" "3.0% slower at run 10"
    [[ $output =~ "the suite  3.0% slower"[^$'\n']*"10_geth  n9    n10" ]]
    run rewind-bench history results --by commit --format markdown
    expect_run 0 "## History by commit" "| the suite | 3.0% slower |"
    rewind-bench history results --by commit --format csv >history.csv
    [[ $(wc -l <history.csv) == 49 && $(grep -c ',1\.0[23][0-9]*$' history.csv) == 3 ]]
    grep -Fx "1,3_geth,3,n3,'=b,150," history.csv
}

@test "a label orders the runs, and those without it are counted" {
    for build in {1..12}; do
        add_run $((100 - build)) $((build < 9 ? 100 : 80)) "v1.$build"
    done
    add_run 200 100
    expect_history '[.runs_without_label, (.changes[0] | .previous_build, .build, .ratio < 1)]' \
        '[1,"v1.8","v1.9",true]' --by commit
    run rewind-bench history results --by comit
    expect_run 2 "no run in results has the label 'comit'; their labels are commit"
}

@test "runs that started in one second stand in the order in which they were written" {
    add_run 1 100
    cp -r results/runs/1_geth results/runs/1_first
    cp -r results/runs/1_geth results/runs/1_earlier
    touch -d @10 results/runs/1_first/config.json
    touch -d @20 results/runs/1_earlier/config.json
    expect_history '.series[0].runs | map(.run_id)' '["1_first","1_earlier","1_geth"]'
}

@test "runs that the manifest calls unlike are in separate series, and make no step" {
    for night in {1..6}; do
        add_run "$night" 100 '' one
        add_run $((10 + night)) 200 '' two
    done
    add_run 21 300 '' one
    add_run 22 300 '' one
    add_run 23 300 '' one '"rewind": {"warmup": 3}'
    add_run 24 300 '' one '"rewind": {"manifest": {"method": 2}}'
    add_run 25 300 '' one '"rewind": {"shard": {"index": 1}}'
    sed -i 's/"id": "geth"/&, "rollback_strategy": "none"/' results/runs/21_geth/config.json
    sed -i 's/"gas"/"caches": "cold", &/g' results/runs/22_geth/result.json
    add_run 26 300 '' one
    sed -i 's/"ab"/"cd"/' results/runs/26_geth/config.json
    add_run 27 300 '' one
    sed -i 's/"id": "geth"/"id": "other"/' results/runs/27_geth/config.json
    expect_history '[.changes, (.series | map(.runs | length))]' '[[],[1,1,1,1,1,1,1,6,6]]'
    expect_json history.json '.series[8].differences' '["the host differs: one in series 9, two in series 8"]'
}

@test "a run that does not name its host joins one series, and does not join two hosts" {
    add_run 1 100
    add_run 2 100 '' one '"rewind": {"limits": {"cpus": "0,1"}}'
    add_run 3 100 '' two
    add_run 4 100 '' one '"rewind": {"limits": {"cpus": "2,3"}}'
    expect_history '.series | map(.runs | map(.timestamp))' '[[1,2,4],[3]]'
}

@test "benchmarkoor's runs stay in one series whichever CPUs they drew" {
    local start=0 cpus
    for cpus in 5,2 0,7 1,2,3; do
        add_run $((++start)) 100
        sed -i "s/\"id\": \"geth\"/&, \"resource_limits\": {\"cpuset_cpus\": \"$cpus\"}/" \
            "results/runs/${start}_geth/config.json"
    done
    expect_history '.series | map(.runs | map(.timestamp))' '[[3],[1,2]]'
    expect_json history.json '.series[1].differences[0]' \
        "the set of resource limits differs at 'cpuset_count': 2 in series 2, 3 in series 1"
}

@test "a damaged run is named and left out, and a directory without runs is refused" {
    add_run 1 100
    add_run 2 100
    truncate -s 50 results/runs/2_geth/result.json
    run rewind-bench history results
    expect_run 0 "2_geth/result.json" "Runs: 1. It takes 6 to show a step" "1 that cannot be read"
    mkdir empty
    run rewind-bench history empty
    expect_run 2 "empty holds no run"
}

@test "real runs, a killed one too, have the figures of summary in one series" {
    rewind-refclient suite --out suite --tests 3
    for _ in 1 2; do
        rewind-bench run --config suite/config.yaml --repeats 2
    done
    mv suite/results results
    local dirs=(results/runs/*/) dir
    rm "${dirs[1]}result.json"
    expect_history '[.series[].runs | length]' '[2]'
    for dir in "${dirs[@]}"; do
        rewind-bench summary "$dir" --format json >summary.json
        jq -e --slurpfile summary summary.json '$summary[0] as $run | .series[0]
            | (.runs | map(.run_id) | index($run.run_id)) as $at
            | [.tests[] as $test | $run.tests[] | select(.name == $test.name) | .mgas_per_s / $test.mgas_per_s[$at]]
            | length == 3 and min > 0.99999 and max < 1.00001' history.json
    done
}

@test "the example workflow keeps its runs, and writes the history to the job summary" {
    local number
    for number in 1 2; do
        rm -rf results
        add_run "$number" 100 "$number"
        sed -i 's/"commit"/"github.sha"/' results/runs/*/config.json
        sed -n '/name: Keep the run/,/- uses/s/^ \{10\}\([^A-Z]\)/\1/p' "$REPO/examples/workflows/nightly.yml" >keep.sh
        KEPT=$PWD/kept RUN_DIR=$PWD/results/runs/${number}_geth GITHUB_STEP_SUMMARY=job-$number.md bash -e keep.sh
    done
    grep -F 'Runs: 2, in 1 series' job-2.md
    [[ -s history.html ]]
}

@test "the guide to a nightly job runs as it is written" {
    mkdir build
    ln -s "$REWIND_BUILD" build/release
    follow docs/guides/nightly.md 'for ms' '100 100 100 150 100 100 100 110 110 110 110 110' '1 1 300'
    expect_run 0 "Runs: 3, in 1 series" b3
    follow docs/guides/nightly.md 'report'
    expect_run 0 "wrote out/nightly.html: 3 runs"

    # Copies of the first and the last run make a step that noise cannot hide.
    local runs=out/nightly/results/runs first last copy
    first=$(dirname "$(grep -l '"b1"' "$runs"/*/config.json)") last=$(last_run out/nightly/results)
    for copy in {1..9}; do
        cp -r "$first" "$runs/first-$copy"
    done
    run bash -c "$(block sh docs/guides/nightly.md 'jq -ec')"
    expect_run 4
    for copy in {1..3}; do
        cp -r "$last" "$runs/last-$copy"
    done
    rm -r "$(dirname "$(grep -l '"b2"' "$runs"/*/config.json)")"
    follow docs/guides/nightly.md 'jq -ec'
    expect_run 0 '"previous_build":"b1","build":"b3"'
}
