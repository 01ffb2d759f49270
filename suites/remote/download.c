/* A cached file and its unfinished successor, <file>.part, each have a <name>.validator beside
 * them: the ETag, or else the Last-Modified date, that the server gave for their bytes. */
#include "suites/remote/download.h"

#include "core/base/cancel.h"
#include "core/base/file.h"
#include "core/base/log.h"
#include "core/base/mapping.h"
#include "core/base/sha256.h"
#include "core/base/status.h"
#include "core/base/units.h"
#include "core/http/http.h"
#include "suites/remote/cache.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_FRUITLESS_ATTEMPTS 5
#define MAX_ATTEMPTS_TO_REVALIDATE 3
#define MAX_RETRY_AFTER_S 120

struct download {
    const struct rw_fetcher *fetcher;
    const char *url;
    const char *shown; /* This is the URL without its secrets. */
    bool for_github_api;
    const char *path;
    const char *part_path;
    int part_fd;
    uint64_t part_bytes;
    /* The next four fields describe the current attempt. */
    bool receiving;
    bool may_pass;        /* Another attempt may succeed where this one has failed. */
    uint64_t total_bytes; /* This is 0 while the size is unknown. */
    int64_t retry_after_ns;
    /* The server offered content, so a cached copy is out of date. */
    bool superseded;
};

int rw_fetch_check_size(const struct rw_fetcher *fetcher, uint64_t so_far, uint64_t more,
                        struct rw_error *err)
{
    uint64_t limit = fetcher->max_bytes ? fetcher->max_bytes : 512 * RW_GIB;
    if (so_far > limit || more > limit - so_far)
        return rw_fail(err, EFBIG, "it holds more than %s", rw_show_size(limit).text);
    return 0;
}

static char *read_validator(const char *path)
{
    RW_AUTO_FREE char *name = rw_format("%s.validator", path);
    RW_AUTO_BUF struct rw_buf text = {0};
    rw_file_read(name, &text, NULL);
    return rw_buf_take(&text);
}

static int write_validator(const char *path, const char *validator, struct rw_error *err)
{
    RW_AUTO_FREE char *name = rw_format("%s.validator", path);
    if (!*validator)
        return rw_remove_tree(name, err);
    return rw_file_replace(name, validator, strlen(validator), err);
}

/* Returns the header that asks whether the content is the same, or "" if the server names none. */
static char *validator_of(const struct rw_http_response *response)
{
    const char *etag = rw_http_header(response, "ETag");
    const char *date = rw_http_header(response, "Last-Modified");
    if (etag)
        return rw_format("If-None-Match: %s", etag);
    /* Content that changes again within the second of this answer would keep its date. */
    if (rw_streq(date, rw_http_header(response, "Date")))
        date = NULL;
    return date ? rw_format("If-Modified-Since: %s", date) : rw_strdup("");
}

static int restart_part(struct download *d, const char *validator, struct rw_error *err)
{
    d->part_bytes = 0;
    if (ftruncate(d->part_fd, 0) < 0)
        return rw_fail_errno(err, "truncate %s", d->part_path);
    return write_validator(d->part_path, validator, err);
}

static int begin_body(struct download *d, const struct rw_http_response *response,
                      struct rw_error *err)
{
    d->receiving = d->superseded = true;
    RW_AUTO_FREE char *validator = validator_of(response);
    if (response->status != 206) {
        const char *length = rw_http_header(response, "Content-Length");
        d->total_bytes = length ? strtoull(length, NULL, 10) : 0;
        return restart_part(d, validator, err);
    }
    const char *range = rw_http_header(response, "Content-Range");
    RW_AUTO_FREE char *wanted = rw_format("bytes %" PRIu64 "-", d->part_bytes);
    RW_AUTO_FREE char *old_validator = read_validator(d->part_path);
    if (!range || !rw_starts_with(range, wanted) || !strchr(range, '/') ||
        (*validator && !rw_streq(validator, old_validator))) {
        restart_part(d, "", NULL);
        d->may_pass = true;
        return rw_fail(err, EPROTO, "the server resumed at another place or with other content");
    }
    d->total_bytes = strtoull(strchr(range, '/') + 1, NULL, 10);
    return 0;
}

