/* Capture and rewind, step by step. */
#include "live-rewind/rewind.h"

#include "live-rewind/descriptors/descriptors.h"
#include "live-rewind/files/files.h"
#include "live-rewind/files/watch.h"
#include "live-rewind/memory/drops.h"
#include "live-rewind/memory/layout.h"
#include "live-rewind/memory/memory.h"
#include "live-rewind/memory/pages.h"
#include "live-rewind/memory/precopy.h"
#include "live-rewind/memory/shared_files.h"
#include "live-rewind/memory/store.h"
#include "live-rewind/outside/foreign_writes.h"
#include "live-rewind/outside/kept_files.h"
#include "live-rewind/outside/names.h"
#include "live-rewind/outside/sysv.h"
#include "live-rewind/parallel.h"
#include "live-rewind/tracee/clocks.h"
#include "live-rewind/tracee/placement.h"
#include "live-rewind/tracee/proc.h"
#include "live-rewind/tracee/process.h"
#include "live-rewind/tracee/remote.h"
#include "live-rewind/tracee/threads.h"
#include "live-rewind/tracee/tracee.h"

#define MILLISECOND_NS 1000000ULL
/* How long a capture waits for a moment at which no thread is at work. */
#define CALM_PATIENCE_NS (1000 * MILLISECOND_NS)
/* Longer than a tick of the kernel's clock for file times. */
#define RETRY_NS (12 * MILLISECOND_NS)

static void phase(struct live *lr, const char *name)
{
    lr->host->phase(lr->run, name);
}

static bool all_threads_wait(struct live *lr)
{
    lr_each (thread, &lr->tracee->threads)
        if (!thread->waiting)
            return false;
    return true;
}

/* The core has waited for the start-up work. This steps around a timer that happens to be due,
 * whose work would be done again at the start of every test. */
static int freeze_when_idle(struct live *lr)
{
    uint64_t timeout_ns = lr->host->option_number(lr->run, "idle_timeout");
    uint64_t patience_ns = lr_min(CALM_PATIENCE_NS, timeout_ns);
    for (uint64_t start_ns = lr_now_ns();;) {
        if (tracee_freeze(lr) < 0)
            return -1;
        int busy = descriptors_check_idle(lr);
        uint64_t waited_ns = lr_now_ns() - start_ns;
        if (busy < 0 || (busy && waited_ns >= timeout_ns))
            return -1;
        if (!busy && (all_threads_wait(lr) || waited_ns >= patience_ns))
            return 0;
        if (tracee_thaw(lr) < 0 ||
            lr->host->sleep(lr->run, lr_max(RETRY_NS, waited_ns / 4), lr->err) < 0)
            return -1;
    }
}

static uint64_t own_memory_bytes(struct live *lr)
{
    LR_AUTO char *status = proc_read(lr, "/proc/self/status");
    return status ? proc_number(status, "RssAnon:", 10) << 10 : 0;
}

static int prepare_client(struct live *lr)
{
    return remote_install(lr) < 0 ? -1 : pages_open(lr);
}

static int capture_steps(struct live *lr)
{
    LR_AUTO lr_ranges precopied = {0};
    bool reads_ahead = lr_option_is(lr, "capture_mode", "read");
    if (proc_open(lr, lr->host->client_pid(lr->run)) < 0 || store_open(lr) < 0 ||
        parallel_open(lr) < 0 || names_watch(lr) < 0)
        return -1;
    if (reads_ahead) {
        phase(lr, "precopy");
        if (tracee_freeze(lr) < 0 || prepare_client(lr) < 0 || tracee_thaw(lr) < 0 ||
            precopy_memory(lr, &precopied) < 0 || layout_read_ahead(lr) < 0)
            return -1;
    }
    phase(lr, "freeze");
    if (freeze_when_idle(lr) < 0 || (!reads_ahead && prepare_client(lr) < 0))
        return -1;
    phase(lr, "threads");
    if (threads_capture(lr) < 0 || process_capture(lr) < 0 || sysv_capture(lr) < 0 ||
        clocks_capture(lr) < 0)
        return -1;
    phase(lr, "files");
    if (tree_capture(lr) < 0 || descriptors_capture(lr) < 0 || layout_capture(lr) < 0 ||
        shared_files_capture(lr) < 0)
        return -1;
    phase(lr, "memory");
    if (memory_capture(lr, &precopied) < 0)
        return -1;
    watch_reset(lr);
    names_reset(lr);
    return foreign_writes_watch(lr) < 0 ? -1 : lr_check_pushes(lr);
}

