/* When a comparison that grows by one capture at a time has gone on for long enough.
 * docs/reference/statistics.md says why looking after every capture keeps the error rates. */
#pragma once

#include "results/compare/compare.h"

enum rw_stop { RW_GO_ON, RW_STOP_PRECISE, RW_STOP_DECIDED, RW_STOP_BUDGET };
/* Returns "precision", "gate" or "budget", as a run stores it, or NULL for RW_GO_ON. */
const char *rw_stop_name(enum rw_stop stop);

/* The caller sets the first three fields, and zeroes the last. */
struct rw_stopping {
    double precision_percent;
    bool has_gate;
    double gate_percent;
    bool was_precise; /* The previous look found the interval narrow enough. */
};

/* Call it once after each capture. The budget is the caller's to keep. */
enum rw_stop rw_stopping_look(struct rw_stopping *rule, const struct rw_run_comparison *so_far);

/* How far the suite's 95% interval reaches to either side, in percent. It must have one. */
double rw_precision_percent(const struct rw_run_comparison *comparison);
