/* The `local` source reads step files from a directory of the user's. */
#include "core/base/file.h"
#include "suites/sources/build.h"

static int load(struct rw_build *build, struct rw_error *err)
{
    const char *base_dir = build->spec->source->base_dir;
    if (!rw_is_dir(base_dir))
        return rw_fail(err, ENOENT, "the suite's base_dir %s is not a directory", base_dir);
    build->root = rw_path_absolute(base_dir);
    rw_build_describe(build, "base_dir", base_dir);
    return rw_files_load(build, err);
}

/* clang-format off */
#define RW_TARGET struct rw_source
const struct rw_source_kind rw_local_source = {
    .section = {RW_GROUP("local", SECTION, "Step files in a directory.", .rows = RW_ROWS(
        RW_KEY("base_dir", TEXT, base_dir, "Where the globs start.", .flags = RW_OPT_REQUIRED),
        {.key = "", .rows = rw_step_keys}))},
    .size = sizeof(RW_TARGET),
    .inputs = (const struct rw_source_input[]){{"base_dir", true}, {0}},
    .summary_key = "local",
    .lacking = "no step file matches the globs in 'steps'",
    .shows_root = true,
    .load = load,
};
