/* Holds the open attempt, applies the rules of verdicts, and appends to the journal. */
#include "results/write/writer.h"

#include "core/base/clock.h"
#include "core/base/fault.h"
#include "core/base/secrets/secrets.h"
#include "core/base/walk.h"
#include "core/json/scan.h"
#include "results/model/layout.h"
#include "results/read/journal.h"
#include "results/read/result_file.h"
#include "results/write/journal_out.h"
#include "results/write/step_files.h"
#include "results/write/test_status.h"

#include <string.h>

/* Only a step's last blocks can have the log record that counts, since the last match wins. */
#define MAX_BLOCK_HASHES 256
#define MAX_HELD_BYTES ((size_t)64 << 20)
#define MAX_HELD_FILES 256

struct attempt {
    char *name; /* NULL while none is open */
    char *dir;
    struct rw_test_progress *test; /* NULL for a pre-run step */
    enum rw_result_step step;
    struct rw_step_log logs[RW_RESULT_STEPS];
    struct rw_strv block_hashes;
    struct rw_new_file *dumps;
    size_t dump_count;
};

/* A sample that is counted, and not yet in any file. */
struct finished {
    struct attempt attempt;
    struct rw_jw line; /* Its line of the journal is begun. */
    struct rw_test_mark before;
};

struct rw_results {
    struct rw_run_paths paths;
    int64_t started;
    struct rw_journal_out journal;
    uint64_t past_full_resets;
    size_t past_damage;
    struct rw_test_status planned;
    struct attempt attempt;
    bool holds;
    struct finished *held;
    size_t held_count, held_bytes, held_files;
};

/* Takes `dir`. */
static int open_journal(struct rw_results *results, char *dir, struct rw_error *err)
{
    struct rw_run_paths *paths = &results->paths;
    paths->dir = dir;
    paths->run_id = rw_layout_run_id(dir);
    paths->container_log = rw_path_join(dir, RW_CONTAINER_LOG_FILE);
    paths->harness_log = rw_path_join(dir, RW_HARNESS_LOG_FILE);
    if (rw_make_dirs(dir, err) < 0)
        return -1;
    return rw_journal_out_open(&results->journal, dir, results->started, err);
}

static struct rw_results *new_results(int64_t started)
{
    struct rw_results *results = rw_alloc(1, sizeof *results);
    results->started = started ? started : rw_unix_seconds();
    rw_random_hex(results->paths.short_id, sizeof results->paths.short_id - 1);
    return results;
}

int rw_results_open(const char *results_dir, const char *instance_id, struct rw_results **results,
                    struct rw_error *err)
{
    *results = new_results(0);
    RW_AUTO_FREE char *root = rw_path_absolute(results_dir);
    RW_AUTO_FREE char *instance = rw_layout_file_name(instance_id);
    RW_AUTO_FREE char *name = rw_format("runs/%jd_%s_%s", (intmax_t)(*results)->started,
                                        (*results)->paths.short_id, instance);
    if (open_journal(*results, rw_path_join(root, name), err) == 0)
        return 0;
    rw_results_free(RW_TAKE(*results));
    return -1;
}

int rw_results_reopen(const char *run_dir, int64_t started, struct rw_results **results,
                      struct rw_error *err)
{
    *results = new_results(started);
    if (open_journal(*results, rw_path_absolute(run_dir), err) == 0)
        return 0;
    rw_results_free(RW_TAKE(*results));
    return -1;
}

void rw_results_free(struct rw_results *results)
{
    if (!results)
        return;
    rw_results_discard(results);
    rw_results_drop_held(results);
    rw_journal_out_close(&results->journal);
    free(results->paths.run_id);
    free(results->paths.dir);
    free(results->paths.container_log);
    free(results->paths.harness_log);
    rw_test_status_free(&results->planned);
    free(results);
}

const struct rw_run_paths *rw_results_paths(const struct rw_results *results)
{
    return &results->paths;
}

