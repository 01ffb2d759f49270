/* Downloads one URL into the cache, with progress, retries, resuming and revalidation. */
#pragma once

#include "core/base/buf.h"
#include "suites/remote/fetcher.h"

enum rw_fetch_outcome {
    RW_FETCH_DONE = 0,
    RW_FETCH_FAILED = -1,
    RW_FETCH_UNAVAILABLE = -20, /* The server cannot be reached, or offers nothing. */
};

/* Fails if `more` bytes would take a download or an unpacked archive past the limit. */
int rw_fetch_check_size(const struct rw_fetcher *fetcher, uint64_t so_far, uint64_t more,
                        struct rw_error *err);

/* `for_github_api` sends the token, and nothing else does. If the server cannot say whether the
 * cached copy is current, that copy is used, with a warning. The caller frees `*path`. */
enum rw_fetch_outcome rw_download(const struct rw_fetcher *fetcher, const char *url,
                                  bool for_github_api, char **path, struct rw_error *err);
/* Appends a line that differs for each content that one URL has had: what the server calls that
 * content, or else its hash. */
int rw_download_identify(const char *path, struct rw_buf *identity, struct rw_error *err);
/* Drops a file that rw_download gave from the cache. */
void rw_download_forget(const char *path);
