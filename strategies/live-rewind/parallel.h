/* Spreads work over the CPUs while the client is frozen. The helpers sleep at all other times. */
#pragma once

#include <pthread.h>

#include "live-rewind/live.h"

int parallel_open(struct live *lr);
void parallel_free(struct live *lr);

/* Calls `job` for each of `count` items. A job may not use the host; it returns 0, or -1 with
 * errno set. Returns NULL, or an item that failed, with errno set. */
void *parallel_each(struct live *lr, void *items, size_t count, size_t item_size,
                    int (*job)(struct live *lr, void *item));

#define lr_parallel(lr, array, job)                                                                \
    parallel_each(lr, (array)->at, (array)->count, sizeof *(array)->at, job)
/* How many threads that is at most. */
size_t parallel_workers(void);

/* The thread takes no signal: those stay with the thread that the core knows. Sets only errno. */
bool parallel_start_thread(pthread_t *thread, void *(*run)(void *), void *argument);
