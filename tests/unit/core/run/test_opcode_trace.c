#include "core/run/opcodes/trace.h"

#include <criterion/criterion.h>

Test(opcode_trace, sums_the_transactions_in_upper_case)
{
    struct rw_tally counts = {0};
    const char *trace =
        "[{\"result\":{\"add\":2,\"POP\":1}},{\"result\":{}},{\"result\":{\"ADD\":3}}]";
    cr_assert_eq(rw_trace_sum(rw_span_of(trace), &counts, NULL), 0);
    RW_AUTO_JW struct rw_jw w = {.compact = true};
    rw_tally_write(&counts, &w, NULL);
    cr_assert_str_eq(w.text.data, "{\"ADD\":5,\"POP\":1}");
    rw_tally_free(&counts);
}

Test(opcode_trace, takes_no_trace_that_is_cut_short_or_of_another_tracer)
{
    static const char *const traces[] = {
        "null",
        "[{\"result\":{\"ADD\":1}},{\"error\":\"execution timeout\"}]",
        "[{\"result\":{\"ADD\":1},\"error\":\"execution timeout\"}]",
        "[{\"result\":{\"gas\":21000,\"failed\":false,\"structLogs\":[]}}]",
    };
    for (size_t i = 0; i < RW_COUNT(traces); i++) {
        struct rw_tally counts = {0};
        cr_expect_eq(rw_trace_sum(rw_span_of(traces[i]), &counts, NULL), -1, "%s", traces[i]);
        rw_tally_free(&counts);
    }
}
