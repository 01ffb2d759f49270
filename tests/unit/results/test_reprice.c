#include "tests/unit/results/fixture.h"

#include "results/compare/reprice.h"

#define MGAS UINT64_C(1000000)

Test(workload, is_a_name_without_its_gas_size)
{
    static const char *const cases[][2] = {
        {"sstore/cold_10M.txt", "sstore/cold"},
        {"keccak/1024_bytes_7500k.txt", "keccak/1024_bytes"},
        {"Push0/Push0_30M.txt", "Push0/Push0"},
        {"Blake2/Blake10MRounds_60M.txt", "Blake2/Blake10MRounds"},
        {"000012/a.py__test_b[fork_X-0.25x size]-gas-value_10M.txt",
         "a.py__test_b[fork_X-0.25x size]"},
        {"a.py::test_b[fork_X-benchmark-gas-value_100M]", "a.py::test_b[fork_X]"},
        {"a.py::test_b[fork_X-benchmark-gas-value_100M-op_ADD]", "a.py::test_b[fork_X-op_ADD]"},
        {"s/000061/b[token_30GB_ERC20-benchmark_120M]_120M.txt", "s/b[token_30GB_ERC20]"},
        {"b[fork_X-opcount_1600K-benchmark_test].txt", "b[fork_X-benchmark_test]"},
        {"b[mem_size_1M].txt", "b[mem_size_1M]"},
        {"Keccak_1K.txt", "Keccak_1K"},
        {"30M.txt", "30M"},
        {"", ""},
    };
    for (size_t i = 0; i < RW_COUNT(cases); i++)
        cr_expect_str_eq(keep(rw_workload_name(cases[i][0], 10 * MGAS)), cases[i][1], "%s gives %s",
                         cases[i][0], keep(rw_workload_name(cases[i][0], 10 * MGAS)));
}

Test(reprice, fits_through_the_overhead_and_past_a_stalled_test)
{
    static const char *const names[] = {"a_10M", "a_20M",     "a_30M",    "a_40M",    "a_50M",
                                        "a_60M", "alone_10M", "flat_10M", "flat_20M", NULL};
    start_run(names);
    for (int64_t i = 0; i < 6; i++) /* 40 ms for any block, and 500 MGas/s */
        play_test(names[i], (uint64_t)(i + 1) * 10 * MGAS, (i == 5 ? 900 : 60 + 20 * i) * MS);
    play_test("alone_10M", 10 * MGAS, 25 * MS);
    play_test("flat_10M", 10 * MGAS, 21 * MS);
    play_test("flat_20M", 20 * MGAS, 20 * MS);

    RW_AUTO_REPRICING struct rw_repricing repricing = {.anchor_mgas_per_s = RW_USUAL_ANCHOR};
    assert_ok(rw_repricing_load(&repricing, RW_ARGV(run_path("")), &err));
    cr_assert_eq(repricing.count, 3);
    struct rw_measured_workload found[3];
    for (size_t i = 0; i < RW_COUNT(found); i++)
        found[i] = *repricing.prices[i].costs[0]->workload;
    cr_expect_str_eq(found[0].name, "alone");
    cr_expect(!found[0].marginal.found && found[0].mgas_per_s == 400);
    cr_expect_float_eq(found[1].marginal.mgas_per_s, 500, 1e-6);
    cr_expect_float_eq(found[1].marginal.overhead_ns, 40.0 * MS, 1);
    cr_expect(found[1].marginal.interval.low < 500 && found[1].marginal.interval.high >= 500);
    cr_expect(!found[2].marginal.found && found[2].mgas_per_s == 1000);
}
