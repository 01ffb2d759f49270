# Benchmarks geth's default branch every night, keeps the runs on the runner, and writes their history
# to the job summary. Replace OWNER/rewind, and narrow `runs-on` until it names one machine.
name: Nightly benchmark

on:
  schedule:
    - cron: 17 2 * * *
  workflow_dispatch:

permissions:
  contents: read

concurrency: nightly-benchmark

jobs:
  nightly:
    # Runs of different hosts form separate series, so this must be the same machine every night.
    runs-on: [self-hosted, linux]
    timeout-minutes: 240
    env:
      # The runner's user must own this directory. It holds the suite and all runs.
      KEPT: /var/lib/rewind-nightly
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - name: Build
        run: go build -o geth ./cmd/geth

      - id: rewind
        uses: OWNER/rewind@main
        with:
          mode: install
      - name: Generate the suite on the first night
        run: test -f "$KEPT/suite/config.yaml" || rewind-bench generate --out "$KEPT/suite" --geth ./geth

      - id: benchmark
        uses: OWNER/rewind@main
        with:
          executable: ${{ steps.rewind.outputs.executable }}
          run-config-files: ${{ env.KEPT }}/suite/config.yaml
          run-config: |
            runner:
              cleanup_on_start: true
              benchmark: {repeats: 1, captures: 3}
              instances:
                - {id: geth, client: geth, executable: ./geth, rollback_strategy: auto}
          run-args: --queue
          upload-artifacts: true

      - name: Keep the run, and show the history
        env:
          RUN_DIR: ${{ steps.benchmark.outputs.run-dir }}
        run: |
          copy=$KEPT/results/runs/$(basename "$RUN_DIR")
          mkdir -p "$copy"
          cp "$RUN_DIR/config.json" "$RUN_DIR/result.json" "$copy"
          rewind-bench history "$KEPT/results" --by github.sha --format markdown >>"$GITHUB_STEP_SUMMARY"
          rewind-bench report "$KEPT/results" --by github.sha --out history.html
      - uses: actions/upload-artifact@v6
        with:
          name: history
          path: history.html
