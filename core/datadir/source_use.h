/* Keeps `pool prepare` from writing to a source that a run is reading, and the other way round. */
#pragma once

#include "core/base/mem.h"

/* Zeroed is none. */
struct rw_source_uses {
    int *fds;
    size_t count;
};

/* Notes that this process reads `source_dir`, until the uses end. Fails with EBUSY while it is
 * being seeded. */
int rw_source_use(struct rw_source_uses *uses, const char *source_dir, struct rw_error *err);
/* Notes that this process writes to `dir`. Fails with EBUSY while a run reads it, or a part of it.
 */
int rw_source_use_for_seeding(struct rw_source_uses *uses, const char *dir, struct rw_error *err);
void rw_source_uses_end(struct rw_source_uses *uses);
#define RW_AUTO_SOURCE_USES __attribute__((cleanup(rw_source_uses_end)))
