/* The stub's code. It is empty on other architectures than x86-64. */
#include "live-rewind/tracee/stub.h"

#ifdef __x86_64__
#define X86(code) code
#else
#define X86(code) ""
#endif
#define LABEL(name) ".globl " #name "\n.hidden " #name "\n" #name ":\n"

// clang-format off
__asm__(
    ".pushsection .text\n"
    LABEL(lr_stub_start)
    ".Lstart:\n"
    LABEL(lr_stub_batch)
    X86("1:  mov (%rbx), %rax\n"
        "    mov 8(%rbx), %rdi\n"
        "    mov 16(%rbx), %rsi\n"
        "    mov 24(%rbx), %rdx\n"
        "    mov 32(%rbx), %r10\n"
        "    mov 40(%rbx), %r8\n"
        "    mov 48(%rbx), %r9\n"
        "    test %rax, %rax\n"
        "    jns 4f\n"
        "    call .Lhash\n"
        "    jmp 5f\n"
        "4:  syscall\n"
        "5:  mov %rax, 56(%rbx)\n"
        "    add $64, %rbx\n"
        "    dec %r12\n"
        "    jnz 1b\n"
        /* Not int3: a forced SIGTRAP would reset the client's handler. */
        "    mov $186, %eax\n" /* gettid */
        "    syscall\n"
        "    mov %eax, %edi\n"
        "    mov $19, %esi\n"  /* SIGSTOP */
        "    mov $200, %eax\n" /* tkill */
        "    syscall\n"
        "    ud2\n")
    LABEL(lr_stub_exit)
    X86("    xor %edi, %edi\n"
        "    mov $60, %eax\n" /* exit */
        "    syscall\n")
    LABEL(lr_stub_clock)
    X86("    cmp $1, %edi\n" /* CLOCK_MONOTONIC */
        "    je 2f\n"
        "    jmp *.Lstart+4096(%rip)\n"
        "2:  push %rsi\n"
        "    call *.Lstart+4096(%rip)\n"
        "    pop %rsi\n"
        "    mov (%rsi), %rdx\n"
        "    mov 8(%rsi), %rcx\n"
        "    sub .Lstart+4096+8(%rip), %rdx\n"
        "    sub .Lstart+4096+16(%rip), %rcx\n"
        "    jns 3f\n"
        "    add $1000000000, %rcx\n"
        "    dec %rdx\n"
        "3:  mov %rdx, (%rsi)\n"
        "    mov %rcx, 8(%rsi)\n"
        "    ret\n")
    LABEL(lr_stub_hash)
    X86(".Lhash:\n"
        "    vpxor %ymm0, %ymm0, %ymm0\n"
        "    vpxor %ymm1, %ymm1, %ymm1\n"
        "    xor %eax, %eax\n"
        "    mov (%rdi), %rcx\n"
        /* The page after the next is fetched meanwhile, or the last one. */
        "    lea -1(%rsi), %r8\n"
        "    mov $2, %r9d\n"
        "    cmp %r9, %r8\n"
        "    cmova %r9, %r8\n"
        "    shl $4, %r8\n"
        "    mov (%rdi,%r8), %r8\n"
        /* This kind of prefetch spares what the client has in the shared cache. */
        "6:  prefetchnta (%r8,%rax)\n"
        "    vmovdqu (%rcx,%rax), %ymm2\n"
        "    vpaddd (%rdx,%rax), %ymm2, %ymm3\n"
        "    vpaddd 4096(%rdx,%rax), %ymm2, %ymm2\n"
        "    vpsrlq $32, %ymm3, %ymm4\n"
        "    vpmuludq %ymm3, %ymm4, %ymm3\n"
        "    vpaddq %ymm3, %ymm0, %ymm0\n"
        "    vpsrlq $32, %ymm2, %ymm4\n"
        "    vpmuludq %ymm2, %ymm4, %ymm2\n"
        "    vpaddq %ymm2, %ymm1, %ymm1\n"
        "    add $32, %eax\n"
        "    cmp $4096, %eax\n"
        "    jne 6b\n"
        /* This adds up the four lanes of each sum. */
        "    vpunpcklqdq %ymm1, %ymm0, %ymm2\n"
        "    vpunpckhqdq %ymm1, %ymm0, %ymm3\n"
        "    vpaddq %ymm2, %ymm3, %ymm2\n"
        "    vextracti128 $1, %ymm2, %xmm3\n"
        "    vpaddq %xmm2, %xmm3, %xmm2\n"
        "    vmovdqu %xmm2, (%rdi)\n"
        "    add $16, %rdi\n"
        "    dec %rsi\n"
        "    jnz .Lhash\n"
        "    vzeroupper\n"
        "    ret\n")
    LABEL(lr_stub_end)
    ".popsection\n");
// clang-format on

bool stub_can_hash(void)
{
#ifdef __x86_64__
    return __builtin_cpu_supports("avx2");
#else
    return false;
#endif
}
