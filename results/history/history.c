#include "results/history/history.h"

#include "core/base/clock.h"
#include "core/base/file.h"
#include "core/base/secrets/secrets.h"
#include "results/history/order.h"
#include "results/model/layout.h"
#include "results/model/manifest.h"
#include "results/read/run_dir.h"
#include "results/read/run_rates.h"

#include <string.h>
#include <sys/stat.h>

/* ---- sorting runs into series ---- */

static enum rw_likeness likeness_to(struct rw_history_series *series,
                                    const struct rw_run_table *run)
{
    enum rw_likeness closest = RW_LIKE_WHERE_KNOWN;
    for (size_t i = 0; i < series->example_count; i++) {
        enum rw_likeness likeness =
            rw_manifest_likeness(rw_manifest_of(&series->examples[i], NULL),
                                 rw_manifest_of(run, NULL), &series->telling_row);
        if (likeness == RW_UNLIKE)
            return RW_UNLIKE;
        if (likeness == RW_LIKE)
            closest = RW_LIKE;
    }
    return closest;
}

static const char *instance_of(const struct rw_run_table *run)
{
    const char *id = rw_json_text(rw_json_get(run->config, "instance"), "id");
    return id ? id : "an unknown instance";
}

static char *title_of(const struct rw_run_table *run)
{
    const char *host = rw_json_text(rw_json_get(run->config, "system"), "hostname");
    const char *suite = rw_json_text(run->config, "suite_hash");
    return rw_format("%s%s%s, suite %s, %s, %s caches", instance_of(run), host ? " on " : "",
                     host ? host : "", suite ? suite : "unknown", run->strategy, run->caches);
}

/* Moves what the manifest reads out of `run`. */
static void keep_as_example(struct rw_history_series *series, struct rw_run_table *run)
{
    *RW_APPEND(series->examples, series->example_count) =
        (struct rw_run_table){.config = RW_TAKE(run->config),
                              .rewind = RW_TAKE(run->rewind),
                              .strategy = run->strategy,
                              .caches = run->caches};
}

static int64_t config_written_ns(const char *run_dir)
{
    RW_AUTO_FREE char *path = rw_path_join(run_dir, RW_CONFIG_FILE);
    struct stat status;
    return stat(path, &status) == 0 ? status.st_mtim.tv_sec * RW_SECOND + status.st_mtim.tv_nsec
                                    : 0;
}

static void add_to_series(struct rw_history *history, struct rw_run_table *run, const char *build)
{
    struct rw_history_series *series = NULL;
    enum rw_likeness likeness = RW_UNLIKE;
    for (size_t i = history->count; likeness == RW_UNLIKE && i-- > 0;) {
        series = &history->series[i];
        likeness = likeness_to(series, run);
    }
    if (likeness == RW_UNLIKE) {
        series = RW_APPEND(history->series, history->count);
        series->title = title_of(run);
    }
    rw_trend_add(&series->trend, run, build);
    series->trend.runs[series->trend.run_count - 1].written_ns = config_written_ns(run->dir);
    if (likeness != RW_LIKE)
        keep_as_example(series, run);
}

/* `other_labels` receives the names of the labels of runs that lack the wanted one. */
static void add_run(struct rw_history *history, const char *dir, struct rw_strv *other_labels)
{
    RW_AUTO_RUN_TABLE struct rw_run_table run = {0};
    struct rw_error why;
    if (rw_run_rates_load(&run, dir, &why) < 0) {
        rw_strv_add(&history->damaged, why.message);
        return;
    }
    rw_redact_stored_config(run.config);
    const cJSON *labels = rw_json_at(run.config, "metadata.labels");
    const char *build = history->label
                            ? rw_json_text(labels, history->label)
                            : rw_json_text(rw_json_get(run.config, "instance"), "client_version");
    if (!history->label || rw_has_text(build)) {
        add_to_series(history, &run, build);
        return;
    }
    history->unlabelled++;
    for (const cJSON *label = cJSON_IsObject(labels) ? labels->child : NULL; label;
         label = label->next)
        if (!rw_list_has(rw_strv_view(other_labels), label->string))
            rw_strv_add(other_labels, label->string);
}

