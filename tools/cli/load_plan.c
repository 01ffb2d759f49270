#include "tools/cli/load_plan.h"

#include "core/base/log.h"
#include "core/base/secrets/secrets.h"

int rw_cli_load_plan(const struct rw_args *args, struct rw_plan **plan, struct rw_error *err)
{
    struct rw_plan_options options = {
        .labels = rw_args_all(args, "metadata.label"),
        .limit_ids = rw_args_all(args, "limit-instance-id"),
        .limit_clients = rw_args_all(args, "limit-instance-client"),
        .filter = rw_args_text(args, "filter"),
        .strategy = rw_args_text(args, "strategy"),
        .repeats = rw_args_text(args, "repeats"),
    };
    if (rw_plan_load(rw_args_all(args, "config"), &options, plan, err) < 0)
        return -1;
    rw_redact_stdout();
    if (!(*plan)->log_level || rw_args_all(args, "log-level")[0])
        return 0;
    return rw_log_set_level((*plan)->log_level, err);
}
