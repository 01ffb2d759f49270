#include "results/render/side_by_side.h"

#include "core/base/units.h"
#include "results/read/chain_totals.h"
#include "results/render/chain_summary.h"
#include "results/render/table.h"

char *rw_marked_label(const struct rw_labelled_run *run)
{
    return rw_format("%s%s", run->label, run->differences.count ? "*" : "");
}

void rw_labelled_run_print(const struct rw_labelled_run *run, struct rw_document *document)
{
    const struct rw_run_table *table = &run->table;
    const char *version = rw_json_text(rw_json_get(table->config, "instance"), "client_version");
    RW_AUTO_FREE char *label = rw_marked_label(run);
    rw_document_line(document, "%s: run %s (%s%s%s; client caches: %s)", label, table->run_id,
                     version ? version : "", version ? "; " : "", table->strategy, table->caches);
    for (size_t i = 0; i < run->differences.count; i++)
        rw_document_line(document, "* Not alike: %s", run->differences.items[i]);
}

static const char *ordinal_suffix(size_t rank)
{
    static const char *const suffixes[] = {"th", "st", "nd", "rd"};
    return rank % 10 < RW_COUNT(suffixes) && rank / 10 % 10 != 1 ? suffixes[rank % 10] : "th";
}

static void add_places(struct rw_table *table, const struct rw_place places[], size_t count)
{
    for (const struct rw_place *place = places; place < places + count; place++) {
        if (place->rank)
            rw_table_figure(table, true, "%.2f  %zu%s %5.2fx", place->mgas_per_s, place->rank,
                            ordinal_suffix(place->rank), place->gap);
        else if (place->row && place->row->verdict != RW_VERDICT_OK)
            rw_table_figure(table, true, "%s", rw_verdict_name(place->row->verdict));
        else
            rw_table_add(table, RW_CELL_FIGURE, NULL);
    }
}

static void print_for_people(struct rw_document *document, const struct rw_ranking *ranking)
{
    const struct rw_run_set *runs = &ranking->runs;
    RW_AUTO_TABLE struct rw_table table = rw_table_new("test");
    rw_document_heading(document, "Runs side by side");
    for (size_t i = 0; i < runs->count; i++) {
        RW_AUTO_FREE char *label = rw_marked_label(&runs->items[i]);
        rw_labelled_run_print(&runs->items[i], document);
        rw_chain_summary_print(document, &runs->items[i].table);
        rw_table_column(&table, label);
    }
    rw_table_column(&table, "remark");
    RW_AUTO_FREE char *mean =
        rw_format("geometric mean of the %s", rw_show_count(ranking->common, "common test").text);
    rw_table_add(&table, RW_CELL_TEXT, "whole suite");
    add_places(&table, ranking->suite, runs->count);
    rw_table_add(&table, RW_CELL_TEXT,
                 ranking->common ? mean : "no test has a figure in every run");
    for (size_t i = 0; i < ranking->count; i++) {
        rw_table_add(&table, RW_CELL_CODE, ranking->tests[i].name);
        add_places(&table, ranking->tests[i].places, runs->count);
        rw_table_add(&table, RW_CELL_TEXT, ranking->tests[i].remark);
    }
    rw_document_heading(document, "MGas/s, the rank, and the time as a multiple of the fastest's");
    rw_table_print(&table, document);
}

static void print_csv(struct rw_document *document, const struct rw_ranking *ranking)
{
    static const char *const columns[] = {"mgas_per_s", "rank", "gap", "verdict"};
    const struct rw_run_set *runs = &ranking->runs;
    RW_AUTO_TABLE struct rw_table table = rw_table_new("name,remark");
    for (size_t i = 0; i < runs->count; i++) {
        for (size_t c = 0; c < RW_COUNT(columns); c++) {
            RW_AUTO_FREE char *title = rw_format("%s_%s", runs->items[i].label, columns[c]);
            rw_table_column(&table, title);
        }
    }
    for (size_t t = 0; t < ranking->count; t++) {
        rw_table_add(&table, RW_CELL_TEXT, ranking->tests[t].name);
        rw_table_add(&table, RW_CELL_TEXT, ranking->tests[t].remark);
        for (size_t i = 0; i < runs->count; i++) {
            const struct rw_place *place = &ranking->tests[t].places[i];
            rw_table_figure(&table, place->rank, "%.6f", place->mgas_per_s);
            rw_table_figure(&table, place->rank, "%zu", place->rank);
            rw_table_figure(&table, place->rank, "%.6f", place->gap);
            rw_table_add(&table, RW_CELL_TEXT,
                         place->row ? rw_verdict_name(place->row->verdict) : NULL);
        }
    }
    rw_table_print(&table, document);
}

static void write_place(struct rw_jw *w, const struct rw_place *place)
{
    if (place->row)
        rw_jw_text(w, "verdict", rw_verdict_name(place->row->verdict));
    if (!place->rank)
        return;
    rw_jw_double(w, "mgas_per_s", place->mgas_per_s);
    rw_jw_uint(w, "rank", place->rank);
    rw_jw_double(w, "gap", place->gap);
}

void rw_ranking_write(const struct rw_ranking *ranking, struct rw_jw *w)
{
    rw_jw_array(w, "runs");
    for (size_t i = 0; i < ranking->runs.count; i++) {
        rw_jw_object(w, NULL);
        rw_labelled_run_write(&ranking->runs.items[i], w);
        write_place(w, &ranking->suite[i]);
        struct rw_chain_totals totals = rw_chain_totals_of(&ranking->runs.items[i].table);
        rw_chain_totals_write(&totals, w);
        rw_jw_end_object(w);
    }
    rw_jw_end_array(w);
    rw_jw_uint(w, "common_tests", ranking->common);
    rw_jw_array(w, "tests");
    for (size_t t = 0; t < ranking->count; t++) {
        rw_jw_object(w, NULL);
        rw_jw_text(w, "name", ranking->tests[t].name);
        rw_jw_text_if(w, "remark", ranking->tests[t].remark);
        rw_jw_array(w, "runs");
        for (size_t i = 0; i < ranking->runs.count; i++) {
            rw_jw_object(w, NULL);
            write_place(w, &ranking->tests[t].places[i]);
            rw_jw_end_object(w);
        }
        rw_jw_end_array(w);
        rw_jw_end_object(w);
    }
    rw_jw_end_array(w);
}

void rw_ranking_print(const struct rw_ranking *ranking, const char *format, FILE *out)
{
    struct rw_document document = rw_document_new(out, format, "  ");
    if (document.format == RW_AS_TEXT || document.format == RW_AS_MARKDOWN) {
        print_for_people(&document, ranking);
    } else if (document.format == RW_AS_CSV) {
        rw_run_set_warn(&ranking->runs);
        print_csv(&document, ranking);
    } else {
        RW_AUTO_JW struct rw_jw w = {0};
        rw_jw_object(&w, NULL);
        rw_ranking_write(ranking, &w);
        rw_jw_end_object(&w);
        rw_document_write(&document, "%s\n", w.text.data);
    }
}
