/* The state of a plugin that keeps nothing but its way to the host. `free` closes it. */
#pragma once

#include <rewind/plugin.h>

struct handle {
    const struct rw_host *host;
    struct rw_run *run;
};

int handle_open(const struct rw_host *host, struct rw_run *run, void **self, struct rw_error *err);
