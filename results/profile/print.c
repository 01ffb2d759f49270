#include "results/profile/print.h"

#include "core/base/clock.h"
#include "results/render/table.h"

#include <math.h>
#include <string.h>

enum { FUNCTIONS_SHOWN = 10, NAME_BYTES = 200, DEEPEST_FRAME = 200 };
/* A frame below this share of the whole graph would be under a pixel wide. */
#define NARROWEST_FRAME 0.0005

void rw_profile_difference_print(const struct rw_profile_difference *difference,
                                 struct rw_document *document)
{
    if (difference->tests.count == 0)
        return;
    RW_AUTO_FREE char *tests = rw_list_join(rw_strv_view(&difference->tests), ", ");
    rw_document_heading(document, "Functions whose own time changed");
    rw_document_line(document, "Profiled: %s", tests);
    if (difference->count == 0) {
        rw_document_line(document, "No function's share of the CPU time has clearly changed. A "
                                   "profile shows neither waiting nor a change within its noise.");
        return;
    }
    if (document->format == RW_AS_MARKDOWN)
        rw_document_write(document, "\n");
    RW_AUTO_TABLE struct rw_table table = rw_table_new("A ms,B ms,change,of A's time,function");
    for (size_t i = 0; i < RW_MIN(difference->count, (size_t)FUNCTIONS_SHOWN); i++) {
        const struct rw_function_change *function = &difference->functions[i];
        RW_AUTO_FREE char *name = rw_excerpt(rw_span_of(function->name), NAME_BYTES);
        double change_ns = function->b_ns - function->a_ns;
        rw_table_figure(&table, true, "%.2f", function->a_ns / RW_MS);
        rw_table_figure(&table, true, "%.2f", function->b_ns / RW_MS);
        rw_table_figure(&table, true, "%+.2f", change_ns / RW_MS);
        rw_table_figure(&table, true, "%+.1f%%", change_ns / difference->a.samples * 100);
        rw_table_add(&table, RW_CELL_CODE, name);
    }
    rw_table_print(&table, document);
}

/* Sorted stacks that all start with the same frames. */
struct range {
    const struct rw_stack *stacks;
    size_t count;
};

/* Splits off the stacks at the front of `rest` that start with `prefix`, and adds up their time. */
static struct range take_range(struct range *rest, struct rw_span prefix, double *time_ns)
{
    struct range taken = {rest->stacks, 0};
    for (; rest->count && strncmp(rest->stacks->frames, prefix.data, prefix.length) == 0;
         rest->stacks++, rest->count--, taken.count++)
        *time_ns += rest->stacks->samples;
    return taken;
}

/* Writes the frames that follow the first `offset` bytes of these stacks, each before its callees.
 */
static void write_frames(struct rw_jw *w, struct range a, struct range b, size_t offset,
                         size_t depth, double narrowest_ns)
{
    while (a.count || b.count) {
        bool a_leads = a.count && (!b.count || strcmp(a.stacks->frames, b.stacks->frames) <= 0);
        const char *frames = (a_leads ? a : b).stacks->frames;
        size_t length = strcspn(frames + offset, ";");
        /* For a stack that ends here, the prefix takes in its NUL, and so matches no longer one. */
        struct rw_span prefix = {frames, offset + length + 1};
        double a_ns = 0, b_ns = 0;
        struct range in_a = take_range(&a, prefix, &a_ns), in_b = take_range(&b, prefix, &b_ns);
        if (!frames[offset] || fmax(a_ns, b_ns) < narrowest_ns || depth == DEEPEST_FRAME)
            continue;
        RW_AUTO_FREE char *name = rw_strndup(frames + offset, length);
        rw_jw_object(w, NULL);
        rw_jw_text(w, "name", name);
        rw_jw_uint(w, "depth", depth);
        rw_jw_double(w, "a_ns", round(a_ns));
        rw_jw_double(w, "b_ns", round(b_ns));
        rw_jw_end_object(w);
        write_frames(w, in_a, in_b, prefix.length, depth + 1, narrowest_ns);
    }
}

void rw_profile_difference_write(const struct rw_profile_difference *difference, bool with_graph,
                                 struct rw_jw *w)
{
    const struct rw_folded *a = &difference->a, *b = &difference->b;
    if (difference->tests.count == 0)
        return;
    rw_jw_object(w, "profile");
    rw_jw_strings(w, "tests", rw_strv_view(&difference->tests));
    rw_jw_array(w, "functions");
    for (size_t i = 0; i < difference->count; i++) {
        rw_jw_object(w, NULL);
        rw_jw_text(w, "name", difference->functions[i].name);
        rw_jw_double(w, "a_ns", round(difference->functions[i].a_ns));
        rw_jw_double(w, "b_ns", round(difference->functions[i].b_ns));
        rw_jw_end_object(w);
    }
    rw_jw_end_array(w);
    if (with_graph) {
        rw_jw_array(w, "frames");
        write_frames(w, (struct range){a->stacks, a->count}, (struct range){b->stacks, b->count}, 0,
                     0, NARROWEST_FRAME * fmax(a->samples, b->samples));
        rw_jw_end_array(w);
    }
    rw_jw_end_object(w);
}
