#include "core/trial/soundness.h"

#include "core/base/cancel.h"
#include "core/base/log.h"
#include "core/base/units.h"
#include "core/trial/trial.h"
#include "results/stats/median.h"

#define MAX_TESTS 3
/* Warm caches make a repeat of these blocks less than twice as fast. A client that answers from
 * memory is ten times as fast, or more. */
#define MAX_FACTOR 3
/* A busy host delays any call by a few milliseconds. */
#define MIN_DIFFERENCE_NS (5 * RW_MS)
/* A block has one first execution in a client's life, so a new client must confirm an odd time. */
#define MAX_CLIENTS 3

/* Noise only adds time, so each figure is the least that was seen, or 0 before any. */
struct timing {
    char test[256];
    int64_t first_ns, repeat_ns;
};

/* A client plays the tests from `first` up to, but not including, `end`. */
struct task {
    size_t first, end, rounds;
};

struct findings {
    bool has_refused; /* The last client failed the first execution of the test `refused`. */
    size_t refused;
    struct timing timings[MAX_TESTS];
    double *resets_ns;
    size_t reset_count;
};

static void keep_least(int64_t *least, int64_t time_ns)
{
    if (!*least || time_ns < *least)
        *least = time_ns;
}

static int reset(struct rw_trial *trial, struct findings *findings, struct rw_error *err)
{
    int pid = rw_client_pid(trial->client);
    int64_t started_ns = rw_now_ns();
    if (rw_baseline_try_reset(trial->baseline, RW_RESET_ORDINARY, err) < 0)
        return -1;
    *RW_APPEND(findings->resets_ns, findings->reset_count) = (double)(rw_now_ns() - started_ns);
    if (trial->reset.plugin.strategy.caches == RW_CACHES_COLD &&
        pid == rw_client_pid(trial->client))
        return rw_fail(err, EBADMSG, "the client is not a new process, despite RW_CACHES_COLD");
    return rw_trial_check_thoroughly(trial, err);
}

static int play_rounds(struct rw_trial *trial, struct task task, struct findings *findings,
                       struct rw_error *err)
{
    const char *name = trial->reset.plugin.strategy.name;
    const struct rw_client_spec *spec = rw_client_spec(trial->client);
    if (rw_baseline_try_reset(trial->baseline, RW_RESET_ORDINARY, err) < 0)
        return rw_wrap(err, "before the first test");
    for (size_t round = 0; round < task.rounds; round++) {
        for (size_t i = task.first; i < RW_MIN(task.end, spec->test_count); i++) {
            struct timing *timing = &findings->timings[i];
            rw_progress("%s: round %zu of %zu: %s", name, round + 1, task.rounds,
                        spec->tests[i].name);
            if (rw_trial_play(trial, i, err) < 0) {
                findings->has_refused = round == 0;
                findings->refused = i;
                return round ? rw_wrap(err, "a repeat is not executed like the first time") : -1;
            }
            rw_copy_text(timing->test, sizeof timing->test, spec->tests[i].name);
            keep_least(round ? &timing->repeat_ns : &timing->first_ns, trial->block_ns);
            if (reset(trial, findings, err) < 0)
                return -1;
        }
    }
    return 0;
}

static enum rw_soundness_verdict try_client(struct rw_trial *trial, struct task task,
                                            struct findings *findings,
                                            struct rw_soundness *soundness)
{
    struct rw_error *why = &soundness->reason;
    rw_progress("%s: starting the client", soundness->name);
    if (rw_trial_boot(trial, why) < 0) {
        rw_error_prefix(why, "the client does not start");
        return RW_NOT_TRIED;
    }
    rw_copy_text(soundness->client_version, sizeof soundness->client_version,
                 rw_client_status(trial->client)->version);
    if (rw_trial_capture(trial, why) < 0)
        return rw_baseline_failure(trial->baseline) ? RW_UNSOUND : RW_NOT_TRIED;
    if (!rw_strategy_forgets(&trial->reset.plugin.strategy, trial->plan->instances))
        task.rounds = 1;
    return play_rounds(trial, task, findings, why) < 0 ? RW_UNSOUND : RW_SOUND;
}

