/* A run's table of tests in each format. */
#include "results/render/summary.h"

#include "results/read/chain_totals.h"
#include "results/render/chain_summary.h"
#include "results/render/headline.h"
#include "results/render/markup.h"
#include "results/render/table.h"

/* The verdict is followed, in brackets, by what sets the row's samples apart from the run's. */
static void add_verdict(struct rw_table *table, const struct rw_run_table *run,
                        const struct rw_row *row)
{
    RW_AUTO_STRV struct rw_strv notes = {0};
    if (row->retried)
        rw_strv_add(&notes, "retried");
    if (row->blocks > 1)
        rw_strv_addf(&notes, "%ju blocks", (uintmax_t)row->blocks);
    if (row->caches && !rw_streq(row->caches, run->caches))
        rw_strv_addf(&notes, "%s caches", row->caches);
    if (row->unrested)
        rw_strv_add(&notes, "not at rest");
    if (row->disturbed)
        rw_strv_add(&notes, "disturbed");
    RW_AUTO_FREE char *list = rw_list_join(rw_strv_view(&notes), ", ");
    RW_AUTO_FREE char *verdict = rw_format("%s (%s)", rw_verdict_name(row->verdict), list);
    rw_table_add(table, RW_CELL_TEXT, notes.count ? verdict : rw_verdict_name(row->verdict));
}

static void add_figures(struct rw_table *table, const struct rw_row *row, bool repeats)
{
    bool known = rw_row_has_rate(row);
    rw_table_figure(table, known, "%s", rw_show_grouped(row->gas).text);
    rw_table_figure(table, known, "%s", rw_show_time(row->time_ns).text);
    rw_table_figure(table, known, "%.2f", rw_row_rate(row));
    if (repeats) {
        struct rw_interval rates;
        if (rw_row_rate_interval(row, &rates))
            rw_table_figure(table, true, RW_RANGE, rates.low, rates.high);
        else
            rw_table_figure(table, known && row->series.count > 1, RW_TOO_WIDE);
        rw_table_figure(table, known, "%s", rw_show_grouped(row->samples).text);
    }
    rw_table_figure(table, known && row->step_time_ns > 0, "%.2f", rw_row_step_rate(row));
}

static void print_for_people(struct rw_document *document, const struct rw_run_table *run)
{
    rw_headline_print(document, run);
    if (run->count == 0)
        return;
    rw_headline_print_reasons(document, run);

    /* Without repeats, the columns of the interval and the count would say nothing. */
    bool repeats = false;
    for (size_t i = 0; i < run->count; i++)
        repeats |= run->rows[i].samples > 1;
    bool markdown = document->format == RW_AS_MARKDOWN;
    RW_AUTO_FREE char *titles =
        markdown ? rw_format("Test,Gas,Time,MGas/s,%sStep MGas/s,Verdict",
                             repeats ? "95% interval,Samples," : "")
                 : rw_format("test,          gas,     time,   MGas/s,%sstep MGas/s,verdict",
                             repeats ? "      95% interval,samples," : "");
    RW_AUTO_TABLE struct rw_table table = rw_table_new(titles);
    table.left_out = RW_SUMMARY_LEFT_OUT;
    const struct rw_row *end = run->rows + rw_chain_rows_shown(run, run->count);
    for (const struct rw_row *row = run->rows; row < end; row++) {
        rw_table_add(&table, RW_CELL_CODE, row->name);
        add_figures(&table, row, repeats);
        add_verdict(&table, run, row);
    }
    const char *fold = "<details>\n<summary>MGas/s of each test, slowest first</summary>\n\n";
    rw_document_write(document, "\n%s", markdown ? fold : "");
    rw_table_print(&table, document);
    rw_chain_print_left_out(document, run, run->count);
    rw_document_write(document, "%s", markdown ? "\n</details>\n" : "");
}

