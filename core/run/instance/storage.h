/* Records which disk an instance's client works on, and probes it if the config asks for that. */
#pragma once

#include "core/run/instance/record.h"

/* Call it before each boot: only the first does anything. It fails only if the run is cancelled. */
int rw_record_storage(struct rw_record *record, const struct rw_client *client,
                      struct rw_error *err);
