#include "core/run/instance/storage.h"

#include "core/base/cancel.h"
#include "core/base/log.h"
#include "core/base/units.h"
#include "core/host/storage.h"

/* These are this process's probes so far, each under the name of its disk and file system. */
static cJSON *probes;

static void log_figures(const char *device, const cJSON *figures)
{
    const cJSON *reads = rw_json_get(figures, "sequential_read");
    const cJSON *writes = rw_json_get(figures, "sequential_write");
    rw_info("%s reads %s/s and writes %s/s; at random it makes %.0f reads and %.0f writes a second",
            device, rw_show_size((uint64_t)rw_json_int(reads, "bytes_per_second")).text,
            rw_show_size((uint64_t)rw_json_int(writes, "bytes_per_second")).text,
            cJSON_GetNumberValue(rw_json_at(figures, "random_read.iops")),
            cJSON_GetNumberValue(rw_json_at(figures, "random_write.iops")));
}

static cJSON *measure(const struct rw_storage_probe *probe, const char *dir, const cJSON *storage)
{
    const char *device = rw_json_text(storage, "device");
    cJSON *figures = cJSON_CreateObject();
    cJSON_AddNumberToObject(figures, "file_size_bytes", (double)probe->file_bytes);
    cJSON_AddStringToObject(figures, "duration", rw_show_go_duration(probe->duration_ns).text);
    cJSON_AddNumberToObject(figures, "io_depth", (double)probe->io_depth);
    struct rw_error why;
    /* Such file systems may serve direct I/O from memory, which would pass for a very fast disk. */
    if (!device)
        rw_error_set(&why, ENODEV, "the datadir's file system has no block device of its own");
    if (device && rw_storage_probe_run(probe, dir, figures, &why) == 0) {
        log_figures(device, figures);
    } else {
        rw_warn("storage_probe: %s", why.message);
        cJSON_AddStringToObject(figures, "error", why.message);
    }
    return figures;
}

static void add_probe(cJSON *storage, const struct rw_storage_probe *probe, const char *dir)
{
    RW_AUTO_FREE char *name = cJSON_PrintUnformatted(storage);
    if (!probes)
        probes = cJSON_CreateObject();
    if (!rw_json_get(probes, name))
        rw_json_set(probes, name, measure(probe, dir, storage));
    rw_json_set(storage, "probe", cJSON_Duplicate(rw_json_get(probes, name), true));
}

int rw_record_storage(struct rw_record *record, const struct rw_client *client,
                      struct rw_error *err)
{
    const struct rw_plan *plan = record->context->plan;
    const struct rw_datadir *datadir = rw_client_datadir(client);
    if (!datadir || rw_json_get(record->system, "storage"))
        return 0;
    const char *dir = rw_datadir_traits(record->reset->datadir.method)->is_overlay
                          ? plan->tmp_datadir
                          : rw_datadir_path(datadir);
    cJSON *storage = rw_storage_facts(dir);
    rw_json_set(record->system, "storage", storage);
    if (!plan->storage_probe.enabled)
        return 0;
    RW_PHASE(&record->timer, "storage_probe");
    add_probe(storage, &plan->storage_probe, dir);
    return rw_cancel_check(err);
}
