#include "suites/sources/build.h"

#include "core/base/cancel.h"
#include "core/base/file.h"
#include "core/http/http.h"
#include "suites/chain_files.h"

#include <strings.h>

static cJSON *without_secrets(const char *text)
{
    RW_AUTO_FREE char *shown = rw_url_redact(text, true);
    return cJSON_CreateString(shown);
}

void rw_build_describe(struct rw_build *build, const char *key, const char *text)
{
    if (rw_has_text(text))
        rw_json_set(build->source, key, without_secrets(text));
}

void rw_build_describe_list(struct rw_build *build, const char *key, const char *const texts[])
{
    if (!rw_has_items(texts))
        return;
    cJSON *list = cJSON_AddArrayToObject(build->source, key);
    for (; *texts; texts++)
        cJSON_AddItemToArray(list, without_secrets(*texts));
}

void rw_step_file_set(struct rw_step_file *step, const char *path, const char *shown_path)
{
    step->path = rw_strdup(path);
    step->original_path = rw_strdup(path);
    step->shown_path = rw_strdup(shown_path);
}

static int check_selection(const struct rw_build *build, struct rw_error *err)
{
    if (rw_filter_check(build->filter, err) < 0)
        return -1;
    if (build->suite->test_count)
        return 0;
    if (build->filter && build->candidate_count)
        return rw_fail(err, ENOENT,
                       "the filter '%s' selects no test; `list` without it shows their names",
                       build->spec->filter);
    const struct rw_source_kind *kind = build->spec->source->kind;
    rw_error_set(err, ENOENT, "the suite has no tests: %s", kind->lacking);
    if (kind->shows_root)
        rw_error_append(err, " below %s", build->root);
    return -1;
}

enum rw_status rw_suite_failure(const struct rw_error *err)
{
    bool is_disk = err && (err->code == ENOSPC || err->code == EDQUOT || err->code == EROFS);
    return is_disk || rw_cancel_check(NULL) < 0 ? RW_FAILED : RW_REFUSED;
}

enum rw_status rw_suite_open(const struct rw_suite_spec *spec, struct rw_suite **suite,
                             struct rw_error *err)
{
    RW_AUTO_FILTER struct rw_filter *filter = NULL;
    if (rw_filter_new(spec->filter, &filter, err) < 0)
        return RW_REFUSED;
    struct rw_suite *made = rw_alloc(1, sizeof *made);
    made->source = cJSON_CreateObject();
    made->filter = filter ? rw_strdup(spec->filter) : NULL;
    made->scratch_dir = rw_path_absolute(spec->scratch_dir);
    struct rw_build build = {.spec = spec, .suite = made, .filter = filter};
    build.source = cJSON_AddObjectToObject(made->source, spec->source->kind->summary_key);
    bool ok = spec->source->kind->load(&build, err) == 0 && check_selection(&build, err) == 0 &&
              rw_opcodes_load(&build, err) == 0 && rw_steps_digest(made, err) == 0 &&
              (!build.has_bundle || rw_bundle_read_ends(made, err) == 0) &&
              (!rw_streq(spec->measured_blocks, "last") || rw_measure_last_blocks(made, err) == 0);
    free(build.root);
    if (!ok) {
        rw_suite_free(made);
        return rw_suite_failure(err);
    }
    *suite = made;
    return 0;
}

const struct rw_rejection *rw_test_rejection(const struct rw_test *test, const char *block_hash)
{
    for (size_t i = 0; i < test->rejection_count; i++)
        if (strcasecmp(test->rejections[i].block_hash, block_hash) == 0)
            return &test->rejections[i];
    return NULL;
}

static void free_step(struct rw_step_file *step)
{
    free(step->path);
    free(step->original_path);
    free(step->unsplit_path);
    free(step->shown_path);
    free(step->fingerprint);
}

struct rw_test rw_test_new(const char *name)
{
    return (struct rw_test){.name = rw_strdup(name),
                            .steps = rw_alloc(RW_STAGE_COUNT, sizeof(struct rw_step_file))};
}

void rw_test_free(struct rw_test *test)
{
    if (test->steps && !test->chain) {
        for (int stage = 0; stage < RW_STAGE_COUNT; stage++)
            free_step(&test->steps[stage]);
        free(test->steps);
    }
    for (size_t i = 0; i < test->rejection_count; i++) {
        free(test->rejections[i].block_hash);
        free(test->rejections[i].validation_error);
    }
    free(test->rejections);
    free(test->name);
    free(test->eest_info_json);
    free(test->opcode_count_json);
    free(test->target_json);
    *test = (struct rw_test){0};
}

void rw_suite_free(struct rw_suite *suite)
{
    if (!suite)
        return;
    for (size_t i = 0; i < suite->pre_run_count; i++)
        free_step(&suite->pre_run_steps[i]);
    for (size_t i = 0; i < suite->warm_up_count; i++)
        free_step(&suite->warm_up_steps[i]);
    for (size_t i = 0; i < suite->test_count; i++)
        rw_test_free(&suite->tests[i]);
    for (size_t i = 0; i < suite->group_count; i++) {
        free(suite->groups[i].hash);
        free(suite->groups[i].alloc_path);
        free(suite->groups[i].config_json);
    }
    free(suite->pre_run_steps);
    free(suite->warm_up_steps);
    free(suite->tests);
    free(suite->groups);
    rw_chain_files_free(suite->chain);
    free(suite->bundle.start_hash);
    free(suite->bundle.end_hash);
    cJSON_Delete(suite->source);
    free(suite->filter);
    free(suite->eest_meta_dir);
    free(suite->genesis_dir);
    free(suite->scratch_dir);
    free(suite);
}
