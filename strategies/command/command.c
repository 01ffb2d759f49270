/* Gives each test a new client, on a data directory that the user's own programs put back. */
#include "common/handle.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_program(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

/* The host looks in the sbin directories too. */
static bool is_on_path(const char *name)
{
    const char *const lists[] = {getenv("PATH"), "/usr/local/sbin:/usr/sbin:/sbin"};
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++) {
        for (const char *dir = lists[i]; dir && *dir; dir += strspn(dir, ":")) {
            char path[PATH_MAX];
            int length = (int)strcspn(dir, ":");
            (void)snprintf(path, sizeof path, "%.*s/%s", length, dir, name);
            if (is_program(path))
                return true;
            dir += length;
        }
    }
    return false;
}

static int check_program(const struct handle *plugin, const char *key, struct rw_error *err)
{
    const char *program = plugin->host->option(plugin->run, key);
    if (!program || (strchr(program, '/') ? is_program(program) : is_on_path(program)))
        return 0;
    const char *advice = strchr(program, ' ') ? "; name a program, without arguments" : "";
    if (is_program(program))
        advice = " on PATH; put ./ before a file of the working directory";
    return plugin->host->fail(err, EINVAL, "the option '%s': '%s' is not an executable file%s", key,
                              program, advice);
}

static int preflight(void *self, struct rw_error *err)
{
    return check_program(self, "capture", err) < 0 ? -1 : check_program(self, "rollback", err);
}

/* Otherwise the kernel would write the program's work to the disk during a test. */
static int flush(const struct handle *plugin, const char *datadir, struct rw_error *err)
{
    plugin->host->phase(plugin->run, "write_back");
    int fd = open(datadir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int code = fd < 0 || syncfs(fd) < 0 ? errno : 0;
    if (fd >= 0)
        close(fd);
    return code ? plugin->host->fail(err, code, "%s: %s", datadir, strerror(code)) : 0;
}

static int run_program(const struct handle *plugin, const char *key, struct rw_error *err)
{
    const struct rw_host *host = plugin->host;
    const char *datadir = host->fact(plugin->run, "datadir");
    const char *const argv[] = {host->option(plugin->run, key), datadir,
                                host->fact(plugin->run, "work_dir"), NULL};
    const char *output = NULL;
    if (!argv[0])
        return 0;
    host->phase(plugin->run, "command");
    if (host->exec_output(plugin->run, argv, host->option_number(plugin->run, "timeout"), &output,
                          err) < 0 ||
        flush(plugin, datadir, err) < 0)
        return host->wrap(err, "the %s program", key);
    if (output && *output)
        host->log(plugin->run, RW_LEVEL_DEBUG, "%s: %s", argv[0], output);
    return 0;
}

/* A client keeps its newest state in memory, and writes it out only when asked to end. Its
 * container goes too, since that would keep the data directory's mount busy. */
static int capture(void *self, struct rw_error *err)
{
    const struct handle *plugin = self;
    const struct rw_host *host = plugin->host;
    if (host->client_stop(plugin->run, host->option_number(plugin->run, "stop_timeout"), err) < 0 ||
        host->client_remove(plugin->run, err) < 0)
        return -1;
    return run_program(plugin, "capture", err);
}

static int rollback(void *self, struct rw_error *err)
{
    const struct handle *plugin = self;
    const struct rw_host *host = plugin->host;
    if (host->client_remove(plugin->run, err) < 0 || run_program(plugin, "rollback", err) < 0)
        return -1;
    return host->client_start(plugin->run, err);
}

const struct rw_strategy *rw_strategy_entry(void)
{
    static const char *const runtimes[] = {"process", "podman", "docker", NULL};
    static const char *const required[] = {"rollback", NULL};
    static const struct rw_strategy_option options[] = {
        {.key = "capture",
         .type = RW_VALUE_TEXT,
         .help = "The program that saves the data directory, once, before the first test."},
        {.key = "rollback",
         .type = RW_VALUE_TEXT,
         .help = "The program that puts the data directory back, before each test."},
        {.key = "timeout",
         .type = RW_VALUE_DURATION,
         .fallback = "1h",
         .help = "How long each of the two programs may take. 0 is no limit."},
        {.key = "stop_timeout",
         .type = RW_VALUE_DURATION,
         .fallback = "5m",
         .help = "How long the client may take to save its state, once, before the first test."},
        {0},
    };
    /* RW_STRATEGY_RESETS_DISK is not set, since the datadir method need not be able to roll back.
     */
    static const struct rw_strategy strategy = {
        .struct_size = sizeof strategy,
        .abi_major = RW_ABI_MAJOR,
        .name = "command",
        .summary = "Starts a new client on a data directory that your own program has put back",
        .flags = RW_STRATEGY_FORGETS_BLOCKS,
        .caches = RW_CACHES_COLD,
        .runtimes = runtimes,
        .options = options,
        .required_options = required,
        .open = handle_open,
        .preflight = preflight,
        .capture = capture,
        .rollback = rollback,
        .close = free,
    };
    return &strategy;
}
