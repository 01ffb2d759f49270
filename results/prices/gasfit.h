/* Writes the three files that evm-gasfit takes: runtimes.csv, opcounts.json and config.yaml. */
#pragma once

#include "core/base/status.h"
#include "results/compare/reprice.h"

/* Exports every workload that has a target operation. Refuses if there is none, and if a file that
 * is not an earlier export's would be replaced. */
enum rw_status rw_gasfit_export(const struct rw_repricing *repricing, const char *dir,
                                struct rw_error *err);
