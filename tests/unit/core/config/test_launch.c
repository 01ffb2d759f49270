/* Commands, environments, files and genesis overrides. */
#include "core/config/client/launch.h"
#include "core/json/scan.h"
#include "tests/unit/core/config/loading.h"

static const struct rw_places on_host = {.datadir = "/d",
                                         .jwt = "/j",
                                         .genesis = "/g",
                                         .files = "/f",
                                         .listen = "127.0.0.1",
                                         .rpc_port = 1,
                                         .engine_port = 2,
                                         .metrics_port = 3,
                                         .spare_port = 4,
                                         .is_process = true};

static const struct rw_instance *instance_of(const char *client)
{
    RW_AUTO_FREE char *file = rw_format("runner.instances: [{id: a, client: %s}]", client);
    return load_instance(file);
}

static const char *command_at(const struct rw_instance *instance, struct rw_places places)
{
    RW_AUTO_STRV struct rw_strv argv = {0};
    rw_launch_command(instance, &places, &argv);
    return joined(rw_strv_view(&argv));
}

static const char *command_of(const struct rw_instance *instance)
{
    return command_at(instance, rw_launch_container_places(instance, true));
}

Test(command, in_a_container_is_benchmarkoors_but_for_what_the_manual_lists)
{
    static const char *const expected[][2] = {
        {"geth", "--config=/tmp/config.toml --datadir=/data --port=0 --syncmode=full --maxpeers=0 "
                 "--nodiscover --bootnodes= --snapshot=false --nat=none --http --http.addr=0.0.0.0 "
                 "--http.vhosts=* --http.corsdomain=* --http.api=admin,debug,web3,eth,net "
                 "--http.port=8545 --authrpc.jwtsecret=/tmp/jwtsecret --authrpc.addr=0.0.0.0 "
                 "--authrpc.port=8551 --authrpc.vhosts=* --metrics --metrics.port=8008 "
                 "--override.genesis=/tmp/genesis.json"},
        {"nethermind",
         "--datadir=/data --Network.DiscoveryPort=0 --Network.MaxActivePeers=0 "
         "--Init.DiscoveryEnabled=false --Sync.MaxAttemptsToUpdatePivot=0 "
         "--Network.ExternalIp=127.0.0.1 --JsonRpc.Enabled=true --JsonRpc.Host=0.0.0.0 "
         "--JsonRpc.Port=8545 "
         "--JsonRpc.EnabledModules=Net,Eth,Consensus,Subscribe,Web3,Admin,Debug,Rpc,Health,TxPool"
         " --JsonRpc.JwtSecretFile=/tmp/jwtsecret --JsonRpc.EngineHost=0.0.0.0 "
         "--JsonRpc.EnginePort=8551 --Metrics.Enabled=true --Metrics.ExposePort=8008 "
         "--config=none --HealthChecks.Enabled=true --Init.AutoDump=None "
         "--Merge.NewPayloadBlockProcessingTimeout=70000 --Merge.TerminalTotalDifficulty=0 "
         "--Init.ChainSpecPath=/tmp/genesis.json"},
        {"besu",
         "--data-path=/data --data-storage-format=BONSAI --p2p-enabled=true --sync-mode=FULL "
         "--max-peers=0 --discovery-enabled=false --rpc-http-enabled=true "
         "--rpc-http-host=0.0.0.0 --rpc-http-port=8545 "
         "--rpc-http-api=ETH,NET,DEBUG,MINER,NET,PERM,ADMIN,TXPOOL,WEB3 "
         "--rpc-http-cors-origins=* --Xhttp-timeout-seconds=660 --host-allowlist=* "
         "--engine-rpc-enabled=true --engine-jwt-secret=/tmp/jwtsecret --engine-rpc-port=8551 "
         "--engine-host-allowlist=* --metrics-enabled=true --metrics-host=0.0.0.0 "
         "--metrics-port=8008 --genesis-file=/tmp/genesis.json"},
        {"erigon",
         "--datadir=/data --nat=none --maxpeers=0 --txpool.disable --nodiscover --no-downloader "
         "--torrent.download.rate=0 --torrent.upload.rate=0 --http --http.addr=0.0.0.0 "
         "--http.port=8545 --http.vhosts=* --http.corsdomain=* "
         "--http.api=web3,eth,net,engine,debug --authrpc.addr=0.0.0.0 --authrpc.port=8551 "
         "--authrpc.vhosts=* --authrpc.jwtsecret=/tmp/jwtsecret --metrics --metrics.addr=0.0.0.0"
         " --metrics.port=8008 --prune.mode=full --log.dir.disable "
         "--private.api.addr=0.0.0.0:9090 --externalcl --fcu.timeout=0 "
         "--fcu.background.prune=false --sync.parallel-state-flushing=false"},
        {"reth",
         "node --datadir=/var/lib/reth --http --http.addr=0.0.0.0 "
         "--http.api=admin,debug,eth,net,trace,txpool,web3,rpc,reth,ots,flashbots,miner,mev "
         "--http.port=8545 --authrpc.jwtsecret=/tmp/jwtsecret --authrpc.addr=0.0.0.0 "
         "--authrpc.port=8551 --engine.disable-precompile-cache --disable-discovery "
         "--no-persist-peers --nat=none --log.file.max-files=0 --chain=/tmp/genesis.json"},
        {"nimbus", "executionClient --data-dir=/data --max-peers=0 --rpc=true --rpc-api=eth,debug "
                   "--http-address=0.0.0.0 --http-port=8545 "
                   "--jwt-secret=/tmp/jwtsecret --engine-api=true --engine-api-port=8551 "
                   "--engine-api-address=0.0.0.0 --allowed-origins=* --metrics=true "
                   "--metrics-address=0.0.0.0 --metrics-port=8008 --network=/tmp/genesis.json"},
        {"ethrex",
         "--datadir=/data --p2p.disabled --syncmode=full --http.addr=0.0.0.0 --http.port=8545 "
         "--http.api=eth,net,web3,debug,admin --authrpc.addr=0.0.0.0 --authrpc.port=8551 "
         "--authrpc.jwtsecret=/tmp/jwtsecret --metrics --metrics.port=8008 "
         "--network=/network-config/genesis.json"},
    };
    for (size_t i = 0; i < RW_COUNT(expected); i++)
        cr_assert_str_eq(command_of(instance_of(expected[i][0])), expected[i][1]);
}

