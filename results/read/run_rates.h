/* Reads only the rates of a run, in one pass and without a tree. A history reads thousands. */
#pragma once

#include "results/read/run_table.h"

/* As rw_run_table_load, but only these are sure to be set: `dir`, `run_id`, `config`, `rewind`,
 * `strategy`, `caches` and `status`, and the `name`, `gas` and `time_ns` of each row that has a
 * rate. The rows stand in no particular order. */
int rw_run_rates_load(struct rw_run_table *table, const char *run_dir, struct rw_error *err);
