#include "results/render/chain_summary.h"

#include "core/base/units.h"
#include "results/read/chain_totals.h"
#include "results/render/markup.h"

void rw_chain_summary_print(struct rw_document *document, const struct rw_run_table *run)
{
    struct rw_chain_totals totals = rw_chain_totals_of(run);
    if (totals.blocks == 0)
        return;
    RW_AUTO_BUF struct rw_buf extent = {0};
    if (totals.blocks < run->count)
        rw_buf_printf(&extent, "%zu of its ", totals.blocks);
    rw_document_line(document, "Chain: %.2f MGas/s in total, over %s%s and %s", totals.mgas_per_s,
                     rw_buf_text(&extent), rw_show_count(run->count, "block").text,
                     rw_show_count(totals.passes, "pass").text);
    RW_AUTO_BUF struct rw_buf figures = {0};
    for (enum rw_latency_figure figure = 0; figure <= RW_LATENCY_MAX; figure++)
        rw_buf_printf(&figures, "%s%s %s", figure ? ", " : "", rw_latency_names[figure],
                      rw_show_time((int64_t)totals.latency.ns[figure]).text);
    rw_document_line(document, "Latency: %s", rw_buf_text(&figures));
}

size_t rw_chain_rows_shown(const struct rw_run_table *run, size_t count)
{
    return rw_run_is_chain(run) ? RW_MIN(count, (size_t)RW_CHAIN_ROWS_SHOWN) : count;
}

void rw_chain_print_left_out(struct rw_document *document, const struct rw_run_table *run,
                             size_t count)
{
    size_t left_out = count - rw_chain_rows_shown(run, count);
    if (left_out > 0)
        rw_document_write(document, "%s%sand %zu more; the formats csv and json have every block\n",
                          document->format == RW_AS_MARKDOWN ? "\n" : "", document->indent,
                          left_out);
}
