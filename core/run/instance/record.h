/* An instance's run directory: what is known of the run so far, and writing that down. */
#pragma once

#include "core/run/client/client.h"
#include "core/run/instance/resume.h"
#include "core/run/step/recorder.h"
#include "results/write/writer.h"

struct rw_record {
    const struct rw_context *context;
    const struct rw_instance *instance;
    struct rw_reset_plan *reset; /* A fallback replaces its content. */
    struct rw_earlier_run earlier;

    struct rw_results *results;
    struct rw_run_info info;
    struct rw_phase_timer timer; /* It covers the whole run. */
    int64_t started_ns;
    char *image_digest;
    char resource_method[32];
    struct rw_strv genesis_groups;
    struct rw_block start;
    struct rw_block baseline; /* It is kept only where the data outlasts the client. */
    cJSON *system, *labels, *described, *limits;
    cJSON *extra; /* These keys go under `rewind` too. */
    cJSON *saved; /* The content of config.json after this invocation's last boot, or NULL. */
};

/* After preflight, with the suite open: fails for a resumed run whose manifest is another. It
 * changes nothing on the disk. */
int rw_record_check_resume(struct rw_record *record, struct rw_error *err);
/* Creates or reopens the directory, and sends the log there. Free the record after a failure too.
 */
int rw_record_open(struct rw_record *record, struct rw_error *err);
/* Writes the first config.json. `partners` are the run ids of the instances that take turns. */
int rw_record_begin(struct rw_record *record, const char *const partners[], struct rw_error *err);
void rw_record_free(struct rw_record *record);

/* Takes in what is known of the client by now, and replaces config.json. `baseline` is NULL until
 * it is reached. Fails if the client or its chain is not that of the samples so far. */
int rw_record_update(struct rw_record *record, const struct rw_client *client,
                     const struct rw_block *baseline, struct rw_error *err);
/* This is `take` of a struct rw_recorder, whose context is the record. */
int rw_record_event(void *record, const struct rw_event *event, struct rw_error *err);
/* Writes the last config.json, result.json and the block logs. `reason` is NULL for "completed". */
int rw_record_finish(struct rw_record *record, const char *status, const char *reason,
                     struct rw_error *err);
