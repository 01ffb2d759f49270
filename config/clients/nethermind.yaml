# Nethermind. For a snapshot whose root holds mainnet/, add --Init.BaseDbPath={datadir}/mainnet.
image: nethermind/nethermind:latest
args:
  - --datadir={datadir}
  - --Network.DiscoveryPort=0
  - --Network.MaxActivePeers=0
  - --Init.DiscoveryEnabled=false
  - --Sync.MaxAttemptsToUpdatePivot=0
  - --Network.ExternalIp=127.0.0.1
  - --JsonRpc.Enabled=true
  - --JsonRpc.Host={listen}
  - --JsonRpc.Port={rpc_port}
  - --JsonRpc.EnabledModules=Net,Eth,Consensus,Subscribe,Web3,Admin,Debug,Rpc,Health,TxPool
  - --JsonRpc.JwtSecretFile={jwt}
  - --JsonRpc.EngineHost={listen}
  - --JsonRpc.EnginePort={engine_port}
  - --Metrics.Enabled=true
  - --Metrics.ExposePort={metrics_port}
  - --config=none
  - --HealthChecks.Enabled=true
  - --Init.AutoDump=None
  - --Merge.NewPayloadBlockProcessingTimeout=70000
  - --Merge.TerminalTotalDifficulty=0
environment:
  # Each version knows one of these. An unknown flag stops the start, and an unknown variable does not.
  NETHERMIND_BLOCKSCONFIG_CACHEPRECOMPILESONBLOCKPROCESSING: "false"
  NETHERMIND_BLOCKSCONFIG_PRECOMPILECACHEMAXKILOBYTES: "0"
result_cache:
  disabled_by:
    - --Blocks.PrecompileCacheMaxKilobytes=0
    - --Blocks.CachePrecompilesOnBlockProcessing=false
    - NETHERMIND_BLOCKSCONFIG_PRECOMPILECACHEMAXKILOBYTES=0
    - NETHERMIND_BLOCKSCONFIG_CACHEPRECOMPILESONBLOCKPROCESSING=false
genesis:
  flag: --Init.ChainSpecPath=
  form: nethermind
  eest_file: nethermind/chainspec.json
rollback:
  method: debug_resetHead
  param: hash
  # It moves its head only while it is paused. Older versions move only a stored pointer, which the check after a
  # reset notices.
  pause: admin_pauseBlockProcessing
  resume: admin_resumeBlockProcessing
criu:
  # CRIU cannot dump an inotify watch on a file of an overlay root.
  patch:
    path: /nethermind/NLog.config
    find: autoReload="true"
    replace: autoReload="false"
block_log_format: nethermind
process:
  args:
    - --Metrics.ExposeHost={listen}
    - --Network.LocalIp={listen}
    - --Network.P2PPort={spare_port}
