# The small servers of this folder. Each test gives one as the instance's entrypoint.
args: ["{datadir}", "{rpc_port}", "{engine_port}", "{listen}"]
genesis:
  flag: --ignored=
