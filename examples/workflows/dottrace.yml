# Profiles one test on Nethermind with dotTrace, and converts the snapshots to XML, which JetBrains'
# tools can do only on Windows. Replace OWNER/rewind, and keep a config in bench.yaml whose instance
# is one of Nethermind's diagnostic images.
name: Profile with dotTrace

on:
  workflow_dispatch:
    inputs:
      filter:
        description: The test to profile. Only the first one that matches runs cold
        required: true
      dottrace-version:
        description: The version of dotTrace in the image, which Reporter.exe must match
        required: true

permissions:
  contents: read

jobs:
  profile:
    runs-on: [self-hosted, linux]
    timeout-minutes: 240
    steps:
      - uses: actions/checkout@v5
      - uses: OWNER/rewind@main
        env:
          BENCHMARKOOR_RUNNER_BENCHMARK_TESTS_FILTER: ${{ inputs.filter }}
        with:
          run-config-files: bench.yaml
          run-config: |
            runner:
              client:
                config: {rollback_strategy: auto, profiler: dottrace}
          run-args: --queue
          upload-artifacts: true
          artifact-name: nethermind

  convert:
    needs: profile
    if: ${{ !cancelled() }}
    runs-on: windows-latest
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
        with:
          repository: OWNER/rewind
          path: rewind
          sparse-checkout: tools/action
      # A pattern, unlike a name, may match nothing.
      - uses: actions/download-artifact@v7
        with:
          pattern: profiles-nethermind
          merge-multiple: true
      - name: Get Reporter.exe
        env:
          VERSION: ${{ inputs.dottrace-version }}
        run: >-
          nuget install JetBrains.dotTrace.CommandLineTools.windows-x64 -Version "$VERSION"
          -OutputDirectory jetbrains
      - name: Convert
        run: |
          if [[ -f profiles.tar.gz ]]; then tar -xzf profiles.tar.gz; fi
          reporter=$(find jetbrains -name Reporter.exe -print -quit)
          bash rewind/tools/action/dottrace-xml.sh "$reporter" results/runs xml
      - uses: actions/upload-artifact@v6
        with:
          name: dottrace-xml
          path: xml
          if-no-files-found: ignore
