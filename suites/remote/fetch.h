/* Turns a path or a URL into a local file, through the cache. */
#pragma once

#include "suites/remote/download.h"

/* A path is checked and made absolute. A URL is downloaded into the cache, or revalidated there;
 * downloads retry and resume. The caller frees `*path` and must not change the file. */
enum rw_fetch_outcome rw_fetch(const struct rw_fetcher *fetcher, const char *path_or_url,
                               char **path, struct rw_error *err);
