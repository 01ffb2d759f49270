/* The flags that the benchmarks of strategies and the two checks share. */
#include "tools/cli/trial_flags.h"

#include "core/base/units.h"
#include "suites/generate/generate.h"

#define DEFAULT_HEAP_DIRTY_BYTES (16 * RW_MIB)
#define DEFAULT_DATA_DIRTY_BYTES (4 * RW_MIB)
#define MAX_SIZES 16

const char *const rw_trial_runtimes[] = {"process", "podman", NULL};
const char *const rw_subject_runtimes[] = {"process", "podman", "docker", NULL};

/* The values of --heap or --data, and how much of that a block writes. */
struct sizes {
    uint64_t bytes[MAX_SIZES];
    size_t count;
    uint64_t dirty_bytes;
};

int rw_args_method(const struct rw_args *args, const char **method, struct rw_error *err)
{
    *method = rw_args_text(args, "method");
    if (rw_streq(*method, "auto") || rw_list_has(rw_datadir_methods(), *method))
        return 0;
    RW_AUTO_FREE char *known = rw_list_join(rw_datadir_methods(), ", ");
    return rw_fail(err, EINVAL, "--method: '%s' is not one of auto, %s", *method, known);
}

struct rw_subject_spec rw_args_subject(const struct rw_args *args, const char *client)
{
    return (struct rw_subject_spec){.client = client,
                                    .configs = rw_args_all(args, "config"),
                                    .executable = rw_args_text(args, "executable"),
                                    .image = rw_args_text(args, "image"),
                                    .runtime = rw_args_text(args, "runtime")};
}

/* `sizes->dirty_bytes` holds the default. A flag that is not given counts as one size of 0. */
static int read_sizes(const struct rw_args *args, const char *flag, const char *dirty_flag,
                      struct sizes *sizes, struct rw_error *err)
{
    RW_AUTO_STRV struct rw_strv texts = {0};
    (void)rw_args_list(args, flag, NULL, &texts, NULL);
    if (texts.count > MAX_SIZES || (!texts.count && rw_args_text(args, flag)))
        return rw_fail(err, EINVAL, "--%s takes from 1 to %d sizes", flag, MAX_SIZES);
    uint64_t smallest = texts.count ? UINT64_MAX : 0;
    for (size_t i = 0; i < texts.count; i++) {
        if (rw_parse_size(texts.items[i], &sizes->bytes[i], err) < 0)
            return rw_wrap(err, "--%s", flag);
        for (size_t earlier = 0; earlier < i; earlier++)
            if (sizes->bytes[earlier] == sizes->bytes[i])
                return rw_fail(err, EINVAL, "--%s: %s is given twice", flag, texts.items[i]);
        smallest = RW_MIN(smallest, sizes->bytes[i]);
    }
    sizes->count = RW_MAX(texts.count, 1);
    sizes->dirty_bytes = RW_MIN(sizes->dirty_bytes, smallest);
    if (rw_args_size(args, dirty_flag, &sizes->dirty_bytes, err) < 0)
        return -1;
    if (sizes->dirty_bytes > smallest)
        return rw_fail(err, EINVAL, "--%s needs a --%s of at least its size", dirty_flag, flag);
    return 0;
}

static int read_workloads(const struct rw_args *args, struct rw_comparison *comparison,
                          struct rw_error *err)
{
    struct sizes heap = {.dirty_bytes = DEFAULT_HEAP_DIRTY_BYTES};
    struct sizes data = {.dirty_bytes = DEFAULT_DATA_DIRTY_BYTES};
    if (read_sizes(args, "heap", "dirty", &heap, err) < 0 ||
        read_sizes(args, "data", "data-dirty", &data, err) < 0)
        return -1;
    for (size_t h = 0; h < heap.count; h++) {
        for (size_t d = 0; d < data.count; d++) {
            *RW_APPEND(comparison->workloads, comparison->workload_count) =
                (struct rw_testbed_workload){
                    .is_geth = !rw_args_text(args, "heap") && !rw_args_text(args, "data"),
                    .heap_bytes = heap.bytes[h],
                    .heap_dirty_bytes = heap.dirty_bytes,
                    .data_bytes = data.bytes[d],
                    .data_dirty_bytes = data.dirty_bytes,
                    .tests = comparison->runs,
                };
        }
    }
    return 0;
}

static int read_flags(const struct rw_args *args, struct rw_comparison *comparison,
                      struct rw_error *err)
{
    uint64_t runs = 0;
    if (rw_args_number(args, "runs", 1, RW_GENERATE_MAX_TESTS, &runs, err) < 0 ||
        rw_args_method(args, &comparison->method, err) < 0 ||
        rw_args_dir(args, "dir", &comparison->dir, err) < 0)
        return -1;
    comparison->runs = runs;
    comparison->runtime = rw_args_text(args, "runtime");
    if (!comparison->contender_count)
        return rw_fail(err, EINVAL, "there is nothing to compare");
    for (const char *const *option = rw_args_all(args, "option"); *option; option++)
        if (rw_comparison_set_option(comparison, *option, err) < 0)
            return -1;
    return read_workloads(args, comparison, err);
}

enum rw_exit rw_cli_compare(const struct rw_args *args, struct rw_comparison *comparison,
                            const struct rw_measurement *how, struct rw_error *err)
{
    if (read_flags(args, comparison, err) < 0)
        return RW_EXIT_USAGE;
    RW_AUTO_BENCH_ROWS struct rw_bench_rows rows = {0};
    int result = rw_comparison_run(comparison, how, &rows, err);
    enum rw_bench_format format = rw_args_on(args, "json") ? RW_BENCH_JSON : RW_BENCH_TABLE;
    if (rows.count)
        rw_bench_print(&rows, format, how->title, stdout);
    return result < 0 ? RW_EXIT_FAILED : RW_EXIT_OK;
}
