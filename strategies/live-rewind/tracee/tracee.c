/* Stopping every thread of the client, and letting them go. */
#include "live-rewind/tracee/tracee.h"

#include <elf.h>
#include <sched.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "live-rewind/tracee/proc.h"

#define PATIENCE_NS 60000000000ULL

enum { ENDED = 0, SPIN_NS = 200000, REAP_AFTER_NS = 10000000 };
/* The kernel's own codes for an interrupted call, which only a tracer sees. */
enum { RESTARTSYS = 512, RESTARTNOHAND = 514, RESTART_RESTARTBLOCK = 516 };

long tracee_request(int request, pid_t tid, uint64_t address, const void *data)
{
    return syscall(SYS_ptrace, request, tid, address, data);
}

ssize_t tracee_regset(struct live *lr, int request, pid_t tid, int set, void *data, size_t size)
{
    struct iovec io = {data, size};
    if (tracee_request(request, tid, (uint64_t)set, &io) < 0)
        return lr_errno(lr, "accessing the registers of thread %d", tid);
    return (ssize_t)io.iov_len;
}

struct stopped *tracee_find(struct live *lr, pid_t tid)
{
    lr_each (thread, &lr->tracee->threads)
        if (thread->tid == tid)
            return thread;
    return NULL;
}

static void forget(struct live *lr, struct stopped *thread)
{
    *thread = lr->tracee->threads.at[--lr->tracee->threads.count];
}

static bool main_thread_is_dead(struct live *lr)
{
    LR_AUTO char *status = proc_read(lr, "status");
    const char *state = status ? proc_field(status, "State:") : NULL;
    return !state || *state == 'Z' || *state == 'X';
}

/* When the first process of a PID namespace dies, its last thread cannot end before the tracer has
 * reaped all the others. */
