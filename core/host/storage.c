#include "core/host/storage.h"

#include "core/base/file.h"
#include "core/host/disk.h"
#include "core/host/mounts.h"
#include "core/host/sysfs.h"

#include <string.h>

/* The kernel counts a device's size in these, whatever its block size. */
#define SECTOR_BYTES 512

static const char *type_of(const char *dir)
{
    static const struct {
        const char *prefix, *type;
    } known[] = {{"nvme", "nvme"},  {"dm-", "device-mapper"}, {"md", "md"},   {"loop", "loop"},
                 {"vd", "virtual"}, {"xvd", "virtual"},       {"ram", "ram"}, {"zram", "ram"}};
    for (size_t i = 0; i < RW_COUNT(known); i++)
        if (rw_starts_with(rw_path_base(dir), known[i].prefix))
            return known[i].type;
    uint64_t rotates = 0;
    if (!rw_sysfs_number(&rotates, "%s/queue/rotational", dir))
        return NULL;
    return rotates ? "hdd" : "ssd";
}

/* The file lists all schedulers, with the one in use in brackets. */
static void add_scheduler(cJSON *facts, const char *dir)
{
    RW_AUTO_FREE char *all = rw_sysfs_text("%s/queue/scheduler", dir);
    char *chosen = all ? strchr(all, '[') : NULL;
    if (!chosen)
        return;
    chosen[strcspn(chosen, "]")] = '\0';
    cJSON_AddStringToObject(facts, "scheduler", chosen + 1);
}

static void add_backing_disks(cJSON *facts, const char *sysfs, const char *dir)
{
    RW_AUTO_FREE char *folder = rw_path_join(dir, "slaves");
    RW_AUTO_STRV struct rw_strv names = {0};
    if (rw_list_dir(folder, &names, NULL) < 0 || !names.count)
        return;
    cJSON *list = cJSON_AddArrayToObject(facts, "backing_disks");
    for (size_t i = 0; i < names.count; i++) {
        RW_AUTO_FREE char *text = rw_sysfs_text("%s/%s/dev", folder, names.items[i]);
        RW_AUTO_FREE char *device = NULL;
        dev_t number;
        if (!text || !rw_parse_device(text, &number) ||
            rw_disk_of_device(sysfs, number, &device, NULL) < 0)
            continue;
        cJSON *disk = cJSON_CreateObject();
        rw_storage_add_disk(disk, sysfs, device);
        cJSON_AddItemToArray(list, disk);
    }
}

void rw_storage_add_disk(cJSON *facts, const char *sysfs, const char *device)
{
    RW_AUTO_FREE char *dir = rw_format("%s/block/%s", sysfs, rw_path_base(device));
    RW_AUTO_FREE char *model = rw_sysfs_text("%s/device/model", dir);
    const char *type = type_of(dir);
    uint64_t number = 0;
    cJSON_AddStringToObject(facts, "device", device);
    if (type)
        cJSON_AddStringToObject(facts, "type", type);
    if (rw_has_text(model))
        cJSON_AddStringToObject(facts, "model", model);
    if (rw_sysfs_number(&number, "%s/size", dir))
        cJSON_AddNumberToObject(facts, "size_bytes", (double)number * SECTOR_BYTES);
    add_scheduler(facts, dir);
    for (const char *const *key = RW_ARGV("logical_block_size", "physical_block_size"); *key; key++)
        if (rw_sysfs_number(&number, "%s/queue/%s", dir, *key))
            cJSON_AddNumberToObject(facts, *key, (double)number);
    add_backing_disks(facts, sysfs, dir);
}

cJSON *rw_storage_facts(const char *dir)
{
    cJSON *facts = cJSON_CreateObject();
    RW_AUTO_MOUNT struct rw_mount mount = {0};
    RW_AUTO_FREE char *device = NULL;
    if (rw_mount_find(dir, &mount, NULL) == 0)
        cJSON_AddStringToObject(facts, "filesystem", mount.type);
    if (rw_disk_behind(dir, &device, NULL) == 0)
        rw_storage_add_disk(facts, "/sys", device);
    return facts;
}
