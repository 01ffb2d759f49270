#!/usr/bin/env bats
# What containers and limits need of the guest's kernel: soft-dirty tracking, cgroup v2 and ZFS.
# Podman is slow here, so each run checks several things.

load ../e2e/lib/common
load ../e2e/lib/containers

setup_file() {
    enter_scratch
    need_program criu
    start_podman
    import_fake_nethermind
    daemon_api POST 'images/nethermind:test/tag?repo=refclient&tag=test'
    export SUITE=$BATS_FILE_TMPDIR/suite
    rewind-refclient suite --out "$SUITE" --tests 2 --setup --pre-run 2
}

teardown_file() {
    stop_daemon
}

setup() {
    enter_scratch
}

teardown() {
    [[ -z ${POOL-} ]] || inside zpool destroy -f "$POOL"
}

LIMITS='resource_limits: {cpuset: [1], memory: 200m, swap_disabled: true,
        device_path: /dev/vda, device_write_bps: 500m, device_read_iops: 9000}'

expect_limits() {
    expect_json "$RUN_DIR/config.json" \
        '.rewind.limits | [.cpus, .memory_bytes, .swap_disabled, (.throttles | add | .write_bps, .read_iops)]' \
        '["1",209715200,true,524288000,9000]'
}

@test "cgroup v2: a process gets its limits, in a group that is removed afterwards" {
    DAEMON_RUNTIME=process container_config reference container-recreate "$LIMITS" \
        'executable: rewind-refclient'
    run_in_container "$SUITE"
    expect_clean_run 2
    expect_limits
    run ! compgen -G '/sys/fs/cgroup/rewind-bench-*'
}

@test "pre-dump in mixed modes, through an archive, under cgroup v2 limits" {
    container_config reference container-checkpoint-restore "$LIMITS" \
        'extra_args: [--heap=16m, --dirty=2m]' \
        "strategy_options: {pre_dump_mode: 'splice,read', pre_dump_rounds: 2}"
    run_in_container "$SUITE"
    expect_clean_run 2
    expect_limits
    # The first round copied the heap's 4096 pages; the second and the dump built on it.
    expect_json "$RUN_DIR/result.json" '.rewind.counters | [.criu_pre_dump_pages_written >= 4096,
        .criu_pre_dump_pages_skipped_parent >= 4096, .criu_pages_skipped_parent >= 4096,
        .criu_pages_written < 1000]' '[true,true,true,true]'
}

# The shape of Nethermind's CI: an archive of tests, a snapshot on ZFS, and one rollback file.
write_ci_configs() {
    POOL=containers-$$
    truncate -s 256M pool.img
    inside zpool create -m "$PWD/pool" "$POOL" "$PWD/pool.img"
    inside rewind-refclient init --datadir="$PWD/pool/mainnet" --data=1m --data-dirty=64k
    tar -C "$SUITE/.." -czf tests.tar.gz suite/{pre-run.txt,setup,testing}
    mkdir out
    cat >base.yaml <<END
runner:
  container_runtime: podman
  cleanup_on_start: true
  directories: {tmp_cachedir: $PWD}
  benchmark:
    results_dir: out/results
    tests:
      source:
        archive:
          file: $PWD/tests.tar.gz
          pre_run_steps: [suite/pre-run.txt]
          steps: {setup: [suite/setup/*.txt], test: [suite/testing/*.txt]}
  client:
    config: {drop_memory_caches: steps}
    datadirs:
      nethermind: {source_dir: $PWD/pool, method: zfs}
  instances:
    - id: nethermind
      client: nethermind
      image: nethermind:test
      pull_policy: never
      extra_args: [--Init.BaseDbPath=/data/mainnet, --heap=16m, --dirty=1m, --data=1m,
                   --data-dirty=64k, --log-calls]
END
    cat >in-place.yaml <<END
runner:
  client:
    config:
      rollback_strategy: container-checkpoint-restore
      checkpoint_restore_strategy_options: {restart_container: true, restore_in_place: true}
      strategy_options: {pre_dump_mode: read}
      resource_limits: {cpuset: [1], memory: 200m}
END
}

# bats test_tags=long
@test "Nethermind's flow on ZFS: a restart, a pre-dump and restores in place; then debug_resetHead" {
    write_ci_configs
    run inside rewind-bench run --config base.yaml --config in-place.yaml
    RUN_DIR=$(last_run)
    expect_clean_run 2
    expect_json "$RUN_DIR/result.json" '.rewind | [.strategy, .counters.criu_pages_skipped_parent >= 4096]' \
        '["container-checkpoint-restore-in-place",true]'
    expect_lines "$RUN_DIR/container.log" 'starting at block 0 ' 2
    expect_json "$RUN_DIR/config.json" '.rewind.limits | [.cpus, .memory_bytes]' '["1",209715200]'

    run inside rewind-bench run --config base.yaml
    RUN_DIR=$(last_run)
    expect_clean_run 2
    grep -q 'call debug_resetHead' "$RUN_DIR/container.log"
    [[ $(inside zfs list -H -t all -r -o name "$POOL") == "$POOL" ]]
}
