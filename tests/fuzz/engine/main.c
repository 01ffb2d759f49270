/* One target under libFuzzer. Before the first input, the process gives up the network, other
 * programs, and all files but those of its scratch directory, its corpus and its own build. */
#include "core/base/install.h"
#include "tests/fuzz/target.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/landlock.h>
#include <linux/seccomp.h>
#include <sanitizer/common_interface_defs.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef FUZZ_TARGET /* for the linter, which has no compile command for this file */
#define FUZZ_TARGET fuzz_config
#endif

#define ALL_ACCESS ((LANDLOCK_ACCESS_FS_MAKE_SYM << 1) - 1)
#define READING (LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR)
#define WRITING                                                                                    \
    (READING | LANDLOCK_ACCESS_FS_WRITE_FILE | LANDLOCK_ACCESS_FS_MAKE_REG |                       \
     LANDLOCK_ACCESS_FS_MAKE_DIR | LANDLOCK_ACCESS_FS_REMOVE_FILE | LANDLOCK_ACCESS_FS_REMOVE_DIR)

static void allow(int ruleset, const char *dir, uint64_t access)
{
    RW_AUTO_CLOSE int fd = open(dir, O_PATH | O_DIRECTORY | O_CLOEXEC);
    struct landlock_path_beneath_attr rule = {.allowed_access = access, .parent_fd = fd};
    expect(syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) == 0);
}

static void give_up_files(const char *scratch, const char *corpus)
{
    struct landlock_ruleset_attr all = {.handled_access_fs = ALL_ACCESS};
    RW_AUTO_CLOSE int ruleset = (int)syscall(SYS_landlock_create_ruleset, &all, sizeof all, 0);
    bool kernel_has_landlock = ruleset >= 0;
    expect(kernel_has_landlock);
    RW_AUTO_FREE char *build = rw_install_path(".");
    allow(ruleset, scratch, WRITING);
    allow(ruleset, corpus, WRITING);
    allow(ruleset, build, READING);
    allow(ruleset, "/usr/lib", READING);   /* iconv's modules, and the UTF-8 locale */
    allow(ruleset, "/proc/self", READING); /* for the sanitizers */
    expect(syscall(SYS_landlock_restrict_self, ruleset, 0) == 0);
    RW_AUTO_FREE char *outside = rw_path_dir(scratch);
    expect(open(outside, O_RDONLY | O_CLOEXEC) < 0);
}

static void give_up_sockets(void)
{
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_socket, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {RW_COUNT(filter), filter};
    expect(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0);
    expect(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0) < 0);
}

/* FUZZ_SCRATCH and FUZZ_CORPUS are absolute paths of directories. */
int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc;
    (void)argv;
    const char *scratch = getenv("FUZZ_SCRATCH"), *corpus = getenv("FUZZ_CORPUS");
    expect(scratch && corpus);
    /* Starts the symbolizer, while programs still can be. */
    char name[64];
    __sanitizer_symbolize_pc(__builtin_return_address(0), "%f", name, sizeof name);
    expect(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    give_up_files(scratch, corpus);
    give_up_sockets();
    fuzz_begin(scratch);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    FUZZ_TARGET((struct rw_span){(const char *)data, size});
    return 0;
}
