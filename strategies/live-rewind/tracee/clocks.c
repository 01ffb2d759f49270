/* Two ways to set a client's clock back.
 *
 * A time namespace suits any program, since the kernel also shifts absolute timeouts. Its offsets
 * are fixed once it is entered, so every rewind makes a new one; that takes CAP_SYS_ADMIN in the
 * client, and a moment with a single thread.
 *
 * Go's runtime reads the clock through one pointer, and gives the kernel only relative timeouts.
 * Pointing that at the stub is enough, and needs no privilege. */
#include "live-rewind/tracee/clocks.h"

#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/sched.h>
#include <stdio.h>
#include <sys/auxv.h>

#include "live-rewind/memory/maps.h"
#include "live-rewind/tracee/proc.h"
#include "live-rewind/tracee/process.h"
#include "live-rewind/tracee/remote.h"
#include "live-rewind/tracee/stub.h"

#define SECOND_NS 1000000000LL
/* Ending and reviving every thread is most of a rewind's cost, so the clock may run this far ahead.
 * The client then meets no timer that a test of this length would not meet. */
#define TOLERATED_JUMP_NS (SECOND_NS / 2)

static const char *const shifted_clocks[] = {"monotonic", "boottime"};

struct clocks {
    enum { CLOCKS_JUMP, CLOCKS_GO, CLOCKS_NAMESPACE } way;
    uint64_t captured_at_ns;
    uint64_t set_at_ns;     /* At this time, the client's clock last showed that of the capture. */
    bool is_due;            /* This rewind enters a new namespace. */
    uint64_t clock_gettime; /* This is an address in the client's vDSO. */
    int64_t offsets_ns[LR_COUNT(shifted_clocks)]; /* The client's first namespace had these. */
};

static bool read_at(int fd, void *bytes, size_t size, uint64_t offset)
{
    return pread(fd, bytes, size, (off_t)offset) == (ssize_t)size;
}

static uint64_t entry_point(struct live *lr)
{
    LR_AUTO_FD int fd = openat(lr->proc_fd, "auxv", O_RDONLY | O_CLOEXEC);
    for (Elf64_auxv_t pair; fd >= 0 && read(fd, &pair, sizeof pair) == sizeof pair;)
        if (pair.a_type == AT_ENTRY)
            return pair.a_un.a_val;
    return 0;
}

/* Where the section .noptrbss is loaded. Only Go's linker makes one. */
static struct range go_variables(struct live *lr)
{
    static const char wanted[] = ".noptrbss";
    LR_AUTO_FD int fd = openat(lr->proc_fd, "exe", O_RDONLY | O_CLOEXEC);
    Elf64_Ehdr file;
    Elf64_Shdr names;
    if (fd < 0 || !read_at(fd, &file, sizeof file, 0) ||
        !read_at(fd, &names, sizeof names, file.e_shoff + file.e_shstrndx * sizeof names))
        return (struct range){0};
    for (size_t i = 0; i < file.e_shnum; i++) {
        Elf64_Shdr section;
        char name[sizeof wanted];
        if (read_at(fd, &section, sizeof section, file.e_shoff + i * sizeof section) &&
            read_at(fd, name, sizeof name, names.sh_offset + section.sh_name) &&
            memcmp(name, wanted, sizeof name) == 0) {
            uint64_t start = section.sh_addr + entry_point(lr) - file.e_entry;
            return (struct range){start, start + section.sh_size};
        }
    }
    return (struct range){0};
}

