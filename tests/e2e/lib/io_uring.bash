# shellcheck shell=bash
# For the tests of a client that opens io_uring. Load lib/common first.

# Builds DIR/with-io-uring, and skips on a machine that gives nobody io_uring.
# usage: build_with_io_uring DIR
build_with_io_uring() {
    mkdir -p "$1"
    cc -static -D_GNU_SOURCE -o "$1/with-io-uring" "$REPO/tests/e2e/fixtures/with_io_uring.c"
    "$1/with-io-uring" || skip "this kernel offers no io_uring"
}

# What the client met, and what the run recorded.
# usage: expect_io_uring RUN_DIR allowed|denied
expect_io_uring() {
    local said='io_uring: open'
    [[ $2 == allowed ]] || said='io_uring: Function not implemented'
    diff <(echo "$said") <(grep '^io_uring: ' "$1/container.log" | sort -u)
    expect_json "$1/config.json" .rewind.io_uring "$2"
}
