/* The folder that a suite is generated into.
 *
 * Files gather in a hidden folder and move into place at the end, config.yaml last. A marker file
 * lists what was generated, and nothing else is ever replaced or removed. */
#pragma once

#include "core/base/file.h"
#include "core/base/status.h"

#include <pthread.h>

struct rw_output {
    char *dir; /* The path is absolute. */
    char *partial_dir;
    const char *const *entries;
    struct rw_strv old_files;
    struct rw_strv new_files;
    pthread_mutex_t new_files_lock;
    int lock_fd;
};

/* `entries`, which is borrowed, names all that will be written at the top of the folder. Refuses a
 * folder that holds something else. Close `output` after a failure too. */
enum rw_status rw_output_open(struct rw_output *output, const char *dir,
                              const char *const entries[], struct rw_error *err);
/* Returns the path at which the caller is to make an entry. A folder counts as ours as a whole. */
char *rw_output_stage(struct rw_output *output, const char *path) RW_RETURNS_NEW;
/* `path` is relative: "testing/sstore/cold_10M.txt". Threads may call it at once. */
int rw_output_add(struct rw_output *output, const char *path, const struct rw_buf *content,
                  struct rw_error *err);
enum rw_status rw_output_commit(struct rw_output *output, struct rw_error *err);
/* Drops what was not committed. */
void rw_output_close(struct rw_output *output);
