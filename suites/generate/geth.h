/* The private geth that builds the blocks. It listens on loopback alone, and has no peers. */
#pragma once

#include "core/base/child.h"
#include "core/rpc/client.h"

/* geth keeps its data under this name in its scratch directory. */
#define RW_GETH_DATADIR "data"

struct rw_geth {
    struct rw_child child;
    struct rw_rpc *rpc;
    struct rw_rpc *engine;
    char *log_path;
};

/* `wanted` if given, else geth on PATH, else the one that the set-up script built. `*path` is
 * absolute and the caller's. */
int rw_geth_find(const char *wanted, char **path, struct rw_error *err);

/* Returns once it answers. Without a genesis, its data must be there already. Call rw_geth_stop
 * after a failure too. */
int rw_geth_start(struct rw_geth *geth, const char *program, const char *genesis_path,
                  const char *scratch_dir, struct rw_error *err);
void rw_geth_stop(struct rw_geth *geth);
/* Adds geth's last log lines to a failure. */
void rw_geth_explain(const struct rw_geth *geth, struct rw_error *err);