Test(command, as_a_process_holds_no_fixed_port_path_or_open_address)
{
    for (const char *const *client =
             RW_ARGV("geth", "nethermind", "besu", "erigon", "reth", "nimbus", "ethrex");
         *client; client++) {
        const char *command = command_at(instance_of(*client), on_host);
        for (const char *const *bad =
                 RW_ARGV("0.0.0.0", "8545", "8551", "8008", "9090", "/tmp", "/data", "*", "{");
             *bad; bad++)
            cr_assert_null(strstr(command, *bad), "%s: %s", *bad, command);
    }
}

Test(command, an_extra_argument_removes_only_an_earlier_one_with_an_equals_sign)
{
    const struct rw_instance *instance =
        load_instance(GETH "    command: [--a=0, --http, --ab=1, --A=1, --mode=full]\n"
                           "    extra_args: [--a=1, --a=2, --http=false, --mode, snap]\n");
    cr_assert_str_eq(command_of(instance),
                     "--http --ab=1 --A=1 --mode=full --override.genesis=/tmp/genesis.json "
                     "--a=1 --a=2 --http=false --mode snap");
    instance = load_instance(GETH "    command: [x]\n    extra_args: [--override.genesis=/own]\n");
    cr_assert_str_eq(command_of(instance), "x --override.genesis=/own");
}

Test(command, drop_args_removes_a_default_by_its_text_or_its_name)
{
    scratch_write("mine/geth.yaml",
                  "image: i\ngenesis.flag: --g=\nprocess.args: [--p=1]\n"
                  "args: [run, --a=1, --ab=1, --b=1, --c, --cd, '--d={datadir}']");
    const char *dirs = "runner.client_dirs: [mine]\n";
    const struct rw_instance *instance =
        load_instance(GETH "    drop_args: [--a, --b=1, --c, '--d={datadir}', --g, --p]\n"
                           "    extra_args: [--c, --a, '2']\n",
                      dirs, "runner.container_runtime: process\n");
    cr_assert_str_empty(warnings());
    cr_assert_str_eq(command_at(instance, on_host), "run --ab=1 --cd --c --a 2");

    instance = load_instance(GETH "    drop_args: [--b=2, --p, --]\n", dirs);
    cr_assert_str_eq(command_of(instance),
                     "run --a=1 --ab=1 --b=1 --c --cd --d=/data --g=/tmp/genesis.json");
    assert_contains(warnings(), "1.yaml:4: runner.instances[0].drop_args: '--b=2' removes nothing");
    assert_contains(warnings(), "'--p' removes nothing");

    instance = load_instance(GETH "    command: [--c]\n    drop_args: [--c, --g]\n", dirs);
    cr_assert_str_eq(command_of(instance), "--c");
    assert_contains(warnings(), "'--c' removes nothing");
}

