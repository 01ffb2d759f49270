/* Writes the page's data. Every statistic comes from the code behind `summary` and `compare`.
 *
 * No text can end its element: the JSON writer escapes `<`, and nothing is copied past it. */
#include "results/report/data.h"

#include "core/base/log.h"
#include "core/json/scan.h"
#include "results/compare/compare.h"
#include "results/compare/reprice.h"
#include "results/model/layout.h"
#include "results/model/totals.h"
#include "results/profile/print.h"
#include "results/read/result_file.h"
#include "results/render/history.h"
#include "results/report/clients.h"

#include <string.h>

/* A block is one object. */
static void begin_block(struct rw_jw *w, const char *kind, size_t index)
{
    rw_buf_printf(&w->text, "<script type=\"application/json\" id=\"%s-%zu\">", kind, index);
    rw_jw_object(w, NULL);
}

static void end_block(struct rw_jw *w)
{
    rw_jw_end_object(w);
    rw_buf_add_text(&w->text, "</script>\n");
}

typedef void write_item_fn(struct rw_jw *w, const void *owner, size_t index);

/* Ends a block with the list `tests`. */
static int end_with_tests(struct rw_json_out *out, write_item_fn *write_test, const void *owner,
                          size_t count, struct rw_error *err)
{
    rw_jw_array(&out->w, "tests");
    for (size_t i = 0; i < count; i++) {
        write_test(&out->w, owner, i);
        if (rw_json_out_flush(out, err) < 0)
            return -1;
    }
    rw_jw_end_array(&out->w);
    end_block(&out->w);
    return 0;
}

/* The page is made to be published, and a variable's name does not tell whether it is a secret. */
static void hide_environments(cJSON *json)
{
    for (cJSON *item = json ? json->child : NULL; item; item = item->next) {
        if (!rw_streq(item->string, "environment") || !cJSON_IsObject(item)) {
            hide_environments(item);
            continue;
        }
        cJSON *names = cJSON_CreateObject();
        for (const cJSON *variable = item->child; variable; variable = variable->next)
            cJSON_AddStringToObject(names, variable->string, "[not shown]");
        cJSON *values = item->child;
        item->child = names->child;
        names->child = values;
        cJSON_Delete(names);
    }
}

static void write_settings(struct rw_jw *w, const char *key, const cJSON *settings)
{
    RW_AUTO_JSON cJSON *shown = cJSON_Duplicate(settings, true);
    hide_environments(shown);
    rw_jw_tree(w, key, shown);
}

void rw_report_cut_difference(char *sentence)
{
    static const char subject[] = "environment' differs";
    char *found = strstr(sentence, subject);
    if (found)
        found[strlen(subject)] = '\0';
}

static void write_differences(struct rw_jw *w, const char *key, const struct rw_strv *sentences)
{
    rw_jw_array(w, key);
    for (size_t i = 0; i < sentences->count; i++) {
        RW_AUTO_FREE char *sentence = rw_strdup(sentences->items[i]);
        rw_report_cut_difference(sentence);
        rw_jw_text(w, NULL, sentence);
    }
    rw_jw_end_array(w);
}

static void write_interval(struct rw_jw *w, const char *key, struct rw_interval interval)
{
    rw_jw_array(w, key);
    rw_jw_double(w, NULL, interval.low);
    rw_jw_double(w, NULL, interval.high);
    rw_jw_end_array(w);
}

/* ---- a run's table ---- */

static void write_rate(struct rw_jw *w, const struct rw_run_table *table, const struct rw_row *row)
{
    RW_AUTO_FREE char *workload = rw_workload_name(row->name, row->gas);
    rw_jw_text(w, "workload", workload);
    rw_jw_double(w, "rate", rw_row_rate(row));
    rw_jw_uint(w, "gas", row->gas);
    rw_jw_int(w, "time_ns", row->time_ns);
    rw_jw_text(w, "caches", row->caches ? row->caches : table->caches);
    if (row->unrested > 0)
        rw_jw_uint(w, "unrested", row->unrested);
    if (row->disturbed > 0)
        rw_jw_uint(w, "disturbed", row->disturbed);
    if (row->blocks > 1)
        rw_jw_uint(w, "blocks", row->blocks);
    struct rw_interval interval;
    if (rw_row_rate_interval(row, &interval))
        write_interval(w, "interval", interval);
    else if (row->series.count > 1)
        rw_jw_text(w, "interval", RW_TOO_WIDE);
}

