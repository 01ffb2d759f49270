#!/usr/bin/env bats
# The pools of earlier releases that tests/compat cannot open on every host.

load ../e2e/lib/common
load ../e2e/lib/datadir

@test "earlier XFS, ZFS and thin pools come online, and nothing is copied again" {
    local archive kind source_dir
    enter_scratch
    for archive in "$REPO"/tests/compat/releases/*/pools.tar.xz; do
        mkdir /run/frozen
        tar --extract --directory /run/frozen --file "$archive"
        for kind in xfs zfs thin; do
            source_dir=$(rewind-bench pool prepare /run/frozen/snapshot --pool frozen$kind \
                --size 320m 2>log)
            [[ $(<"$source_dir/chain") == block ]]
            run ! grep -E 'creating|seed|changed' log
            take_pool_offline $kind /run/frozen/frozen$kind.img frozen$kind
        done
        rm -r /run/frozen
    done
}
