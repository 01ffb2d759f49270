/* Controls device-mapper and its thin pools through `dmsetup`, also where no udev runs. */
#pragma once

#include "core/base/strv.h"

#include <sys/types.h>

/* This undo kind takes a device's name. rw_datadir_register_undo makes it known. */
#define RW_UNDO_DM_REMOVE "dm-remove"

enum rw_dm_outcome {
    RW_DM_DONE = 0,
    RW_DM_FAILED = -1,
    RW_DM_NO_VOLUME = -30,     /* The pool lacks the volume that is named. */
    RW_DM_VOLUME_EXISTS = -31, /* The pool has that volume already. */
};

/* Fails, saying what is missing, unless `dmsetup` reaches the kernel's driver. */
int rw_dm_available(struct rw_error *err);
/* Runs `dmsetup` with `args`. `output`, which may be NULL, receives its trimmed stdout. */
enum rw_dm_outcome rw_dm_run(const char *const args[], char **output, struct rw_error *err);
bool rw_dm_exists(const char *name);
/* Fails for a device that is not device-mapper's. */
int rw_dm_name_of(dev_t device, char **name, struct rw_error *err);
/* Waits for a last user that is about to let go. A missing device is success. */
int rw_dm_remove(const char *name, struct rw_error *err);

struct rw_dm_pool_status {
    uint64_t data_used, data_total; /* Both are counted in the pool's blocks. */
    uint64_t metadata_used, metadata_total;
    uint64_t size_bytes;
    bool writable;
};
int rw_dm_pool_status(const char *pool, struct rw_dm_pool_status *status, struct rw_error *err);
/* Reads a pool's status from a line of `dmsetup status`. */
int rw_dm_parse_pool_status(const char *line, struct rw_dm_pool_status *status,
                            struct rw_error *err);
