/* A comparison in each format. */
#include "results/render/comparison.h"

#include "core/base/log.h"
#include "core/base/units.h"
#include "results/profile/print.h"
#include "results/read/chain_totals.h"
#include "results/render/chain_comparison.h"
#include "results/render/chain_summary.h"
#include "results/render/table.h"

enum { REASONS_SHOWN = 10, REASON_BYTES = 300 };

/* ---- for people ---- */

static struct rw_shown show_interval(const struct rw_ratio *ratio, struct rw_interval interval)
{
    struct rw_shown shown = {"-"};
    if (rw_ratio_is_too_wide(ratio, interval))
        shown = (struct rw_shown){RW_TOO_WIDE};
    else if (ratio->has_interval)
        (void)snprintf(shown.text, sizeof shown.text, "%#.4g to %#.4g", interval.low,
                       interval.high);
    return shown;
}

static void print_run(struct rw_document *document, const char *name,
                      const struct rw_run_table *run)
{
    const cJSON *instance = rw_json_get(run->config, "instance");
    const char *client = rw_json_text(instance, "client_version");
    client = client ? client : rw_json_text(instance, "client");
    rw_document_line(document, "%s: %s (%s, %s)", name, run->run_id,
                     client ? client : "unknown client", run->strategy);
}

static void print_verdict(struct rw_document *document, const char *subject,
                          const struct rw_ratio *ratio, const char *extent)
{
    RW_AUTO_FREE char *interval = ratio->has_interval
                                      ? rw_format("95%% interval %s, corrected %s",
                                                  show_interval(ratio, ratio->interval).text,
                                                  show_interval(ratio, ratio->corrected).text)
                                      : rw_strdup("no interval");
    rw_document_line(document, "%s: %s. B takes %.3f times A's time (%s; %s)", subject,
                     rw_change_name(ratio->change), ratio->value, interval, extent);
}

static void print_detectable(struct rw_document *document, const struct rw_run_comparison *c)
{
    const struct rw_ratio *suite = &c->suite.ratio;
    RW_AUTO_FREE double *of_tests = NULL;
    size_t count = 0;
    for (size_t i = 0; i < c->count; i++)
        if (rw_ratio_is_informative(&c->tests[i].ratio, c->tests[i].ratio.corrected))
            *RW_APPEND(of_tests, count) = c->tests[i].ratio.detectable;
    if (!rw_ratio_is_informative(suite, suite->corrected))
        return;
    RW_AUTO_FREE char *typical =
        count * 2 > c->suite.tests
            ? rw_format(", or of %.1f%% in a typical test", rw_median(of_tests, count) * 100)
            : rw_strdup("");
    rw_document_line(document, "Could have seen: a slowdown of %.1f%% in the %s%s",
                     suite->detectable * 100, c->is_chain ? "mean" : "suite", typical);
}

static const char *why_stopped(const char *stopped_by)
{
    if (rw_streq(stopped_by, "precision"))
        return "; stopped at the precision that was asked for";
    if (rw_streq(stopped_by, "gate"))
        return "; stopped once the gate's verdict was safe";
    return rw_streq(stopped_by, "budget") ? "; stopped when the budget ran out" : "";
}

static void print_headline(struct rw_document *document, const struct rw_run_comparison *c)
{
    rw_document_heading(document, "B against A");
    print_run(document, "A", &c->a);
    print_run(document, "B", &c->b);
    if (c->suite.tests == 0) {
        rw_document_line(document, "No test was measured in both runs.");
        return;
    }
    RW_AUTO_FREE char *extent =
        rw_format(c->is_chain ? "%zu blocks" : "geometric mean of %zu", c->suite.tests);
    print_verdict(document, c->is_chain ? "Mean" : "Suite", &c->suite.ratio, extent);
    RW_AUTO_FREE char *slowest = rw_format("mean of the slowest %d%%", RW_TAIL_PERCENT);
    if (c->is_chain)
        print_verdict(document, "Tail", &c->chain.tail, slowest);
    else
        rw_document_line(document,
                         "Tests: %zu slower, %zu faster, %zu cannot tell, %zu not compared",
                         c->changes[RW_CHANGE_SLOWER], c->changes[RW_CHANGE_FASTER],
                         c->changes[RW_CHANGE_CANNOT_TELL], c->count - c->standings[RW_COMPARED]);
    print_detectable(document, c);
    rw_document_line(document, "Captures: %zu of A, %zu of B; %s%s", c->a_captures, c->b_captures,
                     c->paired ? "interleaved, so samples are paired" : "not interleaved",
                     why_stopped(c->stopped_by));
}

