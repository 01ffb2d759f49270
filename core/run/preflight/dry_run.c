#include "core/run/preflight/dry_run.h"
#include "core/base/units.h"

#include <inttypes.h>

static void print_suite(const struct rw_context *context, size_t run_count, FILE *out)
{
    const struct rw_plan *plan = context->plan;
    const struct rw_suite *suite = context->suite;
    if (!suite) {
        fputs("No tests: each client would be started, checked and stopped.\n", out);
        return;
    }
    fprintf(out, "Suite %s: %s, %s, %s\n", suite->hash,
            rw_show_count(suite->test_count, "test").text,
            rw_show_count(suite->pre_run_count, "pre-run step").text,
            rw_show_count(suite->group_count, "genesis group").text);
    if (context->shard.count)
        fprintf(out, "  shard %" PRIu64 " of %" PRIu64 ", from %s\n", context->shard.index,
                context->shard.count, rw_show_count(context->whole_test_count, "test").text);
    fprintf(out,
            "  captures %s%" PRIu64 ", each with warmup %" PRIu64 " and repeats %" PRIu64 "%s\n",
            plan->compare_until.enabled ? "until the comparison is precise, at most " : "",
            plan->captures, plan->warmup, plan->repeats,
            plan->interleave && run_count > 1 ? "; the instances take turns" : "");
    if (plan->until.interval_percent > 0)
        fprintf(out, "  then more, until each interval is narrower than %g%%\n",
                plan->until.interval_percent);
}

static void print_instance(const struct rw_instance_run *run, FILE *out)
{
    const struct rw_plan *plan = run->record.context->plan;
    const struct rw_instance *instance = run->record.instance;
    const struct rw_reset_plan *reset = run->record.reset;
    fprintf(out, "Instance %s: %s, runtime %s\n", instance->id, instance->client->name,
            plan->runtime);
    if (run->ended) {
        fprintf(out, "  cannot start: %s\n", run->end.message);
        return;
    }
    const struct rw_runtime_traits *runtime = rw_runtime_traits(plan->runtime);
    const char *program = runtime->owns_client ? instance->executable : instance->engine_url;
    const char *rows[][2] = {
        {"client", runtime->containers ? instance->image : program},
        {"genesis", instance->genesis},
        {"datadir", instance->datadir.source_dir},
        {"datadir method", reset->datadir.method},
        {"note", reset->datadir.bias},
        {"strategy", reset->plugin.strategy.name},
        {"chosen because", reset->why},
        {"client caches", rw_plugin_caches(&reset->plugin)},
        {"page cache drops", instance->drop_memory_caches},
        {"results", run->record.earlier.dir ? run->record.earlier.dir : plan->results_dir},
    };
    for (size_t i = 0; i < RW_COUNT(rows); i++)
        if (rows[i][1])
            fprintf(out, "  %-17s %s\n", rows[i][0], rows[i][1]);
}

void rw_dry_run_print(struct rw_instance_run *const runs[], size_t count, FILE *out)
{
    print_suite(runs[0]->record.context, count, out);
    for (size_t i = 0; i < count; i++)
        print_instance(runs[i], out);
    fputs("Nothing was started.\n", out);
}
