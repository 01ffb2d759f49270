#include "results/render/headline.h"

#include "core/base/units.h"
#include "results/read/chain_totals.h"
#include "results/render/chain_summary.h"
#include "results/render/markup.h"
#include "results/render/table.h"

#define FACT_BYTES 600
/* A block with this share of the largest one's gas is of the same size. */
#define SAME_SIZE_SHARE 0.95
/* The median of fewer tests says more about their workloads than about their size. */
#define FEWEST_OF_A_SIZE 3

/* Writes somebody else's text, cut short, between two of ours. Without a text it writes nothing. */
static void print_fact(struct rw_document *document, const char *before, const char *text,
                       const char *after)
{
    if (!rw_has_text(text))
        return;
    RW_AUTO_FREE char *cut = rw_excerpt(rw_span_of(text), FACT_BYTES);
    rw_document_text(document, before, cut);
    rw_document_write(document, "%s", after);
}

static const char *bullet(const struct rw_document *document)
{
    return document->format == RW_AS_MARKDOWN ? "- " : "";
}

static void print_counts(struct rw_document *document, const struct rw_run_table *run)
{
    size_t total = run->count + run->unlisted;
    rw_document_write(document, "%s%s: %zu ok", bullet(document), rw_show_count(total, "test").text,
                      run->verdicts[RW_VERDICT_OK]);
    const char *const words[] = {NULL, "failed", "cached", "not run"};
    for (size_t verdict = RW_VERDICT_FAILED; verdict < RW_COUNT(words); verdict++)
        if (run->verdicts[verdict] > 0)
            rw_document_write(document, ", %zu %s", run->verdicts[verdict], words[verdict]);
    rw_document_write(document, "\n%sMGas/s over the payloads' time: ", bullet(document));
    if (run->rate.count > 0)
        rw_document_write(document, "median %.2f, min %.2f, max %.2f (%s)\n", run->rate.median,
                          run->rate.min, run->rate.max,
                          rw_show_count(run->rate.count, "test").text);
    else
        rw_document_write(document, "nothing was measured\n");
}

/* Each block has an overhead, so the median depends on which sizes the suite has. */
static void print_sizes(struct rw_document *document, const struct rw_run_table *run)
{
    uint64_t least = UINT64_MAX;
    uint64_t most = 0;
    for (size_t i = 0; i < run->count; i++) {
        least = rw_row_has_rate(&run->rows[i]) ? RW_MIN(least, run->rows[i].gas) : least;
        most = rw_row_has_rate(&run->rows[i]) ? RW_MAX(most, run->rows[i].gas) : most;
    }
    RW_AUTO_FREE double *rates = NULL;
    size_t count = 0;
    for (const struct rw_row *row = run->rows; row < run->rows + run->count; row++)
        if (rw_row_has_rate(row) && (double)row->gas >= SAME_SIZE_SHARE * (double)most)
            *RW_APPEND(rates, count) = rw_row_rate(row);
    if (count == run->rate.count)
        return;
    rw_document_write(document, "%sThat median mixes sizes from %s to %s gas", bullet(document),
                      rw_show_grouped(least).text, rw_show_grouped(most).text);
    if (count >= FEWEST_OF_A_SIZE)
        rw_document_write(document, "; at the largest size it is %.2f (%zu tests)",
                          rw_median(rates, count), count);
    rw_document_write(document, "\n");
}

static void print_setup(struct rw_document *document, const struct rw_run_table *run)
{
    rw_document_write(document, "%s", bullet(document));
    print_fact(document, "Strategy: ", run->strategy, "");
    print_fact(document, " (", rw_json_text(run->rewind, "strategy_reason"), ")");
    print_fact(document, "; client caches: ", run->caches, "");
    for (size_t i = 0; i < RW_CACHE_KINDS; i++) {
        size_t count = run->samples_by_caches[i];
        if (count && !rw_streq(rw_cache_kinds[i], run->caches))
            rw_document_write(document, ", but %s in %s", rw_cache_kinds[i],
                              rw_show_count(count, "sample").text);
    }
    if (rw_json_true(run->rewind, "page_caches_dropped"))
        rw_document_write(document, "; page cache dropped");
    if (run->full_resets > 0)
        rw_document_write(document, "; %s", rw_show_count(run->full_resets, "full reset").text);

    const cJSON *instance = rw_json_get(run->config, "instance");
    const char *client = rw_json_text(instance, "client");
    rw_document_write(document, "\n%s", bullet(document));
    print_fact(document, "Client: ", client, "");
    print_fact(document, " (", rw_json_text(instance, "client_version"), ")");
    print_fact(document, client ? "; status: " : "Status: ", run->status, "");
    print_fact(document, " (", rw_json_text(run->config, "termination_reason"), ")");
    rw_document_write(document, "\n");
}

