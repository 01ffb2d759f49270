# ethrex
image: ghcr.io/lambdaclass/ethrex:latest
args:
  - --datadir={datadir}
  - --p2p.disabled
  - --syncmode=full
  - --http.addr={listen}
  - --http.port={rpc_port}
  - --http.api=eth,net,web3,debug,admin
  - --authrpc.addr={listen}
  - --authrpc.port={engine_port}
  - --authrpc.jwtsecret={jwt}
  - --metrics
  - --metrics.port={metrics_port}
environment:
  ETHREX_NO_PRECOMPILE_CACHE: "true"
result_cache:
  disabled_by: [--no-precompile-cache, ETHREX_NO_PRECOMPILE_CACHE=true]
genesis:
  flag: --network=
  path: /network-config/genesis.json
rollback:
  method: debug_setHead
  param: hex-number
process:
  args:
    - --metrics.addr={listen}
