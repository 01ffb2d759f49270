/* Facts about the disk that holds a directory. */
#pragma once

#include "core/json/tree.h"

/* Returns `system.storage` of config.json, without what cannot be found out. A file system that has
 * no block device of its own, such as tmpfs or ZFS, gets no `device`. */
cJSON *rw_storage_facts(const char *dir) RW_RETURNS_NEW;
/* Adds the facts of one whole disk, such as "/dev/nvme0n1". `sysfs` is normally "/sys". */
void rw_storage_add_disk(cJSON *facts, const char *sysfs, const char *device);