static void print_caveat(struct rw_document *document, size_t count, const char *noun,
                         const char *text)
{
    if (count)
        rw_document_write(document, "%sIn %s, %s\n", bullet(document),
                          rw_show_count(count, noun).text, text);
}

static void print_caveats(struct rw_document *document, const struct rw_run_table *run)
{
    size_t blends = 0;
    for (size_t i = 0; i < run->count; i++)
        blends += run->rows[i].blocks > 1;
    print_caveat(
        document, blends, "test",
        "the figure covers several blocks; `measured_blocks: last` takes the last one alone");
    print_caveat(document, run->unrested, "sample", "the client was not at rest");
    print_caveat(document, run->disturbed, "sample", "other work on the host slowed the client");
    print_caveat(document, run->unseen, "sample",
                 "the client's processes could not be seen, so it may not have been at rest");

    const char *profiler = rw_json_text(rw_json_get(run->rewind, "profiler"), "name");
    if (!profiler)
        return;
    rw_document_write(document, "%s", bullet(document));
    print_fact(document, "Profiled (", profiler, "), which slows the client");
    if (rw_streq(run->caches, "warm") && run->count + run->unlisted > 1)
        rw_document_write(document, "; only the first test was cold: to profile another one cold, "
                                    "set a filter that matches it alone");
    rw_document_write(document, "\n");
}

void rw_headline_print(struct rw_document *document, const struct rw_run_table *run)
{
    bool markdown = document->format == RW_AS_MARKDOWN;
    print_fact(document, markdown ? "## Run " : "Run ", run->run_id, markdown ? "\n\n" : "\n");
    print_counts(document, run);
    if (rw_run_is_chain(run))
        rw_chain_summary_print(document, run);
    else
        print_sizes(document, run);
    print_setup(document, run);
    print_caveats(document, run);
}

/* Markdown collects a short form of the reason in `reasons`. Plain text gets all its lines. */
static void add_reason(struct rw_document *document, struct rw_table *reasons, const char *heading,
                       const struct rw_row *row, const char *label, const char *reason)
{
    if (reasons->count == 0)
        rw_document_write(document, document->format == RW_AS_MARKDOWN ? "\n### %s\n\n" : "\n%s:\n",
                          heading);
    RW_AUTO_FREE char *cut = rw_excerpt(rw_span_of(reason), FACT_BYTES);
    rw_table_add(reasons, RW_CELL_CODE, row->name);
    rw_table_add(reasons, RW_CELL_TEXT, rw_verdict_name(row->verdict));
    rw_table_add(reasons, RW_CELL_TEXT, cut);
    if (document->format == RW_AS_MARKDOWN)
        return;
    rw_document_write(document, "  %s", label);
    rw_document_text(document, "  ", row->name);
    RW_AUTO_STRV struct rw_strv lines = {0};
    rw_strv_split(&lines, reason, '\n');
    for (size_t i = 0; i < lines.count; i++) {
        RW_AUTO_FREE char *line = rw_excerpt(rw_span_of(lines.items[i]), SIZE_MAX);
        rw_document_text(document, "\n      ", line);
    }
    rw_document_write(document, "\n");
}

/* The reasons leave half of a Markdown page to the table of tests. */
static void end_reasons(struct rw_document *document, struct rw_table *reasons)
{
    reasons->max_bytes = RW_MARKDOWN_BYTES / 2;
    reasons->left_out = RW_SUMMARY_LEFT_OUT;
    if (document->format == RW_AS_MARKDOWN && reasons->count > 0)
        rw_table_print(reasons, document);
}

void rw_headline_print_reasons(struct rw_document *document, const struct rw_run_table *run)
{
    const struct rw_row *end = run->rows + run->count;
    RW_AUTO_TABLE struct rw_table failures = rw_table_new("Test,Verdict,Reason");
    for (const struct rw_row *row = run->rows; row < end; row++)
        if (row->verdict == RW_VERDICT_FAILED || row->verdict == RW_VERDICT_CACHED)
            add_reason(document, &failures, "Failures", row, rw_verdict_name(row->verdict),
                       row->reason);
    end_reasons(document, &failures);

    /* Tests that did not run come last, and all have the same reason. */
    size_t not_run = run->verdicts[RW_VERDICT_NOT_RUN];
    if (not_run > run->unlisted) {
        rw_document_write(document, "\n%s did not run", rw_show_count(not_run, "test").text);
        print_fact(document, ": ", end[-1].reason, "");
        rw_document_write(document, "\n");
    }

    RW_AUTO_TABLE struct rw_table resets = rw_table_new("Before test,Its verdict,Reason");
    for (const struct rw_row *row = run->rows; row < end; row++)
        for (size_t i = 0; i < row->full_resets.count; i++)
            add_reason(document, &resets, "Full resets", row, "before", row->full_resets.items[i]);
    end_reasons(document, &resets);
}
