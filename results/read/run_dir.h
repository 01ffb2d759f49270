/* Wherever a run directory is taken, a results directory stands for its newest run. */
#pragma once

#include "core/base/strv.h"

/* Adds the run directories in `dir` or in its runs/, or `dir` itself if it is a run. */
int rw_list_runs(const char *dir, struct rw_strv *run_dirs, struct rw_error *err);

/* Returns the newest run in `dir` or in its runs/, and says in the log which that is. A run's own
 * directory comes back as it is, and so does a path that holds no run. */
char *rw_run_dir_of(const char *dir) RW_RETURNS_NEW;
