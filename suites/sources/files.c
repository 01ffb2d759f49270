/* Turns globs into tests, for every source that has step files. */
#include "suites/sources/build.h"

#include "core/base/file.h"
#include "suites/sources/paths.h"

#include <string.h>

#define MAX_RECURSION 8

struct match {
    char *path;       /* The path is relative to the root. */
    const char *name; /* The name points to the end of `path`. */
    int stage;
    bool selected;
};

struct matches {
    struct match *items;
    size_t count;
};

static void free_matches(struct matches *matches)
{
    for (size_t i = 0; i < matches->count; i++)
        free(matches->items[i].path);
    free(matches->items);
}

/* A step is copied into the results, and uploaded with them. A link in somebody else's repository
 * must not choose which of the host's files that is. */
static int check_inside(const char *root, const char *relative, struct rw_error *err)
{
    RW_AUTO_FREE char *path = rw_path_join(root, relative);
    RW_AUTO_FREE char *real_root = realpath(root, NULL);
    RW_AUTO_FREE char *real = realpath(path, NULL);
    if (real_root && real && rw_path_within(real, real_root))
        return 0;
    RW_AUTO_FREE char *shown = rw_excerpt(rw_span_of(relative), 200);
    return rw_fail(err, EINVAL,
                   "a link leads the step file '%s' out of the source's root, or nowhere", shown);
}

static bool is_empty_dir(const char *root, const char *relative)
{
    RW_AUTO_FREE char *path = rw_path_join(root, relative);
    RW_AUTO_STRV struct rw_strv names = {0};
    return rw_list_dir(path, &names, NULL) == 0 &&
           (!names.count || (names.count == 1 && rw_streq(names.items[0], ".gitkeep")));
}

/* git stores no empty folder, so one in a checkout stands for a submodule. */
static int check_no_submodule(const char *root, const struct rw_strv *folders, const char *pattern,
                              struct rw_error *err)
{
    for (size_t i = 0; i < folders->count; i++) {
        RW_AUTO_FREE char *path = rw_path_join(root, folders->items[i]);
        RW_AUTO_STRV struct rw_strv names = {0};
        if (rw_list_dir(path, &names, NULL) == 0 && !names.count)
            return rw_fail(err, ENOENT,
                           "the glob '%s' leads into %s, a submodule, which is not fetched; clone "
                           "the repository and use the source 'local'",
                           pattern, folders->items[i]);
    }
    return 0;
}

/* A glob that leaves the ending open takes .txt files only: others lie beside steps as notes. */
static bool takes(const char *pattern, const char *path)
{
    return !rw_ends_with(pattern, "*") || rw_has_extension(path, ".txt");
}

/* Whoever writes "**" expects files at any depth, and would not see that some are missing. */
static int check_no_recursion(const char *root, const char *pattern, struct rw_error *err)
{
    const char *stars = strstr(pattern, "**");
    if (!stars || (stars > pattern && stars[-1] != '/') || (stars[2] && stars[2] != '/'))
        return 0;
    RW_AUTO_BUF struct rw_buf levels = {0};
    for (int depth = 0; depth <= MAX_RECURSION; depth++, rw_buf_add_text(&levels, "*/")) {
        RW_AUTO_FREE char *other = rw_format("%.*s%s%s", (int)(stars - pattern), pattern,
                                             rw_buf_text(&levels), stars[2] ? stars + 3 : "*");
        RW_AUTO_STRV struct rw_strv paths = {0};
        if (depth != (stars[2] ? 1 : 0) && rw_glob(root, other, &paths, NULL, err) < 0)
            return -1;
        for (size_t i = 0; i < paths.count; i++)
            if (takes(pattern, paths.items[i]))
                return rw_fail(
                    err, EINVAL,
                    "the glob '%s' would leave out %s, since ** stands for exactly one "
                    "level; write a glob with * for each level that you want, as in '%s'",
                    pattern, paths.items[i], other);
    }
    return 0;
}

