/* Declares the keys of an instance, and those that it shares with `runner.client.config`. */
#include "core/config/keys.h"

const enum rw_throttle_kind rw_throttle_order[] = {RW_READ_BPS, RW_READ_IOPS, RW_WRITE_BPS,
                                                   RW_WRITE_IOPS};

/* clang-format off */

#define RW_TARGET struct rw_plan_retry
static const struct rw_option retry_keys[] = {
    RW_KEY("enabled", BOOL, enabled, "Off by default."),
    RW_KEY("max_retries", NUMBER, max_retries, "At least 1; required when enabled."),
    RW_KEY("backoff", DURATION, backoff_ns, "The pause between tries; required when enabled."),
    {0},
};
#undef RW_TARGET

#define RW_TARGET struct rw_plan_bootstrap
_Static_assert(offsetof(RW_TARGET, retry) == 0, "the retry's rows are taken in as they are");
static const struct rw_option bootstrap_keys[] = {
    {.key = "", .rows = retry_keys},
    RW_KEY("head_block_hash", TEXT, head_block_hash, "By default the client's own head."),
    RW_KEY("root_anchor_block_hash", TEXT, root_anchor_block_hash, "The block that is marked safe "
           "and finalized. By default the finalized one, else the head's parent."),
    {0},
};
#undef RW_TARGET

#define RW_TARGET struct rw_plan_call
const struct rw_option rw_call_keys[] = {
    RW_KEY("method", TEXT, method, "A JSON-RPC method.", .flags = RW_OPT_REQUIRED),
    RW_KEY("params", JSON, params, "Texts may hold `{{.BlockHash}}`, `{{.BlockNumber}}` and "
           "`{{.BlockNumberHex}}`."),
    RW_KEY("timeout", DURATION, timeout_ns, "The limit for the call.", .fallback = "30s",
           .flags = RW_OPT_POSITIVE),
    RW_GROUP("dump", SECTION, "Keeping the answer.", .shorthand = RW_ARGV(NULL), .rows = RW_ROWS(
        RW_KEY("enabled", BOOL, dump, "Write it to the test's `post_test_rpc_calls/`."),
        RW_KEY("filename", TEXT, filename, "Without `.json`; required when enabled."))),
    {0},
};
#undef RW_TARGET

#define RW_TARGET struct rw_throttle
const struct rw_option rw_bps_keys[] = {
    RW_KEY("path", TEXT, device, "A block device.", .flags = RW_OPT_REQUIRED),
    RW_KEY("rate", SIZE, rate, "Per second.", .flags = RW_OPT_REQUIRED | RW_OPT_POSITIVE),
    {0},
};

const struct rw_option rw_iops_keys[] = {
    RW_KEY("path", TEXT, device, "A block device.", .flags = RW_OPT_REQUIRED),
    RW_KEY("rate", NUMBER, rate, "Per second.", .flags = RW_OPT_REQUIRED | RW_OPT_POSITIVE),
    {0},
};
#undef RW_TARGET

#define RW_TARGET struct rw_plan_limits
static const struct rw_option limit_keys[] = {
    RW_KEY("cpuset", NUMBERS, cpuset, "The logical CPUs that the client runs on."),
    RW_KEY("cpuset_count", NUMBER, cpuset_count, "Instead: that many, drawn at random.",
           .flags = RW_OPT_POSITIVE),
    RW_KEY("cpuset_topology", TEXT, cpuset_topology, "Steers the draw, or checks the list.",
           .choices = RW_ARGV("any", "full_cores", "one_thread_per_core")),
    RW_KEY("cpu_freq", FREQUENCY, cpu_freq_khz, "Pins those CPUs, or all, to one frequency."),
    RW_KEY("cpu_freq_governor", TEXT, cpu_freq_governor,
           "Their governor. With `cpu_freq` it is `performance` by default."),
    RW_KEY("cpu_turboboost", SWITCH, cpu_turboboost, "For the whole machine."),
    RW_KEY("memory", SIZE, memory_bytes, "The client's limit, page cache included."),
    RW_KEY("swap_disabled", BOOL, swap_disabled, "Needs `memory`."),
    RW_GROUP("device_read_bps", SIZE, "Bytes read per second.", .flags = RW_OPT_NO_FIELD),
    RW_GROUP("device_write_bps", SIZE, "Bytes written per second.", .flags = RW_OPT_NO_FIELD),
    RW_GROUP("device_read_iops", NUMBER, "Reads per second.", .flags = RW_OPT_NO_FIELD),
    RW_GROUP("device_write_iops", NUMBER, "Writes per second.", .flags = RW_OPT_NO_FIELD),
    RW_GROUP("device_path", TEXT, "The device for those four. By default the datadir's disk.",
             .flags = RW_OPT_NO_FIELD),
    RW_GROUP("blkio_config", SECTION, "The same limits, device by device.", .rows = RW_ROWS(
        RW_GROUP("device_read_bps", LIST, "Bytes read.", .rows = rw_bps_keys),
        RW_GROUP("device_write_bps", LIST, "Bytes written.", .rows = rw_bps_keys),
        RW_GROUP("device_read_iops", LIST, "Reads.", .rows = rw_iops_keys),
        RW_GROUP("device_write_iops", LIST, "Writes.", .rows = rw_iops_keys))),
    {0},
};
#undef RW_TARGET

