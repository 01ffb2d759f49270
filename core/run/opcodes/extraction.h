/* `opcode_extraction`: counts the opcodes of each test's blocks, for the run's test-opcodes.json.
 *
 * A trace warms the client, and not every reset undoes that. So a client traces only after its last
 * timed sample, and each test is played once more for that purpose. */
#pragma once

#include "core/run/replay/replay.h"
#include "results/write/writer.h"

/* Whether the instance asks for counts, and one of these tests is `ok` and has none yet. */
bool rw_extraction_is_due(const struct rw_instance *instance, const struct rw_results *results,
                          const struct rw_test tests[], size_t count);
/* Counts those of the client's tests. The client must take no sample afterwards. A test that cannot
 * be traced only warns. Fails if the run is cancelled, or if the counts cannot be saved. */
int rw_extract_opcodes(struct rw_client *client, struct rw_replay *replay,
                       struct rw_results *results, struct rw_error *err);
