#include "results/read/run_dir.h"

#include "core/base/clock.h"
#include "core/base/file.h"
#include "core/base/log.h"
#include "core/json/tree.h"
#include "results/model/layout.h"

#include <sys/stat.h>

struct age {
    int64_t started_s;
    int64_t written_ns; /* This orders the runs that started in one second. */
};

/* A run whose config.json cannot be read may still be the newest. Its name starts with the time. */
static struct age age_of(const char *run_dir)
{
    RW_AUTO_FREE char *path = rw_path_join(run_dir, RW_CONFIG_FILE);
    RW_AUTO_JSON cJSON *config = NULL;
    struct age age = {strtoll(rw_path_base(run_dir), NULL, 10), 0};
    if (rw_json_load(path, &config, NULL) == 0 && rw_json_int(config, "timestamp"))
        age.started_s = rw_json_int(config, "timestamp");
    struct stat status;
    if (stat(path, &status) == 0)
        age.written_ns = status.st_mtim.tv_sec * RW_SECOND + status.st_mtim.tv_nsec;
    return age;
}

static bool is_older(struct age a, struct age b)
{
    return a.started_s != b.started_s ? a.started_s < b.started_s : a.written_ns < b.written_ns;
}

int rw_list_runs(const char *dir, struct rw_strv *run_dirs, struct rw_error *err)
{
    if (rw_layout_is_run(dir)) {
        rw_strv_add(run_dirs, dir);
        return 0;
    }
    RW_AUTO_FREE char *nested = rw_path_join(dir, "runs");
    const char *parent = rw_is_dir(nested) ? nested : dir;
    RW_AUTO_STRV struct rw_strv names = {0};
    if (rw_list_dir(parent, &names, err) < 0)
        return -1;
    for (size_t i = 0; i < names.count; i++) {
        RW_AUTO_FREE char *run_dir = rw_path_join(parent, names.items[i]);
        if (rw_layout_is_run(run_dir))
            rw_strv_add(run_dirs, run_dir);
    }
    return 0;
}

char *rw_run_dir_of(const char *dir)
{
    RW_AUTO_STRV struct rw_strv run_dirs = {0};
    if (rw_layout_is_run(dir) || rw_list_runs(dir, &run_dirs, NULL) < 0)
        return rw_strdup(dir);
    const char *newest = NULL;
    struct age newest_age = {0};
    for (size_t i = 0; i < run_dirs.count; i++) {
        struct age age = age_of(run_dirs.items[i]);
        if (newest && is_older(age, newest_age))
            continue;
        newest = run_dirs.items[i];
        newest_age = age;
    }
    if (newest)
        rw_info("the newest run in %s is %s", dir, rw_path_base(newest));
    return rw_strdup(newest ? newest : dir);
}
