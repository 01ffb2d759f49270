#!/usr/bin/env bats
# live-rewind on runtimes other than Go's: the JVM, .NET, V8, and LMDB's shared mapping.

load lib/common
load lib/live

setup_file() {
    enter_scratch
    export SUITE=$PWD/suite
    rewind-refclient suite --out "$SUITE" --tests 4 --pre-run 1
}

setup() {
    enter_scratch
}

# usage: run_server INSTANCE_JSON PROGRAM [ARGUMENT...]
run_server() {
    run_live "$SUITE" "$(jq -n --argjson more "$1" \
        '{client: "server", genesis: (env.SUITE + "/genesis.json"), entrypoint: $ARGS.positional} * $more' --args -- "${@:2}")"
}

# Threads exited and came back, mappings changed, and the clock was set back after each test.
expect_hard_rewinds() {
    expect_rewound 4
    (($(counter threads_revived) >= 3 * 4))
    (($(counter mappings_restored) > 0))
    expect_json "$(last_run results)/result.json" \
        '[.tests[].rewind.samples[].counters.clock_jump_ns // empty] | length <= 1' true
}

@test "a JVM whose pools shrink and whose collector uncommits is rewound" {
    need_root
    need_program javac java
    javac -d classes "$BATS_TEST_DIRNAME/live/Server.java"
    run_server '{"strategy_options": {"untracked_memory": "8m"}, "post_test_sleep_duration": "500ms"}' \
        java -XX:+UseG1GC -Xms16m -Xmx512m -cp "$PWD/classes" Server
    expect_hard_rewinds
}

@test ".NET, with its doubly mapped code and its pool's timeouts, is rewound" {
    need_root
    command -v dotnet >/dev/null || skip_conda_tool .NET
    cp -r "$BATS_TEST_DIRNAME/live/dotnet" project
    DOTNET_CLI_HOME=$PWD DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 \
        DOTNET_GENERATE_ASPNET_CERTIFICATE=false DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=1 \
        dotnet build project --nologo --output built --source "$PWD" --disable-build-servers
    run_server '{"strategy_options": {"untracked_memory": "8m"}, "post_test_sleep_duration": "500ms",
                 "environment": {"DOTNET_ThreadPool_ThreadTimeoutMs": "100"}}' \
        dotnet "$PWD/built/Server.dll"
    expect_hard_rewinds
}

@test "EthereumJS is rewound" {
    need_root
    need_program geth
    need_program ethereumjs
    rewind-bench generate --out suite --tests 3 --gas 2M
    run_live suite '{"client": "ethereumjs", "genesis": "suite/genesis.json"}'
    expect_rewound 3
    (($(counter files_restored) > 0))
}

@test "LMDB is rewound when it writes with pwrite" {
    build_lmdb_server
    run_server '{}' "$PWD/lmdb-server"
    expect_rewound 4
    (($(counter file_restored_bytes) > 0))
}

@test "LMDB is rewound when it writes through its mapping, and only those pages are read" {
    build_lmdb_server
    run_server '{"environment": {"WRITEMAP": "1"}}' "$PWD/lmdb-server"
    expect_rewound 4
    (($(counter file_restored_bytes) > 0))
    # Three rewinds together read less than the 10 MB of records.
    (($(counter file_compared_bytes) < 10000000))
}

@test "LMDB is rewound when it grows in every test" {
    build_lmdb_server
    run_server '{"environment": {"WRITEMAP": "1", "MAP_BYTES": "107374182400", "GROW": "file"}}' "$PWD/lmdb-server"
    expect_rewound 4
    (($(counter file_compared_bytes) < 10000000))
    run_server '{"environment": {"WRITEMAP": "1", "GROW": "map"}}' "$PWD/lmdb-server"
    expect_rewound 4
}

@test "a shell that only waits for the client is looked through" {
    build_lmdb_server
    # shellcheck disable=SC2016 # the inner shell expands it
    echo '"$@"; exit' >wrapper.sh
    run_server '{}' sh "$PWD/wrapper.sh" "$PWD/lmdb-server"
    expect_rewound 4
}

@test "what cannot be put back is named, counted, and leads to advice" {
    build_lmdb_server
    run_server '{"environment": {"LEAVE_CHILD": "1"}}' "$PWD/lmdb-server"
    expect_run 0 "full reset" "the client has a child process" "container-recreate"
    expect_all_ok "$(last_run results)" 4
    expect_json "$(last_run results)/result.json" .rewind.full_resets 3
}
