# shellcheck shell=bash disable=SC2034,SC2317 # tools/soak/faults reads and calls these
# What tools/soak/faults sweeps. A scenario works in a directory of its own, fills home/source, and
# sets COMMAND. It may also redefine before_case, more_state, check_work and after_sweep.

# shellcheck source=tools/soak/fault-volumes.sh
source "$REPO/tools/soak/fault-volumes.sh"

HOST_SCENARIOS='process overlayfs live btrfs reflink fuse schelk pool pool-xfs grow grow-xfs cleanup
    in-place archive recreate docker'
# These need ZFS, dm-thin or the soft-dirty bit, which only the test guest's kernel is sure to have.
GUEST_SCENARIOS='zfs devmapper pool-zfs pool-thin grow-zfs grow-thin pre-dump'

# The points that each one sweeps. The slice takes a point in the first scenario that has it.
declare -A POINTS=(
    [process]='undo-open undo-record undo-recorded undo-step undo-stepped directory-made
        file-write file-replace file-copy control-write cpu-set cgroup-make cgroup-made
        datadir-commit datadir-rollback client-started client-stop
        journal-append journal-sync sample-saved'
    [overlayfs]='mount mounted unmount unmounted undo-recorded undo-step'
    [live]='mount mounted file-copy datadir-commit client-stop sample-saved'
    [btrfs]='snapshot snapshot-made undo-recorded undo-step'
    [reflink]='file-copy datadir-commit datadir-rollback directory-made undo-step'
    [fuse]='program-run program-ran'
    [schelk]='program-run program-ran undo-recorded'
    [pool]='program-run program-ran pool-formatted loop-attach loop-attached mount mounted
        file-replace file-copy'
    [pool-xfs]='program-run program-ran pool-formatted loop-attached mounted'
    [grow]='program-run program-ran'
    [grow-xfs]='program-run program-ran'
    [cleanup]='undo-step undo-stepped control-write'
    [in-place]='network-create container-create container-start container-remove daemon-acted
        checkpoint restore container-root'
    [archive]='checkpoint restore container-remove undo-step'
    [recreate]='container-start container-remove client-started client-stop'
    [docker]='network-create container-create container-start container-remove daemon-acted'
    [zfs]='program-run program-ran mounted unmounted'
    [devmapper]='program-run program-ran mounted unmounted'
    [pool-zfs]='program-run program-ran pool-formatted'
    [pool-thin]='program-run program-ran pool-formatted loop-attached mounted'
    [grow-zfs]='program-run program-ran'
    [grow-thin]='program-run program-ran'
    [pre-dump]='pre-dump'
)

TESTS=2
DATA=(--data=256k --data-dirty=16k --data-file-size=256k)
ENTER=()

before_case() {
    rm -rf out
}

# Prints whatever else must be the same afterwards.
more_state() {
    :
}

after_sweep() {
    :
}

# usage: check_work ACTION   Prints what is wrong with the command's own product.
check_work() {
    expect_tests_intact "$(grep -cx sample-saved visits)"
    # shellcheck disable=SC2154 # set by `play`
    ((status != 0)) || expect_all_ok out/results/runs/* $TESTS
}

# usage: expect_tests_intact COUNT   At least that many have their sample, files and row.
expect_tests_intact() {
    (($1 > 0)) || return 0
    local dir rows
    dir=$(echo out/results/runs/*)
    jq -rn --slurpfile lines "$dir/rewind.jsonl" --argjson count "$1" '
        [inputs] as $files | [$lines[] | select(.test)]
        | (select(length < $count) | "\(length) of \($count) samples are left"),
          (group_by(.test)[] | select(length > 1) | "\(.[0].test) was measured twice"),
          (.[] | select(.verdict != "ok") | "\(.test): \(.reason)"),
          (.[] | select(.steps.test.aggregated | IN($files[]) | not) | "\(.test) has lost its files")
        ' "$dir"/*/test.result-aggregated.json
    rows=$(rewind-bench summary "$dir" --format csv | grep -cw ok)
    ((rows >= $1)) || echo "the summary shows $rows of $1 tests"
}