static void print_csv(struct rw_document *document, const struct rw_run_table *run)
{
    RW_AUTO_TABLE struct rw_table table = rw_table_new(
        "name,gas,time_ns,mgas_per_s,step_mgas_per_s,verdict,reason,sample_count,mgas_per_s_low,"
        "mgas_per_s_high,blocks,caches,samples_not_at_rest,samples_disturbed");
    for (const struct rw_row *row = run->rows; row < run->rows + run->count; row++) {
        bool has_rate = rw_row_has_rate(row);
        struct rw_interval rates = {0};
        bool has_interval = rw_row_rate_interval(row, &rates);
        bool has_condition = row->caches != NULL;
        rw_table_add(&table, RW_CELL_TEXT, row->name);
        rw_table_figure(&table, has_rate, "%ju", (uintmax_t)row->gas);
        rw_table_figure(&table, has_rate, "%jd", (intmax_t)row->time_ns);
        rw_table_figure(&table, has_rate, "%.6f", rw_row_rate(row));
        rw_table_figure(&table, has_rate, "%.6f", rw_row_step_rate(row));
        rw_table_add(&table, RW_CELL_TEXT, rw_verdict_name(row->verdict));
        rw_table_add(&table, RW_CELL_TEXT, row->reason);
        rw_table_figure(&table, true, "%zu", row->samples);
        rw_table_figure(&table, has_interval, "%.6f", rates.low);
        rw_table_figure(&table, has_interval, "%.6f", rates.high);
        rw_table_figure(&table, has_condition, "%ju", (uintmax_t)row->blocks);
        rw_table_add(&table, RW_CELL_TEXT, row->caches);
        rw_table_figure(&table, has_condition, "%zu", row->unrested);
        rw_table_figure(&table, has_condition, "%zu", row->disturbed);
    }
    rw_table_print(&table, document);
}

static void write_spread(struct rw_jw *w, const char *key, const struct rw_spread *spread)
{
    rw_jw_object(w, key);
    rw_jw_uint(w, "count", spread->count);
    if (spread->count > 0) {
        rw_jw_double(w, "median", spread->median);
        rw_jw_double(w, "min", spread->min);
        rw_jw_double(w, "max", spread->max);
    }
    rw_jw_end_object(w);
}

static void print_json(struct rw_document *document, const struct rw_run_table *run)
{
    RW_AUTO_JW struct rw_jw w = {0};
    rw_jw_object(&w, NULL);
    rw_run_table_write_identity(run, &w);
    rw_jw_text_if(&w, "profiler", rw_json_text(rw_json_get(run->rewind, "profiler"), "name"));
    rw_jw_uint(&w, "full_resets", run->full_resets);
    rw_jw_object(&w, "counts");
    rw_jw_uint(&w, "total", run->count + run->unlisted);
    for (enum rw_verdict verdict = 0; verdict <= RW_VERDICT_NOT_RUN; verdict++)
        rw_jw_uint(&w, rw_verdict_name(verdict), run->verdicts[verdict]);
    rw_jw_end_object(&w);
    write_spread(&w, "mgas_per_s", &run->rate);
    write_spread(&w, "step_mgas_per_s", &run->step_rate);
    struct rw_chain_totals totals = rw_chain_totals_of(run);
    rw_chain_totals_write(&totals, &w);
    rw_jw_array(&w, "tests");
    for (size_t i = 0; i < run->count; i++) {
        rw_jw_object(&w, NULL);
        rw_jw_text(&w, "name", run->rows[i].name);
        rw_row_write(&run->rows[i], &w);
        rw_jw_end_object(&w);
        rw_document_write(document, "%s", w.text.data);
        rw_buf_truncate(&w.text, 0);
    }
    rw_jw_end_array(&w);
    rw_jw_end_object(&w);
    rw_document_write(document, "%s\n", w.text.data);
}

int rw_summary_print(const char *run_dir, const char *format, FILE *out, struct rw_error *err)
{
    RW_AUTO_RUN_TABLE struct rw_run_table run = {0};
    if (rw_run_table_load(&run, run_dir, err) < 0)
        return -1;
    struct rw_document document = rw_document_new(out, format, "");
    if (document.format == RW_AS_JSON)
        print_json(&document, &run);
    else if (document.format == RW_AS_CSV)
        print_csv(&document, &run);
    else
        print_for_people(&document, &run);
    return fflush(out) != 0 || ferror(out) ? rw_fail_errno(err, "writing the summary") : 0;
}
