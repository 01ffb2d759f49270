/* The workloads of runs in each format. price_table.c adds the prices of their operations. */
#include "results/render/prices.h"

#include "core/base/clock.h"
#include "core/base/log.h"
#include "core/base/units.h"
#include "results/render/markup.h"
#include "results/render/price_table.h"
#include "results/render/side_by_side.h"

/* A workload's rates are those of the client on which it is the slowest. */
static const struct rw_measured_workload *measured(const struct rw_price *price)
{
    return price->costs[price->lowest_rate]->workload;
}

static const struct rw_row *largest(const struct rw_measured_workload *workload)
{
    return workload->tests[workload->count - 1];
}

static void add_cells(struct rw_table *table, const struct rw_measured_workload *workload)
{
    const struct rw_gas_fit *fit = &workload->marginal;
    rw_table_figure(table, true, "%zu", workload->count);
    rw_table_add(table, RW_CELL_FIGURE, rw_show_grouped(largest(workload)->gas).text);
    rw_table_figure(table, true, "%.2f", rw_row_rate(largest(workload)));
    rw_table_figure(table, fit->found, "%.2f", fit->mgas_per_s);
    if (rw_interval_is_too_wide(fit->interval))
        rw_table_figure(table, fit->has_interval, "at least %.2f", fit->interval.low);
    else
        rw_table_figure(table, fit->has_interval, RW_RANGE, fit->interval.low, fit->interval.high);
    rw_table_figure(table, fit->found, "%.2f ms", fit->overhead_ns / (double)RW_MS);
}

static void print_runs(struct rw_document *document, const struct rw_repricing *repricing)
{
    const struct rw_run_set *runs = &repricing->runs;
    const struct rw_run_table *first = &runs->items[0].table;
    if (runs->count == 1)
        rw_document_line(document, "Run %s (%s; client caches: %s)", first->run_id, first->strategy,
                         first->caches);
    for (size_t c = 0; runs->count > 1 && c < repricing->client_count; c++) {
        const struct rw_priced_client *client = &repricing->clients[c];
        rw_labelled_run_print(client->first, document);
        if (client->run_count > 1)
            rw_document_line(document, "%s pools the samples of %zu runs", client->first->label,
                             client->run_count);
    }
    size_t tests = 0;
    for (size_t i = 0; i < runs->count; i++)
        tests += runs->items[i].table.rate.count;
    rw_document_line(document, "Workloads: %zu, from %s", repricing->count,
                     rw_show_count(tests, "test").text);
}

static void print_for_people(struct rw_document *document, const struct rw_repricing *repricing,
                             size_t shown, size_t below, double limit)
{
    rw_document_heading(document, "Workloads");
    print_runs(document, repricing);
    if (isfinite(limit))
        rw_document_line(document, "Below %g MGas/s: %zu", limit, below);
    if (shown == 0)
        return;
    bool has_clients = repricing->client_count > 1;
    RW_AUTO_FREE char *titles =
        rw_format("workload,%stests,largest gas,its MGas/s,marginal MGas/s,95%% interval,overhead",
                  has_clients ? "slowest," : "");
    RW_AUTO_TABLE struct rw_table table = rw_table_new(titles);
    for (const struct rw_price *price = repricing->prices; price < repricing->prices + shown;
         price++) {
        rw_table_add(&table, RW_CELL_CODE, price->name);
        if (has_clients)
            rw_table_add(&table, RW_CELL_TEXT, repricing->clients[price->lowest_rate].first->label);
        add_cells(&table, measured(price));
    }
    rw_document_heading(document, "Slowest first, by marginal MGas/s where there is one");
    table.max_bytes = RW_MARKDOWN_BYTES / 2;
    rw_table_print(&table, document);
    rw_price_table_print(repricing, shown, document);
}

