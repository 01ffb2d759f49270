#!/usr/bin/env bash
# Installs a private evm-gasfit, which the tests run on the output of `reprice --export-gasfit`.
# shellcheck source=tools/setup/lib.sh
source "$(dirname "$0")/lib.sh"

version=0.4.0
dir=$REWIND_TOOLS/evm-gasfit-$version

if [[ ! -x $dir/bin/evm-gasfit ]]; then
    python3 -c 'import ensurepip' 2>/dev/null || apt_install python3-venv
    say "installing evm-gasfit $version"
    python3 -m venv --clear "$dir"
    # Only a small part of its libraries is ever loaded, and the first start compiles that part.
    "$dir/bin/pip" install --quiet --disable-pip-version-check --no-compile "evm-gasfit==$version" >&2
    env -u PYTHONDONTWRITEBYTECODE "$dir/bin/evm-gasfit" --help >/dev/null
fi
ln -sf "$dir/bin/evm-gasfit" "$REWIND_TOOLS/bin/evm-gasfit"
