/* Errors, options, paths and allocation for the rest of the plugin. */
#include "live-rewind/live.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <time.h>

static atomic_bool push_dropped;

void lr_report_errno(struct live *lr, const char *format, ...)
{
    int code = errno;
    char text[1024];
    va_list args;
    va_start(args, format);
    (void)vsnprintf(text, sizeof text, format, args);
    va_end(args);
    lr->host->fail(lr->err, code, "%s: %s", text, strerror(code));
}

bool lr_option_is(struct live *lr, const char *key, const char *value)
{
    const char *text = lr->host->option(lr->run, key);
    return text && strcmp(text, value) == 0;
}

uint64_t lr_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

int lr_open_below(int directory_fd, const char *path, int flags, uint64_t resolve)
{
    struct open_how how = {.flags = (unsigned)(flags | O_NOFOLLOW | O_CLOEXEC),
                           .resolve = resolve | RESOLVE_NO_SYMLINKS};
    return (int)syscall(SYS_openat2, directory_fd, path, &how, sizeof how);
}

void *lr_alloc(struct live *lr, size_t size)
{
    void *memory = calloc(1, size ? size : 1);
    if (!memory)
        lr_report_errno(lr, "allocating %zu bytes", size);
    return memory;
}

char *lr_strdup(struct live *lr, const char *text)
{
    size_t size = strlen(text) + 1;
    char *copy = lr_alloc(lr, size);
    return copy ? memcpy(copy, text, size) : NULL;
}

bool lr_make_room(void *items_pointer, size_t *room, size_t count, size_t item_size)
{
    if (count < *room)
        return true;
    void *items;
    memcpy((void *)&items, items_pointer, sizeof items);
    size_t wanted = *room ? *room * 2 : 8;
    void *grown = reallocarray(items, wanted, item_size);
    if (!grown) {
        atomic_store(&push_dropped, true);
        return false;
    }
    memcpy(items_pointer, (void *)&grown, sizeof grown);
    *room = wanted;
    return true;
}

int lr_check_pushes(struct live *lr)
{
    return atomic_exchange(&push_dropped, false) ? lr_fail(lr, ENOMEM, "out of memory") : 0;
}
