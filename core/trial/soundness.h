/* Whether a strategy is sound for a real client: the head comes back, blocks are executed again, a
 * thorough check finds nothing, and a repeat takes as long as the first execution. */
#pragma once

#include "core/trial/subject.h"

enum rw_soundness_verdict { RW_NOT_TRIED, RW_UNSOUND, RW_SOUND };

struct rw_soundness {
    char name[128]; /* This is the strategy's name. */
    enum rw_soundness_verdict verdict;
    /* For a sound strategy it is empty, or says what the client's definition must add. */
    struct rw_error reason;
    int64_t reset_ns;    /* This is the median of the resets after a test, or 0 if none worked. */
    double repeat_ratio; /* Repeats took so many times as long as first executions; 0 is unknown. */
    char client_version[128]; /* It is "" unless the client started. */
};

/* Plays each test `rounds` times. Fails only when cancelled, or if cleaning up fails. */
int rw_soundness_judge(struct rw_subject *subject, const struct rw_plugin *plugin, size_t rounds,
                       struct rw_soundness *soundness, struct rw_error *err);
