/* Each fuzz target on its inputs, and on mutations of them that are the same in every run. */
#include "tests/fuzz/target.h"
#include "tests/unit/support/scratch.h"

#include <criterion/criterion.h>

#define FOLDER RW_SOURCE_DIR "/tests/fuzz"

static struct rw_error err;
static unsigned short state[3] = {1, 2, 3};

static size_t below(size_t bound)
{
    return bound ? (size_t)nrand48(state) % bound : 0;
}

static struct rw_span some_of(const struct rw_buf *text, size_t most)
{
    size_t start = below(text->length + 1);
    return (struct rw_span){rw_buf_text(text) + start,
                            below(RW_MIN(most, text->length - start) + 1)};
}

/* Replaces a stretch by nothing, a byte, or a stretch of any input. */
static void mutate(struct rw_buf *text, const struct rw_buf *donor)
{
    static const char marks[] = "\"\\{}[],: \n\r-.09e$*&";
    char byte = marks[below(sizeof marks)];
    if (below(4) == 0)
        byte = (char)below(256);
    const struct rw_span choices[] = {{0}, {&byte, 1}, some_of(donor, 12), some_of(donor, 200)};
    struct rw_span new = choices[below(RW_COUNT(choices))];
    struct rw_span old = some_of(text, below(2) ? 1 : 24);
    size_t start = (size_t)(old.data - rw_buf_text(text));
    struct rw_buf edited = {0};
    rw_buf_add(&edited, text->data, start);
    rw_buf_add(&edited, new.data, new.length);
    rw_buf_add(&edited, old.data + old.length, text->length - start - old.length);
    rw_buf_free(text);
    *text = edited;
}

/* A crash leaves the scratch directory behind, with the input in it. The copy has no byte to spare,
 * so that reading past its end is seen. */
static void try(void (*target)(struct rw_span), const struct rw_buf *text)
{
    put_file("input", span_of_buf(text));
    RW_AUTO_FREE char *exact = rw_alloc(text->length, 1);
    memcpy(exact, rw_buf_text(text), text->length);
    target((struct rw_span){exact, text->length});
}

static void check(const char *name, void (*target)(struct rw_span), size_t mutations)
{
    RW_AUTO_FREE char *dir = rw_format(FOLDER "/inputs/%s", name);
    RW_AUTO_STRV struct rw_strv names = {0};
    assert_ok(rw_list_dir(dir, &names, &err));
    cr_assert_gt(names.count, 0);
    fuzz_begin(scratch_dir());
    RW_AUTO_FREE struct rw_buf *inputs = rw_alloc(names.count, sizeof *inputs);
    for (size_t i = 0; i < names.count; i++) {
        RW_AUTO_FREE char *path = rw_path_join(dir, names.items[i]);
        assert_ok(rw_file_read(path, &inputs[i], &err));
        try(target, &inputs[i]);
    }
    for (size_t i = 0; i < mutations; i++) {
        RW_AUTO_BUF struct rw_buf text = {0};
        rw_buf_add(&text, inputs[i % names.count].data, inputs[i % names.count].length);
        for (size_t edits = 1 + below(3); edits > 0; edits--)
            mutate(&text, &inputs[below(names.count)]);
        try(target, &text);
    }
    for (size_t i = 0; i < names.count; i++)
        rw_buf_free(&inputs[i]);
}

Test(properties, hold_for_configs)
{
    check("config", fuzz_config, 600);
}

Test(properties, hold_for_steps)
{
    check("steps", fuzz_steps, 1500);
}

Test(properties, hold_for_chains)
{
    check("chain", fuzz_chain, 600);
}

Test(properties, hold_for_workloads)
{
    check("workloads", fuzz_workloads, 1000);
}

Test(properties, hold_for_fixtures)
{
    check("fixtures", fuzz_fixtures, 800);
}

Test(properties, hold_for_replies)
{
    check("replies", fuzz_replies, 5000);
}

Test(properties, hold_for_logs)
{
    check("logs", fuzz_logs, 2000);
}

Test(properties, hold_for_results)
{
    check("results", fuzz_results, 500);
}
