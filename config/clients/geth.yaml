# go-ethereum
image: ethereum/client-go:stable
args:
  - --config={files}/config.toml
  - --datadir={datadir}
  - --port=0
  - --syncmode=full
  - --maxpeers=0
  - --nodiscover
  - --bootnodes=
  - --snapshot=false
  - --nat=none
  - --http
  - --http.addr={listen}
  - --http.vhosts=*
  - --http.corsdomain=*
  - --http.api=admin,debug,web3,eth,net
  - --http.port={rpc_port}
  - --authrpc.jwtsecret={jwt}
  - --authrpc.addr={listen}
  - --authrpc.port={engine_port}
  - --authrpc.vhosts=*
  - --metrics
  - --metrics.port={metrics_port}
environment:
  # Older builds ignore the variable, where they would refuse the flag.
  GETH_CACHE_NOPRECOMPILE: "true"
result_cache:
  disabled_by:
    - --cache.noprecompile
    - --cache.noprecompile=true
    - GETH_CACHE_NOPRECOMPILE=true
    - GETH_CACHE_NOPRECOMPILE=1
files:
  # In nanoseconds. By default geth gives up on a call after 30 s.
  config.toml: |
    [Node.HTTPTimeouts]
    ReadTimeout = 300000000000
    ReadHeaderTimeout = 300000000000
    WriteTimeout = 300000000000
    IdleTimeout = 120000000000
genesis:
  flag: --override.genesis=
rollback:
  method: debug_setHead
  param: hex-number
  forgets: true
  # Only --state.scheme=hash answers the probe. It drops older states, and then lands on block 0.
  depth: 127
  depth_probe: debug_getTrieFlushInterval
garbage_collector: go
block_log_format: geth
compaction:
  args: [db, compact, "--datadir={datadir}"]
  inspect_args: [db, inspect, "--datadir={datadir}"]
process:
  # --port=0 listens for peers on every interface, and the wildcards admit any web page.
  drop_args: [--port=0, --http.vhosts=*, --http.corsdomain=*, --authrpc.vhosts=*]
  args: [--ipcdisable]
  files:
    config.toml: |

      [Node.P2P]
      ListenAddr = ""
