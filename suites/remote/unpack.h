/* Unpacks zip and tar archives. An entry that would leave the target is an error, and links are
 * made last and lead only to what lies inside it: so nothing outside it is written or read. */
#pragma once

#include "suites/remote/download.h"

/* `parts` are the paths or URLs of one archive's pieces, in order, and end in NULL. Tarballs at
 * the top of a zip are unpacked in their place. A download that does not unpack leaves the cache.
 */
int rw_fetch_and_unpack(const struct rw_fetcher *fetcher, const char *const parts[],
                        const char *dir, struct rw_error *err);

/* Fetches and unpacks an archive into a tree of the cache, which is kept for as long as the archive
 * stays the same. The tree's path, which the caller frees, is `stem` and a suffix for that
 * content. */
enum rw_fetch_outcome rw_unpack_cached(const struct rw_fetcher *fetcher, const char *const parts[],
                                       const char *stem, char **tree, struct rw_error *err);
