/* Declares the keys at the top and under `runner`. The config reference is generated from them. */
#include "core/config/keys.h"

/* clang-format off */

#define RW_TARGET struct rw_plan
static const struct rw_option s3_keys[] = {
    RW_KEY("enabled", BOOL, s3_enabled, "Upload the run and its suite after each instance.",
           .fallback = "false"),
    RW_KEY("bucket", TEXT, s3.bucket, "Required when enabled."),
    RW_KEY("endpoint_url", TEXT, s3.endpoint_url, "Scheme and host of a server other than AWS."),
    RW_KEY("region", TEXT, s3.region, "The region that requests are signed for.",
           .fallback = "us-east-1"),
    RW_KEY("access_key_id", TEXT, s3.credentials.access_key, "Else `AWS_ACCESS_KEY_ID`.",
           .flags = RW_OPT_SECRET),
    RW_KEY("secret_access_key", TEXT, s3.credentials.secret_key,
           "Else `AWS_SECRET_ACCESS_KEY`.", .flags = RW_OPT_SECRET),
    RW_KEY("prefix", TEXT, s3.prefix, "The start of every object's key.", .fallback = "results"),
    RW_KEY("storage_class", TEXT, s3.storage_class, "Sent with each file."),
    RW_KEY("acl", TEXT, s3.acl, "Sent with each file."),
    RW_KEY("force_path_style", BOOL, s3.force_path_style,
           "Name the bucket in the path, not in the host.", .fallback = "false"),
    RW_KEY("parallel_uploads", NUMBER, s3.parallel_uploads,
           "Uploads at a time; 0 is the default.", .fallback = "50"),
    {0},
};

static const char *const report_methods[] = {"local", "s3", NULL};

static const struct rw_option benchmark_keys[] = {
    RW_KEY("results_dir", TEXT, results_dir,
           "Where results go. The parent of an absolute path must exist.",
           .fallback = "./results"),
    RW_KEY("results_owner", OWNER, results_owner, "The owner of the files that are written."),
    RW_KEY("skip_test_run", BOOL, skip_test_run,
           "Run nothing; only write the index and the statistics.", .fallback = "false"),
    RW_KEY("repeats", NUMBER, repeats, "Measured executions of each test, each after a reset.",
           .fallback = "1", .flags = RW_OPT_POSITIVE),
    RW_KEY("warmup", NUMBER, warmup, "Unmeasured executions of each test before those. Where the "
           "reset would undo them, they count towards `self_warm_up`.", .fallback = "0"),
    RW_KEY("self_warm_up", NUMBER, self_warm_up, "How often each test's measured block is sent "
           "before the capture, in an altered form that the client executes and rejects.",
           .fallback = "0"),
    RW_KEY("retakes", NUMBER, retakes,
           "How often a sample is taken again when the host has clearly disturbed it.",
           .fallback = "2"),
    RW_KEY("captures", NUMBER, captures,
           "How often the client is started afresh, each time for `warmup` and `repeats`.",
           .fallback = "1", .flags = RW_OPT_POSITIVE),
    RW_KEY("interleave", BOOL, interleave,
           "Let the instances take turns at each test, the idle ones frozen.", .fallback = "false"),
    RW_GROUP("repeat_until", SECTION, "More repeats, for the tests that need them.", .rows = RW_ROWS(
        RW_KEY("interval", PERCENT, until.interval_percent,
               "The widest 95% interval to accept, as a share of the test's median."),
        RW_KEY("budget", DURATION, until.budget_ns, "The most time to spend on those repeats.",
               .fallback = "30m"),
        RW_KEY("max_repeats", NUMBER, until.max_repeats, "The most samples of one test.",
               .fallback = "1000", .flags = RW_OPT_POSITIVE))),
    RW_GROUP("compare_until", SECTION, "More captures of two interleaved instances, until their "
             "comparison is precise enough.", .rows = RW_ROWS(
        RW_KEY("precision", PERCENT, compare_until.precision_percent, "Turns this on. The run "
               "stops once the suite's 95% interval reaches no further to either side."),
        RW_KEY("budget", DURATION, compare_until.budget_ns, "It also stops after this long.",
               .fallback = "10m", .flags = RW_OPT_POSITIVE),
        RW_KEY("regression", PERCENT, compare_until.regression_percent,
               "It also stops once the verdict of a gate of this size is safe."))),
    RW_KEY("system_resource_collection_enabled", BOOL, collect_resources,
           "Record the client's CPU, memory and disk counters for each call.", .fallback = "true"),
    RW_KEY("generate_results_index", BOOL, generate_index,
           "Write `index.json` after the last instance.", .fallback = "false"),
    RW_KEY("generate_results_index_method", TEXT, index_method, "Which runs the index covers.",
           .fallback = "local", .choices = report_methods),
    RW_KEY("generate_suite_stats", BOOL, generate_stats,
           "Write each suite's `stats.json` after the last instance.", .fallback = "false"),
    RW_KEY("generate_suite_stats_method", TEXT, stats_method, "Which runs the statistics cover.",
           .fallback = "local", .choices = report_methods),
    RW_GROUP("results_upload", SECTION, "Copying results elsewhere.", .rows = RW_ROWS(
        RW_KEY("max_pre_run_upload_size", SIZE, max_pre_run_upload_bytes,
               "A larger pre-run step is not copied to the suite's directory; 0 is no limit.",
               .fallback = "512MB"),
        RW_GROUP("s3", SECTION, "An S3 bucket.", .rows = s3_keys))),
    RW_KEY("tests", SECTION, tests, "The suite.", .rows = rw_suite_keys),
    {0},
};

