/* Reading workload files. tests/e2e/generate_workloads.bats runs them. */
#include "core/base/strv.h"
#include "suites/generate/workloads.h"
#include "tests/unit/support/scratch.h"

#include <criterion/criterion.h>
#include <string.h>

static struct rw_error err;
static struct rw_workload_list loaded;

static void unload(void)
{
    rw_workload_list_free(&loaded);
}

TestSuite(workloads, .fini = unload);

static int load(const char *fork_name, const char *text)
{
    const struct rw_fork *fork = NULL;
    assert_ok(rw_fork_find(fork_name, &fork, &err));
    unload();
    return rw_workload_list_load(RW_ARGV(scratch_write("w.yaml", text)), "suite", fork, &loaded,
                                 &err);
}

Test(workloads, code_may_be_a_text_a_list_or_hex)
{
    assert_ok(load(NULL, "workloads:\n"
                         "  - {name: a/text, body: PUSH1 1 POP, target: pop}\n"
                         "  - {name: a/list, body: [PUSH1 1, POP], target: sha256}\n"
                         "  - {name: hex, body: 0x600150, existing: slots}\n"
                         "  - name: a/block\n"
                         "    body: |\n"
                         "      1 # one, and then\n"
                         "      POP\n"
                         "  - name: a/commented_list\n"
                         "    body:\n"
                         "      - 1 // one, and then\n"
                         "      - POP\n"));
    cr_assert_eq(loaded.count, 5);
    for (size_t i = 0; i < loaded.count; i++)
        cr_assert(rw_span_is(loaded.items[i].body, "\x60\x01\x50"), "%s", loaded.items[i].name);
    cr_assert_eq(loaded.items[0].target.opcode, 0x50);
    cr_assert_eq(loaded.items[0].kind, RW_WORKLOAD_COMPUTE);
    cr_assert_str_eq(loaded.items[1].target.name, "SHA2-256");
    cr_assert_eq(loaded.items[1].target.precompile, 2);
    cr_assert_str_eq(loaded.items[2].name, "own/hex");
    cr_assert_eq(loaded.items[2].kind, RW_WORKLOAD_STATEFUL);
}

Test(workloads, a_price_holds_from_its_fork_to_the_next_one_named)
{
    const char *text = "workloads: [{name: a, body: 0 POP, target: POP, gas: 1,"
                       " gas_from: {amsterdam: 3, osaka: 2}}]";
    const uint64_t prices[] = {1, 2, 2, 2, 3, 3};
    for (size_t i = 0; i < RW_COUNT(prices); i++) {
        assert_ok(load(rw_fork_names[i], text));
        cr_assert_eq(loaded.items[0].target.gas, prices[i], "%s", rw_fork_names[i]);
    }
}

Test(workloads, own_and_built_in_ones_go_together)
{
    const char *own = scratch_write("w.yaml", "workloads: [{name: a, body: 0 POP}]");
    assert_ok(rw_workload_list_load(RW_ARGV(own, "built-in"), "suite", rw_forks, &loaded, &err));
    cr_assert_eq(loaded.count, 56);
    cr_assert(!loaded.items[0].is_built_in && loaded.items[1].is_built_in);
}

Test(workloads, a_fault_is_named_with_its_place)
{
    static const char *const cases[][2] = {
        {"", "'workloads' is required"},
        {"workloads: []", "is empty"},
        {"workloads: [ADD]", "expected a"},
        {"name: a\nbody: 0 POP", "a list under the key 'workloads'"},
        {"workloads:\n- name: a\n  setpu: 0 POP", "w.yaml:3: unknown key 'setpu' (did you mean"},
        {"workloads:\n- name: a", "w.yaml:2: the workload own/a: it has no 'body'"},
        {"workloads: [{name: a, body: 0 PIP}]", "own/a: body: unknown opcode 'PIP'"},
        {"workloads: [{name: a, body: 0 POP, target: PIP}]", "neither an opcode nor a precompile"},
        {"workloads: [{name: a, body: 0 POP, gas: 2}]", "no 'target'"},
        {"workloads: [{name: a, body: 0 POP, target: POP, gas_from: {x: 2}}]", "the fork 'x'"},
        {"workloads: [{name: a, body: 0 POP, existing: slots, fill: 0 POP}]", "excludes 'fill'"},
        {"workloads: [{name: a, body: 0 POP, transfers: same_account}]", "no other key"},
        {"workloads: [{name: a, body: 0 POP}, {name: own/a, body: 0 POP}]", "already taken"},
        {"workloads: [{name: ../a, body: 0 POP}]", "is no name"},
        {"workloads: [{name: a/b/c, body: 0 POP}]", "is no name"},
        {"workloads: [{name: /a, body: 0 POP}]", "is no name"},
        {"workloads: [{name: a b, body: 0 POP}]", "is no name"},
    };
    for (size_t i = 0; i < RW_COUNT(cases); i++)
        assert_fails_with(load(NULL, cases[i][0]), cases[i][1]);
}
