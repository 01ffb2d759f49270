#include "core/run/run.h"

#include "core/base/cancel.h"
#include "core/base/file.h"
#include "core/base/log.h"
#include "core/base/secrets/secrets.h"
#include "core/base/units.h"
#include "core/datadir/source_use.h"
#include "core/host/run_lock.h"
#include "core/run/instance/publish.h"
#include "core/run/instance/schedule.h"
#include "core/run/live/reporter.h"
#include "core/run/preflight/dry_run.h"
#include "core/run/preflight/interleave.h"
#include "core/run/preflight/preflight.h"
#include "core/run/preflight/selection.h"
#include "core/run/preflight/source.h"

#include <unistd.h>

struct job {
    struct rw_context context;
    const struct rw_run_flags *flags;
    struct rw_suite *suite;
    struct rw_reset_plan *resets;  /* Each of the plan's instances has one. */
    struct rw_instance_run **runs; /* A resumed run leaves some instances out. */
    size_t run_count;
    size_t refused_count;    /* So many instances cannot start. */
    enum rw_outcome refusal; /* This is the worst of their outcomes. */
    struct rw_source_uses sources;
};

void rw_run_register_undo(void)
{
    rw_datadir_register_undo();
    rw_runtime_register_undo();
}

static struct rw_reset_plan *reset_of(const struct job *job, const struct rw_instance_run *run)
{
    return &job->resets[run->record.instance - job->context.plan->instances];
}

static int make_runs(struct job *job, struct rw_error *err)
{
    const struct rw_plan *plan = job->context.plan;
    const char *resume = job->flags->resume;
    RW_AUTO_FREE struct rw_earlier_run *earlier = rw_alloc(plan->instance_count, sizeof *earlier);
    int result =
        resume && rw_resume_find(plan, resume, earlier, err) < 0 ? rw_wrap(err, "--resume") : 0;
    for (size_t i = 0; i < plan->instance_count; i++) {
        if (resume && !earlier[i].dir) {
            if (result == 0)
                rw_info("%s is not part of the resumed run; --limit-instance-id runs it by itself",
                        plan->instances[i].id);
            continue;
        }
        struct rw_instance_run *run = rw_alloc(1, sizeof *run);
        run->record = (struct rw_record){.context = &job->context,
                                         .instance = &plan->instances[i],
                                         .reset = &job->resets[i],
                                         .earlier = earlier[i]};
        if (!rw_resume_starts_anew(&earlier[i]))
            job->resets[i].keep =
                rw_json_text(rw_json_get(earlier[i].config, "rewind"), "strategy");
        /* NOLINTNEXTLINE(bugprone-sizeof-expression): the items are pointers */
        *RW_APPEND(job->runs, job->run_count) = run;
    }
    return result;
}

static int check_paths(const struct rw_plan *plan, const struct rw_instance instances[],
                       size_t count, struct rw_error *err)
{
    struct rw_plan part = *plan;
    part.instances = instances;
    part.instance_count = count;
    return rw_plan_check_paths(&part, err);
}

/* An instance that cannot start does not stop the others, unless it took turns with them in the run
 * that is resumed. Returns RW_OUTCOME_OK while the run goes on. */
static enum rw_outcome refuse(struct job *job, struct rw_instance_run *run, enum rw_outcome outcome,
                              struct rw_error *err)
{
    const char *id = run->record.instance->id;
    job->refusal = RW_MAX(job->refusal, outcome);
    if (++job->refused_count == job->run_count || job->flags->resume) {
        rw_error_prefix(err, "%s", id);
        return job->refusal;
    }
    rw_log(RW_LOG_ERROR, "%s cannot start: %s", id, err->message);
    run->ended = rw_cancel_check(NULL) < 0 ? RW_ENDED_CANCELLED : RW_ENDED_FAILED;
    run->end = *err;
    return RW_OUTCOME_OK;
}

