#include "results/write/opcodes_file.h"

#include "results/model/layout.h"
#include "results/read/json_file.h"

int rw_opcodes_file_load(const char *run_dir, cJSON **counts, struct rw_error *err)
{
    RW_AUTO_FREE char *path = rw_path_join(run_dir, RW_OPCODES_FILE);
    if (!rw_exists(path))
        *counts = cJSON_CreateObject();
    else if (rw_json_load(path, counts, err) < 0)
        return -1;
    return cJSON_IsObject(*counts)
               ? 0
               : rw_fail(err, EINVAL, "%s is not an object from test names to counts", path);
}

int rw_opcodes_file_save(const char *run_dir, const cJSON *counts, struct rw_error *err)
{
    if (!counts->child)
        return 0;
    RW_AUTO_FREE char *path = rw_path_join(run_dir, RW_OPCODES_FILE);
    RW_AUTO_JSON_OUT struct rw_json_out out = {0};
    if (rw_new_file_open(&out.file, path, err) < 0)
        return -1;
    rw_jw_tree(&out.w, NULL, counts);
    return rw_json_out_commit(&out, err);
}