static const struct rw_option checkpoint_keys[] = {
    RW_GROUP("tmpfs_threshold", SIZE,
             "Keep the exported archive in memory if the client holds at most this."),
    RW_GROUP("tmpfs_max_size", SIZE, "The size of that tmpfs. By default twice the threshold."),
    RW_GROUP("wait_after_tcp_drop_connections", DURATION,
             "The limit for the client's connections to end before the checkpoint.",
             .flags = RW_OPT_LENIENT),
    RW_GROUP("restart_container", BOOL, "Stop and start the client before the pre-run steps."),
    RW_GROUP("pre_dump_mode", TEXT, "How CRIU's pre-dump copies memory: `splice` or `read`."),
    RW_GROUP("pre_dump_rounds", NUMBER, "The number of pre-dumps before the checkpoint."),
    RW_GROUP("restore_in_place", BOOL, "Turns `container-checkpoint-restore` into "
             "`container-checkpoint-restore-in-place`."),
    {0},
};

#define RW_TARGET struct rw_instance
const struct rw_option rw_shared_keys[] = {
    RW_KEY("rollback_strategy", TEXT, rollback_strategy, "How the client is reset between tests: "
           "`auto`, or a name from `rewind-bench plugins list`.", .fallback = "rpc-debug-setHead"),
    RW_KEY("strategy_options", PAIRS, strategy_options, "That strategy's own options."),
    RW_KEY("io_uring", TEXT, io_uring, "Whether the client may use io_uring. `auto` denies it under "
           "the strategies that capture a running process.", .fallback = "auto",
           .choices = RW_ARGV("auto", "allow", "deny")),
    RW_KEY("drop_memory_caches", TEXT, drop_memory_caches,
           "Drop the page cache between tests, or between their steps too.",
           .choices = RW_ARGV("disabled", "tests", "steps")),
    RW_KEY("ready_timeout", DURATION, ready_timeout_ns,
           "How long the client may take to start. A rising head extends it.", .fallback = "2m",
           .flags = RW_OPT_POSITIVE),
    RW_KEY("call_timeout", DURATION, call_timeout_ns, "How long one call of a step may take.",
           .fallback = "10m", .flags = RW_OPT_POSITIVE),
    RW_KEY("run_timeout", DURATION, run_timeout_ns, "The limit for one instance."),
    RW_KEY("wait_after_rpc_ready", DURATION, wait_after_rpc_ready_ns,
           "A pause once the client answers."),
    RW_KEY("wait_for_idle", TEXT, wait_for_idle, "When to wait until the client is at rest: before "
           "every measured block, or only before the capture.",
           .fallback = "always", .choices = RW_ARGV("once", "always", "never")),
    RW_KEY("idle_timeout", DURATION, idle_timeout_ns, "The limit for that wait.", .fallback = "20s",
           .flags = RW_OPT_POSITIVE),
    RW_KEY("pre_capture_rpc_method", TEXT, pre_capture_method, "Called without parameters just "
           "before each capture, for example to have the client collect its garbage."),
    RW_KEY("post_test_sleep_duration", DURATION, post_test_sleep_ns, "A pause after each test."),
    RW_GROUP("metadata", SECTION, "About the run.", .flags = RW_OPT_PER_KEY, .rows = RW_ROWS(
        RW_KEY("labels", PAIRS, labels, "For `config.json`. `--metadata.label` beats the shared "
               "ones, and an instance's beat both.", .flags = RW_OPT_KEEPS_CASE | RW_OPT_PER_KEY))),
    RW_KEY("retry_new_payloads_syncing_state", SECTION, retry_syncing,
           "Sends a payload again after `SYNCING`.", .rows = retry_keys),
    RW_KEY("retry_new_payloads_failed_state", SECTION, retry_failed,
           "Sends a payload again after any other failure.", .rows = retry_keys),
    RW_KEY("bootstrap_fcu", SECTION, bootstrap_fcu, "A forkchoice call after each start. `true` "
           "stands for 30 tries, 1 s apart.", .rows = bootstrap_keys,
           .shorthand = RW_ARGV("max_retries", "30", "backoff", "1s")),
    RW_GROUP("post_test_rpc_calls", LIST, "Untimed calls after each measured step.",
             .rows = rw_call_keys),
    RW_KEY("resource_limits", SECTION, limits, "An instance's keys are laid over the shared ones.",
           .flags = RW_OPT_PER_KEY, .rows = limit_keys),
    RW_KEY("profiler", SECTION, profiler, "Profiles the client. A text stands for `preset`.",
           .flags = RW_OPT_OR_TEXT, .rows = rw_profiler_keys),
    RW_GROUP("checkpoint_restore_strategy_options", SECTION, "For the checkpoint strategies.",
             .flags = RW_OPT_NO_FIELD | RW_OPT_OPEN, .rows = checkpoint_keys),
    RW_GROUP("opcode_extraction", SECTION, "Counts each test's opcodes, after the last sample.",
             .rows = RW_ROWS(
        RW_KEY("enabled", BOOL, opcode_extraction.enabled, "Write the run's `test-opcodes.json`."),
        RW_KEY("timeout", DURATION, opcode_extraction.timeout_ns, "The limit for one block's trace.",
               .fallback = "2m", .flags = RW_OPT_POSITIVE))),
    RW_KEY("db_compaction", SECTION, compaction, "Compacts the client's database before the tests.",
           .rows = rw_compaction_keys),
    {0},
};

