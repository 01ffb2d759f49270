#!/usr/bin/env bash
# The action's second step: gathers and checks the config, installs what it needs, and runs it.
# finish.sh judges the outcome.
# shellcheck source=tools/action/lib.sh
source "$(dirname "$0")/lib.sh"

plan_args=() # those that `validate` takes too
run_args=()
command=(run)

add_configs() {
    local source file
    while IFS= read -r source; do
        file=$ACTION_WORK/url-$((${#plan_args[@]} / 2 + 1)).yaml
        curl --fail --silent --show-error --location --globoff --retry 3 --max-time 300 \
            --proto '=http,https' --output "$file" --url "$source" ||
            give_up "cannot download ${source%%\?*} from run-config-urls"
        plan_args+=(--config "$file")
    done < <(lines_of "${INPUT_RUN_CONFIG_URLS//,/$'\n'}")
    while IFS= read -r source; do
        plan_args+=(--config "$source")
    done < <(lines_of "$INPUT_RUN_CONFIG_FILES")
    if [[ $INPUT_RUN_CONFIG == *[![:space:]]* ]]; then
        printf '%s\n' "$INPUT_RUN_CONFIG" >"$ACTION_WORK/run-config.yaml"
        plan_args+=(--config "$ACTION_WORK/run-config.yaml")
    fi
}

add_labels() {
    local name variable
    for name in run_id run_number job job_id repository workflow sha actor event_name ref; do
        variable=GITHUB_${name^^}
        [[ $name != job_id ]] || variable=ACTION_JOB_ID
        # Quoted as in CSV, since a workflow's name may hold commas.
        [[ -z ${!variable-} ]] ||
            plan_args+=(--metadata.label "\"github.$name=${!variable//\"/\"\"}\"")
    done
}

add_run_args() {
    local words
    # xargs knows quotes, and expands nothing.
    xargs --no-run-if-empty printf '%s\0' <<<"${INPUT_RUN_ARGS//$'\r'/}" >"$ACTION_WORK/run-args" ||
        give_up "run-args has a quote that is not closed on its line"
    mapfile -d '' words <"$ACTION_WORK/run-args"
    set -- "${words[@]}"
    while (($#)); do
        case $1 in
        --config=* | --limit-instance-*=* | --metadata.label=*) plan_args+=("$1") ;;
        --config | --limit-instance-* | --metadata.label)
            (($# > 1)) || give_up "$1 in run-args needs a value"
            plan_args+=("$1" "$2")
            shift
            ;;
        --resume | --resume=*) give_up "the action always starts a new run, so it takes no --resume" ;;
        *) run_args+=("$1") ;;
        esac
        shift
    done
}

set_environment() {
    local line
    export BENCHMARKOOR_RUNNER_BENCHMARK_RESULTS_DIR=$ACTION_WORK/results
    export BENCHMARKOOR_RUNNER_BENCHMARK_RESULTS_OWNER=$EUID:${GROUPS[0]}
    if [[ -n $INPUT_TMP_DIR ]]; then
        mkdir -p -- "$INPUT_TMP_DIR/benchmarkoor-cache" || give_up "cannot use tmp-dir '$INPUT_TMP_DIR'"
        export BENCHMARKOOR_RUNNER_DIRECTORIES_TMP_DATADIR=$INPUT_TMP_DIR
        export BENCHMARKOOR_RUNNER_DIRECTORIES_TMP_CACHEDIR=$INPUT_TMP_DIR/benchmarkoor-cache
    fi
    while IFS= read -r line; do
        [[ $line =~ ^[A-Za-z_][A-Za-z0-9_]*(=|$) ]] ||
            give_up "docker-env takes NAME or NAME=value, not '${line%%=*}'"
        [[ $line != *=* ]] || export "${line?}"
    done < <(lines_of "$INPUT_DOCKER_ENV")
    export BENCHMARKOOR_RUNNER_GITHUB_TOKEN=${BENCHMARKOOR_RUNNER_GITHUB_TOKEN:-$INPUT_GITHUB_TOKEN}
}

install_needs() {
    [[ ${INPUT_INSTALL_DEPENDENCIES,,} == false ]] || "$REPO/tools/action/needs.sh" "$@" ||
        give_up "cannot install what the config needs: $*"
}

# A config that loads is printed even if an instance is refused. `run` reports that one, and runs the rest.
print_plan() {
    rewind_bench "$@" "${plan_args[@]}" >"$ACTION_WORK/plan.json" 2>"$ACTION_WORK/validate.log" ||
        [[ -s $ACTION_WORK/plan.json ]] || give_up "$(<"$ACTION_WORK/validate.log")"
}

plan_ab() {
    [[ -n $INPUT_AB_BASE && -n $INPUT_AB_HEAD && -z $INPUT_COMPARE_BASE ]] ||
        give_up "ab-base and ab-head go together, and not with compare-base"
    local word flags=()
    command=(ab "$INPUT_AB_BASE" "$INPUT_AB_HEAD")
    run_args+=(--out "$ACTION_WORK/results")
    [[ -z $INPUT_FAIL_ON_REGRESSION ]] || run_args+=(--fail-on-regression "$INPUT_FAIL_ON_REGRESSION")
    # Generating the default suite takes a geth, which the base can be.
    [[ " ${plan_args[*]}" == *" --config"* || (-x $INPUT_AB_BASE && ${INPUT_AB_BASE##*/} == *geth*) ]] ||
        install_needs geth
    # Whether perf may be used is for the run to find out, which may have more rights.
    for word in "${run_args[@]}"; do
        if [[ $word == --profile ]]; then install_needs perf; else flags+=("$word"); fi
    done
    print_plan "${command[@]}" --dry-run "${flags[@]}"
}

# A gate that cannot work should say so before the benchmark, not hours later.
check_comparison() {
    [[ $INPUT_FAIL_ON_REGRESSION =~ ^([0-9]+(\.[0-9]+)?%?)?$ ]] ||
        give_up "fail-on-regression is a percentage such as 5, not '$INPUT_FAIL_ON_REGRESSION'"
    if [[ -z $INPUT_COMPARE_BASE ]]; then
        [[ -z $INPUT_FAIL_ON_REGRESSION || ${command[0]} == ab ]] ||
            give_up "fail-on-regression needs compare-base, or ab-base and ab-head"
        return 0
    fi
    local ids
    mapfile -t ids < <(jq -r '.runner.instances[].id' "$ACTION_WORK/plan.json")
    if ((${#ids[@]} == 2)); then
        [[ $INPUT_COMPARE_BASE == "${ids[0]}" || $INPUT_COMPARE_BASE == "${ids[1]}" ]]
    else
        ((${#ids[@]} == 1)) && [[ -f $INPUT_COMPARE_BASE/config.json ]]
    fi || give_up "compare-base must name one of two instances, or a run's directory for a config\
 with one; it is '$INPUT_COMPARE_BASE', and the instances are: ${ids[*]}"
}

# The host's own service would not find a private CRIU, and not every host has one.
start_podman() {
    local socket=$ACTION_WORK/podman.sock podman=(podman)
    # Podman prefers crun, which distributions build without CRIU.
    [[ ${needs[*]} != *criu* ]] || ! PATH=$PATH:/usr/sbin have runc || podman+=(--runtime runc)
    start podman "${podman[@]}" system service --time 0 "unix://$socket" >"$ACTION_WORK/podman.log" 2>&1
    until [[ -S $socket ]]; do
        [[ -d /proc/$! ]] || give_up "Podman did not start: $(tail -n 5 "$ACTION_WORK/podman.log")"
        sleep 0.1
    done
    export CONTAINER_HOST=unix://$socket
}

run_benchmark() {
    local token status
    # What a client prints must not be taken for a workflow command.
    token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' ')
    echo "::stop-commands::$token"
    start run "$ACTION_WORK/rewind-bench" "${command[@]}" "${plan_args[@]}" "${run_args[@]}" \
        2> >(trap '' INT TERM && exec tee -p "$ACTION_WORK/run.log" >&2)
    local job=$!
    trap cancel_run INT TERM
    # A signal ends `wait` early.
    while [[ -d /proc/$job ]]; do wait "$job" || true; done
    wait "$job" && status=0 || status=$?
    # These two statuses of ab are its gate's, which finish.sh judges from the runs.
    if [[ ${command[0]} == ab && -f $ACTION_WORK/results/report.html ]] && ((status <= 2)); then
        status=0
    fi
    echo "$status" >"$ACTION_WORK/exit-status"
    echo "::$token::"
}

trap 'cancel_run; exit 1' INT TERM
add_configs
add_labels
add_run_args
set_environment
if [[ -n $INPUT_AB_BASE$INPUT_AB_HEAD ]]; then
    plan_ab
else
    print_plan validate --print
fi
check_comparison
mapfile -t needs < <(jq -rf "$REPO/tools/action/needs.jq" "$ACTION_WORK/plan.json")
install_needs "${needs[@]}"
[[ " ${needs[*]} " != *" podman "* || -n ${CONTAINER_HOST-} ]] || start_podman
unset "${!INPUT_@}"
run_benchmark
