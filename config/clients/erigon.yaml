# Erigon takes its genesis in a step of its own.
image: erigontech/erigon:latest
args:
  - --datadir={datadir}
  - --nat=none
  - --maxpeers=0
  - --txpool.disable
  - --nodiscover
  - --no-downloader
  - --torrent.download.rate=0
  - --torrent.upload.rate=0
  - --http
  - --http.addr={listen}
  - --http.port={rpc_port}
  - --http.vhosts=*
  - --http.corsdomain=*
  - --http.api=web3,eth,net,engine,debug
  - --authrpc.addr={listen}
  - --authrpc.port={engine_port}
  - --authrpc.vhosts=*
  - --authrpc.jwtsecret={jwt}
  - --metrics
  - --metrics.addr={listen}
  - --metrics.port={metrics_port}
  - --prune.mode=full
  - --log.dir.disable
  - --private.api.addr={listen}:{spare_port}
  - --externalcl
  - --fcu.timeout=0
  - --fcu.background.prune=false
  - --sync.parallel-state-flushing=false
init_args: [init, "--datadir={datadir}", "{genesis}"]
rollback:
  method: debug_setHead
  param: hex-number
garbage_collector: go
block_log_format: erigon
compaction:
  args: [db, compact, "--datadir={datadir}"]
  inspect_args: [seg, du, --verbose, "--datadir={datadir}"]
  prepare:
    seg-retire: seg retire --datadir={datadir}
process:
  # It has no flag for the address of its peer port, so a run warns of that port.
  drop_args: [--http.vhosts=*, --http.corsdomain=*, --authrpc.vhosts=*]
