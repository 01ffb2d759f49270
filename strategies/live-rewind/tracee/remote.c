/* Installing the stub, and running batches of calls through it. */
#include "live-rewind/tracee/remote.h"

#include <elf.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/random.h>
#include <sys/socket.h>

#include "live-rewind/memory/maps.h"
#include "live-rewind/tracee/placement.h"
#include "live-rewind/tracee/proc.h"
#include "live-rewind/tracee/tracee.h"

enum { MAX_CALLS = 4096, DATA_BYTES = 256 << 10, DATA_RESERVE = 2 * PATH_MAX, MAX_ERRNO = 4095 };
enum {
    CLOCK_AT = LR_PAGE,
    CALLS_AT = 2 * LR_PAGE,
    DATA_AT = CALLS_AT + MAX_CALLS * sizeof(struct stub_call),
    KEY_AT = DATA_AT + DATA_BYTES,
    STUB_BYTES = KEY_AT + STUB_KEY_BYTES,
};

struct result_copy {
    void *out;
    size_t offset, size;
};

struct assignment {
    pid_t tid;
    size_t first, count;
};

struct remote {
    uint64_t base;
    struct stub_call calls[MAX_CALLS];
    const char *whats[MAX_CALLS];
    size_t call_count;
    LR_ARRAY(struct assignment) assignments;
    size_t assigned_count;
    char data[DATA_BYTES];
    size_t data_bytes;
    char key[STUB_KEY_BYTES];
    LR_ARRAY(struct result_copy) copies;
    int64_t last_result;
    bool failed; /* A call failed in a batch that ran because the queue was full. */
};

struct range remote_range(struct live *lr)
{
    return (struct range){lr->remote->base, lr->remote->base + STUB_BYTES};
}

uint64_t remote_code(struct live *lr, const char *label)
{
    return lr->remote->base + ((uintptr_t)label - (uintptr_t)lr_stub_start);
}

uint64_t remote_clock_data(struct live *lr)
{
    return lr->remote->base + CLOCK_AT;
}

static bool is_error(int64_t result)
{
    return result < 0 && result >= -MAX_ERRNO;
}

static int start_calls(struct live *lr, const struct assignment *assignment)
{
    struct lr_regs regs = tracee_find(lr, assignment->tid)->regs;
    regs.rip = remote_code(lr, lr_stub_batch);
    regs.rsp = lr->remote->base + CALLS_AT; /* It must be off the signal stack. */
    regs.rbx = lr->remote->base + CALLS_AT + assignment->first * sizeof(struct stub_call);
    regs.r12 = assignment->count;
    return tracee_start(lr, assignment->tid, &regs, PTRACE_CONT);
}

static void assign(struct remote *remote, pid_t tid)
{
    size_t first = remote->assigned_count;
    if (first < remote->call_count)
        lr_push(&remote->assignments, (struct assignment){tid, first, remote->call_count - first});
    remote->assigned_count = remote->call_count;
}

static int run_batch(struct live *lr)
{
    struct remote *remote = lr->remote;
    size_t call_bytes = remote->call_count * sizeof(struct stub_call);
    if (remote->assigned_count < remote->call_count)
        placement_beside_us(lr, lr->pid);
    assign(remote, lr->pid);
    if (proc_poke(lr, remote->base + CALLS_AT, remote->calls, call_bytes) < 0 ||
        proc_poke(lr, remote->base + DATA_AT, remote->data, remote->data_bytes) < 0)
        return lr_errno(lr, "writing calls into the client");
    lr_each (assignment, &remote->assignments)
        if (start_calls(lr, assignment) < 0)
            return -1;
    int status = 0;
    lr_each (assignment, &remote->assignments)
        status |= tracee_await(lr, assignment->tid, SIGSTOP);
    if (status < 0)
        return -1;
    if (proc_peek(lr, remote->base + CALLS_AT, remote->calls, call_bytes) < 0 ||
        (remote->copies.count &&
         proc_peek(lr, remote->base + DATA_AT, remote->data, remote->data_bytes) < 0))
        return lr_errno(lr, "reading results from the client");
    lr_each (copy, &remote->copies)
        memcpy(copy->out, remote->data + copy->offset, copy->size);

    for (size_t i = 0; i < remote->call_count; i++) {
        const struct stub_call *call = &remote->calls[i];
        if (remote->whats[i] && is_error(call->result))
            return lr_cannot(lr, "the client could not %s (%#lx): %s", remote->whats[i],
                             (unsigned long)call->args[0], strerror((int)-call->result));
        remote->last_result = call->result;
    }
    return 0;
}

