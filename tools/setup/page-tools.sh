#!/usr/bin/env bash
# usage: page-tools.sh test|lint   Installs what tests, or checks, the report's page.
# shellcheck source=tools/setup/lib.sh
source "$(dirname "$0")/lib.sh"

dir=$REWIND_TOOLS/page-${1-}
case ${1-} in
test)
    packages=(puppeteer-core@24.43.1) # runs on the Node 18 of Debian 12 and Ubuntu 24.04
    # Ubuntu has Chromium only as a snap; Chrome serves as well.
    have chromium || have google-chrome || apt_install chromium
    # Ubuntu has no firefox-esr, so there the test takes the Firefox that the machine has, if any.
    have firefox-esr || have firefox || grep -qs '^ID=ubuntu' /etc/os-release || apt_install firefox-esr
    ;;
lint) packages=(typescript@5.9.3 @biomejs/biome@2.2.4) ;;
*) die "usage: page-tools.sh test|lint" ;;
esac

[[ -f $dir/installed && $(<"$dir/installed") == "${packages[*]}" ]] && exit
have npm || apt_install npm
say "installing ${packages[*]}"
mkdir -p "$dir"
npm install --prefix "$dir" --silent --no-audit --no-fund --ignore-scripts --no-package-lock \
    --save-exact "${packages[@]}" >&2
if [[ $1 == lint ]]; then
    ln -sf "$dir"/node_modules/.bin/{tsc,biome} "$REWIND_TOOLS/bin/"
fi
echo "${packages[*]}" >"$dir/installed"
