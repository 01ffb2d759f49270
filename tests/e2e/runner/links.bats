#!/usr/bin/env bats
# Links that a client, or the owner of the results, has planted lead a run nowhere.
# shellcheck disable=SC2154 # `bench` sets $dir

load ../lib/common
load ../lib/datadir
load ../lib/reference

setup() {
    enter_scratch
    mkdir -p outside/folder
    echo precious | tee outside/file >outside/folder/file
    before=$(fingerprint outside)
}

expect_outside_untouched() {
    [[ $(fingerprint outside) == "$before" ]]
    expect_no_leftovers
}

# usage: after_client SCRIPT   The script runs in the datadir each time the client has ended.
after_client() {
    cat >wrapper <<END
#!/bin/bash
for flag; do [[ \$flag != --datadir=* ]] || data=\${flag#*=}; done
trap 'kill \$!; wait' TERM
rewind-refclient "\$@" &
wait
cd "\$data" && outside=$PWD/outside && $1 && echo planted >>$PWD/planted
END
    chmod +x wrapper
    sed -i "s|executable: .*|executable: $PWD/wrapper|" suite/config.yaml
}

# shellcheck disable=SC2016 # the wrapper expands these
@test "links in a datadir are committed, rolled back and removed as links" {
    reference_suite --pre-run 1
    after_client 'ln -sfn "$outside/folder" folder && ln -sf "$outside/file" "file-$$"'
    bench 'rollback_strategy: container-recreate'
    expect_run 0
    [[ -s planted ]]
    expect_outside_untouched
}

# shellcheck disable=SC2016
@test "a datadir that has itself become a link is not committed" {
    reference_suite --pre-run 1
    after_client 'mv "$data" "$data.old" && ln -s "$outside" "$data"'
    bench 'rollback_strategy: container-recreate'
    expect_run 3 "has turned its datadir" "into a link"
    expect_outside_untouched
}

@test "a profile directory that has become a link is neither read nor emptied" {
    reference_suite --tests 1
    cat >wrap <<END
#!/bin/sh
rmdir "\$1" && ln -s "$PWD/outside" "\$1" && shift && "\$@"
END
    chmod +x wrap
    bench "profiler: {wrapper: [$PWD/wrap, '{profiles}']}"
    expect_run 3 "the profiles' directory"
    [[ ! -e $dir/profiles ]]
    expect_outside_untouched
}

@test "a resumed run writes through no link in its directory" {
    reference_suite
    REWIND_FAULT=sample-saved:1:term bench
    expect_run 143
    mv "$dir" interrupted
    local name target
    for name in rewind.jsonl benchmarkoor.log container.log t0001.txt t0002.txt; do
        rm -rf copy
        mkdir copy
        cp -r interrupted "copy/${dir##*/}"
        [[ $name == *.txt ]] && target=folder || target='file'
        rm -rf "copy/${dir##*/}/$name"
        ln -s "$PWD/outside/$target" "copy/${dir##*/}/$name"
        run rewind-bench run --config suite/config.yaml --resume "copy/${dir##*/}"
        [[ $status == [23] && $output == *"$name"* ]]
        expect_outside_untouched
    done
}
