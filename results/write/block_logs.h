/* result.block-logs.json: each client's own record of the measured blocks, from container.log. */
#pragma once

#include "core/base/text.h"

/* The line shapes: "geth", "besu", "nethermind", "reth", "erigon", then NULL. */
extern const char *const rw_block_log_formats[];

/* Whether the line holds a record in that format. If so, `record` is set to its JSON text. */
bool rw_block_log_parse(const char *format, struct rw_span line, struct rw_buf *record);

/* Call it once the client's output is drained. Records are matched to the `ok` tests by the block
 * hashes in the run's journal. Writes nothing for a NULL or empty format, or if none matches. */
int rw_block_logs_write(const char *run_dir, const char *format, struct rw_error *err);
