/* A reporter is a process of ours that sends one run's live reports. The runner never waits for the
 * server, and it stops all reporters for the length of each timed call. */
#pragma once

#include "core/config/live_reporting.h"

/* Does nothing unless `live` is enabled. The run directory must have its first config.json, and
 * this process no other thread. A failure only warns. */
void rw_reporter_start(const struct rw_plan_live_reporting *live, const char *run_dir);
/* Has that run's reporter send its last report, and returns at once. */
void rw_reporter_finish(const char *run_dir);

/* Once this returns, no reporter runs until they are resumed. */
void rw_reporters_pause(void);
void rw_reporters_resume(void);
/* Ends all reporters. A last report that is under way gets a second, counted from its start. */
void rw_reporters_close(void);
