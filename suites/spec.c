#include "suites/spec.h"

const char *const rw_stage_names[RW_STAGE_COUNT] = {"setup", "test", "cleanup"};

const struct rw_source_kind *const rw_source_kinds[] = {
#define RW_SOURCE(symbol) &(symbol),
#include "suites/sources/sources.def"
#undef RW_SOURCE
    NULL,
};

static const struct rw_option source_keys[] = {
#define RW_SOURCE(symbol) {.key = "", .rows = (symbol).section},
#include "suites/sources/sources.def"
    {0},
};

/* clang-format off */

#define RW_TARGET struct rw_source
const struct rw_option rw_warm_up_keys[] = {
    RW_KEY("warm_up_steps", TEXTS, warm_up_steps, "Globs of files sent after the pre-run steps, to "
           "warm the client up. Their blocks may be rejected."),
    {0},
};

const struct rw_option rw_step_keys[] = {
    RW_KEY("pre_run_steps", TEXTS, pre_run_steps, "Globs of files sent once, before the tests."),
    {.key = "", .rows = rw_warm_up_keys},
    RW_GROUP("steps", SECTION, "The tests' files.", .rows = RW_ROWS(
        RW_KEY("setup", TEXTS, steps[RW_STAGE_SETUP], "Globs of the steps before the measured one."),
        RW_KEY("test", TEXTS, steps[RW_STAGE_TEST], "Globs of the measured steps."),
        RW_KEY("cleanup", TEXTS, steps[RW_STAGE_CLEANUP], "Globs of the steps after it."))),
    {0},
};
#undef RW_TARGET

#define RW_TARGET struct rw_suite_spec
const struct rw_option rw_suite_keys[] = {
    RW_KEY("filter", TEXT, filter,
           "Keeps the tests that contain this text, or that match `regex:<expression>`."),
    RW_KEY("measured_blocks", TEXT, measured_blocks,
           "With `last`, all that comes before a test step's last block is played as setup.",
           .fallback = "all", .choices = RW_ARGV("all", "last")),
    RW_GROUP("metadata", SECTION, "About the suite.", .rows = RW_ROWS(
        RW_KEY("labels", PAIRS, labels, "For the suite's `summary.json`; `name` is its title.",
               .flags = RW_OPT_KEEPS_CASE))),
    RW_GROUP("opcode_source", SECTION, "Opcode counts, for any source.", .rows = RW_ROWS(
        RW_KEY("file", TEXT, opcode_file, "A JSON file's path or URL, or its name in `archive`.",
               .flags = RW_OPT_REQUIRED),
        RW_KEY("targets", TEXT, opcode_targets,
               "The same for a JSON file of the operation that each test is meant to measure."),
        RW_KEY("archive", TEXT, opcode_archive, "The path or URL of an archive that holds them."))),
    RW_GROUP("source", SECTION, "At most one kind. With none, the client is only started.",
             .flags = RW_OPT_ONE_OF | RW_OPT_NO_FIELD, .rows = source_keys),
    {0},
};