struct rw_test_counts rw_results_counts(const struct rw_results *results)
{
    return results->planned.counts;
}

struct rw_test_history rw_results_history(const struct rw_results *results, const char *name)
{
    const struct rw_test_progress *test = rw_test_status_find(&results->planned, name);
    if (!test)
        return (struct rw_test_history){0};
    return (struct rw_test_history){test->failed, test->count, test->times_ns};
}

static int sweep(void *context, const char *path, const char *relative, bool is_dir,
                 struct rw_error *err)
{
    (void)context;
    (void)relative;
    return is_dir ? rw_new_file_sweep(path, err) : 0;
}

/* The run directory of a resumed run has been in its owner's hands, so no link is followed. */
static int make_test_dir(const struct rw_results *results, const char *name, const char *dir,
                         struct rw_error *err)
{
    if (rw_make_dirs_below(results->paths.dir, dir, err) < 0)
        return -1;
    /* Readers take the directory's path for the name, unless this file tells them better. */
    if (rw_streq(dir + strlen(results->paths.dir) + 1, name))
        return 0;
    RW_AUTO_FREE char *path = rw_path_join(dir, RW_TEST_NAME_FILE);
    return rw_file_replace(path, name, strlen(name), err);
}

/* Only the journal is synced, so a power cut may have emptied the files of a test that it holds. */
static int mend_step_files(const struct rw_results *results, struct rw_journal *journal,
                           const char *name, const struct rw_journal_item *test,
                           struct rw_error *err)
{
    RW_AUTO_FREE char *dir = rw_layout_test_dir(results->paths.dir, name);
    struct rw_span text;
    if (make_test_dir(results, name, dir, err) < 0 ||
        rw_journal_read(journal, &test->lines[test->count - 1], &text, err) < 0)
        return -1;
    struct rw_span steps = rw_scan_member(text, "steps");
    for (enum rw_result_step step = 0; step < RW_RESULT_TEST_STEPS; step++) {
        struct rw_span noted = rw_scan_member(steps, rw_result_step_name(step));
        if (noted.data && rw_step_files_restore(noted, dir, step, err) < 0)
            return -1;
    }
    return 0;
}

static int take_in_past(struct rw_results *results, struct rw_error *err)
{
    RW_AUTO_JOURNAL struct rw_journal journal = {0};
    if (rw_journal_load(&journal, results->paths.dir, err) < 0)
        return -1;
    for (size_t i = 0; i < journal.test_count; i++) {
        const struct rw_journal_item *past = &journal.tests[i];
        struct rw_test_progress *test = rw_test_status_find(&results->planned, past->name);
        if (!test)
            return rw_fail(err, EINVAL, "the suite has changed: it no longer has the test '%s'",
                           past->name);
        test->in_journal = true;
        if (past->count && mend_step_files(results, &journal, test->name, past, err) < 0)
            return -1;
        /* A kill can leave a block known to the client, so a `cached` sample is taken again. */
        bool retakes = past->count && past->lines[past->count - 1].verdict == RW_VERDICT_CACHED;
        for (size_t k = 0; k < past->count - retakes; k++)
            rw_test_status_count(&results->planned, test, past->lines[k].verdict == RW_VERDICT_OK,
                                 past->lines[k].time_ns);
    }
    rw_journal_warn(&journal);
    results->past_damage = journal.damage.count;
    results->past_full_resets = (uint64_t)rw_json_int(journal.run, "full_resets");
    if (rw_new_file_sweep(results->paths.dir, err) < 0 ||
        rw_walk(results->paths.dir, sweep, NULL, err) < 0)
        return -1;
    /* Readers prefer this file to the journal, which is about to be newer. */
    RW_AUTO_FREE char *stale = rw_path_join(results->paths.dir, RW_RESULT_FILE);
    return rw_remove_tree(stale, err);
}

