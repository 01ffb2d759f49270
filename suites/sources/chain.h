/* The keys of the `chain` source. */
#pragma once

#include "suites/spec.h"

struct rw_chain_spec {
    struct rw_source source;
    const char *payloads, *fcus;
    uint64_t skip, warmup, amount;
};