static void print_list(struct rw_document *document, const char *heading,
                       const struct rw_strv *lines, size_t limit)
{
    if (lines->count > 0)
        rw_document_heading(document, heading);
    for (size_t i = 0; i < RW_MIN(lines->count, limit); i++)
        rw_document_line(document, "%s", lines->items[i]);
    if (lines->count > limit)
        rw_document_line(document, "and %zu more", lines->count - limit);
}

static void print_gate(struct rw_document *document, const struct rw_run_comparison *c,
                       const struct rw_gate *gate)
{
    static const char *const outcomes[] = {[RW_GATE_PASSED] = "not tripped",
                                           [RW_GATE_TRIPPED] = "tripped",
                                           [RW_GATE_NOT_JUDGED] = "could not judge the timings"};
    RW_AUTO_FREE char *heading =
        rw_format("Gate of %g%%: %s", gate->percent, outcomes[gate->outcome]);
    if (gate->outcome == RW_GATE_TRIPPED) {
        print_list(document, heading, &gate->reasons, REASONS_SHOWN);
        return;
    }
    rw_document_heading(document, heading);
    if (gate->outcome == RW_GATE_NOT_JUDGED)
        rw_document_line(document, "%s", gate->why_not_judged);
    else
        rw_document_line(document, "the data allow a change of the suite's time of up to %+.2f%%",
                         (c->suite.ratio.interval.high - 1) * 100);
}

static void print_uncompared(struct rw_document *document, const struct rw_run_comparison *c)
{
    RW_AUTO_TABLE struct rw_table table = rw_table_new("test,verdict,reason");
    size_t count = c->count - c->standings[RW_COMPARED];
    for (size_t i = 0; i < rw_chain_rows_shown(&c->a, count); i++) {
        const char *reason = rw_compared_reason(&c->tests[i]);
        RW_AUTO_FREE char *cut = reason ? rw_excerpt(rw_span_of(reason), REASON_BYTES) : NULL;
        rw_table_add(&table, RW_CELL_CODE, c->tests[i].name);
        rw_table_add(&table, RW_CELL_TEXT, rw_compared_verdict(&c->tests[i]));
        rw_table_add(&table, RW_CELL_TEXT, cut);
    }
    if (table.count == 0)
        return;
    rw_document_heading(document, "Not compared");
    rw_table_print(&table, document);
    rw_chain_print_left_out(document, &c->a, count);
}

static void print_compared(struct rw_document *document, const struct rw_run_comparison *c)
{
    bool has_remarks = false;
    for (size_t i = 0; i < c->count; i++)
        has_remarks = has_remarks || c->tests[i].remark;
    RW_AUTO_TABLE struct rw_table table =
        rw_table_new("test,A MGas/s,B MGas/s,samples,ratio,95% interval,corrected,verdict");
    if (has_remarks)
        rw_table_column(&table, "remark");
    for (size_t i = c->count - c->standings[RW_COMPARED]; i < c->count; i++) {
        const struct rw_compared *test = &c->tests[i];
        const struct rw_ratio *ratio = &test->ratio;
        rw_table_add(&table, RW_CELL_CODE, test->name);
        rw_table_figure(&table, true, "%.2f", rw_compared_rates(test).a);
        rw_table_figure(&table, true, "%.2f", rw_compared_rates(test).b);
        rw_table_figure(&table, true, "%zu/%zu", test->a->samples, test->b->samples);
        rw_table_figure(&table, true, "%.3f", ratio->value);
        rw_table_add(&table, RW_CELL_FIGURE, show_interval(ratio, ratio->interval).text);
        rw_table_add(&table, RW_CELL_FIGURE, show_interval(ratio, ratio->corrected).text);
        rw_table_add(&table, RW_CELL_TEXT, rw_compared_verdict(test));
        if (has_remarks)
            rw_table_add(&table, RW_CELL_TEXT, test->remark);
    }
    if (table.count == 0)
        return;
    rw_document_heading(document, "Tests (the ratio is B's time over A's)");
    rw_table_print(&table, document);
}

