#include "tests/unit/strategies/live-rewind/victim.h"

#include <fenv.h>
#include <linux/capability.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>

#include "core/base/child.h"
#include "core/base/strv.h"

TestSuite(live_process, .timeout = 120);

static pthread_t worker;
static pid_t worker_tid;
static sem_t wake, done;
static __thread int thread_local_mark;

static void *work(void *unused)
{
    static char stack[65536];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    prctl(PR_SET_NAME, "worker");
    setpriority(PRIO_PROCESS, 0, 19);
    fesetround(FE_UPWARD);
    worker_tid = gettid();
    thread_local_mark = 7;
    sem_post(&done);
    while (sem_wait(&wake) < 0)
        continue;

    char name[16];
    stack_t now;
    prctl(PR_GET_NAME, name);
    sigaltstack(NULL, &now);
    bool same = gettid() == worker_tid && thread_local_mark == 7 && now.ss_sp == stack &&
                strcmp(name, "worker") == 0 && fegetround() == FE_UPWARD &&
                getpriority(PRIO_PROCESS, 0) == 19;
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    return same ? stack : unused;
}

static bool start_worker(void)
{
    sem_init(&wake, 0, 0);
    sem_init(&done, 0, 0);
    return pthread_create(&worker, NULL, work, NULL) == 0 && sem_wait(&done) == 0;
}

static bool worker_ends_well(void)
{
    void *result = NULL;
    if (!worker_tid)
        return false;
    bool well = sem_post(&wake) == 0 && pthread_join(worker, &result) == 0 && result;
    worker_tid = 0;
    return well;
}

Test(live_process, a_thread_that_exited_is_back_with_its_id_and_state)
{
    need_root();
    expect_rewound(start_worker, worker_ends_well, worker_ends_well);
}

static bool drop_capabilities(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[2] = {0};
    return syscall(SYS_capset, &header, none) == 0;
}

static bool start_worker_without_privileges(void)
{
    return drop_capabilities() && start_worker();
}

Test(live_process, a_thread_that_cannot_come_back_is_named)
{
    expect_full_reset(start_worker_without_privileges, worker_ends_well, "(worker) has exited");
}

static bool is_single_threaded(void)
{
    struct stat task;
    return stat("/proc/self/task", &task) == 0 && task.st_nlink == 3;
}

static cpu_set_t captured_cpus;

static bool note_cpus(void)
{
    return sched_getaffinity(0, sizeof captured_cpus, &captured_cpus) == 0;
}

static bool take_one_cpu(void)
{
    cpu_set_t one = {0};
    CPU_SET((size_t)sched_getcpu(), &one);
    return sched_setaffinity(0, sizeof one, &one) == 0;
}

static bool has_captured_cpus(void)
{
    cpu_set_t cpus;
    return sched_getaffinity(0, sizeof cpus, &cpus) == 0 && CPU_EQUAL(&cpus, &captured_cpus);
}

Test(live_process, the_set_of_cpus_comes_back)
{
    if (!note_cpus() || CPU_COUNT(&captured_cpus) < 2)
        cr_skip_test("needs two CPUs");
    expect_rewound(note_cpus, take_one_cpu, has_captured_cpus);
}

Test(live_process, a_new_thread_goes)
{
    expect_rewound(nothing, start_worker, is_single_threaded);
}

static void *come_and_go(void *unused)
{
    pthread_t next;
    pthread_detach(pthread_self());
    pthread_create(&next, NULL, come_and_go, NULL);
    return unused;
}

static bool start_relay(void)
{
    return pthread_create(&worker, NULL, come_and_go, NULL) == 0;
}

Test(live_process, threads_that_come_and_go_during_the_freeze_all_go)
{
    victim_start("clock=jump verify=off", nothing);
    host_capture();
    for (int round = 0; round < 30; round++) {
        cr_assert(victim_does(start_relay));
        host_rewind();
        cr_assert(victim_does(is_single_threaded));
    }
    victim_stop();
}

static void on_signal(int signal)
{
    (void)signal;
}

static bool set_signals(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    sigaddset(&set, SIGUSR2);
    return signal(SIGHUP, on_signal) != SIG_ERR && sigprocmask(SIG_SETMASK, &set, NULL) == 0 &&
           kill(getpid(), SIGUSR1) == 0;
}

