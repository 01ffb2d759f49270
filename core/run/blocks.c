#include "core/run/blocks.h"

#include "core/run/step.h"

static int client_has(struct rw_session *session, const char *hash, bool *known,
                      struct rw_error *err)
{
    *known = false;
    if (!*hash)
        return 0;
    if (rw_chain_has(session->rpc, hash, session->spec.instance->call_timeout_ns, known, err) == 0)
        return 0;
    if (err->code == ENOSYS)
        rw_error_append(err,
                        "; the client must offer that call on its RPC port, or a block that it "
                        "only looks up could pass for one that it executes");
    return -1;
}

bool rw_blocks_blame_client(const struct rw_error *failure)
{
    int code = failure->code;
    return code == ECONNREFUSED || code == ETIMEDOUT || code == ESRCH || code == EPROTO;
}

int rw_blocks_next_measured(struct rw_step_reader *reader, const struct rw_test *test,
                            struct rw_request *payload, struct rw_error *err)
{
    int got = 0;
    do
        got = rw_step_next_payload(reader, payload, err);
    while (got > 0 && !rw_step_measures(test, payload));
    return got;
}

int rw_blocks_find_known(struct rw_session *session, const struct rw_test *test,
                         struct rw_block_set *known, struct rw_error *err)
{
    const char *path = test->steps[RW_STAGE_TEST].path;
    if (!path)
        return 0;
    RW_AUTO_STEP struct rw_step_reader reader = {0};
    struct rw_request payload;
    int got = rw_step_open(&reader, path, err);
    while (got >= 0 && (got = rw_blocks_next_measured(&reader, test, &payload, err)) > 0) {
        bool has = rw_block_set_has(&session->pre_run_blocks, payload.block_hash);
        if (!has && client_has(session, payload.block_hash, &has, err) < 0)
            return rw_wrap(err, "asking whether the client knows the test's block");
        if (has)
            rw_block_set_add(known, payload.block_hash);
    }
    return got;
}

static bool first_in(const char *path, struct rw_request *payload)
{
    RW_AUTO_STEP struct rw_step_reader reader = {0};
    return path && rw_step_open(&reader, path, NULL) == 0 &&
           rw_step_next_payload(&reader, payload, NULL) > 0;
}

void rw_blocks_find_first(const struct rw_session_spec *spec, struct rw_request *payload)
{
    const struct rw_suite *suite = spec->context->suite;
    bool found = false;
    for (size_t i = 0; suite && !found && i < suite->pre_run_count; i++)
        found = first_in(suite->pre_run_steps[i].path, payload);
    for (size_t i = 0; suite && !found && i < RW_STAGE_COUNT; i++)
        found = first_in(suite->tests[spec->group ? spec->group->first_test : 0].steps[i].path,
                         payload);
    if (!found)
        *payload = (struct rw_request){0};
}

int rw_blocks_find_unapplied(struct rw_session *session, const char *path, uint64_t *line,
                             struct rw_error *err)
{
    *line = 0;
    struct rw_block head;
    if (rw_session_head(session, &head, err) < 0)
        return -1;
    if (head.number == 0)
        return 0;
    RW_AUTO_STEP struct rw_step_reader reader = {0};
    struct rw_request payload;
    int got = rw_step_open(&reader, path, err);
    while (got >= 0 && (got = rw_step_next_payload(&reader, &payload, err)) > 0) {
        /* A number alone would also pass over the blocks of another chain. */
        bool applied = false;
        if (payload.block_number <= head.number &&
            client_has(session, payload.block_hash, &applied, err) < 0)
            return -1;
        if (!applied) {
            *line = *line ? reader.line_number : 0;
            return 0;
        }
        *line = UINT64_MAX;
    }
    return got;
}
