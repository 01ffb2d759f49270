#include "core/run/client/rollback_call.h"

#include <inttypes.h>

static char *params_for(const struct rw_client_definition *definition,
                        const struct rw_block *target)
{
    const char *extra = definition->rollback_extra_params;
    RW_AUTO_FREE char *rest = extra ? rw_format(",%s", extra + 1) : rw_strdup("]");
    if (rw_streq(definition->rollback_param, "hash"))
        return rw_format("[\"%s\"%s", target->hash, rest);
    if (rw_streq(definition->rollback_param, "number"))
        return rw_format("[%" PRIu64 "%s", target->number, rest);
    return rw_format("[\"0x%" PRIx64 "\"%s", target->number, rest);
}

static enum rw_call_outcome move_head(struct rw_client *client,
                                      const struct rw_client_definition *definition,
                                      const struct rw_block *target, struct rw_error *err)
{
    const char *method = definition->rollback_method;
    RW_AUTO_FREE char *params = params_for(definition, target);
    struct rw_span result = {0};
    enum rw_call_outcome outcome = rw_client_ask(client, RW_PORT_RPC, method, params, &result, err);
    if (outcome == RW_CALL_OK && rw_span_is(result, "false"))
        return rw_fail_as(RW_CALL_ERROR_REPLY, err, EREMOTEIO, "the client answered false to %s %s",
                          method, params);
    return outcome;
}

enum rw_call_outcome rw_client_set_head(struct rw_client *client, const struct rw_block *target,
                                        struct rw_error *err)
{
    const struct rw_client_definition *definition = rw_client_spec(client)->instance->client;
    const char *pause = definition->rollback_pause;
    /* An older version of the client may not know the pause, and need none. */
    bool is_paused = pause && rw_client_ask(client, RW_PORT_RPC, pause, "[]", NULL, NULL) == 0;
    enum rw_call_outcome moved = move_head(client, definition, target, err);
    if (!is_paused)
        return moved;
    enum rw_call_outcome resumed = rw_client_ask(client, RW_PORT_RPC, definition->rollback_resume,
                                                 "[]", NULL, moved < 0 ? NULL : err);
    return moved < 0 ? moved : resumed;
}
