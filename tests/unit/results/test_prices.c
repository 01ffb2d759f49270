/* Prices from runs whose times follow a known law. */
#include "tests/unit/results/fixture.h"

#include "results/compare/reprice.h"

#define OVERHEAD_NS (5 * MS)

/* Size n has n × 100,000 operations, each with `loop` around it. */
struct law {
    const char *name; /* The size takes the place of its "%d". */
    const char *opcode;
    const char *loop[3]; /* Each of these opcodes runs once for each operation. */
    uint64_t gas;        /* This is the gas of one operation with its loop. */
    double ns;           /* And this is their time. */
    const char *more;    /* These members are added to each test in the suite's summary. */
    int sizes;           /* The default is 6. */
    int repeats;
    int loop_times; /* The opcodes of the loop run this often instead of once. */
    double scatter; /* The times of the sizes lie this share above and below the line, in turn. */
    double power;   /* Time grows with this power of the size, less 1. */
};

static struct rw_repricing repricing;
static struct rw_strv dirs;

static void add_summary(struct rw_buf *summary, const struct law *law, const char *name, int count)
{
    rw_buf_printf(summary, "%s{\"name\":\"%s\",\"tx_counts\":{\"test\":[1]},%s\"opcode_count\":{",
                  summary->length ? "," : "", name, law->more ? law->more : "");
    for (size_t i = 0; i < RW_COUNT(law->loop) && law->loop[i]; i++)
        rw_buf_printf(summary, "\"%s\":%d,", law->loop[i], count * RW_MAX(law->loop_times, 1) + 3);
    rw_buf_printf(summary, "\"LOG0\":1,\"%s\":%d}}", law->opcode, count);
}

/* Each run is of its own client, unless two have the same `id`. */
static void play_laws(const char *id, const struct law laws[])
{
    RW_AUTO_BUF struct rw_buf summary = {0};
    RW_AUTO_BUF struct rw_buf tests = {0};
    for (const struct law *law = laws; law->name; law++) {
        for (int size = 1; size <= (law->sizes ? law->sizes : 6); size++) {
            const char *name = keep(rw_format(law->name, size));
            int count = size * 100000;
            double ns = law->ns * count * pow(size, law->power) *
                        (1 + (size % 2 ? law->scatter : -law->scatter));
            add_summary(&summary, law, name, count);
            rw_buf_printf(&tests, "%s\"%s\":{\"rewind\":{\"verdict\":\"ok\",\"samples\":[",
                          tests.length ? "," : "", name);
            for (int i = 0; i < RW_MAX(law->repeats, 1); i++)
                rw_buf_printf(&tests, "%s{\"gas\":%ju,\"time_ns\":%.0f}", i ? "," : "",
                              (uintmax_t)(21500 + law->gas * (uint64_t)count), OVERHEAD_NS + ns);
            rw_buf_add_text(&tests, "]}}");
        }
    }
    const char *dir = keep(rw_format("out/runs/%zu", dirs.count));
    scratch_write("out/suites/5ade/summary.json",
                  keep(rw_format("{\"tests\":[%s]}", summary.data)));
    scratch_write(keep(rw_format("%s/result.json", dir)),
                  keep(rw_format("{\"tests\":{%s}}", tests.data)));
    scratch_write(keep(rw_format("%s/config.json", dir)),
                  keep(rw_format("{\"suite_hash\":\"5ade\",\"status\":\"completed\","
                                 "\"instance\":{\"id\":\"%s\"}}",
                                 id)));
    rw_strv_add(&dirs, scratch_path(dir));
}
#define PLAY(id, ...) play_laws(id, (struct law[]){__VA_ARGS__, {0}})

static const struct rw_price *price_of(const char *workload)
{
    rw_repricing_free(&repricing);
    repricing.anchor_mgas_per_s = RW_USUAL_ANCHOR;
    assert_ok(rw_repricing_load(&repricing, rw_strv_view(&dirs), &err));
    for (size_t i = 0; i < repricing.count; i++)
        if (rw_streq(repricing.prices[i].name, workload))
            return &repricing.prices[i];
    cr_assert_fail("no workload %s", workload);
    return NULL;
}

#define MULMOD(time)                                                                               \
    {                                                                                              \
        "a/mulmod_%dM", "MULMOD", {"DUP1", "DUP2", "POP"}, 16, time                                \
    }
#define JUMPDEST(time)                                                                             \
    {                                                                                              \
        "a/jumpdest_%dM", "JUMPDEST", {0}, 1, time                                                 \
    }

