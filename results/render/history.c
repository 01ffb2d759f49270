#include "results/render/history.h"

#include "results/render/markup.h"
#include "results/render/table.h"
#include "results/stats/steps.h"

#include <math.h>
#include <string.h>
#include <time.h>

/* People get the suite's figure in so many of the last runs, and each test's in so many. */
enum { SUITE_RUNS_SHOWN = 30, TEST_RUNS_SHOWN = 6 };
/* A rate is kept as a float, which holds six digits. */
#define RATE "%.6g"
#define MOST_MARKDOWN_BYTES (RW_MARKDOWN_BYTES - 50000)

/* ---- for people ---- */

static struct rw_shown show_step(const struct rw_trend_step *step)
{
    struct rw_shown shown;
    double ratio = rw_trend_step_ratio(step);
    (void)snprintf(shown.text, sizeof shown.text, "%.1f%% %s", 100 * (fmax(ratio, 1 / ratio) - 1),
                   ratio > 1 ? "slower" : "faster");
    return shown;
}

static struct rw_shown show_start(const struct rw_trend_run *run)
{
    struct rw_shown shown = {""};
    time_t start = run->timestamp;
    struct tm utc;
    if (start > 0 && gmtime_r(&start, &utc))
        (void)strftime(shown.text, sizeof shown.text, "%Y-%m-%d %H:%M", &utc);
    return shown;
}

/* A whole commit hash is cut, as git cuts it. */
static void add_build(struct rw_table *table, const char *build)
{
    enum { WHOLE_HASH = 40, SHORT_HASH = 10 };
    bool is_hash = strlen(build) == WHOLE_HASH && strspn(build, "0123456789abcdef") == WHOLE_HASH;
    RW_AUTO_FREE char *shown = rw_strndup(build, is_hash ? SHORT_HASH : strlen(build));
    rw_table_add(table, RW_CELL_TEXT, shown);
}

static void print_table(struct rw_document *document, const char *heading, size_t series,
                        const struct rw_table *table)
{
    if (document->format == RW_AS_MARKDOWN && document->written > MOST_MARKDOWN_BYTES)
        return;
    RW_AUTO_FREE char *text = rw_format("Series %zu: %s", series + 1, heading);
    rw_document_heading(document, text);
    rw_table_print(table, document);
}

static void print_steps(struct rw_document *document, const struct rw_history *history,
                        size_t series)
{
    const struct rw_trend *trend = &history->series[series].trend;
    RW_AUTO_TABLE struct rw_table table =
        rw_table_new("of,step,MGas/s before,MGas/s after,run,from,to");
    for (size_t i = 0; i < trend->step_count; i++) {
        const struct rw_trend_step *step = &trend->steps[i];
        rw_table_add(&table, step->test ? RW_CELL_CODE : RW_CELL_TEXT,
                     step->test ? step->test : "the suite");
        rw_table_add(&table, RW_CELL_FIGURE, show_step(step).text);
        rw_table_figure(&table, true, "%.2f", step->before);
        rw_table_figure(&table, true, "%.2f", step->after);
        rw_table_add(&table, RW_CELL_CODE, trend->runs[step->run].id);
        add_build(&table, trend->runs[step->previous].build);
        add_build(&table, trend->runs[step->run].build);
    }
    if (trend->step_count > 0)
        print_table(document, "steps", series, &table);
}

