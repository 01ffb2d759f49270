/* What people read about a chain as a whole. */
#pragma once

#include "results/read/run_table.h"
#include "results/render/document.h"

/* A table for people shows at most so many of a chain's blocks. */
#define RW_CHAIN_ROWS_SHOWN 20

/* Writes the total MGas/s and the latency. It writes nothing for a run that is not of a chain. */
void rw_chain_summary_print(struct rw_document *document, const struct rw_run_table *run);
/* Says how many of `count` rows a table of that run shows to people. */
size_t rw_chain_rows_shown(const struct rw_run_table *run, size_t count);
/* Follows such a table, and says what it has left out, if anything. */
void rw_chain_print_left_out(struct rw_document *document, const struct rw_run_table *run,
                             size_t count);