static bool change_signals(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    return sigwaitinfo(&set, NULL) == SIGUSR1 && raise(SIGUSR2) == 0 &&
           signal(SIGHUP, SIG_IGN) != SIG_ERR && sigprocmask(SIG_UNBLOCK, &set, NULL) == 0;
}

static bool signals_as_set(void)
{
    sigset_t pending;
    sigset_t blocked;
    sigpending(&pending);
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    return sigismember(&pending, SIGUSR1) && !sigismember(&pending, SIGUSR2) &&
           sigismember(&blocked, SIGUSR1) && !sigismember(&blocked, SIGHUP) &&
           signal(SIGHUP, SIG_DFL) == on_signal;
}

Test(live_process, handlers_masks_and_pending_signals_come_back)
{
    expect_rewound(set_signals, change_signals, signals_as_set);
}

static timer_t timer;

static bool create_timer(void)
{
    return timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_notify = SIGEV_NONE}, &timer) ==
           0;
}

static bool arm_timers(time_t seconds)
{
    return timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_sec = seconds}, NULL) == 0 &&
           setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_sec = seconds}, NULL) == 0;
}

static bool set_attributes(void)
{
    umask(027);
    return create_timer() && arm_timers(5000) &&
           setrlimit(RLIMIT_MSGQUEUE, &(struct rlimit){100, 200}) == 0;
}

static bool change_attributes(void)
{
    umask(0);
    return arm_timers(1000) && setrlimit(RLIMIT_MSGQUEUE, &(struct rlimit){50, 200}) == 0 &&
           chdir("/") == 0;
}

static bool attributes_as_set(void)
{
    struct itimerspec posix;
    struct itimerval interval;
    struct rlimit limit;
    char directory[4096];
    timer_gettime(timer, &posix);
    getitimer(ITIMER_VIRTUAL, &interval);
    getrlimit(RLIMIT_MSGQUEUE, &limit);
    return umask(0) == 027 && posix.it_value.tv_sec > 4000 && interval.it_value.tv_sec > 4000 &&
           limit.rlim_cur == 100 && strstr(getcwd(directory, sizeof directory), "/data");
}

Test(live_process, timers_limits_umask_and_directory_come_back)
{
    expect_rewound(set_attributes, change_attributes, attributes_as_set);
}

Test(live_process, a_new_posix_timer_is_named)
{
    expect_full_reset(nothing, create_timer, "POSIX timer");
}

static bool start_child(void)
{
    pid_t parent = getpid();
    if (fork() == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (getppid() == parent) /* it may have been killed already */
            pause();
        _exit(0);
    }
    return true;
}

Test(live_process, a_new_child_is_named)
{
    expect_full_reset(nothing, start_child, "child process");
}

static bool start_worker_and_child(void)
{
    return start_child() && start_worker();
}

Test(live_process, a_client_with_a_child_is_refused)
{
    expect_refused(start_worker_and_child, "child process");
}

static bool give_up_privileges(void)
{
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0;
}

Test(live_process, a_change_with_no_way_back_is_named)
{
    if (prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0))
        cr_skip_test("no_new_privs is set already");
    expect_full_reset(nothing, give_up_privileges, "NoNewPrivs");
}

static int64_t clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static bool write_clock(void)
{
    char text[32];
    (void)snprintf(text, sizeof text, "%lld", (long long)clock_ns(CLOCK_MONOTONIC));
    return put_file("clock", text);
}

/* How far, at least, the victim's clock is behind ours. */
static int64_t victim_lag_ns(void)
{
    int64_t ours = clock_ns(CLOCK_MONOTONIC);
    cr_assert(victim_does(write_clock));
    return ours - strtoll(scratch_read("clock"), NULL, 10);
}

static void expect_clock_goes_back(useconds_t after, victim_step *also)
{
    int64_t before_capture = clock_ns(CLOCK_MONOTONIC);
    host_capture();
    int64_t captured = clock_ns(CLOCK_MONOTONIC);
    for (int round = 0; round < 3; round++) {
        usleep(after);
        int64_t passed = clock_ns(CLOCK_MONOTONIC) - captured;
        host_rewind();
        int64_t asked = clock_ns(CLOCK_MONOTONIC);
        int64_t lag = victim_lag_ns();
        int64_t answered = clock_ns(CLOCK_MONOTONIC);
        cr_assert(lag + (answered - asked) >= passed, "the clock jumped");
        cr_assert(lag <= answered - before_capture, "the clock is earlier than the capture");
        cr_assert(victim_does(also));
    }
    victim_stop();
}

