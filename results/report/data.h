/* The page's data: JSON in script elements that the browser does not run, and that the page parses
 * when a view needs them. page/types.js describes each. */
#pragma once

#include "results/read/json_file.h"
#include "results/report/runs.h"

int rw_report_write_data(const struct rw_report_runs *runs, struct rw_json_out *out,
                         struct rw_error *err);
/* Shortens one of the manifest's sentences so that it quotes no value of the environment. */
void rw_report_cut_difference(char *sentence);