static const struct rw_option shared_level_keys[] = {
    RW_GROUP("jwt", TEXT, "The Engine API's secret: 32 bytes in hex. The default is "
             "benchmarkoor's well-known one.", .flags = RW_OPT_SECRET),
    RW_GROUP("genesis", PAIRS, "A path or URL for each client's name."),
    {.key = "", .rows = rw_shared_keys},
    {0},
};

static const struct rw_option runner_keys[] = {
    RW_KEY("container_runtime", TEXT, runtime, "Where clients run. `process` is a plain program "
           "on loopback ports, and `external` a client that runs already.", .fallback = "docker",
           .choices = RW_ARGV("docker", "podman", "process", "external")),
    RW_KEY("container_network", TEXT, container_network, "The bridge network, made if missing.",
           .fallback = "benchmarkoor"),
    RW_KEY("client_logs_to_stdout", BOOL, client_logs_to_stdout,
           "Also show the client's output, which always goes to `container.log`.",
           .fallback = "false"),
    RW_KEY("cleanup_on_start", BOOL, cleanup_on_start, "First remove what dead runs left behind.",
           .fallback = "false"),
    RW_KEY("run_timeout", DURATION, run_timeout_ns, "The limit for all instances together."),
    RW_KEY("drop_caches_path", TEXT, drop_caches_path, "The file that drops the page cache.",
           .fallback = "/proc/sys/vm/drop_caches"),
    RW_KEY("cpu_sysfs_path", TEXT, cpu_sysfs_path, "The root of the CPUs' control files.",
           .fallback = "/sys/devices/system/cpu"),
    RW_KEY("github_token", TEXT, github_token, "For downloading GitHub Actions artifacts.",
           .flags = RW_OPT_SECRET),
    RW_KEY("plugin_dirs", TEXTS, plugin_dirs,
           "Searched for strategies before `REWIND_PLUGIN_PATH` and the shipped ones."),
    RW_KEY("client_dirs", TEXTS, client_dirs,
           "Searched for client definitions before the shipped ones."),
    RW_GROUP("directories", SECTION, "Working space.", .rows = RW_ROWS(
        RW_KEY("tmp_datadir", TEXT, tmp_datadir, "The parent of datadir copies and overlays, "
               "which must exist. By default `TMPDIR`, else `/tmp`."),
        RW_KEY("tmp_cachedir", TEXT, tmp_cachedir, "The parent of a run's JWT and genesis files, "
               "and the cache unless `global.directories.cachedir` is set."))),
    RW_GROUP("benchmark", SECTION, "What is measured, and where results go.",
             .rows = benchmark_keys),
    RW_GROUP("client", SECTION, "What instances have in common.", .flags = RW_OPT_NO_FIELD,
             .rows = RW_ROWS(
        RW_GROUP("config", SECTION, "Values for every instance that has none of its own.",
                 .rows = shared_level_keys),
        RW_GROUP("datadirs", NAMED, "A datadir for each client's name.",
                 .rows = rw_datadir_keys))),
    RW_GROUP("instances", LIST, "The clients to run, one after another. At least one.",
             .rows = rw_instance_keys),
    RW_KEY("live_reporting", SECTION, live_reporting, "Reports to a benchmarkoor API server.",
           .rows = rw_live_reporting_keys),
    RW_KEY("storage_probe", SECTION, storage_probe, "A test of the datadir's disk, with fio.",
           .rows = rw_storage_probe_keys),
    RW_GROUP("docker_network", IGNORED, "it is obsolete; the key is now container_network"),
    {0},
};

const struct rw_option rw_config_keys[] = {
    RW_GROUP("global", SECTION, "For all commands.", .rows = RW_ROWS(
        RW_KEY("log_level", TEXT, log_level, "Applies unless `--log-level` is given.",
               .choices = RW_ARGV("panic", "fatal", "error", "warn", "warning", "info", "debug",
                                  "trace"),
               .flags = RW_OPT_LENIENT, .fallback = "info"),
        RW_GROUP("env", PAIRS, "Values for `$` references that the environment leaves empty.",
                 .flags = RW_OPT_NO_FIELD | RW_OPT_KEEPS_CASE),
        RW_GROUP("directories", SECTION, "Working space.", .rows = RW_ROWS(
            RW_KEY("cachedir", TEXT, cache_dir,
                   "Where downloads are kept. By default `~/.cache/benchmarkoor`."))))),
    RW_GROUP("runner", SECTION, "For `run`.", .rows = runner_keys),
    RW_NOT_SUPPORTED("builder", "build datadirs or fixtures"),
    RW_NOT_SUPPORTED("api", "serve the results API"),
    {0},
};
