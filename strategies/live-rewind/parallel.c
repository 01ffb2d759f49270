/* Workers that take items from a shared counter. */
#include "live-rewind/parallel.h"

#include <sched.h>
#include <semaphore.h>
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

struct helpers {
    pthread_t threads[MAX_WORKERS];
    size_t count;
    sem_t wanted;
    struct work *_Atomic work; /* It is NULL once every item has been taken. */
    atomic_size_t at_work;
    atomic_bool must_end;
};

static void take_items(struct work *work)
{
    for (size_t i; work && !work->failed && (i = work->next++) < work->count;) {
        void *item = work->items + i * work->item_size;
        if (work->job(work->lr, item) < 0 && !atomic_exchange(&work->failed, true)) {
            work->failed_item = item;
            work->failed_errno = errno;
        }
    }
}

static void *help(void *argument)
{
    struct helpers *helpers = argument;
    while (sem_wait(&helpers->wanted), !helpers->must_end) {
        helpers->at_work++;
        take_items(helpers->work);
        helpers->at_work--;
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

bool parallel_start_thread(pthread_t *thread, void *(*run)(void *), void *argument)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int code = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = code;
    return code == 0;
}

int parallel_open(struct live *lr)
{
    struct helpers *helpers = lr->helpers = lr_alloc(lr, sizeof *helpers);
    if (!helpers)
        return -1;
    sem_init(&helpers->wanted, 0, 0);
    while (helpers->count + 1 < parallel_workers() &&
           parallel_start_thread(&helpers->threads[helpers->count], help, helpers))
        helpers->count++;
    return 0;
}

/* The scheduler often queues a thread behind its waker, for longer than the work takes. */
static void wake_elsewhere(struct helpers *helpers)
{
    cpu_set_t cpus = {0};
    sched_getaffinity(0, sizeof cpus, &cpus);
    CPU_CLR((size_t)sched_getcpu(), &cpus);
    for (size_t i = 0; i < helpers->count; i++)
        pthread_setaffinity_np(helpers->threads[i], sizeof cpus, &cpus);
    for (size_t i = 0; i < helpers->count; i++)
        sem_post(&helpers->wanted);
}

void *parallel_each(struct live *lr, void *items, size_t count, size_t item_size,
                    int (*job)(struct live *lr, void *item))
{
    struct helpers *helpers = lr->helpers;
    struct work work = {
        .lr = lr, .items = items, .count = count, .item_size = item_size, .job = job};
    helpers->work = &work;
    wake_elsewhere(helpers);
    take_items(&work);
    /* A helper whose CPU is slow to wake is not waited for. */
    helpers->work = NULL;
    while (helpers->at_work)
        sched_yield();
    errno = work.failed_errno;
    return work.failed_item;
}

void parallel_free(struct live *lr)
{
    struct helpers *helpers = lr->helpers;
    if (!helpers)
        return;
    helpers->must_end = true;
    wake_elsewhere(helpers);
    while (helpers->count)
        pthread_join(helpers->threads[--helpers->count], NULL);
    sem_destroy(&helpers->wanted);
    free(helpers);
}
