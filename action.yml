name: rewind
description: Benchmark Ethereum execution clients, with a verified reset before every test.
branding: {icon: rewind, color: blue}

inputs:
  run-config-urls:
    description: URLs of config files, separated by commas or lines. They are merged in order.
  run-config-files:
    description: Paths of config files, one a line. They are merged after the URLs.
  run-config:
    description: A config as YAML. It is merged last.
  run-args:
    description: More flags for `rewind-bench run`, or for `ab`. Quotes group words; nothing is expanded.
  ab-base:
    description: The program or image of a pull request's base. With `ab-head`, the action runs `rewind-bench ab`.
  ab-head:
    description: The program or image of its head. No config is then needed.
  fail-on-test-failure:
    description: Whether one test that is not ok fails the step.
    default: "false"
  compare-base:
    description: An instance's id, or an earlier run's directory, to compare the other run with.
  fail-on-regression:
    description: The slowdown against `ab-base` or `compare-base`, in percent, that fails the step.
  upload-artifacts:
    description: Whether the results, and any profiles, are uploaded.
    default: "false"
  artifact-name:
    description: The artifact's name, which must differ between the jobs of a matrix.
    default: benchmarkoor-${{ github.run_id }}
  github-token:
    description: For suites in GitHub artifacts, and for a private `git-repo` on this server.
    default: ${{ github.token }}
  mode:
    description: "`run` (or `all`), or `install`, which only puts rewind-bench on PATH."
    default: run
  git-repo:
    description: The repository to build from, as OWNER/NAME or a URL. By default the action's.
  git-ref:
    description: The branch, tag or commit to build. By default the action's own version.
  executable:
    description: A rewind-bench to use instead of building one, unless a repository or ref is given.
  install-dependencies:
    description: Whether what the config needs is installed where it is missing.
    default: "true"
  tmp-dir:
    description: Where datadir copies and downloads go. By default the config decides.
  docker-env:
    description: More environment for the run, one NAME=value a line. The step's `env` also counts.
  image:
    description: benchmarkoor's image. Ignored, with a warning.
  build-config-urls:
    description: For benchmarkoor's builder. Ignored, with a warning.
  build-config:
    description: For benchmarkoor's builder. Ignored, with a warning.
  build-args:
    description: For benchmarkoor's builder. Ignored, with a warning.

outputs:
  executable:
    description: The path of rewind-bench.
    value: ${{ steps.install.outputs.executable }}
  status:
    description: "`passed`, `tests-failed`, `failed` or `cancelled`."
    value: ${{ steps.finish.outputs.status }}
  results-dir:
    description: The directory with `runs/` and `suites/`.
    value: ${{ steps.finish.outputs.results-dir }}
  run-dir:
    description: The directory of the last instance's run; in a comparison, the head's.
    value: ${{ steps.finish.outputs.run-dir }}
  run-dirs:
    description: All run directories, as a JSON list.
    value: ${{ steps.finish.outputs.run-dirs }}
  tests-total:
    description: The number of tests, over all instances.
    value: ${{ steps.finish.outputs.tests-total }}
  tests-ok:
    description: Those that were measured.
    value: ${{ steps.finish.outputs.tests-ok }}
  tests-failed:
    description: Those that are `failed` or `cached`.
    value: ${{ steps.finish.outputs.tests-failed }}
  tests-not-run:
    description: Those that a run did not reach.
    value: ${{ steps.finish.outputs.tests-not-run }}
  median-mgas-per-s:
    description: The median over the tests of `run-dir`; empty if none was measured.
    value: ${{ steps.finish.outputs.median-mgas-per-s }}
  regression:
    description: With `fail-on-regression`, `true`, `false`, or `unknown` if a run is missing or unfinished, or the timings cannot be judged.
    value: ${{ steps.finish.outputs.regression }}

# Inputs reach the scripts only through `env`. `exec` lets a script get the signal of a cancellation.
runs:
  using: composite
  steps:
    - name: Install rewind-bench
      id: install
      shell: bash
      run: exec "$GITHUB_ACTION_PATH/tools/action/install.sh"
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        INPUT_MODE: ${{ inputs.mode }}
        INPUT_GIT_REPO: ${{ inputs.git-repo }}
        INPUT_GIT_REF: ${{ inputs.git-ref }}
        INPUT_EXECUTABLE: ${{ inputs.executable }}
        INPUT_GITHUB_TOKEN: ${{ inputs.github-token }}
        INPUT_INSTALL_DEPENDENCIES: ${{ inputs.install-dependencies }}
        INPUT_UPLOAD_ARTIFACTS: ${{ inputs.upload-artifacts }}
        INPUT_FAIL_ON_TEST_FAILURE: ${{ inputs.fail-on-test-failure }}
        INPUT_IMAGE: ${{ inputs.image }}
        INPUT_BUILDER: ${{ inputs.build-config-urls }}${{ inputs.build-config }}${{ inputs.build-args }}

    - name: Run the benchmark
      if: inputs.mode != 'install'
      shell: bash
      run: exec "$GITHUB_ACTION_PATH/tools/action/run.sh"
      env:
        ACTION_WORK: ${{ steps.install.outputs.work }}
        ACTION_JOB_ID: ${{ job.check_run_id }}
        INPUT_RUN_CONFIG_URLS: ${{ inputs.run-config-urls }}
        INPUT_RUN_CONFIG_FILES: ${{ inputs.run-config-files }}
        INPUT_RUN_CONFIG: ${{ inputs.run-config }}
        INPUT_RUN_ARGS: ${{ inputs.run-args }}
        INPUT_AB_BASE: ${{ inputs.ab-base }}
        INPUT_AB_HEAD: ${{ inputs.ab-head }}
        INPUT_COMPARE_BASE: ${{ inputs.compare-base }}
        INPUT_FAIL_ON_REGRESSION: ${{ inputs.fail-on-regression }}
        INPUT_GITHUB_TOKEN: ${{ inputs.github-token }}
        INPUT_INSTALL_DEPENDENCIES: ${{ inputs.install-dependencies }}
        INPUT_TMP_DIR: ${{ inputs.tmp-dir }}
        INPUT_DOCKER_ENV: ${{ inputs.docker-env }}

    - name: Write the summary
      id: finish
      if: always() && inputs.mode != 'install' && steps.install.outputs.work != ''
      shell: bash
      run: exec "$GITHUB_ACTION_PATH/tools/action/finish.sh"
      env:
        ACTION_WORK: ${{ steps.install.outputs.work }}
        INPUT_AB_BASE: ${{ inputs.ab-base }}
        INPUT_COMPARE_BASE: ${{ inputs.compare-base }}
        INPUT_FAIL_ON_REGRESSION: ${{ inputs.fail-on-regression }}
        INPUT_FAIL_ON_TEST_FAILURE: ${{ inputs.fail-on-test-failure }}

    - name: Pack the results
      id: pack
      if: always() && inputs.upload-artifacts == 'true' && steps.finish.outputs.results-dir != ''
      shell: bash
      run: exec "$GITHUB_ACTION_PATH/tools/action/pack.sh"
      env:
        ACTION_WORK: ${{ steps.install.outputs.work }}

    - name: Upload the results
      if: always() && steps.pack.outputs.results != ''
      uses: actions/upload-artifact@v6
      with:
        name: ${{ inputs.artifact-name }}
        path: ${{ steps.pack.outputs.results }}

    - name: Upload the profiles
      if: always() && steps.pack.outputs.profiles != ''
      uses: actions/upload-artifact@v6
      with:
        name: profiles-${{ inputs.artifact-name }}
        path: ${{ steps.pack.outputs.profiles }}