static void print_runs(struct rw_document *document, const struct rw_history *history,
                       size_t series)
{
    const struct rw_trend *trend = &history->series[series].trend;
    RW_AUTO_TABLE struct rw_table table = rw_table_new("number,run,started (UTC)");
    rw_table_column(&table, history->label ? history->label : "version");
    rw_table_column(&table, "tests");
    rw_table_column(&table, "MGas/s");
    rw_table_column(&table, "step");
    size_t shown = RW_MIN(trend->run_count, SUITE_RUNS_SHOWN);
    for (size_t i = trend->run_count - shown; i < trend->run_count; i++) {
        const struct rw_trend_run *run = &trend->runs[i];
        struct rw_shown step = {""};
        for (size_t s = 0; s < trend->step_count && !trend->steps[s].test; s++)
            if (trend->steps[s].run == i)
                step = show_step(&trend->steps[s]);
        rw_table_figure(&table, true, "%zu", i + 1);
        rw_table_add(&table, RW_CELL_CODE, run->id);
        rw_table_add(&table, RW_CELL_TEXT, show_start(run).text);
        add_build(&table, run->build);
        rw_table_figure(&table, true, "%zu", run->measured);
        rw_table_figure(&table, run->suite_rate > 0, "%.2f", run->suite_rate);
        rw_table_add(&table, RW_CELL_TEXT, step.text);
    }
    RW_AUTO_FREE char *heading = shown < trend->run_count
                                     ? rw_format("the suite in the last %zu runs", shown)
                                     : rw_strdup("the suite");
    print_table(document, heading, series, &table);
}

static void print_tests(struct rw_document *document, const struct rw_history *history,
                        size_t series)
{
    const struct rw_trend *trend = &history->series[series].trend;
    if (trend->run_count < 2 || trend->test_count == 0)
        return;
    size_t first = trend->run_count - RW_MIN(trend->run_count, TEST_RUNS_SHOWN);
    RW_AUTO_TABLE struct rw_table table = rw_table_new("test");
    for (size_t run = first; run < trend->run_count; run++) {
        RW_AUTO_FREE char *title = rw_format("run %zu", run + 1);
        rw_table_column(&table, title);
    }
    rw_table_column(&table, "last step");
    for (size_t i = 0; i < trend->test_count; i++) {
        rw_table_add(&table, RW_CELL_CODE, trend->tests[i].name);
        for (size_t run = first; run < trend->run_count; run++) {
            double rate = rw_trend_rate(&trend->runs[run], &trend->tests[i]);
            rw_table_figure(&table, rate > 0, "%.2f", rate);
        }
        RW_AUTO_FREE char *last = NULL;
        for (size_t s = 0; !last && s < trend->step_count; s++)
            if (trend->steps[s].test == trend->tests[i].name)
                last = rw_format("%s at run %zu", show_step(&trend->steps[s]).text,
                                 trend->steps[s].run + 1);
        rw_table_add(&table, RW_CELL_TEXT, last);
    }
    print_table(document, "each test's MGas/s", series, &table);
}

static void print_outline(struct rw_document *document, const struct rw_history *history,
                          size_t index)
{
    const struct rw_history_series *series = &history->series[index];
    const struct rw_trend *trend = &series->trend;
    if (document->format == RW_AS_MARKDOWN && document->written > MOST_MARKDOWN_BYTES)
        return;
    RW_AUTO_FREE char *heading = rw_format("Series %zu: %s", index + 1, series->title);
    rw_document_heading(document, heading);
    size_t of_suite = 0;
    while (of_suite < trend->step_count && !trend->steps[of_suite].test)
        of_suite++;
    if (trend->run_count < (size_t)2 * RW_STEP_MIN_LENGTH)
        rw_document_line(document, "Runs: %zu. It takes %d to show a step", trend->run_count,
                         2 * RW_STEP_MIN_LENGTH);
    else
        rw_document_line(document, "Runs: %zu. Steps: %zu of the suite, %zu of its tests",
                         trend->run_count, of_suite, trend->step_count - of_suite);
    for (size_t i = 0; i < series->differences.count; i++)
        rw_document_line(document, "Kept apart because %s", series->differences.items[i]);
}