int remote_flush(struct live *lr)
{
    struct remote *remote = lr->remote;
    int status = remote->failed ? -1 : 0;
    if (status == 0 && remote->call_count)
        status = run_batch(lr);
    remote->call_count = remote->data_bytes = remote->copies.count = 0;
    remote->assigned_count = remote->assignments.count = 0;
    remote->failed = false;
    return status;
}

/* The next thread's calls must not meet a full queue, which would run them on the main thread. */
void remote_assign(struct live *lr, pid_t tid)
{
    struct remote *remote = lr->remote;
    assign(remote, tid);
    if (remote->call_count > MAX_CALLS / 2 || remote->data_bytes > DATA_BYTES / 2)
        remote->failed = remote_flush(lr) < 0;
}

int64_t remote_finish(struct live *lr)
{
    return remote_flush(lr) < 0 ? -1 : lr->remote->last_result;
}

void remote_queue_call(struct live *lr, const char *what, const uint64_t call[7])
{
    struct remote *remote = lr->remote;
    remote->whats[remote->call_count] = what;
    memcpy(&remote->calls[remote->call_count++], call, 7 * sizeof *call);
    if (remote->call_count == MAX_CALLS || remote->data_bytes > DATA_BYTES - DATA_RESERVE)
        remote->failed = remote_flush(lr) < 0;
}

uint64_t remote_put(struct live *lr, const void *bytes, size_t size)
{
    struct remote *remote = lr->remote;
    size_t offset = remote->data_bytes;
    if (bytes)
        memcpy(remote->data + offset, bytes, size);
    else
        memset(remote->data + offset, 0, size);
    remote->data_bytes += (size + 15) & ~(size_t)15;
    return remote->base + DATA_AT + offset;
}

static uint64_t put_and_get(struct live *lr, const void *bytes, void *out, size_t size)
{
    lr_push(&lr->remote->copies, (struct result_copy){out, lr->remote->data_bytes, size});
    return remote_put(lr, bytes, size);
}

uint64_t remote_out(struct live *lr, void *out, size_t size)
{
    return put_and_get(lr, NULL, out, size);
}

void remote_queue_hash(struct live *lr, struct stub_hash *items, size_t count)
{
    uint64_t list = put_and_get(lr, items, items, count * sizeof *items);
    remote_queue(lr, NULL, STUB_CALL_HASH, list, count, lr->remote->base + KEY_AT);
}

const char *remote_hash_key(struct live *lr)
{
    return lr->remote->key;
}

int remote_start_exit(struct live *lr, pid_t tid)
{
    struct lr_regs regs = tracee_find(lr, tid)->regs;
    regs.rip = remote_code(lr, lr_stub_exit);
    return tracee_start(lr, tid, &regs, PTRACE_CONT);
}

int remote_give_fd(struct live *lr, int fd)
{
    int pair[2] = {-1, -1};
    if (remote_call(lr, "make a socket pair", SYS_socketpair, AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0,
                    remote_out(lr, pair, sizeof pair)) < 0)
        return -1;
    LR_AUTO_FD int sender = proc_take_fd(lr, pair[0]);
    if (sender < 0)
        return -1;

    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof fd)] = {0};
    struct msghdr message = {.msg_control = control, .msg_controllen = sizeof control};
    struct cmsghdr *header = (void *)control;
    *header = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(header), &fd, sizeof fd);
    if (sendmsg(sender, &message, MSG_NOSIGNAL) < 0)
        return lr_errno(lr, "sending a descriptor to the client");

    remote_queue(lr, "close a socket", SYS_close, (uint64_t)pair[0]);
    message.msg_control = lr_pointer(remote_out(lr, control, sizeof control));
    remote_queue(lr, "receive a descriptor", SYS_recvmsg, (uint64_t)pair[1],
                 remote_put(lr, &message, sizeof message), MSG_DONTWAIT);
    if (remote_call(lr, "close a socket", SYS_close, (uint64_t)pair[1]) < 0)
        return -1;
    if (header->cmsg_type != SCM_RIGHTS)
        return lr_cannot(lr, "the client was not allowed to receive a descriptor");
    memcpy(&fd, CMSG_DATA(header), sizeof fd);
    return fd;
}