static int check_data(const struct rw_plan *plan, const struct rw_instance *instance,
                      struct rw_error *err)
{
    if (!instance->genesis && !instance->datadir.source_dir &&
        !(plan->tests.source && plan->tests.source->kind->offers_genesis) &&
        rw_runtime_traits(plan->runtime)->owns_client)
        return rw_fail(err, EINVAL, "the instance needs a 'genesis' or a 'datadir'");
    if (plan->captures > 1 &&
        rw_datadir_traits(instance->datadir.method)->claim == RW_CLAIMS_SOURCE)
        return rw_fail(err, EINVAL, "captures need a fresh datadir each, which '%s' cannot give",
                       instance->datadir.method);
    return 0;
}

static int check_turns(const struct rw_plan *plan, const struct rw_instance instances[],
                       size_t count, struct rw_error *err)
{
    for (size_t i = 0; plan->interleave && i < count; i++)
        for (size_t k = 0; k < i; k++)
            if (rw_interleave_check(&instances[k], &instances[i], err) < 0)
                return -1;
    return 0;
}

int rw_run_check_config(const struct rw_plan *plan, struct rw_error *err)
{
    for (size_t i = 0; i < plan->instance_count; i++)
        if (check_data(plan, &plan->instances[i], err) < 0)
            return rw_wrap(err, "%s", plan->instances[i].id);
    return check_turns(plan, plan->instances, plan->instance_count, err);
}

static int check_instance_config(struct job *job, const struct rw_instance_run *run,
                                 struct rw_error *err)
{
    const struct rw_plan *plan = job->context.plan;
    const struct rw_instance *instance = run->record.instance;
    if (check_paths(plan, instance, 1, err) < 0 || check_data(plan, instance, err) < 0)
        return -1;
    return rw_preflight_config(plan, instance, NULL, reset_of(job, run), err);
}

/* What the instances that can start ask for together. */
static int check_together(const struct job *job, struct rw_error *err)
{
    const struct rw_plan *plan = job->context.plan;
    RW_AUTO_FREE struct rw_instance *instances = NULL;
    size_t count = 0;
    for (size_t i = 0; i < job->run_count; i++)
        if (!job->runs[i]->ended)
            *RW_APPEND(instances, count) = *job->runs[i]->record.instance;
    if (check_turns(plan, instances, count, err) < 0)
        return -1;
    if (plan->interleave && count > 1 && !rw_runtime_traits(plan->runtime)->owns_client)
        rw_warn("interleave: an external client cannot be frozen while the other has its turn");
    return check_paths(plan, instances, count, err);
}

static int check_config(struct job *job, struct rw_error *err)
{
    if (job->flags->resume && job->context.plan->compare_until.enabled)
        return rw_fail(err, EINVAL, "a run under compare_until cannot be resumed; start a new one");
    if (check_paths(job->context.plan, NULL, 0, err) < 0 || make_runs(job, err) < 0)
        return -1;
    for (size_t i = 0; i < job->run_count; i++)
        if (check_instance_config(job, job->runs[i], err) < 0 &&
            refuse(job, job->runs[i], RW_OUTCOME_REFUSED, err) != RW_OUTCOME_OK)
            return -1;
    return check_together(job, err);
}

static int open_host(struct job *job, struct rw_error *err)
{
    struct rw_context *context = &job->context;
    const struct rw_run_flags *flags = job->flags;
    if (!flags->dry_run && rw_run_lock_take(flags->queue, &context->run_lock, err) < 0)
        return -1;
    context->deadline_ns = rw_deadline(context->plan->run_timeout_ns);
    rw_cancel_at(context->deadline_ns);
    /* What a killed run left, such as its container, would disturb the resumed one. */
    size_t undone = 0;
    const char *why = flags->resume ? "--resume" : "cleanup_on_start";
    if (!flags->dry_run && (context->plan->cleanup_on_start || flags->resume) &&
        rw_undo_clean_dead(&undone, err) < 0)
        rw_warn("%s: %s", why, err->message);
    if (undone)
        rw_info("%s: removed %s of dead runs", why, rw_show_count(undone, "leftover").text);
    RW_AUTO_FREE char *title = rw_format("run by process %d", getpid());
    return rw_undo_open(title, &context->undo, err);
}

