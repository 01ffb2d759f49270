/* The input is a file of workloads. */
#include "suites/generate/workloads.h"
#include "suites/generate/evm.h"
#include "suites/generate/plan.h"
#include "tests/fuzz/target.h"

/* Code that ended within an operand would swallow the contract's opcode that follows it. */
static void check_code(struct rw_span code)
{
    int stop = rw_evm_opcode("STOP");
    RW_AUTO_BUF struct rw_buf followed = {0};
    rw_buf_add(&followed, code.data, code.length);
    rw_buf_add_char(&followed, (char)stop);
    struct rw_evm_counts before = {0}, after = {0};
    rw_evm_count(code, &before);
    rw_evm_count(rw_span_of_buf(&followed), &after);
    expect(after.of[stop] == before.of[stop] + 1);
}

static void check_workload(const struct rw_workload_spec *workload)
{
    const char *slash = strchr(workload->name, '/');
    expect(slash && slash > workload->name && slash == strrchr(workload->name, '/'));
    expect(*workload->name != '.' && slash[1] && slash[1] != '.');
    bool transfers =
        workload->kind == RW_WORKLOAD_TRANSFER_SAME || workload->kind == RW_WORKLOAD_TRANSFER_NEW;
    expect(transfers == !workload->body.length);
    check_code(workload->setup);
    check_code(workload->body);
    check_code(workload->fill);
}

void fuzz_workloads(struct rw_span input)
{
    put_file("mine.yaml", input.data ? input : rw_span_of(""));
    __attribute__((cleanup(rw_workload_list_free))) struct rw_workload_list list = {0};
    struct rw_error err = {0};
    if (rw_workload_list_load(RW_ARGV("mine.yaml"), "suite", rw_forks, &list, &err) < 0) {
        expect(strstr(err.message, "mine.yaml"));
        return;
    }
    RW_AUTO_FREE struct rw_planned_test *tests = NULL;
    expect(rw_plan_tests(&list, rw_forks, list.count, RW_GENERATE_MAX_GAS, &tests, &err) == 0);
    for (size_t i = 0; i < list.count; i++) {
        check_workload(&list.items[i]);
        expect(rw_ends_with(tests[i].name, ".txt"));
        for (size_t earlier = 0; earlier < i; earlier++)
            expect(!rw_streq(list.items[earlier].name, list.items[i].name));
    }
}
