#include "suites/generate/state/hash_order.h"

#include "core/base/cancel.h"
#include "core/base/file.h"
#include "core/base/log.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

/* There is a bucket for each first byte of a hash. */
enum { BUCKETS = 256, BATCH_ITEMS = 1 << 17 };

struct item {
    struct rw_word hash;
    uint64_t index;
};

static int by_hash(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct rw_word));
}

static char *bucket_path(const char *dir, size_t bucket)
{
    return rw_format("%s/bucket-%zu", dir, bucket);
}

static int spill(const char *dir, size_t bucket, struct rw_buf *items, struct rw_error *err)
{
    RW_AUTO_FREE char *path = bucket_path(dir, bucket);
    RW_AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644);
    if (fd < 0)
        return rw_fail_errno(err, "open %s", path);
    if (rw_write_all(fd, items->data, items->length, err) < 0)
        return rw_wrap(err, "%s", path);
    rw_buf_truncate(items, 0);
    return 0;
}

/* The last batch stays in the buckets' memory. */
static int distribute(const struct rw_hash_order *order, const char *dir, struct rw_buf buckets[],
                      struct rw_error *err)
{
    for (uint64_t i = 0; i < order->count; i++) {
        if (i && i % BATCH_ITEMS == 0) {
            rw_progress("hashing %" PRIu64 " of %" PRIu64 " %s", i, order->count, order->what);
            for (size_t bucket = 0; bucket < BUCKETS; bucket++)
                if (rw_cancel_check(err) < 0 || spill(dir, bucket, &buckets[bucket], err) < 0)
                    return -1;
        }
        struct item item = {order->hash(order->context, i), i};
        rw_buf_add(&buckets[item.hash.bytes[0]], &item, sizeof item);
    }
    return 0;
}

static int visit_bucket(const struct rw_hash_order *order, const char *dir, size_t bucket,
                        struct rw_buf *bytes, struct rw_error *err)
{
    rw_progress("building the trie of %s: %zu%%", order->what, 100 * bucket / BUCKETS);
    if (order->count > BATCH_ITEMS) {
        RW_AUTO_FREE char *path = bucket_path(dir, bucket);
        if (rw_file_read(path, bytes, err) < 0)
            return -1;
        if (unlink(path) < 0)
            return rw_fail_errno(err, "remove %s", path);
    }
    struct item *items = (struct item *)bytes->data;
    size_t count = bytes->length / sizeof *items;
    rw_sort(items, count, sizeof *items, by_hash);
    for (size_t i = 0; i < count; i++)
        order->visit(order->context, items[i].index, items[i].hash);
    return rw_cancel_check(err);
}

int rw_visit_in_hash_order(const struct rw_hash_order *order, const char *dir, struct rw_error *err)
{
    struct rw_buf buckets[BUCKETS] = {0};
    int result = distribute(order, dir, buckets, err);
    for (size_t i = 0; i < BUCKETS; i++) {
        if (result == 0)
            result = visit_bucket(order, dir, i, &buckets[i], err);
        rw_buf_free(&buckets[i]);
    }
    return result;
}
