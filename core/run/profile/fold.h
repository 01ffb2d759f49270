/* Turning what perf and pprof have recorded into folded stacks. */
#pragma once

#include "core/config/profiler.h"
#include "results/profile/folded.h"

/* Reads the text that `perf script --fields ip,sym` prints for samples with call graphs. */
void rw_fold_perf_script(struct rw_folded *folded, struct rw_span script);
/* Reads an unpacked pprof profile. Returns false if it is damaged. */
bool rw_fold_pprof(struct rw_folded *folded, struct rw_span profile);

/* Folds each profile of a test in one run directory, and saves it in another. */
int rw_fold_profiles(const struct rw_plan_profiler *profiler, const char *test,
                     const char *from_run_dir, const char *to_run_dir, struct rw_error *err);