# usage: reference_run METHOD STRATEGY
reference_run() {
    rewind-refclient suite --out suite --tests $TESTS --pre-run 1 -- "${DATA[@]}" >/dev/null
    quietly rewind-refclient init --datadir home/source --override.genesis suite/genesis.json \
        "${DATA[@]}"
    datadir_config reference "$1" "$PWD/home/source"
    cat >runtime.yaml <<END
runner:
  benchmark: {results_dir: out/results}
  client: {config: {rollback_strategy: $2}}
END
    COMMAND=(rewind-bench run --config suite/config.yaml --config datadir.yaml --config runtime.yaml)
}

# A cgroup, CPU settings in a made-up sysfs, and a wrapper, whose client does not die with the run.
add_host_controls() {
    printf '#!/bin/sh\ntrap '\''kill $!; wait'\'' TERM\nrewind-refclient "$@" &\nwait\n' >wrapper
    chmod +x wrapper
    sed -i "s|executable: .*|executable: $PWD/wrapper|" suite/config.yaml
    local policy=sysfs/cpu0/cpufreq
    mkdir -p $policy sysfs/cpufreq
    echo 0 >sysfs/online
    echo 1 >sysfs/cpufreq/boost
    echo powersave >$policy/scaling_governor
    echo 'runner: {cpu_sysfs_path: sysfs, client.config.resource_limits:
        {memory: 500m, cpu_freq_governor: performance, cpu_turboboost: false}}' >limits.yaml
    COMMAND+=(--config limits.yaml)
    our_cgroups >earlier-cgroups
    more_state() {
        awk 1 sysfs/cpu0/cpufreq/scaling_governor sysfs/cpufreq/boost
        our_cgroups | grep -vxFf earlier-cgroups || true
    }
}

our_cgroups() {
    local top=/sys/fs/cgroup
    [[ ! -e $top/memory/tasks ]] || top+=/memory
    find $top -type d -name 'rewind-bench-*' 2>/dev/null || true
}

# Whatever was cut short is also resumed.
scenario_process() {
    reference_run copy container-recreate
    add_host_controls
    check_work() {
        local dir
        dir=$(echo out/results/runs/*)
        expect_tests_intact "$(grep -cx sample-saved visits)"
        [[ -d $dir ]] || return 0
        if ((status != 0)); then
            expect_host_as_before
            "${COMMAND[@]}" --resume "$dir" >>said 2>&1 || echo "it cannot be resumed"
        fi
        expect_json "$dir/result.json" '[.tests[].rewind | .verdict, (.samples | length)]' \
            '["ok",1,"ok",1]'
    }
}

scenario_overlayfs() {
    reference_run overlayfs container-recreate
}

scenario_live() {
    reference_run overlayfs live-rewind
}

scenario_fuse() {
    need_program fuse-overlayfs
    reference_run fuse-overlayfs container-recreate
}

scenario_cleanup() {
    reference_run overlayfs container-recreate
    add_host_controls
    KILLED_RUN=("${COMMAND[@]}")
    COMMAND=(rewind-bench cleanup --force)
    before_case() {
        rm -rf out
        { REWIND_FAULT=sample-saved:1:kill "${KILLED_RUN[@]}"; } >/dev/null 2>&1 || true
    }
    check_work() {
        [[ $1 != fail || $(grep -cx undo-step visits) == $(grep -cx undo-step clean-visits) ]] ||
            echo "one failed step has stopped others"
    }
}

# usage: container_run podman|docker STRATEGY [INSTANCE_KEY...]
container_run() {
    reference_run overlayfs "$2"
    "start_$1"
    import_refclient
    container_config reference "${@:2}" "extra_args: [$(IFS=, && echo "${DATA[*]}")]"
    ENTER=(inside)
}

scenario_in_place() {
    need_program criu
    container_run podman container-checkpoint-restore-in-place
}

scenario_archive() {
    need_program criu
    container_run podman container-checkpoint-restore \
        'checkpoint_restore_strategy_options: {tmpfs_threshold: 1g}'
}

scenario_recreate() {
    container_run podman container-recreate
}

scenario_docker() {
    container_run docker container-recreate
}

scenario_pre_dump() {
    need_program criu
    container_run podman container-checkpoint-restore-in-place \
        'strategy_options: {pre_dump_mode: read, pre_dump_rounds: 2}'
}
