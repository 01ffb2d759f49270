#include "results/render/price_table.h"

#include "results/render/side_by_side.h"

static const char *label_of(const struct rw_repricing *r, size_t client)
{
    return r->clients[client].first->label;
}

static bool has_ns(const struct rw_cost *cost)
{
    return cost && rw_cost_is_known(cost);
}

static bool has_interval(const struct rw_cost *cost)
{
    return has_ns(cost) && cost->line.has_interval;
}

/* ---- for people ---- */

/* So many decimals give three significant digits. */
static int decimals(double ns)
{
    return (ns < 100) + (ns < 10);
}

static void print_loop(const struct rw_priced_client *client, struct rw_document *document)
{
    const struct rw_costs *costs = &client->costs;
    if (costs->cheapest)
        rw_document_line(document, "%s: %.2f ns are taken off for each opcode of a loop, as in %s",
                         client->first->label, rw_costs_opcode_ns(costs),
                         costs->cheapest->workload->name);
    else
        rw_document_line(document,
                         "%s: the times include the loop, since no workload such as "
                         "control/jumpdest shows what its opcodes take",
                         client->first->label);
}

static void add_remarks(struct rw_table *table, const struct rw_repricing *r,
                        const struct rw_price *price)
{
    RW_AUTO_STRV struct rw_strv remarks = {0};
    if (price->poor_fit)
        rw_strv_addf(&remarks, "poor fit: %s", price->poor_fit);
    RW_AUTO_FREE char *dear =
        rw_list_join(rw_strv_view(&price->cost->operation.dear_opcodes), ", ");
    if (*dear)
        rw_strv_addf(&remarks, "includes %s", dear);
    for (size_t c = 0; c < r->client_count; c++)
        if (!price->costs[c])
            rw_strv_addf(&remarks, "not measured on %s", label_of(r, c));
    RW_AUTO_FREE char *text = rw_list_join(rw_strv_view(&remarks), "; ");
    rw_table_add(table, RW_CELL_TEXT, text);
}

static void add_cells(struct rw_table *table, const struct rw_repricing *r,
                      const struct rw_price *price)
{
    rw_table_add(table, RW_CELL_CODE, price->name);
    rw_table_add(table, RW_CELL_TEXT, price->cost->operation.name);
    for (size_t c = 0; c < r->client_count; c++) {
        const struct rw_cost *cost = price->costs[c] ? price->costs[c] : &(struct rw_cost){0};
        int digits = decimals(cost->ns);
        rw_table_figure(table, has_ns(cost), "%.*f", digits, cost->ns);
        rw_table_figure(table, has_interval(cost), "%.*f to %.*f", digits, cost->interval.low,
                        digits, cost->interval.high);
    }
    if (r->client_count > 1)
        rw_table_add(table, RW_CELL_TEXT, has_ns(price->cost) ? label_of(r, price->slowest) : NULL);
    rw_table_figure(table, price->cost->operation.gas > 0, "%.8g", price->cost->operation.gas);
    rw_table_figure(table, !price->poor_fit, "%.0f", price->gas_at_anchor);
    add_remarks(table, r, price);
}

void rw_price_table_print(const struct rw_repricing *r, size_t shown, struct rw_document *document)
{
    RW_AUTO_TABLE struct rw_table table = rw_table_new("workload,operation");
    for (size_t c = 0; c < r->client_count; c++) {
        RW_AUTO_FREE char *label = rw_marked_label(r->clients[c].first);
        RW_AUTO_FREE char *title = rw_format("%s ns", label);
        rw_table_column(&table, title);
        rw_table_column(&table, "95% interval");
    }
    if (r->client_count > 1)
        rw_table_column(&table, "slowest");
    rw_table_column(&table, "gas now");
    rw_table_column(&table, "at anchor");
    rw_table_column(&table, "remark");
    size_t no_counts = 0;
    size_t no_target = 0;
    size_t poor = 0;
    for (const struct rw_price *price = r->prices; price < r->prices + shown; price++) {
        poor += price->poor_fit != NULL;
        if (price->cost)
            add_cells(&table, r, price);
        else if (price->costs[price->lowest_rate]->operation.has_counts)
            no_target++;
        else
            no_counts++;
    }

    RW_AUTO_FREE char *heading =
        rw_format("Prices of one operation, at an anchor of %g MGas/s", r->anchor_mgas_per_s);
    rw_document_heading(document, heading);
    if (no_counts)
        rw_document_line(document,
                         "Workloads without opcode counts: %zu. They come from the suite's "
                         "summary.json in the results directory, or from opcode_extraction",
                         no_counts);
    if (no_target)
        rw_document_line(document, "Workloads without a single target operation: %zu", no_target);
    if (poor)
        rw_document_line(document,
                         "Fits too poor to price from: %zu. Repeats and larger blocks usually help",
                         poor);
    if (table.count == 0)
        return;
    for (size_t c = 0; c < r->client_count; c++)
        print_loop(&r->clients[c], document);
    rw_document_write(document, "\n");
    rw_table_print(&table, document);
}

/* ---- CSV ---- */

void rw_price_csv_columns(const struct rw_repricing *r, struct rw_table *table)
{
    static const char *const times[] = {"ns_per_op", "ns_per_op_low", "ns_per_op_high", "loop_ns"};
    static const char *const prices[] = {"operation",     "slowest_client", "gas_now",
                                         "gas_at_anchor", "poor_fit",       "includes"};
    for (size_t i = 0; i < RW_COUNT(times); i++)
        rw_table_column(table, times[i]);
    for (size_t i = 0; i < RW_COUNT(prices); i++)
        rw_table_column(table, prices[i]);
    for (size_t c = 0; r->client_count > 1 && c < r->client_count; c++) {
        for (size_t i = 0; i < RW_COUNT(times); i++) {
            RW_AUTO_FREE char *title = rw_format("%s_%s", label_of(r, c), times[i]);
            rw_table_column(table, title);
        }
    }
}

