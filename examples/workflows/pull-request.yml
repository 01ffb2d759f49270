# A gate for geth's pull requests: base and head take turns at each test on one machine, so that its
# drift hits both alike. The comparison leads the job summary. Replace OWNER/rewind.
name: Benchmark gate

on: pull_request

permissions:
  contents: read

concurrency:
  group: benchmark-${{ github.ref }}
  cancel-in-progress: true

jobs:
  gate:
    # This runs the pull request's code as root. On a runner of your own, keep forks out.
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: base
          persist-credentials: false
      - uses: actions/checkout@v5
        with:
          path: head
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: head/go.mod
          cache-dependency-path: head/go.sum
      - name: Build both
        run: |
          go -C base build -o geth ./cmd/geth
          go -C head build -o geth ./cmd/geth

      - uses: OWNER/rewind@main
        with:
          ab-base: base/geth
          ab-head: head/geth
          run-args: --budget 15m --profile
          fail-on-regression: 2
          fail-on-test-failure: true
          upload-artifacts: true
