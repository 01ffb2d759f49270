/* Replaces an earlier generated suite, and nothing else, by a new one. */
#include "suites/generate/output.h"

#include "core/base/log.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

/* A stored format: this line, then a relative path a line. */
#define MARKER ".rewind-generated"
#define MARKER_HEADING "rewind-bench generate, format 1"

/* In the order of their removal. They move into place in reverse, so config.yaml stands only beside
 * a whole suite. */
static const char *const all_entries[] = {
    "config.yaml",  "genesis.json", "pre-run",        "setup",      "testing",
    "opcodes.json", "targets.json", "payloads.jsonl", "fcus.jsonl", "datadir"};

/* An entry that is neither written this time nor left from the last is the user's own. */
static bool is_ours(const struct rw_output *output, const char *entry)
{
    RW_AUTO_FREE char *folder = rw_format("%s/", entry);
    for (size_t i = 0; i < output->old_files.count; i++) {
        const char *file = output->old_files.items[i];
        /* A suite has a `setup` folder even if no file lies in it. */
        if (rw_streq(file, entry) || rw_starts_with(file, folder) ||
            (rw_streq(entry, "setup") && rw_starts_with(file, "testing/")))
            return true;
    }
    return rw_list_has(output->entries, entry);
}

static int write_marker(const struct rw_output *output, bool with_old, struct rw_error *err)
{
    RW_AUTO_STRV struct rw_strv lines = {0};
    rw_strv_add(&lines, MARKER_HEADING);
    if (with_old)
        rw_strv_add_all(&lines, rw_strv_view(&output->old_files));
    rw_strv_add_all(&lines, rw_strv_view(&output->new_files));
    rw_strv_add(&lines, "");
    RW_AUTO_FREE char *text = rw_list_join(rw_strv_view(&lines), "\n");
    RW_AUTO_FREE char *path = rw_path_join(output->dir, MARKER);
    return rw_file_replace(path, text, strlen(text), err);
}

static enum rw_status read_marker(struct rw_output *output, const char *path, struct rw_error *err)
{
    RW_AUTO_BUF struct rw_buf text = {0};
    if (rw_file_read(path, &text, err) < 0)
        return RW_FAILED;
    if (!rw_starts_with(rw_buf_text(&text), MARKER_HEADING "\n"))
        return rw_refuse(err, "%s is not in a format that this version knows", path);
    rw_strv_split(&output->old_files, text.data + strlen(MARKER_HEADING), '\n');
    rw_strv_sort(&output->old_files);
    return RW_DONE;
}

static enum rw_status refuse_foreign_files(const struct rw_output *output, struct rw_error *err)
{
    RW_AUTO_STRV struct rw_strv pending = {0};
    for (size_t i = 0; i < RW_COUNT(all_entries); i++)
        if (is_ours(output, all_entries[i]))
            rw_strv_add(&pending, all_entries[i]);
    for (size_t i = 0; i < pending.count; i++) {
        RW_AUTO_FREE char *path = rw_path_join(output->dir, pending.items[i]);
        struct stat status;
        if (lstat(path, &status) < 0 || rw_strv_sorted_has(&output->old_files, pending.items[i]))
            continue;
        if (!S_ISDIR(status.st_mode))
            return rw_refuse(err, "%s was not generated, and would be lost: move it away", path);
        RW_AUTO_STRV struct rw_strv names = {0};
        if (rw_list_dir(path, &names, err) < 0)
            return RW_FAILED;
        for (size_t n = 0; n < names.count; n++)
            rw_strv_addf(&pending, "%s/%s", pending.items[i], names.items[n]);
    }
    return RW_DONE;
}

