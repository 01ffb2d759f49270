#!/usr/bin/env bats
# The manual's quick blocks run as they are written, in a folder that looks like a clone. Where only
# the commands matter, the reader's suite and client are the reference client's.

load lib/common
load lib/manual

# PAGE | TEXT | why no test runs that block. tests/e2e/docs.bats still parses it.
not_run() {
    cat <<'TABLE'
README.md | tools/quickstart | installs packages, and runs these tests
docs/guides/first-run.md | tools/setup/packages.sh | installs packages; tests/packages takes these steps
docs/reference/bench.md | bench race | takes minutes, and 15 GB of memory
docs/reference/bench.md | 768m,7.5g | the same
docs/reference/checkpoints.md | tools/setup/criu.sh | installs packages
docs/reference/clients.md | tools/setup/ethereumjs.sh | installs packages
docs/contributing/releases.md | tests/compat/freeze | needs a new version, and writes to the source tree
docs/reference/datadirs.md | bench datadir | takes minutes
docs/contributing/faults.md | tools/soak/faults | takes two hours; faults.bats runs the slice
docs/contributing/fuzzing.md | tools/soak/fuzz | takes an hour
docs/reference/install.md | tools/setup/packages.sh | installs packages; tests/packages takes these steps
docs/reference/install.md | jq man-db | installs packages
docs/reference/install.md | cpack | installs packages; tests/packages takes these steps
docs/reference/pool.md | pool prepare | needs 32 GiB of free disk
docs/contributing/testing.md | page-tools.sh | installs packages, and runs other tests
docs/reference/statistics.md | test-results | runs other tests
docs/contributing/test-guest.md | tools/setup/guest.sh | installs packages, and runs other tests
docs/contributing/testing.md | .ci/run | runs these tests
docs/contributing/testing.md | unshare | runs other tests
docs/contributing/testing.md | tests/packages | installs packages, and takes minutes
TABLE
}

setup() {
    enter_scratch
    export HOME=$PWD CONTAINER_HOST=unix://$PWD/no.sock DOCKER_HOST=unix://$PWD/no.sock
    mkdir -p build docs/reference
    ln -s "$REWIND_BUILD" build/release
    ln -s "$REPO/config" config
}

# A suite as `generate` would leave it in out/suite.
small_suite() {
    rewind-refclient suite --out out/suite --tests 3
    export BENCHMARKOOR_RUNNER_BENCHMARK_RESULTS_DIR=out/results
}

