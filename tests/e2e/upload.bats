#!/usr/bin/env bats
# Uploads to SeaweedFS, a real S3 server, in a network namespace with nothing but loopback.

# bats file_tags=second_lane

load lib/common
load lib/manual

FILER=http://127.0.0.1:8888
NAME='t.py::a[x-é 1+1=2,%41&"?#]'

inside() {
    nsenter --target "$S3_PID" --net "$@"
}

# SeaweedFS's own interface, so that no check depends on the code under test.
filer() {
    inside curl -sS --fail --noproxy '*' "$FILER/$1" "${@:2}"
}

s3_is_up() {
    filer buckets/bench/ready -X PUT -d ready &>/dev/null &&
        inside curl -s --noproxy '*' http://127.0.0.1:8333/ >/dev/null
}

setup_file() {
    command -v weed >/dev/null || skip_conda_tool SeaweedFS
    need_root
    need_program unshare nsenter ip curl
    enter_scratch
    echo '{"identities": [{"name": "bench", "actions": ["Admin", "Read", "Write", "List"],
        "credentials": [{"accessKey": "bench-key", "secretKey": "hush/hush+1"}]}]}' >s3.json
    mkdir data
    # It puts sockets with fixed names into /tmp, so it gets a /tmp of its own.
    # shellcheck disable=SC2016 # the inner shell expands it
    env -u AWS_ACCESS_KEY_ID -u AWS_SECRET_ACCESS_KEY -u TMPDIR unshare --net --mount bash -ec '
        ip link set lo up
        mount -t tmpfs run /run && mkdir /run/s3 && mount --bind . /run/s3 && cd /run/s3
        exec 4<"$(command -v weed)" && mount -t tmpfs tmp /tmp
        exec /proc/self/fd/4 server -dir=data -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.peers=none \
            -master.volumeSizeLimitMB=64 -volume.max=100 -volume.minFreeSpace=10MiB \
            -s3 -s3.config=s3.json' </dev/null >weed.log 2>&1 3>&- &
    export S3_PID=$!
    wait_until grep -q . weed.log
    wait_until s3_is_up # it still holds back the first large file until 15 s after its start
}

teardown_file() {
    [[ -n ${S3_PID-} ]] || return 0
    kill -KILL "$S3_PID"
    wait "$S3_PID" || true
}

setup() {
    enter_scratch
    unset "${!AWS_@}"
    export AWS_ACCESS_KEY_ID=bench-key AWS_SECRET_ACCESS_KEY=hush/hush+1
    prefix=test-$BATS_TEST_NUMBER
    cat >s3.yaml <<END
runner:
  benchmark:
    results_upload:
      s3: {enabled: true, endpoint_url: "http://127.0.0.1:8333", bucket: bench, prefix: $prefix/}
END
}

# usage: make_run RUN_ID TIMESTAMP
make_run() {
    local dir=out/runs/$1
    mkdir -p "$dir/$NAME"
    echo "{\"timestamp\": $2, \"suite_hash\": \"5ade\", \"instance\": {\"client\": \"geth\"}}" >"$dir/config.json"
    echo "{\"gas_used_total\": 7, \"gas_used_time_total\": $2, \"success\": 1}" \
        >"$dir/$NAME/test.result-aggregated.json"
    rewind-bench generate-result-file --results-dir "$dir"
}

# usage: object KEY [CURL_ARGUMENT...]   Below this test's prefix.
object() {
    local escaped
    escaped=$(printf %s "$1" | od -An -v -tx1 | tr -d '\n' | tr ' ' %)
    filer "buckets/bench/$prefix/${escaped//%2f//}" "${@:2}"
}

# usage: expect_uploaded RESULTS_DIR
expect_uploaded() {
    local file
    while IFS= read -r file; do
        object "$file" | cmp - "$1/$file" || return
    done < <(find "$1" -type f -printf '%P\n')
}

