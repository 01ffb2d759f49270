#include "core/base/clock.h"
#include "core/run/ab/changed_tests.h"

#include <criterion/criterion.h>

Test(changed_tests, a_chain_is_profiled_as_often_as_its_whole_pass_allows)
{
    struct rw_run_comparison comparison = {.suite.tests = 100};
    cr_expect_eq(rw_profile_repeats(&comparison, 10 * RW_MS, 40), 40);
    comparison.is_chain = true;
    comparison.chain.a.ns[RW_LATENCY_MEAN] = 1e7;
    cr_expect_eq(rw_profile_repeats(&comparison, 10 * RW_MS, 40), 5);
    comparison.suite.tests = 10000;
    cr_expect_eq(rw_profile_repeats(&comparison, 10 * RW_MS, 40), 3);
}
