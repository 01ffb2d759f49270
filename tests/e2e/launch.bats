#!/usr/bin/env bats
# What a client really gets at its start.

load lib/common

@test "a client gets its genesis without a byte order mark, and none of the dropped arguments" {
    enter_scratch
    rewind-refclient suite --out suite --tests 1
    { cat suite/genesis.json && printf '%200000s\n' ''; } >long.json
    { printf '\xef\xbb\xbf' && cat long.json; } >marked.json
    cat >client <<END
#!/bin/bash
printf '%s\n' "\$@" >$PWD/arguments
cp "\${*: -1}" $PWD/got.json
exec rewind-refclient "\$@"
END
    chmod +x client
    echo "runner: {instances: [{id: it, client: reference, executable: ./client, genesis: marked.json,
        drop_args: [--override.genesis, --http.addr], extra_args: [--override.genesis, '{genesis}']}]}" >instance.yaml
    run rewind-bench run --config suite/config.yaml --config instance.yaml
    expect_run 0
    cmp long.json got.json
    [[ $(cut -d = -f 1 arguments | head -n -1 | xargs) == \
        '--datadir --http.port --authrpc.jwtsecret --authrpc.addr --authrpc.port --override.genesis' ]]
}
