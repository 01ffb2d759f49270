/* Makes the datadir that `geth init` would make from a genesis.
 *
 * `geth init` holds the whole state in memory, at over 4 KB for each slot, and writes it in one
 * batch. So the tries are built here, and `geth db import` loads them as plain keys and values. */
#pragma once

#include "suites/generate/genesis.h"

/* `header` is the RLP of a genesis block that differs from the wanted one only in its state.
 * `work_dir` exists, and the caller removes it. */
int rw_geth_datadir_make(const struct rw_genesis *genesis, struct rw_span header, const char *geth,
                         const char *datadir, const char *work_dir, struct rw_error *err);
