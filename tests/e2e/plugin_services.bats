#!/usr/bin/env bats
# What the host offers to a strategy that works through a program of the user's.

load lib/common
load lib/reference

setup() {
    enter_scratch
    # shellcheck disable=SC2034 # for kill_started
    started=()
    dir='' # set by `bench`
    mkdir plugins
    cc -shared -fPIC -I"$REPO/plugins/include" -o plugins/outside.so \
        "$REPO/tests/e2e/fixtures/outside_plugin.c"
    export REWIND_PLUGIN_PATH=$PWD/plugins
    # It resets the client through the RPC port, and notes what the Engine port says without a token.
    cat >program <<SCRIPT
#!/bin/bash
cd "$PWD" || exit
[[ \$1 != undo ]] || { echo "\$2 in \$OLDPWD" >>undone; [[ ! -e refuse ]]; exit; }
[[ ! -e hang-in-\$1 ]] || { echo \$\$ >hanging; exec sleep 600; }
post() {
    curl -sS --noproxy '*' -H 'Content-Type: application/json' -o /dev/null -w '%{http_code}' "\$1" \\
        -d '{"jsonrpc":"2.0","id":1,"method":"debug_setHead","params":["0x0"]}'
}
[[ \$1 != rollback ]] || echo "\$(post "\$3") \$(post "\$4") \$(<"\$5")" >>seen
printf '%s %s' "\$1" "\$2"
SCRIPT
    chmod +x program
    keys="rollback_strategy: outside, strategy_options: {program: '$PWD/program'"
    reference_suite --tests 2
}

teardown() {
    kill_started
}

expect_facts() {
    expect_run 0 "<capture none>" "<rollback t0001.txt>" "<after_test t0001.txt>" "<rollback t0002.txt>"
    expect_all_ok "$dir" 2
    expect_json "$dir/result.json" .rewind.full_resets 0
    [[ $(sort -u seen) == "200 401 $(<jwt)" && $(<undone) == "two words in /" ]]
    expect_no_leftovers
}

@test "a plugin gets its program's output, the client's URLs and secret, and the test's name" {
    printf '%064d' 7 >jwt
    bench "$keys}, jwt: '$(<jwt)'"
    expect_facts
}

@test "it gets them for an external client too, whose last rollback has no test" {
    start_external_client
    bench "$keys}, jwt: '$(<jwt)'"
    expect_facts
    expect_run 0 "<rollback none>"
}

@test "a program that hangs is ended at the plugin's timeout, and the change is undone" {
    touch hang-in-capture
    bench "$keys, timeout: 1s}"
    expect_run 3 "outside: capturing" "not finished after 1"
    run ! kill -0 "$(<hanging)"
    [[ -s undone ]]
    expect_no_leftovers
}

@test "an undo command that fails stays in the journal, until cleanup gets it to pass" {
    touch refuse
    bench "$keys}"
    expect_run 3 "undo two words: exit status 1"
    rm refuse undone
    rewind-bench cleanup --force
    [[ $(<undone) == "two words in /" ]]
    expect_no_leftovers
}

@test "a required option is listed as such, and is missed before anything starts" {
    bench "rollback_strategy: outside"
    expect_run 2 "outside needs a value for its option 'program'"
    bench "rollback_strategy: outside, strategy_options: {program: ''}"
    expect_run 2 "outside needs a value for its option 'program'"
    [[ ! -e suite/results ]]
    run rewind-bench plugins list
    expect_run 0 "option program: text (required)"
    rewind-bench plugins list --json >list.json
    expect_json list.json '[.plugins[].options[] | select(.required) | .key]' '["rollback","program"]'
}

@test "plugins check without a required option names it, and tries nothing" {
    run rewind-bench plugins check "$(rewind-bench plugins list --json | jq -r '.plugins[] | select(.name == "outside").path')"
    expect_run 3 "outside needs a value for its option 'program'"
    [[ $output != *FAILED* && $output != *passed* ]]
}
