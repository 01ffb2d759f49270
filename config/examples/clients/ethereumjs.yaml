# EthereumJS (@ethereumjs/client): a client that rewind-bench does not ship, added by this file.
args:
  - --dataDir={datadir}
  - --sync=none
  - --discDns=false
  - --discV4=false
  - --maxPeers=0
  - --rpc
  - --rpcAddr={listen}
  - --rpcPort={rpc_port}
  - --rpcEngine
  - --rpcEngineAddr={listen}
  - --rpcEnginePort={engine_port}
  - --jwtSecret={jwt}
  - --no-logFile
genesis:
  flag: --gethGenesis=
# For the genesis block, 0.10.5 answers success and leaves the head where it was. The check after
# each reset notices that.
rollback:
  method: debug_setHead
  param: hex-number
