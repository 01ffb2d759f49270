/* The manifest's table. A test fails for a config key or a definition's key that no row names. */
#include "results/model/manifest.h"

/* clang-format off */
#define ON_EACH(resume, compare, merge, track) \
    .effects = {RW_##resume, RW_##compare, RW_##merge, RW_##track}
/* As a rule, a history keeps apart the runs that a comparison warns of. */
#define ON(resume, compare, merge) ON_EACH(resume, compare, merge, compare)
#define UNLESS_UNKNOWN .may_be_unknown = true
/* The run stores every one of these keys, so only a run of an earlier release lacks one. */
#define DEFINITION(key) {ON(REFUSES, WARNS, WARNS), .setting = "definition." key, UNLESS_UNKNOWN}
#define DEFINITION_SECTION(key) \
    {ON(REFUSES, WARNS, WARNS), .setting = "definition." key, .type = RW_MANIFEST_SECTION, UNLESS_UNKNOWN}

const struct rw_manifest_row rw_manifest_rows[] = {
    {ON(REFUSES, WARNS, REFUSES), "measuring method", .type = RW_MANIFEST_METHOD, UNLESS_UNKNOWN,
     .advice = "; the releases have other defaults, so measure both with one release"},

    /* The suite. */
    {ON(REFUSES, WARNS, REFUSES), "suite", .path = "suite_hash",
     .covers = "benchmark.tests.filter benchmark.tests.source.*.pre_run_steps "
               "benchmark.tests.source.*.steps.* benchmark.tests.source.local.base_dir "
               "benchmark.tests.source.git.repo benchmark.tests.source.git.version "
               "benchmark.tests.source.archive.file benchmark.tests.source.archive.parts "
               "benchmark.tests.source.chain.payloads benchmark.tests.source.chain.fcus "
               "benchmark.tests.source.chain.skip benchmark.tests.source.chain.warmup "
               "benchmark.tests.source.chain.amount "
               "benchmark.tests.source.eest_fixtures.github_re* "
               "benchmark.tests.source.eest_fixtures.*fixtures_*"},
    {ON(REFUSES, WARNS, REFUSES), "hash of the warm-up steps", .path = "rewind.manifest.warm_up_hash",
     .covers = "benchmark.tests.source.*.warm_up_steps"},
    {ON(REFUSES, WARNS, REFUSES), .setting = "benchmark.tests.measured_blocks", UNLESS_UNKNOWN},
    {ON_EACH(IS_FREE, IS_FREE, IS_FREE, WARNS), "shard", .path = "rewind.shard"},

    /* The client. Its build and its arguments are what a comparison is about. */
    {ON_EACH(REFUSES, IS_FREE, REFUSES, WARNS), "instance", .path = "instance.id", .covers = "id",
     UNLESS_UNKNOWN},
    {ON_EACH(REFUSES, IS_FREE, REFUSES, WARNS), "client", .path = "instance.client",
     .covers = "client", UNLESS_UNKNOWN},
    {ON(REFUSES, WARNS, WARNS), "runtime", .path = "instance.container_runtime",
     .covers = "container_runtime", UNLESS_UNKNOWN},
    {ON(REFUSES, IS_FREE, REFUSES), "client's version", .path = "instance.client_version",
     UNLESS_UNKNOWN},
    {ON(REFUSES, IS_FREE, WARNS), "image", .path = "instance.image_sha256",
     .covers = "image pull_policy definition.image", UNLESS_UNKNOWN},
    {ON(REFUSES, IS_FREE, WARNS), "SHA-256 of the client's files", .path = "rewind.manifest.files",
     .type = RW_MANIFEST_HASHES},
    {ON(REFUSES, IS_FREE, WARNS), "SHA-256 of the client's program", .path = "rewind.program_sha256",
     .covers = "executable definition.process.executable definition.process.bundled", UNLESS_UNKNOWN},
    {ON(REFUSES, IS_FREE, IS_FREE), .setting = "rpc_url"},
    {ON(REFUSES, IS_FREE, IS_FREE), .setting = "engine_url"},
    {ON(REFUSES, IS_FREE, WARNS), .setting = "entrypoint", .path = "instance.entrypoint"},
    {ON(REFUSES, IS_FREE, WARNS), .setting = "command"},
    {ON(REFUSES, IS_FREE, WARNS), .setting = "drop_args"},
    {ON(REFUSES, IS_FREE, WARNS), .setting = "extra_args", .path = "instance.extra_args"},
    {ON(REFUSES, IS_FREE, WARNS), .setting = "extra_mounts"},
    {ON(REFUSES, WARNS, WARNS), .setting = "environment"},
    {ON(REFUSES, WARNS, WARNS), "inherited environment", .path = "rewind.manifest.inherited_environment",
     UNLESS_UNKNOWN},
    {ON(REFUSES, IS_FREE, IS_FREE), .setting = "container_network"},
    DEFINITION("entrypoint"),
    DEFINITION("args"),
    DEFINITION("environment"),
    DEFINITION("files"),
    DEFINITION("init_args"),
    DEFINITION("data_dir"),
    DEFINITION("garbage_collector"),
    DEFINITION_SECTION("genesis"),
    DEFINITION_SECTION("rollback"),
    DEFINITION_SECTION("result_cache"),
    DEFINITION_SECTION("criu"),
    DEFINITION("process.args"),
    DEFINITION("process.drop_args"),
    DEFINITION("process.files"),

    /* Its data. */
    {ON(REFUSES, WARNS, WARNS), "genesis file", .path = "rewind.manifest.genesis_sha256",
     .other_path = "instance.genesis", UNLESS_UNKNOWN,
     .covers = "genesis client.config.genesis benchmark.tests.source.eest_fixtures.*genesis_*"},
    {ON(REFUSES, IS_FREE, IS_FREE), "use of the key 'genesis'",
     .path = "rewind.manifest.genesis_is_configured"},
    {ON(REFUSES, WARNS, REFUSES), "genesis fork override",
     .path = "instance.rewind.genesis_fork_override", .covers = "genesis_fork_override"},
    {ON(REFUSES, WARNS, REFUSES), "genesis EIP override",
     .path = "instance.rewind.genesis_eip_override", .covers = "genesis_eip_override.*"},
    {ON(REFUSES, WARNS, WARNS), "genesis or start block", .path = "start_block.hash", UNLESS_UNKNOWN},
    {ON(REFUSES, IS_FREE, IS_FREE), "source datadir", .path = "rewind.manifest.source_dir",
     .covers = "datadir.source_dir"},
    {ON(REFUSES, WARNS, WARNS), "datadir method", .path = "rewind.datadir_method",
     .other_path = "instance.datadir.method", .covers = "datadir.method", UNLESS_UNKNOWN},
    {ON(REFUSES, WARNS, REFUSES), "database compaction", .path = "instance.db_compaction.when",
     .covers = "db_compaction.* definition.compaction.*"},
    {ON(REFUSES, WARNS, WARNS), "preparation of the compaction",
     .path = "instance.db_compaction.prepare"},
    {ON(REFUSES, WARNS, WARNS), "compaction's extra_args", .path = "instance.db_compaction.extra_args"},
    {ON(REFUSES, IS_FREE, IS_FREE), .setting = "datadir.container_dir"},
    {ON(REFUSES, IS_FREE, IS_FREE), .setting = "datadir.schelk_options"},

    /* Its condition at each test. */
    {ON(REFUSES, WARNS, REFUSES), "strategy", .type = RW_MANIFEST_STRATEGY,
     .covers = "rollback_strategy definition.tried_strategies"},
    {ON(IS_FREE, WARNS, WARNS), "number of samples from before a fallback",
     .path = "rewind.samples_before_fallback", .advice = "; another strategy reset the client for them"},
    /* Each sample keeps its own state, and a small shard may hold mostly first tests. */
    {ON(REFUSES, WARNS, WARNS), "state of the client's caches", .type = RW_MANIFEST_CACHES,
     .advice = "; warm caches alone can make a test look several times faster"},
    {ON(REFUSES, WARNS, WARNS), .setting = "strategy_options"},
    {ON(REFUSES, WARNS, WARNS), "use of io_uring", .path = "rewind.io_uring", .covers = "io_uring",
     UNLESS_UNKNOWN},
    {ON(REFUSES, WARNS, WARNS), .setting = "checkpoint_restore_strategy_options"},
    {ON(REFUSES, WARNS, REFUSES), "page cache dropping", .path = "instance.drop_memory_caches",
     .covers = "drop_memory_caches"},
    {ON(REFUSES, WARNS, REFUSES), "warm-up", .setting = "benchmark.warmup", .path = "rewind.warmup"},
    {ON(REFUSES, WARNS, REFUSES), .setting = "benchmark.self_warm_up"},
    {ON(REFUSES, WARNS, REFUSES), .setting = "wait_for_idle", UNLESS_UNKNOWN},
    {ON(REFUSES, WARNS, WARNS), .setting = "idle_timeout", UNLESS_UNKNOWN},
    {ON(REFUSES, WARNS, REFUSES), .setting = "pre_capture_rpc_method"},
    {ON(REFUSES, WARNS, WARNS), .setting = "wait_after_rpc_ready",
     .path = "instance.wait_after_rpc_ready"},
    {ON(REFUSES, WARNS, WARNS), .setting = "post_test_sleep_duration",
     .path = "instance.post_test_sleep_duration"},
    {ON(REFUSES, WARNS, WARNS), .setting = "post_test_rpc_calls"},
    {ON(REFUSES, IS_FREE, WARNS), .setting = "bootstrap_fcu"},
    {ON(REFUSES, IS_FREE, WARNS), .setting = "retry_new_payloads_syncing_state"},
    {ON(REFUSES, IS_FREE, WARNS), .setting = "retry_new_payloads_failed_state"},
    {ON(REFUSES, WARNS, WARNS), "profiler", .setting = "profiler", .path = "rewind.profiler"},
    {ON(REFUSES, WARNS, WARNS), "set of resource limits", .setting = "resource_limits",
     .path = "instance.resource_limits"},
    /* Each start draws the CPUs of a `cpuset_count` anew. */
    {ON_EACH(IS_FREE, WARNS, WARNS, IS_FREE), "set of limits that held", .path = "rewind.limits",
     UNLESS_UNKNOWN},

    /* The sampling. */
    {ON(REFUSES, IS_FREE, WARNS), .setting = "benchmark.repeats"},
    {ON(REFUSES, IS_FREE, WARNS), .setting = "benchmark.captures"},
    {ON(REFUSES, IS_FREE, WARNS), .setting = "benchmark.repeat_until"},
    {ON(REFUSES, IS_FREE, WARNS), .setting = "benchmark.compare_until", UNLESS_UNKNOWN},
    {ON(REFUSES, IS_FREE, WARNS), .setting = "benchmark.interleave"},
    {ON(REFUSES, WARNS, WARNS), .setting = "benchmark.retakes", UNLESS_UNKNOWN},
    {ON(WARNS, IS_FREE, IS_FREE), .setting = "benchmark.system_resource_collection_enabled"},

    /* The host. */
    {ON(REFUSES, WARNS, IS_FREE), "host", .path = "system.hostname", UNLESS_UNKNOWN},
    {ON(REFUSES, WARNS, WARNS), "host's CPU", .path = "system.cpu_model", UNLESS_UNKNOWN},
    {ON(REFUSES, WARNS, WARNS), "host's number of cores", .path = "system.cpu_cores", UNLESS_UNKNOWN},
    {ON(REFUSES, WARNS, WARNS), "host's number of threads", .path = "system.cpu_threads",
     UNLESS_UNKNOWN},
    {ON(REFUSES, WARNS, WARNS), "number of CPUs that the run may use",
     .path = "rewind.manifest.usable_cpus", UNLESS_UNKNOWN},
    {ON(REFUSES, WARNS, WARNS), "host's architecture", .path = "system.arch", UNLESS_UNKNOWN},
    {ON(REFUSES, WARNS, WARNS), "host's kernel", .path = "system.kernel_version", UNLESS_UNKNOWN},
    /* The memory that a kernel reports moves a little from boot to boot. */
    {ON(REFUSES, WARNS, WARNS), "host's memory in GiB", .path = "system.memory_total_gb",
     .type = RW_MANIFEST_ROUNDED, UNLESS_UNKNOWN},

    /* The keys that bear on no measurement. */
    {ON(IS_FREE, IS_FREE, IS_FREE), "names and notes",
     .covers = "metadata.labels restart benchmark.tests.metadata.labels "
               "benchmark.tests.opcode_source.* benchmark.tests.source.archive.opcodes* "
               "opcode_extraction.*"},
    {ON(IS_FREE, IS_FREE, IS_FREE), "time limits", .covers = "run_timeout ready_timeout call_timeout"},
    {ON(IS_FREE, IS_FREE, IS_FREE), "reports and probes", .covers = "live_reporting.* storage_probe.*"},
    {ON(IS_FREE, IS_FREE, IS_FREE), "secrets", .covers = "github_token client.config.jwt"},
    {ON(IS_FREE, IS_FREE, IS_FREE), "where things are found and kept",
     .covers = "global.env global.directories.cachedir directories.tmp_datadir "
               "directories.tmp_cachedir plugin_dirs client_dirs drop_caches_path cpu_sysfs_path "
               "cleanup_on_start"},
    {ON(IS_FREE, IS_FREE, IS_FREE), "logs and result files",
     .covers = "global.log_level client_logs_to_stdout definition.block_log_format "
               "benchmark.results_* benchmark.generate_* benchmark.skip_test_run"},
};
/* clang-format on */

const size_t rw_manifest_row_count = RW_COUNT(rw_manifest_rows);
