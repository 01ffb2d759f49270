/* Workers that take items from a shared counter. */
#include "live-rewind/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>

/* The work is copying, which a few cores do as fast as the memory allows. */
enum { MAX_WORKERS = 8 };

struct work {
    struct live *lr;
    char *items;
    size_t count, item_size;
    int (*job)(struct live *lr, void *item);
    atomic_size_t next;
    atomic_bool failed;
    void *failed_item;
    int failed_errno;
};

static void *take_items(void *argument)
{
    struct work *work = argument;
    for (size_t i; !work->failed && (i = work->next++) < work->count;) {
        void *item = work->items + i * work->item_size;
        if (work->job(work->lr, item) < 0 && !atomic_exchange(&work->failed, true)) {
            work->failed_item = item;
            work->failed_errno = errno;
        }
    }
    return NULL;
}

size_t parallel_workers(void)
{
    cpu_set_t cpus;
    return sched_getaffinity(0, sizeof cpus, &cpus) == 0
               ? lr_min((size_t)CPU_COUNT(&cpus), MAX_WORKERS)
               : 1;
}

void *parallel_each(struct live *lr, void *items, size_t count, size_t item_size,
                    int (*job)(struct live *lr, void *item))
{
    struct work work = {
        .lr = lr, .items = items, .count = count, .item_size = item_size, .job = job};
    size_t wanted = lr_min(parallel_workers(), count);

    /* Signals stay with the thread that the core knows. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t helpers[MAX_WORKERS];
    size_t started = 0;
    /* The scheduler often queues a new thread behind its parent, for longer than the work takes. */
    pthread_attr_t elsewhere;
    pthread_attr_init(&elsewhere);
    cpu_set_t cpus = {0};
    sched_getaffinity(0, sizeof cpus, &cpus);
    CPU_CLR((size_t)sched_getcpu(), &cpus);
    pthread_attr_setaffinity_np(&elsewhere, sizeof cpus, &cpus);
    while (started + 1 < wanted &&
           pthread_create(&helpers[started], &elsewhere, take_items, &work) == 0)
        started++;
    pthread_attr_destroy(&elsewhere);
    pthread_sigmask(SIG_SETMASK, &before, NULL);

    take_items(&work);
    while (started)
        pthread_join(helpers[--started], NULL);
    errno = work.failed_errno;
    return work.failed_item;
}