/* ---- putting them in order ---- */

static const struct rw_trend_run *last_run(const struct rw_history_series *series)
{
    return &series->trend.runs[series->trend.run_count - 1];
}

static int latest_first(const void *a, const void *b)
{
    const struct rw_trend_run *left = last_run(a);
    const struct rw_trend_run *right = last_run(b);
    if (left->timestamp != right->timestamp)
        return left->timestamp > right->timestamp ? -1 : 1;
    return strcmp(right->id, left->id);
}

/* The series is held against the nearest one before it of the same instance, or else the first. */
static void tell_differences(struct rw_history *history, size_t index)
{
    struct rw_history_series *series = &history->series[index];
    const struct rw_run_table *own = &series->examples[series->example_count - 1];
    size_t other = index - 1;
    while (other > 0 && !rw_streq(instance_of(history->series[other].examples), instance_of(own)))
        other--;
    RW_AUTO_FREE char *name = rw_format("series %zu", index + 1);
    RW_AUTO_FREE char *other_name = rw_format("series %zu", other + 1);
    const struct rw_history_series *rival = &history->series[other];
    for (size_t i = 0; i < rival->example_count && series->differences.count == 0; i++)
        (void)rw_manifest_check(RW_TO_TRACK, rw_manifest_of(own, name),
                                rw_manifest_of(&rival->examples[i], other_name),
                                &series->differences, NULL);
}

static int refuse(const struct rw_history *history, const char *dir,
                  const struct rw_strv *other_labels, struct rw_error *err)
{
    if (history->unlabelled == 0)
        return rw_fail(err, ENOENT, "%s holds no run%s", dir,
                       history->damaged.count ? " that can be read" : "");
    RW_AUTO_FREE char *list = rw_list_join(rw_strv_view(other_labels), ", ");
    RW_AUTO_FREE char *shown = rw_excerpt(rw_span_of(list), 300);
    return rw_fail(err, ENOENT, "no run in %s has the label '%s'; %s%s", dir, history->label,
                   *shown ? "their labels are " : "run --metadata.label sets one", shown);
}

int rw_history_load(struct rw_history *history, const char *dir, const char *by,
                    struct rw_error *err)
{
    RW_AUTO_STRV struct rw_strv dirs = {0};
    RW_AUTO_STRV struct rw_strv other_labels = {0};
    history->label = rw_streq(by, RW_BY_TIME) ? NULL : by;
    if (rw_list_runs(dir, &dirs, err) < 0)
        return -1;
    for (size_t i = 0; i < dirs.count; i++)
        add_run(history, dirs.items[i], &other_labels);
    if (history->count == 0)
        return refuse(history, dir, &other_labels, err);

    for (size_t i = 0; i < history->count; i++)
        rw_trend_order_by_time(&history->series[i].trend);
    rw_sort(history->series, history->count, sizeof *history->series, latest_first);
    for (size_t i = 0; i < history->count; i++) {
        if (history->label)
            rw_trend_order_by_build(&history->series[i].trend);
        rw_trend_analyse(&history->series[i].trend);
        if (i > 0)
            tell_differences(history, i);
    }
    return 0;
}

const struct rw_history_series *rw_history_series_of(const struct rw_history *history,
                                                     const char *run_id)
{
    for (size_t i = 0; i < history->count; i++)
        for (size_t run = 0; run < history->series[i].trend.run_count; run++)
            if (rw_streq(history->series[i].trend.runs[run].id, run_id))
                return &history->series[i];
    return NULL;
}

void rw_history_free(struct rw_history *history)
{
    for (size_t i = 0; i < history->count; i++) {
        struct rw_history_series *series = &history->series[i];
        for (size_t example = 0; example < series->example_count; example++)
            rw_run_table_free(&series->examples[example]);
        free(series->examples);
        free(series->title);
        rw_strv_free(&series->differences);
        rw_trend_free(&series->trend);
    }
    free(history->series);
    rw_strv_free(&history->damaged);
    *history = (struct rw_history){0};
}
