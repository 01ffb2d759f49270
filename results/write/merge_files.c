#include "results/write/merge_files.h"

#include "core/base/cancel.h"
#include "core/base/file.h"
#include "core/base/mapping.h"
#include "core/base/walk.h"
#include "results/model/layout.h"
#include "results/write/opcodes_file.h"

#include <fcntl.h>
#include <string.h>
#include <sys/sendfile.h>
#include <unistd.h>

#define COPY_CHUNK_BYTES ((size_t)1 << 24)

struct copying {
    const char *out_dir;
    int64_t shard;
    bool profiles_clash;
};

static int append_file(const char *from, const char *to, struct rw_error *err)
{
    RW_AUTO_CLOSE int in = open(from, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    if (in < 0)
        return rw_fail_errno(err, "open %s", from);
    RW_AUTO_CLOSE int out = open(to, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0644);
    if (out < 0 || lseek(out, 0, SEEK_END) < 0)
        return rw_fail_errno(err, "open %s", to);
    for (ssize_t copied; (copied = sendfile(out, in, NULL, COPY_CHUNK_BYTES)) != 0;) {
        if (copied < 0 && errno != EINTR)
            return rw_fail_errno(err, "copy %s to %s", from, to);
        if (rw_cancel_check(err) < 0)
            return -1;
    }
    return 0;
}

static bool have_same_content(const char *a_path, const char *b_path)
{
    RW_AUTO_UNMAP struct rw_mapping a = {0};
    RW_AUTO_UNMAP struct rw_mapping b = {0};
    return rw_map_file(a_path, &a, NULL) == 0 && rw_map_file(b_path, &b, NULL) == 0 &&
           a.bytes.length == b.bytes.length &&
           memcmp(a.bytes.data, b.bytes.data, a.bytes.length) == 0;
}

static bool is_pre_run_file(const char *relative)
{
    RW_AUTO_FREE char *start = rw_format("%s.", rw_result_step_name(RW_RESULT_PRE_RUN));
    return rw_starts_with(rw_path_base(relative), start);
}

/* One profile may be many files, so a shard's profiles move aside together. */
static int find_clash(void *context, const char *path, const char *relative, bool is_dir,
                      struct rw_error *err)
{
    (void)path;
    (void)err;
    struct copying *copying = context;
    RW_AUTO_FREE char *target = rw_format("%s/" RW_PROFILES_DIR "/%s", copying->out_dir, relative);
    copying->profiles_clash = copying->profiles_clash || (!is_dir && rw_exists(target));
    return 0;
}

static char *target_of(const struct copying *copying, const char *relative)
{
    if (!copying->profiles_clash || !rw_path_within(relative, RW_PROFILES_DIR))
        return rw_path_join(copying->out_dir, relative);
    return rw_format("%s/" RW_PROFILES_DIR "/shard-%jd%s", copying->out_dir,
                     (intmax_t)copying->shard, relative + strlen(RW_PROFILES_DIR));
}

static int copy_entry(void *context, const char *path, const char *relative, bool is_dir,
                      struct rw_error *err)
{
    static const char *const left_out[] = {
        RW_CONFIG_FILE,  RW_RESULT_FILE, RW_JOURNAL_FILE,  RW_BLOCK_LOGS_FILE,
        RW_OPCODES_FILE, "summary.md",   "checkpoint.tar", NULL};
    const struct copying *copying = context;
    RW_AUTO_FREE char *target = target_of(copying, relative);
    if (is_dir)
        return rw_make_dirs(target, err);
    if (rw_list_has(left_out, relative))
        return 0;
    if (!rw_exists(target) ||
        rw_list_has(RW_ARGV(RW_CONTAINER_LOG_FILE, RW_HARNESS_LOG_FILE), relative))
        return append_file(path, target, err);
    if (is_pre_run_file(relative) || have_same_content(path, target))
        return 0;
    RW_AUTO_FREE char *aside = rw_format("%s.shard-%jd", target, (intmax_t)copying->shard);
    return append_file(path, aside, err);
}

static int join_opcodes(const struct rw_shard_runs *shards, const char *out_dir,
                        struct rw_error *err)
{
    RW_AUTO_JSON cJSON *joined = cJSON_CreateObject();
    for (size_t i = 0; i < shards->count; i++) {
        RW_AUTO_JSON cJSON *counts = NULL;
        if (rw_opcodes_file_load(shards->items[i].dir, &counts, err) < 0)
            return -1;
        for (const cJSON *test = counts->child; test; test = test->next)
            cJSON_AddItemToObject(joined, test->string, cJSON_Duplicate(test, true));
    }
    return rw_opcodes_file_save(out_dir, joined, err);
}

int rw_merge_files(const struct rw_shard_runs *shards, const char *out_dir, struct rw_error *err)
{
    for (size_t i = 0; i < shards->count; i++) {
        const struct rw_shard_run *shard = &shards->items[i];
        struct copying copying = {.out_dir = out_dir, .shard = shard->index};
        RW_AUTO_FREE char *profiles = rw_path_join(shard->dir, RW_PROFILES_DIR);
        if ((rw_is_dir(profiles) && rw_walk(profiles, find_clash, &copying, err) < 0) ||
            rw_walk(shard->dir, copy_entry, &copying, err) < 0)
            return -1;
    }
    return join_opcodes(shards, out_dir, err);
}
