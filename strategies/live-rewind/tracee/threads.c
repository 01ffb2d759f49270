/* Saving, ending, reviving and resetting threads. */
#include "live-rewind/tracee/threads.h"

#include <elf.h>
#include <linux/capability.h>
#include <linux/rseq.h>
#include <linux/sched.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>

#include "live-rewind/tracee/placement.h"
#include "live-rewind/tracee/proc.h"
#include "live-rewind/tracee/remote.h"
#include "live-rewind/tracee/tracee.h"

enum { XSTATE_ROOM = 16384, MAX_PENDING = 32, NAME_BYTES = 16, LAST_REVIVAL = 13 };

struct pending {
    siginfo_t signals[MAX_PENDING];
    size_t count;
};

struct thread {
    struct stopped state;
    pid_t own_tid;
    char xstate[XSTATE_ROOM];
    size_t xstate_bytes;
    char name[NAME_BYTES];
    stack_t signal_stack;
    uint64_t tid_address, robust_list, robust_list_bytes;
    struct lr_rseq_config rseq;
    cpu_set_t affinity;
    struct lr_sched_attr scheduling;
    struct pending pending;
};

struct threads {
    struct pending pending; /* These are pending for the process as a whole. */
    size_t count;
    struct thread all[];
};

static int peek_pending(struct live *lr, pid_t tid, uint32_t flags, struct pending *pending)
{
    struct __ptrace_peeksiginfo_args query = {.flags = flags, .nr = MAX_PENDING};
    long count = tracee_request(PTRACE_PEEKSIGINFO, tid, (uintptr_t)&query, pending->signals);
    if (count < 0)
        return lr_errno(lr, "reading the pending signals of thread %d", tid);
    if (count == MAX_PENDING)
        return lr_cannot(lr, "thread %d has %d or more signals pending", tid, MAX_PENDING);
    pending->count = (size_t)count;
    return 0;
}

/* A thread that was stopped inside a restartable sequence must go on at its abort handler. */
static void abort_sequence(struct live *lr, struct stopped *state, uint64_t rseq_address)
{
    uint64_t current = 0;
    struct rseq_cs sequence;
    if (rseq_address &&
        proc_peek(lr, rseq_address + offsetof(struct rseq, rseq_cs), &current, 8) == 0 && current &&
        proc_peek(lr, current, &sequence, sizeof sequence) == 0 &&
        state->regs.rip - sequence.start_ip < sequence.post_commit_offset)
        state->regs.rip = sequence.abort_ip;
}

static int read_scheduling(pid_t tid, cpu_set_t *affinity, struct lr_sched_attr *scheduling)
{
    if (sched_getaffinity(tid, sizeof *affinity, affinity) < 0)
        return -1;
    return (int)syscall(SYS_sched_getattr, tid, scheduling, sizeof *scheduling, 0);
}

static int capture_thread(struct live *lr, struct stopped *state, struct thread *thread)
{
    pid_t tid = state->tid;
    ssize_t size =
        tracee_regset(lr, PTRACE_GETREGSET, tid, NT_X86_XSTATE, thread->xstate, XSTATE_ROOM);
    if (size < 0 || (thread->own_tid = proc_own_tid(lr, tid)) < 0 ||
        peek_pending(lr, tid, 0, &thread->pending) < 0)
        return -1;
    thread->xstate_bytes = (size_t)size;
    if (syscall(SYS_get_robust_list, tid, &thread->robust_list, &thread->robust_list_bytes) < 0 ||
        read_scheduling(tid, &thread->affinity, &thread->scheduling) < 0)
        return lr_errno(lr, "reading the state of thread %d", tid);
    /* Fails only on a kernel that has no restartable sequences. */
    tracee_request(LR_PTRACE_GET_RSEQ_CONFIGURATION, tid, sizeof thread->rseq, &thread->rseq);
    abort_sequence(lr, state, thread->rseq.address);
    thread->state = *state;

    remote_queue(lr, "read a signal stack", SYS_sigaltstack, 0,
                 remote_out(lr, &thread->signal_stack, sizeof thread->signal_stack));
    remote_queue(lr, "read a thread's name", SYS_prctl, PR_GET_NAME,
                 remote_out(lr, thread->name, NAME_BYTES));
    remote_queue(lr, "read a thread's id address", SYS_prctl, PR_GET_TID_ADDRESS,
                 remote_out(lr, &thread->tid_address, sizeof thread->tid_address));
    remote_assign(lr, tid);
    return 0;
}

