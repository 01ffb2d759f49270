/* The client as /proc shows it. */
#pragma once

#include <limits.h>
#include <sys/stat.h>

#include "live-rewind/live.h"

typedef LR_ARRAY(int) lr_numbers;

/* Opens the handles in `lr`. A shell or init that only waits for one child stands for that child.
 */
int proc_open(struct live *lr, pid_t pid);
void proc_close(struct live *lr);

/* A file below /proc/PID, or one with an absolute path, to free; NULL with the error filled in. */
char *proc_read(struct live *lr, const char *format, ...) RW_FORMAT(2, 3);
int proc_link(struct live *lr, const char *name, char target[PATH_MAX]);
/* Replaces `numbers` with the names in "task" or "fd", sorted. */
int proc_list(struct live *lr, const char *directory, lr_numbers *numbers);

/* What follows `key` on the first line that starts with it, or NULL. */
const char *proc_field(const char *text, const char *key);
/* The number there, or 0. */
uint64_t proc_number(const char *text, const char *key, int base);
/* The line after this one; the text's end if there is none. */
const char *proc_next_line(const char *line);
/* The lines that start with `prefix`, to free; NULL with the error filled in. */
char *proc_lines(struct live *lr, const char *text, const char *prefix);
/* The number after the first `label` in a line, or 0. */
uint64_t proc_labelled(const char *line, const char *label, int base);
/* A number in the text of a `stat` file, or 0. Fields are counted as in proc(5). */
enum proc_stat_field { PROC_STAT_NAME = 2, PROC_STAT_MINOR_FAULTS = 10, PROC_STAT_CPU = 39 };
uint64_t proc_stat_field(const char *stat, enum proc_stat_field wanted);

/* A thread's id inside the client's PID namespace, or -1. */
pid_t proc_own_tid(struct live *lr, pid_t tid);
/* The minor faults of all the client's threads, those that have ended too. */
uint64_t proc_page_faults(struct live *lr);
bool proc_has_capability(struct live *lr, int capability);

/* The client's memory, whatever its protection. These two set only errno, and suit any thread. */
int proc_peek(struct live *lr, uint64_t address, void *bytes, size_t size);
int proc_poke(struct live *lr, uint64_t address, const void *bytes, size_t size);

/* An O_PATH descriptor of a path as the client sees it. Follows no link, and sets only errno. */
int proc_open_path(struct live *lr, const char *path);
/* A copy of one of the client's descriptors, or -1. */
int proc_take_fd(struct live *lr, int number);
/* Whether the client's standard input, output or error leads to that file. */
bool proc_is_standard_stream(struct live *lr, const struct stat *status);
/* Opens the file behind one of our descriptors anew; sets only errno. */
int proc_reopen(int fd, int flags);
