#include "results/read/chain_totals.h"

#include <math.h>

bool rw_run_is_chain(const struct rw_run_table *run)
{
    return cJSON_IsTrue(rw_json_at(run->rewind, "manifest.is_chain"));
}

struct rw_chain_totals rw_chain_totals_of(const struct rw_run_table *run)
{
    struct rw_chain_totals totals = {0};
    if (!rw_run_is_chain(run) || run->rate.count == 0)
        return totals;
    RW_AUTO_FREE struct rw_series *blocks = rw_alloc(run->count, sizeof *blocks);
    for (const struct rw_row *row = run->rows; row < run->rows + run->count; row++) {
        if (!rw_row_has_rate(row))
            continue;
        blocks[totals.blocks++] = row->series;
        totals.gas += row->gas;
    }
    totals.passes = rw_complete_passes(blocks, totals.blocks);
    RW_AUTO_FREE struct rw_latency *each = rw_alloc(totals.passes, sizeof *each);
    rw_latency_of_each_pass(blocks, totals.blocks, totals.passes, each);
    totals.latency = rw_latency_over_passes(each, totals.passes);
    double pass_ns = totals.latency.ns[RW_LATENCY_MEAN] * (double)totals.blocks;
    totals.mgas_per_s = rw_mgas_per_s(totals.gas, llround(pass_ns));
    return totals;
}

void rw_latency_write(const struct rw_latency *latency, struct rw_jw *w)
{
    rw_jw_object(w, "latency_ns");
    for (enum rw_latency_figure figure = 0; figure <= RW_LATENCY_MAX; figure++)
        rw_jw_int(w, rw_latency_names[figure], llround(latency->ns[figure]));
    rw_jw_end_object(w);
}

void rw_chain_totals_write(const struct rw_chain_totals *totals, struct rw_jw *w)
{
    if (totals->blocks == 0)
        return;
    rw_jw_object(w, "chain");
    rw_jw_uint(w, "blocks", totals->blocks);
    rw_jw_uint(w, "passes", totals->passes);
    rw_jw_uint(w, "gas", totals->gas);
    rw_jw_end_object(w);
    rw_jw_double(w, "total_mgas_per_s", totals->mgas_per_s);
    rw_latency_write(&totals->latency, w);
}
