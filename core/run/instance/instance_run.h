/* One instance in a run: its run directory, and the client that it has at the moment.
 *
 *   open, { [launch], start, { test..., confirm }..., stop, fall_back }..., finish, free
 *
 * An instance reports its own errors. After one it has `ended`, and only stop, finish and free act.
 */
#pragma once

#include "core/run/instance/boot_ahead.h"
#include "core/run/instance/probation.h"
#include "core/run/instance/record.h"
#include "core/run/replay/replay.h"

/* In the order of their weight. */
enum rw_outcome {
    RW_OUTCOME_OK,
    RW_OUTCOME_TESTS_FAILED,
    RW_OUTCOME_REFUSED, /* The config or the suite is bad, and nothing was started. */
    RW_OUTCOME_FAILED,
};

/* Why an instance has ended before its last test. */
enum rw_early_end { RW_NOT_ENDED, RW_ENDED_FAILED, RW_ENDED_CANCELLED, RW_ENDED_TIMED_OUT };

/* Start it zeroed, with the context, instance, reset plan and earlier run of its record. */
struct rw_instance_run {
    struct rw_record record;
    bool takes_turns; /* Its client is frozen while other instances have their turns. */
    enum rw_early_end ended;
    struct rw_error end; /* The instance has ended for this reason. */

    /* These three exist from a start to its stop. The baseline owns the client. */
    struct rw_client *client;
    struct rw_baseline *baseline;
    struct rw_replay *replay;
    struct rw_probation probation; /* Once it has failed, the client must be stopped. */
    bool is_booting; /* The client was launched ahead of its start, and is not frozen until then. */
    char *program;   /* The last client ran this file of the host, behind whatever wrapper. */
    struct rw_boot_ahead ahead;
    struct rw_rest_history rest_history; /* Each client hands this on to the next. */
    int64_t deadline_ns;                 /* The instance's own run_timeout ends then. */
    bool missed_host_turn; /* Another run kept its turn for longer than this one waits. */
    bool left_client;      /* The client was left running after the pre-run steps. */
    unsigned lost_in_a_row;
    unsigned plugin_misses; /* So many full resets had no crash or hang as their cause. */
};

/* Makes or reopens the run directory. An instance that has `ended` already, in preflight, is
 * recorded like any other that failed. */
void rw_instance_run_open(struct rw_instance_run *run);
/* Writes the first config.json and gets the image. `partners`, the run ids of all instances that
 * take turns, ends in NULL. */
void rw_instance_run_begin(struct rw_instance_run *run, const char *const partners[]);
/* Takes the client's program out of the page cache. Where its pages lie in memory makes it a little
 * faster or slower, and each capture must draw that luck anew. No client may be running. */
void rw_instance_run_evict_program(const struct rw_instance_run *run);
/* Lets the client of the next start boot while other instances start theirs. */
void rw_instance_run_launch(struct rw_instance_run *run, const struct rw_genesis_group *group,
                            bool restart_clock);
/* Boots a client, runs the pre-run steps and captures. `restart_clock` is for run_timeout. `later`,
 * which ends in NULL, lists the groups of the next starts, whose clients may boot beside it. */
void rw_instance_run_start(struct rw_instance_run *run, const struct rw_genesis_group *group,
                           const struct rw_genesis_group *const later[], bool restart_clock);
struct rw_turn {
    uint64_t capture; /* The sample carries this number. */
    bool warm_up;     /* The sample is recorded only if it is not `ok`. */
};
void rw_instance_run_test(struct rw_instance_run *run, const struct rw_test *test,
                          const struct rw_turn *turn);
/* Has the samples so far checked, if they wait for that. Those that fail leave the history. */
void rw_instance_run_confirm(struct rw_instance_run *run);
/* After a stop: if the probation has failed, takes the next strategy and returns true. */
bool rw_instance_run_fall_back(struct rw_instance_run *run);
/* Instances that were started together stop in the reverse order, since they change one host. */
void rw_instance_run_stop(struct rw_instance_run *run);
/* Saves, prints the table and publishes. */
enum rw_outcome rw_instance_run_finish(struct rw_instance_run *run);