static void write_row(struct rw_jw *w, const void *table, size_t index)
{
    const struct rw_row *row = &((const struct rw_run_table *)table)->rows[index];
    rw_jw_object(w, NULL);
    rw_jw_text(w, "name", row->name);
    rw_jw_text(w, "verdict", rw_verdict_name(row->verdict));
    rw_jw_text_if(w, "reason", row->reason);
    rw_jw_uint(w, "samples", row->samples);
    if (rw_row_has_rate(row))
        write_rate(w, table, row);
    if (row->retried)
        rw_jw_bool(w, "retried", true);
    if (row->full_resets.count > 0)
        rw_jw_strings(w, "full_resets", rw_strv_view(&row->full_resets));
    rw_jw_end_object(w);
}

static void write_facts(struct rw_jw *w, const struct rw_run_table *table)
{
    rw_jw_text(w, "strategy", table->strategy);
    rw_jw_text(w, "caches", table->caches);
    rw_jw_text(w, "status", table->status);
    write_settings(w, "rewind", table->rewind);
    rw_jw_uint(w, "full_resets", table->full_resets);
    rw_jw_uint(w, "unlisted", table->unlisted);
    rw_jw_object(w, "verdicts");
    for (enum rw_verdict verdict = 0; verdict <= RW_VERDICT_NOT_RUN; verdict++)
        rw_jw_uint(w, rw_verdict_name(verdict), table->verdicts[verdict]);
    rw_jw_end_object(w);
    if (table->rate.count == 0)
        return;
    rw_jw_object(w, "rate");
    rw_jw_double(w, "median", table->rate.median);
    rw_jw_double(w, "min", table->rate.min);
    rw_jw_double(w, "max", table->rate.max);
    rw_jw_end_object(w);
}

static int write_table(struct rw_json_out *out, const char *dir, size_t index, struct rw_error *err)
{
    struct rw_jw *w = &out->w;
    RW_AUTO_RUN_TABLE struct rw_run_table table = {0};
    if (rw_run_table_load(&table, dir, err) < 0)
        return -1;
    begin_block(w, "table", index);
    write_facts(w, &table);
    return end_with_tests(out, write_row, &table, table.count, err);
}

/* ---- its samples, resources and block logs ---- */

struct detailing {
    struct rw_json_out *out;
    struct rw_error *err;
    int status;
    struct rw_run_totals totals;
    double reset_ns;
};

/* A full reset may include a wait for rest, which the page counts as waiting. So a reset is at most
 * what the sample's phases leave once the waits and the steps are taken away. */
static double reset_without_waits(const cJSON *sample)
{
    const char *const *others = RW_ARGV("idle_wait", "setup", "test", "cleanup");
    const cJSON *phases = rw_json_get(sample, "phases_ns");
    double reset_ns = (double)rw_json_int(sample, "reset_ns");
    if (!rw_json_get(phases, "idle_wait"))
        return reset_ns;
    double left_ns = 0;
    for (const cJSON *phase = phases->child; phase; phase = phase->next)
        left_ns += rw_list_has(others, phase->string) ? 0 : phase->valuedouble;
    return RW_MIN(reset_ns, left_ns);
}

static void write_detail(void *context, const char *name, const cJSON *test)
{
    struct detailing *d = context;
    if (d->status < 0)
        return;
    struct rw_jw *w = &d->out->w;
    rw_run_totals_add_test(&d->totals, name, test);
    rw_jw_object(w, NULL);
    rw_jw_text(w, "name", name);
    struct rw_totals step;
    if (rw_totals_read(test, RW_RESULT_TEST, &step))
        rw_resources_write(&step.resources, rw_total_keys, w, "resource_totals");
    rw_jw_array(w, "times_ns");
    const cJSON *samples = rw_json_at(test, "rewind.samples");
    const cJSON *sample = NULL;
    cJSON_ArrayForEach (sample, samples) {
        rw_jw_int(w, NULL, rw_json_int(sample, "time_ns"));
        d->reset_ns += reset_without_waits(sample);
    }
    rw_jw_end_array(w);
    rw_jw_end_object(w);
    d->status = rw_json_out_flush(d->out, d->err);
}

