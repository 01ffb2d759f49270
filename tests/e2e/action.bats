#!/usr/bin/env bats
# The GitHub action, from its inputs to the job summary.

load lib/common
load lib/action
load lib/reference

setup_file() {
    need_program geth
    need_python_modules yaml
    enter_scratch
    export GETH_SUITE=$PWD/suite
    rewind-bench generate --out suite --tests 2 --gas 1M >/dev/null 2>&1
}

setup() {
    enter_scratch
}

teardown() {
    [[ -z ${runner-} ]] || { kill -INT "$runner" 2>/dev/null && wait "$runner"; } || true
    [[ -z ${server-} ]] || kill "$server"
}

has_one_sample() {
    grep -qs '^{"test"' job/temp/*/results/runs/*/rewind.jsonl
}

# Starts a job on geth, and returns while it pauses after its first test.
start_slow_job() {
    "${COMPOSITE[@]}" run-config-files="$GETH_SUITE/config.yaml" upload-artifacts=true \
        run-config='runner.client.config.post_test_sleep_duration: 2m' >log 2>&1 3>&- &
    runner=$!
    wait_until has_one_sample
}

expect_job_failed() {
    local status=0
    wait "$runner" || status=$?
    runner=
    cat log
    ((status == 1))
}

@test "a passing run on geth gives a summary, outputs and an artifact" {
    action run-config-files="$GETH_SUITE/config.yaml" upload-artifacts=true image=some/image
    expect_run 0 "::warning title=rewind::image 'some/image' is ignored"
    expect_outputs status=passed tests-total=2 tests-ok=2 tests-failed=0 tests-not-run=0 regression=
    expect_summary "2 tests: 2 ok" "| Test | Gas | Time | MGas/s" "Geth/"
    dir=$(action_output run-dir)
    expect_all_ok "$dir" 2
    expect_outputs "median-mgas-per-s=$(rewind-bench summary --format json "$dir" | jq .mgas_per_s.median)"
    expect_json "$dir/config.json" '.metadata.labels | [."github.workflow", ."github.job_id"]' \
        '["Nightly, \"full\"","7"]'
    rewind-bench generate-markdown-summary --run-dir "$dir" --output overview.md
    cmp -n "$(stat -c %s overview.md)" overview.md job/summary.md

    tar -xzf job/artifacts/benchmarkoor-42/benchmarkoor-results.tar.gz
    cmp "results/runs/${dir##*/}/summary.md" "$dir/summary.md"
    [[ ! -e job/artifacts/profiles-benchmarkoor-42 ]]
    run ! grep -r stand-in-token results job/summary.md
}

@test "a block that geth rejects warns, and the summary gives the reason" {
    cp -r "$GETH_SUITE" spoiled
    tests=(spoiled/testing/*/*.txt)
    sed -i 's/"gasUsed": *"0x/&1/' "${tests[0]}"
    action run-config-files="$GETH_SUITE/config.yaml" \
        run-config='runner.benchmark.tests.source.local.base_dir: spoiled'
    expect_run 0 "::warning title=rewind::geth: 1 of 2 tests failed%0A"
    expect_outputs status=tests-failed tests-ok=1 tests-failed=1
    expect_summary "1 ok, 1 failed" INVALID
}

@test "a cancelled run on geth keeps what it measured, and leaves nothing behind" {
    start_slow_job
    kill -INT "$runner"
    expect_job_failed
    expect_outputs status=cancelled tests-ok=1 tests-not-run=1
    expect_summary "cancelled after 1 of 2 tests" "1 ok, 1 not run"
    [[ -s job/artifacts/benchmarkoor-42/benchmarkoor-results.tar.gz ]]
    expect_no_leftovers
}

@test "a run that outlives its killed step is ended by the next one" {
    start_slow_job
    kill -USR1 "$runner"
    expect_job_failed
    expect_outputs status=cancelled tests-ok=1 tests-not-run=1
    expect_no_leftovers
}

@test "a killed run is summarised from its journal" {
    start_slow_job
    kill -KILL "$(cat job/temp/*/run.pid)"
    expect_job_failed
    expect_outputs status=failed tests-ok=1
    expect_summary "exit status 137" "1 ok, 1 not run"
    rewind-bench cleanup --force
}