static void reap_ended_threads(struct live *lr)
{
    struct rw_error *err = lr->err;
    LR_AUTO lr_numbers tids = {0};
    lr->err = NULL;
    proc_list(lr, "task", &tids);
    lr->err = err;
    lr_each (tid, &tids) {
        siginfo_t info = {0};
        /* A tracer is told of stops too, which must stay for whoever waits for them. */
        if (*tid != lr->pid &&
            waitid(P_PID, (id_t)*tid, &info, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0 &&
            info.si_pid && info.si_code != CLD_TRAPPED)
            waitid(P_PID, (id_t)*tid, &info, WEXITED | WNOHANG | __WALL);
    }
}

static int sleep_until_event(struct live *lr, pid_t tid, int options, siginfo_t *info)
{
    sigset_t news;
    sigset_t before;
    sigemptyset(&news);
    sigaddset(&news, SIGCHLD);
    pthread_sigmask(SIG_BLOCK, &news, &before);
    int result = 0;
    while ((result = waitid(P_PID, (id_t)tid, info, options)) == 0 && !info->si_pid)
        if (sigtimedwait(&news, NULL, &(struct timespec){.tv_nsec = REAP_AFTER_NS}) < 0)
            reap_ended_threads(lr);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return result;
}

/* Returns the code of the thread's next stop, ENDED, or -1. The main thread's exit is not waited
 * for: its status is the core's, and would come only after all other threads were reaped. */
static int next_event(struct live *lr, pid_t tid)
{
    int options = WSTOPPED | WNOHANG | __WALL | (tid == lr->pid ? 0 : WEXITED);
    siginfo_t info = {0};
    int result = 0;
    /* Most stops come sooner than a CPU that has gone to sleep would wake. */
    for (uint64_t until_ns = lr_now_ns() + SPIN_NS;
         (result = waitid(P_PID, (id_t)tid, &info, options)) == 0 && !info.si_pid &&
         lr_now_ns() < until_ns;)
        sched_yield();
    if (result == 0 && !info.si_pid)
        result = sleep_until_event(lr, tid, options, &info);
    if (result < 0)
        return errno == ECHILD ? ENDED : lr_errno(lr, "waiting for thread %d", tid);
    return info.si_code == CLD_TRAPPED ? info.si_status : ENDED;
}

static void restart_interrupted_call(struct stopped *thread)
{
    struct lr_regs *regs = &thread->regs;
    int64_t code = -(int64_t)regs->rax;
    if ((int64_t)regs->orig_rax >= 0) {
        bool restarts =
            (code >= RESTARTSYS && code <= RESTARTNOHAND) || code == RESTART_RESTARTBLOCK;
        thread->waiting = restarts || code == EINTR;
        if (restarts && regs->orig_rax == SYS_restart_syscall) {
            regs->rax = (uint64_t)-EINTR; /* Only the kernel knows which call it continues. */
        } else if (restarts) {
            regs->rax = regs->orig_rax;
            regs->rip -= 2;
        }
    }
    regs->orig_rax = (uint64_t)-1;
}

/* Waits for a seized thread's stop, and notes its state. Returns 1, 0 if it ended, or -1. */
static int settle(struct live *lr, struct stopped *thread)
{
    int event;
    while ((event = next_event(lr, thread->tid)) > 0 && event >> 8 != PTRACE_EVENT_STOP) {
        /* A signal came first: let it be delivered, and stop right after. */
        tracee_request(PTRACE_INTERRUPT, thread->tid, 0, NULL);
        tracee_request(PTRACE_CONT, thread->tid, 0, lr_pointer((uint64_t)event));
    }
    if (event <= 0)
        return event;
    if (tracee_regset(lr, PTRACE_GETREGSET, thread->tid, NT_PRSTATUS, &thread->regs,
                      sizeof thread->regs) < 0)
        return -1;
    if (tracee_request(PTRACE_GETSIGMASK, thread->tid, 8, &thread->sigmask) < 0)
        return lr_errno(lr, "reading the signal mask of thread %d", thread->tid);
    restart_interrupted_call(thread);
    return 1;
}

static int settle_from(struct live *lr, size_t first)
{
    for (size_t i = first; i < lr->tracee->threads.count;) {
        struct stopped *thread = &lr->tracee->threads.at[i];
        int stopped = settle(lr, thread);
        if (stopped < 0)
            return -1;
        if (stopped)
            i++;
        else if (thread->tid == lr->pid)
            return lr_fail(lr, ESRCH, "the client has ended");
        else
            forget(lr, thread);
    }
    return lr_check_pushes(lr);
}

static int seize(struct live *lr, pid_t tid)
{
    /* A container's seccomp filter would refuse some of the calls that we make inside it. */
    uint64_t options = PTRACE_O_EXITKILL | PTRACE_O_TRACESYSGOOD;
    if (tracee_request(PTRACE_SEIZE, tid, 0, lr_pointer(options | PTRACE_O_SUSPEND_SECCOMP)) < 0 &&
        tracee_request(PTRACE_SEIZE, tid, 0, lr_pointer(options)) < 0)
        return -1;
    tracee_request(PTRACE_INTERRUPT, tid, 0, NULL);
    lr_push(&lr->tracee->threads, (struct stopped){.tid = tid});
    return 0;
}

static int explain_refusal(struct live *lr)
{
    int code = errno;
    if (main_thread_is_dead(lr))
        return lr_fail(lr, ESRCH, "the client, or its main thread, has ended");
    LR_AUTO char *status = proc_read(lr, "status");
    unsigned long tracer = status ? proc_number(status, "TracerPid:", 10) : 0;
    if (tracer)
        return lr_cannot(lr, "process %lu is already tracing the client", tracer);
    errno = code;
    return lr_errno(lr, "attaching to the client with ptrace");
}

int tracee_freeze(struct live *lr)
{
    if (!lr->tracee && !(lr->tracee = lr_alloc(lr, sizeof *lr->tracee)))
        return -1;
    struct tracee *tracee = lr->tracee;
    tracee->frozen_at_ns = lr_now_ns();
    /* The handle proves that the number still belongs to the client. */
    if (syscall(SYS_pidfd_send_signal, lr->pidfd, 0, NULL, 0) < 0 || seize(lr, lr->pid) < 0)
        return explain_refusal(lr);

    /* Threads come and go until the last one stands still. */
    LR_AUTO lr_numbers tids = {0};
    for (size_t settled = 0; lr_now_ns() - tracee->frozen_at_ns < PATIENCE_NS;) {
        int listed = proc_list(lr, "task", &tids);
        lr_each (tid, &tids)
            if (!tracee_find(lr, *tid))
                seize(lr, *tid);
        struct stat task;
        if (settle_from(lr, settled) < 0 || listed < 0)
            return -1;
        if (fstatat(lr->proc_fd, "task", &task, 0) < 0)
            return lr_errno(lr, "counting the client's threads");
        settled = tracee->threads.count;
        if (task.st_nlink == settled + 2)
            return 0;
        sched_yield();
    }
    return lr_fail(lr, ETIMEDOUT, "some threads of the client cannot be stopped");
}

int tracee_adopt(struct live *lr)
{
    LR_AUTO lr_numbers tids = {0};
    if (proc_list(lr, "task", &tids) < 0)
        return -1;
    size_t known = lr->tracee->threads.count;
    lr_each (tid, &tids)
        if (!tracee_find(lr, *tid))
            lr_push(&lr->tracee->threads, (struct stopped){.tid = *tid});
    return settle_from(lr, known);
}

static int set_state(struct live *lr, pid_t tid, struct lr_regs regs, uint64_t sigmask)
{
    if (tracee_regset(lr, PTRACE_SETREGSET, tid, NT_PRSTATUS, &regs, sizeof regs) < 0)
        return -1;
    if (tracee_request(PTRACE_SETSIGMASK, tid, 8, &sigmask) < 0)
        return lr_errno(lr, "setting the signal mask of thread %d", tid);
    return 0;
}

int tracee_thaw(struct live *lr)
{
    struct tracee *tracee = lr->tracee;
    if (!tracee || !tracee->threads.count)
        return 0;
    lr_each (thread, &tracee->threads)
        if (set_state(lr, thread->tid, thread->regs, thread->sigmask) < 0)
            return -1;
    for (; tracee->threads.count; tracee->threads.count--) {
        pid_t tid = tracee->threads.at[tracee->threads.count - 1].tid;
        if (tracee_request(PTRACE_DETACH, tid, 0, NULL) < 0)
            return lr_errno(lr, "releasing thread %d", tid);
    }
    tracee->frozen_ns += lr_now_ns() - tracee->frozen_at_ns;
    return 0;
}

void tracee_kill(struct live *lr)
{
    if (!lr->tracee || !lr->tracee->threads.count)
        return;
    struct rw_error *first_error = lr->err;
    lr->err = NULL;
    LR_AUTO char *status = proc_read(lr, "status");
    LR_AUTO lr_numbers tids = {0};
    proc_list(lr, "task", &tids);
    syscall(SYS_pidfd_send_signal, lr->pidfd, SIGKILL, NULL, 0);
    lr_each (tid, &tids)
        while (*tid != lr->pid && next_event(lr, *tid) > 0)
            continue;
    /* A parent other than us learns of the death only once the tracer has seen it. */
    if (status && (pid_t)proc_number(status, "PPid:", 10) != getpid()) {
        siginfo_t info;
        while (waitid(P_PID, (id_t)lr->pid, &info, WEXITED | __WALL) < 0 && errno == EINTR)
            continue;
    }
    lr->tracee->threads.count = 0;
    lr->err = first_error;
}

void tracee_free(struct live *lr)
{
    if (lr->tracee)
        free(lr->tracee->threads.at);
    free(lr->tracee);
}

int tracee_start(struct live *lr, pid_t tid, const struct lr_regs *regs, int request)
{
    if (regs && set_state(lr, tid, *regs, UINT64_MAX) < 0)
        return -1;
    return tracee_request(request, tid, 0, NULL) < 0 ? lr_errno(lr, "running thread %d", tid) : 0;
}

int tracee_await(struct live *lr, pid_t tid, int signal)
{
    int event = next_event(lr, tid);
    if (event == ENDED)
        return lr_fail(lr, ESRCH, "the client ended while it was frozen");
    if (event > 0 && event != signal)
        return lr_fail(lr, EPROTO, "thread %d stopped unexpectedly, with code %#x", tid, event);
    return event < 0 ? -1 : 0;
}

int tracee_await_exit(struct live *lr, pid_t tid)
{
    int event = next_event(lr, tid);
    if (event > 0)
        return lr_fail(lr, EPROTO, "thread %d stopped with code %#x instead of ending", tid, event);
    if (event == ENDED)
        forget(lr, tracee_find(lr, tid));
    return event;
}