static int glob_steps(const struct rw_build *build, const char *root, const char *pattern,
                      struct rw_strv *paths, struct rw_error *err)
{
    bool is_foreign = !build->spec->source->base_dir && !rw_streq(root, "/");
    if (is_foreign && rw_path_escapes(pattern))
        return rw_fail(err, EINVAL, "the glob '%s' leaves the source's root", pattern);
    RW_AUTO_STRV struct rw_strv all = {0};
    RW_AUTO_STRV struct rw_strv folders = {0};
    if (rw_glob(root, pattern, &all, &folders, err) < 0 ||
        check_no_recursion(root, pattern, err) < 0 ||
        (is_foreign && build->has_submodules &&
         check_no_submodule(root, &folders, pattern, err) < 0))
        return -1;
    for (size_t i = 0; i < all.count; i++) {
        if (!takes(pattern, all.items[i]))
            continue;
        if (is_foreign && check_inside(root, all.items[i], err) < 0)
            return -1;
        rw_strv_add(paths, all.items[i]);
    }
    return 0;
}

static int refuse_unmatched(const struct rw_build *build, const char *glob, const char *key,
                            struct rw_error *err)
{
    rw_error_set(err, ENOENT, "no step file matches '%s' in %s", glob, key);
    if (build->spec->source->base_dir && *glob != '/')
        rw_error_append(err, ", below %s", build->root);
    if (rw_ends_with(glob, "*"))
        rw_error_append(err, " (a glob that ends in * takes only .txt files)");
    return -1;
}

/* Appends the files of one glob of the list `key` to `*steps`. */
static int add_listed(const struct rw_build *build, const char *root, const char *glob,
                      const char *key, struct rw_step_file **steps, size_t *count,
                      struct rw_error *err)
{
    RW_AUTO_FREE char *pattern = rw_path_clean(glob);
    RW_AUTO_STRV struct rw_strv paths = {0};
    if (glob_steps(build, root, pattern, &paths, err) < 0)
        return -1;
    for (size_t i = 0; i < paths.count; i++) {
        RW_AUTO_FREE char *path = rw_path_join(root, paths.items[i]);
        rw_step_file_set(RW_APPEND(*steps, *count), path,
                         rw_streq(root, "/") ? path : paths.items[i]);
    }
    return paths.count ? 0 : refuse_unmatched(build, glob, key, err);
}

static int load_pre_run_steps(struct rw_build *build, struct rw_error *err)
{
    struct rw_suite *suite = build->suite;
    for (const char *const *glob = build->spec->source->pre_run_steps; glob && *glob; glob++)
        if (add_listed(build, build->root, *glob, "pre_run_steps", &suite->pre_run_steps,
                       &suite->pre_run_count, err) < 0)
            return -1;
    return 0;
}

int rw_warm_up_load(struct rw_build *build, const char *root, struct rw_error *err)
{
    struct rw_suite *suite = build->suite;
    for (const char *const *glob = build->spec->source->warm_up_steps; glob && *glob; glob++)
        if (add_listed(build, **glob == '/' ? "/" : root, *glob, "warm_up_steps",
                       &suite->warm_up_steps, &suite->warm_up_count, err) < 0)
            return -1;
    return 0;
}

/* Returns the path less the fixed folders of the first pattern that fits, else its base name. */
static const char *name_of(const char *path, const struct rw_strv *patterns)
{
    for (size_t i = 0; i < patterns->count; i++) {
        const char *pattern = patterns->items[i];
        const char *slash = memrchr(pattern, '/', strcspn(pattern, "*?["));
        size_t length = slash ? (size_t)(slash - pattern) + 1 : 0;
        if (length && strncmp(path, pattern, length) == 0)
            return path + length;
    }
    return rw_path_base(path);
}

/* A filter that spells out folders may begin in the root's own path. Any other, and one that the
 * root alone satisfies, is tried below the root only. */
static bool is_selected(const struct rw_build *build, const struct match *match)
{
    if (rw_filter_matches(build->filter, match->path) ||
        rw_filter_matches(build->filter, match->name))
        return true;
    const char *base_dir = build->spec->source->base_dir ? build->spec->source->base_dir : "/";
    RW_AUTO_FREE char *root = rw_format("%s%s", base_dir, rw_ends_with(base_dir, "/") ? "" : "/");
    if (!strchr(build->spec->filter, '/') || rw_filter_matches(build->filter, root))
        *root = '\0';
    RW_AUTO_FREE char *whole = rw_format("%s%s", *root ? root : "/", match->path);
    return rw_filter_matches(build->filter, whole);
}

