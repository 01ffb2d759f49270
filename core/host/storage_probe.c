#include "core/host/storage_probe.h"

#include "core/base/child.h"
#include "core/base/clock.h"
#include "core/base/file.h"
#include "core/base/units.h"
#include "core/host/mounts.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#define MIN_FILE_BYTES (64 * RW_MIB)
#define MAX_IO_DEPTH 1024

/* clang-format off */
#define RW_TARGET struct rw_storage_probe
const struct rw_option rw_storage_probe_keys[] = {
    RW_KEY("enabled", BOOL, enabled, "Measure the disk before the first client starts.",
           .fallback = "false"),
    RW_KEY("file_size", SIZE, file_bytes, "The size of the test file: at least 64MB.",
           .fallback = "1GB"),
    RW_KEY("duration", DURATION, duration_ns, "The time for each of the four workloads.",
           .fallback = "5s", .flags = RW_OPT_POSITIVE),
    RW_KEY("io_depth", NUMBER, io_depth, "Operations under way at once: at most 1024.",
           .fallback = "64", .flags = RW_OPT_POSITIVE),
    {0},
};
/* clang-format on */

static const struct workload {
    const char *name, *pattern, *block_size, *direction;
} workloads[] = {
    {"sequential_read", "read", "1M", "read"},
    {"random_read", "randread", "4k", "read"},
    {"sequential_write", "write", "1M", "write"},
    {"random_write", "randwrite", "4k", "write"},
};

int rw_storage_probe_check(const struct rw_storage_probe *probe, struct rw_error *err)
{
    if (probe->enabled && probe->file_bytes < MIN_FILE_BYTES)
        return rw_fail(err, EINVAL, "'file_size' must be at least 64MB");
    if (probe->enabled && probe->io_depth > MAX_IO_DEPTH)
        return rw_fail(err, EINVAL, "'io_depth' must be at most %d", MAX_IO_DEPTH);
    return 0;
}

/* The first job fills the file, since a hole is read without asking the disk. */
static void make_command(const struct rw_storage_probe *probe, int file, struct rw_strv *argv)
{
    rw_strv_add_all(argv, RW_ARGV("fio", "--output-format=json", "--thread", "--direct=1",
                                  "--ioengine=libaio", "--allow_file_create=0"));
    rw_strv_addf(argv, "--filename=/proc/%d/fd/%d", getpid(), file);
    rw_strv_addf(argv, "--size=%" PRIu64, probe->file_bytes / RW_MIB * RW_MIB);
    rw_strv_addf(argv, "--iodepth=%" PRIu64, probe->io_depth);
    rw_strv_add_all(
        argv, RW_ARGV("--name=fill", "--rw=write", "--bs=1M", "--refill_buffers", "--end_fsync=1"));
    for (size_t i = 0; i < RW_COUNT(workloads); i++) {
        rw_strv_addf(argv, "--name=%s", workloads[i].name);
        rw_strv_addf(argv, "--rw=%s", workloads[i].pattern);
        rw_strv_addf(argv, "--bs=%s", workloads[i].block_size);
        rw_strv_addf(argv, "--runtime=%" PRId64 "ms", RW_MAX(probe->duration_ns / RW_MS, 1));
        rw_strv_add_all(argv, RW_ARGV("--time_based", "--stonewall"));
    }
}

static int read_figures(const char *output, cJSON *figures, struct rw_error *err)
{
    RW_AUTO_JSON cJSON *report = NULL;
    /* fio prints its notes ahead of the JSON. */
    if (rw_json_parse(rw_span_of(output + strcspn(output, "{")), &report, err) < 0)
        return rw_wrap(err, "reading fio's report");
    for (size_t i = 0; i < RW_COUNT(workloads); i++) {
        const cJSON *job = cJSON_GetArrayItem(rw_json_get(report, "jobs"), (int)i + 1);
        const cJSON *side = rw_json_get(job, workloads[i].direction);
        if (rw_json_int(job, "error") || rw_json_int(side, "bw_bytes") <= 0)
            return rw_fail(err, EIO, "fio gave no figure for %s", workloads[i].name);
        cJSON *entry = cJSON_AddObjectToObject(figures, workloads[i].name);
        cJSON_AddNumberToObject(entry, "iops", cJSON_GetNumberValue(rw_json_get(side, "iops")));
        cJSON_AddNumberToObject(entry, "bytes_per_second", (double)rw_json_int(side, "bw_bytes"));
    }
    return 0;
}

static int run_fio(const struct rw_storage_probe *probe, const char *dir, struct rw_buf *output,
                   struct rw_error *err)
{
    RW_AUTO_CLOSE int file = open(dir, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (file < 0 || ftruncate(file, (off_t)probe->file_bytes) < 0)
        return rw_fail_errno(err, "make a test file in %s", dir);
    RW_AUTO_STRV struct rw_strv argv = {0};
    make_command(probe, file, &argv);
    return rw_exec(rw_strv_view(&argv),
                   &(struct rw_exec_options){.output = output, .cancellable = true}, err);
}

int rw_storage_probe_run(const struct rw_storage_probe *probe, const char *dir, cJSON *figures,
                         struct rw_error *err)
{
    uint64_t free_bytes = 0;
    if (rw_free_bytes(dir, &free_bytes, err) < 0)
        return -1;
    if (free_bytes < probe->file_bytes)
        return rw_fail(err, ENOSPC, "the test file needs %s, and %s are free",
                       rw_show_size(probe->file_bytes).text, rw_show_size(free_bytes).text);
    RW_AUTO_BUF struct rw_buf output = {0};
    /* The sync keeps the freeing of the file's blocks out of the tests. */
    if (run_fio(probe, dir, &output, err) < 0 || rw_sync_file_system(dir, err) < 0)
        return -1;
    return read_figures(rw_buf_text(&output), figures, err);
}
