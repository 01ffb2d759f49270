#!/usr/bin/env bats
# The packages' content, from the tarball unpacked in another place. tests/packages tries the .deb
# in a clean root.

load lib/common
load lib/action

setup_file() {
    enter_scratch
    cpack --config "$REWIND_BUILD/CPackConfig.cmake" -G TGZ -B packages >/dev/null
    export PREFIX=$PWD/unpacked
    mkdir "$PREFIX"
    tar -xzf packages/*.tar.gz -C "$PREFIX" --strip-components 1
}

setup() {
    enter_scratch
    PATH=$PREFIX/bin:$PATH
}

# usage: schema_errors YAML_FILE...
schema_errors() {
    "$PYTHON" -c '
import json, sys, jsonschema, yaml
schema = json.load(open(sys.argv[1]))
jsonschema.Draft7Validator.check_schema(schema)
for file in sys.argv[2:]:
    for error in jsonschema.Draft7Validator(schema).iter_errors(yaml.safe_load(open(file))):
        print(file, error.json_path)' "$PREFIX/share/rewind-bench/config.schema.json" "$@"
}

@test "the unpacked tarball runs a suite with its own plugins and clients" {
    "$PREFIX/lib/rewind-bench/rewind-refclient" suite --out suite --tests 2 >/dev/null
    rewind-bench run --config suite/config.yaml
    expect_all_ok "$(last_run suite/results)" 2
    diff <(ls "$PREFIX/lib/rewind-bench/plugins") <(ls "$REWIND_BUILD/lib/rewind-bench/plugins")
}

@test "an installation replaces the list of the one before, which sudo may have made" {
    cmake --install "$REWIND_BUILD" --prefix "$PWD/first" >/dev/null
    exec 4<"$REWIND_BUILD/install_manifest.txt"
    cmake --install "$REWIND_BUILD" --prefix "$PWD/second" >/dev/null
    grep -F "$PWD/first/bin/rewind-bench" <&4
}

@test "a plugin builds with pkg-config, and with find_package" {
    rewind-bench plugins new mine mine
    read -ra flags < <(PKG_CONFIG_PATH=$PREFIX/share/pkgconfig pkg-config --cflags rewind-bench)
    cc -shared -fPIC "${flags[@]}" mine/strategy.c -o mine.so
    # shellcheck disable=SC2016 # CMake's variable
    printf '%s\n' 'cmake_minimum_required(VERSION 3.22)' 'project(mine C)' \
        'find_package(rewind-bench 0.1 REQUIRED)' 'add_library(mine MODULE strategy.c)' \
        'target_link_libraries(mine PRIVATE rewind-bench::plugin)' \
        'message(STATUS "plugins in ${REWIND_BENCH_PLUGIN_DIR}")' >mine/CMakeLists.txt
    run cmake -S mine -B build -G Ninja -DCMAKE_PREFIX_PATH="$PREFIX"
    expect_run 0 "plugins in $PREFIX/lib/rewind-bench/plugins"
    cmake --build build
}

@test "the man page is valid, and has every command and every key" {
    need_program mandoc
    page=$PREFIX/share/man/man1/rewind-bench.1
    mandoc -T lint -W warning "$page"
    mandoc -T utf8 -O width=300 "$page" | sed 's/.\x08//g' >page.txt
    {
        rewind-bench --help | sed -n 's/^  \([a-z-]*\( [a-z][a-z]*\)\?\) .*/   \1/p'
        # shellcheck disable=SC2016 # Markdown's backticks
        rewind-bench config reference | sed -n 's/^| `\([^`]*\)`.*/ \1 (/p'
        printf '%s\n' '--format FORMAT' 'One of: text, markdown, csv, json. Default: text.'
    } >expected
    (($(wc -l <expected) > 150))
    while IFS= read -r text; do
        grep -qF -- "$text" page.txt || { echo "missing: $text" && false; }
    done <expected
}

@test "bash completes commands, flags and choices" {
    offers() {
        bash -c 'source "$0"; COMP_WORDS=(rewind-bench "$@") COMP_CWORD=$#; _rewind_bench
            echo "${COMPREPLY[*]}"' "$PREFIX/share/bash-completion/completions/rewind-bench" "$@"
    }
    [[ $(offers plu) == plugins ]]
    [[ $(offers plugins '') == "list new check" ]]
    [[ $(offers --config plugins val) == validate ]]
    [[ $(offers run --config x --ex) == --exit-zero ]]
    [[ $(offers plugins new --lo) == --log-level ]]
    [[ $(offers summary dir --format m) == markdown ]]
    [[ $(offers pool prepare --kind = z) == zfs ]]
    # No offer leaves it to the names of files.
    [[ $(offers run --config '')$(offers summary '') == "" ]]
    run rewind-bench completion fish
    expect_run 2 "bash or zsh"
}

@test "zsh completes at a real prompt" {
    need_program zsh
    # shellcheck disable=SC2016 # zsh expands these
    run timeout 60 zsh -fc '
        zmodload zsh/zpty
        zpty shell zsh -fi
        zpty -w shell "fpath=($1 \$fpath); autoload compinit; compinit -uD"
        zpty -w shell "rewind-bench() { print -r -- \$* >>typed }; touch only.yaml; print READ\${:-Y}"
        zpty -r shell seen "*READY*"
        zpty -w shell $'\''rewind-bench poo\tpre\t--ki\tz\t--conf\tonl\t'\''
        zpty -w shell $'\''rewind-bench summary --format=ma\t; print DON${:-E}'\''
        zpty -r shell seen "*DONE*"
        cat typed' zsh "$PREFIX/share/zsh/vendor-completions"
    expect_run 0 "pool prepare --kind zfs --config only.yaml" "summary --format=markdown"
}

@test "the schema accepts the example configs, and finds slips" {
    need_python_modules "jsonschema, yaml"
    rewind-bench validate --print --config "$REPO/config/examples/process.yaml" >printed.json
    run schema_errors "$REPO"/config/examples/*.yaml printed.json
    expect_run 0
    [[ -z $output ]] || { echo "$output" && false; }

    cat >slips.yaml <<'YAML'
x-mine: 1
runner:
  container_runtime: lxc
  run_timeout: 90
  benchmark: {repeat: 3, warmup: "${WARMUP}"}
  instances: [{id: a, bootstrap_fcu: true, resource_limits: {memory: lots, cpuset: [0, 1]}}]
YAML
    diff <(schema_errors slips.yaml | cut -d ' ' -f 2 | LC_ALL=C sort) - <<'PATHS'
$.runner.benchmark
$.runner.container_runtime
$.runner.instances[0]
$.runner.instances[0].resource_limits.memory
$.runner.run_timeout
PATHS
}
