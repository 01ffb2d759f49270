/* Scripted faults: what to play, and on which calls. */
#pragma once

#include "tools/refclient/settings.h"

#define REF_START "start" /* A fault names the program's start as this method. */

enum ref_action {
    REF_NO_FAULT,
    REF_EMPTY,
    REF_CUT,
    REF_CLOSE,
    REF_HTTP,
    REF_WRONG_ID,
    REF_GARBAGE,
    REF_DELAY,
    REF_ERROR,
    REF_NO_METHOD,
    REF_INVALID,
    REF_ACCEPTED,
    REF_SYNCING,
    REF_SYNCING_EXECUTES,
    REF_GROW,
    REF_BACK_DOOR,
    REF_DIE,
    REF_HANG,
    REF_LIE,
    REF_FALSE,
    REF_NEVER_READY,
    REF_LATE_ENGINE,
    REF_REPLAY,
};

struct ref_fault {
    const char *script;
    enum ref_action action;
    const char *text;
    uint64_t status;
    uint64_t blocks;
    int64_t duration_ns;

    const char *method;
    struct ref_hash block_hash; /* An empty hash matches any block. */
    uint64_t block_number;      /* The number 0 matches any block. */
    uint64_t first_call;
    uint64_t times; /* With 0, the fault fires every time. */
    uint64_t calls; /* So many calls have matched. */
};

struct ref_faults {
    struct ref_fault *items;
    size_t count;
    const char *state_path;
    const char *datadir;
};

int ref_faults_parse(struct ref_faults *faults, const struct ref_settings *settings,
                     struct rw_error *err);
/* Counts a call, and returns the fault to play, whose action may be REF_NO_FAULT. `hash` is NULL
 * for a call that names no block. Dying, delays and changes to files are played here. */
const struct ref_fault *ref_faults_fire(struct ref_faults *faults, const char *method,
                                        const struct ref_hash *hash, uint64_t number);
/* Sleeps to a monotonic instant, through any interruption. */
void ref_sleep_until(int64_t instant_ns);