static void print_for_people(struct rw_document *document, const struct rw_run_comparison *c,
                             const struct rw_gate *gate)
{
    print_headline(document, c);
    if (gate)
        print_gate(document, c, gate);
    print_list(document, "Warnings", &c->warnings, SIZE_MAX);
    print_list(document, "Notes", &c->notes, SIZE_MAX);
    RW_AUTO_PROFILE_DIFFERENCE struct rw_profile_difference profiles = {0};
    rw_profile_difference_load(&profiles, c);
    rw_profile_difference_print(&profiles, document);
    print_uncompared(document, c);
    if (c->is_chain)
        rw_chain_comparison_print(document, c);
    else
        print_compared(document, c);
}

/* ---- for programs ---- */

static void add_csv_side(struct rw_table *table, const struct rw_row *row, double rate)
{
    bool known = row && rw_row_has_rate(row);
    rw_table_figure(table, known, "%.6f", rate);
    rw_table_figure(table, known, "%zu", known ? row->samples : 0);
}

static void add_csv_interval(struct rw_table *table, const struct rw_ratio *ratio,
                             struct rw_interval interval)
{
    rw_table_figure(table, rw_ratio_is_informative(ratio, interval), "%.6f", interval.low);
    rw_table_figure(table, rw_ratio_is_informative(ratio, interval), "%.6f", interval.high);
}

static void print_csv(struct rw_document *document, const struct rw_run_comparison *c)
{
    RW_AUTO_TABLE struct rw_table table =
        rw_table_new("name,a_mgas_per_s,a_samples,b_mgas_per_s,b_samples,ratio,low,high,"
                     "corrected_low,corrected_high,verdict,reason");
    for (const struct rw_compared *test = c->tests; test < c->tests + c->count; test++) {
        const struct rw_ratio *ratio = &test->ratio;
        rw_table_add(&table, RW_CELL_TEXT, test->name);
        add_csv_side(&table, test->a, rw_compared_rates(test).a);
        add_csv_side(&table, test->b, rw_compared_rates(test).b);
        rw_table_figure(&table, test->standing == RW_COMPARED, "%.6f", ratio->value);
        add_csv_interval(&table, ratio, ratio->interval);
        add_csv_interval(&table, ratio, ratio->corrected);
        rw_table_add(&table, RW_CELL_TEXT, rw_compared_verdict(test));
        rw_table_add(&table, RW_CELL_TEXT, rw_compared_reason(test));
    }
    rw_table_print(&table, document);
}

static void write_run(struct rw_jw *w, const char *key, const struct rw_run_table *run,
                      size_t captures, const struct rw_latency *latency)
{
    rw_jw_object(w, key);
    rw_run_table_write_identity(run, w);
    rw_jw_uint(w, "captures", captures);
    if (latency)
        rw_latency_write(latency, w);
    rw_jw_end_object(w);
}

static void write_side(struct rw_jw *w, const char *key, const struct rw_row *row)
{
    if (!row)
        return;
    rw_jw_object(w, key);
    rw_row_write(row, w);
    rw_jw_end_object(w);
}

