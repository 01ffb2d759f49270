/* Pools runs into clients, and holds the clients against each other, workload by workload. */
#include "results/compare/reprice.h"

#include <string.h>

static void pool_runs(struct rw_repricing *r)
{
    for (size_t i = 0; i < r->runs.count; i++) {
        const struct rw_labelled_run *run = &r->runs.items[i];
        size_t c = 0;
        while (c < r->client_count && !rw_runs_are_repeats(r->clients[c].first, run))
            c++;
        if (c == r->client_count)
            RW_APPEND(r->clients, r->client_count)->first = run;
        /* NOLINTNEXTLINE(bugprone-sizeof-expression): it is an array of pointers */
        *RW_APPEND(r->clients[c].runs, r->clients[c].run_count) = &run->table;
    }
}

struct entry {
    const struct rw_cost *cost;
    size_t client;
};

static int by_workload(const void *a, const void *b)
{
    return strcmp(((const struct entry *)a)->cost->workload->name,
                  ((const struct entry *)b)->cost->workload->name);
}

static void match_workloads(struct rw_repricing *r)
{
    RW_AUTO_FREE struct entry *entries = NULL;
    size_t count = 0;
    for (size_t c = 0; c < r->client_count; c++)
        for (size_t i = 0; i < r->clients[c].costs.count; i++)
            *RW_APPEND(entries, count) = (struct entry){&r->clients[c].costs.items[i], c};
    rw_sort(entries, count, sizeof *entries, by_workload);
    struct rw_price *price = NULL;
    for (size_t i = 0; i < count; i++) {
        if (!price || !rw_streq(price->name, entries[i].cost->workload->name)) {
            price = RW_APPEND(r->prices, r->count);
            price->name = entries[i].cost->workload->name;
            price->costs =
                (const struct rw_cost **)rw_alloc(r->client_count, sizeof(struct rw_cost *));
        }
        price->costs[entries[i].client] = entries[i].cost;
    }
}

static void find_slowest(struct rw_price *price, size_t client_count)
{
    price->mgas_per_s = INFINITY;
    for (size_t c = 0; c < client_count; c++) {
        const struct rw_cost *cost = price->costs[c];
        if (cost && cost->workload->mgas_per_s < price->mgas_per_s) {
            price->lowest_rate = c;
            price->mgas_per_s = cost->workload->mgas_per_s;
        }
        if (cost && cost->operation.name && (!price->cost || cost->ns > price->cost->ns)) {
            price->slowest = c;
            price->cost = cost;
        }
    }
}

/* A faster client's poor fit does no harm, as long as its interval shows that it is faster. */
static const char *objection(const struct rw_price *price, const struct rw_cost *cost)
{
    if (!rw_streq(cost->operation.name, price->cost->operation.name))
        return "no counts of this operation";
    bool is_faster =
        cost != price->cost && cost->line.has_interval && cost->interval.high < price->cost->ns;
    return is_faster ? NULL : rw_flaw_text(cost->flaw);
}

static void settle(const struct rw_repricing *r, struct rw_price *price)
{
    for (size_t i = 0; i < r->client_count; i++) {
        size_t c = (price->slowest + i) % r->client_count;
        const char *why = price->costs[c] ? objection(price, price->costs[c]) : NULL;
        if (!why)
            continue;
        price->poor_fit = r->client_count > 1
                              ? rw_format("%s on %s", why, r->clients[c].first->label)
                              : rw_strdup(why);
        return;
    }
    price->gas_at_anchor = rw_gas_at_anchor(price->cost->ns, r->anchor_mgas_per_s);
}

static int slowest_first(const void *a, const void *b)
{
    const struct rw_price *left = a;
    const struct rw_price *right = b;
    if (left->mgas_per_s != right->mgas_per_s)
        return left->mgas_per_s < right->mgas_per_s ? -1 : 1;
    return strcmp(left->name, right->name);
}

int rw_repricing_load(struct rw_repricing *repricing, const char *const dirs[],
                      struct rw_error *err)
{
    if (rw_run_set_load(&repricing->runs, dirs, err) < 0)
        return -1;
    pool_runs(repricing);
    for (size_t c = 0; c < repricing->client_count; c++) {
        struct rw_priced_client *client = &repricing->clients[c];
        client->counts = rw_opcode_counts_load(&client->first->table, &repricing->runs);
        client->workloads = rw_workloads_of(client->runs, client->run_count);
        client->costs =
            rw_costs_of(&client->workloads, &client->counts, repricing->anchor_mgas_per_s);
    }
    match_workloads(repricing);
    for (size_t i = 0; i < repricing->count; i++) {
        find_slowest(&repricing->prices[i], repricing->client_count);
        if (repricing->prices[i].cost)
            settle(repricing, &repricing->prices[i]);
    }
    rw_sort(repricing->prices, repricing->count, sizeof *repricing->prices, slowest_first);
    return 0;
}

void rw_repricing_free(struct rw_repricing *repricing)
{
    for (size_t i = 0; i < repricing->count; i++) {
        free((void *)repricing->prices[i].costs);
        free(repricing->prices[i].poor_fit);
    }
    for (size_t c = 0; c < repricing->client_count; c++) {
        rw_costs_free(&repricing->clients[c].costs);
        rw_workloads_free(&repricing->clients[c].workloads);
        rw_opcode_counts_free(&repricing->clients[c].counts);
        free((void *)repricing->clients[c].runs);
    }
    free(repricing->prices);
    free(repricing->clients);
    rw_run_set_free(&repricing->runs);
    *repricing = (struct rw_repricing){0};
}