@test "failed tests fail the step when asked to, or when none is ok" {
    reference_suite --tests 2 -- --fault=invalid,test=2
    action run-config-files=suite/config.yaml fail-on-test-failure=true
    expect_run 1 "::error title=rewind::1 of 2 tests are not ok"
    reference_suite --tests 2 -- --fault=invalid
    action run-config-files=suite/config.yaml run-args=--exit-zero
    expect_run 1 "::error title=rewind::2 of 2 tests are not ok"
    expect_outputs status=tests-failed median-mgas-per-s=
}

@test "a bad config, a bad input and a client that cannot start reach the summary" {
    reference_suite -- --fault=die,method=start
    action run-config-files=suite/config.yaml run-config='runner.run_timeout: soon'
    expect_run 1 "::error"
    expect_summary "run-config.yaml:1" soon
    action run-config-files=suite/config.yaml fail-on-test-failure=yes
    expect_run 1
    expect_summary "fail-on-test-failure is true or false"
    action run-config-files=suite/config.yaml compare-base=nobody
    expect_run 1 "the instances are: reference"
    action run-config-files=suite/config.yaml
    expect_run 1
    expect_outputs status=failed
    expect_summary "exit status 3" "    rewind-bench: reference: "
}

@test "an instance that is refused fails the step, and the other one is measured" {
    reference_suite --tests 1
    echo 'runner: {instances: [{id: good, client: reference},
        {id: bad, client: reference, rollback_strategy: live-rewind, profiler: pprof}]}' >pair.yaml
    action run-config-files=$'suite/config.yaml\npair.yaml'
    expect_run 1 "The run failed with exit status"
    expect_outputs status=failed tests-ok=1
    expect_summary "does not survive"
}

