#include "core/run/payloads.h"

#include "suites/chain_files.h"

const char *rw_test_path(const struct rw_test *test, enum rw_stage stage)
{
    return test->chain && stage == RW_STAGE_TEST ? test->chain->files[RW_CHAIN_PAYLOAD].path
                                                 : test->steps[stage].path;
}

int rw_test_open(struct rw_step_reader *reader, const struct rw_test *test, struct rw_error *err)
{
    if (!test->chain)
        return rw_step_open(reader, test->steps[RW_STAGE_TEST].path, err);
    rw_step_open_block(reader, test->chain, test->block);
    return 0;
}

bool rw_test_measures(const struct rw_test *test, const struct rw_request *request)
{
    return request->kind == RW_REQUEST_PAYLOAD && request->gas_used > 0 &&
           !rw_test_rejection(test, request->block_hash);
}

int rw_test_next_measured(struct rw_step_reader *reader, const struct rw_test *test,
                          struct rw_request *payload, struct rw_error *err)
{
    if (!rw_test_path(test, RW_STAGE_TEST))
        return 0;
    int got = reader->path ? 0 : rw_test_open(reader, test, err);
    while (got >= 0 && (got = rw_step_next_payload(reader, payload, err)) > 0)
        if (rw_test_measures(test, payload))
            break;
    return got;
}

bool rw_first_payload(const struct rw_step_file files[], size_t count, struct rw_request *payload)
{
    for (size_t i = 0; i < count; i++) {
        RW_AUTO_STEP struct rw_step_reader reader = {0};
        if (files[i].path && rw_step_open(&reader, files[i].path, NULL) == 0 &&
            rw_step_next_payload(&reader, payload, NULL) > 0)
            return true;
    }
    *payload = (struct rw_request){0};
    return false;
}

int rw_chain_payload(const struct rw_chain_files *chain, size_t block, struct rw_request *payload,
                     struct rw_error *err)
{
    RW_AUTO_STEP struct rw_step_reader reader = {0};
    *payload = (struct rw_request){0};
    rw_step_open_block(&reader, chain, block);
    return rw_step_next_payload(&reader, payload, err) < 0 ? -1 : 0;
}
