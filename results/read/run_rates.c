#include "results/read/run_rates.h"

#include "core/base/file.h"
#include "core/json/scan.h"
#include "results/model/layout.h"
#include "results/stats/median.h"

#include <string.h>

/* The places in the paths tests.<name>.steps.<step>.aggregated.<key> and
 * tests.<name>.rewind.samples[].<key>. */
enum { SECTION, TEST, PART, MEMBER, ITEM, KEY };

#define IS(key, word)                                                                              \
    ((key).length == strlen(word) + 2 && !memcmp((key).data + 1, word, strlen(word)))

/* A test's gas or its time: the median over its samples, or else the test step's sum. */
struct figure {
    double *samples;
    size_t count;
    double of_step;
};

struct reader {
    struct rw_run_table *table;
    struct test {
        struct figure gas, time_ns;
        size_t samples_by_caches[RW_CACHE_KINDS];
        bool has_verdict, is_ok, has_failed_call;
    } test; /* This test's members are being read. */
};

static void forget_test(struct reader *r)
{
    free(r->test.gas.samples);
    free(r->test.time_ns.samples);
    r->test = (struct test){0};
}

static int read_number(struct rw_span value, double *number)
{
    uint64_t digits = 0;
    bool is_plain = rw_parse_u64(value, 10, &digits) && (double)digits <= RW_JSON_MAX_EXACT;
    *number = (double)digits;
    return is_plain ? 0 : -1;
}

static int read_sample(struct test *test, struct rw_span key, struct rw_span value)
{
    struct figure *figure = IS(key, "gas") ? &test->gas : NULL;
    if (IS(key, "time_ns"))
        figure = &test->time_ns;
    if (figure)
        return read_number(value, RW_APPEND(figure->samples, figure->count));
    for (size_t i = 0; IS(key, "caches") && i < RW_CACHE_KINDS; i++)
        test->samples_by_caches[i] += IS(value, rw_cache_kinds[i]);
    return 0;
}

static int read_sum(struct test *test, const struct rw_span path[], struct rw_span value)
{
    if (IS(path[KEY], "fail")) {
        double failed = 0;
        int status = read_number(value, &failed);
        test->has_failed_call |= failed > 0;
        return status;
    }
    if (IS(path[MEMBER], "test") && IS(path[KEY], "gas_used_total"))
        return read_number(value, &test->gas.of_step);
    if (IS(path[MEMBER], "test") && IS(path[KEY], "gas_used_time_total"))
        return read_number(value, &test->time_ns.of_step);
    return 0;
}

static int64_t value_of(struct figure *figure)
{
    return (int64_t)(figure->count ? rw_median(figure->samples, figure->count) : figure->of_step);
}

static void end_test(struct reader *r, struct rw_span name)
{
    struct test *test = &r->test;
    struct rw_row row = {.gas = (uint64_t)value_of(&test->gas),
                         .time_ns = value_of(&test->time_ns)};
    if ((test->has_verdict ? test->is_ok : !test->has_failed_call) && rw_row_has_rate(&row)) {
        row.name = rw_scan_string(name);
        *RW_APPEND(r->table->rows, r->table->count) = row;
        for (size_t i = 0; i < RW_CACHE_KINDS; i++)
            r->table->samples_by_caches[i] += test->samples_by_caches[i];
    }
    forget_test(r);
}

/* It stops at anything that neither rewind nor benchmarkoor would write. */
static int read_member(void *context, const struct rw_span path[], size_t last,
                       struct rw_span value, struct rw_error *err)
{
    struct reader *r = context;
    if (last == SECTION && IS(path[SECTION], "rewind"))
        return r->table->rewind ? -1 : rw_json_parse(value, &r->table->rewind, err);
    if (last == SECTION || !IS(path[SECTION], "tests"))
        return 0;
    if (last == KEY && IS(path[PART], "steps") && IS(path[ITEM], "aggregated"))
        return read_sum(&r->test, path, value);
    if (last == KEY && IS(path[PART], "rewind") && IS(path[MEMBER], "samples"))
        return read_sample(&r->test, path[KEY], value);
    if (last == MEMBER && IS(path[PART], "rewind") && IS(path[MEMBER], "verdict")) {
        r->test.has_verdict = true;
        r->test.is_ok = IS(value, "ok");
        return rw_scan_type(value) == '"' ? 0 : -1;
    }
    if (last != TEST)
        return 0;
    if (!path[TEST].data || rw_scan_type(value) != '{')
        return -1;
    end_test(r, path[TEST]);
    return 0;
}

static bool read_quickly(struct rw_run_table *table, const char *run_dir)
{
    RW_AUTO_FREE char *results = rw_path_join(run_dir, RW_RESULT_FILE);
    RW_AUTO_FREE char *config = rw_path_join(run_dir, RW_CONFIG_FILE);
    RW_AUTO_UNMAP struct rw_mapping file = {0};
    struct reader reader = {.table = table};
    struct rw_span path[KEY + 1];
    struct rw_scan_visitor visitor = {read_member, &reader, path, RW_COUNT(path)};
    bool is_read = rw_map_file(results, &file, NULL) == 0 && rw_scan_type(file.text) == '{' &&
                   rw_scan_visit(file.text, &visitor, NULL) == 0 &&
                   rw_json_load(config, &table->config, NULL) == 0;
    forget_test(&reader);
    return is_read;
}

int rw_run_rates_load(struct rw_run_table *table, const char *run_dir, struct rw_error *err)
{
    /* The whole reader also knows killed runs, and says what is wrong with a damaged one. */
    if (!read_quickly(table, run_dir)) {
        rw_run_table_free(table);
        return rw_run_table_load(table, run_dir, err);
    }
    table->dir = rw_strdup(run_dir);
    table->run_id = rw_layout_run_id(run_dir);
    rw_run_table_read_facts(table);
    return 0;
}
