/* Loads a run's rows from the files on disk. */
#include "results/read/run_table.h"

#include "results/model/layout.h"
#include "results/model/totals.h"
#include "results/read/result_file.h"
#include "results/read/run_dir.h"
#include "results/stats/median.h"

#include <string.h>

const char *const rw_cache_kinds[RW_CACHE_KINDS] = {"warm", "cold", "as-captured"};

bool rw_row_has_rate(const struct rw_row *row)
{
    return row->gas > 0 && row->time_ns > 0;
}

double rw_row_rate(const struct rw_row *row)
{
    return rw_mgas_per_s(row->gas, row->time_ns);
}

double rw_row_step_rate(const struct rw_row *row)
{
    return rw_mgas_per_s(row->gas, row->step_time_ns);
}

bool rw_row_rate_interval(const struct rw_row *row, struct rw_interval *mgas_per_s)
{
    struct rw_interval time_ns;
    if (!rw_row_has_rate(row) || !rw_series_interval(&row->series, &time_ns))
        return false;
    double rate_at_1_ns = rw_mgas_per_s(row->gas, 1);
    *mgas_per_s = (struct rw_interval){rate_at_1_ns / time_ns.high, rate_at_1_ns / time_ns.low};
    return true;
}

void rw_interval_write(struct rw_interval interval, struct rw_jw *w, const char *key)
{
    rw_jw_object(w, key);
    rw_jw_double(w, "low", interval.low);
    rw_jw_double(w, "high", interval.high);
    rw_jw_end_object(w);
}

void rw_row_write(const struct rw_row *row, struct rw_jw *w)
{
    rw_jw_text(w, "verdict", rw_verdict_name(row->verdict));
    rw_jw_text_if(w, "reason", row->reason);
    if (rw_row_has_rate(row)) {
        rw_jw_uint(w, "gas", row->gas);
        rw_jw_int(w, "time_ns", row->time_ns);
        rw_jw_int(w, "step_time_ns", row->step_time_ns);
        rw_jw_double(w, "mgas_per_s", rw_row_rate(row));
        rw_jw_double(w, "step_mgas_per_s", rw_row_step_rate(row));
    }
    struct rw_interval interval;
    if (rw_row_rate_interval(row, &interval))
        rw_interval_write(interval, w, "mgas_per_s_interval");
    else if (rw_row_has_rate(row) && row->series.count > 1)
        rw_jw_bool(w, "mgas_per_s_interval_too_wide", true);
    rw_jw_uint(w, "sample_count", row->samples);
    if (rw_series_captures(&row->series) > 1)
        rw_jw_uint(w, "captures", rw_series_captures(&row->series));
    if (row->retried)
        rw_jw_bool(w, "retried", true);
    rw_jw_text_if(w, "caches", row->caches);
    if (row->blocks)
        rw_jw_uint(w, "blocks", row->blocks);
    if (row->unrested)
        rw_jw_uint(w, "samples_not_at_rest", row->unrested);
    if (row->disturbed)
        rw_jw_uint(w, "samples_disturbed", row->disturbed);
    if (row->full_resets.count > 0)
        rw_jw_strings(w, "full_resets", rw_strv_view(&row->full_resets));
}

/* `fallback` stands in where no sample has the key. */
static int64_t median_of(const cJSON *samples, const char *key, int64_t fallback)
{
    RW_AUTO_FREE double *values = NULL;
    size_t count = 0;
    for (const cJSON *sample = samples ? samples->child : NULL; sample; sample = sample->next)
        if (rw_json_get(sample, key))
            *RW_APPEND(values, count) = (double)rw_json_int(sample, key);
    return count > 0 ? (int64_t)rw_median(values, count) : fallback;
}

static void read_series(struct rw_row *row, const cJSON *samples)
{
    struct rw_series *series = &row->series;
    for (const cJSON *sample = samples ? samples->child : NULL; sample; sample = sample->next)
        if (rw_json_int(sample, "time_ns") > 0)
            *RW_APPEND(series->items, series->count) = (struct rw_timing){
                (double)rw_json_int(sample, "time_ns"), (uint64_t)rw_json_int(sample, "capture")};
    if (series->count == 0 && row->time_ns > 0)
        RW_APPEND(series->items, series->count)->time_ns = (double)row->time_ns;
}

