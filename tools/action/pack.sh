#!/usr/bin/env bash
# The action's fourth step: packs the results, and apart from them the profiles. They travel as
# tarballs, since an artifact's own paths cannot hold every character of a test's name.
# shellcheck source=tools/action/lib.sh
source "$(dirname "$0")/lib.sh"
cd "$ACTION_WORK"

mkdir artifact
tar --create --gzip --file artifact/benchmarkoor-results.tar.gz \
    --anchored --no-wildcards-match-slash --exclude 'results/runs/*/profiles' \
    --exclude 'results/profiled/runs/*/profiles' results
rewind_bench report results --out artifact/report.html ||
    annotate warning "the report page could not be written"
set_output results "$ACTION_WORK/artifact"

shopt -s nullglob
profiles=(results/{,profiled/}runs/*/profiles)
if ((${#profiles[@]})); then
    tar --create --gzip --file profiles.tar.gz "${profiles[@]}"
    set_output profiles "$ACTION_WORK/profiles.tar.gz"
fi
