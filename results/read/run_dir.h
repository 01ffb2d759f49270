/* Wherever a run directory is taken, a results directory stands for its newest run. */
#pragma once

#include "core/base/mem.h"

/* Returns the newest run in `dir` or in its runs/, and says in the log which that is. A run's own
 * directory comes back as it is, and so does a path that holds no run. */
char *rw_run_dir_of(const char *dir) RW_RETURNS_NEW;
