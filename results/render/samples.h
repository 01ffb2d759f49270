/* The samples of runs as CSV, one in each row. */
#pragma once

#include "core/base/error.h"

#include <stdio.h>

/* `dirs` ends in NULL. Nothing is printed unless every run can be read. */
int rw_samples_print(const char *const dirs[], FILE *out, struct rw_error *err);
