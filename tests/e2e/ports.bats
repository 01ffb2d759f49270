#!/usr/bin/env bats
# What a run under the process runtime listens on. podman.bats and docker.bats have the containers'.

load lib/common
load lib/reference

setup() {
    enter_scratch
    need_root
    need_program unshare ip ss
}

# usage: isolated COMMAND...   In a network of its own, where every socket is the command's.
isolated() {
    exec unshare --net sh -c 'ip link set lo up && exec "$@"' sh "$@"
}

@test "a run on geth listens on loopback alone" {
    need_program geth
    echo '{"runner": {"container_runtime": "process", "instances": [{"id": "geth", "client": "geth",
        "datadir": {"source_dir": "empty"}, "wait_after_rpc_ready": "2m"}]}}' >config.yaml
    mkdir empty
    isolated rewind-bench run --config config.yaml >log 2>&1 3>&- &
    local pid=$!
    all_ports_are_open() {
        [[ $(readlink "/proc/$pid/exe") == */rewind-bench ]] || return
        nsenter --target $pid --net ss -Hlntu | awk '{ print $1, $5 }' >ports
        (($(wc -l <ports) >= 3)) # metrics, RPC, and last the Engine API
    }
    wait_until all_ports_are_open
    kill -TERM $pid
    wait $pid || true
    cat ports
    [[ $(sed 's/:[0-9]*$//' ports | sort -u) == 'tcp 127.0.0.1' ]]
}

@test "a client that listens beyond loopback draws a warning that names the port" {
    reference_suite --tests 1
    run isolated rewind-bench run --config suite/config.yaml
    expect_run 0
    [[ $output != *"beyond loopback"* ]]

    # A wrapper with sockets of every kind, and the client as its child.
    cat >wrapper <<'END'
#!/usr/bin/env python3
import socket, subprocess, sys
kept = [socket.create_server(("127.0.0.2", 7001)), socket.socket(type=socket.SOCK_DGRAM)]
kept[-1].bind(("", 7002))
subprocess.run(["rewind-refclient", *sys.argv[1:], "--authrpc.addr=0.0.0.0"])
END
    chmod +x wrapper
    echo "runner: {instances: [{id: a, client: reference, executable: $PWD/wrapper}]}" >extra.yaml
    run isolated rewind-bench run --config suite/config.yaml --config extra.yaml
    expect_run 0 "other machines can reach it: tcp 0.0.0.0:" ", udp 0.0.0.0:7002. "
    [[ $output != *7001* ]]
}
