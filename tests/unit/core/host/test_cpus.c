/* CPU sets and frequencies, on a made-up sysfs: CPUs n and n + 3 share a core, and 6 has its own.
 */
#include "core/base/file.h"
#include "core/host/cpufreq.h"
#include "core/host/cpus.h"
#include "core/host/sysfs.h"
#include "core/host/system.h"
#include "tests/unit/support/scratch.h"

#include <criterion/criterion.h>
#include <string.h>
#include <unistd.h>

static struct rw_error err;

static void write_cpu_file(int cpu, const char *file, const char *content)
{
    RW_AUTO_FREE char *path = rw_format("cpu/cpu%d/%s", cpu, file);
    scratch_write(path, content);
}

static const char *make_machine(void)
{
    static const char *const siblings[] = {"0,3\n", "1,4\n", "2,5\n"};
    scratch_write("cpu/online", "0-5,6\n");
    for (int cpu = 0; cpu <= 6; cpu++) {
        write_cpu_file(cpu, "topology/thread_siblings_list", cpu < 6 ? siblings[cpu % 3] : "6\n");
        write_cpu_file(cpu, "cpufreq/cpuinfo_min_freq", "400000\n");
        write_cpu_file(cpu, "cpufreq/cpuinfo_max_freq", cpu < 6 ? "4000000\n" : "3000000\n");
        write_cpu_file(cpu, "cpufreq/scaling_min_freq", "800000\n");
        write_cpu_file(cpu, "cpufreq/scaling_max_freq", "2000000\n");
        write_cpu_file(cpu, "cpufreq/scaling_governor", "powersave\n");
        write_cpu_file(cpu, "cpufreq/scaling_available_governors", "performance powersave \n");
    }
    return scratch_path("cpu");
}

/* The chosen CPUs as bits; 0 for a refusal. */
static unsigned choose(struct rw_cpuset_request request)
{
    RW_AUTO_CPUSET struct rw_cpuset cpuset = {0};
    if (rw_cpuset_choose(scratch_path("cpu"), &request, &cpuset, &err) < 0)
        return 0;
    unsigned bits = 0;
    for (size_t i = 0; i < cpuset.ids.count; i++)
        bits |= 1U << cpuset.ids.items[i];
    return bits;
}

#define CPUS(...) ((struct rw_numbers){(uint64_t[]){__VA_ARGS__}, RW_COUNT(((int[]){__VA_ARGS__}))})

Test(cpuset, a_draw_respects_the_topology_and_reaches_every_cpu)
{
    make_machine();
    unsigned seen = 0;
    for (int round = 0; round < 100; round++) {
        unsigned any = choose((struct rw_cpuset_request){.count = 3});
        unsigned full = choose((struct rw_cpuset_request){.count = 4, .topology = "full_cores"});
        unsigned apart =
            choose((struct rw_cpuset_request){.count = 4, .topology = "one_thread_per_core"});
        cr_assert_eq(__builtin_popcount(any), 3);
        cr_assert(__builtin_popcount(full) == 4 && (full & 7) == full >> 3);
        cr_assert(__builtin_popcount(apart) == 4 && (apart & (apart >> 3) & 7) == 0);
        seen |= any;
    }
    cr_assert_eq(seen, 0x7f);
}

Test(cpuset, refuses_what_the_machine_lacks)
{
    make_machine();
    cr_assert_not(
        choose((struct rw_cpuset_request){.count = 5, .topology = "one_thread_per_core"}));
    cr_assert(strstr(err.message, "7 online CPUs on 4 cores"));
    cr_assert_not(choose((struct rw_cpuset_request){.list = CPUS(1, 7)}));
    cr_assert(strstr(err.message, "CPU 7 is not among"));
    cr_assert_not(choose((struct rw_cpuset_request){CPUS(0, 3, 1), .topology = "full_cores"}));
    cr_assert(strstr(err.message, "CPUs 1 and 4 share a core"));
    cr_assert_not(
        choose((struct rw_cpuset_request){CPUS(0, 3), .topology = "one_thread_per_core"}));
}

Test(cpuset, a_list_keeps_its_order)
{
    RW_AUTO_CPUSET struct rw_cpuset cpuset = {0};
    struct rw_cpuset_request request = {CPUS(5, 2, 6), .topology = "full_cores"};
    assert_ok(rw_cpuset_choose(make_machine(), &request, &cpuset, &err));
    cr_assert_str_eq(cpuset.text, "5,2,6");
}

static void assert_file(const char *relative, const char *expected)
{
    RW_AUTO_FREE char *text = rw_sysfs_text("%s/cpu/%s", scratch_dir(), relative);
    cr_assert_str_eq(text, expected, "%s holds %s", relative, text);
}

static struct rw_undo *apply(struct rw_numbers cpus, struct rw_cpufreq asked,
                             struct rw_cpufreq *held)
{
    struct rw_undo *undo;
    const char *sysfs = scratch_path("cpu");
    assert_ok(rw_undo_open("test", &undo, &err));
    assert_ok(rw_cpufreq_apply(undo, sysfs, cpus, &asked, held, &err));
    return undo;
}

