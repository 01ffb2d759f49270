/* Finds a report's runs, puts them in order, and chooses the pairs. */
#include "results/report/runs.h"

#include "core/base/log.h"
#include "core/base/secrets/secrets.h"
#include "results/model/layout.h"
#include "results/read/result_file.h"
#include "results/read/run_dir.h"

#include <string.h>

/* ---- the runs ---- */

static void free_run(struct rw_report_run *run)
{
    free(run->id);
    free(run->dir);
    cJSON_Delete(run->config);
}

static int add_run(struct rw_report_runs *runs, const char *dir, struct rw_error *err)
{
    RW_AUTO_FREE char *path = rw_path_join(dir, RW_CONFIG_FILE);
    cJSON *config = NULL;
    if (rw_exists(path) && rw_json_load(path, &config, err) < 0)
        return -1;
    rw_redact_stored_config(config);
    *RW_APPEND(runs->items, runs->count) =
        (struct rw_report_run){rw_layout_run_id(dir), rw_strdup(dir), config, NULL};
    return 0;
}

static void note_damage(struct rw_report_runs *runs, const struct rw_error *why)
{
    rw_warn("a run is left out: %s", why->message);
    rw_strv_add(&runs->damaged, why->message);
}

static int add_runs(struct rw_report_runs *runs, const char *dir, struct rw_error *err)
{
    RW_AUTO_STRV struct rw_strv dirs = {0};
    if (rw_list_runs(dir, &dirs, err) < 0)
        return -1;
    for (size_t i = 0; i < dirs.count; i++) {
        struct rw_error why;
        if (add_run(runs, dirs.items[i], &why) < 0)
            note_damage(runs, &why);
    }
    return 0;
}

static const cJSON *partners_of(const struct rw_report_run *run)
{
    return rw_json_at(run->config, "rewind.interleaved");
}

/* Interleaved runs keep the order of the config, so that its first instance is A. */
static int place_of(const struct rw_report_run *run)
{
    const cJSON *partners = partners_of(run);
    for (int i = 0; i < cJSON_GetArraySize(partners); i++)
        if (rw_streq(cJSON_GetStringValue(cJSON_GetArrayItem(partners, i)), run->id))
            return i;
    return 0;
}

static int oldest_first(const void *a, const void *b)
{
    const struct rw_report_run *left = a;
    const struct rw_report_run *right = b;
    int64_t left_start = rw_json_int(left->config, "timestamp");
    int64_t right_start = rw_json_int(right->config, "timestamp");
    if (left_start != right_start)
        return left_start < right_start ? -1 : 1;
    int by_place = place_of(left) - place_of(right);
    return by_place ? by_place : strcmp(left->id, right->id);
}

static bool can_be_read(struct rw_report_runs *runs, const struct rw_report_run *run)
{
    struct rw_error why;
    if (rw_run_read_tests(run->dir, &(struct rw_test_visitor){0}, &why) == 0)
        return true;
    note_damage(runs, &why);
    return false;
}

static void keep_newest(struct rw_report_runs *runs, size_t limit, const char *base)
{
    qsort(runs->items, runs->count, sizeof *runs->items, oldest_first);
    size_t kept = 0;
    for (size_t i = runs->count; i-- > 0;) {
        struct rw_report_run run = runs->items[i];
        bool wanted = kept < limit || rw_streq(run.id, base);
        runs->left_out += !wanted;
        if (wanted && can_be_read(runs, &run))
            runs->items[runs->count - ++kept] = run;
        else
            free_run(&run);
    }
    memmove(runs->items, runs->items + runs->count - kept, kept * sizeof *runs->items);
    runs->count = kept;
}

/* ---- the pairs ---- */

/* Pairs are taken in this order. */
enum kinship { INTERLEAVED, PREDECESSOR, SAME_SERIES, SAME_SUITE, UNRELATED, KINSHIPS };

static bool share(const struct rw_report_run *a, const struct rw_report_run *b, const char *path)
{
    return cJSON_Compare(rw_json_at(a->config, path), rw_json_at(b->config, path), true);
}

static bool same_series(const struct rw_report_run *a, const struct rw_report_run *b)
{
    return a->series && a->series == b->series;
}

static enum kinship kinship_of(const struct rw_report_run *older, const struct rw_report_run *newer)
{
    if (cJSON_GetArraySize(partners_of(older)) > 1 && share(older, newer, "rewind.interleaved"))
        return INTERLEAVED;
    if (!same_series(older, newer))
        return share(older, newer, "suite_hash") ? SAME_SUITE : UNRELATED;
    for (const struct rw_report_run *between = newer - 1; between > older; between--)
        if (same_series(between, newer))
            return SAME_SERIES;
    return PREDECESSOR;
}

static void add_pair(struct rw_report_runs *runs, size_t a, size_t b)
{
    if (a == b || runs->pair_count == RW_REPORT_MAX_PAIRS)
        return;
    bool related = kinship_of(&runs->items[RW_MIN(a, b)], &runs->items[RW_MAX(a, b)]) != UNRELATED;
    runs->pairs[runs->pair_count++] = (struct rw_report_pair){a, b, related};
}

static void pair_by_kinship(struct rw_report_runs *runs)
{
    for (enum kinship kinship = 0; kinship < KINSHIPS; kinship++)
        for (size_t b = runs->count; b-- > 0;)
            for (size_t a = b; a-- > 0;)
                if (kinship_of(&runs->items[a], &runs->items[b]) == kinship)
                    add_pair(runs, a, b);
}

static int pair_with_base(struct rw_report_runs *runs, const char *base, struct rw_error *err)
{
    for (size_t a = 0; a < runs->count; a++) {
        if (!rw_streq(runs->items[a].id, base))
            continue;
        for (size_t b = runs->count; b-- > 0;)
            add_pair(runs, a, b);
        return 0;
    }
    return rw_fail(err, ENOENT, "the base '%s' is not one of the runs", base);
}

int rw_report_runs_find(struct rw_report_runs *runs, const char *dir, size_t limit,
                        const char *base, const char *by, struct rw_error *err)
{
    if (add_runs(runs, dir, err) < 0)
        return -1;
    if (runs->count > 0)
        keep_newest(runs, limit, base);
    if (runs->count == 0)
        return rw_fail(err, ENOENT, "%s holds no run%s", dir,
                       runs->damaged.count ? " that can be read" : "");
    if (rw_history_load(&runs->history, dir, by, err) < 0)
        return -1;
    for (size_t i = 0; i < runs->count; i++)
        runs->items[i].series = rw_history_series_of(&runs->history, runs->items[i].id);
    if (base)
        return pair_with_base(runs, base, err);
    pair_by_kinship(runs);
    return 0;
}

void rw_report_runs_free(struct rw_report_runs *runs)
{
    for (size_t i = 0; i < runs->count; i++)
        free_run(&runs->items[i]);
    free(runs->items);
    rw_strv_free(&runs->damaged);
    rw_history_free(&runs->history);
    *runs = (struct rw_report_runs){0};
}
