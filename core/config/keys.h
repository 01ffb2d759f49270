/* These tables hold the config's keys. The suite and the datadir declare theirs in their rooms. */
#pragma once

#include "core/config/plan.h"

extern const struct rw_option rw_config_keys[];   /* These fill struct rw_plan. */
extern const struct rw_option rw_instance_keys[]; /* These fill struct rw_instance. */
extern const struct rw_option rw_shared_keys[];   /* An instance can inherit these keys. */
extern const struct rw_option rw_call_keys[];     /* These fill struct rw_plan_call. */
extern const struct rw_option rw_bps_keys[], rw_iops_keys[]; /* These fill struct rw_throttle. */

#define RW_DEFAULT_PARALLEL_UPLOADS 50

/* A plan and a run's config.json list throttles in this order, which is benchmarkoor's. */
extern const enum rw_throttle_kind rw_throttle_order[RW_THROTTLE_KINDS];

#define RW_NOT_SUPPORTED(name, what) RW_GROUP(name, IGNORED, "rewind-bench does not " what)