static int write_details(struct rw_json_out *out, const char *dir, size_t index,
                         struct rw_error *err)
{
    struct rw_jw *w = &out->w;
    struct detailing d = {.out = out, .err = err};
    begin_block(w, "details", index);
    rw_jw_array(w, "tests");
    struct rw_test_visitor visitor = {.visit = write_detail, .context = &d};
    if (rw_run_read_tests(dir, &visitor, err) < 0 || d.status < 0)
        return -1;
    rw_jw_end_array(w);
    rw_jw_double(w, "reset_ns", d.reset_ns);
    rw_jw_object(w, "steps_ns");
    for (enum rw_result_step step = 0; step < RW_RESULT_TEST_STEPS; step++)
        rw_jw_int(w, rw_result_step_name(step), d.totals.steps[step].time_ns);
    rw_jw_end_object(w);
    rw_resources_write(&d.totals.steps[RW_RESULT_TEST].resources, rw_total_keys, w,
                       "resource_totals");
    end_block(w);
    return 0;
}

/* Damaged block logs are no reason to withhold the results. */
static struct rw_span read_block_logs(const char *dir, struct rw_mapping *file)
{
    RW_AUTO_FREE char *path = rw_path_join(dir, RW_BLOCK_LOGS_FILE);
    struct rw_span json = {0};
    struct rw_error why;
    if (!rw_exists(path) || rw_scan_file(path, file, &json, &why) == 0)
        return json;
    rw_warn("the block logs are left out: %s", why.message);
    return (struct rw_span){0};
}

static int write_block_logs(struct rw_json_out *out, const char *dir, size_t index,
                            struct rw_error *err)
{
    struct rw_jw *w = &out->w;
    RW_AUTO_UNMAP struct rw_mapping file = {0};
    struct rw_scan scan = rw_scan_open(read_block_logs(dir, &file));
    begin_block(w, "logs", index);
    for (struct rw_span key, value; scan.is_object && rw_scan_next(&scan, &key, &value);) {
        RW_AUTO_FREE char *name = rw_scan_string(key);
        RW_AUTO_JSON cJSON *record = NULL;
        if (rw_json_parse(value, &record, NULL) == 0)
            rw_jw_tree(w, name, record);
        if (rw_json_out_flush(out, err) < 0)
            return -1;
    }
    end_block(w);
    return 0;
}

/* ---- a pair ---- */

static void write_ratio_interval(struct rw_jw *w, const char *key, const struct rw_ratio *ratio,
                                 struct rw_interval interval)
{
    if (rw_ratio_is_too_wide(ratio, interval))
        rw_jw_text(w, key, RW_TOO_WIDE);
    else if (ratio->has_interval)
        write_interval(w, key, interval);
}

static void write_ratio(struct rw_jw *w, const struct rw_ratio *ratio)
{
    rw_jw_double(w, "ratio", ratio->value);
    write_ratio_interval(w, "interval", ratio, ratio->interval);
    write_ratio_interval(w, "corrected", ratio, ratio->corrected);
}

static void write_compared(struct rw_jw *w, const void *comparison, size_t index)
{
    const struct rw_compared *test = &((const struct rw_run_comparison *)comparison)->tests[index];
    rw_jw_object(w, NULL);
    rw_jw_text(w, "name", test->name);
    rw_jw_text(w, "verdict", rw_compared_verdict(test));
    rw_jw_text_if(w, "reason", rw_compared_reason(test));
    if (test->standing == RW_COMPARED)
        write_ratio(w, &test->ratio);
    struct rw_compared_rates rates = rw_compared_rates(test);
    if (rates.a > 0)
        rw_jw_double(w, "a_rate", rates.a);
    if (rates.b > 0)
        rw_jw_double(w, "b_rate", rates.b);
    rw_jw_end_object(w);
}

static int write_pair(struct rw_json_out *out, const struct rw_report_runs *runs, size_t index,
                      struct rw_error *err)
{
    struct rw_jw *w = &out->w;
    struct rw_report_pair pair = runs->pairs[index];
    RW_AUTO_RUN_COMPARISON struct rw_run_comparison c = {0};
    if (rw_run_comparison_load(&c, runs->items[pair.a].dir, runs->items[pair.b].dir, err) < 0)
        return -1;
    begin_block(w, "pair", index);
    rw_jw_bool(w, "paired", c.paired);
    write_differences(w, "warnings", &c.warnings);
    rw_jw_strings(w, "notes", rw_strv_view(&c.notes));
    rw_jw_object(w, "suite");
    rw_jw_text(w, "verdict", rw_change_name(c.suite.ratio.change));
    rw_jw_uint(w, "tests", c.suite.tests);
    if (c.suite.tests > 0)
        write_ratio(w, &c.suite.ratio);
    rw_jw_end_object(w);
    if (c.is_chain) {
        rw_jw_object(w, "tail");
        rw_jw_text(w, "verdict", rw_change_name(c.chain.tail.change));
        rw_jw_int(w, "percent", RW_TAIL_PERCENT);
        write_ratio(w, &c.chain.tail);
        rw_jw_end_object(w);
    }
    RW_AUTO_PROFILE_DIFFERENCE struct rw_profile_difference profiles = {0};
    rw_profile_difference_load(&profiles, &c);
    rw_profile_difference_write(&profiles, true, w);
    return end_with_tests(out, write_compared, &c, c.count, err);
}

