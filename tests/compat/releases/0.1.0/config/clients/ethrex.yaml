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
genesis:
  flag: --network=
  path: /network-config/genesis.json
process:
  args:
    - --metrics.addr={listen}
