# Laid over process.yaml: a client from a definition of the user's own. EthereumJS is slow, so
# generate small blocks for it.
#
#   rewind-bench run --config config/examples/process.yaml --config config/examples/ethereumjs.yaml
runner:
  client_dirs: ["${CLIENT_DIR:-config/examples/clients}"]
  instances:
    - id: ethereumjs
      client: ethereumjs
      genesis: ${SUITE:-out/suite}/genesis.json
      rollback_strategy: container-recreate
