#include "results/render/chain_comparison.h"

#include "results/render/chain_summary.h"
#include "results/render/markup.h"
#include "results/render/table.h"

static void add_times(struct rw_table *table, double a_ns, double b_ns, double ratio)
{
    rw_table_add(table, RW_CELL_FIGURE, rw_show_time((int64_t)a_ns).text);
    rw_table_add(table, RW_CELL_FIGURE, rw_show_time((int64_t)b_ns).text);
    rw_table_figure(table, true, "%.3f", ratio);
}

static void print_latency(struct rw_document *document, const struct rw_chain_ratios *chain)
{
    RW_AUTO_TABLE struct rw_table table = rw_table_new("figure,A,B,ratio");
    for (enum rw_latency_figure figure = 0; figure < RW_LATENCY_FIGURES; figure++) {
        rw_table_add(&table, RW_CELL_TEXT, rw_latency_names[figure]);
        double a_ns = chain->a.ns[figure], b_ns = chain->b.ns[figure], ratio = b_ns / a_ns;
        if (figure == RW_LATENCY_MEAN || figure == RW_LATENCY_TAIL)
            ratio = figure == RW_LATENCY_MEAN ? chain->mean.ratio.value : chain->tail.value;
        add_times(&table, a_ns, b_ns, ratio);
    }
    rw_document_heading(document, "Latency (the ratio is B's time over A's)");
    rw_table_print(&table, document);
}

static void print_blocks(struct rw_document *document, const struct rw_run_comparison *c)
{
    size_t count = c->standings[RW_COMPARED];
    const struct rw_compared *first = c->tests + c->count - count;
    RW_AUTO_TABLE struct rw_table table = rw_table_new("block,gas,A,B,ratio,samples");
    for (const struct rw_compared *block = first; block < first + rw_chain_rows_shown(&c->a, count);
         block++) {
        rw_table_add(&table, RW_CELL_CODE, block->name);
        rw_table_add(&table, RW_CELL_FIGURE, rw_show_grouped(block->a->gas).text);
        add_times(&table, rw_series_median(&block->a->series), rw_series_median(&block->b->series),
                  block->ratio.value);
        rw_table_figure(&table, true, "%zu/%zu", block->a->samples, block->b->samples);
    }
    rw_document_heading(document,
                        "Blocks, the highest ratio first (one block alone is not judged)");
    rw_table_print(&table, document);
    rw_chain_print_left_out(document, &c->a, count);
}

void rw_chain_comparison_print(struct rw_document *document, const struct rw_run_comparison *c)
{
    print_latency(document, &c->chain);
    print_blocks(document, c);
}