@test "every shell block is run by a test, or listed with the reason why not" {
    local page text
    {
        not_run
        sed -n "s/^ *follow \([^ ]*\) '\([^']*\)'.*/\1 | \2 | is run/p" "$BATS_TEST_DIRNAME"/*.bats
    } | sed 's/ | /\t/g' >named
    while IFS=$'\t' read -r page text _; do
        find_block sh "$page" "$text" >found
        echo "$page:$(head -n 1 found)"
    done <named >known
    (cd "$REPO" && grep -nE '^ *```(sh|bash|shell|console)$' -r --include="*.md" README.md docs) | cut -d : -f 1,2 >all
    diff <(sort known) <(sort all)
}

@test "running, and reading the results" {
    small_suite
    follow docs/guides/first-run.md 'auto.yaml'
    expect_run 0 "auto chose" "3 tests: 3 ok"
    follow docs/guides/first-run.md 'summary' _geth _reference
    expect_run 0 name,mgas_per_s,verdict "wrote out/report.html: 1 run"
    ln -s "$(last_run)" RUN_DIR
    follow README.md 'report'
    expect_run 0 "wrote out/report.html: 1 run"
    follow docs/reference/report.md '--out report.html'
    expect_run 0 "wrote report.html: 1 run"
    export GITHUB_STEP_SUMMARY=job.md
    follow docs/reference/summary.md 'GITHUB_STEP_SUMMARY'
    expect_run 0 "3 tests: 3 ok"
    grep -F '<details>' job.md
    follow docs/reference/summary.md 'jq' '< 100' '< 1e9'
    expect_run 0 t0001.txt t0002.txt t0003.txt
    follow docs/reference/repricing.md 'reprice'
    expect_run 0 t0001 "workload,tests,mgas_per_s"
    follow docs/reference/generate.md 'BENCHMARKOOR_'
    expect_run 0 "Strategy: container-recreate" "3 tests: 3 ok"
    follow docs/reference/running.md 'clients check' 'check geth' 'check reference'
    expect_run 0 "Repeat/first"
    follow docs/reference/running.md 'cleanup'
    expect_run 0 "No dead run"
}

@test "generating a suite, running one's own geth on a snapshot, and profiling it" {
    need_program geth
    follow docs/guides/first-run.md 'generate --out' '--tests 8 --gas 10M' '--tests 1 --gas 1M'
    expect_run 0 sstore/cold_1M.txt
    follow docs/guides/own-client.md 'init'
    expect_run 0
    follow docs/guides/own-client.md 'doctor'
    expect_run 0 "Datadir methods" "ok        copy"
    block yaml docs/guides/own-client.md my-geth >out/my-client.yaml
    follow docs/guides/own-client.md '--dry-run'
    expect_run 0 out/snapshot "Nothing was started"
    follow docs/guides/own-client.md '--metadata.label'
    expect_run 0 "auto chose the datadir method" "1 ok"
    # Go would first build its pprof, for minutes.
    follow docs/reference/profiling.md 'pprof' 'go tool pprof -top' 'gzip --test'
    expect_run 0 "3 tests: 3 ok"
}

@test "comparing two builds, by hand and in CI" {
    # The cached suite and geth are stand-ins. This geth is slowed by the guide's variable too.
    local suite=$HOME/.cache/benchmarkoor/generated/tests-55-gas-10000000-seed-1
    rewind-refclient suite --out "$suite" --tests 2
    echo "runner.client.config.genesis.geth: $suite/genesis.json" >>"$suite/config.yaml"
    export BENCHMARKOOR_RUNNER_CLIENT_CONFIG_WAIT_FOR_IDLE=never
    mkdir bin out
    # shellcheck disable=SC2016 # the script expands these
    printf '#!/bin/sh\nexec rewind-refclient --fault=delay,for=${GODEBUG:+6}5ms "$@"\n' >bin/geth
    chmod +x bin/geth
    PATH=$PWD/bin:$PATH
    follow docs/guides/is-it-slower.md 'chmod'
    expect_run 0
    follow docs/guides/is-it-slower.md 'rewind-bench ab' 'sha256|mulmod|mstore' t0002 ' --profile' ''
    expect_run 1 "Suite: slower" "Gate of 2%: tripped" t0002.txt "report: out/ab/report.html"
    [[ $output != *t0001* ]]
    follow docs/guides/ci.md 'rewind-bench ab'
    expect_run 1 "the gate of 2% tripped"
    grep -F "| \`t0001.txt\` |" out/comment.md
}

@test "shards, merging and resuming" {
    small_suite
    cp out/suite/config.yaml bench.yaml
    local shard
    for shard in 1 2 3; do
        rewind-bench run --config bench.yaml --shard "$shard/3"
        mkdir "shard-$shard"
        mv "$(last_run)" "shard-$shard/RUN"
    done
    follow docs/reference/long-runs.md '--shard'
    expect_run 0 "1 ok"
    follow docs/reference/compare.md 'merge'
    expect_run 0 "3 tests: 3 ok"

    rewind-bench run --config bench.yaml
    local run_dir
    run_dir=$(last_run)
    rm "$run_dir/result.json"
    sed -i '/^{"test":"t0003/,$d' "$run_dir/rewind.jsonl"
    sed -i 's/"completed"/"cancelled"/' "$run_dir/config.json"
    follow docs/reference/long-runs.md '--resume' out/results/runs/1798190018_5371b2f9_geth "$run_dir"
    expect_run 0 "3 tests: 3 ok"
    expect_json "$run_dir/result.json" .rewind.resumed 1
}

@test "checking a config, and listing a suite" {
    follow docs/reference/config.md 'podman.yaml'
    expect_run 0 "valid: 2 instances" '"id": "geth"'
    follow docs/reference/config.md 'BENCHMARKOOR_'
    expect_run 0 '"filter": "sstore"'

    block yaml docs/reference/suites.md my-suite >suite.yaml
    rewind-refclient suite --out reference --tests 1
    local file
    for file in funding.txt {setup,testing}/{sstore,sload}/cold.txt; do
        install -D -m 644 reference/testing/t0001.txt "my-suite/$file"
    done
    follow docs/reference/suites.md 'list'
    expect_run 0 sstore/cold.txt '"hash"'
    [[ $output != *sload* ]]
}

@test "checking a host" {
    mkdir snapshot
    follow docs/reference/doctor.md 'doctor' 'sudo -E ' '' /mnt/data/nethermind snapshot
    expect_run 0 Runtimes Strategies "Datadir methods" Noise
}

@test "what the program prints about itself" {
    local without_man=()
    command -v man >/dev/null || without_man=('man -l -' mandoc)
    follow docs/reference/install.md 'completion' "${without_man[@]}"
    expect_run 0 "REWIND-BENCH(1)"
    expect_json config.schema.json '.properties | has("runner")' true
    follow docs/contributing/architecture.md 'config reference'
    expect_run 0
    cmp {.,"$REPO"}/docs/reference/config-reference.md
}

@test "the reference client fails its third test" {
    follow docs/contributing/reference-client.md '--fault=invalid'
    expect_run 1 "4 ok" "failed  t0003.txt"
}

@test "a new strategy builds against the build tree, and is checked, timed and used" {
    local page=docs/guides/writing-a-plugin.md text line
    follow docs/guides/writing-a-plugin.md 'plugins new'
    expect_run 0
    for text in datadir_commit datadir_rollback .caches; do
        block c "$page" "$text" >excerpt
        while read -r line; do grep -F -- "$line" out/my-reset/strategy.c; done <excerpt
    done
    follow docs/guides/writing-a-plugin.md 'plugins check'
    expect_run 0 "my-reset: passed"
    follow docs/guides/writing-a-plugin.md 'bench rollback' '--heap 64m' '--heap 1m --runs 1'
    expect_run 0 "my-reset " "container-recreate "
    [[ $output != *skipped* ]]
    small_suite
    block yaml "$page" plugin_dirs | sed s/sha256/t0002/ >out/my-reset.yaml
    follow docs/guides/writing-a-plugin.md 'out/my-reset.yaml'
    expect_run 0 "Strategy: my-reset" "1 test: 1 ok"
}

@test "a new strategy builds against an installation" {
    follow docs/reference/plugins.md 'plugins new'
    expect_run 0 "my-reset: passed"
}
