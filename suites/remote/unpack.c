#include "suites/remote/unpack.h"

#include "core/base/cancel.h"
#include "core/base/file.h"
#include "core/base/log.h"
#include "core/base/units.h"
#include "core/http/http.h"
#include "suites/remote/cache.h"
#include "suites/remote/fetch.h"
#include "suites/remote/joined.h"
#include "suites/sources/paths.h"
#include "suites/utf8.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define BLOCK_BYTES ((size_t)256 * 1024)
#define PROGRESS_FROM_BYTES (128 * RW_MIB)
#define MAX_ENTRIES 1000000

/* An archive and the tarballs inside it share the limits. */
struct target {
    const struct rw_fetcher *fetcher;
    const char *dir;
    uint64_t written_bytes;
    size_t entry_count;
    bool is_damaged;
    struct rw_strv links; /* These are pairs of a link's path and its content. */
};

struct unpacking {
    struct archive *archive;
    struct target *target;
    char *block;
};

static void drop_unpacking(struct unpacking *u)
{
    archive_read_free(u->archive);
    free(u->block);
    rw_progress_end();
}

static int damaged(const struct unpacking *u, struct rw_error *err)
{
    u->target->is_damaged = true;
    const char *message = archive_error_string(u->archive);
    return rw_fail(err, EBADMSG, "not a whole zip or tar archive: %s",
                   message ? message : "it is cut short");
}

/* The size that the entry states gives a quick refusal, and is not relied on. */
static int write_file(struct unpacking *u, const char *path, uint64_t stated_bytes,
                      struct rw_error *err)
{
    struct target *to = u->target;
    RW_AUTO_FREE char *parent = rw_path_dir(path);
    if (rw_fetch_check_size(to->fetcher, to->written_bytes, stated_bytes, err) < 0 ||
        rw_make_dirs(parent, err) < 0)
        return -1;
    RW_AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0644);
    if (fd < 0)
        return rw_fail_errno(err, "create %s", path);
    for (;;) {
        la_ssize_t count = archive_read_data(u->archive, u->block, BLOCK_BYTES);
        if (count <= 0)
            return count < 0 ? damaged(u, err) : 0;
        if (rw_cancel_check(err) < 0 ||
            rw_fetch_check_size(to->fetcher, to->written_bytes, (uint64_t)count, err) < 0 ||
            rw_write_all(fd, u->block, (size_t)count, err) < 0)
            return -1;
        to->written_bytes += (uint64_t)count;
        if (to->written_bytes > PROGRESS_FROM_BYTES)
            rw_progress("unpacking: %s", rw_show_size(to->written_bytes).text);
    }
}

/* tar stores a file that has several names once, and the further names like this. */
static int link_to_earlier(const char *dir, const char *earlier, const char *path,
                           struct rw_error *err)
{
    RW_AUTO_FREE char *clean = rw_path_clean(earlier);
    RW_AUTO_FREE char *source = rw_path_join(dir, clean);
    RW_AUTO_FREE char *parent = rw_path_dir(path);
    if (rw_path_escapes(clean))
        return rw_fail(err, EINVAL, "the link %s leaves the archive's folder", path);
    if (rw_streq(source, path))
        return 0;
    unlink(path);
    if (rw_make_dirs(parent, err) < 0)
        return -1;
    return link(source, path) < 0 ? rw_fail_errno(err, "create the link %s", path) : 0;
}

static int take_entry(struct unpacking *u, struct archive_entry *entry, struct rw_error *err)
{
    const char *name = archive_entry_pathname(entry);
    if (!name)
        return rw_fail(err, EINVAL, "the name of an entry is not UTF-8");
    if (strlen(name) >= PATH_MAX)
        return rw_fail(err, ENAMETOOLONG, "the name of an entry is longer than a path may be");
    if (++u->target->entry_count > MAX_ENTRIES)
        return rw_fail(err, EFBIG, "it holds more than %d entries", MAX_ENTRIES);
    RW_AUTO_FREE char *clean = rw_path_clean(name);
    if (rw_path_escapes(clean)) {
        RW_AUTO_FREE char *shown = rw_excerpt(rw_span_of(name), 200);
        return rw_fail(err, EINVAL, "the entry '%s' leaves the archive's folder", shown);
    }
    RW_AUTO_FREE char *path = rw_path_join(u->target->dir, clean);
    if (archive_entry_filetype(entry) == AE_IFDIR)
        return rw_make_dirs(path, err);
    if (archive_entry_hardlink(entry))
        return link_to_earlier(u->target->dir, archive_entry_hardlink(entry), path, err);
    if (archive_entry_filetype(entry) == AE_IFREG)
        return write_file(u, path, (uint64_t)archive_entry_size(entry), err);
    rw_strv_add(&u->target->links, path);
    rw_strv_add(&u->target->links,
                archive_entry_symlink(entry) ? archive_entry_symlink(entry) : "");
    return 0;
}

/* A link that leads out of the tree or nowhere is made to lead to itself, as is a special file. It
 * is then an error only for a suite that needs it. */
static int make_links(const struct target *target, struct rw_error *err)
{
    char *const *links = target->links.items;
    RW_AUTO_FREE char *root = realpath(target->dir, NULL);
    RW_AUTO_STRV struct rw_strv made = {0};
    for (size_t i = 0; i < target->links.count; i += 2) {
        RW_AUTO_FREE char *parent = rw_path_dir(links[i]);
        if (rw_exists(links[i]))
            continue;
        if (rw_make_dirs_below(target->dir, parent, err) < 0)
            return -1;
        if (symlink(*links[i + 1] ? links[i + 1] : rw_path_base(links[i]), links[i]) < 0)
            return rw_fail_errno(err, "create the link %s", links[i]);
        rw_strv_add(&made, links[i]);
    }
    for (size_t i = 0; i < made.count; i++) {
        const char *path = made.items[i];
        RW_AUTO_FREE char *real = realpath(path, NULL);
        if (!(root && real && rw_path_within(real, root)) &&
            (unlink(path) < 0 || symlink(rw_path_base(path), path) < 0))
            return rw_fail_errno(err, "replace the link %s", path);
    }
    return 0;
}