static enum rw_status claim(struct rw_output *output, struct rw_error *err)
{
    RW_AUTO_FREE char *marker = rw_path_join(output->dir, MARKER);
    if (rw_exists(marker)) {
        enum rw_status status = read_marker(output, marker, err);
        return status < 0 ? status : refuse_foreign_files(output, err);
    }
    RW_AUTO_STRV struct rw_strv names = {0};
    if (rw_list_dir(output->dir, &names, err) < 0)
        return RW_FAILED;
    if (names.count)
        return rw_refuse(err, "%s holds '%s' and no generated suite: name a new or empty folder",
                         output->dir, names.items[0]);
    return write_marker(output, false, err);
}

enum rw_status rw_output_open(struct rw_output *output, const char *dir,
                              const char *const entries[], struct rw_error *err)
{
    *output = (struct rw_output){.entries = entries,
                                 .dir = rw_path_absolute(dir),
                                 .new_files_lock = PTHREAD_MUTEX_INITIALIZER,
                                 .lock_fd = -1};
    if (!*dir || (rw_exists(dir) && !rw_is_dir(dir)))
        return rw_refuse(err, "'%s' is not a folder", dir);
    if (rw_make_dirs(output->dir, err) < 0)
        return RW_FAILED;
    output->lock_fd = open(output->dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (output->lock_fd < 0)
        return rw_fail_errno(err, "open %s", output->dir);
    if (flock(output->lock_fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK)
        return rw_fail(err, EBUSY, "another generate is writing to %s", output->dir);
    enum rw_status claimed = claim(output, err);
    if (claimed < 0)
        return claimed;
    output->partial_dir = rw_path_join(output->dir, ".partial");
    if (rw_remove_tree(output->partial_dir, err) < 0)
        return RW_FAILED;
    /* Present even in a suite that has no setup step, since config.yaml names it. */
    RW_AUTO_FREE char *setup = rw_path_join(output->partial_dir, "setup");
    return rw_make_dirs(rw_list_has(entries, "setup") ? setup : output->partial_dir, err);
}

char *rw_output_stage(struct rw_output *output, const char *path)
{
    pthread_mutex_lock(&output->new_files_lock);
    rw_strv_add(&output->new_files, path);
    pthread_mutex_unlock(&output->new_files_lock);
    return rw_path_join(output->partial_dir, path);
}

int rw_output_add(struct rw_output *output, const char *path, const struct rw_buf *content,
                  struct rw_error *err)
{
    RW_AUTO_FREE char *staged = rw_output_stage(output, path);
    RW_AUTO_FREE char *parent = rw_path_dir(staged);
    if (rw_make_dirs(parent, err) < 0)
        return -1;
    return rw_file_write(staged, content->data, content->length, err);
}

enum rw_status rw_output_commit(struct rw_output *output, struct rw_error *err)
{
    rw_strv_sort(&output->new_files);
    enum rw_status status = refuse_foreign_files(output, err);
    if (status < 0)
        return status;
    if (write_marker(output, true, err) < 0)
        return RW_FAILED;
    for (size_t i = 0; i < RW_COUNT(all_entries); i++) {
        RW_AUTO_FREE char *path = rw_path_join(output->dir, all_entries[i]);
        if (is_ours(output, all_entries[i]) && rw_remove_tree(path, err) < 0)
            return RW_FAILED;
    }
    for (size_t i = RW_COUNT(all_entries); i-- > 0;) {
        RW_AUTO_FREE char *from = rw_path_join(output->partial_dir, all_entries[i]);
        RW_AUTO_FREE char *to = rw_path_join(output->dir, all_entries[i]);
        if (rw_list_has(output->entries, all_entries[i]) && rename(from, to) < 0)
            return rw_fail_errno(err, "move %s to %s", from, to);
    }
    return write_marker(output, false, err);
}

void rw_output_close(struct rw_output *output)
{
    struct rw_error err;
    if (output->partial_dir && rw_remove_tree(output->partial_dir, &err) < 0)
        rw_warn("%s", err.message);
    rw_close(&output->lock_fd);
    rw_strv_free(&output->old_files);
    rw_strv_free(&output->new_files);
    free(output->partial_dir);
    free(output->dir);
}
