#include "core/datadir/dm_tool.h"

#include "core/base/child.h"
#include "core/base/file.h"
#include "core/base/status.h"
#include "core/host/sysfs.h"

#include <string.h>
#include <sys/sysmacros.h>

int rw_dm_available(struct rw_error *err)
{
    RW_AUTO_FREE char *program = rw_which("dmsetup");
    if (!program)
        return rw_fail(err, ENOENT, "the program dmsetup was not found (package dmsetup)");
    if (rw_dm_run(RW_ARGV("targets"), NULL, err) < 0)
        return rw_wrap(err,
                       "device-mapper needs root and its kernel module (modprobe dm-thin-pool)");
    return 0;
}

/* dmsetup gives the kernel's error only in words. */
static enum rw_dm_outcome kernels_answer(const struct rw_error *failure)
{
    if (strstr(failure->message, "failed: No data available"))
        return RW_DM_NO_VOLUME;
    return strstr(failure->message, "failed: File exists") ? RW_DM_VOLUME_EXISTS : RW_DM_FAILED;
}

enum rw_dm_outcome rw_dm_run(const char *const args[], char **output, struct rw_error *err)
{
    RW_AUTO_STRV struct rw_strv argv = {0};
    rw_strv_add(&argv, "dmsetup");
    rw_strv_add_all(&argv, args);
    RW_AUTO_BUF struct rw_buf text = {0};
    /* Without this, dmsetup would wait for a udev that never answers, and make no device node. */
    const char *udev = rw_exists("/run/udev/control") ? NULL : "DM_DISABLE_UDEV=1";
    const struct rw_exec_options options = {.env = RW_ARGV("LC_ALL=C", udev), .output = &text};
    struct rw_error reason;
    if (rw_exec(rw_strv_view(&argv), &options, &reason) < 0)
        return rw_fail_as(kernels_answer(&reason), err, reason.code, "%s", reason.message);
    if (output)
        *output = rw_trimmed_copy(rw_span_of(rw_buf_text(&text)));
    return 0;
}

bool rw_dm_exists(const char *name)
{
    RW_AUTO_STRV struct rw_strv devices = {0};
    (void)rw_list_dir("/sys/block", &devices, NULL);
    for (size_t i = 0; i < devices.count; i++) {
        RW_AUTO_FREE char *found = rw_sysfs_text("/sys/block/%s/dm/name", devices.items[i]);
        if (rw_streq(found, name))
            return true;
    }
    return false;
}

int rw_dm_name_of(dev_t device, char **name, struct rw_error *err)
{
    *name = rw_sysfs_text("/sys/dev/block/%u:%u/dm/name", major(device), minor(device));
    if (!*name)
        return rw_fail(err, ENODEV, "device %u:%u does not belong to device-mapper", major(device),
                       minor(device));
    return 0;
}

int rw_dm_remove(const char *name, struct rw_error *err)
{
    return rw_dm_exists(name) ? rw_dm_run(RW_ARGV("remove", "--retry", name), NULL, err) : 0;
}

static bool parse_fraction(const char *text, uint64_t *used, uint64_t *total)
{
    const char *slash = strchr(text, '/');
    return slash && rw_parse_u64((struct rw_span){text, (size_t)(slash - text)}, 10, used) &&
           rw_parse_u64(rw_span_of(slash + 1), 10, total) && *total > 0 && *used <= *total;
}

int rw_dm_parse_pool_status(const char *line, struct rw_dm_pool_status *status,
                            struct rw_error *err)
{
    /* The words are start, sectors, target, transaction, metadata, data, held root and mode. */
    RW_AUTO_STRV struct rw_strv words = {0};
    rw_strv_split(&words, line, ' ');
    uint64_t sectors = 0;
    if (words.count < 8 || !rw_streq(words.items[2], "thin-pool") ||
        !rw_parse_u64(rw_span_of(words.items[1]), 10, &sectors) ||
        !parse_fraction(words.items[4], &status->metadata_used, &status->metadata_total) ||
        !parse_fraction(words.items[5], &status->data_used, &status->data_total))
        return rw_fail(err, EIO, "not the status of a working thin pool: '%s'", line);
    status->size_bytes = sectors * 512;
    status->writable = rw_streq(words.items[7], "rw");
    return 0;
}

int rw_dm_pool_status(const char *pool, struct rw_dm_pool_status *status, struct rw_error *err)
{
    RW_AUTO_FREE char *line = NULL;
    if (rw_dm_run(RW_ARGV("status", "--noflush", pool), &line, err) < 0)
        return -1;
    return rw_dm_parse_pool_status(line, status, err);
}
