/* Two runs of one chain are judged by their mean and their tail. A single block gets a ratio but no
 * verdict, since work that the client puts off falls on other blocks in each process. */
#pragma once

#include "results/compare/compare.h"

/* Sets `is_chain`, `chain`, `suite` and the tests' ratios. Returns false, and changes nothing,
 * unless both runs are of a chain and have measured the same blocks of it. */
bool rw_compare_chain(struct rw_run_comparison *comparison, struct rw_sampling sampling);
