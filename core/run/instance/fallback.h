/* Replacing the strategy that `auto` chose by the next best, in the middle of a run. */
#pragma once

#include "core/run/instance/record.h"

/* Changes the record's reset plan, and writes that down with the reason. No client may exist that
 * was opened with the plan. Fails, with the reason, if no other strategy works here. */
int rw_fall_back(struct rw_record *record, const char *reason, struct rw_error *err);