/* For the whole run, since its captures and instances must all start from the same data. */
static int use_source(struct job *job, const struct rw_datadir_config *datadir,
                      struct rw_error *err)
{
    /* An open directory would keep that volume from being unmounted. */
    if (!datadir->source_dir || rw_datadir_traits(datadir->method)->claim == RW_CLAIMS_HOST_VOLUME)
        return 0;
    return rw_source_use(&job->sources, datadir->source_dir, err);
}

static enum rw_outcome check_host(struct job *job, struct rw_error *err)
{
    if (open_host(job, err) < 0 || rw_runtime_open(job->context.plan->runtime, job->context.undo,
                                                   &job->context.runtime, err) < 0)
        return RW_OUTCOME_FAILED;
    enum rw_outcome outcome = RW_OUTCOME_OK;
    for (size_t i = 0; i < job->run_count && outcome == RW_OUTCOME_OK; i++) {
        struct rw_instance_run *run = job->runs[i];
        const struct rw_instance *instance = run->record.instance;
        if (run->ended)
            continue;
        enum rw_status status =
            use_source(job, &instance->datadir, err) < 0
                ? RW_FAILED
                : rw_preflight_host(&job->context, instance, reset_of(job, run), err);
        if (status != RW_DONE)
            outcome = refuse(job, run,
                             status == RW_REFUSED ? RW_OUTCOME_REFUSED : RW_OUTCOME_FAILED, err);
    }
    return outcome;
}

static int check_resume(const struct job *job,
                        int (*check)(struct rw_record *record, struct rw_error *err),
                        struct rw_error *err)
{
    for (size_t i = 0; i < job->run_count; i++)
        if (check(&job->runs[i]->record, err) < 0)
            return rw_wrap(err, "%s: cannot resume", job->runs[i]->record.instance->id);
    return 0;
}

static int check_resumed_tests(struct rw_record *record, struct rw_error *err)
{
    return rw_resume_check_tests(&record->earlier, record->context, err);
}

/* Results are looked up by these names, so redaction must leave them whole. */
static void spare_names(const struct rw_suite *suite)
{
    for (size_t i = 0; i < suite->test_count; i++)
        rw_secrets_spare(suite->tests[i].name);
    for (size_t i = 0; i < suite->pre_run_count; i++)
        rw_secrets_spare(suite->pre_run_steps[i].shown_path);
}

/* The suite's folder in the results holds all of it, whatever the shard. */
static enum rw_outcome open_suite(struct job *job, struct rw_error *err)
{
    struct rw_context *context = &job->context;
    const struct rw_plan *plan = context->plan;
    const struct rw_run_flags *flags = job->flags;
    enum rw_status status = rw_plan_open_suite(plan, context->undo, &job->suite, err);
    if (status < 0)
        return status == RW_REFUSED ? RW_OUTCOME_REFUSED : RW_OUTCOME_FAILED;
    if (job->suite) {
        spare_names(job->suite);
        context->suite = job->suite;
        context->whole_test_count = job->suite->test_count;
        context->shard = flags->shard;
    }
    if (check_resume(job, rw_record_check_resume, err) < 0)
        return RW_OUTCOME_REFUSED;
    if (!flags->dry_run &&
        (rw_make_dirs(plan->results_dir, err) < 0 || rw_publish_begin(plan, err) < 0 ||
         (job->suite && rw_plan_save_suite(plan, job->suite, err) < 0)))
        return RW_OUTCOME_FAILED;
    if (!job->suite)
        return RW_OUTCOME_OK;
    if (flags->shard.count && rw_select_shard(job->suite, flags->shard, flags->shard_by, err) < 0)
        return RW_OUTCOME_REFUSED;
    if (check_resume(job, check_resumed_tests, err) < 0)
        return RW_OUTCOME_REFUSED;
    if (!flags->dry_run)
        rw_info("suite %s: %s", job->suite->hash,
                rw_show_count(job->suite->test_count, "test").text);
    return RW_OUTCOME_OK;
}

