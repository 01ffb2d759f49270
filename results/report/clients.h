/* The data of the page's clients and prices views. For each suite, they show the newest run of each
 * instance. */
#pragma once

#include "core/json/write.h"
#include "results/report/runs.h"

/* Returns the index of the oldest run that has the same suite as `run`, which stands for it. */
size_t rw_report_suite_of(const struct rw_report_runs *runs, size_t run);
/* Writes the ranking and the prices of that suite, as members of an open object. */
int rw_report_write_clients(const struct rw_report_runs *runs, size_t suite, struct rw_jw *w,
                            struct rw_error *err);