uint64_t rw_results_past_full_resets(const struct rw_results *results)
{
    return results->past_full_resets;
}

int rw_results_plan(struct rw_results *results, const char *const names[], size_t count,
                    struct rw_error *err)
{
    if (rw_test_status_fill(&results->planned, names, count, err) < 0)
        return -1;
    if (results->journal.has_past && take_in_past(results, err) < 0)
        return -1;
    for (size_t i = 0; i < count; i++) {
        if (rw_test_status_find(&results->planned, names[i])->in_journal)
            continue;
        RW_AUTO_JW struct rw_jw line = {.compact = true};
        rw_jw_object(&line, NULL);
        rw_jw_text(&line, "planned", names[i]);
        if (rw_journal_out_add(&results->journal, &line, err) < 0)
            return -1;
    }
    if (results->past_damage == 0)
        return 0;
    RW_AUTO_JW struct rw_jw line = {.compact = true};
    rw_jw_object(&line, NULL);
    rw_jw_uint(&line, "retaken", results->past_damage);
    return rw_journal_out_add(&results->journal, &line, err);
}

/* ---- the run as a whole ---- */

static int note_info(struct rw_results *results, const struct rw_run_info *info,
                     const char *not_run_reason, struct rw_error *err)
{
    RW_AUTO_JW struct rw_jw line = {.compact = true};
    rw_jw_object(&line, NULL);
    rw_run_info_write_facts(info, &line, "run");
    rw_jw_text_if(&line, "not_run_reason", not_run_reason);
    if (rw_journal_out_add(&results->journal, &line, err) < 0)
        return -1;
    return rw_journal_out_sync(&results->journal, err);
}

static int save_config(const struct rw_results *results, const struct rw_run_info *info, bool ended,
                       struct rw_error *err)
{
    RW_AUTO_JW struct rw_jw w = {0};
    rw_run_info_write_config(info, results->started, ended ? rw_unix_seconds() : 0,
                             ended && results->planned.tests ? &results->planned.counts : NULL, &w);
    rw_redact_json(&w.text);
    RW_AUTO_FREE char *path = rw_path_join(results->paths.dir, RW_CONFIG_FILE);
    return rw_file_replace_durably(path, w.text.data, w.text.length, err);
}

int rw_results_save_info(struct rw_results *results, const struct rw_run_info *info,
                         struct rw_error *err)
{
    if (note_info(results, info, NULL, err) < 0)
        return -1;
    return save_config(results, info, info->status != NULL, err);
}

int rw_results_finish(struct rw_results *results, const struct rw_run_info *info,
                      const char *not_run_reason, struct rw_error *err)
{
    rw_results_discard(results);
    rw_results_drop_held(results);
    if (!rw_has_text(not_run_reason))
        not_run_reason = info->termination_reason;
    if (!rw_has_text(not_run_reason))
        not_run_reason = "the run ended before this test";
    /* Each part is tried, since a nearly full disk may still take the others. */
    bool failed = note_info(results, info, not_run_reason, err) < 0;
    failed = rw_result_file_build(results->paths.dir, failed ? NULL : err) < 0 || failed;
    failed = rw_sync_run_dir(results->paths.dir, failed ? NULL : err) < 0 || failed;
    failed = save_config(results, info, true, failed ? NULL : err) < 0 || failed;
    return failed ? -1 : 0;
}

/* ---- attempts ---- */

static void free_attempt(struct attempt *attempt)
{
    for (enum rw_result_step step = 0; step < RW_RESULT_STEPS; step++)
        rw_step_log_free(&attempt->logs[step]);
    for (size_t i = 0; i < attempt->dump_count; i++)
        rw_new_file_drop(&attempt->dumps[i]);
    free(attempt->dumps);
    rw_strv_free(&attempt->block_hashes);
    free(attempt->name);
    free(attempt->dir);
    *attempt = (struct attempt){0};
}

