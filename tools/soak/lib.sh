# shellcheck shell=bash
# What the long measurements share. Source it, set the defaults as variables, then call `begin "$@"`.
# They use the build in REWIND_BUILD (default build/release), and geth from PATH or the private tools.

set -euo pipefail

# The tests' helpers also serve here, with these in place of bats's own.
bats_require_minimum_version() { :; }
skip() {
    echo "${0##*/}: $1" >&2
    exit 3
}
# shellcheck source=tests/e2e/lib/common.bash
source "$(dirname "${BASH_SOURCE[0]}")/../../tests/e2e/lib/common.bash"
# shellcheck source=tests/e2e/lib/containers.bash
source "$REPO/tests/e2e/lib/containers.bash"

START_DIR=$PWD

usage() {
    sed -n '2,/^[^#]/{/^# shellcheck/d;s/^# \?//p}' "$0" >&2
    exit 2
}

# Sets a variable for each `--name value`, and enters a scratch directory. As root, everything runs
# in a PID namespace of its own, so that no process can outlive it.
begin() {
    if ((EUID == 0 && $$ != 1)); then
        exec unshare --pid --fork --kill-child --mount-proc "$0" "$@"
    fi
    while (($#)); do
        [[ $1 =~ ^--[a-z]+$ && $# -ge 2 && -v ${1#--} ]] || usage
        printf -v "${1#--}" %s "$2"
        shift 2
    done
    need_program rewind-bench geth jq
    BATS_FILE_TMPDIR=$(mktemp -d)
    trap 'stop_daemon; cd /; rm -rf "$BATS_FILE_TMPDIR"' EXIT
    trap 'exit 130' INT TERM
    enter_scratch
}

# A path from the command line, as an absolute one.
from_start_dir() {
    (cd "$START_DIR" && realpath -m -- "$1")
}

# Prints the keys of an instance of reth if the flag --reth names its program, and otherwise of geth.
client_keys() {
    jq -cn --arg reth "${reth:+$(from_start_dir "$reth")}" --arg genesis "$1/genesis.json" \
        'if $reth == "" then {client: "geth"} else {client: "reth", executable: $reth, genesis: $genesis} end'
}

# Runs a command, and shows its output only if it fails.
quietly() {
    "$@" >last.log 2>&1 || {
        cat last.log >&2
        exit 1
    }
}

# For jq programs.
# shellcheck disable=SC2034,SC2016
STATISTICS='
    def median: sort | (.[(length - 1) / 2 | floor] + .[length / 2 | floor]) / 2;
    def fixed($digits): pow(10; $digits) as $scale | . * $scale | round / $scale;'
