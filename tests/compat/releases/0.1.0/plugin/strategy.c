/* A rollback strategy for rewind-bench. As it stands, it restarts the client on a rolled-back data
 * directory. Change `capture` and `rollback`, and keep the descriptor's promises true. */
#include <rewind/plugin.h>

#include <errno.h>
#include <stdlib.h>

/* What lasts from `open` to `close`. Keep nothing in globals: a plugin is opened many times. */
struct state {
    const struct rw_host *host;
    struct rw_run *run;
    uint64_t grace_ns;
};

static int open_state(const struct rw_host *host, struct rw_run *run, void **self,
                      struct rw_error *err)
{
    struct state *state = calloc(1, sizeof *state);
    if (!state)
        return host->fail(err, ENOMEM, "out of memory");
    state->host = host;
    state->run = run;
    state->grace_ns = host->option_number(run, "grace");
    *self = state;
    return 0;
}

/* Called once, after the pre-run steps: remember the state that every test starts from. */
static int capture(void *self, struct rw_error *err)
{
    const struct state *state = self;
    const struct rw_host *host = state->host;

    if (host->client_stop(state->run, state->grace_ns, err) < 0)
        return host->wrap(err, "letting the client save its state");
    return host->datadir_commit(state->run, err);
}

/* Called before each test: leave the client running in that state. The core checks its head. */
static int rollback(void *self, struct rw_error *err)
{
    const struct state *state = self;
    const struct rw_host *host = state->host;

    if (host->client_stop(state->run, 0, err) < 0)
        return -1;
    if (host->datadir_rollback(state->run, err) < 0)
        return -1;
    host->count(state->run, "restarts", 1);
    return host->client_start(state->run, err);
}

/* Users set these under `strategy_options`. */
static const struct rw_strategy_option options[] = {
    {"grace", RW_VALUE_DURATION, "2m", NULL, "How long the client may take to end at capture."},
    {0},
};

static const struct rw_strategy descriptor = {
    .struct_size = sizeof descriptor,
    .abi_major = RW_ABI_MAJOR,
    .name = "frozen",
    .summary = "Restarts the client on a rolled-back data directory",
    /* The promises: `rewind-bench plugins check` tests each of them. */
    .flags = RW_STRATEGY_FORGETS_BLOCKS | RW_STRATEGY_RESETS_DISK,
    .caches = RW_CACHES_COLD,
    .runtimes = (const char *const[]){"process", "podman", "docker", NULL},
    .options = options,
    .open = open_state,
    .capture = capture,
    .rollback = rollback,
    .close = free,
};

const struct rw_strategy *rw_strategy_entry(void)
{
    return &descriptor;
}
