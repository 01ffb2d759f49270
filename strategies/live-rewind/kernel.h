/* Kernel interfaces that are newer than the oldest headers that the project builds with. */
#pragma once

#include <stdint.h>
#include <sys/ioctl.h>

#define LR_PAGE 4096ULL

/* PAGEMAP_SCAN, since Linux 6.7 */
struct lr_page_region {
    uint64_t start, end, categories;
};

struct lr_scan_arg {
    uint64_t size, flags, start, end, walk_end, vec, vec_len, max_pages;
    uint64_t category_inverted, category_mask, category_anyof_mask, return_mask;
};

#define LR_PAGEMAP_SCAN _IOWR('f', 16, struct lr_scan_arg)

enum {
    LR_SCAN_WP_MATCHING = 1 << 0,
    LR_SCAN_CHECK_WPASYNC = 1 << 1,

    LR_PAGE_IS_WPALLOWED = 1 << 0,
    LR_PAGE_IS_WRITTEN = 1 << 1,
    LR_PAGE_IS_FILE = 1 << 2,
    LR_PAGE_IS_PRESENT = 1 << 3,
    LR_PAGE_IS_SWAPPED = 1 << 4,
    LR_PAGE_IS_PFNZERO = 1 << 5,
    LR_PAGE_IS_HUGE = 1 << 6,
    LR_PAGE_IS_GUARD = 1 << 8, /* Linux has it since 6.15. */

    LR_UFFD_FEATURE_WP_UNPOPULATED = 1 << 13,
    LR_UFFD_FEATURE_WP_ASYNC = 1 << 15,

    LR_MADV_DONTNEED_LOCKED = 24,
    LR_MADV_GUARD_INSTALL = 102,
    LR_MADV_GUARD_REMOVE = 103,
    LR_MAP_DROPPABLE = 0x08,

    LR_AT_HANDLE_FID = 0x200,
    LR_FAN_REPORT_NAMES_AND_TARGET = 0x1e00, /* This is FAN_REPORT_DFID_NAME_TARGET. */

    LR_PTRACE_GET_RSEQ_CONFIGURATION = 0x420f,
};

struct lr_rseq_config {
    uint64_t address;
    uint32_t size, signature, flags, pad;
};

struct lr_sched_attr {
    uint32_t size, policy;
    uint64_t flags;
    int32_t nice;
    uint32_t priority;
    uint64_t runtime, deadline, period;
};

/* x86-64's NT_PRSTATUS. It is spelled out so that the plugin compiles on every architecture. */
struct lr_regs {
    uint64_t r15, r14, r13, r12, rbp, rbx, r11, r10, r9, r8, rax, rcx, rdx, rsi, rdi, orig_rax;
    uint64_t rip, cs, eflags, rsp, ss, fs_base, gs_base, ds, es, fs, gs;
};
