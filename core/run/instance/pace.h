/* Spends the time of `compare_until`: how long a capture lasts, which tests get more of its
 * samples, and whether another capture follows. docs/reference/statistics.md gives the reasons.
 *
 *   new, { { begin_rounds, { wants_round, { is_due, note_turn }... }..., end_rounds }..., goes_on
 * }...
 *
 * The middle loop has one pass for each genesis group. */
#pragma once

#include "core/run/instance/instance_run.h"

struct rw_pace;

/* The budget starts here. `runs` are the two instances, the base first. */
struct rw_pace *rw_pace_new(struct rw_instance_run *const runs[],
                            size_t group_count) RW_RETURNS_NEW;
void rw_pace_free(struct rw_pace *pace);

/* Call it once the clients are warm. `tests` are those of the group, within the suite's own. */
void rw_pace_begin_rounds(struct rw_pace *pace, const struct rw_test *tests, size_t count);
/* `round` counts from 0 within the capture. */
bool rw_pace_wants_round(const struct rw_pace *pace, uint64_t round);
bool rw_pace_is_due(const struct rw_pace *pace, const struct rw_test *test, uint64_t round);
void rw_pace_note_turn(struct rw_pace *pace, const struct rw_test *test, int64_t elapsed_ns);
void rw_pace_end_rounds(struct rw_pace *pace);

/* Compares the runs after a capture, logs the interval, and notes in both why they stop. */
bool rw_pace_goes_on(struct rw_pace *pace);