void rw_results_discard(struct rw_results *results)
{
    free_attempt(&results->attempt);
}

static void begin_attempt(struct rw_results *results, const char *name)
{
    rw_results_discard(results);
    results->attempt.name = rw_strdup(name);
    results->attempt.dir = rw_layout_test_dir(results->paths.dir, name);
}

int rw_results_begin_test(struct rw_results *results, const char *name, struct rw_error *err)
{
    struct rw_test_progress *test = rw_test_status_find(&results->planned, name);
    if (!test)
        return rw_fail(err, EINVAL, "'%s' is not a planned test", name);
    begin_attempt(results, name);
    results->attempt.test = test;
    return 0;
}

void rw_results_begin_pre_run(struct rw_results *results, const char *name)
{
    begin_attempt(results, name);
    rw_results_begin_step(results, RW_RESULT_PRE_RUN);
}

void rw_results_begin_step(struct rw_results *results, enum rw_result_step step)
{
    results->attempt.step = step;
    results->attempt.logs[step].dir = results->paths.dir;
}

int rw_results_add_call(struct rw_results *results, const struct rw_call *call,
                        struct rw_error *err)
{
    struct attempt *attempt = &results->attempt;
    if (!attempt->name || !attempt->logs[attempt->step].dir)
        return rw_fail(err, EINVAL, "a call was recorded outside a step");
    if (attempt->step == RW_RESULT_TEST && rw_has_text(call->block_hash) && call->method &&
        rw_starts_with(call->method, "engine_newPayload")) {
        if (attempt->block_hashes.count == MAX_BLOCK_HASHES)
            rw_strv_remove(&attempt->block_hashes, 0);
        rw_strv_add(&attempt->block_hashes, call->block_hash);
    }
    return rw_step_log_add(&attempt->logs[attempt->step], call, err);
}

int rw_results_add_dump(struct rw_results *results, const char *filename, struct rw_span response,
                        struct rw_error *err)
{
    struct attempt *attempt = &results->attempt;
    if (!attempt->test)
        return rw_fail(err, EINVAL, "a dump was recorded outside a test");
    RW_AUTO_JW struct rw_jw w = {0};
    if (response.data && rw_scan_check(response, NULL) == 0) {
        rw_jw_reformat(&w, NULL, response);
        rw_redact_json(&w.text);
    } else {
        rw_buf_add(&w.text, response.data, response.length);
        rw_redact(&w.text);
    }
    /* It waits in the run directory, so that a discarded attempt leaves no folder behind. */
    RW_AUTO_FREE char *waiting = rw_path_join(results->paths.dir, RW_DUMP_DIR);
    RW_AUTO_NEW_FILE struct rw_new_file file = {0};
    if (rw_new_file_open(&file, waiting, err) < 0 ||
        rw_write_all(file.fd, w.text.data, w.text.length, err) < 0)
        return rw_wrap(err, "saving the dump '%s'", filename);
    RW_AUTO_FREE char *name = rw_layout_file_name(filename);
    free(file.path);
    file.path = rw_format("%s/" RW_DUMP_DIR "/%s.json", attempt->dir, name);
    *RW_APPEND(attempt->dumps, attempt->dump_count) = file;
    file = (struct rw_new_file){0};
    return 0;
}

static int save_dumps(struct rw_results *results, struct attempt *attempt, struct rw_error *err)
{
    for (size_t i = 0; i < attempt->dump_count; i++) {
        RW_AUTO_FREE char *dir = rw_path_dir(attempt->dumps[i].path);
        if (rw_make_dirs_below(results->paths.dir, dir, err) < 0 ||
            rw_new_file_commit(&attempt->dumps[i], err) < 0)
            return -1;
    }
    return 0;
}

