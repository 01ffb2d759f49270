#include "core/run/live/reporter.h"

#include "core/base/cancel.h"
#include "core/base/child.h"
#include "core/base/file.h"
#include "core/base/log.h"
#include "results/model/layout.h"

#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define LAST_REPORT_GRACE_NS RW_SECOND
/* The runner sends this signal once the run's files are complete. */
#define FINISH_SIGNAL SIGUSR1

struct reporter {
    struct rw_child child;
    char *run_dir;
    int64_t finished_ns;
};

static struct reporter *reporters;
static size_t reporter_count;

/* ---- the reporter's own process ---- */

static int64_t draw_pause(const struct rw_plan_live_reporting *live)
{
    double share = 1 + live->jitter * (2 * drand48() - 1);
    return (int64_t)RW_MIN((double)live->interval_ns * share, (double)(RW_NEVER / 2));
}

/* A server that stays away is warned of once. */
static void report_until_cancelled(struct rw_http *http, const struct rw_plan_live_reporting *live,
                                   const char *run_dir)
{
    bool is_failing = false;
    do {
        struct rw_error err;
        bool has_failed = rw_live_report_send(http, &live->server, run_dir, &err) < 0;
        if (has_failed && !is_failing && rw_cancel_check(NULL) == 0)
            rw_warn("a live report was not delivered: %s", err.message);
        is_failing = has_failed;
    } while (rw_sleep(draw_pause(live), NULL) == 0);
}

static void report(const struct rw_plan_live_reporting *live, const char *run_dir,
                   const sigset_t *finish)
{
    RW_AUTO_FREE char *log = rw_path_join(run_dir, RW_HARNESS_LOG_FILE);
    struct rw_http *http = rw_http_new();
    struct rw_error err;
    srand48(rw_now_ns());
    rw_log_to_file(log, NULL);
    report_until_cancelled(http, live, run_dir);
    /* The log may be on its way to a bucket from here on. */
    rw_log_to_file(NULL, NULL);
    TEMP_FAILURE_RETRY(sigwaitinfo(finish, NULL));
    rw_cancel_hold();
    if (rw_live_report_send(http, &live->server, run_dir, &err) < 0)
        rw_warn("the last live report was not delivered: %s", err.message);
    rw_http_free(http);
}

/* In a process group of its own, a reporter is not woken when a shell continues the run. It keeps
 * none of the runner's descriptors, which hold locks. */
static bool detach(pid_t runner)
{
    setpgid(0, 0);
    signal(SIGTTOU, SIG_IGN);
    rw_log_to_file(NULL, NULL);
    for (int fd = STDERR_FILENO + 1; close_range((unsigned)fd, ~0U, 0) < 0 && fd < FD_SETSIZE; fd++)
        close(fd);
    rw_cancel_catch_signals();
    rw_cancel_at(RW_NEVER);
    return prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == runner;
}

/* ---- the runner's side ---- */

void rw_reporter_start(const struct rw_plan_live_reporting *live, const char *run_dir)
{
    if (!live->enabled)
        return;
    sigset_t finish, before;
    sigemptyset(&finish);
    sigaddset(&finish, FINISH_SIGNAL);
    sigprocmask(SIG_BLOCK, &finish, &before);
    pid_t runner = getpid();
    pid_t pid = fork();
    if (pid == 0) {
        if (detach(runner))
            report(live, run_dir, &finish);
        _exit(0);
    }
    if (pid < 0)
        rw_warn("no live report is sent: fork: %s", strerror(errno));
    else
        *RW_APPEND(reporters, reporter_count) = (struct reporter){
            .child = {pid, (int)syscall(SYS_pidfd_open, pid, 0)}, .run_dir = rw_strdup(run_dir)};
    sigprocmask(SIG_SETMASK, &before, NULL);
}

void rw_reporter_finish(const char *run_dir)
{
    for (size_t i = 0; i < reporter_count; i++) {
        struct reporter *reporter = &reporters[i];
        if (!reporter->child.pid || !rw_streq(reporter->run_dir, run_dir))
            continue;
        reporter->finished_ns = rw_now_ns();
        kill(reporter->child.pid, FINISH_SIGNAL);
        kill(reporter->child.pid, SIGTERM);
    }
}

void rw_reporters_pause(void)
{
    for (size_t i = 0; i < reporter_count; i++) {
        struct rw_child *child = &reporters[i].child;
        siginfo_t state = {0};
        if (!child->pid)
            continue;
        kill(child->pid, SIGSTOP);
        TEMP_FAILURE_RETRY(waitid(P_PID, (id_t)child->pid, &state, WSTOPPED | WEXITED | WNOWAIT));
        if (state.si_code != CLD_STOPPED)
            rw_child_stop(child, 0);
    }
}

void rw_reporters_resume(void)
{
    for (size_t i = 0; i < reporter_count; i++)
        if (reporters[i].child.pid)
            kill(reporters[i].child.pid, SIGCONT);
}

void rw_reporters_close(void)
{
    rw_cancel_hold();
    for (size_t i = 0; i < reporter_count; i++) {
        struct reporter *reporter = &reporters[i];
        struct pollfd end = {.fd = reporter->child.pidfd, .events = POLLIN};
        if (reporter->child.pid &&
            rw_wait(&end, 1, reporter->finished_ns + LAST_REPORT_GRACE_NS, NULL) == 0)
            rw_warn("the run does not wait for the server to take its last live report");
        rw_child_stop(&reporter->child, 0);
        free(reporter->run_dir);
    }
    free(RW_TAKE(reporters));
    reporter_count = 0;
    rw_cancel_release();
}