/* What matters most comes first, since a job summary has a limit. */
static void print_for_people(struct rw_document *document, const struct rw_history *history)
{
    RW_AUTO_FREE char *heading =
        rw_format("History by %s", history->label ? history->label : RW_BY_TIME);
    rw_document_heading(document, heading);
    size_t runs = 0;
    for (size_t i = 0; i < history->count; i++)
        runs += history->series[i].trend.run_count;
    rw_document_line(document, "Runs: %zu, in %zu series", runs, history->count);
    if (history->unlabelled + history->damaged.count > 0)
        rw_document_line(document, "Left out: %zu without the label, %zu that cannot be read",
                         history->unlabelled, history->damaged.count);
    for (size_t i = 0; i < history->count; i++) {
        print_outline(document, history, i);
        print_steps(document, history, i);
    }
    for (size_t i = 0; i < history->count; i++)
        print_runs(document, history, i);
    for (size_t i = 0; i < history->count; i++)
        print_tests(document, history, i);
    if (document->format == RW_AS_MARKDOWN && document->written > MOST_MARKDOWN_BYTES)
        rw_document_write(document, "\n*This is as much as a job summary holds.*\n");
}

/* ---- CSV ---- */

/* Millions of rows are too many for a table in memory, so one test's are written at a time. `test`
 * is NULL for the suite. */
static void print_csv_rows(struct rw_document *document, const struct rw_trend *trend,
                           const struct rw_strv *row_starts, const struct rw_trend_test *test)
{
    RW_AUTO_BUF struct rw_buf name = {0};
    RW_AUTO_BUF struct rw_buf rows = {0};
    RW_AUTO_FREE double *ratios = rw_alloc(trend->run_count, sizeof *ratios);
    if (test)
        rw_csv_text(&name, test->name);
    for (size_t i = 0; i < trend->step_count; i++)
        if (trend->steps[i].test == (test ? test->name : NULL))
            ratios[trend->steps[i].run] = rw_trend_step_ratio(&trend->steps[i]);
    for (size_t i = 0; i < trend->run_count; i++) {
        double rate = test ? rw_trend_rate(&trend->runs[i], test) : trend->runs[i].suite_rate;
        if (rate <= 0)
            continue;
        rw_buf_printf(&rows, "%s,%s," RATE ",", row_starts->items[i], rw_buf_text(&name), rate);
        if (ratios[i] > 0)
            rw_buf_printf(&rows, RATE, ratios[i]);
        rw_buf_add_char(&rows, '\n');
    }
    rw_document_write(document, "%s", rw_buf_text(&rows));
}

static void print_csv(struct rw_document *document, const struct rw_history *history)
{
    rw_document_write(document, "series,run_id,timestamp,build,test,mgas_per_s,step_ratio\n");
    for (size_t series = 0; series < history->count; series++) {
        const struct rw_trend *trend = &history->series[series].trend;
        RW_AUTO_STRV struct rw_strv row_starts = {0};
        for (size_t i = 0; i < trend->run_count; i++) {
            RW_AUTO_BUF struct rw_buf start = {0};
            rw_buf_printf(&start, "%zu,", series + 1);
            rw_csv_text(&start, trend->runs[i].id);
            rw_buf_printf(&start, ",%jd,", (intmax_t)trend->runs[i].timestamp);
            rw_csv_text(&start, trend->runs[i].build);
            rw_strv_add(&row_starts, rw_buf_text(&start));
        }
        print_csv_rows(document, trend, &row_starts, NULL);
        for (size_t i = 0; i < trend->test_count; i++)
            print_csv_rows(document, trend, &row_starts, &trend->tests[i]);
    }
}

/* ---- JSON ---- */

static void flush(struct rw_document *document, struct rw_jw *w)
{
    rw_document_write(document, "%s", rw_buf_text(&w->text));
    rw_buf_truncate(&w->text, 0);
}

/* A figure that is 0 is unknown, and is written as null. */
static void write_figure(struct rw_jw *w, const char *key, double figure)
{
    char text[32] = "null";
    if (figure > 0)
        (void)snprintf(text, sizeof text, RATE, figure);
    rw_jw_raw(w, key, rw_span_of(text));
}

