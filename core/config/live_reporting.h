/* The keys under `runner.live_reporting`. */
#pragma once

#include "core/base/options.h"
#include "results/publish/live_report.h"

struct rw_plan_live_reporting {
    bool enabled;
    struct rw_live_server server;
    int64_t interval_ns;
    double jitter; /* This share of the interval lies between 0, for none, and 1. */
};
extern const struct rw_option rw_live_reporting_keys[];

struct rw_node;
/* Completes the decoded section `node`, and checks how its keys go together. */
int rw_finish_live_reporting(struct rw_plan_live_reporting *live, const struct rw_node *node,
                             struct rw_error *err);
