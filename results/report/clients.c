#include "results/report/clients.h"

#include "results/render/price_table.h"
#include "results/render/side_by_side.h"
#include "results/report/data.h"

static const char *suite_hash(const struct rw_report_run *run)
{
    return rw_json_text(run->config, "suite_hash");
}

static const char *instance_id(const struct rw_report_run *run)
{
    return rw_json_text(rw_json_get(run->config, "instance"), "id");
}

size_t rw_report_suite_of(const struct rw_report_runs *runs, size_t run)
{
    size_t first = 0;
    while (first < run && !rw_streq(suite_hash(&runs->items[first]), suite_hash(&runs->items[run])))
        first++;
    return first;
}

static void list_newest(const struct rw_report_runs *runs, size_t suite, struct rw_strv *dirs)
{
    const struct rw_report_run *end = runs->items + runs->count;
    const char *hash = suite_hash(&runs->items[suite]);
    for (const struct rw_report_run *run = &runs->items[suite]; run < end; run++) {
        bool is_shown = run == &runs->items[suite] || rw_streq(suite_hash(run), hash);
        for (const struct rw_report_run *later = run + 1; is_shown && later < end; later++)
            is_shown = !rw_streq(suite_hash(later), hash) ||
                       !rw_streq(instance_id(later), instance_id(run));
        if (is_shown)
            rw_strv_add(dirs, run->dir);
    }
}

static void hide_environments(struct rw_run_set *set)
{
    for (size_t i = 0; i < set->count; i++)
        for (size_t k = 0; k < set->items[i].differences.count; k++)
            rw_report_cut_difference(set->items[i].differences.items[k]);
}

static int write_ranking(const char *const dirs[], struct rw_jw *w, struct rw_error *err)
{
    RW_AUTO_RANKING struct rw_ranking ranking = {0};
    if (rw_ranking_load(&ranking, dirs, err) < 0)
        return -1;
    hide_environments(&ranking.runs);
    rw_jw_object(w, "ranking");
    rw_ranking_write(&ranking, w);
    rw_jw_end_object(w);
    return 0;
}

static int write_prices(const char *const dirs[], struct rw_jw *w, struct rw_error *err)
{
    RW_AUTO_REPRICING struct rw_repricing repricing = {.anchor_mgas_per_s = RW_USUAL_ANCHOR};
    if (rw_repricing_load(&repricing, dirs, err) < 0)
        return -1;
    hide_environments(&repricing.runs);
    size_t unpriced = 0;
    rw_jw_object(w, "prices");
    rw_price_write_clients(&repricing, w);
    rw_jw_array(w, "workloads");
    for (size_t i = 0; i < repricing.count; i++) {
        const struct rw_price *price = &repricing.prices[i];
        unpriced += !price->cost;
        if (!price->cost)
            continue;
        rw_jw_object(w, NULL);
        rw_jw_text(w, "name", price->name);
        rw_price_write(&repricing, price, w);
        rw_jw_end_object(w);
    }
    rw_jw_end_array(w);
    rw_jw_uint(w, "unpriced", unpriced);
    rw_jw_end_object(w);
    return 0;
}

int rw_report_write_clients(const struct rw_report_runs *runs, size_t suite, struct rw_jw *w,
                            struct rw_error *err)
{
    RW_AUTO_STRV struct rw_strv dirs = {0};
    list_newest(runs, suite, &dirs);
    if (dirs.count > 1 && write_ranking(rw_strv_view(&dirs), w, err) < 0)
        return -1;
    return write_prices(rw_strv_view(&dirs), w, err);
}
