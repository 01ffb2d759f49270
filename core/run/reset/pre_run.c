#include "core/run/reset/pre_run.h"

#include "core/base/log.h"
#include "core/run/payloads.h"
#include "core/run/reset/chain.h"
#include "core/run/step/catch_up.h"

#include <inttypes.h>
#include <strings.h>

struct last_payload {
    char hash[RW_HASH_SIZE]; /* It is "" until a payload is sent. */
    const char *file;
};

static int play_pre_run_step(struct rw_baseline *b, const struct rw_step_file *file, bool *played,
                             struct last_payload *last, struct rw_error *err)
{
    struct rw_step_spec spec = {.step = RW_RESULT_PRE_RUN, .path = file->path};
    if (rw_step_file_check(file, err) < 0 ||
        rw_baseline_find_unapplied(b, file->path, &spec.first_line, err) < 0)
        return -1;
    if (spec.first_line == UINT64_MAX) {
        rw_info("the client's chain already holds the pre-run step %s", file->shown_path);
        return 0;
    }
    *played = true;
    const struct rw_recorder *recorder = &b->sender.recorder;
    struct rw_event begins = {RW_EVENT_PRE_RUN_BEGINS, .name = file->shown_path};
    struct rw_step_outcome outcome = {0};
    if (rw_recorder_tell(recorder, begins, err) < 0 ||
        rw_step_play(&b->sender, &spec, &outcome, err) < 0 ||
        rw_recorder_tell(recorder, (struct rw_event){.kind = RW_EVENT_PRE_RUN_ENDS}, err) < 0 ||
        rw_task_drain_log(rw_client_task(b->client), err) < 0)
        return -1;
    if (*outcome.last_block) {
        rw_copy_text(last->hash, sizeof last->hash, outcome.last_block);
        last->file = file->shown_path;
    }
    return outcome.failed ? rw_fail(err, EIO, "%s", outcome.reason.message) : 0;
}

/* A file ends after a payload when its writer was killed. Without its forkchoice call, the baseline
 * would lie below that block, and the first reset would drop it. */
static int adopt_last_payload(struct rw_baseline *b, const struct last_payload *last,
                              struct rw_block *head, struct rw_error *err)
{
    if (!*last->hash || rw_streq(last->hash, head->hash))
        return 0;
    struct rw_request first;
    rw_first_payload(b->spec->tests->steps, RW_STAGE_COUNT, &first);
    bool is_needed = rw_streq(first.parent_hash, last->hash);
    if (!*b->head.hash)
        rw_warn("the last block of the pre-run step %s, %s, never became the head%s", last->file,
                last->hash,
                is_needed ? ". The tests build on it, so the missing forkchoice call is made" : "");
    if (is_needed && rw_client_choose_head(b->client, last->hash, err) < 0)
        return -1;
    return rw_client_head(b->client, head, err);
}

static int check_arrival(struct rw_baseline *b, const struct last_payload *last,
                         struct rw_error *err)
{
    const struct rw_bundle *bundle = &b->spec->context->suite->bundle;
    struct rw_block head;
    if (rw_client_head(b->client, &head, err) < 0 || adopt_last_payload(b, last, &head, err) < 0)
        return -1;
    bool is_whole =
        !bundle->present || (head.number == bundle->end_number &&
                             (!bundle->end_hash || !strcasecmp(bundle->end_hash, head.hash)));
    if (!is_whole)
        return rw_fail(err, ENOLINK,
                       "the pre-run bundle ends at block %" PRIu64 " (%s), and its steps left the "
                       "head at block %" PRIu64 " (%s): blocks are missing from it",
                       bundle->end_number, bundle->end_hash ? bundle->end_hash : "no hash given",
                       head.number, head.hash);
    /* The first test's first payload shows whether the tests start from here. */
    b->sender.has_sent_payload = b->state != RW_BASELINE_UNREACHED;
    return 0;
}

int rw_pre_run_play(struct rw_baseline *b, struct rw_error *err)
{
    RW_PHASE(rw_client_timer(b->client), "pre_run");
    const struct rw_suite *suite = b->spec->context->suite;
    struct rw_block head;
    bool applied = false, played = false;
    if (suite && suite->chain)
        return rw_catch_up_before_capture(&b->sender, err);
    if (!suite || !suite->pre_run_count)
        return 0;
    if (rw_client_head(b->client, &head, err) < 0)
        return -1;
    if (rw_streq(head.hash, b->head.hash) &&
        !rw_streq(head.hash, rw_client_status(b->client)->start.hash))
        return 0;
    if (rw_suite_judge_head(suite, head.number, head.hash, &applied, err) < 0)
        return -1;
    if (applied)
        return 0;
    struct last_payload last = {0};
    for (size_t i = 0; i < suite->pre_run_count; i++)
        if (play_pre_run_step(b, &suite->pre_run_steps[i], &played, &last, err) < 0)
            return rw_wrap(err, "the pre-run step %s", suite->pre_run_steps[i].shown_path);
    if (*last.hash)
        rw_client_note_executed(b->client, RW_EXECUTED_PRE_RUN);
    return check_arrival(b, &last, err) < 0 ? -1 : played;
}
