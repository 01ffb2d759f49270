/* A live report tells benchmarkoor's API server how a run stands. It is made from the files of the
 * run directory, so it holds no secret, and no sample that still waits for its check. */
#pragma once

#include "core/http/http.h"

/* The server refuses a larger report, so the list of tests is left out of one. */
#define RW_LIVE_REPORT_MAX_BYTES ((size_t)10 << 20)

struct rw_live_server {
    const char *endpoint, *token, *discovery_path;
    int64_t timeout_ns;
};

/* Posts one report. `http` may be NULL. */
int rw_live_report_send(struct rw_http *http, const struct rw_live_server *server,
                        const char *run_dir, struct rw_error *err);
