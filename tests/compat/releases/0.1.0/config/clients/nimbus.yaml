# Nimbus's execution client
image: statusim/nimbus-eth1:performance
args:
  - --data-dir={datadir}
  - --max-peers=0
  - --rpc=true
  - --http-address={listen}
  - --http-port={rpc_port}
  - --jwt-secret={jwt}
  - --engine-api=true
  - --engine-api-port={engine_port}
  - --engine-api-address={listen}
  - --allowed-origins=*
  - --metrics=true
  - --metrics-address={listen}
  - --metrics-port={metrics_port}
genesis:
  flag: --custom-network=
process:
  executable: nimbus_execution_client
  drop_args: [--allowed-origins=*]
  args:
    - --listen-address={listen}
    - --tcp-port={spare_port}