Test(command, has_a_default_flag_once_if_extra_args_repeats_it)
{
    scratch_write("mine/geth.yaml", "image: i\nargs: [--a, --mode, full, --z]");
    cr_assert_str_eq(command_of(load_instance(GETH "    extra_args: [--z, --a, --mode, full]\n",
                                              "runner.client_dirs: [mine]\n")),
                     "--mode full --z --a --mode full");
}

Test(command, besu_starts_without_its_images_script_unless_the_instance_says_otherwise)
{
    const char *besu = "runner.instances: [{id: a, client: besu}]\n";
    cr_assert_str_eq(joined(load_instance(besu)->entrypoint), "/opt/besu/bin/besu");
    cr_assert_null(*load_instance(besu, "runner.container_runtime: process")->entrypoint);
    const char *own = "runner.instances: [{id: a, client: besu, entrypoint: [own]}]";
    cr_assert_str_eq(joined(load_instance(own)->entrypoint), "own");
}

Test(clients, have_the_rollback_calls_that_their_sources_have)
{
    for (const char *const *name = RW_ARGV("geth", "besu", "erigon", "ethrex", "nimbus"); *name;
         name++) {
        const struct rw_client_definition *client = instance_of(*name)->client;
        cr_assert_str_eq(client->rollback_method, "debug_setHead");
        cr_assert(rw_streq(*name, "besu") ? rw_streq(client->rollback_extra_params, "[true]")
                                          : !client->rollback_extra_params);
    }
    cr_assert_null(instance_of("reth")->client->rollback_method);
}

Test(command, fills_in_only_known_placeholders)
{
    const struct rw_instance *instance =
        load_instance(GETH "    command: ['{datadir}/db', '{\"a\":{x}}', '$${jwt}']\n    "
                           "extra_args: ['{rpc_port}']\n");
    cr_assert_str_eq(command_at(instance, on_host),
                     "/d/db {\"a\":{x}} ${jwt} --override.genesis=/g 1");
}

Test(command, the_init_step_needs_a_genesis_and_no_datadir)
{
    RW_AUTO_STRV struct rw_strv argv = {0};
    const struct rw_instance *erigon = instance_of("erigon");
    struct rw_places with = rw_launch_container_places(erigon, true);
    struct rw_places without = rw_launch_container_places(erigon, false);
    cr_assert_not(rw_launch_init_command(erigon, &without, &argv));
    cr_assert(rw_launch_init_command(erigon, &with, &argv));
    cr_assert_str_eq(joined(rw_strv_view(&argv)), "init --datadir=/data /tmp/genesis.json");
    erigon = load_instance("runner.instances: [{id: a, client: erigon, datadir.source_dir: d}]");
    cr_assert_not(rw_launch_init_command(erigon, &on_host, &argv));
    cr_assert_not(rw_launch_init_command(instance_of("geth"), &on_host, &argv));
}

static const char *environment_of(const struct rw_instance *instance, bool for_criu)
{
    RW_AUTO_STRV struct rw_strv env = {0};
    rw_launch_environment(instance, for_criu, &env);
    return joined(rw_strv_view(&env));
}

Test(environment, adds_to_the_users_own_godebug_for_criu)
{
    cr_assert_str_eq(environment_of(instance_of("geth"), false), "GETH_CACHE_NOPRECOMPILE=true");
    cr_assert_str_eq(environment_of(instance_of("besu"), true),
                     "BESU_USER_NAME=root GODEBUG=multipathtcp=0");
    const struct rw_instance *own =
        load_instance(GETH "    environment: {GODEBUG: 'multipathtcp=1,gctrace=1', A1: b, A: c}\n");
    cr_assert_str_eq(environment_of(own, false),
                     "A=c A1=b GETH_CACHE_NOPRECOMPILE=true GODEBUG=multipathtcp=1,gctrace=1");
    cr_assert_str_eq(environment_of(own, true),
                     "A=c A1=b GETH_CACHE_NOPRECOMPILE=true GODEBUG=gctrace=1,multipathtcp=0");
}