static void write_ratio(struct rw_jw *w, const struct rw_ratio *ratio)
{
    rw_jw_double(w, "ratio", ratio->value);
    if (rw_ratio_is_too_wide(ratio, ratio->interval))
        rw_jw_bool(w, "interval_too_wide", true);
    else if (ratio->has_interval)
        rw_interval_write(ratio->interval, w, "interval");
    if (rw_ratio_is_too_wide(ratio, ratio->corrected))
        rw_jw_bool(w, "corrected_interval_too_wide", true);
    else if (ratio->has_interval)
        rw_interval_write(ratio->corrected, w, "corrected_interval");
    if (rw_ratio_is_informative(ratio, ratio->corrected))
        rw_jw_double(w, "detectable_slowdown", ratio->detectable);
}

static void write_test(struct rw_jw *w, const struct rw_compared *test)
{
    rw_jw_object(w, NULL);
    rw_jw_text(w, "name", test->name);
    rw_jw_text(w, "verdict", rw_compared_verdict(test));
    if (test->standing == RW_COMPARED)
        write_ratio(w, &test->ratio);
    write_side(w, "a", test->a);
    write_side(w, "b", test->b);
    rw_jw_end_object(w);
}

static void print_json(const struct rw_run_comparison *c, const struct rw_gate *gate, FILE *out)
{
    RW_AUTO_JW struct rw_jw w = {0};
    rw_jw_object(&w, NULL);
    write_run(&w, "a", &c->a, c->a_captures, c->is_chain ? &c->chain.a : NULL);
    write_run(&w, "b", &c->b, c->b_captures, c->is_chain ? &c->chain.b : NULL);
    rw_jw_bool(&w, "paired", c->paired);
    rw_jw_text_if(&w, "stopped_by", c->stopped_by);
    rw_jw_object(&w, "suite");
    rw_jw_text(&w, "verdict", rw_change_name(c->suite.ratio.change));
    rw_jw_uint(&w, "tests", c->suite.tests);
    if (c->suite.tests > 0)
        write_ratio(&w, &c->suite.ratio);
    rw_jw_end_object(&w);
    if (c->is_chain) {
        rw_jw_object(&w, "tail");
        rw_jw_text(&w, "verdict", rw_change_name(c->chain.tail.change));
        write_ratio(&w, &c->chain.tail);
        rw_jw_end_object(&w);
    }
    if (gate) {
        rw_jw_object(&w, "gate");
        rw_jw_double(&w, "percent", gate->percent);
        rw_jw_bool(&w, "tripped", gate->outcome == RW_GATE_TRIPPED);
        rw_jw_bool(&w, "timings_judged", !gate->why_not_judged);
        rw_jw_text_if(&w, "why_not_judged", gate->why_not_judged);
        rw_jw_strings(&w, "reasons", rw_strv_view(&gate->reasons));
        rw_jw_end_object(&w);
    }
    rw_jw_strings(&w, "warnings", rw_strv_view(&c->warnings));
    rw_jw_strings(&w, "notes", rw_strv_view(&c->notes));
    RW_AUTO_PROFILE_DIFFERENCE struct rw_profile_difference profiles = {0};
    rw_profile_difference_load(&profiles, c);
    rw_profile_difference_write(&profiles, false, &w);
    rw_jw_array(&w, "tests");
    for (size_t i = 0; i < c->count; i++)
        write_test(&w, &c->tests[i]);
    rw_jw_end_array(&w);
    rw_jw_end_object(&w);
    (void)fprintf(out, "%s\n", w.text.data);
}

void rw_run_comparison_print(const struct rw_run_comparison *comparison, const struct rw_gate *gate,
                             const char *format, FILE *out)
{
    struct rw_document document = rw_document_new(out, format, "  ");
    if (document.format == RW_AS_TEXT || document.format == RW_AS_MARKDOWN) {
        print_for_people(&document, comparison, gate);
        return;
    }
    for (size_t i = 0; i < comparison->warnings.count; i++)
        rw_warn("%s", comparison->warnings.items[i]);
    for (size_t i = 0; i < comparison->notes.count; i++)
        rw_info("%s", comparison->notes.items[i]);
    if (document.format == RW_AS_JSON)
        print_json(comparison, gate, out);
    else
        print_csv(&document, comparison);
}
