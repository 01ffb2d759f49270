#include "core/runtime/seccomp.h"

#include "core/base/mem.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

_Static_assert(ENOSYS == 38, "the profile spells the number out");

/* A container's filter kills a program of an architecture that the profile does not list. */
const char rw_seccomp_no_io_uring_profile[] =
    "{\"defaultAction\":\"SCMP_ACT_ALLOW\","
    "\"architectures\":[\"SCMP_ARCH_X86_64\",\"SCMP_ARCH_X86\",\"SCMP_ARCH_AARCH64\"],"
    "\"syscalls\":[{\"names\":[\"io_uring_setup\"],"
    "\"action\":\"SCMP_ACT_ERRNO\",\"errnoRet\":38}]}";

static int install_filter(void)
{
    /* The call has the same number for 32-bit programs. Since the filter reads nothing but that
     * number, the kernel caches its verdicts and does not run it for the calls that it allows. */
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_io_uring_setup, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {.len = RW_COUNT(rules), .filter = rules};
    /* Without the flag, a kernel may slow the client down to guard against speculative stores. */
    return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW,
                        &program);
}

int rw_seccomp_deny_io_uring(void)
{
    if (install_filter() == 0)
        return 0;
    /* Without CAP_SYS_ADMIN, a process must first give up what set-user-ID programs would grant. */
    if (errno != EACCES || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
        return -1;
    return install_filter();
}
