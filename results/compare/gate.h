/* The regression gate of `compare --fail-on-regression`. */
#pragma once

#include "results/compare/compare.h"

enum rw_gate_outcome { RW_GATE_PASSED, RW_GATE_TRIPPED, RW_GATE_NOT_JUDGED };

/* The caller sets `percent`, and zeroes the rest. */
struct rw_gate {
    double percent;
    enum rw_gate_outcome outcome;
    struct rw_strv reasons; /* They say why the gate tripped. */
    /* It says why the timings could not be judged and what to set. It is NULL if they were. */
    char *why_not_judged;
};
void rw_gate_judge(struct rw_gate *gate, const struct rw_run_comparison *comparison);
/* Fails, with the reason, unless the gate has passed. */
int rw_gate_check(const struct rw_gate *gate, struct rw_error *err);
void rw_gate_free(struct rw_gate *gate);
#define RW_AUTO_GATE __attribute__((cleanup(rw_gate_free)))
