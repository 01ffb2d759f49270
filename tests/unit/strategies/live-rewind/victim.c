#include "tests/unit/strategies/live-rewind/victim.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "core/base/child.h"
#include "core/base/file.h"
#include "plugins/loader.h"
#include "plugins/options.h"

enum { MAX_COUNTERS = 32, ROUNDS = 3 };

void (*host_on_phase)(const char *name);

static struct rw_plugin plugin;
static struct rw_plugin_options options;
static void *self;
static pid_t victim;
static int requests = -1, answers = -1;
static struct {
    const char *name;
    int64_t value;
} counters[MAX_COUNTERS];

// NOLINTBEGIN(misc-unused-parameters): the services have the signatures of the host's table

static int fail(struct rw_error *err, int code, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    rw_error_vset(err, code, format, args);
    va_end(args);
    return -1;
}

static int error_code(const struct rw_error *err)
{
    return err->code;
}

static void say(struct rw_run *run, enum rw_level level, const char *format, ...)
{
}

static const char *option(struct rw_run *run, const char *key)
{
    return rw_plugin_options_text(&options, key);
}

static uint64_t option_number(struct rw_run *run, const char *key)
{
    return rw_plugin_options_number(&options, key);
}

static const char *fact(struct rw_run *run, const char *key)
{
    if (strcmp(key, "work_dir") == 0)
        return scratch_dir();
    return strstr(key, "datadir") ? scratch_path("data") : NULL;
}

static int client_pid(struct rw_run *run)
{
    return victim;
}

static int datadir_commit(struct rw_run *run, struct rw_error *err)
{
    return rw_exec(
        RW_ARGV("cp", "-aT", "--reflink=auto", scratch_path("data"), scratch_path("baseline")),
        NULL, err);
}

static int datadir_baseline(struct rw_run *run, const char **path, struct rw_error *err)
{
    *path = scratch_path("baseline");
    return 0;
}

static void disconnect(struct rw_run *run)
{
}

static int pause_for(struct rw_run *run, uint64_t duration_ns, struct rw_error *err)
{
    return usleep((useconds_t)(duration_ns / 1000));
}

static void phase(struct rw_run *run, const char *name)
{
    if (host_on_phase)
        host_on_phase(name);
}

static int64_t *counter(const char *name)
{
    size_t i = 0;
    while (counters[i].name && strcmp(counters[i].name, name) != 0)
        i++;
    counters[i].name = name;
    return &counters[i].value;
}

static void count(struct rw_run *run, const char *name, int64_t amount)
{
    *counter(name) += amount;
}

int64_t host_counter(const char *name)
{
    return *counter(name);
}

// NOLINTEND(misc-unused-parameters)

static const struct rw_host host = {
    .struct_size = sizeof host,
    .fail = fail,
    .error_code = error_code,
    .log = say,
    .option = option,
    .option_number = option_number,
    .fact = fact,
    .client_pid = client_pid,
    .datadir_commit = datadir_commit,
    .datadir_baseline = datadir_baseline,
    .disconnect = disconnect,
    .sleep = pause_for,
    .phase = phase,
    .count = count,
};

static _Noreturn void serve(int in, int out)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_PTRACER, getppid()); /* for a harness that is the test's child */
    dup2(in, STDIN_FILENO);
    dup2(out, STDOUT_FILENO);
    close_range(STDERR_FILENO + 1, ~0U, 0);
    for (victim_step *step; read(STDIN_FILENO, (void *)&step, sizeof step) == sizeof step;) {
        bool result = step();
        if (write(STDOUT_FILENO, &result, sizeof result) < 0)
            break;
    }
    _exit(1);
}

static void open_plugin(const char *words)
{
    struct rw_error err;
    assert_ok(rw_plugin_load("live-rewind", NULL, &plugin, &err));
    options.table = plugin.strategy.options;
    assert_ok(rw_plugin_options_set(&options, "verify", "full", &err));
    char key[32];
    char value[32];
    for (int used = 0; sscanf(words, " %31[^=]=%31s%n", key, value, &used) == 2; words += used)
        assert_ok(rw_plugin_options_set(&options, key, value, &err));
    assert_ok(plugin.strategy.open(&host, NULL, &self, &err));
    if (plugin.strategy.preflight(self, &err) < 0)
        cr_skip_test("%s", err.message);
}

void victim_start(const char *words, victim_step *prepare)
{
    open_plugin(words);
    int down[2];
    int up[2];
    mkdir(scratch_path("data"), 0700);
    cr_assert(pipe2(down, O_CLOEXEC) == 0 && pipe2(up, O_CLOEXEC) == 0);
    cr_assert(chdir(scratch_path("data")) == 0);
    (void)signal(SIGPIPE, SIG_IGN);
    victim = fork();
    cr_assert(victim >= 0);
    if (victim == 0)
        serve(down[0], up[1]);
    close(down[0]);
    close(up[1]);
    requests = down[1];
    answers = up[0];
    cr_assert(victim_does(prepare), "the victim could not prepare");
}

