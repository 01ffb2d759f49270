#!/usr/bin/env bats
# The GitHub action with a Podman service of its own.

load lib/common
load lib/action
load lib/containers
load lib/reference

setup_file() {
    need_python_modules yaml
    need_program criu
    enter_scratch
    start_podman
    import_refclient
}

teardown_file() {
    stop_daemon
}

# Podman's settings, with a default runtime that says it is a crun without CRIU.
prefer_crun() {
    printf '#!/bin/sh\necho "crun version 1.8.1"\n' >crun
    chmod +x crun
    sed "s|^runtime = .*|runtime = '$PWD/crun'|" "$DAEMON_DIR/containers.conf" >containers.conf
}

@test "the action starts Podman with runc for a checkpoint run, and ends it" {
    enter_scratch
    reference_suite --tests 2
    container_config reference container-checkpoint-restore-in-place
    prefer_crun
    run inside env -u CONTAINER_HOST CONTAINERS_CONF="$PWD/containers.conf" \
        CONTAINERS_STORAGE_CONF="$DAEMON_DIR/storage.conf" \
        "${COMPOSITE[@]}" run-config-files=$'suite/config.yaml\nruntime.yaml' 3>&-
    expect_run 0
    expect_outputs status=passed tests-ok=2
    expect_summary container-checkpoint-restore-in-place
    expect_no_containers
    wait_until test ! -e "/proc/$(cat job/temp/*/podman.pid)/exe"
}
