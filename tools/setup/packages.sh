#!/usr/bin/env bash
# usage: packages.sh build|test|lint|fuzz...   Installs the Debian packages for those jobs.
# shellcheck source=tools/setup/lib.sh
source "$(dirname "$0")/lib.sh"

perf=linux-perf
if grep -qs '^ID=ubuntu' /etc/os-release; then perf=linux-tools-generic; fi

build=(
    build-essential ca-certificates cmake git ninja-build pkg-config
    libarchive-dev libcjson-dev libcurl4-openssl-dev libexpat1-dev libmount-dev libpcre2-dev
    libsecp256k1-dev libunistring-dev libyaml-dev nettle-dev
)
test=(
    bats curl fio jq libcriterion-dev openssl procps strace time util-linux
    podman runc conmon netavark containernetworking-plugins iproute2 iptables
    file mandoc python3-jsonschema python3-yaml zsh
    btrfs-progs fuse-overlayfs fuse3 thin-provisioning-tools xfsprogs "$perf"
)
lint=(clang-format clang-tidy libclang-rt-dev shellcheck)
fuzz=(clang libclang-rt-dev llvm)

packages=()
for job; do
    case $job in
    build) packages+=("${build[@]}") ;;
    test) packages+=("${test[@]}") ;;
    lint) packages+=("${lint[@]}") ;;
    fuzz) packages+=("${fuzz[@]}") ;;
    *) die "unknown job '$job': use build, test, lint or fuzz" ;;
    esac
done
apt_install "${packages[@]}"