bool victim_does(victim_step *step)
{
    bool result = false;
    cr_assert(write(requests, (void *)&step, sizeof step) == sizeof step &&
                  read(answers, &result, sizeof result) == sizeof result,
              "the victim died");
    return result;
}

pid_t victim_pid(void)
{
    return victim;
}

int victim_end_signal(void)
{
    int status = 0;
    cr_assert(waitpid(victim, &status, 0) == victim);
    victim = 0;
    return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}

void victim_stop(void)
{
    struct rw_error err;
    plugin.strategy.close(self);
    if (victim) {
        kill(victim, SIGKILL);
        victim_end_signal();
    }
    close(requests);
    close(answers);
    memset(counters, 0, sizeof counters);
    rw_plugin_options_free(&options);
    rw_plugin_unload(&plugin);
    cr_assert(chdir("/") == 0);
    assert_ok(
        rw_exec(RW_ARGV("rm", "-rf", scratch_path("data"), scratch_path("baseline")), NULL, &err));
}

static int call(int (*callback)(void *, struct rw_error *), struct rw_error *err)
{
    memset(counters, 0, sizeof counters);
    return callback(self, err);
}

int host_try_capture(struct rw_error *err)
{
    return call(plugin.strategy.capture, err);
}

void host_capture(void)
{
    struct rw_error err;
    assert_ok(host_try_capture(&err));
}

int host_try_rewind(struct rw_error *err)
{
    return call(plugin.strategy.rollback, err);
}

int host_try_checked_rewind(struct rw_error *err)
{
    return call(plugin.strategy.checked_rollback, err);
}

void host_rewind(void)
{
    struct rw_error err;
    assert_ok(host_try_rewind(&err));
}

bool host_time(victim_step *step)
{
    struct rw_error err;
    assert_ok(call(plugin.strategy.before_timed, &err));
    cr_assert(victim_does(step));
    int answer = call(plugin.strategy.after_timed, &err);
    cr_assert(answer == 0 || answer == RW_ASK_RETAKE, "%s", err.message);
    return answer == RW_ASK_RETAKE;
}

void host_drop_caches(void)
{
    struct rw_error err;
    assert_ok(call(plugin.strategy.before_cache_drop, &err));
}

void need_root(void)
{
    if (geteuid() != 0)
        cr_skip_test("needs root");
}

void expect_rewound(victim_step *prepare, victim_step *change, victim_step *check)
{
    static const char *const modes[] = {"clock=jump", "untracked_memory=0 capture_mode=read"};
    for (size_t i = 0; i < sizeof modes / sizeof *modes; i++) {
        victim_start(modes[i], prepare);
        host_capture();
        cr_assert(victim_does(check), "%s: the capture changed the state", modes[i]);
        for (int round = 0; round < ROUNDS; round++) {
            host_rewind();
            cr_assert(victim_does(change), "%s, round %d: the change failed", modes[i], round);
            cr_assert(!victim_does(check), "%s: the check does not notice the change", modes[i]);
            host_rewind();
            cr_assert(victim_does(check), "%s, round %d: the state is not back", modes[i], round);
        }
        victim_stop();
    }
}

void expect_full_reset(victim_step *prepare, victim_step *change, const char *reason)
{
    struct rw_error err = {0};
    victim_start("", prepare);
    host_capture();
    host_rewind();
    cr_assert(victim_does(change));
    cr_assert(host_try_rewind(&err) == RW_ASK_FULL_RESET, "no full reset: %s", err.message);
    cr_assert(strstr(err.message, reason), "'%s' lacks '%s'", err.message, reason);
    cr_assert(victim_end_signal() == SIGKILL);
    victim_stop();
}

bool nothing(void)
{
    return true;
}

void expect_refused(victim_step *prepare, const char *reason)
{
    struct rw_error err;
    victim_start("idle_timeout=50ms", prepare);
    assert_fails_with(host_try_capture(&err), reason);
    cr_assert(victim_does(nothing));
    victim_stop();
}

char *map_filled(size_t pages, char byte)
{
    char *bytes =
        mmap(NULL, pages * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(bytes, pages * PAGE, MADV_NOHUGEPAGE);
    return byte ? memset(bytes, byte, pages * PAGE) : bytes;
}

bool is_filled(const char *bytes, size_t size, char byte)
{
    return bytes[0] == byte && memcmp(bytes, bytes + 1, size - 1) == 0;
}

bool put_file(const char *path, const char *text)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0644);
    bool written = write(fd, text, strlen(text)) == (ssize_t)strlen(text);
    return close(fd) == 0 && written;
}

bool file_is(const char *path, const char *text)
{
    char found[256] = "";
    int fd = open(path, O_RDONLY);
    ssize_t size = read(fd, found, sizeof found - 1);
    close(fd);
    return size >= 0 && strcmp(found, text) == 0;
}