static enum rw_outcome run_instances(struct job *job, struct rw_error *err)
{
    const struct rw_plan *plan = job->context.plan;
    size_t together = plan->interleave ? job->run_count : 1;
    enum rw_outcome worst = RW_OUTCOME_OK;
    size_t done = 0;
    for (; done < job->run_count && rw_cancel_check(NULL) == 0; done += together) {
        enum rw_outcome outcome = rw_schedule_run(job->runs + done, together);
        worst = RW_MAX(worst, outcome);
    }
    enum rw_early_end last = done ? job->runs[done - 1]->ended : RW_NOT_ENDED;
    bool cut_short =
        done < job->run_count || last == RW_ENDED_CANCELLED || last == RW_ENDED_TIMED_OUT;
    if (!cut_short || rw_cancel_signal() || rw_cancel_check(NULL) == 0)
        return worst;
    rw_error_set(err, ECANCELED, "runner.run_timeout of %s was reached",
                 rw_show_go_duration(plan->run_timeout_ns).text);
    return RW_OUTCOME_FAILED;
}

static enum rw_outcome run_job(struct job *job, struct rw_error *err)
{
    enum rw_outcome outcome =
        check_config(job, err) < 0 ? RW_OUTCOME_REFUSED : check_host(job, err);
    if (outcome == RW_OUTCOME_OK)
        outcome = open_suite(job, err);
    if (outcome != RW_OUTCOME_OK)
        return outcome;
    *err = (struct rw_error){0};
    if (!job->flags->dry_run)
        return run_instances(job, err);
    rw_dry_run_print(job->runs, job->run_count, stdout);
    for (size_t i = 0; i < job->run_count; i++)
        if (job->runs[i]->ended)
            return RW_OUTCOME_FAILED;
    return RW_OUTCOME_OK;
}

/* Returns -1 if something stays on the host that should not. */
static int close_job(struct job *job)
{
    bool leave_host = false;
    for (size_t i = 0; i < job->run_count; i++) {
        leave_host = leave_host || job->runs[i]->left_client;
        if (job->flags->run_dirs && job->runs[i]->record.results)
            rw_strv_add(job->flags->run_dirs, rw_results_paths(job->runs[i]->record.results)->dir);
        rw_record_free(&job->runs[i]->record);
        free(job->runs[i]);
    }
    for (size_t i = 0; i < job->context.plan->instance_count; i++)
        rw_reset_plan_free(&job->resets[i]);
    free(job->runs);
    free(job->resets);
    rw_suite_free(job->suite);
    rw_runtime_close(job->context.runtime);
    struct rw_error err;
    int result = 0;
    if (leave_host)
        rw_undo_abandon(job->context.undo);
    else if ((result = rw_undo_close(job->context.undo, &err)) < 0)
        rw_log(RW_LOG_ERROR, "cleaning up: %s", err.message);
    rw_source_uses_end(&job->sources);
    rw_close(&job->context.run_lock);
    return result;
}

enum rw_outcome rw_run_plan(const struct rw_plan *plan, const struct rw_run_flags *flags,
                            struct rw_error *err)
{
    struct job job = {.context = {.plan = plan,
                                  .run_lock = -1,
                                  .is_quiet = flags->is_quiet,
                                  .stop_after_pre_run = flags->stop_after_pre_run,
                                  .pre_run_pause_ns = flags->pre_run_pause_ns},
                      .flags = flags,
                      .resets = rw_alloc(plan->instance_count, sizeof *job.resets)};
    rw_run_register_undo();
    enum rw_outcome outcome = plan->skip_test_run ? RW_OUTCOME_OK : run_job(&job, err);
    rw_cancel_at(RW_NEVER);
    bool ran = !*err->message && !flags->dry_run;
    if (close_job(&job) < 0)
        outcome = RW_OUTCOME_FAILED;
    if (ran && !rw_cancel_signal() && rw_publish_end(plan, err) < 0)
        outcome = RW_OUTCOME_FAILED;
    rw_reporters_close();
    return outcome;
}