/* Writes the attempt's files, and then its line, which is begun in `line`. */
static int save_attempt(struct rw_results *results, struct attempt *attempt, bool repeated,
                        struct rw_jw *line, struct rw_error *err)
{
    if (make_test_dir(results, attempt->name, attempt->dir, err) < 0)
        return -1;
    rw_jw_object(line, "steps");
    for (enum rw_result_step step = 0; step < RW_RESULT_STEPS; step++) {
        struct rw_step_log *log = &attempt->logs[step];
        if (log->dir && rw_step_files_write(log, attempt->dir, step, line, err) < 0)
            return -1;
        if (!log->dir && repeated && step != RW_RESULT_PRE_RUN)
            rw_step_files_remove(attempt->dir, step);
    }
    rw_jw_end_object(line);
    return save_dumps(results, attempt, err) < 0 ? -1
                                                 : rw_journal_out_add(&results->journal, line, err);
}

int rw_results_end_pre_run(struct rw_results *results, struct rw_error *err)
{
    if (!results->attempt.name || results->attempt.test)
        return rw_fail(err, EINVAL, "no pre-run step is open");
    RW_AUTO_JW struct rw_jw line = {.compact = true};
    rw_jw_object(&line, NULL);
    rw_jw_text(&line, "pre_run", results->attempt.name);
    if (save_attempt(results, &results->attempt, false, &line, err) < 0)
        return rw_wrap(err, "saving pre-run step '%s'", results->attempt.name);
    rw_results_discard(results);
    return 0;
}

static size_t count_failures(const struct attempt *attempt)
{
    size_t failures = 0;
    for (enum rw_result_step step = 0; step < RW_RESULT_TEST_STEPS; step++)
        failures += attempt->logs[step].failures;
    return failures;
}

/* Readers that know no verdicts look for a failed call. The measured payloads take that mark; where
 * none was sent, a call without an answer stands for them. */
static int show_failure(struct rw_results *results, struct rw_error *err)
{
    struct rw_step_log *log = &results->attempt.logs[RW_RESULT_TEST];
    if (count_failures(&results->attempt) > 0)
        return 0;
    for (size_t i = 0; i < log->count; i++)
        if (rw_step_log_at(log, i)->is_payload && rw_step_log_amend(log, i, false, err) < 0)
            return -1;
    rw_results_begin_step(results, RW_RESULT_TEST);
    return log->failures > 0 ? 0 : rw_step_log_add(log, &(struct rw_call){0}, err);
}

static void write_sample(struct attempt *attempt, const struct rw_sample *sample, bool measured,
                         struct rw_jw *line)
{
    rw_jw_object(line, "sample");
    if (measured) {
        struct rw_totals totals = rw_step_totals(&attempt->logs[RW_RESULT_TEST]);
        rw_jw_uint(line, "gas", totals.gas);
        rw_jw_int(line, "time_ns", totals.gas_time_ns);
        rw_jw_int(line, "step_time_ns", totals.time_ns);
    }
    rw_sample_write(sample, line);
    rw_jw_end_object(line);
    if (measured && attempt->block_hashes.count > 0)
        rw_jw_strings(line, "block_hashes", rw_strv_view(&attempt->block_hashes));
}

/* The test's directory goes by the bytes of its name, which JSON text cannot always hold. */
static void write_name_hex(const char *name, struct rw_jw *line)
{
    RW_AUTO_FREE char *hex = rw_alloc(2 * strlen(name) + 1, 1);
    rw_hex_encode(name, strlen(name), hex);
    rw_jw_text(line, "name_hex", hex);
}

/* ---- finished samples ---- */

void rw_results_hold(struct rw_results *results, bool holds)
{
    results->holds = holds;
}

size_t rw_results_held_count(const struct rw_results *results)
{
    return results->held_count;
}

bool rw_results_holds_too_much(const struct rw_results *results)
{
    return results->held_bytes >= MAX_HELD_BYTES || results->held_files >= MAX_HELD_FILES;
}

