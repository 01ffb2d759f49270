#include "core/run/preflight/interleave.h"

#include "core/base/file.h"
#include "core/base/log.h"
#include "core/datadir/datadir.h"

#include <curl/curl.h>
#include <strings.h>
#include <sys/stat.h>

/* Whether `path` is `dir` or lies below it, through whatever links and bind mounts. */
static bool lies_in(const char *path, const char *dir)
{
    struct stat wanted;
    struct stat status;
    RW_AUTO_FREE char *at = path && dir && stat(dir, &wanted) == 0 ? realpath(path, NULL) : NULL;
    while (at) {
        if (stat(at, &status) == 0 && status.st_dev == wanted.st_dev &&
            status.st_ino == wanted.st_ino)
            return true;
        RW_AUTO_FREE char *below = at;
        at = rw_streq(below, "/") ? NULL : rw_path_dir(below);
    }
    return false;
}

/* One spelling of a URL's host, port and path; NULL for no URL. */
static char *endpoint_of(const char *text)
{
    CURLU *url = curl_url();
    char *host = NULL, *port = NULL, *path = NULL, *endpoint = NULL;
    if (text && curl_url_set(url, CURLUPART_URL, text, 0) == CURLUE_OK &&
        curl_url_get(url, CURLUPART_HOST, &host, 0) == CURLUE_OK &&
        curl_url_get(url, CURLUPART_PORT, &port, CURLU_DEFAULT_PORT) == CURLUE_OK &&
        curl_url_get(url, CURLUPART_PATH, &path, 0) == CURLUE_OK) {
        bool is_local = rw_list_has(RW_ARGV("127.0.0.1", "[::1]", "0.0.0.0"), host);
        endpoint = rw_format("%s:%s%s%s", is_local ? "localhost" : host, port, path,
                             rw_ends_with(path, "/") ? "" : "/");
    }
    curl_free(host);
    curl_free(port);
    curl_free(path);
    curl_url_cleanup(url);
    return endpoint;
}

static bool is_same_endpoint(const char *a_url, const char *b_url)
{
    RW_AUTO_FREE char *a = endpoint_of(a_url);
    RW_AUTO_FREE char *b = endpoint_of(b_url);
    return a && b && strcasecmp(a, b) == 0;
}

/* Where both compact it alike, the first does so before either has copied it. */
static bool compacts_under_other(const struct rw_instance *a, const struct rw_instance *b)
{
    const char *a_source = a->datadir.source_dir, *b_source = b->datadir.source_dir;
    return rw_compaction_persists(&a->compaction, RW_BEFORE_PRE_RUNS) &&
           !(rw_compaction_persists(&b->compaction, RW_BEFORE_PRE_RUNS) &&
             rw_compaction_skips_marked(&a->compaction) && !a->compaction.continue_on_error &&
             lies_in(a_source, b_source) == lies_in(b_source, a_source));
}

int rw_interleave_check(const struct rw_instance *a, const struct rw_instance *b,
                        struct rw_error *err)
{
    const char *clash = NULL;
    const char *a_source = a->datadir.source_dir, *b_source = b->datadir.source_dir;
    enum rw_datadir_claim a_claims = rw_datadir_traits(a->datadir.method)->claim;
    enum rw_datadir_claim b_claims = rw_datadir_traits(b->datadir.method)->claim;
    if (a->limits.cpu_freq_khz != b->limits.cpu_freq_khz ||
        a->limits.cpu_turboboost != b->limits.cpu_turboboost ||
        (a->limits.cpu_freq_governor != b->limits.cpu_freq_governor &&
         !rw_streq(a->limits.cpu_freq_governor, b->limits.cpu_freq_governor)))
        clash = "ask for different CPU frequencies, governors or turbo";
    else if (is_same_endpoint(a->engine_url, b->engine_url) ||
             is_same_endpoint(a->rpc_url, b->rpc_url))
        clash = "are the same external client";
    else if (a_claims == RW_CLAIMS_HOST_VOLUME && b_claims == RW_CLAIMS_HOST_VOLUME)
        clash = "both need the host's one schelk volume";
    else if ((a_claims == RW_CLAIMS_SOURCE || b_claims == RW_CLAIMS_SOURCE ||
              compacts_under_other(a, b) || compacts_under_other(b, a)) &&
             (rw_streq(a_source, b_source) || lies_in(a_source, b_source) ||
              lies_in(b_source, a_source)))
        clash = "share a source_dir that one of them writes to";
    if (a->limits.cpuset_count && b->limits.cpuset_count)
        rw_warn("interleave: %s and %s each draw their own CPUs; a cpuset gives both the same",
                a->id, b->id);
    return clash ? rw_fail(err, EINVAL, "interleave: %s and %s %s", a->id, b->id, clash) : 0;
}