static void read_figures(struct rw_row *row, const cJSON *test)
{
    const cJSON *samples = rw_json_at(test, "rewind.samples");
    struct rw_totals step;
    bool has_step = rw_totals_read(test, RW_RESULT_TEST, &step);
    int64_t gas = median_of(samples, "gas", (int64_t)step.gas);
    row->gas = (uint64_t)RW_MAX(gas, 0);
    row->time_ns = median_of(samples, "time_ns", step.gas_time_ns);
    row->step_time_ns = median_of(samples, "step_time_ns", step.time_ns);
    row->samples = samples ? (size_t)cJSON_GetArraySize(samples) : has_step;
    for (const cJSON *sample = samples ? samples->child : NULL; sample; sample = sample->next)
        row->retried = row->retried || rw_json_true(sample, "retried");
    read_series(row, samples);
}

static void read_conditions(struct rw_run_table *table, struct rw_row *row, const cJSON *test)
{
    const cJSON *samples = rw_json_at(test, "rewind.samples");
    const cJSON *sample = NULL;
    row->blocks = (uint64_t)RW_MAX(median_of(samples, "blocks", 0), 0);
    cJSON_ArrayForEach (sample, samples) {
        for (size_t i = 0; i < RW_CACHE_KINDS; i++) {
            if (!rw_streq(rw_json_text(sample, "caches"), rw_cache_kinds[i]))
                continue;
            row->caches =
                !row->caches || row->caches == rw_cache_kinds[i] ? rw_cache_kinds[i] : "mixed";
            table->samples_by_caches[i]++;
        }
        row->unrested += (size_t)cJSON_IsFalse(rw_json_get(sample, "at_rest"));
        row->disturbed += rw_json_true(sample, "disturbed");
        table->unseen += rw_json_get(sample, "blocks") && !rw_json_get(sample, "at_rest");
    }
    table->unrested += row->unrested;
    table->disturbed += row->disturbed;
}

static char *reason_of(const cJSON *test)
{
    const char *stated = rw_json_text(rw_json_get(test, "rewind"), "reason");
    if (stated)
        return rw_strdup(stated);
    struct rw_buf reason = {0};
    for (enum rw_result_step step = 0; step < RW_RESULT_TEST_STEPS; step++) {
        struct rw_totals totals;
        if (rw_totals_read(test, step, &totals) && totals.fail > 0)
            rw_buf_printf(&reason, "%s%jd of %jd calls failed in the %s step",
                          reason.length ? "; " : "", (intmax_t)totals.fail,
                          (intmax_t)(totals.fail + totals.success), rw_result_step_name(step));
    }
    return rw_buf_take(&reason);
}

static void add_row(void *context, const char *name, const cJSON *test)
{
    struct rw_run_table *table = context;
    struct rw_row *row = RW_APPEND(table->rows, table->count);
    row->name = rw_strdup(name);
    row->verdict = rw_test_verdict(test);
    table->verdicts[row->verdict]++;
    if (row->verdict == RW_VERDICT_OK)
        read_figures(row, test);
    else
        row->reason = reason_of(test);
    if (rw_row_has_rate(row))
        read_conditions(table, row, test);
    const cJSON *resets = rw_json_at(test, "rewind.full_resets");
    for (const cJSON *reset = resets ? resets->child : NULL; reset; reset = reset->next)
        rw_strv_add(&row->full_resets, cJSON_IsString(reset) ? reset->valuestring : "");
    table->full_resets += row->full_resets.count;
}

static int rank(const struct rw_row *row)
{
    if (row->verdict == RW_VERDICT_OK)
        return rw_row_has_rate(row) ? 1 : 2;
    return row->verdict == RW_VERDICT_NOT_RUN ? 3 : 0;
}

static int worst_first(const void *a, const void *b)
{
    const struct rw_row *left = a;
    const struct rw_row *right = b;
    if (rank(left) != rank(right))
        return rank(left) - rank(right);
    if (rw_row_rate(left) != rw_row_rate(right))
        return rw_row_rate(left) < rw_row_rate(right) ? -1 : 1;
    return strcmp(left->name, right->name);
}

static struct rw_spread spread_of(const struct rw_run_table *table,
                                  double (*rate)(const struct rw_row *))
{
    RW_AUTO_FREE double *rates = rw_alloc(table->count + 1, sizeof *rates);
    size_t count = 0;
    for (size_t i = 0; i < table->count; i++)
        if (rate(&table->rows[i]) > 0)
            rates[count++] = rate(&table->rows[i]);
    double median = rw_median(rates, count);
    return (struct rw_spread){count, median, rates[0], rates[count > 0 ? count - 1 : 0]};
}

