/* Scripted faults: what to play, and on which calls. */
#include "tools/refclient/faults.h"

#include "core/base/clock.h"
#include "core/base/file.h"
#include "core/base/units.h"
#include "tools/refclient/log.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static const char *const action_names[] = {
    [REF_NO_FAULT] = "none",
    [REF_EMPTY] = "empty",
    [REF_CUT] = "cut",
    [REF_CLOSE] = "close",
    [REF_HTTP] = "http",
    [REF_WRONG_ID] = "wrong-id",
    [REF_GARBAGE] = "garbage",
    [REF_DELAY] = "delay",
    [REF_ERROR] = "error",
    [REF_NO_METHOD] = "no-method",
    [REF_INVALID] = "invalid",
    [REF_ACCEPTED] = "accepted",
    [REF_SYNCING] = "syncing",
    [REF_SYNCING_EXECUTES] = "syncing-executes",
    [REF_GROW] = "grow",
    [REF_BACK_DOOR] = "back-door",
    [REF_DIE] = "die",
    [REF_HANG] = "hang",
    [REF_LIE] = "lie",
    [REF_FALSE] = "false",
    [REF_NEVER_READY] = "never-ready",
    [REF_LATE_ENGINE] = "late-engine",
    [REF_REPLAY] = "replay",
    NULL,
};

static int parse_action(const char *name, struct ref_fault *fault, struct rw_error *err)
{
    size_t action = REF_NO_FAULT + 1;
    while (action_names[action] && !rw_streq(action_names[action], name))
        action++;
    if (!action_names[action]) {
        RW_AUTO_FREE char *known = rw_list_join(action_names + 1, ", ");
        return rw_fail(err, EINVAL, "unknown action '%s'; there are %s", name, known);
    }
    fault->action = (enum ref_action)action;
    fault->status = action == REF_HTTP ? 500 : 1;
    fault->method = "engine_newPayload";
    if (action == REF_LIE || action == REF_FALSE)
        fault->method = "debug_";
    if (action >= REF_NEVER_READY)
        fault->method = REF_START;
    return 0;
}

static int parse_count(const char *text, uint64_t *count, struct rw_error *err)
{
    if (!rw_parse_u64(rw_span_of(text), 10, count) || !*count)
        return rw_fail(err, EINVAL, "'%s' is not a whole number from 1", text);
    return 0;
}

static int parse_step(const char *step, const char *text, struct ref_fault *fault,
                      struct rw_error *err)
{
    uint64_t number = 0;
    if (parse_count(text, &number, err) < 0)
        return -1;
    fault->block_hash = rw_streq(step, "pre-run") ? ref_hash_of_step(step, 0, number)
                                                  : ref_hash_of_step(step, number, 1);
    return 0;
}

static int parse_key(const char *key, const char *value, struct ref_fault *fault,
                     struct rw_error *err)
{
    if (rw_list_has(RW_ARGV("test", "setup", "cleanup", "pre-run"), key))
        return parse_step(key, value, fault, err);
    if (rw_streq(key, "block") && ref_hash_parse(rw_span_of(value), &fault->block_hash))
        return 0;
    if (rw_streq(key, "block"))
        return parse_count(value, &fault->block_number, err);
    if (rw_streq(key, "call"))
        return parse_count(value, &fault->first_call, err);
    if (rw_streq(key, "times"))
        return parse_count(value, &fault->times, err);
    if (rw_streq(key, "status"))
        return parse_count(value, &fault->status, err);
    if (rw_streq(key, "blocks"))
        return parse_count(value, &fault->blocks, err);
    if (rw_streq(key, "for"))
        return rw_parse_duration(value, &fault->duration_ns, err);
    if (rw_streq(key, "method"))
        fault->method = rw_strdup(value);
    else if (rw_streq(key, "text"))
        fault->text = rw_strdup(value);
    else
        return rw_fail(err, EINVAL, "unknown key '%s'", key);
    return 0;
}

