#include "results/compare/ranking.h"

#include <math.h>
#include <string.h>

struct entry {
    const struct rw_row *row;
    size_t run;
};

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct entry *)a)->row->name, ((const struct entry *)b)->row->name);
}

static void match_tests(struct rw_ranking *ranking)
{
    const struct rw_run_set *runs = &ranking->runs;
    RW_AUTO_FREE struct entry *entries = NULL;
    size_t count = 0;
    for (size_t run = 0; run < runs->count; run++)
        for (size_t i = 0; i < runs->items[run].table.count; i++)
            *RW_APPEND(entries, count) = (struct entry){&runs->items[run].table.rows[i], run};
    rw_sort(entries, count, sizeof *entries, by_name);
    struct rw_ranked_test *test = NULL;
    for (size_t i = 0; i < count; i++) {
        const struct rw_row *row = entries[i].row;
        if (!test || !rw_streq(test->name, row->name)) {
            test = RW_APPEND(ranking->tests, ranking->count);
            *test = (struct rw_ranked_test){.name = row->name,
                                            .places = rw_alloc(runs->count, sizeof *test->places),
                                            .lowest_rate = INFINITY};
        }
        test->places[entries[i].run] =
            (struct rw_place){.row = row, .mgas_per_s = rw_row_rate(row)};
        test->lowest_rate = fmin(test->lowest_rate, rw_row_rate(row));
    }
}

/* Returns how many of the places have a rate. */
static size_t rank(struct rw_place places[], size_t count)
{
    size_t rated = 0;
    for (struct rw_place *place = places; place < places + count; place++) {
        if (place->mgas_per_s <= 0)
            continue;
        rated++;
        place->rank = 1;
        for (size_t i = 0; i < count; i++) {
            place->rank += places[i].mgas_per_s > place->mgas_per_s;
            place->gap = fmax(place->gap, places[i].mgas_per_s / place->mgas_per_s);
        }
    }
    return rated;
}

static const char *remark_on(const struct rw_place places[], size_t count)
{
    const struct rw_row *first = NULL;
    const char *remark = NULL;
    for (size_t i = 0; i < count; i++) {
        const struct rw_row *row = places[i].row;
        if (!places[i].rank)
            continue;
        first = first ? first : row;
        if (row->gas != first->gas)
            return "the gas differs";
        if (row->caches && first->caches && !rw_streq(row->caches, first->caches))
            remark = "the caches differ";
        else if (!remark && (row->unrested || row->disturbed))
            remark = row->unrested ? "not at rest" : "disturbed";
    }
    return remark;
}

static int slowest_first(const void *a, const void *b)
{
    const struct rw_ranked_test *left = a;
    const struct rw_ranked_test *right = b;
    if (left->lowest_rate != right->lowest_rate)
        return left->lowest_rate < right->lowest_rate ? -1 : 1;
    return strcmp(left->name, right->name);
}

int rw_ranking_load(struct rw_ranking *ranking, const char *const dirs[], struct rw_error *err)
{
    if (rw_run_set_load(&ranking->runs, dirs, err) < 0)
        return -1;
    size_t runs = ranking->runs.count;
    RW_AUTO_FREE double *log_sums = rw_alloc(runs, sizeof *log_sums);
    match_tests(ranking);
    for (size_t t = 0; t < ranking->count; t++) {
        struct rw_ranked_test *test = &ranking->tests[t];
        bool is_common = rank(test->places, runs) == runs;
        test->remark = remark_on(test->places, runs);
        ranking->common += is_common;
        for (size_t i = 0; is_common && i < runs; i++)
            log_sums[i] += log(test->places[i].mgas_per_s);
    }
    ranking->suite = rw_alloc(runs, sizeof *ranking->suite);
    for (size_t i = 0; ranking->common && i < runs; i++)
        ranking->suite[i].mgas_per_s = exp(log_sums[i] / (double)ranking->common);
    rank(ranking->suite, runs);
    rw_sort(ranking->tests, ranking->count, sizeof *ranking->tests, slowest_first);
    return 0;
}

void rw_ranking_free(struct rw_ranking *ranking)
{
    for (size_t i = 0; i < ranking->count; i++)
        free(ranking->tests[i].places);
    free(ranking->tests);
    free(ranking->suite);
    rw_run_set_free(&ranking->runs);
    *ranking = (struct rw_ranking){0};
}
