#include "core/run/profile/fold.h"
#include "core/runtime/protobuf.h"

#include <criterion/criterion.h>

static void expect_stack(const struct rw_folded *folded, size_t index, const char *frames,
                         double samples)
{
    cr_assert_lt(index, folded->count);
    cr_expect_str_eq(folded->stacks[index].frames, frames);
    cr_expect_eq(folded->stacks[index].samples, samples);
}

Test(fold, perfs_samples_are_turned_round_and_counted)
{
    RW_AUTO_FOLDED struct rw_folded folded = {0};
    rw_fold_perf_script(&folded, rw_span_of("\n\t   4a1 hash<[u8; 32] as Sum>\n\t   400 main\n\n"
                                            "\n\tffffffff81000000 [unknown]\n\n"
                                            "\n\t   4a9 hash<[u8; 32] as Sum>\n\t   400 main\n"));
    rw_folded_join(&folded);
    cr_expect_eq(folded.count, 2);
    expect_stack(&folded, 0, "[unknown];", 1);
    expect_stack(&folded, 1, "main;hash<[u8: 32] as Sum>;", 2);
}

static void add_message(struct rw_buf *parent, uint64_t number, struct rw_buf *message)
{
    rw_proto_add_bytes(parent, number, rw_span_of_buf(message));
    rw_buf_free(message);
}

/* The field numbers are those of pprof's profile.proto. */
Test(fold, pprofs_inlined_functions_are_frames_of_their_own)
{
    RW_AUTO_BUF struct rw_buf profile = {0};
    struct rw_buf message = {0}, line = {0};
    const char *const names[] = {"", "inlined", "caller"};
    rw_proto_add_integer(&message, 1, 7);
    for (uint64_t function = 1; function <= 2; function++) {
        rw_proto_add_integer(&line, 1, 10 + function);
        add_message(&message, 4, &line);
    }
    add_message(&profile, 4, &message);
    for (uint64_t i = 0; i < RW_COUNT(names); i++) {
        rw_proto_add_bytes(&profile, 6, rw_span_of(names[i]));
        rw_proto_add_integer(&message, 1, 10 + i);
        rw_proto_add_integer(&message, 2, i);
        add_message(&profile, 5, &message);
    }
    rw_proto_add_bytes(&message, 1, rw_span_of("\x07\x63"));
    rw_proto_add_integer(&message, 2, 3);
    rw_proto_add_integer(&message, 2, 30000000);
    add_message(&profile, 2, &message);

    RW_AUTO_FOLDED struct rw_folded folded = {0};
    cr_assert(rw_fold_pprof(&folded, rw_span_of_buf(&profile)));
    expect_stack(&folded, 0, "[unknown];caller;inlined;", 3);
    cr_expect_not(rw_fold_pprof(&folded, (struct rw_span){profile.data, profile.length - 1}));
}