/* Before there is a stub, calls are made one by one at a `syscall` instruction in the vDSO. */
static int find_syscall_instruction(struct live *lr, uint64_t *address)
{
    struct range vdso;
    if (maps_find_vdso(lr, &vdso) < 0)
        return -1;
    size_t size = vdso.end - vdso.start;
    LR_AUTO char *code = lr_alloc(lr, size);
    if (!code)
        return -1;
    if (proc_peek(lr, vdso.start, code, size) < 0)
        return lr_errno(lr, "reading the client's vDSO");
    const char *found = memmem(code, size, "\x0f\x05", 2);
    if (!found)
        return lr_cannot(lr, "the client is not an x86-64 program");
    *address = vdso.start + (uint64_t)(found - code);
    return 0;
}

static int64_t single_call(struct live *lr, uint64_t instruction, const uint64_t call[7])
{
    struct lr_regs regs = lr->tracee->threads.at[0].regs;
    regs.rip = instruction;
    regs.rax = call[0];
    regs.rdi = call[1];
    regs.rsi = call[2];
    regs.rdx = call[3];
    regs.r10 = call[4];
    regs.r8 = call[5];
    regs.r9 = call[6];
    for (int edge = 0; edge < 2; edge++)
        if (tracee_start(lr, lr->pid, edge ? NULL : &regs, PTRACE_SYSCALL) < 0 ||
            tracee_await(lr, lr->pid, SIGTRAP | 0x80) < 0)
            return -1;
    if (tracee_regset(lr, PTRACE_GETREGSET, lr->pid, NT_PRSTATUS, &regs, sizeof regs) < 0)
        return -1;
    if (is_error((int64_t)regs.rax))
        return lr_cannot(lr, "the client could not map our code: %s", strerror(-(int)regs.rax));
    return (int64_t)regs.rax;
}

int remote_install(struct live *lr)
{
    uint64_t instruction = 0;
    lr->remote = lr_alloc(lr, sizeof *lr->remote);
    if (!lr->remote || find_syscall_instruction(lr, &instruction) < 0)
        return -1;
    /* Shared, so that the kernel never merges it with a mapping of the client's. */
    int64_t base = single_call(lr, instruction,
                               (uint64_t[7]){SYS_mmap, 0, STUB_BYTES, PROT_READ | PROT_WRITE,
                                             MAP_SHARED | MAP_ANONYMOUS, (uint64_t)-1});
    if (base < 0)
        return -1;
    lr->remote->base = (uint64_t)base;
    size_t code_bytes = (uintptr_t)lr_stub_end - (uintptr_t)lr_stub_start;
    if (getrandom(lr->remote->key, STUB_KEY_BYTES, 0) != STUB_KEY_BYTES ||
        proc_poke(lr, lr->remote->base + KEY_AT, lr->remote->key, STUB_KEY_BYTES) < 0 ||
        proc_poke(lr, lr->remote->base, lr_stub_start, code_bytes) < 0)
        return lr_errno(lr, "writing our code into the client");
    const uint64_t protect[7] = {SYS_mprotect, lr->remote->base, LR_PAGE, PROT_READ | PROT_EXEC};
    return single_call(lr, instruction, protect) < 0 ? -1 : 0;
}

void remote_free(struct live *lr)
{
    if (!lr->remote)
        return;
    free(lr->remote->assignments.at);
    free(lr->remote->copies.at);
    free(lr->remote);
}