/* The client's vDSO is the same code as ours. */
static uint64_t vdso_clock_gettime(struct live *lr)
{
    struct range vdso;
    void *ours = dlopen("linux-vdso.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (!ours)
        return 0;
    uintptr_t function = (uintptr_t)dlsym(ours, "__vdso_clock_gettime");
    dlclose(ours);
    if (!function || maps_find_vdso(lr, &vdso) < 0)
        return 0;
    return vdso.start + (function - getauxval(AT_SYSINFO_EHDR));
}

static int set_go_clock(struct live *lr, uint64_t behind_ns)
{
    struct stub_clock clock = {lr->clocks->clock_gettime, behind_ns / SECOND_NS,
                               behind_ns % SECOND_NS};
    if (proc_poke(lr, remote_clock_data(lr), &clock, sizeof clock) < 0)
        return lr_errno(lr, "setting the client's clock");
    return 0;
}

static bool redirect_go_clock(struct live *lr)
{
    struct range variables = go_variables(lr);
    uint64_t function = variables.start ? vdso_clock_gettime(lr) : 0;
    uint64_t slot = 0;
    size_t matches = 0;
    uint64_t words[LR_PAGE];
    for (uint64_t at = variables.start; function && at < variables.end; at += sizeof words) {
        size_t size = lr_min(sizeof words, variables.end - at);
        if (proc_peek(lr, at, words, size) < 0)
            return false;
        for (size_t i = 0; i < size / sizeof *words; i++) {
            if (words[i] == function) {
                slot = at + i * sizeof *words;
                matches++;
            }
        }
    }
    lr->clocks->clock_gettime = function;
    uint64_t replacement = remote_code(lr, lr_stub_clock);
    return matches == 1 && set_go_clock(lr, 0) == 0 &&
           proc_poke(lr, slot, &replacement, sizeof replacement) == 0;
}

/* NULL if a time namespace can be used, or else why not. */
static const char *prepare_namespace(struct live *lr)
{
    LR_AUTO char *offsets = proc_read(lr, "timens_offsets");
    if (!offsets)
        return "the kernel has no time namespaces";
    if (!proc_has_capability(lr, CAP_SYS_ADMIN))
        return "a time namespace needs CAP_SYS_ADMIN in the client (run as root; a container gets "
               "it with 'clock: namespace')";
    LR_AUTO char *ours = proc_read(lr, "/proc/self/status");
    if (!ours || !(proc_number(ours, "CapEff:", 16) >> CAP_SYS_TIME & 1))
        return "setting a time namespace's offsets needs CAP_SYS_TIME in the harness";
    if (process_has_thread_timer(lr))
        return "the client has a timer that is bound to a thread";
    for (size_t i = 0; i < LR_COUNT(shifted_clocks); i++) {
        const char *value = proc_field(offsets, shifted_clocks[i]);
        char *rest = NULL;
        int64_t seconds = value ? strtoll(value, &rest, 10) : 0;
        lr->clocks->offsets_ns[i] = seconds * SECOND_NS + (rest ? strtoll(rest, NULL, 10) : 0);
    }
    return NULL;
}

int clocks_capture(struct live *lr)
{
    struct clocks *clocks = lr->clocks = lr_alloc(lr, sizeof *clocks);
    if (!clocks)
        return -1;
    clocks->captured_at_ns = clocks->set_at_ns = lr_now_ns();
    if (lr_option_is(lr, "clock", "jump"))
        return 0;
    bool insists = lr_option_is(lr, "clock", "namespace");
    if (!insists && redirect_go_clock(lr)) {
        clocks->way = CLOCKS_GO;
        return 0;
    }
    const char *obstacle = prepare_namespace(lr);
    if (!obstacle)
        clocks->way = CLOCKS_NAMESPACE;
    else if (insists)
        return lr_cannot(lr, "'clock: namespace' is impossible: %s", obstacle);
    else
        lr_log(lr, WARN,
               "cannot set the client's clock back: %s. Each test may first have to wait for its "
               "periodic work; 'clock: jump' accepts that",
               obstacle);
    return 0;
}

bool clocks_need_one_thread(struct live *lr)
{
    struct clocks *clocks = lr->clocks;
    clocks->is_due =
        clocks->way == CLOCKS_NAMESPACE && lr_now_ns() - clocks->set_at_ns > TOLERATED_JUMP_NS;
    return clocks->is_due;
}

static int enter_new_namespace(struct live *lr, uint64_t behind_ns)
{
    if (remote_call(lr, "make a time namespace", SYS_unshare, CLONE_NEWTIME) < 0)
        return -1;
    LR_AUTO_FD int offsets = openat(lr->proc_fd, "timens_offsets", O_WRONLY | O_CLOEXEC);
    char text[160];
    int size = 0;
    for (size_t i = 0; i < LR_COUNT(shifted_clocks); i++) {
        long long offset = lr->clocks->offsets_ns[i] - (int64_t)behind_ns;
        long long fraction = (offset % SECOND_NS + SECOND_NS) % SECOND_NS;
        size += snprintf(text + size, sizeof text - (size_t)size, "%s %lld %lld\n",
                         shifted_clocks[i], (offset - fraction) / SECOND_NS, fraction);
    }
    if (offsets < 0 || write(offsets, text, (size_t)size) != size)
        return lr_errno(lr, "setting the offsets of the client's time namespace");

    LR_AUTO_FD int space = openat(lr->proc_fd, "ns/time_for_children", O_RDONLY | O_CLOEXEC);
    if (space < 0)
        return lr_errno(lr, "opening the client's time namespace");
    int number = remote_give_fd(lr, space);
    if (number < 0)
        return -1;
    remote_queue(lr, "enter a time namespace", SYS_setns, (uint64_t)number, CLONE_NEWTIME);
    remote_queue(lr, "close a descriptor", SYS_close, (uint64_t)number);
    return 0;
}

int clocks_restore(struct live *lr)
{
    struct clocks *clocks = lr->clocks;
    uint64_t now_ns = lr_now_ns();
    if (clocks->way == CLOCKS_GO)
        return set_go_clock(lr, now_ns - clocks->captured_at_ns);
    if (!clocks->is_due) {
        lr_count(lr, "clock_jump_ns", now_ns - clocks->set_at_ns);
        return 0;
    }
    clocks->set_at_ns = now_ns;
    return enter_new_namespace(lr, now_ns - clocks->captured_at_ns);
}

void clocks_free(struct live *lr)
{
    free(lr->clocks);
}