@test "upload-results sends every file as it is, whatever its name and size" {
    make_run 1_a_geth 100
    head -c 65M /dev/urandom >out/runs/1_a_geth/container.log # in two parts
    : >"out/runs/1_a_geth/$NAME/test.response"
    for i in {1..20}; do echo "$i" >"out/runs/1_a_geth/file-$i"; done
    run inside rewind-bench upload-results --config s3.yaml --result-dir out/runs/1_a_geth/
    expect_run 0 "uploaded 25 files"
    expect_uploaded out
    object runs/1_a_geth/container.log --head | grep -qi '^content-type: text/plain'
    object runs/1_a_geth/result.json --head | grep -qi '^content-type: application/json'
}

@test "the index and the statistics of a bucket equal the local ones" {
    for run in 1_a_geth:100 '2_b_a&b:300' 3_c_geth:200; do
        make_run "${run%:*}" "${run#*:}"
        inside rewind-bench upload-results --config s3.yaml --result-dir "out/runs/${run%:*}"
    done
    for command in generate-index-file generate-suite-stats-file; do
        rewind-bench "$command" --results-dir out
        inside rewind-bench "$command" --method s3 --config s3.yaml
    done
    object index.json >got.json
    expect_json got.json '[.entries[].run_id]' '["2_b_a&b","3_c_geth","1_a_geth"]'
    expect_json got.json .entries "$(jq -c .entries out/runs/index.json)"
    object suites/5ade/stats.json | cmp - out/suites/5ade/stats.json
    expect_no_leftovers
}

@test "the manual's config and commands work" {
    block yaml docs/reference/upload.md results_upload |
        sed "s|https://s3.example.org|http://127.0.0.1:8333|; s|benchmarks|bench|; s|: results|: $prefix|" >s3.yaml
    make_run 1_a_geth 100
    local near_s3=(rewind-bench "nsenter --target $S3_PID --net rewind-bench")
    follow docs/reference/upload.md 'upload-results' RUN_DIR out/runs/1_a_geth "${near_s3[@]}"
    expect_run 0
    follow docs/reference/upload.md 'generate-index-file' "${near_s3[@]}"
    expect_run 0
    object index.json | grep 1_a_geth
    object suites/5ade/stats.json | grep 1_a_geth
}

@test "a refused upload exits with 3, says why and shows no secret" {
    make_run 1_a_geth 100
    AWS_SECRET_ACCESS_KEY=wrong-hush run inside rewind-bench upload-results --log-level debug \
        --config s3.yaml --result-dir out/runs/1_a_geth
    expect_run 3 "3 of the 3 files" SignatureDoesNotMatch
    [[ $output != *hush* ]]
    AWS_SECRET_ACCESS_KEY='' run inside rewind-bench generate-index-file --method s3 --config s3.yaml
    expect_run 3 "HTTP 403" "there are no credentials"
}

@test "a directory that is not a run is not uploaded" {
    run inside rewind-bench upload-results --config s3.yaml --result-dir .
    expect_run 2 "not a run directory"
}

# Its config, without the bucket, is in run.yaml.
make_suite() {
    rewind-refclient suite --out suite --tests 2
    cat >run.yaml <<END
runner:
  container_runtime: process
  benchmark:
    results_dir: out
    results_owner: "1234:5678"
    generate_results_index: true
    generate_results_index_method: s3
    generate_suite_stats: true
    tests: {source: {local: {base_dir: suite, steps: {test: ["testing/*"]}}}}
  instances:
    - {id: ref, client: geth, executable: rewind-refclient, genesis: suite/genesis.json}
END
}

@test "a run uploads itself and its suite, and hands its files to results_owner" {
    make_suite
    run inside rewind-bench run --config run.yaml --config s3.yaml
    expect_run 0
    [[ -z $(find out ! -uid 1234 -o ! -gid 5678) ]]
    rm out/suites/*/stats.json
    expect_uploaded out
    object index.json >got.json
    expect_json got.json '[.entries[].tests.tests_passed]' '[2]'
    run ! grep -r hush out
}

@test "a run that cannot upload does not start" {
    make_suite
    AWS_SECRET_ACCESS_KEY=wrong run inside rewind-bench run --config run.yaml --config s3.yaml
    expect_run 3 "testing the upload" SignatureDoesNotMatch
    [[ ! -e out/runs ]]
}
