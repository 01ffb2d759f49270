/* `validate`: loads and checks a config, touching no host or runtime that it names. */
#include "core/base/units.h"
#include "core/run/validate.h"
#include "tools/cli/load_plan.h"

#include <stdio.h>

static enum rw_exit run(const struct rw_args *args, struct rw_error *err)
{
    RW_AUTO_PLAN struct rw_plan *plan = NULL;
    if (rw_cli_load_plan(args, &plan, err) < 0)
        return RW_EXIT_USAGE;
    RW_AUTO_FREE char *json = rw_args_on(args, "print") ? rw_plan_print(plan) : NULL;
    if (json)
        puts(json);
    if (rw_plan_validate(plan, err) < 0)
        return RW_EXIT_USAGE;
    if (json)
        return RW_EXIT_OK;
    printf("valid: %s\n", rw_show_count(plan->instance_count, "instance").text);
    for (size_t i = 0; i < plan->instance_count; i++) {
        const struct rw_instance *instance = &plan->instances[i];
        printf("  %s: %s, %s, %s\n", instance->id, instance->client->name, plan->runtime,
               instance->plugin);
    }
    return RW_EXIT_OK;
}

static const struct rw_flag flags[] = {
    {.name = "print", .help = "Print the merged config as JSON, without its secrets"},
    RW_PLAN_FLAGS,
    {0},
};

const struct rw_command rw_cmd_validate = {
    .name = "validate",
    .summary = "Load and check a config, without running it.",
    .flags = flags,
    .needs_config = true,
    .run = run,
};