const struct rw_option rw_instance_keys[] = {
    RW_KEY("id", TEXT, id, "A unique name of letters, digits, `_`, `.` and `-`.",
           .flags = RW_OPT_REQUIRED),
    RW_GROUP("client", TEXT, "The name of a client definition.",
             .flags = RW_OPT_REQUIRED | RW_OPT_NO_FIELD),
    RW_KEY("image", TEXT, image, "By default the definition's."),
    RW_KEY("pull_policy", TEXT, pull_policy, "When the image is pulled.", .fallback = "always",
           .choices = RW_ARGV("always", "if-not-present", "missing", "never"),
           .flags = RW_OPT_LENIENT),
    RW_KEY("executable", TEXT, executable, "For `process`. By default the definition's, on `PATH`."),
    RW_KEY("rpc_url", TEXT, rpc_url, "For `external`: the JSON-RPC endpoint."),
    RW_KEY("engine_url", TEXT, engine_url, "For `external`: the Engine API's endpoint."),
    RW_KEY("entrypoint", TEXTS, entrypoint, "Replaces the definition's, or else the image's."),
    RW_KEY("command", TEXTS, command, "Replaces the definition's arguments."),
    RW_KEY("drop_args", TEXTS, drop_args, "Removes arguments of the definition. `--flag` also "
           "removes `--flag=value`."),
    RW_KEY("extra_args", TEXTS, extra_args,
           "Added at the end. `--flag=value` removes an earlier `--flag=`."),
    RW_KEY("environment", PAIRS, environment, "Laid over the definition's.",
           .flags = RW_OPT_KEEPS_CASE),
    RW_GROUP("extra_mounts", TEXTS, "Each is `<host path>:<container path>`, with an optional `:ro`.",
             .flags = RW_OPT_NO_FIELD),
    RW_KEY("restart", TEXT, restart, "Only copied to `config.json`."),
    RW_KEY("genesis", TEXT, genesis, "A path or URL. Beats the client's shared one, and the suite's."),
    RW_KEY("genesis_fork_override", PAIRS, genesis_fork_override,
           "Fork names, each with Unix seconds: sets `config.<fork>Time` in the genesis."),
    RW_GROUP("genesis_eip_override", SECTION, "The same for a Nethermind chainspec.", .rows = RW_ROWS(
        RW_KEY("timestamp", NUMBER, genesis_eip_timestamp, "Unix seconds.",
               .flags = RW_OPT_REQUIRED),
        RW_KEY("eips", NUMBERS, genesis_eips, "Sets each `params.eip<N>TransitionTimestamp`.",
               .flags = RW_OPT_REQUIRED))),
    RW_KEY("datadir", SECTION, datadir, "Replaces the client's shared one.", .rows = rw_datadir_keys),
    {.key = "", .rows = rw_shared_keys},
    {0},
};