/* A suite may have a folder for a kind of step that none of its tests needs. */
static bool names_empty_folder(const char *root, const char *pattern)
{
    size_t fixed = strcspn(pattern, "*?[");
    const char *slash = memrchr(pattern, '/', fixed);
    RW_AUTO_FREE char *folder = rw_strndup(pattern, slash ? (size_t)(slash - pattern) : 0);
    return pattern[fixed] && is_empty_dir(root, folder);
}

static int gather(struct rw_build *build, int stage, struct matches *matches, struct rw_error *err)
{
    RW_AUTO_STRV struct rw_strv patterns = {0};
    RW_AUTO_STRV struct rw_strv paths = {0};
    for (const char *const *given = build->spec->source->steps[stage]; given && *given; given++) {
        RW_AUTO_FREE char *pattern = rw_path_clean(*given);
        rw_strv_add(&patterns, pattern);
        size_t count_before = paths.count;
        if (glob_steps(build, build->root, pattern, &paths, err) < 0)
            return -1;
        bool may_be_empty = stage != RW_STAGE_TEST && names_empty_folder(build->root, pattern);
        if (paths.count == count_before && !may_be_empty) {
            RW_AUTO_FREE char *key = rw_format("steps.%s", rw_stage_names[stage]);
            return refuse_unmatched(build, *given, key, err);
        }
    }
    rw_strv_sort(&paths);
    for (size_t i = 0; i < paths.count; i++) {
        if (i && rw_streq(paths.items[i], paths.items[i - 1]))
            continue;
        struct match *match = RW_APPEND(matches->items, matches->count);
        match->path = rw_strdup(paths.items[i]);
        match->name = name_of(match->path, &patterns);
        match->stage = stage;
        match->selected = is_selected(build, match);
    }
    return 0;
}

/* Orders by name and stage. Within a stage, what the filter selects comes first. */
static int compare_matches(const void *left, const void *right)
{
    const struct match *a = left, *b = right;
    int order = strcmp(a->name, b->name);
    if (!order)
        order = a->stage - b->stage;
    if (!order)
        order = b->selected - a->selected;
    return order ? order : strcmp(a->path, b->path);
}

/* Makes a test of the files of one name, if the filter selects any of them. */
static int add_test(struct rw_build *build, const struct match *files, size_t count,
                    struct rw_error *err)
{
    bool selected = false;
    for (size_t i = 0; i < count; i++)
        selected |= files[i].selected;
    if (!selected)
        return 0;
    struct rw_test *test = RW_APPEND(build->suite->tests, build->suite->test_count);
    *test = rw_test_new(files->name);
    const struct match *taken = NULL;
    for (const struct match *file = files; file < files + count; file++) {
        if (!taken || taken->stage != file->stage) {
            RW_AUTO_FREE char *path = rw_path_join(build->root, file->path);
            rw_step_file_set(&test->steps[file->stage], path, file->path);
            taken = file;
        } else if (taken->selected == file->selected) {
            return rw_fail(err, EEXIST,
                           "the files %s and %s both give the %s step of the test '%s'; use one "
                           "glob whose first wildcard covers the folders in which they differ",
                           taken->path, file->path, rw_stage_names[file->stage], test->name);
        }
    }
    return 0;
}

static void describe_globs(struct rw_build *build)
{
    rw_build_describe_list(build, "pre_run_steps", build->spec->source->pre_run_steps);
    cJSON *steps = cJSON_AddObjectToObject(build->source, "steps");
    for (int stage = 0; stage < RW_STAGE_COUNT; stage++)
        if (rw_has_items(build->spec->source->steps[stage]))
            rw_json_set(steps, rw_stage_names[stage],
                        rw_json_strings(build->spec->source->steps[stage]));
}

int rw_files_load(struct rw_build *build, struct rw_error *err)
{
    describe_globs(build);
    __attribute__((cleanup(free_matches))) struct matches matches = {0};
    for (int stage = 0; stage < RW_STAGE_COUNT; stage++)
        if (gather(build, stage, &matches, err) < 0)
            return -1;
    build->candidate_count = matches.count;
    rw_sort(matches.items, matches.count, sizeof *matches.items, compare_matches);
    for (size_t first = 0, end = 0; first < matches.count; first = end) {
        while (end < matches.count && rw_streq(matches.items[end].name, matches.items[first].name))
            end++;
        if (add_test(build, &matches.items[first], end - first, err) < 0)
            return -1;
    }
    return load_pre_run_steps(build, err) < 0 ? -1 : rw_warm_up_load(build, build->root, err);
}
