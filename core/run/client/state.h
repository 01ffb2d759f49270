/* The fields of a client. Only this folder includes them. */
#pragma once

#include "core/host/counters.h"
#include "core/run/client/launch_setup.h"
#include "core/run/client/status.h"
#include "core/run/phase_timer.h"

struct rw_client {
    struct rw_client_spec spec;
    struct rw_client_status status;
    struct rw_phase_timer timer;

    rw_undo_id first_mark, last_mark; /* The entries between these undo the next three fields. */
    struct rw_datadir *datadir;
    struct rw_launch_setup setup;
    struct rw_task *task;

    struct rw_rpc *rpc, *engine;
    int64_t timeout_ns;
    const struct rw_block *baseline, *stored_head; /* See rw_client_expect. */
    struct rw_request first_payload;               /* The suite starts with this block. */

    struct rw_counters *counters;
    struct rw_activity_watch *watch; /* It is NULL while the client's processes cannot be seen. */
    bool listener_works; /* The process behind an external client's port is no mere proxy. */
    bool has_waited;     /* There has been a wait for rest since the process started. */
    bool has_timed_out;  /* One of those waits has timed out. */
    bool is_cooled;      /* Its own work has emptied the CPU's caches, so it needs waking. */

    bool refuses_collection;
    int64_t tolerated_bytes; /* A client that has allocated more must collect; see garbage.h. */
};
