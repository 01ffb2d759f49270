#include "live-rewind/memory/drops.h"

#include <linux/userfaultfd.h>
#include <poll.h>
#include <sys/eventfd.h>

#include "live-rewind/memory/pages.h"
#include "live-rewind/parallel.h"

struct drops {
    int uffd, end_fd;
    pthread_t reader;
    bool has_reader;
    pthread_mutex_t lock; /* It also covers the reading, which lets the client go on. */
    lr_ranges dropped;
};

static void *read_events(void *argument)
{
    struct drops *drops = argument;
    struct pollfd news[] = {{drops->uffd, POLLIN, 0}, {drops->end_fd, POLLIN, 0}};
    while (poll(news, LR_COUNT(news), -1) < 0 || !news[1].revents) {
        struct uffd_msg event;
        pthread_mutex_lock(&drops->lock);
        if (read(drops->uffd, &event, sizeof event) == sizeof event &&
            event.event == UFFD_EVENT_REMOVE)
            ranges_add(&drops->dropped, event.arg.remove.start, event.arg.remove.end);
        pthread_mutex_unlock(&drops->lock);
    }
    return NULL;
}

int drops_watch(struct live *lr)
{
    if (lr->drops)
        return lr->drops->uffd;
    struct drops *drops = lr->drops = lr_alloc(lr, sizeof *drops);
    if (!drops)
        return -1;
    *drops = (struct drops){.end_fd = -1, .lock = PTHREAD_MUTEX_INITIALIZER};
    if ((drops->uffd = pages_new_tracker(lr, UFFD_FEATURE_EVENT_REMOVE)) < 0)
        return -1;
    drops->end_fd = eventfd(0, EFD_CLOEXEC);
    drops->has_reader =
        drops->end_fd >= 0 && parallel_start_thread(&drops->reader, read_events, drops);
    return drops->has_reader ? drops->uffd : lr_errno(lr, "watching the client's mapped database");
}

void drops_bring_reader_here(struct live *lr)
{
    cpu_set_t here = {0};
    CPU_SET((size_t)sched_getcpu(), &here);
    if (lr->drops)
        pthread_setaffinity_np(lr->drops->reader, sizeof here, &here);
}

lr_ranges drops_within(struct live *lr, struct range range)
{
    pthread_mutex_lock(&lr->drops->lock);
    lr_ranges dropped = ranges_within(&lr->drops->dropped, range.start, range.end);
    pthread_mutex_unlock(&lr->drops->lock);
    return dropped;
}

void drops_forget(struct live *lr)
{
    if (!lr->drops)
        return;
    pthread_mutex_lock(&lr->drops->lock);
    lr->drops->dropped.count = 0;
    pthread_mutex_unlock(&lr->drops->lock);
}

void drops_free(struct live *lr)
{
    struct drops *drops = lr->drops;
    if (!drops)
        return;
    if (drops->has_reader) {
        eventfd_write(drops->end_fd, 1);
        pthread_join(drops->reader, NULL);
    }
    lr_close(&drops->uffd);
    lr_close(&drops->end_fd);
    free(drops->dropped.at);
    free(drops);
}
