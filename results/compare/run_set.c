#include "results/compare/run_set.h"

#include "core/base/file.h"
#include "core/base/log.h"
#include "results/model/manifest.h"

static const char *instance_of(const struct rw_run_table *run)
{
    return rw_json_text(rw_json_get(run->config, "instance"), "id");
}

static const char *name_of(const struct rw_run_table *run)
{
    return rw_has_text(instance_of(run)) ? instance_of(run) : run->run_id;
}

static struct rw_manifest manifest_of(const struct rw_labelled_run *run)
{
    return rw_manifest_of(&run->table, run->label);
}

static int add_label(struct rw_labelled_run *run, const struct rw_labelled_run *first,
                     struct rw_error *err)
{
    RW_AUTO_FREE char *path = rw_path_resolve(run->table.dir);
    const char *name = name_of(&run->table);
    size_t number = 1;
    for (const struct rw_labelled_run *earlier = first; earlier < run; earlier++) {
        if (!rw_streq(name_of(&earlier->table), name))
            continue;
        RW_AUTO_FREE char *other = rw_path_resolve(earlier->table.dir);
        if (rw_streq(path, other))
            return rw_fail(err, EINVAL, "the run %s is named twice", run->table.dir);
        number++;
    }
    run->label = number > 1 ? rw_format("%s#%zu", name, number) : rw_strdup(name);
    return 0;
}

static void add_differences(struct rw_labelled_run *run, const struct rw_labelled_run *first)
{
    const struct rw_run_table *table = &run->table;
    if (run != first)
        (void)rw_manifest_check(RW_TO_COMPARE, manifest_of(first), manifest_of(run),
                                &run->differences, NULL);
    if (!table->config)
        rw_strv_addf(&run->differences, "%s has no config.json, so its conditions are unknown",
                     run->label);
    else if (!rw_streq(table->status, "completed"))
        rw_strv_addf(&run->differences, "%s did not complete: its status is %s", run->label,
                     table->status);
    if (rw_json_true(table->rewind, "host_shared"))
        rw_strv_addf(&run->differences, "%s shared its host with another run", run->label);
}

int rw_run_set_load(struct rw_run_set *set, const char *const dirs[], struct rw_error *err)
{
    for (; *dirs; dirs++) {
        struct rw_labelled_run *run = RW_APPEND(set->items, set->count);
        if (rw_run_table_load(&run->table, *dirs, err) < 0 || add_label(run, set->items, err) < 0)
            return -1;
    }
    for (size_t i = 0; set->count > 1 && i < set->count; i++)
        add_differences(&set->items[i], set->items);
    return 0;
}

void rw_run_set_free(struct rw_run_set *set)
{
    for (size_t i = 0; i < set->count; i++) {
        rw_run_table_free(&set->items[i].table);
        free(set->items[i].label);
        rw_strv_free(&set->items[i].differences);
    }
    free(set->items);
    *set = (struct rw_run_set){0};
}

/* What would be merged without a warning may be pooled too. */
bool rw_runs_are_repeats(const struct rw_labelled_run *a, const struct rw_labelled_run *b)
{
    RW_AUTO_STRV struct rw_strv warnings = {0};
    return rw_streq(instance_of(&a->table), instance_of(&b->table)) &&
           rw_manifest_check(RW_TO_MERGE, manifest_of(a), manifest_of(b), &warnings, NULL) == 0 &&
           warnings.count == 0;
}

void rw_labelled_run_write(const struct rw_labelled_run *run, struct rw_jw *w)
{
    rw_jw_text(w, "label", run->label);
    rw_run_table_write_identity(&run->table, w);
    rw_jw_strings(w, "differences", rw_strv_view(&run->differences));
}

void rw_run_set_warn(const struct rw_run_set *set)
{
    for (size_t i = 0; i < set->count; i++)
        for (size_t k = 0; k < set->items[i].differences.count; k++)
            rw_warn("the runs are not alike: %s", set->items[i].differences.items[k]);
}
