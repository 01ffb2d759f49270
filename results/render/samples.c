#include "results/render/samples.h"

#include "results/compare/run_set.h"
#include "results/model/totals.h"
#include "results/read/result_file.h"
#include "results/render/table.h"

struct listing {
    struct rw_table *table;
    const struct rw_run_table *run;
};

static void add_integer(struct rw_table *table, const cJSON *sample, const char *key)
{
    rw_table_figure(table, cJSON_IsNumber(rw_json_get(sample, key)), "%jd",
                    (intmax_t)rw_json_int(sample, key));
}

/* A sample that does not say gets `fallback`, which may be NULL. */
static void add_truth(struct rw_table *table, const cJSON *sample, const char *key,
                      const char *fallback)
{
    const char *stated = rw_json_true(sample, key) ? "true" : "false";
    rw_table_add(table, RW_CELL_TEXT, rw_json_get(sample, key) ? stated : fallback);
}

static void add_sample(const struct listing *listing, const char *name, size_t number,
                       const cJSON *sample)
{
    struct rw_table *table = listing->table;
    const cJSON *instance = rw_json_get(listing->run->config, "instance");
    const char *caches = rw_json_text(sample, "caches");
    int64_t gas = RW_MAX(rw_json_int(sample, "gas"), 0);
    double rate = rw_mgas_per_s((uint64_t)gas, rw_json_int(sample, "time_ns"));
    rw_table_add(table, RW_CELL_TEXT, listing->run->run_id);
    rw_table_add(table, RW_CELL_TEXT, rw_json_text(instance, "id"));
    rw_table_add(table, RW_CELL_TEXT, rw_json_text(instance, "client"));
    rw_table_add(table, RW_CELL_TEXT, name);
    rw_table_figure(table, true, "%zu", number);
    rw_table_figure(table, true, "%jd", (intmax_t)RW_MAX(rw_json_int(sample, "capture"), 1));
    add_integer(table, sample, "gas");
    add_integer(table, sample, "time_ns");
    rw_table_figure(table, rate > 0, "%.6f", rate);
    add_integer(table, sample, "step_time_ns");
    add_integer(table, sample, "reset_ns");
    add_integer(table, sample, "cpu_ns");
    rw_table_add(table, RW_CELL_TEXT, caches ? caches : listing->run->caches);
    add_truth(table, sample, "at_rest", NULL);
    add_truth(table, sample, "disturbed", rw_json_get(sample, "cpu_ns") ? "false" : NULL);
    add_truth(table, sample, "retried", rw_json_get(sample, "reset_ns") ? "false" : NULL);
}

static void add_test(void *context, const char *name, const cJSON *test)
{
    if (rw_test_verdict(test) != RW_VERDICT_OK)
        return;
    const cJSON *samples = rw_json_at(test, "rewind.samples");
    size_t number = 0;
    for (const cJSON *sample = samples ? samples->child : NULL; sample; sample = sample->next)
        add_sample(context, name, ++number, sample);

    /* benchmarkoor lists no samples. Its one sample is the test step's totals. */
    struct rw_totals step;
    if (samples || !rw_totals_read(test, RW_RESULT_TEST, &step))
        return;
    RW_AUTO_JSON cJSON *only = cJSON_CreateObject();
    cJSON_AddNumberToObject(only, "gas", (double)step.gas);
    cJSON_AddNumberToObject(only, "time_ns", (double)step.gas_time_ns);
    cJSON_AddNumberToObject(only, "step_time_ns", (double)step.time_ns);
    add_sample(context, name, 1, only);
}

int rw_samples_print(const char *const dirs[], FILE *out, struct rw_error *err)
{
    __attribute__((cleanup(rw_run_set_free))) struct rw_run_set runs = {0};
    if (rw_run_set_load(&runs, dirs, err) < 0)
        return -1;
    RW_AUTO_TABLE struct rw_table table =
        rw_table_new("run_id,instance,client,name,sample,capture,gas,time_ns,mgas_per_s,"
                     "step_time_ns,reset_ns,cpu_ns,caches,at_rest,disturbed,retried");
    for (size_t i = 0; i < runs.count; i++) {
        struct listing listing = {&table, &runs.items[i].table};
        struct rw_test_visitor visitor = {.visit = add_test, .context = &listing};
        if (rw_run_read_tests(listing.run->dir, &visitor, err) < 0)
            return -1;
    }
    rw_run_set_warn(&runs);
    struct rw_document document = rw_document_new(out, "csv", "");
    rw_table_print(&table, &document);
    return 0;
}
