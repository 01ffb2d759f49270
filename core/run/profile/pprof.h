/* Merging profiles in pprof's format, which is a gzipped protocol buffer (profile.proto). */
#pragma once

#include "core/base/buf.h"

/* Adds the samples of the profile at `more_path` to the one at `path`, which is replaced in one
 * step. It fails, and changes nothing, if either is damaged or the two measure different things. */
int rw_pprof_merge(const char *path, const char *more_path, struct rw_error *err);
/* Unpacks a profile's file. */
int rw_pprof_read(const char *path, struct rw_buf *profile, struct rw_error *err);
