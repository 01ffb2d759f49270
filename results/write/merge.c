/* Copies the shards' files together, joins their journals, and makes result.json from that. */
#include "results/write/merge.h"

#include "core/base/secrets/secrets.h"
#include "core/json/scan.h"
#include "results/model/layout.h"
#include "results/read/journal.h"
#include "results/read/result_file.h"
#include "results/write/journal_out.h"
#include "results/write/merge_files.h"

/* ---- config.json ---- */

/* For a number, or an object of numbers. */
static void add_up(cJSON *sum, const cJSON *part, const char *key)
{
    const cJSON *more = rw_json_get(part, key);
    cJSON *so_far = rw_json_get(sum, key);
    if (!more)
        return;
    if (!so_far) {
        rw_json_set(sum, key, cJSON_Duplicate(more, true));
        return;
    }
    if (cJSON_IsNumber(more))
        cJSON_SetNumberHelper(so_far, so_far->valuedouble + more->valuedouble);
    for (const cJSON *item = cJSON_IsObject(more) ? more->child : NULL; item; item = item->next)
        rw_json_set(
            so_far, item->string,
            cJSON_CreateNumber((double)rw_json_int(so_far, item->string) + item->valuedouble));
}

static void take(cJSON *config, const cJSON *shard, const char *key)
{
    if (rw_json_get(shard, key))
        rw_json_set(config, key, cJSON_Duplicate(rw_json_get(shard, key), true));
}

static void join_config(cJSON *config, const cJSON *shard)
{
    static const char *const sums[] = {"full_resets", "wall_ns", "phases_ns",
                                       "counters",    "resumed", "samples_before_fallback"};
    static const char *const outcome[] = {"status", "termination_reason", "container_exit_code",
                                          "container_oom_killed"};
    if (rw_json_int(shard, "timestamp") < rw_json_int(config, "timestamp"))
        take(config, shard, "timestamp");
    if (rw_json_int(shard, "timestamp_end") > rw_json_int(config, "timestamp_end"))
        take(config, shard, "timestamp_end");
    add_up(config, shard, "test_counts");
    bool completed = rw_streq(rw_json_text(config, "status"), "completed");
    for (size_t i = 0; completed && i < RW_COUNT(outcome); i++)
        take(config, shard, outcome[i]);

    cJSON *rewind = rw_json_get(config, "rewind");
    const cJSON *facts = rw_json_get(shard, "rewind");
    for (size_t i = 0; i < RW_COUNT(sums); i++)
        add_up(rewind, facts, sums[i]);
    take(rewind, facts, "host_shared");
    /* Two merged runs get the same list only if every pair of their shards took turns. */
    cJSON *partners = rw_json_get(rewind, "interleaved");
    const cJSON *more = rw_json_get(facts, "interleaved");
    if (!more)
        cJSON_DeleteItemFromObjectCaseSensitive(rewind, "interleaved");
    for (const cJSON *id = more && partners ? more->child : NULL; id; id = id->next)
        cJSON_AddItemToArray(partners, cJSON_Duplicate(id, true));
}

static cJSON *merged_config(const struct rw_shard_runs *shards)
{
    cJSON *config = cJSON_Duplicate(shards->items[0].table.config, true);
    cJSON *origins = cJSON_CreateArray();
    for (size_t i = 0; i < shards->count; i++) {
        const struct rw_run_table *shard = &shards->items[i].table;
        if (i > 0)
            join_config(config, shard->config);
        cJSON *origin = cJSON_CreateObject();
        rw_json_set(origin, "run_id", cJSON_CreateString(shard->run_id));
        rw_json_set(origin, "tests", cJSON_CreateNumber((double)shard->count));
        take(origin, shard->rewind, "wall_ns");
        take(origin, shard->config, "system");
        cJSON_AddItemToArray(origins, origin);
    }
    cJSON *rewind = rw_json_get(config, "rewind");
    cJSON_DeleteItemFromObjectCaseSensitive(rewind, "shard");
    rw_json_set(rewind, "merged", origins);
    rw_redact_stored_config(config);
    return config;
}

