/* Spreads work over the CPUs while the client is frozen. No thread outlives the call. */
#pragma once

#include "live-rewind/live.h"

/* Calls `job` for each of `count` items. A job may not use the host; it returns 0, or -1 with
 * errno set. Returns NULL, or an item that failed, with errno set. */
void *parallel_each(struct live *lr, void *items, size_t count, size_t item_size,
                    int (*job)(struct live *lr, void *item));

#define lr_parallel(lr, array, job)                                                                \
    parallel_each(lr, (array)->at, (array)->count, sizeof *(array)->at, job)
/* How many threads that is at most. */
size_t parallel_workers(void);
