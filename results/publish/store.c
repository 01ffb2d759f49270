/* Reads and writes the same tree on disk or in S3. */
#include "results/publish/store.h"

#include "core/base/log.h"
#include "core/base/secrets/secrets.h"
#include "results/model/layout.h"
#include "results/write/owner.h"

#include <unistd.h>

void rw_store_close(struct rw_store *store)
{
    rw_http_free(RW_TAKE(store->http));
}

static struct rw_http *connection(struct rw_store *store)
{
    if (!store->http)
        store->http = rw_http_new();
    return store->http;
}

static void pass_over(const char *relative, const struct rw_error *why)
{
    rw_warn("passing over %s: %s", relative, why->message);
}

static int download(struct rw_store *store, const char *relative, struct rw_mapping *file,
                    struct rw_error *err)
{
    RW_AUTO_FREE char *path = rw_path_unique(rw_temp_root(), "rewind-download-");
    RW_AUTO_STREAM FILE *copy = fopen(path, "w+xe");
    if (!copy || unlink(path) < 0)
        return rw_fail_errno(err, "create %s", path);
    RW_AUTO_FREE char *unnamed = rw_path_of_fd(fileno(copy));
    RW_AUTO_FREE char *key = rw_s3_key(store->s3, relative);
    struct rw_error why;
    if (rw_s3_get(store->s3, connection(store), key, copy, &why) == 0)
        return rw_map_file(unnamed, file, err);
    return why.code == ENOENT ? 0 : rw_fail(err, why.code, "%s", why.message);
}

/* `file` stays zeroed where there is no such file. */
static int map_file(struct rw_store *store, const char *relative, struct rw_mapping *file,
                    struct rw_error *err)
{
    if (store->s3)
        return download(store, relative, file, err);
    RW_AUTO_FREE char *path = rw_path_join(store->dir, relative);
    struct rw_error why;
    bool is_missing = access(path, F_OK) < 0 && (errno == ENOENT || errno == ENOTDIR);
    if (!is_missing && rw_map_file(path, file, &why) < 0)
        pass_over(relative, &why);
    return 0;
}

int rw_store_check_dir(const char *dir, struct rw_error *err)
{
    if (!rw_is_dir(dir))
        return rw_fail(err, ENOENT, "%s is not a directory", dir);
    if (!rw_exists_in(dir, "runs") && rw_exists_in(dir, RW_CONFIG_FILE))
        return rw_fail(err, ENOENT, "%s is one run; name the directory that holds runs/", dir);
    return 0;
}

static int list_runs(struct rw_store *store, struct rw_strv *run_ids, struct rw_error *err)
{
    RW_AUTO_FREE char *runs =
        store->s3 ? rw_s3_key(store->s3, "runs") : rw_path_join(store->dir, "runs");
    if (store->s3)
        return rw_s3_list_folders(store->s3, connection(store), runs, run_ids, err);
    return rw_exists(runs) ? rw_list_dir(runs, run_ids, err) : rw_store_check_dir(store->dir, err);
}

static cJSON *parse_config(struct rw_span text, const char *relative)
{
    RW_AUTO_JSON cJSON *config = NULL;
    struct rw_error why = {EINVAL, "it is not a JSON object"};
    if (rw_json_parse(text, &config, &why) == 0 && cJSON_IsObject(config))
        return RW_TAKE(config);
    pass_over(relative, &why);
    return NULL;
}

int rw_store_each_run(struct rw_store *store, rw_store_run_fn *visit, void *context,
                      struct rw_error *err)
{
    RW_AUTO_STRV struct rw_strv run_ids = {0};
    if (list_runs(store, &run_ids, err) < 0)
        return -1;
    rw_strv_sort(&run_ids);
    for (size_t i = 0; i < run_ids.count; i++) {
        RW_AUTO_FREE char *relative = rw_format("runs/%s/" RW_CONFIG_FILE, run_ids.items[i]);
        RW_AUTO_UNMAP struct rw_mapping file = {0};
        if (map_file(store, relative, &file, err) < 0)
            return -1;
        RW_AUTO_JSON cJSON *config = file.text.data ? parse_config(file.text, relative) : NULL;
        rw_redact_stored_config(config);
        if (config && visit(context, run_ids.items[i], config, err) < 0)
            return -1;
    }
    return 0;
}

static int count_test(void *context, const char *section, const char *key, struct rw_span value,
                      struct rw_error *err)
{
    (void)key;
    (void)value;
    (void)err;
    *(size_t *)context += rw_streq(section, "tests");
    return 0;
}

int rw_store_read_tests(struct rw_store *store, const char *run_id,
                        struct rw_test_totals_list *tests, struct rw_error *err)
{
    RW_AUTO_FREE char *relative = rw_format("runs/%s/" RW_RESULT_FILE, run_id);
    RW_AUTO_UNMAP struct rw_mapping file = {0};
    if (map_file(store, relative, &file, err) < 0)
        return -1;
    struct rw_error why;
    if (file.text.data && rw_test_totals_parse(file.text, tests, &why) < 0)
        pass_over(relative, &why);
    return 0;
}

int rw_store_suite_size(struct rw_store *store, const char *hash, size_t *size,
                        struct rw_error *err)
{
    RW_AUTO_FREE char *relative = rw_format("suites/%s/" RW_SUITE_SUMMARY_FILE, hash);
    RW_AUTO_UNMAP struct rw_mapping file = {0};
    if (map_file(store, relative, &file, err) < 0)
        return -1;
    struct rw_error why;
    *size = 0;
    if (file.text.data && rw_json_read_pieces(&file, count_test, size, &why) < 0) {
        pass_over(relative, &why);
        *size = 0;
    }
    return 0;
}

int rw_store_save(struct rw_store *store, const char *relative, rw_store_write_fn *write,
                  void *context, struct rw_error *err)
{
    RW_AUTO_JSON_OUT struct rw_json_out out = {0};
    if (store->s3) {
        if (write(context, &out, err) < 0)
            return -1;
        rw_redact_json(&out.w.text);
        RW_AUTO_FREE char *key = rw_s3_key(store->s3, relative);
        struct rw_span text = {out.w.text.data, out.w.text.length};
        if (rw_s3_put(store->s3, connection(store), key, text, err) < 0)
            return -1;
        rw_info("wrote s3://%s/%s", store->s3->bucket, key);
        return 0;
    }
    RW_AUTO_FREE char *path = rw_path_join(store->dir, relative);
    RW_AUTO_FREE char *parent = rw_path_dir(path);
    if (rw_make_dirs(parent, err) < 0 || rw_new_file_open(&out.file, path, err) < 0 ||
        write(context, &out, err) < 0 || rw_json_out_commit(&out, err) < 0)
        return -1;
    rw_owner_give(&store->owner, path);
    rw_owner_give(&store->owner, parent);
    rw_owner_give_roots(&store->owner, store->dir);
    rw_info("wrote %s", path);
    return 0;
}