static void write_change(struct rw_jw *w, const struct rw_trend *trend, size_t series,
                         const struct rw_trend_step *step)
{
    rw_jw_object(w, NULL);
    rw_jw_text(w, "run_id", trend->runs[step->run].id);
    if (step->test)
        rw_jw_text(w, "test", step->test);
    else
        rw_jw_tree(w, "test", NULL);
    write_figure(w, "ratio", rw_trend_step_ratio(step));
    rw_jw_uint(w, "series", series + 1);
    rw_jw_text(w, "build", trend->runs[step->run].build);
    rw_jw_text(w, "previous_run_id", trend->runs[step->previous].id);
    rw_jw_text(w, "previous_build", trend->runs[step->previous].build);
    write_figure(w, "before_mgas_per_s", step->before);
    write_figure(w, "after_mgas_per_s", step->after);
    rw_jw_end_object(w);
}

void rw_history_write_series(const struct rw_history *history, size_t index, struct rw_jw *w)
{
    const struct rw_trend *trend = &history->series[index].trend;
    rw_jw_uint(w, "number", index + 1);
    rw_jw_text(w, "title", history->series[index].title);
    rw_jw_array(w, "runs");
    for (const struct rw_trend_run *run = trend->runs; run < trend->runs + trend->run_count;
         run++) {
        rw_jw_object(w, NULL);
        rw_jw_text(w, "run_id", run->id);
        rw_jw_int(w, "timestamp", run->timestamp);
        rw_jw_text(w, "build", run->build);
        rw_jw_uint(w, "tests", run->measured);
        write_figure(w, "mgas_per_s", run->suite_rate);
        rw_jw_end_object(w);
    }
    rw_jw_end_array(w);
}

void rw_history_write_changes(const struct rw_history *history, size_t index, struct rw_jw *w)
{
    const struct rw_trend *trend = &history->series[index].trend;
    for (size_t i = 0; i < trend->step_count; i++)
        write_change(w, trend, index, &trend->steps[i]);
}

static void print_json_tests(struct rw_document *document, const struct rw_trend *trend,
                             struct rw_jw *w)
{
    rw_jw_array(w, "tests");
    for (size_t i = 0; i < trend->test_count; i++) {
        rw_jw_object(w, NULL);
        rw_jw_text(w, "name", trend->tests[i].name);
        rw_jw_array(w, "mgas_per_s");
        for (size_t run = 0; run < trend->run_count; run++)
            write_figure(w, NULL, rw_trend_rate(&trend->runs[run], &trend->tests[i]));
        rw_jw_end_array(w);
        rw_jw_end_object(w);
        flush(document, w);
    }
    rw_jw_end_array(w);
}

static void print_json(struct rw_document *document, const struct rw_history *history)
{
    RW_AUTO_JW struct rw_jw w = {0};
    rw_jw_object(&w, NULL);
    rw_jw_text(&w, "by", history->label ? history->label : RW_BY_TIME);
    rw_jw_uint(&w, "runs_without_label", history->unlabelled);
    rw_jw_strings(&w, "damaged", rw_strv_view(&history->damaged));
    rw_jw_array(&w, "changes");
    for (size_t i = 0; i < history->count; i++)
        rw_history_write_changes(history, i, &w);
    rw_jw_end_array(&w);
    rw_jw_array(&w, "series");
    for (size_t i = 0; i < history->count; i++) {
        rw_jw_object(&w, NULL);
        rw_history_write_series(history, i, &w);
        rw_jw_strings(&w, "differences", rw_strv_view(&history->series[i].differences));
        print_json_tests(document, &history->series[i].trend, &w);
        rw_jw_end_object(&w);
    }
    rw_jw_end_array(&w);
    rw_jw_end_object(&w);
    rw_document_write(document, "%s\n", w.text.data);
}

void rw_history_print(const struct rw_history *history, const char *format, FILE *out)
{
    struct rw_document document = rw_document_new(out, format, "  ");
    if (document.format == RW_AS_JSON)
        print_json(&document, history);
    else if (document.format == RW_AS_CSV)
        print_csv(&document, history);
    else
        print_for_people(&document, history);
}