static void add_csv_times(struct rw_table *table, const struct rw_cost *cost)
{
    rw_table_figure(table, has_ns(cost), "%.6f", cost->ns);
    rw_table_figure(table, has_interval(cost), "%.6f", cost->interval.low);
    rw_table_figure(table, has_interval(cost), "%.6f", cost->interval.high);
    rw_table_figure(table, has_ns(cost), "%.6f", cost->loop_ns);
}

void rw_price_csv_cells(const struct rw_repricing *r, const struct rw_price *price,
                        struct rw_table *table)
{
    const struct rw_cost none = {0};
    const struct rw_cost *cost = price->cost ? price->cost : &none;
    RW_AUTO_FREE char *dear = rw_list_join(rw_strv_view(&cost->operation.dear_opcodes), " ");
    add_csv_times(table, cost);
    rw_table_add(table, RW_CELL_TEXT, cost->operation.name);
    rw_table_add(table, RW_CELL_TEXT, has_ns(cost) ? label_of(r, price->slowest) : NULL);
    rw_table_figure(table, cost->operation.gas > 0, "%.8g", cost->operation.gas);
    rw_table_figure(table, price->gas_at_anchor > 0, "%.0f", price->gas_at_anchor);
    rw_table_add(table, RW_CELL_TEXT, price->poor_fit);
    rw_table_add(table, RW_CELL_TEXT, dear);
    for (size_t c = 0; r->client_count > 1 && c < r->client_count; c++)
        add_csv_times(table, price->costs[c] ? price->costs[c] : &none);
}

/* ---- JSON ---- */

void rw_price_write_clients(const struct rw_repricing *r, struct rw_jw *w)
{
    rw_jw_double(w, "anchor_mgas_per_s", r->anchor_mgas_per_s);
    rw_jw_array(w, "clients");
    for (size_t c = 0; c < r->client_count; c++) {
        const struct rw_priced_client *client = &r->clients[c];
        rw_jw_object(w, NULL);
        rw_labelled_run_write(client->first, w);
        rw_jw_array(w, "run_ids");
        for (size_t i = 0; i < client->run_count; i++)
            rw_jw_text(w, NULL, client->runs[i]->run_id);
        rw_jw_end_array(w);
        if (client->costs.cheapest) {
            rw_jw_double(w, "loop_opcode_ns", rw_costs_opcode_ns(&client->costs));
            rw_jw_text(w, "loop_workload", client->costs.cheapest->workload->name);
        }
        rw_jw_end_object(w);
    }
    rw_jw_end_array(w);
}

static void write_ns(struct rw_jw *w, const struct rw_cost *cost)
{
    if (has_ns(cost))
        rw_jw_double(w, "ns_per_op", cost->ns);
    if (has_interval(cost))
        rw_interval_write(cost->interval, w, "ns_per_op_interval");
}

static void write_cost(struct rw_jw *w, const struct rw_cost *cost)
{
    rw_jw_double(w, "mgas_per_s", cost->workload->mgas_per_s);
    write_ns(w, cost);
    rw_jw_text_if(w, "poor_fit", rw_flaw_text(cost->flaw));
    if (cost->line.found) {
        rw_jw_double(w, "loop_ns", cost->loop_ns);
        rw_jw_object(w, "line");
        rw_jw_double(w, "slope_ns", cost->line.slope);
        if (cost->line.has_interval)
            rw_interval_write(cost->line.interval, w, "slope_interval");
        rw_jw_double(w, "overhead_ns", round(cost->line.intercept));
        rw_jw_end_object(w);
    }
    rw_jw_array(w, "points");
    for (size_t i = 0; i < cost->point_count; i++) {
        rw_jw_object(w, NULL);
        rw_jw_double(w, "count", cost->points[i].x);
        rw_jw_double(w, "time_ns", cost->points[i].y);
        rw_jw_end_object(w);
    }
    rw_jw_end_array(w);
}

void rw_price_write(const struct rw_repricing *r, const struct rw_price *price, struct rw_jw *w)
{
    if (price->cost) {
        const struct rw_operation *operation = &price->cost->operation;
        rw_jw_text(w, "operation", operation->name);
        write_ns(w, price->cost);
        rw_jw_text_if(w, "slowest_client",
                      has_ns(price->cost) ? label_of(r, price->slowest) : NULL);
        if (operation->gas > 0)
            rw_jw_double(w, "gas_now", operation->gas);
        if (!price->poor_fit)
            rw_jw_double(w, "gas_at_anchor", price->gas_at_anchor);
        rw_jw_text_if(w, "poor_fit", price->poor_fit);
        if (operation->dear_opcodes.count)
            rw_jw_strings(w, "includes", rw_strv_view(&operation->dear_opcodes));
    }
    rw_jw_array(w, "clients");
    for (size_t c = 0; c < r->client_count; c++) {
        rw_jw_object(w, NULL);
        rw_jw_text(w, "label", label_of(r, c));
        if (price->costs[c])
            write_cost(w, price->costs[c]);
        rw_jw_end_object(w);
    }
    rw_jw_end_array(w);
}