/* ---- the history ---- */

static bool shows_series(const struct rw_report_runs *runs, const struct rw_history_series *series)
{
    for (size_t i = 0; i < runs->count; i++)
        if (runs->items[i].series == series)
            return true;
    return false;
}

static void write_history(struct rw_jw *w, const struct rw_report_runs *runs)
{
    const struct rw_history *history = &runs->history;
    begin_block(w, "history", 0);
    rw_jw_text_if(w, "label", history->label);
    rw_jw_array(w, "series");
    for (size_t i = 0; i < history->count; i++) {
        if (!shows_series(runs, &history->series[i]))
            continue;
        rw_jw_object(w, NULL);
        rw_history_write_series(history, i, w);
        write_differences(w, "differences", &history->series[i].differences);
        rw_jw_array(w, "changes");
        rw_history_write_changes(history, i, w);
        rw_jw_end_array(w);
        rw_jw_end_object(w);
    }
    rw_jw_end_array(w);
    end_block(w);
}

/* ---- the clients of each suite ---- */

static int write_suites(struct rw_json_out *out, const struct rw_report_runs *runs,
                        struct rw_error *err)
{
    begin_block(&out->w, "suites", 0);
    rw_jw_array(&out->w, "first_runs");
    for (size_t i = 0; i < runs->count; i++)
        rw_jw_uint(&out->w, NULL, rw_report_suite_of(runs, i));
    rw_jw_end_array(&out->w);
    end_block(&out->w);
    for (size_t i = 0; i < runs->count; i++) {
        if (rw_report_suite_of(runs, i) != i)
            continue;
        begin_block(&out->w, "clients", i);
        if (rw_report_write_clients(runs, i, &out->w, err) < 0)
            return -1;
        end_block(&out->w);
        if (rw_json_out_flush(out, err) < 0)
            return -1;
    }
    return 0;
}

/* ---- all of it ---- */

static void write_index(struct rw_jw *w, const struct rw_report_runs *runs)
{
    begin_block(w, "index", 0);
    rw_jw_array(w, "runs");
    for (size_t i = 0; i < runs->count; i++) {
        rw_jw_object(w, NULL);
        rw_jw_text(w, "id", runs->items[i].id);
        write_settings(w, "config", runs->items[i].config);
        rw_jw_end_object(w);
    }
    rw_jw_end_array(w);
    rw_jw_array(w, "pairs");
    for (size_t i = 0; i < runs->pair_count; i++) {
        rw_jw_object(w, NULL);
        rw_jw_uint(w, "a", runs->pairs[i].a);
        rw_jw_uint(w, "b", runs->pairs[i].b);
        rw_jw_bool(w, "related", runs->pairs[i].related);
        rw_jw_end_object(w);
    }
    rw_jw_end_array(w);
    rw_jw_uint(w, "left_out", runs->left_out);
    rw_jw_strings(w, "damaged", rw_strv_view(&runs->damaged));
    end_block(w);
}

int rw_report_write_data(const struct rw_report_runs *runs, struct rw_json_out *out,
                         struct rw_error *err)
{
    out->w.compact = true;
    write_index(&out->w, runs);
    write_history(&out->w, runs);
    for (size_t i = 0; i < runs->count; i++) {
        const char *dir = runs->items[i].dir;
        if (write_table(out, dir, i, err) < 0 || write_details(out, dir, i, err) < 0 ||
            write_block_logs(out, dir, i, err) < 0)
            return -1;
    }
    for (size_t i = 0; i < runs->pair_count; i++)
        if (write_pair(out, runs, i, err) < 0)
            return -1;
    return write_suites(out, runs, err);
}
