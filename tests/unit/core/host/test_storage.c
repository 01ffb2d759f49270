#include "core/host/storage.h"
#include "tests/unit/support/scratch.h"

#include <criterion/criterion.h>

Test(storage, describes_a_mapped_device_and_the_whole_disks_behind_it)
{
    scratch_write("sys/block/dm-0/size", "4000000000\n");
    scratch_write("sys/block/dm-0/slaves/sda/dev", "8:0\n");
    scratch_write("sys/dev/block/8:0/uevent", "MAJOR=8\nDEVNAME=sda\n");
    scratch_write("sys/block/sda/device/model", "Some Disk   \n");
    scratch_write("sys/block/sda/queue/rotational", "0\n");
    scratch_write("sys/block/sda/queue/scheduler", "none [mq-deadline] kyber\n");
    scratch_write("sys/block/sda/queue/logical_block_size", "512\n");
    scratch_write("sys/block/sda/queue/physical_block_size", "4096\n");
    RW_AUTO_JSON cJSON *facts = cJSON_CreateObject();
    rw_storage_add_disk(facts, scratch_path("sys"), "/dev/dm-0");
    RW_AUTO_FREE char *text = cJSON_PrintUnformatted(facts);
    cr_assert_str_eq(text,
                     "{\"device\":\"/dev/dm-0\",\"type\":\"device-mapper\","
                     "\"size_bytes\":2048000000000,\"backing_disks\":[{\"device\":\"/dev/sda\","
                     "\"type\":\"ssd\",\"model\":\"Some Disk\",\"scheduler\":\"mq-deadline\","
                     "\"logical_block_size\":512,\"physical_block_size\":4096}]}");
}

Test(storage, a_file_system_without_a_disk_has_only_its_type)
{
    RW_AUTO_JSON cJSON *facts = rw_storage_facts("/proc");
    RW_AUTO_FREE char *text = cJSON_PrintUnformatted(facts);
    cr_assert_str_eq(text, "{\"filesystem\":\"proc\"}");
}