static int unpack(const char *const paths[], struct target *target, bool *is_zip,
                  struct rw_error *err)
{
    RW_UTF8_SCOPE;
    __attribute__((cleanup(drop_unpacking))) struct unpacking u = {
        .archive = archive_read_new(), .target = target, .block = rw_alloc(BLOCK_BYTES, 1)};
    archive_read_support_filter_gzip(u.archive);
    archive_read_support_format_tar(u.archive);
    archive_read_support_format_zip(u.archive);
    if (rw_archive_open_joined(u.archive, paths) != ARCHIVE_OK)
        return damaged(&u, err);
    if (rw_make_dirs(target->dir, err) < 0)
        return -1;
    struct archive_entry *entry = NULL;
    for (int status; (status = archive_read_next_header(u.archive, &entry)) != ARCHIVE_EOF;) {
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            return damaged(&u, err);
        if (rw_cancel_check(err) < 0 || take_entry(&u, entry, err) < 0)
            return -1;
    }
    *is_zip = (archive_format(u.archive) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_ZIP;
    return 0;
}

static int unpack_nested(struct target *target, struct rw_error *err)
{
    const char *dir = target->dir;
    RW_AUTO_STRV struct rw_strv names = {0};
    if (rw_glob(dir, "*.tar.gz", &names, NULL, err) < 0)
        return -1;
    for (size_t i = 0; i < names.count; i++) {
        /* Moved aside, since it may hold an entry of its own name. */
        RW_AUTO_FREE char *path = rw_path_join(dir, names.items[i]);
        RW_AUTO_FREE char *aside = rw_path_unique(dir, ".nested-");
        bool is_zip = false;
        if (rename(path, aside) < 0)
            return rw_fail_errno(err, "rename %s", path);
        if (unpack(RW_ARGV(aside), target, &is_zip, err) < 0)
            return rw_wrap(err, "%s", names.items[i]);
        unlink(aside);
    }
    return 0;
}

struct job {
    const struct rw_fetcher *fetcher;
    const char *const *parts;
    struct rw_strv paths;
};

static void drop_job(struct job *job)
{
    rw_strv_free(&job->paths);
}

static enum rw_fetch_outcome fetch_parts(struct job *job, struct rw_error *err)
{
    for (const char *const *part = job->parts; *part; part++) {
        RW_AUTO_FREE char *path = NULL;
        enum rw_fetch_outcome outcome = rw_fetch(job->fetcher, *part, &path, err);
        if (outcome < 0)
            return outcome;
        rw_strv_add(&job->paths, path);
    }
    return 0;
}

static int unpack_parts(const void *context, const char *dir, struct rw_error *err)
{
    const struct job *job = context;
    bool is_zip = false;
    struct rw_error failure = {0};
    struct target target = {.fetcher = job->fetcher, .dir = dir};
    bool ok = unpack(rw_strv_view(&job->paths), &target, &is_zip, &failure) == 0 &&
              (!is_zip || unpack_nested(&target, &failure) == 0) &&
              make_links(&target, &failure) == 0;
    rw_strv_free(&target.links);
    if (ok)
        return 0;
    for (size_t i = 0; target.is_damaged && i < job->paths.count; i++)
        if (rw_is_url(job->parts[i]))
            rw_download_forget(job->paths.items[i]);
    RW_AUTO_FREE char *shown = rw_url_redact(job->parts[0], true);
    return rw_fail(err, failure.code, "unpacking %s%s: %s", shown,
                   job->paths.count > 1 ? " and its other parts" : "", failure.message);
}

int rw_fetch_and_unpack(const struct rw_fetcher *fetcher, const char *const parts[],
                        const char *dir, struct rw_error *err)
{
    __attribute__((cleanup(drop_job))) struct job job = {.fetcher = fetcher, .parts = parts};
    return fetch_parts(&job, err) < 0 ? -1 : unpack_parts(&job, dir, err);
}

static int identify_local(const char *path, struct rw_buf *identity, struct rw_error *err)
{
    struct stat info;
    if (stat(path, &info) < 0)
        return rw_fail_errno(err, "read %s", path);
    rw_buf_printf(identity, "%s|%jd|%jd.%ld\n", path, (intmax_t)info.st_size,
                  (intmax_t)info.st_ctim.tv_sec, info.st_ctim.tv_nsec);
    return 0;
}

enum rw_fetch_outcome rw_unpack_cached(const struct rw_fetcher *fetcher, const char *const parts[],
                                       const char *stem, char **tree, struct rw_error *err)
{
    __attribute__((cleanup(drop_job))) struct job job = {.fetcher = fetcher, .parts = parts};
    RW_AUTO_BUF struct rw_buf identity = {0};
    enum rw_fetch_outcome outcome = fetch_parts(&job, err);
    if (outcome < 0)
        return outcome;
    for (size_t i = 0; i < job.paths.count; i++)
        if ((rw_is_url(parts[i]) ? rw_download_identify : identify_local)(job.paths.items[i],
                                                                          &identity, err) < 0)
            return -1;
    *tree = rw_format("%s-%s", stem, rw_cache_key(rw_buf_text(&identity)).text);
    return rw_cache_tree(*tree, unpack_parts, &job, err);
}