Test(files, geth_gets_its_timeouts_and_as_a_process_no_peer_port)
{
    struct rw_error err;
    RW_AUTO_STRV struct rw_strv names = {0};
    const struct rw_instance *geth = instance_of("geth");
    struct rw_places container = rw_launch_container_places(geth, false);
    assert_ok(rw_launch_files(geth, &container, scratch_dir(), &names, &err));
    cr_assert_str_eq(joined(rw_strv_view(&names)), "config.toml");
    assert_contains(scratch_read("config.toml"), "WriteTimeout = 300000000000");
    cr_assert_null(strstr(scratch_read("config.toml"), "P2P"));
    assert_ok(rw_launch_files(geth, &on_host, scratch_dir(), &names, &err));
    assert_contains(scratch_read("config.toml"), "[Node.P2P]\nListenAddr = \"\"");
}

Test(files, the_log_patch_changes_the_first_match)
{
    RW_AUTO_BUF struct rw_buf out = {0};
    const struct rw_client_patch *patch = &instance_of("nethermind")->client->criu_patch;
    cr_assert_not(rw_launch_patch(patch, rw_span_of("<nlog>"), &out));
    cr_assert(
        rw_launch_patch(patch, rw_span_of("<a autoReload=\"true\" autoReload=\"true\">"), &out));
    cr_assert_str_eq(out.data, "<a autoReload=\"false\" autoReload=\"true\">");
}

Test(clients, a_users_own_file_comes_first_and_is_checked)
{
    const char *dirs = "runner.client_dirs: [mine]\n";
    scratch_write("mine/geth.yml", "image: own\nargs: [$HOME]\n");
    cr_assert_str_eq(command_of(load_instance(GETH, dirs)), "$HOME");
    scratch_write("mine/geth.yml", "args: [a]\nrollback: {method: m, param: hex}\n");
    assert_refused("mine/geth.yml:2: rollback.param: 'hex' is not one of", GETH, dirs);
    scratch_write("mine/geth.yml", "args: [a]\nrollback: {method: m, pause: p}\n");
    assert_refused("'pause' and 'resume' need each other", GETH, dirs);
    scratch_write("mine/geth.yml", "args: [a]\nrollback: {method: m, extra_params: {a: b}}\n");
    assert_refused("mine/geth.yml:2: rollback.extra_params", GETH, dirs);
    scratch_write("mine/geth.yml", "args: [a]\nfiles: {../x: y}\n");
    assert_refused("not a plain file name", GETH, dirs);
}

static const char *overridden(const char *keys, const char *genesis)
{
    struct rw_error err;
    RW_AUTO_BUF struct rw_buf out = {0};
    RW_AUTO_FREE char *file = rw_format(GETH "    %s\n", keys);
    if (rw_launch_genesis(load_instance(file), rw_span_of(genesis), &out, &err) < 0)
        return joined(RW_ARGV(err.message));
    assert_ok(rw_scan_check(rw_span_of(out.data), &err));
    return joined(RW_ARGV(out.data));
}

Test(genesis, a_fork_override_leaves_all_else_byte_for_byte)
{
    cr_assert_str_eq(
        overridden(
            "genesis_fork_override: {Osaka: 18446744073709551615, prague: 0}",
            " {\"x\": 1.0,\"config\":{\"ttd\": 58750000000000000000001, \"pragueTime\":9 }}\n"),
        " {\"x\": 1.0,\"config\":{\"ttd\": 58750000000000000000001, \"pragueTime\":0, "
        "\"osakaTime\": 18446744073709551615 }}\n");
}

Test(genesis, a_new_fork_inherits_the_blob_parameters_in_force)
{
    cr_assert_str_eq(overridden("genesis_fork_override.amsterdam: 5",
                                "{\"config\":{\"bpo1Time\":1,\"blobSchedule\":"
                                "{\"osaka\":[6],\"bpo1\":[10],\"bpo2\":[14]}}}"),
                     "{\"config\":{\"bpo1Time\":1,\"blobSchedule\":{\"osaka\":[6],\"bpo1\":[10],"
                     "\"bpo2\":[14], \"amsterdam\": [10]}, \"amsterdamTime\": 5}}");
}

Test(genesis, an_eip_override_writes_hex_into_a_chainspec)
{
    const char *keys = "genesis_eip_override: {timestamp: 255, eips: [1, 22]}";
    cr_assert_str_eq(overridden(keys, "{\"params\":{}}"),
                     "{\"params\":{\"eip1TransitionTimestamp\": \"0xff\", "
                     "\"eip22TransitionTimestamp\": \"0xff\"}}");
    const char *message = overridden(keys, "{\"config\":{}}");
    assert_contains(message, "needs a genesis with a \"params\" object");
    message = overridden(keys, "<html>");
    assert_contains(message, "applying genesis_eip_override");
}
