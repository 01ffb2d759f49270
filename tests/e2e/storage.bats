#!/usr/bin/env bats
# system.storage, and storage_probe with the real fio.
# shellcheck disable=SC2154 # bench sets $dir

load lib/common
load lib/reference

setup() {
    enter_scratch
    [[ -b $(findmnt -no SOURCE --nofsroot -T .) ]] || skip "the scratch directory is on no block device"
    reference_suite --tests 1
    echo 'runner: {storage_probe: {enabled: true, file_size: 64MB, duration: 100ms, io_depth: 4}}' >extra.yaml
}

@test "the probe measures the datadir's disk once for all instances" {
    need_program fio
    cat >instances.yaml <<YAML
runner: {instances: [{id: a, client: reference}, {id: b, client: reference}]}
YAML
    bench -- --config instances.yaml
    expect_run 0
    (($(grep -c 'at random it makes' <<<"$output") == 1))
    expect_json "$dir/config.json" '.system.storage | [.filesystem, .size_bytes]' \
        "[\"$(findmnt -no FSTYPE -T .)\",$(lsblk -bdno SIZE "$(jq -r .system.storage.device "$dir/config.json")")]"
    # Each workload's bytes and operations give its block size, here in KiB.
    expect_json "$dir/config.json" '.system.storage.probe | [.sequential_read, .random_read,
        .sequential_write, .random_write | .bytes_per_second / .iops / 1024 | round]' '[1024,4,1024,4]'
    expect_no_leftovers
}

@test "a probe that fails is on record, and the run goes on" {
    sed -i 's/64MB/900TB/' extra.yaml
    bench
    expect_run 0 "storage_probe: the test file needs" "1 ok"
    expect_json "$dir/config.json" '.system.storage.probe | [has("error"), has("random_read")]' '[true,false]'
}
