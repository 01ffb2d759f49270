#include "suites/remote/fetch.h"

#include "core/base/file.h"
#include "suites/remote/github.h"

#include <unistd.h>

enum rw_fetch_outcome rw_fetch(const struct rw_fetcher *fetcher, const char *path_or_url,
                               char **path, struct rw_error *err)
{
    if (rw_is_url(path_or_url))
        return rw_github_fetch_page(fetcher, path_or_url, path, err)
                   ?: (*path ? 0 : rw_download(fetcher, path_or_url, false, path, err));
    if (access(path_or_url, R_OK) < 0)
        return rw_fail_errno(err, "read %s", path_or_url);
    if (rw_is_dir(path_or_url))
        return rw_fail(err, EISDIR, "%s is a directory, not a file", path_or_url);
    *path = rw_path_absolute(path_or_url);
    return 0;
}
