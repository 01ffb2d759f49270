/* What a kind of pool implements, and what it is given. */
#pragma once

#include "core/base/buf.h"

#include <sys/types.h>

/* Marks an image as ours, and names its layout: part of the stored format. It fills all twelve
 * bytes that XFS has for a label. */
#define RW_POOL_LABEL "rewind-pool1"
#define RW_POOL_NEW_SUFFIX ".rewind-new" /* of `new_image` */

struct rw_pool {
    const struct rw_pool_kind *kind;
    char *name;
    char *dataset; /* without the pool's name */
    char *image;   /* absolute; NULL for a ZFS pool that is not on one file */
    bool image_was_named;
    char *mount_dir;
    char *new_image; /* where an image is formatted, before it gets its name */
};

struct rw_pool_space {
    uint64_t total_bytes;
    uint64_t used_bytes;
    uint64_t free_bytes;
};

struct rw_pool_kind {
    const char *name;
    const char *method;      /* the datadir method that suits it */
    off_t label_at;          /* where its images hold RW_POOL_LABEL; -1 if they do not */
    uint64_t reserved_bytes; /* a hole in the image that is no part of the pool's size */

    int (*available)(struct rw_error *err);
    /* Optional: whether the pool is online without our image. It may change `pool->image`. */
    int (*find)(struct rw_pool *pool, bool *found, struct rw_error *err);
    /* Formats `new_image`, and lets go of it. */
    int (*format)(const struct rw_pool *pool, struct rw_error *err);
    /* Brings it online. Without `find`, it may be so already. */
    int (*open)(const struct rw_pool *pool, struct rw_error *err);
    int (*space)(const struct rw_pool *pool, struct rw_pool_space *space, struct rw_error *err);
    /* Takes in what the image has grown by. */
    int (*expand)(const struct rw_pool *pool, struct rw_error *err);

    /* Where the dataset is mounted, or NULL if it does not exist and `create` is false. */
    int (*dataset_dir)(const struct rw_pool *pool, bool create, char **dir, struct rw_error *err);
    /* Of a dataset that exists. `text` stays empty if it has none. */
    int (*read_marker)(const struct rw_pool *pool, struct rw_buf *text, struct rw_error *err);
    /* On the disk before it returns. */
    int (*write_marker)(const struct rw_pool *pool, const char *text, bool complete,
                        struct rw_error *err);
    /* Optional: whether another tool has marked the dataset as a finished seed. */
    bool (*seeded_by_another)(const struct rw_pool *pool);
};

extern const struct rw_pool_kind rw_pool_zfs, rw_pool_btrfs, rw_pool_xfs, rw_pool_thin;