int threads_capture(struct live *lr)
{
    size_t count = lr->tracee->threads.count;
    lr->threads = lr_alloc(lr, sizeof *lr->threads + count * sizeof(struct thread));
    if (!lr->threads)
        return -1;
    lr->threads->count = count;
    for (size_t i = 0; i < count; i++)
        if (capture_thread(lr, &lr->tracee->threads.at[i], &lr->threads->all[i]) < 0)
            return -1;
    if (remote_flush(lr) < 0)
        return -1;
    return peek_pending(lr, lr->pid, PTRACE_PEEKSIGINFO_SHARED, &lr->threads->pending);
}

static bool was_captured(const struct threads *threads, pid_t tid)
{
    for (size_t i = 0; i < threads->count; i++)
        if (threads->all[i].state.tid == tid)
            return true;
    return false;
}

int threads_end(struct live *lr, bool all)
{
    LR_AUTO lr_numbers ending = {0};
    size_t born = 0;
    lr_each (thread, &lr->tracee->threads) {
        bool is_new = !was_captured(lr->threads, thread->tid);
        born += is_new;
        if (thread->tid != lr->pid && (all || is_new))
            lr_push(&ending, thread->tid);
    }
    lr_count(lr, "threads_ended", born);
    lr_count(lr, "threads_revived", lr->threads->count + born - lr->tracee->threads.count);
    lr_each (tid, &ending)
        if (remote_start_exit(lr, *tid) < 0)
            return -1;
    lr_each (tid, &ending)
        if (tracee_await_exit(lr, *tid) < 0)
            return -1;
    return 0;
}

/* The id is stored all over the client's memory, in locks and thread records: no other will do. */
static void queue_revival(struct live *lr, const struct thread *thread, bool may_fail)
{
    struct clone_args args = {
        .flags = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM |
                 CLONE_PTRACE,
        .set_tid = remote_put(lr, &thread->own_tid, sizeof thread->own_tid),
        .set_tid_size = 1,
    };
    remote_queue(lr, may_fail ? NULL : "start a thread again under its old id", SYS_clone3,
                 remote_put(lr, &args, sizeof args), sizeof args);
}

static int try_reviving(struct live *lr, bool may_fail)
{
    struct threads *threads = lr->threads;
    size_t survivors = lr->tracee->threads.count;
    bool allowed =
        proc_has_capability(lr, CAP_SYS_ADMIN) || proc_has_capability(lr, CAP_CHECKPOINT_RESTORE);
    for (struct thread *thread = threads->all; thread < threads->all + threads->count; thread++) {
        if (tracee_find(lr, thread->state.tid))
            continue;
        if (!allowed)
            return lr_cannot(lr,
                             "thread %d (%.15s) has exited, and the client lacks the capability "
                             "CAP_CHECKPOINT_RESTORE that brings a thread's id back",
                             thread->own_tid, thread->name);
        queue_revival(lr, thread, may_fail);
        thread->state.tid = 0;
    }
    if (remote_flush(lr) < 0 || tracee_adopt(lr) < 0)
        return -1;

    for (size_t i = survivors; i < lr->tracee->threads.count; i++) {
        pid_t tid = lr->tracee->threads.at[i].tid;
        pid_t own_tid = lr->own_pid == lr->pid ? tid : proc_own_tid(lr, tid);
        for (size_t j = 0; j < threads->count; j++)
            if (threads->all[j].own_tid == own_tid)
                threads->all[j].state.tid = tid;
    }
    return 0;
}

/* An id becomes free only a moment after its thread has vanished from /proc. */
static int revive_missing(struct live *lr)
{
    for (unsigned attempt = 0; lr->tracee->threads.count < lr->threads->count; attempt++) {
        if (attempt > LAST_REVIVAL)
            return lr_cannot(lr, "a thread that was started again has vanished");
        if (attempt)
            usleep(100U << attempt);
        if (try_reviving(lr, attempt < LAST_REVIVAL) < 0)
            return -1;
    }
    return 0;
}