static int try_once(struct rw_subject *subject, const struct rw_plugin *plugin, struct task task,
                    struct findings *findings, struct rw_soundness *soundness, struct rw_error *err)
{
    struct rw_trial trial = {.max_tests = MAX_TESTS};
    bool fits = rw_trial_check_plan(&trial, &subject->testbed, rw_subject_plan(subject, plugin),
                                    plugin, &soundness->reason) == 0;
    soundness->verdict = fits ? try_client(&trial, task, findings, soundness) : RW_NOT_TRIED;
    if (soundness->verdict != RW_SOUND && trial.baseline)
        rw_baseline_break(trial.baseline, soundness->reason.message);
    rw_progress_end();
    return rw_trial_close(&trial, rw_cancel_check(err), err);
}

/* A block that the client fails with no other test before it says nothing against the strategy. */
static int find_blame(struct rw_subject *subject, const struct rw_plugin *plugin, size_t test,
                      struct rw_soundness *soundness, struct rw_error *err)
{
    struct findings findings = {.has_refused = test == 0};
    struct rw_soundness alone = *soundness;
    int result =
        test ? try_once(subject, plugin, (struct task){test, test + 1, 1}, &findings, &alone, err)
             : 0;
    free(findings.resets_ns);
    if (findings.has_refused) {
        soundness->verdict = RW_NOT_TRIED;
        rw_error_prefix(&soundness->reason, "the client fails a test even if it comes first");
    }
    return result;
}

static const struct timing *find_odd_timing(const struct findings *findings)
{
    for (const struct timing *t = findings->timings; t < findings->timings + MAX_TESTS; t++) {
        int64_t shorter = RW_MIN(t->first_ns, t->repeat_ns);
        int64_t longer = RW_MAX(t->first_ns, t->repeat_ns);
        if (shorter && longer > MAX_FACTOR * shorter && longer - shorter > MIN_DIFFERENCE_NS)
            return t;
    }
    return NULL;
}

static double repeat_ratio(const struct findings *findings)
{
    int64_t first_ns = 0, repeat_ns = 0;
    for (const struct timing *t = findings->timings; t < findings->timings + MAX_TESTS; t++) {
        first_ns += t->repeat_ns ? t->first_ns : 0;
        repeat_ns += t->repeat_ns;
    }
    return first_ns ? (double)repeat_ns / (double)first_ns : 0;
}

static void advise(const struct rw_client_definition *client, const struct rw_strategy *strategy,
                   struct rw_error *advice)
{
    *advice = (struct rw_error){0};
    if (strategy->flags & RW_STRATEGY_BY_RPC && !client->rollback_method)
        rw_error_set(advice, 0,
                     "to use it, add 'rollback: {method: debug_setHead, forgets: true}' to the "
                     "client's definition");
    else if (strategy->flags & RW_STRATEGY_BY_RPC && !client->rollback_forgets)
        rw_error_set(advice, 0,
                     "to use it with repeats, set 'rollback.forgets' in the client's definition");
}

int rw_soundness_judge(struct rw_subject *subject, const struct rw_plugin *plugin, size_t rounds,
                       struct rw_soundness *soundness, struct rw_error *err)
{
    *soundness = (struct rw_soundness){0};
    rw_copy_text(soundness->name, sizeof soundness->name, plugin->strategy.name);
    if (plugin->strategy.flags & RW_STRATEGY_NO_RESET) {
        rw_error_set(&soundness->reason, ENOTSUP, "it resets nothing");
        return 0;
    }
    struct findings findings = {0};
    int result = 0;
    size_t clients = 0;
    do
        result = try_once(subject, plugin, (struct task){0, MAX_TESTS, rounds}, &findings,
                          soundness, err);
    while (result == 0 && soundness->verdict == RW_SOUND && find_odd_timing(&findings) &&
           ++clients < MAX_CLIENTS);
    if (result == 0 && findings.has_refused)
        result = find_blame(subject, plugin, findings.refused, soundness, err);

    const struct timing *odd = soundness->verdict == RW_SOUND ? find_odd_timing(&findings) : NULL;
    if (odd) {
        soundness->verdict = RW_UNSOUND;
        rw_error_set(&soundness->reason, EBADMSG,
                     "a repeat of %s takes %s, and its first execution %s", odd->test,
                     rw_show_time(odd->repeat_ns).text, rw_show_time(odd->first_ns).text);
    } else if (soundness->verdict == RW_SOUND) {
        advise(subject->plan->instances->client, &plugin->strategy, &soundness->reason);
    }
    soundness->reset_ns = (int64_t)rw_median(findings.resets_ns, findings.reset_count);
    soundness->repeat_ratio = repeat_ratio(&findings);
    free(findings.resets_ns);
    return result;
}
