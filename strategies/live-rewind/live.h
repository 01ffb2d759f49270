/* What all parts of the live-rewind plugin share: the client, errors, and growing arrays.
 *
 * Each part owns one kind of the client's state, behind a pointer in `struct live`, and has
 * functions to capture, restore and free it. rewind.c alone knows their order. */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>
#include <time.h>
#include <unistd.h>

#include <rewind/plugin.h>

#include "live-rewind/kernel.h"

enum lr_verify { LR_VERIFY_OFF, LR_VERIFY_CHANGED, LR_VERIFY_FULL };

struct live {
    const struct rw_host *host;
    struct rw_run *run;
    struct rw_error *err; /* It belongs to the callback in progress. */
    enum lr_verify verify;
    bool spot_checks; /* A full verification reads only a bounded part of the data directory. */
    time_t captured_at;

    pid_t pid;
    pid_t own_pid; /* The client knows itself by this number. */
    int pidfd, proc_fd, mem_fd, pagemap_fd, uffd, fanotify_fd;
    uint64_t guard_category; /* It is LR_PAGE_IS_GUARD if the kernel knows that. */
    bool scans_quickly;      /* See pages_scan_quickly. */

    struct helpers *helpers;
    struct tracee *tracee;
    struct placement *placement;
    struct remote *remote;
    struct threads *threads;
    struct process *process;
    struct clocks *clocks;
    struct layout *layout;
    struct shared_files *shared_files;
    struct drops *drops;
    struct store *store;
    struct memory *memory;
    struct descriptors *descriptors;
    struct tree *tree;
    struct outside *outside;
    struct names *names;
    struct sysv *sysv;
};

/* The error code for a state of the client that cannot be put back. */
#define LR_CANNOT ENOTRECOVERABLE

#define lr_fail(lr, code, ...) ((lr)->host->fail((lr)->err, (code), __VA_ARGS__), -1)
#define lr_cannot(lr, ...) lr_fail(lr, LR_CANNOT, __VA_ARGS__)
#define lr_log(lr, level, ...) (lr)->host->log((lr)->run, RW_LEVEL_##level, __VA_ARGS__)
#define lr_count(lr, name, amount) (lr)->host->count((lr)->run, name, (int64_t)(amount))
/* Fails with "<text>: <errno's text>". */
#define lr_errno(lr, ...) (lr_report_errno(lr, __VA_ARGS__), -1)
void lr_report_errno(struct live *lr, const char *format, ...) RW_FORMAT(2, 3);

bool lr_option_is(struct live *lr, const char *key, const char *value);
uint64_t lr_now_ns(void);
/* openat2, which follows no symbolic link, with any further RESOLVE_ flags. Sets only errno. */
int lr_open_below(int directory_fd, const char *path, int flags, uint64_t resolve);

/* Zeroed memory, or NULL with the error filled in. */
void *lr_alloc(struct live *lr, size_t size);
char *lr_strdup(struct live *lr, const char *text);

/* A growing array. A push that finds no memory is dropped and remembered, on any thread: nothing
 * may be relied on, and the client may not run, before lr_check_pushes has passed. */
#define LR_ARRAY(type)                                                                             \
    struct {                                                                                       \
        type *at;                                                                                  \
        size_t count, room;                                                                        \
    }
#define lr_push(array, ...)                                                                        \
    (lr_make_room((void *)&(array)->at, &(array)->room, (array)->count,                            \
                  sizeof(__typeof__(*(array)->at)))                                                \
         ? (void)((array)->at[(array)->count++] = (__VA_ARGS__))                                   \
         : (void)0)
#define lr_each(item, array)                                                                       \
    for (__typeof__(*(array)->at) *(item) = (array)->at;                                           \
         (item) && (item) < (array)->at + (array)->count; (item)++)
bool lr_make_room(void *items_pointer, size_t *room, size_t count, size_t item_size);
int lr_check_pushes(struct live *lr);

#define LR_COUNT(array) (sizeof(array) / sizeof *(array))

static inline uint64_t lr_min(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t lr_max(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static inline uint64_t lr_page_up(uint64_t bytes)
{
    return (bytes + LR_PAGE - 1) & ~(LR_PAGE - 1);
}

static inline bool lr_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* An address in the client, for an interface that wants a pointer. */
static inline void *lr_pointer(uint64_t address)
{
    return (void *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr): never dereferenced
}

static inline void lr_close(int *fd)
{
    int saved_errno = errno;
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    errno = saved_errno;
}

/* Frees a pointer, or an LR_ARRAY, whose first member is one. */
static inline void lr_release(void *pointer_to_pointer)
{
    void *pointer;
    memcpy((void *)&pointer, pointer_to_pointer, sizeof pointer);
    free(pointer);
}

#define LR_AUTO_FD __attribute__((cleanup(lr_close)))
#define LR_AUTO __attribute__((cleanup(lr_release)))
