# shellcheck shell=bash
# What the action's steps share. Source it. They keep their state in $ACTION_WORK:
#   rewind-bench  a link to the program       results/     the results directory
#   NAME.pid      a process that was started  exit-status  the run's, once it has ended
#   error         why a step gave up          cancelled    there once the job was cancelled

# shellcheck source=tools/setup/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../setup/lib.sh"

# usage: annotate warning|error TEXT
annotate() {
    local text=${2//%/%25}
    text=${text//$'\r'/%0D}
    printf '::%s title=rewind::%s\n' "$1" "${text//$'\n'/%0A}"
}

# Ends the step. The summary repeats the reason.
give_up() {
    annotate error "$1"
    printf '%s\n' "$1" >"$ACTION_WORK/error"
    exit 1
}

# usage: set_output NAME VALUE   The value is one line.
set_output() {
    printf '%s=%s\n' "$1" "$2" >>"$GITHUB_OUTPUT"
}

# Its arguments' lines, trimmed, without the empty ones.
lines_of() {
    printf '%s\n' "$@" | sed -e 's/^[[:space:]]*//' -e 's/[[:space:]]*$//' -e '/^$/d'
}

rewind_bench() {
    "$ACTION_WORK/rewind-bench" "$@"
}

# Runs a command with this environment: as root if sudo asks for no password, else as this user.
# sudo-rs, which Ubuntu has since 25.10, ignores -E. The list of names comes second all the same,
# since the original sudo logs the values of listed variables.
privileged() {
    local keep
    for keep in -E "--preserve-env=$(compgen -e | paste -sd ,)"; do
        if ((EUID != 0)) && sudo -n "$keep" printenv ACTION_WORK &>/dev/null; then
            sudo -n "$keep" env PATH="$PATH" "$@"
            return $? # in a trap, a bare return gives the status from before the signal
        fi
    done
    "$@"
}

# usage: start NAME COMMAND...   In the background, privileged. It notes its own pid, not sudo's.
start() {
    : >"$ACTION_WORK/$1.pid"
    # shellcheck disable=SC2016 # the inner shell expands these
    privileged sh -c 'echo $$ >>"$0" && exec "$@"' "$ACTION_WORK/$1.pid" "${@:2}" </dev/null &
    until [[ -s $ACTION_WORK/$1.pid || ! -d /proc/$! ]]; do sleep 0.02; done
}

# usage: is_running NAME   A pid that another process has taken since does not count.
is_running() {
    [[ -s $ACTION_WORK/$1.pid ]] &&
        privileged grep -qszxF "ACTION_WORK=$ACTION_WORK" "/proc/$(<"$ACTION_WORK/$1.pid")/environ"
}

# usage: send SIGNAL NAME
send() {
    # The shell's own kill, since a minimal system has no such program.
    ! is_running "$2" || privileged sh -c 'kill "$@"' kill "-$1" "$(<"$ACTION_WORK/$2.pid")" || true
}

# Asks the run, once, to save its results and clean up.
cancel_run() {
    touch "$ACTION_WORK/cancelled"
    [[ ! -s $ACTION_WORK/cancelled ]] && is_running run || return 0
    echo signalled >"$ACTION_WORK/cancelled"
    send TERM run
}
