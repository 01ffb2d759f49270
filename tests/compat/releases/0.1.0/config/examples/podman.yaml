# Laid over process.yaml: the same suite in a container, under two strategies, with limits.
#
#   sudo rewind-bench run --config config/examples/process.yaml --config config/examples/podman.yaml
runner:
  container_runtime: podman
  client:
    config:
      drop_memory_caches: steps
      resource_limits:
        cpuset_count: 2
        memory: 8g
        swap_disabled: true
  instances:
    - &geth
      id: geth-recreate
      client: geth
      image: ${GETH_IMAGE:-ethereum/client-go:stable}
      pull_policy: if-not-present
      extra_args: [--debug.logslowblock=0]
      rollback_strategy: container-recreate
    - <<: *geth
      id: geth-in-place
      rollback_strategy: container-checkpoint-restore-in-place
