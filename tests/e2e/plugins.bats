#!/usr/bin/env bats
# `plugins list`, `plugins new` and `plugins check`.

load lib/common
load lib/plugins

setup() {
    enter_scratch
    built_in=$REWIND_BUILD/lib/rewind-bench/plugins
}

passes() {
    run rewind-bench plugins check "$@"
    expect_run 0 "passed"
    expect_no_leftovers
}

# usage: fails_for REASON [CC_FLAG...]
fails_for() {
    build_flawed "${@:2}"
    run rewind-bench plugins check plugins/flawed.so
    expect_run 1 "flawed: FAILED" "$1"
    expect_no_leftovers
}

@test "the list has the built-in strategies, the best first, and says why a file does not load" {
    mkdir plugins
    echo text >plugins/broken.so
    build_flawed
    echo "runner: {plugin_dirs: [plugins]}" >config.yaml
    rewind-bench plugins list --config config.yaml --json >list.json
    expect_json list.json '[.plugins[].name] | join(" ")' "live-rewind \
container-checkpoint-restore-in-place container-checkpoint-restore container-recreate \
rpc-debug-setHead command flawed none"
    REWIND_PLUGIN_PATH=plugins run rewind-bench plugins list
    expect_run 0 "broken.so: not a plugin" "option stop_timeout: duration (default 5m)"
}

@test "a new plugin builds against an installation, passes the check and runs a suite" {
    cmake --install "$REWIND_BUILD" --prefix "$PWD/the prefix" >/dev/null
    PATH="$PWD/the prefix/bin:$PWD/the prefix/lib/rewind-bench:$PATH"
    rewind-bench plugins new my-reset "my project"
    cmake -S "my project" -B "my project/build" -DCMAKE_PREFIX_PATH="$PWD/the prefix" \
        -DCMAKE_C_FLAGS=-Werror >/dev/null
    cmake --build "my project/build" >/dev/null
    passes "my project/build/my-reset.so"

    rewind-refclient suite --out suite --tests 2 --pre-run 1 -- --save-on-exit
    echo "runner: {plugin_dirs: [my project/build], client: {config:
        {rollback_strategy: my-reset, strategy_options: {grace: 30s}}}}" >mine.yaml
    rewind-bench run --config suite/config.yaml --config mine.yaml
    expect_all_ok "$(last_run suite/results)" 2
    expect_json "$(last_run suite/results)/result.json" .rewind.strategy my-reset
}

@test "a new plugin needs a plain name, and replaces no file" {
    run rewind-bench plugins new 'a"b' project
    expect_run 2 "letters, digits"
    mkdir project
    echo mine >project/strategy.c
    run rewind-bench plugins new fine project
    expect_run 2 "exists already"
    [[ $(cat project/*) == mine ]]
}

@test "the simple strategies pass the check" {
    passes "$built_in/none.so"
    passes "$built_in/rpc-debug-setHead.so"
    passes "$built_in/container-recreate.so" --option stop_timeout=1m
}

@test "live-rewind passes the check" {
    need_root
    passes "$built_in/live-rewind.so"
}

@test "both checkpoint strategies pass the check, on a private Podman" {
    need_root
    need_program podman criu
    passes "$built_in/container-checkpoint-restore.so" --rounds 2
    passes "$built_in/container-checkpoint-restore-in-place.so" --rounds 2
}

@test "the check fails a plugin that does nothing, or gives up" {
    fails_for "round 1: flawed: the reset left the head at block 3"
    fails_for "round 2: flawed: too much has changed" "-DDOES=(SET_HEAD|GIVE_UP_LATER)"
}

@test "the check fails a plugin that does less than its descriptor promises" {
    fails_for "still knows the test's blocks" -DDOES=KEEP_BLOCKS
    fails_for "data directory is not as it was" -DDOES=SET_HEAD -DFLAGS=RW_STRATEGY_RESETS_DISK
    fails_for "not a new process" -DDOES=SET_HEAD -DCACHES=RW_CACHES_COLD
    fails_for "memory is not as it was" -DDOES=SET_HEAD -DCACHES=RW_CACHES_AS_CAPTURED
    fails_for "memory is not as it was" "-DDOES=(RESTART|ROLL_BACK_DISK)" \
        -DFLAGS=RW_STRATEGY_RESETS_DISK -DCACHES=RW_CACHES_AS_CAPTURED
    build_flawed -DDOES=KEEP_BLOCKS -DFLAGS=0
    passes plugins/flawed.so
}

@test "the check refuses what it cannot load or set" {
    run rewind-bench plugins check missing.so
    expect_run 2 "missing.so: No such file"
    run rewind-bench plugins check "$built_in/container-recreate.so" --option stop_timout=1s
    expect_run 2 "did you mean 'stop_timeout'"
}
