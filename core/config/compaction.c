#include "core/config/compaction.h"

const char *const rw_compaction_phases[] = {
    [RW_BEFORE_PRE_RUNS] = "before_pre_runs",
    [RW_BEFORE_BENCHMARKS] = "before_benchmarks",
    [RW_COMPACTION_PHASES] = NULL,
};

/* clang-format off */
#define RW_TARGET struct rw_plan_compaction
const struct rw_option rw_compaction_keys[] = {
    RW_KEY("enabled", BOOL, enabled, "Off by default."),
    RW_KEY("when", TEXTS, when, "`before_pre_runs`, `before_benchmarks` (the default), or both."),
    RW_KEY("timeout", DURATION, timeout_ns, "The limit for all commands of one phase.",
           .fallback = "3h", .flags = RW_OPT_POSITIVE),
    RW_KEY("inspect", BOOL, inspect, "Keep the client's account of its database, before and after.",
           .fallback = "true"),
    RW_KEY("prepare", TEXTS, prepare, "Steps of the client's definition that run first."),
    RW_KEY("image", TEXT, image, "The image that has the commands. By default the instance's."),
    RW_KEY("extra_args", TEXTS, extra_args, "Added to the compaction's command."),
    RW_KEY("continue_on_error", BOOL, continue_on_error, "A failed compaction only warns."),
    RW_KEY("skip_if_marked", SWITCH, skip_if_marked,
           "Skip a phase that the datadir's marker names. By default that goes with `persist`."),
    RW_GROUP("persist", SECTION, "Keeping the result for later runs.", .rows = RW_ROWS(
        RW_KEY("enabled", BOOL, persist, "**Change the source datadir for good.**"),
        RW_KEY("phases", TEXTS, persist_phases, "By default all those in `when`."),
        RW_KEY("safety_snapshot", BOOL, safety_snapshot,
               "Take a ZFS snapshot before the source is compacted in place.",
               .fallback = "true"))),
    {0},
};
/* clang-format on */

bool rw_compacts(const struct rw_plan_compaction *compaction, enum rw_compaction_phase phase)
{
    if (!compaction->enabled)
        return false;
    return *compaction->when ? rw_list_has(compaction->when, rw_compaction_phases[phase])
                             : phase == RW_BEFORE_BENCHMARKS;
}

bool rw_compaction_persists(const struct rw_plan_compaction *compaction,
                            enum rw_compaction_phase phase)
{
    return rw_compacts(compaction, phase) && compaction->persist &&
           (!*compaction->persist_phases ||
            rw_list_has(compaction->persist_phases, rw_compaction_phases[phase]));
}

bool rw_compaction_skips_marked(const struct rw_plan_compaction *compaction)
{
    return compaction->skip_if_marked == RW_SWITCH_UNSET
               ? compaction->persist
               : compaction->skip_if_marked == RW_SWITCH_ON;
}