static int take_piece(void *context, const struct rw_http_response *response, struct rw_span piece,
                      struct rw_error *err)
{
    struct download *d = context;
    if (!d->receiving && begin_body(d, response, err) < 0)
        return -1;
    if (rw_fetch_check_size(d->fetcher, 0, RW_MAX(d->total_bytes, d->part_bytes + piece.length),
                            err) < 0) {
        restart_part(d, "", NULL);
        return -1;
    }
    if (rw_write_all(d->part_fd, piece.data, piece.length, err) < 0)
        return -1;
    d->part_bytes += piece.length;
    rw_progress("downloading %s: %s of %s", rw_path_base(d->shown),
                rw_show_size(d->part_bytes).text,
                d->total_bytes ? rw_show_size(d->total_bytes).text : "an unknown size");
    return 0;
}

static void add_conditions(const struct download *d, struct rw_strv *headers)
{
    RW_AUTO_FREE char *of_part = read_validator(d->part_path);
    RW_AUTO_FREE char *of_copy = read_validator(d->path);
    const char *value = strchr(of_part, ' ');
    /* A weak ETag does not promise the same bytes. */
    if (d->part_bytes && value && !rw_starts_with(value, " W/")) {
        rw_strv_addf(headers, "Range: bytes=%" PRIu64 "-", d->part_bytes);
        rw_strv_addf(headers, "If-Range:%s", value);
    } else if (*of_copy && rw_exists(d->path)) {
        rw_strv_add(headers, of_copy);
    }
}

/* In this order, a crash at any point leaves no validator beside bytes that it does not describe.
 */
static int publish(struct download *d, struct rw_error *err)
{
    RW_AUTO_FREE char *validator = read_validator(d->part_path);
    if (write_validator(d->path, "", err) < 0 || write_validator(d->part_path, "", err) < 0)
        return -1;
    if (fdatasync(d->part_fd) < 0 || rename(d->part_path, d->path) < 0)
        return rw_fail_errno(err, "save %s", d->path);
    return write_validator(d->path, validator, err);
}

static bool header_number(const struct rw_http_response *response, const char *name,
                          uint64_t *number)
{
    return rw_parse_u64(rw_span_of(rw_http_header(response, name)), 10, number);
}

/* Returns whether the server says when to come back, as GitHub's rate limits do with 403 or 429. */
static bool names_a_wait(const struct rw_http_response *response, uint64_t *seconds)
{
    uint64_t remaining = 0, reset = 0, now = (uint64_t)rw_unix_seconds();
    if (header_number(response, "Retry-After", seconds))
        return true;
    if (!header_number(response, "X-RateLimit-Remaining", &remaining) || remaining > 0 ||
        !header_number(response, "X-RateLimit-Reset", &reset))
        return false;
    *seconds = reset >= now ? reset - now + 1 : 0;
    return true;
}

static int refusal(struct download *d, const struct rw_http_response *response,
                   struct rw_error *err)
{
    int status = response->status;
    uint64_t seconds = 0;
    bool must_wait = names_a_wait(response, &seconds);
    if (status == 416)
        restart_part(d, "", NULL);
    bool passing = status == 408 || status == 416 || status == 429 || status >= 500 ||
                   (status == 403 && must_wait);
    if (passing && seconds > MAX_RETRY_AFTER_S)
        return rw_fail(err, EBUSY,
                       "HTTP status %d: the server wants no request for %" PRIu64 " minutes",
                       status, seconds / 60 + 1);
    d->may_pass = passing;
    d->retry_after_ns = passing ? (int64_t)seconds * RW_SECOND : 0;
    RW_AUTO_FREE char *body = rw_excerpt(rw_span_of(rw_buf_text(&response->body)), 160);
    bool is_telling = *body && *body != '<';
    return rw_fail(err, passing ? EPROTO : ENOENT, "HTTP status %d%s%s", status,
                   is_telling ? ": " : "", is_telling ? body : "");
}