static void print_csv(struct rw_document *document, const struct rw_repricing *repricing,
                      size_t shown)
{
    rw_run_set_warn(&repricing->runs);
    RW_AUTO_TABLE struct rw_table table =
        rw_table_new("workload,tests,mgas_per_s,largest_gas,largest_mgas_per_s,marginal_mgas_per_s,"
                     "marginal_low,marginal_high,overhead_ns");
    rw_price_csv_columns(repricing, &table);
    for (size_t i = 0; i < shown; i++) {
        const struct rw_measured_workload *workload = measured(&repricing->prices[i]);
        const struct rw_gas_fit *fit = &workload->marginal;
        struct rw_interval rates = fit->interval;
        rw_table_add(&table, RW_CELL_TEXT, workload->name);
        rw_table_figure(&table, true, "%zu", workload->count);
        rw_table_figure(&table, true, "%.6f", workload->mgas_per_s);
        rw_table_figure(&table, true, "%ju", (uintmax_t)largest(workload)->gas);
        rw_table_figure(&table, true, "%.6f", rw_row_rate(largest(workload)));
        rw_table_figure(&table, fit->found, "%.6f", fit->mgas_per_s);
        rw_table_figure(&table, fit->has_interval && isfinite(rates.low), "%.6f", rates.low);
        rw_table_figure(&table, fit->has_interval && isfinite(rates.high), "%.6f", rates.high);
        rw_table_figure(&table, fit->found, "%.0f", fit->overhead_ns);
        rw_price_csv_cells(repricing, &repricing->prices[i], &table);
    }
    rw_table_print(&table, document);
}

static void write_workload(struct rw_jw *w, const struct rw_repricing *repricing,
                           const struct rw_price *price)
{
    const struct rw_measured_workload *workload = measured(price);
    const struct rw_gas_fit *fit = &workload->marginal;
    rw_jw_object(w, NULL);
    rw_jw_text(w, "name", workload->name);
    rw_jw_double(w, "mgas_per_s", workload->mgas_per_s);
    if (fit->found) {
        rw_jw_double(w, "marginal_mgas_per_s", fit->mgas_per_s);
        rw_jw_double(w, "overhead_ns", round(fit->overhead_ns));
    }
    if (fit->has_interval)
        rw_interval_write(fit->interval, w, "marginal_interval");
    rw_price_write(repricing, price, w);
    rw_jw_array(w, "tests");
    for (size_t i = 0; i < workload->count; i++) {
        rw_jw_object(w, NULL);
        rw_jw_text(w, "name", workload->tests[i]->name);
        rw_row_write(workload->tests[i], w);
        rw_jw_end_object(w);
    }
    rw_jw_end_array(w);
    rw_jw_end_object(w);
}

static void print_json(const struct rw_repricing *repricing, size_t shown, FILE *out)
{
    RW_AUTO_JW struct rw_jw w = {0};
    rw_jw_object(&w, NULL);
    if (repricing->runs.count == 1)
        rw_run_table_write_identity(&repricing->runs.items[0].table, &w);
    rw_price_write_clients(repricing, &w);
    rw_jw_array(&w, "workloads");
    for (size_t i = 0; i < shown; i++)
        write_workload(&w, repricing, &repricing->prices[i]);
    rw_jw_end_array(&w);
    rw_jw_end_object(&w);
    (void)fprintf(out, "%s\n", w.text.data);
}

static void warn_of_gaps(const struct rw_run_table *run, bool is_alone)
{
    RW_AUTO_FREE char *which = is_alone ? rw_strdup("") : rw_format("%s: ", run->run_id);
    size_t total = run->count + run->unlisted;
    if (total > run->rate.count)
        rw_warn("%s%zu of the %zu tests have no figure, and may hide slower workloads; "
                "`rewind-bench summary` lists them",
                which, total - run->rate.count, total);
    size_t other_caches = 0;
    for (const struct rw_row *row = run->rows; row < run->rows + run->count; row++)
        other_caches += rw_row_has_rate(row) && row->caches && !rw_streq(row->caches, run->caches);
    if (other_caches > 0)
        rw_warn("%sin %zu of the tests the caches were not %s; a workload's line goes through "
                "those of its commonest kind",
                which, other_caches, run->caches);
    if (run->unrested > 0)
        rw_warn("%sthe client was not at rest for %zu of the samples, so prices may be too high",
                which, run->unrested);
    if (run->disturbed > 0)
        rw_warn("%sother work on the host slowed %zu of the samples, so prices may be too high",
                which, run->disturbed);
}

void rw_repricing_print(const struct rw_repricing *repricing, struct rw_reprice_filter filter,
                        const char *format, FILE *out)
{
    for (size_t i = 0; i < repricing->runs.count; i++)
        warn_of_gaps(&repricing->runs.items[i].table, repricing->runs.count == 1);
    size_t below = 0;
    while (below < repricing->count && repricing->prices[below].mgas_per_s < filter.below)
        below++;
    size_t shown = (size_t)RW_MIN(below, filter.top);
    struct rw_document document = rw_document_new(out, format, "  ");
    if (document.format == RW_AS_JSON)
        print_json(repricing, shown, out);
    else if (document.format == RW_AS_CSV)
        print_csv(&document, repricing, shown);
    else
        print_for_people(&document, repricing, shown, below, filter.below);
}