Test(cpufreq, pins_only_the_set_and_puts_all_back)
{
    make_machine();
    scratch_write("cpu/intel_pstate/no_turbo", "0\n");
    struct rw_cpufreq held;
    struct rw_undo *undo =
        apply(CPUS(1, 4), (struct rw_cpufreq){3600000, "performance", RW_SWITCH_OFF}, &held);
    cr_assert(held.khz == 3600000 && held.turbo == RW_SWITCH_OFF);
    assert_file("cpu4/cpufreq/scaling_min_freq", "3600000");
    assert_file("cpu4/cpufreq/scaling_max_freq", "3600000");
    assert_file("cpu1/cpufreq/scaling_governor", "performance");
    assert_file("cpu0/cpufreq/scaling_governor", "powersave");
    assert_file("intel_pstate/no_turbo", "1");

    assert_ok(rw_undo_close(undo, &err));
    assert_file("cpu4/cpufreq/scaling_min_freq", "800000");
    assert_file("cpu4/cpufreq/scaling_max_freq", "2000000");
    assert_file("cpu1/cpufreq/scaling_governor", "powersave");
    assert_file("intel_pstate/no_turbo", "0");
}

Test(cpufreq, max_is_each_cpus_own_and_cleanup_restores_it_after_a_crash)
{
    make_machine();
    scratch_write("cpu/cpufreq/boost", "0\n");
    struct rw_cpufreq held;
    rw_undo_abandon(apply((struct rw_numbers){0},
                          (struct rw_cpufreq){RW_FREQUENCY_MAX, NULL, RW_SWITCH_ON}, &held));
    cr_assert_eq(held.khz, RW_FREQUENCY_MAX);
    assert_file("cpu0/cpufreq/scaling_min_freq", "4000000");
    assert_file("cpu6/cpufreq/scaling_min_freq", "3000000");
    assert_file("cpufreq/boost", "1");

    size_t undone;
    assert_ok(rw_undo_clean_dead(&undone, &err));
    assert_file("cpu6/cpufreq/scaling_min_freq", "800000");
    assert_file("cpufreq/boost", "0");
}

Test(cpufreq, reports_what_holds_and_not_what_was_asked)
{
    make_machine();
    /* CPU 6 shares its minimum with CPU 0, which therefore ends with a range. */
    const char *minimum = scratch_path("cpu/cpu6/cpufreq/scaling_min_freq");
    cr_assert(unlink(minimum) == 0 && symlink("../../cpu0/cpufreq/scaling_min_freq", minimum) == 0);
    struct rw_cpufreq held;
    struct rw_undo *undo =
        apply(CPUS(0, 6), (struct rw_cpufreq){RW_FREQUENCY_MAX, NULL, RW_SWITCH_OFF}, &held);
    cr_assert_eq(held.khz, 0);
    cr_assert_eq(held.turbo, RW_SWITCH_UNSET);
    assert_ok(rw_undo_close(undo, &err));
    assert_file("cpu0/cpufreq/scaling_min_freq", "800000");
}

Test(cpufreq, checks_every_cpu_beforehand)
{
    const char *sysfs = make_machine();
    struct rw_cpufreq asked = {.khz = 3500000};
    assert_ok(rw_cpufreq_check(sysfs, CPUS(0, 5), &asked, &err));
    assert_fails_with(rw_cpufreq_check(sysfs, CPUS(0, 6), &asked, &err), "400000 to 3000000 kHz");
    asked.governor = "ondemand";
    assert_fails_with(rw_cpufreq_check(sysfs, CPUS(0), &asked, &err), "performance powersave");
    assert_ok(rw_remove_tree(scratch_path("cpu/cpu0/cpufreq"), &err));
    assert_fails_with(rw_cpufreq_check(sysfs, CPUS(0), &asked, &err), "no frequency control");
}

Test(system_facts, list_each_thread_with_its_core_and_socket)
{
    const char *sysfs = make_machine();
    write_cpu_file(4, "topology/physical_package_id", "1\n");
    RW_AUTO_JSON cJSON *facts = rw_system_facts(sysfs);
    const cJSON *threads = rw_json_get(facts, "cpu_topology");
    RW_AUTO_FREE char *text = cJSON_PrintUnformatted(cJSON_GetArrayItem(threads, 4));
    cr_assert_eq(cJSON_GetArraySize(threads), 7);
    cr_assert_str_eq(text, "{\"id\":4,\"core\":1,\"socket\":1}");
}

Test(system_facts, count_physical_cores_and_describe_this_machine)
{
    RW_AUTO_JSON cJSON *facts = rw_system_facts(make_machine());
    cr_assert_eq(rw_json_int(facts, "cpu_cores"), 4);
    cr_assert_eq(rw_json_int(facts, "cpu_threads"), 7);
    cr_assert_eq(rw_json_int(facts, "cpu_mhz"), 4000);
    char hostname[256];
    cr_assert(gethostname(hostname, sizeof hostname) == 0);
    cr_assert_str_eq(rw_json_text(facts, "hostname"), hostname);
    cr_assert_null(strchr(rw_json_text(facts, "platform_version"), '"'));
    cr_assert_gt(rw_json_get(facts, "memory_total_gb")->valuedouble, 0.1);
}
