#include "core/run/instance/probation.h"

#include "core/base/cancel.h"
#include "core/base/log.h"

#include <string.h>

/* A check follows each of the first tests, and no sample is saved until so many have passed. */
#define FIRST_CHECKS 3
/* From then on the tests get so many times the duration of the last check. */
#define TESTING_PER_CHECKING 100
/* A strategy that loses its client in so many tests in a row saves no time. */
#define MAX_SETBACKS_IN_A_ROW 3
/* No signal cuts the check after a signal short, and the client may hang. */
#define CANCELLED_TIMEOUT_NS (5 * RW_SECOND)

void rw_probation_free(struct rw_probation *p)
{
    rw_strv_free(&p->suspects);
    *p = (struct rw_probation){0};
}

static struct rw_client *client_of(struct rw_baseline *baseline)
{
    return rw_baseline_sender(baseline)->client;
}

static bool applies(struct rw_baseline *baseline)
{
    const struct rw_reset_plan *reset = rw_client_spec(client_of(baseline))->reset;
    return reset->why && reset->plugin.strategy.checked_rollback;
}

static bool is_suspect(const struct rw_probation *p, const struct rw_test *test)
{
    return rw_list_has(rw_strv_view(&p->suspects), test->name);
}

static void drop_held(struct rw_baseline *baseline, struct rw_results *results, const char *why)
{
    size_t count = rw_results_drop_held(results);
    if (!count)
        return;
    rw_tally_add(&rw_client_timer(client_of(baseline))->counters, "unchecked_samples",
                 (int64_t)count);
    rw_warn("%zu sample%s dropped, and must be taken again: %.*s", count,
            count == 1 ? " is" : "s are", (int)strcspn(why, "\n"), why);
}

static int save_held(struct rw_baseline *baseline, struct rw_results *results, struct rw_error *err)
{
    RW_PHASE(rw_client_timer(client_of(baseline)), "save");
    return rw_results_save_held(results, err);
}

static void fail(struct rw_probation *p, struct rw_baseline *baseline, struct rw_results *results,
                 const char *why)
{
    p->has_failed = true;
    p->unchecked = 0;
    rw_error_set(&p->reason, EBADMSG, "%.*s", (int)strcspn(why, "\n"), why);
    rw_baseline_break(baseline, why);
    drop_held(baseline, results, "no check has passed since");
}

/* The last test has cost the client its process, which therefore cannot be checked any more. That
 * test's sample stands if a check or the capture came straight before it. */
static void note_setback(struct rw_probation *p, struct rw_baseline *baseline,
                         struct rw_results *results, const char *why)
{
    if (++p->setbacks_in_a_row == MAX_SETBACKS_IN_A_ROW) {
        RW_AUTO_FREE char *reason =
            rw_format("%d tests in a row needed a full reset: %s", MAX_SETBACKS_IN_A_ROW, why);
        fail(p, baseline, results, reason);
        return;
    }
    if (p->unchecked > 1)
        drop_held(baseline, results, "the client was lost before its resets could be checked");
    if (!is_suspect(p, p->last_test))
        rw_strv_add(&p->suspects, p->last_test->name);
    p->unchecked = 0;
}

/* The plugin's own phases are left out, so that those of the run show what the resets cost. */
static enum rw_reset_outcome check_as_one_phase(struct rw_probation *p,
                                                struct rw_baseline *baseline, struct rw_error *why)
{
    struct rw_phase_timer *timer = rw_client_timer(client_of(baseline));
    struct rw_tally phases = timer->phases;
    timer->phases = (struct rw_tally){0};
    int64_t started_ns = rw_now_ns();
    enum rw_reset_outcome outcome = rw_baseline_try_reset(baseline, RW_RESET_CHECKED, why);
    int64_t elapsed_ns = rw_now_ns() - started_ns;
    rw_tally_free(&timer->phases);
    timer->phases = phases;
    rw_tally_add(&timer->phases, "thorough_check", elapsed_ns);
    rw_tally_add(&timer->counters, "thorough_checks", 1);
    p->due_ns = rw_deadline(TESTING_PER_CHECKING * elapsed_ns);
    return outcome;
}

