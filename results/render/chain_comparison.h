/* The parts of a comparison that only two runs of a chain have. */
#pragma once

#include "results/compare/compare.h"
#include "results/render/document.h"

/* Writes the latency of both sides, and the blocks that lost most. */
void rw_chain_comparison_print(struct rw_document *document, const struct rw_run_comparison *c);
