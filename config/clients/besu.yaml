# Besu
image: hyperledger/besu:latest
# The image's own script changes the datadir's owner, and starts Besu under su, which kills it 2 s after a SIGTERM.
entrypoint: [/opt/besu/bin/besu]
args:
  - --data-path={datadir}
  - --data-storage-format=BONSAI
  # Without its peer network, 26.6.1 answers SYNCING for ever. The next flags keep it from finding peers.
  - --p2p-enabled=true
  - --sync-mode=FULL
  - --max-peers=0
  - --discovery-enabled=false
  - --rpc-http-enabled=true
  - --rpc-http-host={listen}
  - --rpc-http-port={rpc_port}
  - --rpc-http-api=ETH,NET,DEBUG,MINER,NET,PERM,ADMIN,TXPOOL,WEB3
  - --rpc-http-cors-origins=*
  - --Xhttp-timeout-seconds=660
  - --host-allowlist=*
  - --engine-rpc-enabled=true
  - --engine-jwt-secret={jwt}
  - --engine-rpc-port={engine_port}
  - --engine-host-allowlist=*
  - --metrics-enabled=true
  - --metrics-host={listen}
  - --metrics-port={metrics_port}
environment:
  # The image's script reads this, if an instance names that script as its entry point.
  BESU_USER_NAME: root
result_cache:
  enabled_by: [--cache-precompiles, --cache-precompiles=true, BESU_CACHE_PRECOMPILES=true]
genesis:
  flag: --genesis-file=
  form: besu
  eest_file: besu/genesis.json
rollback:
  method: debug_setHead
  param: hex-number
  # Without it, the head moves and the world state stays.
  extra_params: [true]
block_log_format: besu
process:
  drop_args: [--rpc-http-cors-origins=*, --host-allowlist=*, --engine-host-allowlist=*]
  args:
    - --p2p-interface={listen}
    - --p2p-port={spare_port}
    - --nat-method=NONE
