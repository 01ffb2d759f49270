#!/usr/bin/env bats
# The checkpoint strategies on Podman 5, from tools/setup/podman5.sh.

load lib/common
load lib/containers
load lib/container_cases

setup_file() {
    [[ -x $REWIND_TOOLS/podman5/bin/podman ]] || skip_conda_tool "Podman 5"
    enter_scratch
    need_program criu
    # A host's default that our containers must override.
    start_podman "$REWIND_TOOLS/podman5" $'[containers]\nno_hosts = true'
    prepare_suites
}

@test "podman 5: restores in place again and again" {
    [[ $(daemon_api GET version | jq -r .Version) == 5.* ]]
    container_config reference container-checkpoint-restore-in-place \
        'extra_args: [--heap=16m, --dirty=1m, --data=4m, --data-dirty=256k, --habit=write:/tmp/file]'
    run_in_container "$REFERENCE"
    expect_clean_run 3
    (($(grep '^#CONTAINER:START' "$LOG" | sort -u | wc -l) == 1))
}

@test "podman 5: restores from an archive, with its limits" {
    limits_hold container-checkpoint-restore
}

@test "podman 5: a network may be given by its id" {
    a_network_is_found_by_its_id
}