/* Takes the open attempt and its line, and counts the sample. */
static void hold_attempt(struct rw_results *results, struct rw_jw *line, bool ok, int64_t time_ns)
{
    struct finished *sample = RW_APPEND(results->held, results->held_count);
    *sample = (struct finished){results->attempt, *line,
                                rw_test_status_mark(&results->planned, results->attempt.test)};
    results->attempt = (struct attempt){0};
    *line = (struct rw_jw){0};
    rw_test_status_count(&results->planned, sample->attempt.test, ok, time_ns);
    results->held_bytes += sizeof *sample + sample->line.text.length;
    results->held_files += sample->attempt.dump_count;
    for (enum rw_result_step step = 0; step < RW_RESULT_TEST_STEPS; step++) {
        const struct rw_step_log *log = &sample->attempt.logs[step];
        results->held_bytes +=
            log->responses.length + (log->count - log->spilled) * sizeof *log->recent;
        results->held_files += (size_t)(log->spilled > 0) + (log->response_file.path != NULL);
    }
}

/* Frees all held samples, and takes back the counts of those that follow the first `saved`. */
static void let_go(struct rw_results *results, size_t saved)
{
    for (size_t i = results->held_count; i-- > 0;) {
        struct finished *sample = &results->held[i];
        if (i >= saved)
            rw_test_status_go_back(&results->planned, sample->attempt.test, sample->before);
        free_attempt(&sample->attempt);
        rw_jw_free(&sample->line);
    }
    free(RW_TAKE(results->held));
    results->held_count = results->held_bytes = results->held_files = 0;
}

size_t rw_results_drop_held(struct rw_results *results)
{
    size_t count = results->held_count;
    let_go(results, 0);
    return count;
}

int rw_results_save_held(struct rw_results *results, struct rw_error *err)
{
    size_t saved = 0;
    int result = 0;
    while (result == 0 && saved < results->held_count) {
        struct finished *sample = &results->held[saved];
        if (save_attempt(results, &sample->attempt, sample->before.count > 0, &sample->line, err) <
            0) {
            result = rw_wrap(err, "saving test '%s'", sample->attempt.name);
            break;
        }
        saved++;
        result = rw_fault("sample-saved", err);
    }
    let_go(results, saved);
    return result < 0 || !saved ? result : rw_journal_out_sync_if_due(&results->journal, err);
}

int rw_results_finish_test(struct rw_results *results, const struct rw_sample *sample,
                           struct rw_error *err)
{
    struct attempt *attempt = &results->attempt;
    if (!attempt->test)
        return rw_fail(err, EINVAL, "no test is open");
    if (sample->verdict == RW_VERDICT_NOT_RUN) {
        rw_results_discard(results);
        return 0;
    }
    enum rw_verdict verdict = sample->verdict;
    if (verdict == RW_VERDICT_OK && count_failures(attempt) > 0)
        verdict = RW_VERDICT_FAILED;
    bool ok = verdict == RW_VERDICT_OK;
    attempt->logs[RW_RESULT_TEST].gas_withheld = !ok;

    RW_AUTO_JW struct rw_jw line = {.compact = true};
    rw_jw_object(&line, NULL);
    rw_jw_text(&line, "test", attempt->name);
    if (!rw_streq(attempt->name, attempt->test->spelling))
        write_name_hex(attempt->name, &line);
    rw_jw_text(&line, "verdict", rw_verdict_name(verdict));
    if (!ok)
        rw_jw_text(&line, "reason", rw_has_text(sample->reason) ? sample->reason : "a call failed");
    write_sample(attempt, sample, ok, &line);
    int64_t time_ns = ok ? rw_step_totals(&attempt->logs[RW_RESULT_TEST]).gas_time_ns : 0;
    if (!ok && show_failure(results, err) < 0)
        return rw_wrap(err, "saving test '%s'", attempt->name);
    hold_attempt(results, &line, ok, time_ns);
    return results->holds ? 0 : rw_results_save_held(results, err);
}
