/* The commands that publish: they upload a run, or write the files that span all runs of a results
 * directory or a bucket. */
#include "core/run/instance/publish.h"
#include "results/model/layout.h"
#include "results/publish/catalog.h"
#include "results/publish/upload.h"
#include "results/read/run_dir.h"
#include "tools/cli/command.h"

static const struct rw_flag store_flags[] = {
    {.name = "method",
     .value = "METHOD",
     .help = "Where the runs are; s3 takes its bucket from --config.",
     .fallback = "local",
     .choices = RW_ARGV("local", "s3")},
    {.name = "results-dir", .value = "DIR", .help = "For local: the directory that holds runs/."},
    {0},
};

/* `s3` borrows from `*plan`, which the caller frees after a failure too. */
static int load_bucket(const struct rw_args *args, struct rw_plan **plan, struct rw_s3 *s3,
                       struct rw_error *err)
{
    const char *const *files = rw_args_all(args, "config");
    if (!files[0])
        return rw_fail(err, EINVAL, "--method s3 needs --config");
    if (rw_plan_load(files, &(struct rw_plan_options){.without_instances = true}, plan, err) < 0)
        return -1;
    return rw_publish_bucket(*plan, s3, err);
}

static enum rw_exit write_store(const struct rw_args *args,
                                int (*write)(struct rw_store *, struct rw_error *),
                                struct rw_error *err)
{
    RW_AUTO_PLAN struct rw_plan *plan = NULL;
    struct rw_s3 s3;
    RW_AUTO_STORE struct rw_store store = {0};
    if (rw_streq(rw_args_text(args, "method"), "s3")) {
        if (load_bucket(args, &plan, &s3, err) < 0)
            return RW_EXIT_USAGE;
        store.s3 = &s3;
    } else {
        store.dir = rw_args_text(args, "results-dir");
        if (!rw_has_text(store.dir)) {
            rw_error_set(err, EINVAL, "--method local needs --results-dir");
            return RW_EXIT_USAGE;
        }
    }
    if (store.dir && rw_store_check_dir(store.dir, err) < 0)
        return RW_EXIT_USAGE;
    return write(&store, err) < 0 ? RW_EXIT_FAILED : RW_EXIT_OK;
}

static enum rw_exit write_index(const struct rw_args *args, struct rw_error *err)
{
    return write_store(args, rw_catalog_write_index, err);
}

const struct rw_command rw_cmd_generate_index_file = {
    .name = "generate-index-file",
    .summary = "Write index.json, the list of all runs.",
    .flags = store_flags,
    .run = write_index,
};

static enum rw_exit write_stats(const struct rw_args *args, struct rw_error *err)
{
    return write_store(args, rw_catalog_write_stats, err);
}

const struct rw_command rw_cmd_generate_suite_stats_file = {
    .name = "generate-suite-stats-file",
    .summary = "Write each suite's stats.json, its times in all runs.",
    .flags = store_flags,
    .run = write_stats,
};

static enum rw_exit upload(const struct rw_args *args, struct rw_error *err)
{
    RW_AUTO_FREE char *run_dir = rw_run_dir_of(rw_args_text(args, "result-dir"));
    RW_AUTO_PLAN struct rw_plan *plan = NULL;
    struct rw_s3 s3;
    if (load_bucket(args, &plan, &s3, err) < 0)
        return RW_EXIT_USAGE;
    /* A slip of the path must not publish some other directory. */
    if (!rw_layout_is_run(run_dir)) {
        rw_error_set(err, ENOENT, "%s is not a run directory: it has no " RW_CONFIG_FILE, run_dir);
        return RW_EXIT_USAGE;
    }
    RW_AUTO_FREE char *run_id = rw_layout_run_id(run_dir);
    RW_AUTO_FREE char *folder = rw_format("runs/%s", run_id);
    return rw_upload_dir(&s3, run_dir, folder, err) < 0 ? RW_EXIT_FAILED : RW_EXIT_OK;
}

static const struct rw_flag upload_flags[] = {
    {.name = "result-dir", .value = "RUN_DIR", .help = "One run's directory.", .required = true},
    {.name = "method",
     .value = "METHOD",
     .help = "Where to.",
     .fallback = "s3",
     .choices = RW_ARGV("s3")},
    {0},
};

const struct rw_command rw_cmd_upload_results = {
    .name = "upload-results",
    .summary = "Upload one run to the config's S3 bucket.",
    .flags = upload_flags,
    .needs_config = true,
    .run = upload,
};