int rewind_capture(struct live *lr)
{
    uint64_t memory_before = own_memory_bytes(lr);
    lr->host->disconnect(lr->run);
    int status = capture_steps(lr);
    struct rw_error *err = lr->err;
    lr->err = status < 0 ? NULL : err;
    if (tracee_thaw(lr) < 0) {
        tracee_kill(lr);
        status = -1;
    }
    lr->err = err;
    if (status < 0 || store_settle(lr) < 0)
        return -1;
    lr_count(lr, "frozen_ns", lr->tracee->frozen_ns);
    /* Nothing large is freed during a capture, so its end is its peak. */
    lr_count(lr, "peak_extra_bytes", lr_max(own_memory_bytes(lr), memory_before) - memory_before);
    /* A write from now on must give a file a later time than the captured one. */
    return lr->host->sleep(lr->run, RETRY_NS, lr->err);
}

static int restore_steps(struct live *lr)
{
    phase(lr, "freeze");
    if (placement_begin(lr) < 0 || tracee_freeze(lr) < 0 || process_check(lr) < 0 ||
        sysv_check(lr) < 0 || foreign_writes_check_closed(lr) < 0 || names_check(lr) < 0)
        return -1;
    lr->host->disconnect(lr->run);
    /* Ending a thread writes to memory, and closing a file is an event in the data directory. */
    if (threads_end(lr, clocks_need_one_thread(lr)) < 0 || descriptors_close_new(lr) < 0)
        return -1;
    /* Files come before memory: cutting a file also takes the private pages of its mappings. */
    phase(lr, "files");
    if (layout_survey(lr) < 0 || shared_files_survey(lr) < 0)
        return -1;
    foreign_writes_reset(lr); /* The new descriptors, which were judged, are closed by now. */
    if (files_restore(lr) < 0 || outside_restore(lr) < 0)
        return -1;
    phase(lr, "mappings");
    /* A file that was only mapped is closed as it is unmapped. */
    if (layout_restore(lr) < 0 || remote_flush(lr) < 0 || foreign_writes_check_closed(lr) < 0 ||
        shared_files_protect(lr) < 0)
        return -1;
    phase(lr, "memory");
    /* Before the client's inotify descriptors are emptied, which see our reading too. */
    if (memory_restore(lr) < 0 || (lr->verify == LR_VERIFY_FULL && files_verify(lr) < 0))
        return -1;
    phase(lr, "descriptors");
    if (descriptors_restore(lr) < 0)
        return -1;
    if (lr->verify == LR_VERIFY_FULL) {
        phase(lr, "compare");
        if (descriptors_verify(lr) < 0 || layout_verify(lr) < 0)
            return -1;
    }
    phase(lr, "threads");
    if (process_restore(lr) < 0 || clocks_restore(lr) < 0 || threads_restore(lr) < 0 ||
        lr_check_pushes(lr) < 0)
        return -1;
    watch_reset(lr);
    drops_forget(lr);
    return tracee_thaw(lr);
}

static int or_kill(struct live *lr, int status)
{
    if (status < 0)
        tracee_kill(lr);
    return status;
}

int rewind_restore(struct live *lr)
{
    return or_kill(lr, restore_steps(lr));
}

static bool maps_datadir(struct live *lr)
{
    LR_AUTO_MAPS struct maps maps = {0};
    if (maps_read(lr, &maps) < 0)
        return true;
    lr_each (mapping, &maps.all)
        if (tree_contains(lr, mapping->path))
            return true;
    return false;
}

int rewind_release_cached(struct live *lr)
{
    if (!maps_datadir(lr))
        return 0;
    bool failed = tracee_freeze(lr) < 0 || maps_read(lr, &lr->layout->now) < 0 ||
                  shared_files_survey(lr) < 0 || layout_release_cached(lr) < 0;
    drops_forget(lr);
    return or_kill(lr, failed ? -1 : tracee_thaw(lr));
}

void rewind_free(struct live *lr)
{
    memory_free(lr);
    store_free(lr);
    shared_files_free(lr);
    drops_free(lr);
    layout_free(lr);
    descriptors_free(lr);
    outside_free(lr);
    names_free(lr);
    sysv_free(lr);
    tree_free(lr);
    clocks_free(lr);
    process_free(lr);
    threads_free(lr);
    remote_free(lr);
    placement_free(lr);
    tracee_free(lr);
    parallel_free(lr);
    proc_close(lr);
}