Test(live_process, the_clock_goes_back_with_a_time_namespace)
{
    need_root();
    victim_start("clock=namespace", start_worker);
    expect_clock_goes_back(510000, worker_ends_well);
}

Test(live_process, short_tests_do_not_add_up_to_a_jump_of_over_half_a_second)
{
    need_root();
    victim_start("clock=namespace verify=off", start_worker);
    host_capture();
    int64_t captured = clock_ns(CLOCK_MONOTONIC);
    for (int round = 0; round < 8; round++) {
        usleep(100000);
        int64_t passed = clock_ns(CLOCK_MONOTONIC) - captured;
        host_rewind();
        int64_t asked = clock_ns(CLOCK_MONOTONIC);
        int64_t lag = victim_lag_ns();
        cr_assert(lag + (clock_ns(CLOCK_MONOTONIC) - asked) + 500000000 >= passed);
    }
    victim_stop();
}

static bool become_go_program(void)
{
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && drop_capabilities() &&
           execl("../clock", "clock", NULL) == 0;
}

Test(live_process, the_clock_of_a_go_program_goes_back_without_privileges)
{
    struct rw_error err;
    if (rw_exec(RW_ARGV("go", "version"), NULL, &err) < 0)
        cr_skip_test("Go is not installed");
    const char *source = RW_SOURCE_DIR "/tests/unit/strategies/live-rewind/clock.go";
    setenv("GOCACHE", scratch_path("go-cache"), 0);
    assert_ok(rw_exec(RW_ARGV("go", "build", "-o", scratch_path("clock"), source), NULL, &err));
    victim_start("", become_go_program);
    expect_clock_goes_back(200000, nothing);
}

Test(live_process, a_clock_that_jumps_is_counted)
{
    victim_start("clock=jump", nothing);
    host_capture();
    usleep(50000);
    host_rewind();
    cr_assert(host_counter("clock_jump_ns") >= 50000000);
    cr_assert(victim_lag_ns() <= 0);
    victim_stop();
}

static void die_in_the_middle(const char *phase)
{
    if (strcmp(phase, "memory") == 0)
        (void)raise(SIGKILL);
}

Test(live_process, a_half_restored_client_dies_with_the_harness)
{
    victim_start("", start_worker);
    pid_t harness = fork();
    if (harness == 0) {
        struct rw_error err;
        host_try_capture(&err);
        host_on_phase = die_in_the_middle;
        _exit(host_try_rewind(&err));
    }
    int status = 0;
    cr_assert(waitpid(harness, &status, 0) == harness && WIFSIGNALED(status));
    cr_assert(victim_end_signal() == SIGKILL);
    victim_stop();
}

static void *rest(void *unused)
{
    pause();
    return unused;
}

static bool start_many_threads(void)
{
    for (int i = 0; i < 16; i++)
        if (pthread_create(&worker, NULL, rest, NULL) != 0)
            return false;
    return true;
}

static bool write_outside(void)
{
    return put_file("../stray", "state");
}

static void kill_the_victim(const char *phase)
{
    if (strcmp(phase, "mappings") == 0)
        kill(victim_pid(), SIGKILL);
}

Test(live_process, a_client_killed_during_a_rewind_is_an_error_and_left_to_the_core)
{
    struct rw_error err;
    victim_start("clock=jump", start_worker);
    host_capture();
    host_on_phase = kill_the_victim;
    cr_assert(host_try_rewind(&err) != 0);
    cr_assert(victim_end_signal() == SIGKILL);
    victim_stop();
}

/* Which thread is the last to end, and waits for the others, is a matter of chance. */
Test(live_process, the_first_process_of_a_pid_namespace_can_die_while_it_is_frozen)
{
    need_root();
    int ours = open("/proc/self/ns/pid", O_RDONLY | O_CLOEXEC);
    for (int round = 0; round < 8; round++) {
        struct rw_error err;
        cr_assert(unshare(CLONE_NEWPID) == 0);
        victim_start("clock=jump", start_many_threads);
        cr_assert(setns(ours, CLONE_NEWPID) == 0);
        host_capture();
        host_on_phase = round % 2 ? kill_the_victim : NULL;
        cr_assert(round % 2 || victim_does(write_outside));
        cr_assert(host_try_rewind(&err) != 0);
        host_on_phase = NULL;
        cr_assert(victim_end_signal() == SIGKILL);
        victim_stop();
    }
}