static int attempt(struct download *d, struct rw_error *err)
{
    RW_AUTO_STRV struct rw_strv headers = {0};
    add_conditions(d, &headers);
    if (d->for_github_api)
        rw_strv_add(&headers, "Accept: application/vnd.github+json");
    int64_t stall_ns = d->fetcher->stall_timeout_ns;
    const struct rw_http_request request = {
        .url = d->url,
        .headers = rw_strv_view(&headers),
        .bearer_token = d->for_github_api ? d->fetcher->github_token : NULL,
        .follow_redirects = true,
        .stall_timeout_ns = stall_ns ? stall_ns : 60 * RW_SECOND,
        .on_data = take_piece,
        .context = d,
    };
    d->receiving = d->may_pass = false;
    d->retry_after_ns = 0;
    RW_AUTO_RESPONSE struct rw_http_response response = {0};
    int result = rw_http_send(NULL, &request, &response, err);
    rw_progress_end();
    d->may_pass |= response.was_interrupted;
    d->superseded |= response.status / 100 == 2;
    if (result < 0)
        return -1;
    if (response.status == 304 && rw_exists(d->path))
        return restart_part(d, "", err);
    if (response.status != 200 && response.status != 206)
        return refusal(d, &response, err);
    if (!d->receiving && begin_body(d, &response, err) < 0)
        return -1;
    d->may_pass = d->part_bytes < d->total_bytes;
    if (d->may_pass)
        return rw_fail(err, EPROTO, "the server sent only a part");
    return publish(d, err);
}

/* Attempts that get further than any before do not count, so a long download survives many cuts. */
static int keep_trying(struct download *d, struct rw_error *err)
{
    int64_t backoff_ns = d->fetcher->backoff_ns ? d->fetcher->backoff_ns : RW_SECOND;
    uint64_t furthest = d->part_bytes;
    for (int fruitless = 0; attempt(d, err) < 0;) {
        fruitless = d->part_bytes > furthest ? 1 : fruitless + 1;
        furthest = RW_MAX(furthest, d->part_bytes);
        if (rw_cancel_check(err) < 0)
            return -1;
        if (!d->superseded && rw_exists(d->path) &&
            (!d->may_pass || fruitless >= MAX_ATTEMPTS_TO_REVALIDATE)) {
            rw_warn("using the cached copy of %s, which could not be revalidated: %s", d->shown,
                    err->message);
            return 0;
        }
        if (!d->may_pass)
            return -1;
        if (fruitless == MAX_FRUITLESS_ATTEMPTS)
            return rw_wrap(err, "gave up after %d attempts", fruitless);
        rw_warn("downloading %s: %s; trying again", d->shown, err->message);
        if (rw_sleep(RW_MAX(backoff_ns << (fruitless - 1), d->retry_after_ns), err) < 0)
            return -1;
    }
    return 0;
}

enum rw_fetch_outcome rw_download(const struct rw_fetcher *fetcher, const char *url,
                                  bool for_github_api, char **path, struct rw_error *err)
{
    RW_AUTO_FREE char *target = rw_cache_path(fetcher, "archive-%s", rw_cache_key(url).text);
    RW_AUTO_FREE char *part_path = rw_format("%s.part", target);
    RW_AUTO_FREE char *shown = rw_url_redact(url, true);
    RW_AUTO_CLOSE int lock = rw_cache_lock(target, err);
    if (lock < 0)
        return -1;
    RW_AUTO_CLOSE int fd =
        open(part_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOFOLLOW, 0644);
    struct stat info;
    if (fd < 0 || fstat(fd, &info) < 0)
        return rw_fail_errno(err, "open %s", part_path);
    struct download d = {.fetcher = fetcher,
                         .url = url,
                         .shown = shown,
                         .for_github_api = for_github_api,
                         .path = target,
                         .part_path = part_path,
                         .part_fd = fd,
                         .part_bytes = (uint64_t)info.st_size};
    /* A part exists only because the server once offered something newer. */
    d.superseded = d.part_bytes > 0;
    struct rw_error failure = {0};
    int result = keep_trying(&d, &failure);
    if (!d.part_bytes)
        unlink(part_path);
    if (result < 0)
        return rw_fail_as(d.superseded ? RW_FETCH_FAILED : RW_FETCH_UNAVAILABLE, err, failure.code,
                          "downloading %s: %s", shown, failure.message);
    *path = RW_TAKE(target);
    return 0;
}

int rw_download_identify(const char *path, struct rw_buf *identity, struct rw_error *err)
{
    RW_AUTO_FREE char *validator = read_validator(path);
    RW_AUTO_UNMAP struct rw_mapping file = {0};
    if (rw_map_file(path, &file, err) < 0)
        return -1;
    rw_buf_printf(identity, "%zu %s\n", file.bytes.length,
                  *validator ? validator : rw_sha256_of(file.bytes.data, file.bytes.length).text);
    return 0;
}

void rw_download_forget(const char *path)
{
    RW_AUTO_CLOSE int lock = rw_cache_lock(path, NULL);
    if (lock >= 0 && write_validator(path, "", NULL) == 0)
        unlink(path);
}