Test(prices, take_off_the_loop_and_follow_the_slowest_client)
{
    struct law push = {"a/push0_%dM", "PUSH0", {"POP"}, 4, 40};
    PLAY("steady", MULMOD(101), JUMPDEST(2), push);
    PLAY("slow-loop", MULMOD(110), JUMPDEST(10), push);
    const struct rw_price *price = price_of("a/mulmod");
    cr_assert_eq(price->lowest_rate, 1);
    cr_assert_eq(price->slowest, 0);
    cr_assert_float_eq(price->costs[0]->ns, 95, 1e-6);
    cr_assert_float_eq(price->costs[1]->ns, 80, 1e-6);
    cr_assert_float_eq(price->cost->line.intercept, OVERHEAD_NS, 1);
    cr_assert_eq(price->cost->operation.gas, 8);
    cr_assert_eq(price->gas_at_anchor, 10);
    cr_assert_eq(price_of("a/jumpdest")->gas_at_anchor, 1);
}

Test(prices, keep_the_loop_where_no_workload_shows_its_time)
{
    PLAY("a", MULMOD(100), {"a/mul_%dM", "MUL", {"DUP1", "POP"}, 10, 9});
    const struct rw_price *price = price_of("a/mulmod");
    cr_assert_float_eq(price->cost->ns, 100, 1e-6);
    cr_assert_eq(price->gas_at_anchor, 10);
}

Test(prices, take_no_dear_operation_in_a_long_loop_for_a_plain_one)
{
    PLAY("a", {"padded_%dG",
               "SLOAD",
               {"JUMPDEST"},
               2199,
               5000,
               .loop_times = 99,
               .more = "\"rewind\":{\"target\":{\"operation\":\"SLOAD\"}},"});
    cr_assert_float_eq(price_of("padded")->cost->ns, 5000, 1e-6);
    cr_assert_null(repricing.clients[0].costs.cheapest);
}

Test(prices, are_withheld_after_a_poor_fit)
{
    PLAY("a", JUMPDEST(4), {"one_%dM", "MUL", {0}, 5, 50, .sizes = 1, .repeats = 9},
         {"flat_%dM", "MUL", {0}, 5, 0}, {"loop_%dM", "MUL", {"DUP1", "POP"}, 10, 7},
         {"few_%dM", "MUL", {0}, 5, 50, .sizes = 3},
         {"repeated_%dM", "MUL", {0}, 5, 50, .sizes = 3, .repeats = 3},
         {"wide_%dM", "MUL", {0}, 5, 500, .scatter = 0.3},
         {"wide_but_cheap_%dM", "MUL", {0}, 5, 2, .scatter = 0.3},
         {"curved_%dM", "MUL", {0}, 5, 5000, .power = 0.3, .sizes = 10});
    static const char *const cases[][2] = {{"one", "only one size"},
                                           {"flat", "time does not rise with the count"},
                                           {"loop", "no slower than its loop"},
                                           {"few", "too few samples"},
                                           {"wide", "the interval is too wide"},
                                           {"curved", "time grows faster than the count"}};
    for (size_t i = 0; i < RW_COUNT(cases); i++) {
        const struct rw_price *price = price_of(cases[i][0]);
        cr_expect(rw_streq(price->poor_fit, cases[i][1]), "%s: %s", cases[i][0], price->poor_fit);
        cr_expect_eq(price->gas_at_anchor, 0);
    }
    cr_expect_eq(price_of("repeated")->gas_at_anchor, 5);
    cr_expect_eq(price_of("wide_but_cheap")->gas_at_anchor, 1);
}

Test(prices, mind_a_faster_clients_poor_fit_only_if_it_could_be_the_slowest)
{
    PLAY("slow", {"far_%dM", "MUL", {0}, 5, 1000}, {"near_%dM", "MUL", {0}, 5, 1000});
    PLAY("noisy", {"far_%dM", "MUL", {0}, 5, 100, .scatter = 0.3},
         {"near_%dM", "MUL", {0}, 5, 900, .scatter = 0.3});
    cr_assert_eq(price_of("far")->gas_at_anchor, 100);
    cr_assert_str_eq(price_of("near")->poor_fit, "the interval is too wide on noisy");
}

Test(prices, pool_only_runs_that_are_alike)
{
    PLAY("a", MULMOD(100));
    PLAY("a", MULMOD(900));
    PLAY("a", MULMOD(110));
    PLAY("a", MULMOD(50));
    scratch_write("out/runs/3/config.json",
                  "{\"suite_hash\":\"5ade\",\"status\":\"completed\","
                  "\"instance\":{\"id\":\"a\",\"drop_memory_caches\":\"tests\"}}");
    const struct rw_price *price = price_of("a/mulmod");
    cr_assert_eq(repricing.client_count, 2);
    cr_assert_float_eq(price->cost->ns, 110, 1e-6);
    cr_assert_str_eq(repricing.clients[1].first->label, "a#4");
    assert_has(repricing.clients[1].first->differences.items[0], "page cache dropping");
}

