/* live-rewind: keeps the client's process, and writes back only what a test changed. This file is
 * the descriptor and its callbacks; rewind.c has the steps. */
#include "common/connections.h"
#include "live-rewind/memory/tracking_faults.h"
#include "live-rewind/preflight.h"
#include "live-rewind/rewind.h"

#define STOP_GRACE_NS 60000000000ULL

static struct live *enter(void *self, struct rw_error *err)
{
    struct live *lr = self;
    lr->err = err;
    return lr;
}

static int live_open(const struct rw_host *host, struct rw_run *run, void **self,
                     struct rw_error *err)
{
    struct live *lr = calloc(1, sizeof *lr);
    if (!lr)
        return host->fail(err, ENOMEM, "out of memory");
    lr->host = host;
    lr->run = run;
    lr->pidfd = lr->proc_fd = lr->mem_fd = lr->pagemap_fd = lr->uffd = lr->fanotify_fd = -1;
    if (lr_option_is(lr, "verify", "changed"))
        lr->verify = LR_VERIFY_CHANGED;
    if (lr_option_is(lr, "verify", "full"))
        lr->verify = LR_VERIFY_FULL;
    *self = lr;
    return 0;
}

static void live_close(void *self)
{
    rewind_free(enter(self, NULL));
    free(self);
}

static int live_preflight(void *self, struct rw_error *err)
{
    return preflight_check(enter(self, err));
}

static int live_capture(void *self, struct rw_error *err)
{
    struct live *lr = enter(self, err);
    const struct rw_host *host = lr->host;
    if (host->option_number(lr->run, "restart_container") &&
        (host->client_stop(lr->run, STOP_GRACE_NS, err) < 0 ||
         host->client_start(lr->run, err) < 0))
        return host->wrap(err, "restarting the client");
    /* A plain process shares the host's network, where we cut nothing. */
    const char *runtime = host->fact(lr->run, "runtime");
    if (runtime && strcmp(runtime, "process") != 0 &&
        connections_end(host, lr->run, host->option_number(lr->run, "idle_timeout"), err) < 0)
        return -1;
    lr->captured_at = time(NULL);
    return rewind_capture(lr);
}

static int live_rollback(void *self, struct rw_error *err)
{
    struct live *lr = enter(self, err);
    if (rewind_restore(lr) == 0)
        return 0;
    return lr->host->error_code(err) == LR_CANNOT ? RW_ASK_FULL_RESET : -1;
}

static int live_checked_rollback(void *self, struct rw_error *err)
{
    struct live *lr = enter(self, err);
    enum lr_verify configured = lr->verify;
    lr->verify = LR_VERIFY_FULL;
    lr->spot_checks = configured != LR_VERIFY_FULL;
    int result = live_rollback(self, err);
    lr->verify = configured;
    lr->spot_checks = false;
    return result;
}

static int live_before_timed(void *self, struct rw_error *err)
{
    return tracking_faults_begin(enter(self, err));
}

static int live_after_timed(void *self, struct rw_error *err)
{
    return tracking_faults_end(enter(self, err));
}

static int live_before_cache_drop(void *self, struct rw_error *err)
{
    struct live *lr = enter(self, err);
    return lr->memory ? rewind_release_cached(lr) : 0;
}

/* CAP_SYS_ADMIN all but ends a container's isolation, so it takes the user's word. */
static const char *const *live_client_capabilities(void *self)
{
    static const char *const for_threads[] = {"CAP_CHECKPOINT_RESTORE", NULL};
    static const char *const for_clock[] = {"CAP_SYS_ADMIN", NULL};
    return lr_option_is(enter(self, NULL), "clock", "namespace") ? for_clock : for_threads;
}

#define CHOICES(...) ((const char *const[]){__VA_ARGS__, NULL})

static const struct rw_strategy_option options[] = {
    {"verify", RW_VALUE_TEXT, "off", CHOICES("off", "changed", "full"),
     "After each rewind, compare what was written back, or all memory and files, with the "
     "capture."},
    {"check_bytes", RW_VALUE_SIZE, "256m", NULL,
     "How much of the data directory a thorough check reads, under 'auto' and 'clients check'."},
    {"capture_mode", RW_VALUE_TEXT, "stop", CHOICES("stop", "read"),
     "Copy memory while the client is frozen, or mostly while it runs."},
    {"untracked_memory", RW_VALUE_SIZE, "256m", NULL,
     "How much memory may be checked at every rewind, so that writing to it costs no fault."},
    {"saved_memory", RW_VALUE_TEXT, "auto", CHOICES("auto", "ram", "file"),
     "Where the copy of the client's memory lives. 'auto' takes a file when RAM is short."},
    {"saved_memory_dir", RW_VALUE_TEXT, NULL, NULL,
     "The directory of that file. By default, the run's work directory."},
    {"clock", RW_VALUE_TEXT, "auto", CHOICES("auto", "namespace", "jump"),
     "How the client's monotonic clock is set back. 'jump' leaves it alone."},
    {"ignored_files", RW_VALUE_TEXT, NULL, NULL,
     "Files outside the data directory that hold no state, such as logs: patterns, separated by "
     "':'."},
    {"idle_timeout", RW_VALUE_DURATION, "10s", NULL,
     "How long the capture waits for the client to close its connections."},
    {"restart_container", RW_VALUE_BOOL, "false", NULL,
     "Stop and start the client before the capture."},
    {0},
};

static const struct rw_strategy strategy = {
    .struct_size = sizeof strategy,
    .abi_major = RW_ABI_MAJOR,
    .name = "live-rewind",
    .summary = "Writes back only the memory and files that changed, into the living process",
    .flags = RW_STRATEGY_FORGETS_BLOCKS | RW_STRATEGY_RESETS_DISK | RW_STRATEGY_READS_BASELINE |
             RW_STRATEGY_NEEDS_TRIAL,
    .caches = RW_CACHES_AS_CAPTURED,
    .rank = 50,
    .runtimes = CHOICES("process", "podman", "docker"),
    .options = options,
    .open = live_open,
    .capture = live_capture,
    .rollback = live_rollback,
    .close = live_close,
    .preflight = live_preflight,
    .before_timed = live_before_timed,
    .after_timed = live_after_timed,
    .before_cache_drop = live_before_cache_drop,
    .client_capabilities = live_client_capabilities,
    .checked_rollback = live_checked_rollback,
};

const struct rw_strategy *rw_strategy_entry(void)
{
    return &strategy;
}