/* ---- the journal ---- */

static int end_line(struct rw_jw *line, int fd, struct rw_error *err)
{
    rw_jw_end_object(line);
    rw_buf_add_char(&line->text, '\n');
    return rw_write_all(fd, line->text.data, line->text.length, err);
}

static int copy_lines(struct rw_journal *journal, const struct rw_journal_item items[],
                      size_t count, int fd, struct rw_error *err)
{
    for (const struct rw_journal_item *item = items; item < items + count; item++) {
        for (size_t i = 0; i < item->count; i++) {
            struct rw_span text;
            if (rw_journal_read(journal, &item->lines[i], &text, err) < 0 ||
                rw_write_all(fd, text.data, text.length, err) < 0)
                return -1;
        }
    }
    return 0;
}

static int write_plan(const struct rw_run_table *shard, int fd, struct rw_error *err)
{
    for (size_t i = 0; i < shard->count; i++) {
        RW_AUTO_JW struct rw_jw line = {.compact = true};
        rw_jw_object(&line, NULL);
        rw_jw_text(&line, "planned", shard->rows[i].name);
        if (end_line(&line, fd, err) < 0)
            return -1;
    }
    return 0;
}

static int write_journal(const struct rw_shard_runs *shards, const cJSON *config,
                         const char *out_dir, struct rw_error *err)
{
    RW_AUTO_FREE char *path = rw_path_join(out_dir, RW_JOURNAL_FILE);
    RW_AUTO_FREE char *run_id = rw_layout_run_id(out_dir);
    RW_AUTO_NEW_FILE struct rw_new_file file = {0};
    RW_AUTO_JW struct rw_jw header = {.compact = true};
    rw_jw_object(&header, NULL);
    rw_jw_int(&header, "format", RW_JOURNAL_FORMAT);
    rw_jw_text(&header, "run_id", run_id);
    rw_jw_int(&header, "timestamp", rw_json_int(config, "timestamp"));
    if (rw_new_file_open(&file, path, err) < 0 || end_line(&header, file.fd, err) < 0)
        return -1;
    for (size_t i = 0; i < shards->count; i++)
        if (write_plan(&shards->items[i].table, file.fd, err) < 0)
            return -1;
    for (size_t i = 0; i < shards->count; i++) {
        RW_AUTO_JOURNAL struct rw_journal journal = {0};
        if (rw_journal_load(&journal, shards->items[i].dir, err) < 0)
            return -1;
        if (journal.damage.count > 0)
            return rw_fail(err, EINVAL, "%s; `run --resume` takes its sample again",
                           journal.damage.items[0]);
        /* Every shard ran the pre-run steps; the first one's stand, like its files. */
        if ((i == 0 &&
             copy_lines(&journal, journal.pre_runs, journal.pre_run_count, file.fd, err) < 0) ||
            copy_lines(&journal, journal.tests, journal.test_count, file.fd, err) < 0)
            return -1;
    }
    RW_AUTO_JW struct rw_jw facts = {.compact = true};
    rw_jw_object(&facts, NULL);
    rw_jw_tree(&facts, "run", rw_json_get(config, "rewind"));
    return end_line(&facts, file.fd, err) < 0 ? -1 : rw_new_file_commit(&file, err);
}

/* ---- block logs ---- */

/* Adds each `"name": record` of a shard's block logs. */
static int read_block_logs(const char *dir, struct rw_strv *members, struct rw_error *err)
{
    RW_AUTO_FREE char *path = rw_path_join(dir, RW_BLOCK_LOGS_FILE);
    RW_AUTO_UNMAP struct rw_mapping file = {0};
    struct rw_span json = {0};
    if (rw_exists(path) && rw_scan_file(path, &file, &json, err) < 0)
        return -1;
    struct rw_scan scan = rw_scan_open(json);
    for (struct rw_span key, value; scan.is_object && rw_scan_next(&scan, &key, &value);)
        rw_strv_addf(members, "%.*s:%.*s", (int)key.length, key.data, (int)value.length,
                     value.data);
    return 0;
}

