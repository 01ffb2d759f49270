/* The kernel's page cache, for `drop_memory_caches`. `path` is `runner.drop_caches_path`; NULL
 * means /proc/sys/vm/drop_caches. */
#pragma once

#include "core/base/error.h"

/* For preflight: whether the control file opens for writing. Drops nothing. */
int rw_caches_check(const char *path, struct rw_error *err);
/* Writes every dirty page back, then drops the clean ones with the dentries and inodes. Pages
 * that a process has mapped stay. */
int rw_caches_drop(const char *path, struct rw_error *err);
/* The same for the pages of one file, as far as it can. This needs no rights, and takes NULL. */
void rw_caches_drop_file(const char *file);
