#include "core/datadir/zfs_tool.h"

#include "core/base/child.h"
#include "core/base/text.h"

int rw_zfs_available(struct rw_error *err)
{
    RW_AUTO_FREE char *zfs = rw_which("zfs");
    RW_AUTO_FREE char *zpool = rw_which("zpool");
    if (!zfs || !zpool)
        return rw_fail(err, ENOENT, "OpenZFS is not installed (package zfsutils-linux)");
    RW_AUTO_BUF struct rw_buf pools = {0};
    if (rw_exec(RW_ARGV("zpool", "list", "-H", "-o", "name"),
                &(struct rw_exec_options){.output = &pools}, err) < 0)
        return rw_wrap(err, "OpenZFS needs its kernel module (modprobe zfs)");
    return 0;
}

bool rw_zfs_exists(const char *dataset)
{
    RW_AUTO_FREE char *type = NULL;
    return rw_zfs_get("zfs", dataset, "type", &type, NULL) == 0;
}

int rw_zfs_get(const char *program, const char *name, const char *property, char **value,
               struct rw_error *err)
{
    RW_AUTO_BUF struct rw_buf output = {0};
    if (rw_exec(RW_ARGV(program, "get", "-Hp", "-o", "value", property, name),
                &(struct rw_exec_options){.output = &output}, err) < 0)
        return -1;
    *value = rw_trimmed_copy(rw_span_of(rw_buf_text(&output)));
    return 0;
}

int rw_zfs_get_number(const char *program, const char *name, const char *property, uint64_t *value,
                      struct rw_error *err)
{
    RW_AUTO_FREE char *text = NULL;
    if (rw_zfs_get(program, name, property, &text, err) < 0)
        return -1;
    if (!rw_parse_u64(rw_span_of(text), 10, value))
        return rw_fail(err, EPROTO, "the %s of %s is '%s', not a number", property, name, text);
    return 0;
}
