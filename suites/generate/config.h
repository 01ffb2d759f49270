/* The config that runs a generated suite or chain. */
#pragma once

#include "core/base/buf.h"

struct rw_generated_config {
    const char *dir, *geth; /* Both are absolute. */
    bool is_chain;
    bool has_datadir; /* geth starts from it, and not from the genesis. */
};

/* Appends the YAML text. */
void rw_generated_config_add(struct rw_buf *out, const struct rw_generated_config *config);