@test "the gate trips on a slower head, and not on a faster one" {
    reference_suite --tests 1
    cat >pair.yaml <<'YAML'
runner:
  benchmark: {interleave: true, repeats: 3, captures: 4}
  instances:
    - {id: slow, client: reference, extra_args: ["--fault=delay,for=100ms"]}
    - {id: fast, client: reference}
YAML
    action run-config-files=$'suite/config.yaml\npair.yaml' compare-base=fast fail-on-regression=5
    expect_run 1 "::error title=rewind::The regression gate of 5%25 tripped"
    expect_outputs status=passed regression=true tests-ok=2
    slow=$(action_output run-dir)
    [[ $slow == *_slow ]]
    expect_summary "$(rewind-bench compare --format markdown "${slow%/*}"/*_fast "$slow" | head -n 1)"

    cp -r "$slow" earlier
    # Other tests keep the host busy, and the gate takes no disturbed base.
    jq 'del(.tests[].rewind.samples[].disturbed)' "$slow/result.json" >earlier/result.json
    action run-config-files=$'suite/config.yaml\npair.yaml' run-args='--limit-instance-id fast' \
        compare-base=earlier fail-on-regression=5
    expect_run 0
    expect_outputs regression=false tests-ok=1
}

@test "a base and a head are compared by ab" {
    reference_suite --tests 1
    printf '#!/bin/sh\nexec rewind-refclient --fault=delay,for=100ms "$@"\n' >slow
    chmod +x slow
    action run-config-files=suite/config.yaml ab-base=rewind-refclient ab-head=./slow fail-on-regression=5% \
        run-config='runner.client.config.wait_for_idle: never'
    expect_run 1 "::error title=rewind::The regression gate of 5%25 tripped"
    expect_outputs status=passed regression=true tests-ok=2
    expect_summary "Suite: slower" "stopped once the gate"
    [[ $(action_output run-dir) == *_new ]]
    action ab-head=./slow
    expect_run 1 "ab-base and ab-head go together"
}

@test "a gate that cannot judge the timings fails the step, and says what to set" {
    reference_suite --tests 1
    echo 'runner: {instances: [{id: base, client: reference}, {id: head, client: reference}]}' >pair.yaml
    action run-config-files=$'suite/config.yaml\npair.yaml' compare-base=base fail-on-regression=5
    expect_run 1 "::error title=rewind::The regression gate could not judge the timings"
    expect_outputs status=passed regression=unknown
    expect_summary "could not judge the timings" "captures to 5 or more"
}

@test "the example's merge step joins the artifacts of shards" {
    reference_suite --tests 3
    mkdir shards
    for shard in 1 2; do
        action run-config-files=suite/config.yaml run-args="--shard $shard/2" upload-artifacts=true \
            artifact-name="shard-$shard"
        expect_run 0
        mv "job/artifacts/shard-$shard" shards/
    done
    [[ -s shards/shard-1/report.html ]]
    sed -n '/name: Merge/,/- uses/s/^ \{10\}//p' "$REPO/examples/workflows/shards.yml" >merge.sh
    GITHUB_STEP_SUMMARY=merged.md bash -e merge.sh
    grep -F '3 tests: 3 ok' merged.md
}

# shellcheck disable=SC2016 # they are meant to stay text
@test "configs merge in order, and inputs stay text" {
    reference_suite --tests 1
    labels() { printf 'runner.client.config.metadata.labels: {%s}\r\n' "$1"; }
    labels 'a: url, b: url, c: url' >suite/labels.yaml
    labels 'b: file, c: file' >'my file.yaml'
    "$PYTHON" -u -m http.server --bind 127.0.0.1 --directory suite 0 >server.log 2>&1 3>&- &
    server=$!
    wait_until grep -q ' port ' server.log
    url=$(grep -o 'http://127.0.0.1:[0-9]*' server.log)

    action run-config-urls="$url/config.yaml, $url/labels.yaml," run-config-files=$'\nmy file.yaml\r\n' \
        run-config="$(labels 'c: inline, d: "${FROM_ENV}"')" docker-env=$'HOME\nFROM_ENV=x y' \
        run-args=$'--metadata.label "e=$(touch made) `touch made`"\n --metadata.label=f=*;' tmp-dir=scratch
    expect_run 0
    expect_json "$(action_output run-dir)/config.json" '.metadata.labels | [.a, .b, .c, .d, .e, .f]' \
        '["url","file","inline","x y","$(touch made) `touch made`","*;"]'
    [[ ! -e made ]]

    action run-config-urls="$url/missing.yaml"
    expect_run 1 "cannot download $url/missing.yaml"
}

@test "a given ref or repository wins over the action's own source and over executable" {
    # In place of a build of rewind: a project whose program names its branch.
    git init --quiet --initial-branch main server/owner/client
    (
        cd server/owner/client || exit
        mkdir -p tools/setup
        install /dev/null tools/setup/packages.sh
        printf '%s\n' 'cmake_minimum_required(VERSION 3.22)' 'project(p NONE)' \
            'file(COPY rewind-bench DESTINATION bin)' >CMakeLists.txt
        for branch in main topic; do
            git checkout --quiet -B "$branch"
            printf '#!/bin/sh\necho "built from %s"\n' "$branch" | install /dev/stdin rewind-bench
            git add . && git -c user.name=test -c user.email=test@localhost commit --quiet -m "$branch"
        done
        git checkout --quiet main
    )
    action mode=install git-ref=topic
    expect_run 0 "built from topic"
    [[ $(<job/path)/rewind-bench == "$(action_output executable)" ]]
    action mode=install git-repo=owner/client
    expect_run 0 "built from main"
    action mode=install git-repo="file://$PWD/server/owner/client" git-ref=nowhere
    expect_run 1 "cannot fetch git-ref 'nowhere'"
}

@test "only what the config needs is installed" {
    needs() {
        echo "runner: {container_runtime: $1, instances: [{id: a, client: geth, genesis: g, $2}]}" >c.yaml
        rewind-bench validate --print --config c.yaml | jq -rf "$REPO/tools/action/needs.jq" | xargs
    }
    [[ $(needs process '') == geth ]]
    [[ $(needs process 'executable: ./geth, rollback_strategy: auto') == "" ]]
    [[ $(needs process 'profiler: perf') == "geth perf" ]]
    [[ $(needs docker 'rollback_strategy: container-recreate') == docker ]]
    [[ $(needs podman 'rollback_strategy: auto') == "criu-if-possible podman" ]]
    [[ $(needs podman 'rollback_strategy: container-checkpoint-restore,
        datadir: {source_dir: /d, method: zfs}') == "criu podman zfs" ]]
}

@test "geth's profiles are an artifact of their own" {
    action run-config-files="$GETH_SUITE/config.yaml" upload-artifacts=true artifact-name=geth \
        run-config='runner.client.config.profiler: pprof'
    expect_run 0
    [[ $(tar -tf job/artifacts/profiles-geth/profiles.tar.gz | grep -c '/profiles/.*\.pprof$') == 2 ]]
    tar -tf job/artifacts/geth/benchmarkoor-results.tar.gz >files
    grep -q /result.json files
    run ! grep /profiles/ files
}

@test "large runs share the summary's room, and a small one stays whole" {
    { echo '<details>' && seq -f '| row %g |' 100000 && echo '</details>'; } >large.md
    echo small >small.md
    (source "$REPO/tools/action/summary.sh" && print_parts large.md large.md small.md) >all.md
    (($(stat -c %s all.md) <= 1048576))
    [[ $(grep -cx '</details>' all.md) == 2 && $(grep -c 'Cut to fit' all.md) == 2 ]]
    grep -qx small all.md
}

@test "converting dotTrace snapshots fails only if there were some and none converted" {
    # In place of Reporter.exe: it converts a snapshot that is not empty.
    # shellcheck disable=SC2016
    printf '#!/bin/sh\ntest -s "$2" && cp "$2" "${4#--save-to=}"\n' | install /dev/stdin reporter
    convert() { run "$REPO/tools/action/dottrace-xml.sh" ./reporter profiles xml; }
    convert
    expect_run 0 "0 of 0"
    mkdir profiles/{a,'b c'}
    touch profiles/a/x.dtp{,.0000} 'profiles/b c'/dottrace{,.0000}
    convert
    expect_run 1 "0 of 2"
    echo data >'profiles/b c/dottrace'
    convert
    expect_run 0 "1 of 2" "a/x.dtp did not convert"
    [[ $(find xml -type f) == 'xml/b c/dottrace.xml' ]]
}

@test "the run keeps its environment under a sudo that ignores -E" {
    need_root
    # shellcheck disable=SC2317 # the inner shell calls it
    sudo() {
        local name kept=()
        [[ $2 == -E ]] || for name in $(tr , ' ' <<<"${2#*=}"); do kept+=("$name=${!name}"); done
        env -i SUDO=yes "${kept[@]}" "${@:3}"
    }
    # shellcheck source=/dev/null
    run setpriv --reuid 54321 env ACTION_WORK=work KEPT=kept bash -c \
        "$(source "$REPO/tools/action/lib.sh" && declare -f sudo privileged); privileged printenv SUDO KEPT"
    expect_run 0 $'yes\nkept'
}

@test "a command through sudo gives its own status in a signal's trap" {
    need_root
    # shellcheck disable=SC2317 # the inner shell calls it
    sudo() { "${@:3}"; }
    # shellcheck source=/dev/null
    run setpriv --reuid 54321 env ACTION_WORK=work bash -c \
        "$(source "$REPO/tools/action/lib.sh" && declare -f sudo privileged)
         trap 'privileged true; echo status \$?' TERM; sh -c 'kill \$PPID; exit 7'; true"
    expect_run 0 "status 0"
}

@test "the example workflows are clean under actionlint, against the action's own inputs" {
    need_program actionlint
    git init --quiet .
    mkdir -p .github/workflows
    cp "$REPO/action.yml" .
    for file in "$REPO"/examples/workflows/*.yml; do
        sed 's|uses: OWNER/rewind@main|uses: ./|' "$file" >".github/workflows/${file##*/}"
    done
    actionlint
    sed -i 's/run-args:/run-arguments:/' .github/workflows/shards.yml
    run actionlint .github/workflows/shards.yml
    expect_run 1 run-arguments
}

@test "the configs in the example workflows are valid" {
    export CLIENT=geth TESTS=suite.tar.gz STRATEGY=auto SOURCE_DIR=/snapshot
    sed -n '/^ *runner:$/,/^ \{0,10\}[^ ]/p' "$REPO/examples/workflows/dottrace.yml" | sed '$d' >dottrace.yaml
    sed -n '/^ *runner:$/,/^ *YAML$/p' "$REPO/examples/workflows/stateful.yml" | sed '$d' >stateful.yaml
    run rewind-bench validate --config stateful.yaml
    expect_run 0
    [[ $output == $'valid: 1 instance\n  geth: geth, podman, auto' ]]
    sed -n 's/^ *run-args: //p' "$REPO/examples/workflows/pull-request.yml" >ab-args
    run xargs --arg-file ab-args rewind-bench ab geth geth --config "$GETH_SUITE/config.yaml" --dry-run
    expect_run 0 '"budget": "15m"'
    [[ $output != *warning* ]]
    CLIENT=nethermind run rewind-bench validate --print --config stateful.yaml --config dottrace.yaml
    expect_run 0 '"preset": "dottrace"'
}
