# The reference client of tools/refclient, for tests and large-memory benchmarks. It executes
# nothing, so its MGas/s say nothing of any real client.
args:
  - --datadir={datadir}
  - --http.addr={listen}
  - --http.port={rpc_port}
  - --authrpc.jwtsecret={jwt}
  - --authrpc.addr={listen}
  - --authrpc.port={engine_port}
genesis:
  flag: --override.genesis=
rollback:
  method: debug_setHead
  param: hex-number
  forgets: true
block_log_format: geth
process:
  executable: rewind-refclient
  bundled: true
