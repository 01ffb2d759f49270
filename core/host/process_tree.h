/* Questions about several processes at once, answered from /proc. */
#pragma once

#include "core/base/mem.h"

/* A process, then all its descendants. */
int *rw_process_tree(int pid, size_t *count) RW_RETURNS_NEW;
/* The resident memory of a process and all its descendants. */
uint64_t rw_process_tree_memory(int pid);
/* Of the one process, since its start; 0 if it is gone. */
uint64_t rw_process_page_faults(int pid);
/* Waits until none of a process's threads has run or waited for the disk in several looks in a
 * row, but no longer than `timeout_ns`. Fails only when cancelled. */
int rw_process_await_idle(int pid, int64_t timeout_ns, struct rw_error *err);
/* Whether a process group has a member that may still hold files or ports. */
bool rw_process_group_lives(int group);
/* The session of such a group, or -1 if it has no such member. */
int rw_process_group_session(int group);
/* How many processes the kernel has killed for want of memory since the boot. */
uint64_t rw_process_oom_kills(void);
/* Sends a signal to a process and all its descendants; with 0, to none. */
void rw_process_tree_signal(int pid, int signal);