/* benchmarkoor's files do not say it, but each of its four strategies implies it. */
static const char *implied_caches(const char *strategy)
{
    static const char *const known[][2] = {{"none", "warm"},
                                           {"rpc-debug-setHead", "warm"},
                                           {"container-recreate", "cold"},
                                           {"container-checkpoint-restore", "as-captured"}};
    for (size_t i = 0; i < RW_COUNT(known); i++)
        if (rw_streq(strategy, known[i][0]))
            return known[i][1];
    return NULL;
}

/* As our plugin is called: benchmarkoor has one name for both ways to restore. */
static const char *implied_strategy(const cJSON *instance)
{
    const char *name = rw_json_text(instance, "rollback_strategy");
    const cJSON *options = rw_json_get(instance, "checkpoint_restore_strategy_options");
    bool in_place =
        rw_streq(name, "container-checkpoint-restore") && rw_json_true(options, "restore_in_place");
    return in_place ? "container-checkpoint-restore-in-place" : name;
}

static const char *first_of(const char *a, const char *b, const char *fallback)
{
    if (rw_has_text(a))
        return a;
    return rw_has_text(b) ? b : fallback;
}

void rw_run_table_read_facts(struct rw_run_table *table)
{
    const cJSON *instance = rw_json_get(table->config, "instance");
    const char *configured = rw_json_text(instance, "rollback_strategy");
    table->strategy =
        first_of(rw_json_text(table->rewind, "strategy"), implied_strategy(instance), "unknown");
    table->caches =
        first_of(rw_json_text(table->rewind, "caches"), implied_caches(configured), "unknown");
    for (size_t i = 0, most = 0; i < RW_CACHE_KINDS; i++) {
        if (table->samples_by_caches[i] > most) {
            most = table->samples_by_caches[i];
            table->caches = rw_cache_kinds[i];
        }
    }
    table->status = first_of(rw_json_text(table->config, "status"), NULL,
                             table->config ? "unfinished" : "unknown");
    int64_t selected = rw_json_int(rw_json_get(table->config, "test_counts"), "total");
    if (selected > (int64_t)table->count)
        table->unlisted = (size_t)selected - table->count;
    table->verdicts[RW_VERDICT_NOT_RUN] += table->unlisted;
    int64_t full_resets = rw_json_int(table->rewind, "full_resets");
    if (full_resets > (int64_t)table->full_resets)
        table->full_resets = (size_t)full_resets;
}

int rw_run_table_load(struct rw_run_table *table, const char *dir, struct rw_error *err)
{
    const char *run_dir = table->dir = rw_run_dir_of(dir);
    table->run_id = rw_layout_run_id(run_dir);
    table->rewind = cJSON_CreateObject();
    struct rw_test_visitor visitor = {add_row, table, table->rewind};
    RW_AUTO_FREE char *config = rw_path_join(run_dir, RW_CONFIG_FILE);
    if (rw_run_read_tests(run_dir, &visitor, err) < 0 ||
        (rw_exists(config) && rw_json_load(config, &table->config, err) < 0))
        return -1;
    rw_sort(table->rows, table->count, sizeof *table->rows, worst_first);
    table->rate = spread_of(table, rw_row_rate);
    table->step_rate = spread_of(table, rw_row_step_rate);
    rw_run_table_read_facts(table);
    return 0;
}

void rw_run_table_write_identity(const struct rw_run_table *table, struct rw_jw *w)
{
    const cJSON *instance = rw_json_get(table->config, "instance");
    rw_jw_text(w, "run_id", table->run_id);
    rw_jw_text_if(w, "instance", rw_json_text(instance, "id"));
    rw_jw_text_if(w, "client", rw_json_text(instance, "client"));
    rw_jw_text_if(w, "suite_hash", rw_json_text(table->config, "suite_hash"));
    rw_jw_text(w, "status", table->status);
    rw_jw_text(w, "strategy", table->strategy);
    rw_jw_text(w, "caches", table->caches);
}

void rw_run_table_free(struct rw_run_table *table)
{
    for (size_t i = 0; i < table->count; i++) {
        free(table->rows[i].name);
        free(table->rows[i].reason);
        free(table->rows[i].series.items);
        rw_strv_free(&table->rows[i].full_resets);
    }
    free(table->rows);
    free(table->dir);
    free(table->run_id);
    cJSON_Delete(table->config);
    cJSON_Delete(table->rewind);
    *table = (struct rw_run_table){0};
}
