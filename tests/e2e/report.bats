#!/usr/bin/env bats
# `report`: the command, and its page in Chromium and Firefox.

load lib/common

setup() {
    need_program node
    enter_scratch
}

make_runs() {
    node "$BATS_TEST_DIRNAME/report/runs.js" results "$1"
}

# usage: expect_block ID FILTER EXPECTED   Looks into the data of report.html.
expect_block() {
    sed -n "s|^<script type=\"application/json\" id=\"$1\">\(.*\)</script>$|\1|p" report.html >block.json
    expect_json block.json "$2" "$3"
}

# usage: test_page chrome|firefox PROGRAM   PAGE_TESTS=NAME takes only report/NAME.test.js.
test_page() {
    export NODE_PATH=$REWIND_TOOLS/page-test/node_modules
    [[ -d $NODE_PATH/puppeteer-core ]] || skip_unless_ci "run tools/setup/page-tools.sh test"
    # Chromium's socket lies in TMPDIR, and a socket's path must be short.
    HOME=$PWD TMPDIR=$BATS_RUN_TMPDIR node "$BATS_TEST_DIRNAME/report/all.js" "$@"
}

@test "the page works in Chromium" {
    program=$(command -v chromium || command -v google-chrome) || skip_unless_ci "Chromium is not installed"
    test_page chrome "$program"
}

@test "the page works in Firefox" {
    program=$(command -v firefox-esr || command -v firefox) || skip_unless_ci "Firefox is not installed"
    test_page firefox "$program"
}

@test "the newest runs are shown, each paired first with the one before it" {
    make_runs 12
    run rewind-bench report results --runs 10 --out report.html
    expect_run 0 "10 runs" "older runs left out: 2"
    expect_block index-0 '[.runs[].config.timestamp]' '[3,4,5,6,7,8,9,10,11,12]'
    expect_block index-0 '[(.pairs | length), (.pairs[:9] | map(.b - .a) | unique)]' '[24,[1]]'
}

@test "a base is A in every pair, however old it is" {
    make_runs 5
    rewind-bench report results/runs --runs 2 --base 1_0000abcd_geth --out report.html
    expect_block index-0 '[.runs[].config.timestamp] + [.pairs[] | [.a, .b]]' '[1,4,5,[0,2],[0,1]]'
    run rewind-bench report results --base nothing --out report.html
    expect_run 2 "the base 'nothing' is not one of the runs"
}

@test "a damaged run or block log is named, and hides nothing else" {
    make_runs 3
    truncate -s 100 results/runs/3_*/result.json
    echo '{' >results/runs/2_0000abcd_geth/config.json
    echo '{"a.txt":' >results/runs/1_0000abcd_geth/result.block-logs.json
    run rewind-bench report results --out report.html
    expect_run 0 "1 run" 3_0000abcd_geth/result.json 2_0000abcd_geth/config.json block-logs.json
    expect_block index-0 '[.runs[].id, (.damaged | length)]' '["1_0000abcd_geth",2]'
    expect_block table-0 '[.tests[].verdict]' '["ok"]'
}

@test "the page has the names of the client's environment, and none of its values" {
    rewind-refclient suite --out suite --tests 1
    echo 'runner: {instances: [{id: a, client: reference, genesis: suite/genesis.json,
        environment: {LICENCE: hush-hush}, metadata: {labels: {environment: staging}}}]}' >mine.yaml
    rewind-bench run --config suite/config.yaml --config mine.yaml
    grep -q hush-hush suite/results/runs/*/config.json
    rewind-bench report suite/results --out report.html
    run ! grep -q hush-hush report.html
    expect_block index-0 '.runs[0].config | [.instance.environment.LICENCE, .metadata.labels.environment]' \
        '["[not shown]","staging"]'
}

@test "nor does the page quote those values where two runs differ in them" {
    make_runs 2
    local config
    for config in results/runs/*/config.json; do
        jq '.rewind.settings.environment.LICENCE = "hush-\(.timestamp)"' "$config" >changed.json
        mv changed.json "$config"
    done
    rewind-bench report results --out report.html
    run ! grep -q hush- report.html
    expect_block pair-0 '.warnings[]' "the setting 'environment' differs"
    expect_block history-0 '.series[].differences[]' "the setting 'environment' differs"
}

@test "a wait for rest within a full reset counts once" {
    make_runs 1
    jq '.tests[].rewind.samples |= [{reset_ns: 900, phases_ns: {boot: 300, idle_wait: 700, test: 50}},
        {reset_ns: 20, phases_ns: {memory: 20, idle_wait: 5, warm_up: 80}}]' results/runs/*/result.json >changed.json
    mv changed.json results/runs/*/result.json
    rewind-bench report results --out report.html
    expect_block details-0 .reset_ns 320
}

@test "without a run, the earlier report stays" {
    mkdir empty
    echo earlier >report.html
    run rewind-bench report empty --out report.html
    expect_run 2 "empty holds no run"
    run rewind-bench report missing --out report.html
    expect_run 2 missing "No such file"
    [[ $(<report.html) == earlier ]]
}

@test "the output's directory is made, and only a regular file is replaced" {
    make_runs 1
    rewind-bench report results --out new/report.html
    [[ -s new/report.html ]]
    mkfifo pipe
    run rewind-bench report results --out pipe
    expect_run 3 "not a regular file"
    [[ -p pipe ]]
}

@test "of interleaved runs, the config's first instance is A" {
    make_runs 2
    local config
    for config in results/runs/*/config.json; do
        jq '.timestamp = 1 | .rewind.interleaved = ["2_0000abcd_geth", "1_0000abcd_geth"]' \
            "$config" >changed.json
        mv changed.json "$config"
    done
    rewind-bench report results --out report.html
    expect_block index-0 '.runs[.pairs[0].a].id' 2_0000abcd_geth
}