static int write_block_logs(const struct rw_shard_runs *shards, const char *out_dir,
                            struct rw_error *err)
{
    RW_AUTO_STRV struct rw_strv members = {0};
    for (size_t i = 0; i < shards->count; i++)
        if (read_block_logs(shards->items[i].dir, &members, err) < 0)
            return -1;
    if (members.count == 0)
        return 0;
    rw_strv_sort(&members);
    RW_AUTO_FREE char *joined = rw_list_join(rw_strv_view(&members), ",");
    RW_AUTO_FREE char *object = rw_format("{%s}", joined);
    RW_AUTO_FREE char *path = rw_path_join(out_dir, RW_BLOCK_LOGS_FILE);
    RW_AUTO_JW struct rw_jw w = {0};
    rw_jw_reformat(&w, NULL, rw_span_of(object));
    return rw_jw_save(&w, path, err);
}

/* ---- the whole ---- */

/* config.json comes last: readers take a directory that has one for a run. */
static int write_run(const struct rw_shard_runs *shards, const char *out_dir, struct rw_error *err)
{
    RW_AUTO_JSON cJSON *config = merged_config(shards);
    if (rw_merge_files(shards, out_dir, err) < 0 || write_block_logs(shards, out_dir, err) < 0 ||
        write_journal(shards, config, out_dir, err) < 0 || rw_result_file_build(out_dir, err) < 0 ||
        rw_sync_run_dir(out_dir, err) < 0)
        return -1;
    RW_AUTO_FREE char *path = rw_path_join(out_dir, RW_CONFIG_FILE);
    RW_AUTO_JW struct rw_jw w = {0};
    rw_jw_tree(&w, NULL, config);
    return rw_file_replace_durably(path, w.text.data, w.text.length, err);
}

static int check_empty(const char *dir, struct rw_error *err)
{
    RW_AUTO_STRV struct rw_strv names = {0};
    if (rw_list_dir(dir, &names, err) < 0)
        return -1;
    if (names.count > 0)
        return rw_fail(err, EEXIST, "%s is not empty; the merged run needs a directory of its own",
                       dir);
    return 0;
}

int rw_merge_shards(const struct rw_shard_runs *shards, const char *out_dir, struct rw_error *err)
{
    /* Checked again, since a failure removes all that is inside: "new/../old" only exists now. */
    if (rw_make_dirs(out_dir, err) < 0 || check_empty(out_dir, err) < 0)
        return -1;
    if (write_run(shards, out_dir, err) == 0)
        return 0;
    RW_AUTO_STRV struct rw_strv names = {0};
    (void)rw_list_dir(out_dir, &names, NULL);
    for (size_t i = 0; i < names.count; i++) {
        RW_AUTO_FREE char *path = rw_path_join(out_dir, names.items[i]);
        (void)rw_remove_tree(path, NULL);
    }
    return rw_wrap(err, "merging into %s", out_dir);
}

int rw_merge_check_target(const struct rw_shard_runs *shards, const char *out_dir,
                          struct rw_error *err)
{
    if (!*out_dir)
        return rw_fail(err, EINVAL, "the merged run's directory has no name");
    if (rw_exists(out_dir) && check_empty(out_dir, err) < 0)
        return -1;
    RW_AUTO_FREE char *target = rw_path_resolve(out_dir);
    for (size_t i = 0; i < shards->count; i++) {
        RW_AUTO_FREE char *shard = rw_path_resolve(shards->items[i].dir);
        if (rw_path_within(target, shard))
            return rw_fail(err, EINVAL, "%s lies inside the shard %s", out_dir,
                           shards->items[i].dir);
    }
    return 0;
}
