# shellcheck shell=bash
# A stand-in for the server that takes live reports.

INGEST=k7Qw93hushZx1mP4

# usage: start_server STATUS|hang [KEYS]   Writes ./extra.yaml, with more keys of live_reporting.
start_server() {
    rm -f port reports.jsonl
    python3 "$REPO/tests/e2e/lib/ingest_server.py" "$1" >server.log 2>&1 3>&- &
    started+=($!)
    wait_until test -s port
    echo "runner: {live_reporting: {enabled: true, endpoint: 'http://127.0.0.1:$(<port)/',
        token: $INGEST, discovery_path: team/results, ${2:-interval: 10ms}}}" >extra.yaml
}

# usage: expect_reports FILTER EXPECTED   The filter gets the list of all requests.
expect_reports() {
    jq -s . reports.jsonl >reports.json
    expect_json reports.json "$@"
}
