/* Loads shards, and holds them against each other. */
#include "results/write/shard_runs.h"

#include "core/base/file.h"
#include "core/base/units.h"
#include "results/model/layout.h"
#include "results/model/manifest.h"

static int64_t shard_fact(const struct rw_shard_run *shard, const char *key)
{
    return rw_json_int(rw_json_at(shard->table.config, "rewind.shard"), key);
}

static int load_shard(struct rw_shard_run *shard, const char *dir, struct rw_error *err)
{
    const struct rw_run_table *table = &shard->table;
    if (rw_run_table_load(&shard->table, dir, err) < 0)
        return -1;
    shard->dir = dir = table->dir;
    shard->index = shard_fact(shard, "index");
    RW_AUTO_FREE char *journal = rw_path_join(dir, RW_JOURNAL_FILE);
    if (shard->index < 1 || shard->index > shard_fact(shard, "count"))
        return rw_fail(err, EINVAL, "%s is not a shard: it was run without --shard", dir);
    if (!rw_exists(journal))
        return rw_fail(err, ENOENT, "%s is missing, and holds the shard's samples", journal);
    if (!rw_json_text(table->config, "status") || rw_streq(table->status, "cancelled") ||
        table->verdicts[RW_VERDICT_NOT_RUN] > 0)
        return rw_fail(err, EINVAL,
                       "%s leaves a gap: it did not finish (status %s, tests not run: %zu); "
                       "`rewind-bench run --resume` goes on with it",
                       dir, table->status, table->verdicts[RW_VERDICT_NOT_RUN]);
    return 0;
}

static int check_alike(struct rw_shard_runs *shards, const struct rw_shard_run *other,
                       struct rw_error *err)
{
    const struct rw_shard_run *first = shards->items;
    if (shard_fact(first, "count") != shard_fact(other, "count"))
        return rw_fail(err, EINVAL, "%s is one of %jd shards, but %s one of %jd", first->dir,
                       (intmax_t)shard_fact(first, "count"), other->dir,
                       (intmax_t)shard_fact(other, "count"));
    return rw_manifest_check(RW_TO_MERGE, rw_manifest_of(&first->table, first->dir),
                             rw_manifest_of(&other->table, other->dir), &shards->warnings, err);
}

static int check_indexes(const struct rw_shard_runs *shards, struct rw_error *err)
{
    const struct rw_shard_run *items = shards->items;
    intmax_t total = shard_fact(items, "count");
    for (size_t i = 1; i < shards->count; i++)
        if (items[i].index == items[i - 1].index)
            return rw_fail(err, EINVAL, "%s and %s overlap: both are shard %jd/%jd",
                           items[i - 1].dir, items[i].dir, (intmax_t)items[i].index, total);
    size_t present = 0;
    while (present < shards->count && items[present].index == (int64_t)present + 1)
        present++;
    if ((intmax_t)present < total)
        return rw_fail(err, EINVAL, "there is a gap: shard %zu/%jd is missing (%zu were given)",
                       present + 1, total, shards->count);
    return 0;
}

/* Shards that were balanced by different weights have the right numbers and the wrong tests. */
static int check_tests(const struct rw_shard_runs *shards, struct rw_error *err)
{
    static const char advice[] = "give every shard the same --shard-by";
    RW_AUTO_STRV struct rw_strv names = {0};
    for (size_t i = 0; i < shards->count; i++)
        for (size_t t = 0; t < shards->items[i].table.count; t++)
            rw_strv_add(&names, shards->items[i].table.rows[t].name);
    rw_strv_sort(&names);
    for (size_t i = 1; i < names.count; i++)
        if (rw_streq(names.items[i - 1], names.items[i]))
            return rw_fail(err, EINVAL, "the shards overlap: two have the test '%s'; %s",
                           names.items[i], advice);
    intmax_t expected = shard_fact(shards->items, "suite_tests");
    if ((intmax_t)names.count != expected)
        return rw_fail(err, EINVAL, "there is a gap: the shards have %s, the suite %jd; %s",
                       rw_show_count(names.count, "test").text, expected, advice);
    return 0;
}

static int by_index(const void *a, const void *b)
{
    int64_t left = ((const struct rw_shard_run *)a)->index;
    int64_t right = ((const struct rw_shard_run *)b)->index;
    return (left > right) - (left < right);
}

int rw_shard_runs_load(struct rw_shard_runs *shards, const char *const dirs[], struct rw_error *err)
{
    for (const char *const *dir = dirs; *dir; dir++)
        if (load_shard(RW_APPEND(shards->items, shards->count), *dir, err) < 0)
            return -1;
    if (shards->count == 0)
        return rw_fail(err, EINVAL, "there are no shards to merge");
    qsort(shards->items, shards->count, sizeof *shards->items, by_index);
    for (size_t i = 1; i < shards->count; i++)
        if (check_alike(shards, &shards->items[i], err) < 0)
            return -1;
    return check_indexes(shards, err) < 0 ? -1 : check_tests(shards, err);
}

void rw_shard_runs_free(struct rw_shard_runs *shards)
{
    for (size_t i = 0; i < shards->count; i++)
        rw_run_table_free(&shards->items[i].table);
    free(shards->items);
    rw_strv_free(&shards->warnings);
    *shards = (struct rw_shard_runs){0};
}
