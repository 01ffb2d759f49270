/* The `archive` source is unpacked for each run, so a changed file never gives stale tests. */
#include "core/base/file.h"
#include "suites/remote/unpack.h"
#include "suites/sources/build.h"

struct archive_source {
    struct rw_source common;
    const char *file, *const *parts;
    const char *opcodes, *opcodes_file;
};

static int check(struct rw_source *source, const char *const given[], struct rw_error *err)
{
    (void)source;
    if (rw_list_has(given, "file") && rw_list_has(given, "parts"))
        return rw_fail(err, EINVAL, "'file' and 'parts' exclude each other");
    if (!rw_list_has(given, "file") && !rw_list_has(given, "parts"))
        return rw_fail(err, EINVAL, "'file' or 'parts' is required");
    return 0;
}

static int load(struct rw_build *build, struct rw_error *err)
{
    const struct archive_source *source = (const struct archive_source *)build->spec->source;
    const char *const *parts = rw_has_items(source->parts) ? source->parts : RW_ARGV(source->file);
    rw_build_describe(build, "file", source->file);
    rw_build_describe_list(build, "parts", source->parts);
    build->opcode_file = source->opcodes;
    build->opcode_archive = source->opcodes_file;
    build->root = rw_path_join(build->suite->scratch_dir, "archive");
    if (rw_fetch_and_unpack(&build->spec->fetcher, parts, build->root, err) < 0)
        return -1;
    return rw_files_load(build, err);
}

/* clang-format off */
#define RW_TARGET struct archive_source
const struct rw_source_kind rw_archive_source = {
    .section = {RW_GROUP("archive", SECTION, "Step files in a zip or gzipped tar file.",
                         .rows = RW_ROWS(
        RW_KEY("file", TEXT, file, "A path, a URL, or the page of a GitHub Actions artifact."),
        RW_KEY("parts", TEXTS, parts, "Instead of `file`: the pieces of a split archive."),
        RW_KEY("opcodes", TEXT, opcodes, "The name of a JSON file of opcode counts."),
        RW_KEY("opcodes_file", TEXT, opcodes_file, "A second archive, which holds that file."),
        {.key = "", .rows = rw_step_keys}))},
    .size = sizeof(RW_TARGET),
    .summary_key = "archive",
    .lacking = "no step file of the archive matches the globs in 'steps'",
    .check = check,
    .load = load,
};
