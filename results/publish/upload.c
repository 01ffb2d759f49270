/* A pool of threads, each with a connection of its own, that works through a list of files. */
#include "results/publish/upload.h"

#include "core/base/cancel.h"
#include "core/base/file.h"
#include "core/base/log.h"
#include "core/base/mapping.h"
#include "core/base/units.h"
#include "core/base/walk.h"
#include "results/model/layout.h"

#include <pthread.h>
#include <stdatomic.h>

#define MAX_WORKERS 200 /* Each takes a few of the usual 1024 descriptors. */
#define MAX_FAILURES 10 /* So many failures are the server's fault, not the files'. */
#define GRACE_AFTER_SIGNAL_NS (300 * RW_SECOND)

struct upload {
    const struct rw_s3 *s3;
    const char *dir;
    const char *folder;
    struct rw_strv files; /* The paths are relative to `dir`. */
    struct rw_strv last_files;
    atomic_size_t next;
    atomic_size_t done;
    atomic_size_t failures;
    atomic_bool out_of_time;
    struct rw_error first_error;
};

struct worker {
    struct upload *upload;
    struct rw_http *http;
    pthread_t thread;
};

int rw_upload_check(const struct rw_s3 *s3, struct rw_error *err)
{
    if (rw_s3_put(s3, NULL, ".benchmarkoor-write-test", rw_span_of("rewind-bench write test\n"),
                  err) < 0)
        return rw_wrap(err, "testing the upload");
    return 0;
}

static int note_file(void *context, const char *path, const char *relative, bool is_dir,
                     struct rw_error *err)
{
    (void)path;
    (void)err;
    struct upload *upload = context;
    bool is_last = rw_streq(relative, RW_CONFIG_FILE) || rw_streq(relative, RW_SUITE_SUMMARY_FILE);
    /* An earlier release may have left secrets in the files that were set aside. */
    if (!is_dir && !rw_starts_with(relative, RW_SET_ASIDE_PREFIX))
        rw_strv_add(is_last ? &upload->last_files : &upload->files, relative);
    return 0;
}

static void put_file(struct upload *upload, struct rw_http *http, const char *relative)
{
    RW_AUTO_FREE char *path = rw_path_join(upload->dir, relative);
    RW_AUTO_FREE char *below_prefix = rw_format("%s/%s", upload->folder, relative);
    RW_AUTO_FREE char *key = rw_s3_key(upload->s3, below_prefix);
    RW_AUTO_UNMAP struct rw_mapping file = {0};
    struct rw_error err;
    if (rw_map_file(path, &file, &err) == 0 &&
        rw_s3_put(upload->s3, http, key, file.bytes, &err) == 0)
        upload->done++;
    else if (upload->failures++ == 0)
        upload->first_error = err;
}

static bool put_next(struct worker *worker)
{
    struct upload *upload = worker->upload;
    size_t index = upload->next++;
    if (index >= upload->files.count || upload->failures >= MAX_FAILURES || upload->out_of_time)
        return false;
    put_file(upload, worker->http, upload->files.items[index]);
    return true;
}

static void *work(void *worker)
{
    while (put_next(worker))
        ;
    return NULL;
}

/* The calling thread is the first worker, and also keeps the time and shows the progress. */
static void lead(struct worker *worker)
{
    struct upload *upload = worker->upload;
    int64_t deadline_ns = RW_NEVER;
    while (put_next(worker)) {
        rw_progress("uploading %s: %zu of %zu files", upload->folder, (size_t)upload->done,
                    upload->files.count + upload->last_files.count);
        if (deadline_ns == RW_NEVER && rw_cancel_signal())
            deadline_ns = rw_deadline(GRACE_AFTER_SIGNAL_NS);
        upload->out_of_time = rw_now_ns() >= deadline_ns;
    }
    rw_progress_end();
}

static void put_all(struct upload *upload)
{
    size_t wanted = RW_MIN(upload->s3->parallel_uploads, upload->files.count);
    wanted = RW_MIN(wanted, MAX_WORKERS);
    RW_AUTO_FREE struct worker *workers = rw_alloc(wanted + 1, sizeof *workers);
    workers[0] = (struct worker){.upload = upload, .http = rw_http_new()};
    size_t count = 1;
    for (; count < wanted; count++) {
        workers[count] = (struct worker){.upload = upload, .http = rw_http_new()};
        if (pthread_create(&workers[count].thread, NULL, work, &workers[count]) != 0) {
            rw_http_free(workers[count].http); /* Fewer threads do the same work. */
            break;
        }
    }
    lead(&workers[0]);
    for (size_t i = 1; i < count; i++) {
        pthread_join(workers[i].thread, NULL);
        rw_http_free(workers[i].http);
    }
    bool complete = upload->done == upload->files.count;
    for (size_t i = 0; complete && i < upload->last_files.count; i++)
        put_file(upload, workers[0].http, upload->last_files.items[i]);
    rw_http_free(workers[0].http);
}

static void upload_free(struct upload *upload)
{
    rw_strv_free(&upload->files);
    rw_strv_free(&upload->last_files);
}

int rw_upload_dir(const struct rw_s3 *s3, const char *dir, const char *folder, struct rw_error *err)
{
    __attribute__((cleanup(upload_free))) struct upload upload = {
        .s3 = s3, .dir = dir, .folder = folder};
    if (rw_walk(dir, note_file, &upload, err) < 0)
        return -1;
    put_all(&upload);
    size_t total = upload.files.count + upload.last_files.count;
    if (upload.done < total)
        return rw_fail(err, EIO, "%zu of the %zu files in %s were not uploaded: %s",
                       total - upload.done, total, dir,
                       upload.failures ? upload.first_error.message
                                       : "time ran out after a signal");
    RW_AUTO_FREE char *key = rw_s3_key(s3, folder);
    rw_info("uploaded %s to s3://%s/%s", rw_show_count(total, "file").text, s3->bucket, key);
    return 0;
}
