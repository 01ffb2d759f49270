# shellcheck shell=bash
# What the set-up scripts share. Source it. Each script does nothing where its work is done.

set -euo pipefail

# shellcheck disable=SC2034 # for the scripts that source this one
REPO=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# Private tools live here, and their programs in bin/.
export REWIND_TOOLS=${REWIND_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/rewind-bench}
mkdir -p "$REWIND_TOOLS/bin"
export PATH=$REWIND_TOOLS/bin:$PATH:/usr/sbin:/sbin

say() {
    printf '==> %s\n' "$*" >&2
}

die() {
    printf '%s: %s\n' "${0##*/}" "$*" >&2
    exit 1
}

have() {
    command -v "$1" >/dev/null
}

as_root() {
    if ((EUID == 0)); then
        "$@"
    else
        have sudo || die "'$*' needs root, and there is no sudo"
        sudo "$@"
    fi
}

# Installs those of the Debian packages that are missing.
apt_install() {
    local package missing=()
    have apt-get || die "this script needs Debian or Ubuntu; elsewhere install these yourself: $*"
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    say "installing ${missing[*]}"
    # One broken third-party source is no reason to stop: the install says what it lacks.
    as_root apt-get update -qq || true
    # A fresh machine is often installing its own updates, and holds the lock.
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        -o DPkg::Lock::Timeout=600 "${missing[@]}" >&2
}

# The mirror of Debian or Ubuntu that this machine already uses.
distribution_mirror() {
    local id
    id=$(sed -n 's/^ID=//p' /etc/os-release)
    # shellcheck disable=SC2016 # apt's placeholders
    apt-get indextargets --format '$(REPO_URI)' "Label: ${id^}" | grep -v security | sed -n 1p |
        grep .
}

# usage: build_tree NAME [CMAKE_FLAG...]   Configures and builds build/NAME.
build_tree() {
    say "building build/$1"
    cmake -S "$REPO" -B "$REPO/build/$1" -G Ninja --log-level=WARNING "${@:2}" >/dev/null
    cmake --build "$REPO/build/$1" | grep -vE '^\[[0-9]+/[0-9]+\]|^ninja: no work' >&2 ||
        ((PIPESTATUS[0] == 0))
}
