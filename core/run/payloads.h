/* Finding payloads in step files, without a client. */
#pragma once

#include "suites/step.h"
#include "suites/suite.h"

/* Returns the file that a step's requests come from, or NULL if the test lacks the step. */
const char *rw_test_path(const struct rw_test *test, enum rw_stage stage);
/* Opens the test step, which the test must have. */
int rw_test_open(struct rw_step_reader *reader, const struct rw_test *test, struct rw_error *err);
/* Whether a request of the test step counts towards the test's MGas/s. */
bool rw_test_measures(const struct rw_test *test, const struct rw_request *request);
/* Returns 1 and the next payload that the test measures, 0 after the last, or -1. The first call
 * opens the zeroed reader. */
int rw_test_next_measured(struct rw_step_reader *reader, const struct rw_test *test,
                          struct rw_request *payload, struct rw_error *err);
/* Finds the first payload of those files, or zeroes `payload` and returns false. */
bool rw_first_payload(const struct rw_step_file files[], size_t count, struct rw_request *payload);
/* Reads the payload of the block with that index. */
int rw_chain_payload(const struct rw_chain_files *chain, size_t block, struct rw_request *payload,
                     struct rw_error *err);