static int parse_fault(const char *script, bool has_state, struct ref_fault *fault,
                       struct rw_error *err)
{
    *fault = (struct ref_fault){.script = script,
                                .text = "a scripted fault",
                                .blocks = 230,
                                .duration_ns = RW_SECOND,
                                .first_call = 1};
    RW_AUTO_STRV struct rw_strv parts = {0};
    rw_strv_split(&parts, script, ',');
    if (parse_action(parts.count ? parts.items[0] : "", fault, err) < 0)
        return -1;
    for (size_t i = 1; i < parts.count; i++) {
        char *value = parts.items[i];
        const char *key = strsep(&value, "=");
        if (value && parse_key(key, value, fault, err) < 0)
            return -1;
        if (value)
            continue;
        if (!rw_streq(key, "once"))
            return rw_fail(err, EINVAL, "'%s' is neither KEY=VALUE nor 'once'", key);
        if (!has_state)
            return rw_fail(err, EINVAL, "'once' needs --fault-state, to outlast a reset");
        fault->times = 1;
    }
    return 0;
}

int ref_faults_parse(struct ref_faults *faults, const struct ref_settings *settings,
                     struct rw_error *err)
{
    *faults =
        (struct ref_faults){.state_path = settings->fault_state_path, .datadir = settings->datadir};
    for (size_t i = 0; i < settings->faults.count; i++) {
        const char *script = settings->faults.items[i];
        if (parse_fault(script, faults->state_path, RW_APPEND(faults->items, faults->count), err) <
            0)
            return rw_wrap(err, "--fault=%s", script);
    }
    return 0;
}

static bool matches(const struct ref_fault *fault, const char *method, const struct ref_hash *hash,
                    uint64_t number)
{
    if (fault->block_hash.text[0] && !(hash && rw_streq(hash->text, fault->block_hash.text)))
        return false;
    if (fault->block_number && fault->block_number != number)
        return false;
    return rw_starts_with(method, fault->method);
}

/* The file holds a counter for each fault. It is open only for a moment, so that no checkpoint
 * knows of it. */
static void count_call(const struct ref_faults *faults, size_t index)
{
    uint64_t *calls = &faults->items[index].calls;
    if (!faults->state_path) {
        ++*calls;
        return;
    }
    RW_AUTO_CLOSE int fd = open(faults->state_path, O_RDWR | O_CREAT | O_CLOEXEC, 0644);
    off_t offset = (off_t)(index * sizeof *calls);
    if (pread(fd, calls, sizeof *calls, offset) != sizeof *calls)
        *calls = 0;
    ++*calls;
    if (pwrite(fd, calls, sizeof *calls, offset) != sizeof *calls) {
        ref_log("CRIT", "cannot write the fault state %s", faults->state_path);
        _exit(EXIT_FAILURE);
    }
}

static void grow(const char *path)
{
    RW_AUTO_CLOSE int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (write(fd, "\n", 1) != 1) {
        ref_log("CRIT", "cannot append to %s", path);
        _exit(EXIT_FAILURE);
    }
}

/* A change through another name causes no event in the data directory. */
static void change_through_back_door(const char *datadir, const char *door)
{
    RW_AUTO_FREE char *path = rw_path_join(datadir, "state/000000.dat");
    if (link(path, door) < 0 || chmod(door, S_IRWXU) < 0 || unlink(door) < 0) {
        ref_log("CRIT", "cannot change %s through %s", path, door);
        _exit(EXIT_FAILURE);
    }
}

void ref_sleep_until(int64_t instant_ns)
{
    struct timespec instant = {instant_ns / RW_SECOND, instant_ns % RW_SECOND};
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &instant, NULL) == EINTR)
        continue;
}

const struct ref_fault *ref_faults_fire(struct ref_faults *faults, const char *method,
                                        const struct ref_hash *hash, uint64_t number)
{
    static const struct ref_fault none = {.action = REF_NO_FAULT};
    const struct ref_fault *fired = &none;
    for (size_t i = 0; i < faults->count; i++) {
        const struct ref_fault *fault = &faults->items[i];
        if (!matches(fault, method, hash, number))
            continue;
        count_call(faults, i);
        if (fired == &none && fault->calls >= fault->first_call &&
            (!fault->times || fault->calls - fault->first_call < fault->times))
            fired = fault;
    }

    if (fired != &none)
        ref_log("ERROR", "playing fault %s", fired->script);
    if (fired->action == REF_DIE)
        _exit((int)fired->status);
    if (fired->action == REF_GROW)
        grow(fired->text);
    if (fired->action == REF_BACK_DOOR)
        change_through_back_door(faults->datadir, fired->text);
    if (fired->action == REF_DELAY)
        ref_sleep_until(rw_now_ns() + fired->duration_ns);
    return fired;
}
