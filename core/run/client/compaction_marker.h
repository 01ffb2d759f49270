/* benchmarkoor's marker names the compactions that a datadir has been through. It goes wherever the
 * data goes, so it also tells whether a reset has undone a compaction of this run. */
#pragma once

#include "core/run/client/spec.h"

/* Begins the account of a compaction, with the run and the settings that shape its result. */
cJSON *rw_compaction_account(const struct rw_client_spec *spec) RW_RETURNS_NEW;
/* Adds the time to `account`, and enters it in the marker. */
int rw_compaction_mark(const char *data_dir, enum rw_compaction_phase phase, cJSON *account,
                       struct rw_error *err);
/* Whether this run has done that phase on the data, or another one that the config lets count. */
bool rw_compaction_is_marked(const char *data_dir, enum rw_compaction_phase phase,
                             const struct rw_client_spec *spec);