/* Queues calls that swap the signals now pending for the captured ones. */
static int queue_signals(struct live *lr, const struct thread *thread, bool shared)
{
    struct pending now = {0};
    if (peek_pending(lr, thread->state.tid, shared ? PTRACE_PEEKSIGINFO_SHARED : 0, &now) < 0)
        return -1;
    for (const siginfo_t *info = now.signals; info < now.signals + now.count; info++) {
        uint64_t set = 1ULL << ((unsigned)(info->si_signo - 1) % 64);
        /* A request to end the client is not a part of the test. */
        if (info->si_signo != SIGTERM && info->si_signo != SIGINT)
            remote_queue(lr, NULL, SYS_rt_sigtimedwait, remote_put(lr, &set, sizeof set), 0,
                         remote_put(lr, NULL, sizeof(struct timespec)), sizeof set);
    }
    const struct pending *then = shared ? &lr->threads->pending : &thread->pending;
    for (const siginfo_t *info = then->signals; info < then->signals + then->count; info++) {
        uint64_t copy = remote_put(lr, info, sizeof *info);
        if (shared)
            remote_queue(lr, "queue a signal", SYS_rt_sigqueueinfo, (uint64_t)lr->own_pid,
                         (uint64_t)info->si_signo, copy);
        else
            remote_queue(lr, "queue a signal", SYS_rt_tgsigqueueinfo, (uint64_t)lr->own_pid,
                         (uint64_t)thread->own_tid, (uint64_t)info->si_signo, copy);
    }
    return 0;
}

static int restore_scheduling(struct live *lr, const struct thread *thread)
{
    pid_t tid = thread->state.tid;
    cpu_set_t affinity;
    struct lr_sched_attr scheduling = {0};
    if (read_scheduling(tid, &affinity, &scheduling) < 0 ||
        (!CPU_EQUAL(&affinity, &thread->affinity) &&
         sched_setaffinity(tid, sizeof affinity, &thread->affinity) < 0) ||
        (memcmp(&scheduling, &thread->scheduling, sizeof scheduling) != 0 &&
         syscall(SYS_sched_setattr, tid, &thread->scheduling, 0) < 0))
        return lr_cannot(lr, "the priority or CPUs of thread %d (%.15s) changed: %s", tid,
                         thread->name, strerror(errno));
    return 0;
}

static int restore_thread(struct live *lr, struct thread *thread)
{
    pid_t tid = thread->state.tid;
    struct stopped *state = tracee_find(lr, tid);
    if (!state)
        return lr_cannot(lr, "thread %d (%.15s) did not come back", thread->own_tid, thread->name);
    *state = thread->state;

    stack_t stack = thread->signal_stack;
    remote_queue(lr, "set a signal stack", SYS_sigaltstack, remote_put(lr, &stack, sizeof stack));
    remote_queue(lr, "name a thread", SYS_prctl, PR_SET_NAME,
                 remote_put(lr, thread->name, NAME_BYTES));
    remote_queue(lr, "set a thread's id address", SYS_set_tid_address, thread->tid_address);
    remote_queue(lr, "set a robust list", SYS_set_robust_list, thread->robust_list,
                 thread->robust_list_bytes);
    const struct lr_rseq_config *rseq = &thread->rseq;
    if (rseq->address) {
        /* Registering anew makes the kernel replace the CPU number that we wrote back. */
        remote_queue(lr, NULL, SYS_rseq, rseq->address, rseq->size, RSEQ_FLAG_UNREGISTER,
                     rseq->signature);
        remote_queue(lr, "register restartable sequences", SYS_rseq, rseq->address, rseq->size, 0,
                     rseq->signature);
    }
    if (queue_signals(lr, thread, false) < 0 ||
        (tid == lr->pid && queue_signals(lr, thread, true) < 0) ||
        tracee_regset(lr, PTRACE_SETREGSET, tid, NT_X86_XSTATE, thread->xstate,
                      thread->xstate_bytes) < 0)
        return -1;
    placement_home(lr, tid);
    remote_assign(lr, tid);
    return 0;
}

int threads_restore(struct live *lr)
{
    if (remote_flush(lr) < 0 || revive_missing(lr) < 0)
        return -1;
    for (size_t i = 0; i < lr->threads->count; i++)
        if (restore_thread(lr, &lr->threads->all[i]) < 0)
            return -1;
    if (remote_flush(lr) < 0)
        return -1;
    placement_end(lr);
    for (size_t i = 0; i < lr->threads->count; i++)
        if (restore_scheduling(lr, &lr->threads->all[i]) < 0)
            return -1;
    return 0;
}

void threads_add_volatile(struct live *lr, lr_ranges *ranges)
{
    for (size_t i = 0; i < lr->threads->count; i++) {
        const struct lr_rseq_config *rseq = &lr->threads->all[i].rseq;
        ranges_add(ranges, rseq->address, rseq->address + rseq->size);
    }
}

void threads_free(struct live *lr)
{
    free(lr->threads);
}
