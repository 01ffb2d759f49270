# reth. It gets no --full, with which it cannot restart on a young chain. A snapshot's reth.toml says how to prune.
# Its debug_setHead answers success and does nothing, so it has no rollback call.
image: ghcr.io/paradigmxyz/reth:latest
data_dir: /var/lib/reth
args:
  - node
  - --datadir={datadir}
  - --http
  - --http.addr={listen}
  - --http.api=admin,debug,eth,net,trace,txpool,web3,rpc,reth,ots,flashbots,miner,mev
  - --http.port={rpc_port}
  - --authrpc.jwtsecret={jwt}
  - --authrpc.addr={listen}
  - --authrpc.port={engine_port}
  - --engine.disable-precompile-cache
  # It looks for no peers, dials none that a snapshot lists, and asks nobody for its own address.
  - --disable-discovery
  - --no-persist-peers
  - --nat=none
  # Its log files would go to the user's home. Its output is in the run's container.log.
  - --log.file.max-files=0
environment:
  RUST_LOG_STYLE: never
  # Some images turn on this cache of transactions' senders.
  RETH_ENGINE_SENDER_RECOVERY_CACHE: "false"
result_cache:
  disabled_by: [--engine.disable-precompile-cache]
genesis:
  flag: --chain=
block_log_format: reth
process:
  args:
    - --addr={listen}
    - --port={spare_port}
    - --ipcdisable