static void expect_operation(const char *workload, const char *name, double gas, const char *dear)
{
    const struct rw_cost *cost = price_of(workload)->cost;
    cr_assert_not_null(cost, "%s", workload);
    cr_expect_str_eq(cost->operation.name, name, "%s: %s", workload, cost->operation.name);
    cr_expect_eq(cost->operation.gas, gas, "%s: %g", workload, cost->operation.gas);
    cr_expect_str_eq(keep(rw_list_join(rw_strv_view(&cost->operation.dear_opcodes), " ")), dear);
}

Test(operation, is_inferred_from_the_name_or_the_counts)
{
    PLAY("a", {"t.py::test_op[opcode_ADD-gas-value_%dM]", "ADD", {"MLOAD"}, 6, 9},
         {"test_call.py::test_create_x[gas-value_%dM]", "CREATE", {"CALL", "GAS"}, 40000, 9},
         {"state/cold_%dG", "SLOAD", {"DUP1", "POP", "GAS"}, 2107, 9},
         {"hash_%dM", "SHA3", {"PUSH1", "POP"}, 41, 9}, {"blend_%dM", "AND", {"OR"}, 6, 9});
    expect_operation("t.py::test_op[opcode_ADD]", "ADD", 3, "");
    expect_operation("test_call.py::test_create_x[]", "CREATE", 0, "CALL");
    expect_operation("state/cold", "SLOAD", 2100, "");
    expect_operation("hash", "KECCAK256", 36, "");
    cr_assert_null(price_of("blend")->cost);
}

Test(operation, is_what_the_suite_says_and_is_not_guessed_beside_that)
{
    PLAY("a",
         {"eest_%dG",
          "STATICCALL",
          {"GAS", "POP"},
          176,
          9,
          "\"eest\":{\"info\":{\"metadata\":{\"target_opcode\":\"SHA2-256\"}}},"},
         {"own_%dG",
          "SSTORE",
          {"SLOAD"},
          5000,
          9,
          "\"rewind\":{\"target\":{\"operation\":\" sstore\",\"gas\":2900.5}},"},
         MULMOD(9));
    expect_operation("eest", "SHA2-256", 172, "");
    cr_assert_float_eq(price_of("eest")->cost->operation.loop_opcodes, 2, 1e-9);
    expect_operation("own", "SSTORE", 2900.5, "SLOAD");
    cr_assert_null(price_of("a/mulmod")->cost);
}

Test(counts, that_one_run_traced_serve_all_runs_of_its_suite)
{
    PLAY("traces", {"w_%dM", "MUL", {0}, 5, 10, .sizes = 2});
    PLAY("cannot", {"w_%dM", "MUL", {0}, 5, 30, .sizes = 2});
    scratch_write("out/runs/0/test-opcodes.json",
                  "{\"w_1M\":[{\"DIV\":20000},{},{\"DIV\":30000}],\"w_2M\":[{\"DIV\":100000}]}");
    const struct rw_price *price = price_of("w");
    cr_assert_str_eq(price->cost->operation.name, "DIV");
    cr_assert_float_eq(price->costs[1]->ns, 60, 1e-6);
}

Test(counts, of_a_whole_step_do_not_serve_for_its_last_block)
{
    PLAY("a", {"w_%dM", "MUL", {0}, 5, 10, .sizes = 1}, {"x_%dM", "MUL", {0}, 5, 10, .sizes = 1});
    scratch_write("out/runs/0/config.json", "{\"suite_hash\":\"5ade\",\"rewind\":{\"settings\":"
                                            "{\"benchmark.tests.measured_blocks\":\"last\"}}}");
    scratch_write(
        "out/suites/5ade/summary.json",
        "{\"tests\":[{\"name\":\"w_1M\",\"tx_counts\":{\"test\":[1,1]},"
        "\"opcode_count\":{\"MUL\":9}},"
        "{\"name\":\"x_1M\",\"tx_counts\":{\"test\":[1,1]},\"opcode_count\":{\"MUL\":9},"
        "\"eest\":{\"info\":{\"metadata\":{\"opcode_counts\":[{\"MUL\":2},{\"MUL\":7}]}}}}]}");
    cr_assert_null(price_of("w")->cost);
    cr_assert_eq(price_of("x")->cost->operation.tests[0].operations, 7);
}
