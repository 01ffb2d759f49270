/* The order of a history's runs. */
#pragma once

#include "results/history/trend.h"

void rw_trend_order_by_time(struct rw_trend *trend);
/* Sorts builds as versions are, so that 9 comes before 10. A commit's hash has no order, so builds
 * that differ only from their hashes on come in the order in which they were first run. The runs of
 * one build stay together, the oldest first. */
void rw_trend_order_by_build(struct rw_trend *trend);
