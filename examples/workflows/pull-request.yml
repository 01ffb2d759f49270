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

      - id: rewind
        uses: OWNER/rewind@main
        with:
          mode: install
      - name: Generate the suite
        run: rewind-bench generate --out suite --tests 100 --geth base/geth

      - uses: OWNER/rewind@main
        with:
          executable: ${{ steps.rewind.outputs.executable }}
          run-config-files: suite/config.yaml
          run-config: |
            runner:
              benchmark: {interleave: true, repeats: 3, captures: 5}
              client:
                config: {rollback_strategy: auto, pre_capture_rpc_method: debug_freeOSMemory}
              instances:
                - {id: base, client: geth, executable: base/geth}
                - {id: head, client: geth, executable: head/geth}
          compare-base: base
          fail-on-regression: 5
          fail-on-test-failure: true
          upload-artifacts: true
