# geth from PATH as a plain process, on a suite from `rewind-bench generate --out out/suite`.
#
#   rewind-bench run --config config/examples/process.yaml
runner:
  container_runtime: process
  benchmark:
    results_dir: out/results
    tests:
      filter: "${FILTER:-}"
      source:
        local:
          base_dir: ${SUITE:-out/suite}
          pre_run_steps: [pre-run/*.txt]
          steps:
            setup: [setup/*/*.txt]
            test: [testing/*/*.txt]
  client:
    config:
      genesis:
        geth: ${SUITE:-out/suite}/genesis.json
  instances:
    - id: geth
      client: geth
