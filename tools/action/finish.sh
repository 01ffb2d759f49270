#!/usr/bin/env bash
# The action's third step, which also follows a failure or a cancellation: writes the job summary
# and the outputs, and fails if the run should count as failed.
# shellcheck source=tools/action/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=tools/action/summary.sh
source "$REPO/tools/action/summary.sh"

# GitHub ends a cancelled job after five minutes, and the upload needs some of them.
STOP_SECONDS=180

results=$ACTION_WORK/results
# `ab` gives its two instances the ids old and new.
[[ -z $INPUT_AB_BASE ]] || INPUT_COMPARE_BASE=old
runs=() parts=() problems=()
total=0 ok=0 failed=0 not_run=0

end_processes() {
    local deadline=$((SECONDS + STOP_SECONDS))
    ! is_running run || cancel_run
    while is_running run && ((SECONDS < deadline)); do sleep 0.2; done
    send KILL run
    send TERM podman
    # A run that was killed has not handed over its files.
    [[ ! -d $results ]] || privileged chown -hR "$(id -u):$(id -g)" "$results"
}

# In the order of the config's instances.
find_runs() {
    local id run
    [[ -d $results/runs ]] || return 0
    while IFS= read -r id; do
        for run in "$results"/runs/*_"$id"; do
            [[ ! -f $run/config.json || $(jq -r .instance.id "$run/config.json") != "$id" ]] ||
                runs+=("$run")
        done
    done < <(jq -r '.runner.instances[].id' "$ACTION_WORK/plan.json")
}

# usage: read_run RUN_DIR   Adds to the counts and to the summary's parts.
read_run() {
    local json=$ACTION_WORK/${1##*/}.json counts
    if [[ ! -f $1/result.json && -f $1/rewind.jsonl ]]; then
        rewind_bench generate-result-file --results-dir "$1" || true
        annotate warning "${1##*/} was killed; 'rewind-bench cleanup' removes what it left on the host"
    fi
    if ! write_run_summary "$1" || ! rewind_bench summary --format json "$1" >"$json"; then
        problems+=("The results of ${1##*/} cannot be read.")
        return
    fi
    parts+=("$1/summary.md")
    read -ra counts < <(jq -r '.counts | [.total, .ok, .failed + .cached, .not_run] | @tsv' "$json")
    total=$((total + counts[0])) ok=$((ok + counts[1]))
    failed=$((failed + counts[2])) not_run=$((not_run + counts[3]))
    ((counts[2] == 0)) || annotate warning "$(jq -r --arg failed "${counts[2]}" '
        "\(.instance): \($failed) of \(.counts.total) tests failed",
        limit(10; .tests[] | select(.verdict | IN("failed", "cached")) | "\(.name): \(.reason[:200])")
        ' "$json")"
}

# Sets $head to the run that is not the base.
compare_runs() {
    local base=$INPUT_COMPARE_BASE run gate=() code=2 regression=unknown
    head=
    for run in "${runs[@]}"; do
        if [[ $(jq -r .instance.id "$run/config.json") == "$INPUT_COMPARE_BASE" ]]; then
            base=$run
        else
            head=$run
        fi
    done
    [[ -z $INPUT_FAIL_ON_REGRESSION ]] || gate=(--fail-on-regression "${INPUT_FAIL_ON_REGRESSION%\%}")
    if [[ -n $head && -d $base ]]; then
        rewind_bench compare --format markdown "${gate[@]}" -- "$base" "$head" \
            >"$ACTION_WORK/comparison.md" 2>"$ACTION_WORK/comparison.log" && code=0 || code=$?
        [[ ! -s $ACTION_WORK/comparison.log ]] || annotate warning "$(<"$ACTION_WORK/comparison.log")"
        parts=("$ACTION_WORK/comparison.md" "${parts[@]}")
    fi
    case $code in
    0) [[ $status == failed || $status == cancelled ]] || regression=false ;; # else only a part ran
    1) regression=true problems+=("The regression gate of ${gate[1]}% tripped.") ;;
    *)
        if grep -qs 'the gate could not judge' "$ACTION_WORK/comparison.log"; then
            problems+=("The regression gate could not judge the timings; the comparison says what to set.")
        else
            problems+=("The runs could not be compared.")
        fi
        ;;
    esac
    ((${#gate[@]} == 0)) || set_output regression "$regression"
}

# Sets $status, and adds to the problems.
judge() {
    local code=none
    [[ ! -f $ACTION_WORK/exit-status ]] || code=$(<"$ACTION_WORK/exit-status")
    if [[ -e $ACTION_WORK/cancelled ]]; then
        status=cancelled problems+=("The run was cancelled after $((ok + failed)) of $total tests.")
    elif [[ $code == none ]]; then
        status=failed problems+=("The run did not start, or did not end.")
    elif ((code > 1)); then
        status=failed problems+=("The run failed with exit status $code.")
    elif ((ok < total || code == 1)); then
        status=tests-failed
        if ((ok == 0)) || [[ ${INPUT_FAIL_ON_TEST_FAILURE,,} == true ]]; then
            problems+=("$((total - ok)) of $total tests are not ok.")
        fi
    else
        status=passed
    fi
}

print_summary() {
    if ((${#problems[@]})); then
        printf '> [!CAUTION]\n> %s\n\n' "${problems[*]}"
    fi
    if [[ -f $ACTION_WORK/error ]]; then
        tail -n 20 "$ACTION_WORK/error" | quote
    elif [[ $status == failed && -f $ACTION_WORK/run.log ]]; then
        tail -n 20 "$ACTION_WORK/run.log" | quote
    fi
    print_parts "${parts[@]}"
}

set_outputs() {
    set_output status "$status"
    ((${#runs[@]})) || return 0
    set_output results-dir "$results"
    set_output run-dirs "$(jq -cn '$ARGS.positional' --args "${runs[@]}")"
    set_output tests-total "$total"
    set_output tests-ok "$ok"
    set_output tests-failed "$failed"
    set_output tests-not-run "$not_run"
    [[ -n $head ]] || return 0
    set_output run-dir "$head"
    set_output median-mgas-per-s "$(jq '.mgas_per_s.median // empty' "$ACTION_WORK/${head##*/}.json")"
}

end_processes
find_runs
head=
for run in "${runs[@]}"; do
    read_run "$run"
    head=$run
done
judge
[[ -z $INPUT_COMPARE_BASE ]] || compare_runs
print_summary >>"$GITHUB_STEP_SUMMARY"
set_outputs
if ((${#problems[@]})); then
    annotate error "${problems[*]}"
    exit 1
fi
