# One suite in four parts on four runners, which must be alike, and a job that merges the parts into
# one run. Replace OWNER/rewind, and keep a config with one instance in bench.yaml.
name: Sharded benchmark

on: workflow_dispatch

permissions:
  contents: read

jobs:
  shard:
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    runs-on: [self-hosted, linux]
    timeout-minutes: 720
    steps:
      - uses: actions/checkout@v5
      - uses: OWNER/rewind@main
        with:
          run-config-files: bench.yaml
          run-args: --queue --shard ${{ matrix.shard }}/${{ strategy.job-total }}
          upload-artifacts: true
          artifact-name: shard-${{ matrix.shard }}

  merge:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    steps:
      - uses: OWNER/rewind@main
        with:
          mode: install
      - uses: actions/download-artifact@v7
        with:
          pattern: shard-*
          path: shards
      - name: Merge
        run: |
          find shards -name benchmarkoor-results.tar.gz -exec tar -xzf {} ';'
          rewind-bench merge --out merged results/runs/*/
          rewind-bench summary --format markdown merged >>"$GITHUB_STEP_SUMMARY"
          rewind-bench report merged --out report.html
          tar -czf merged.tar.gz merged
      - uses: actions/upload-artifact@v6
        with:
          name: merged
          path: |
            merged.tar.gz
            report.html