static int check(struct rw_probation *p, struct rw_baseline *baseline, struct rw_results *results,
                 struct rw_error *err)
{
    struct rw_error why;
    enum rw_reset_outcome outcome = check_as_one_phase(p, baseline, &why);
    if (outcome == RW_RESET_DONE) {
        p->unchecked = p->setbacks_in_a_row = 0;
        return ++p->good_checks < FIRST_CHECKS ? 0 : save_held(baseline, results, err);
    }
    if (rw_cancel_check(err) < 0)
        return -1;
    rw_baseline_break(baseline, why.message);
    if (outcome == RW_RESET_DECLINED)
        note_setback(p, baseline, results, why.message);
    else
        fail(p, baseline, results, why.message);
    return 0;
}

/* A chain is reset only between its passes. Each of those resets is checked before the next pass,
 * so its samples need not wait. */
int rw_probation_before_test(struct rw_probation *p, struct rw_baseline *baseline,
                             struct rw_results *results, const struct rw_test *test,
                             struct rw_error *err)
{
    if (!applies(baseline))
        return 0;
    bool is_due =
        p->unchecked && (test->chain ? test->block <= p->last_test->block : is_suspect(p, test));
    if (is_due && check(p, baseline, results, err) < 0)
        return -1;
    rw_results_hold(results, !test->chain && !p->has_failed);
    return 0;
}

/* A test's profile is merged into its file at once, and could not be dropped later. */
static bool is_due_after_test(const struct rw_probation *p, struct rw_baseline *baseline,
                              const struct rw_results *results)
{
    return p->good_checks < FIRST_CHECKS || p->setbacks_in_a_row || rw_now_ns() >= p->due_ns ||
           is_suspect(p, p->last_test) || rw_results_holds_too_much(results) ||
           rw_client_spec(client_of(baseline))->instance->profiler.preset;
}

int rw_probation_after_test(struct rw_probation *p, struct rw_baseline *baseline,
                            struct rw_results *results, const struct rw_test *test,
                            const struct rw_test_outcome *outcome, struct rw_error *err)
{
    if (!applies(baseline))
        return 0;
    if (outcome->sample.full_reset && p->unchecked)
        note_setback(p, baseline, results, outcome->sample.full_reset);
    if (p->has_failed)
        return 0;
    p->full_resets = rw_baseline_full_resets(baseline);
    p->last_test = test;
    p->unchecked++;
    if (outcome->client_lost && test->chain)
        p->unchecked = 0;
    else if (outcome->client_lost)
        note_setback(p, baseline, results, outcome->sample.reason);
    else if (!test->chain && is_due_after_test(p, baseline, results))
        return check(p, baseline, results, err);
    return 0;
}

static int check_last(struct rw_probation *p, struct rw_baseline *baseline,
                      struct rw_results *results, struct rw_error *err)
{
    /* The instance has ended during a full reset, or in the test that followed one. */
    if (rw_baseline_full_resets(baseline) != p->full_resets) {
        drop_held(baseline, results, "the client was lost before its resets could be checked");
        return 0;
    }
    if (rw_cancel_check(NULL) == 0)
        return check(p, baseline, results, err);
    rw_client_set_timeout(client_of(baseline), CANCELLED_TIMEOUT_NS);
    rw_cancel_hold();
    int result = check(p, baseline, results, err);
    rw_cancel_release();
    return result;
}

int rw_probation_conclude(struct rw_probation *p, struct rw_baseline *baseline,
                          struct rw_results *results, struct rw_error *err)
{
    if (p->unchecked && rw_results_held_count(results) && check_last(p, baseline, results, err) < 0)
        return -1;
    rw_results_hold(results, false);
    return save_held(baseline, results, err);
}

bool rw_probation_takes_blame(struct rw_probation *p, struct rw_baseline *baseline,
                              struct rw_results *results, const struct rw_error *failure)
{
    enum rw_baseline_failure step = rw_baseline_failure(baseline);
    bool is_to_blame = step == RW_FAILED_TO_CAPTURE
                           ? rw_client_spec(client_of(baseline))->reset->why != NULL
                           : step == RW_FAILED_TO_RESET && applies(baseline);
    if (!is_to_blame || rw_cancel_check(NULL) < 0)
        return false;
    fail(p, baseline, results, failure->message);
    return true;
}
