/* Questions about several processes at once, answered from /proc. */
#pragma once

#include "core/base/mem.h"

/* Gives the clock ticks from the boot to a process's start, or false if there is no such process.
 */
bool rw_process_start(int pid, uint64_t *ticks);
/* A process, then all its descendants. */
int *rw_process_tree(int pid, size_t *count) RW_RETURNS_NEW;
/* A process and the members of the group that it leads. For a `pid` of 0, all processes. */
int *rw_process_group(int pid, size_t *count) RW_RETURNS_NEW;
/* The resident memory of a process and all its descendants. */
uint64_t rw_process_tree_memory(int pid);
/* Whether a process group has a member that may still hold files or ports. */
bool rw_process_group_lives(int group);
/* The session of such a group, or -1 if it has no such member. */
int rw_process_group_session(int group);
/* How many processes the kernel has killed for want of memory since the boot. */
uint64_t rw_process_oom_kills(void);
/* Sends a signal to a process and all its descendants; with 0, to none. */
void rw_process_tree_signal(int pid, int signal);
