#include "common/handle.h"

#include <errno.h>
#include <stdlib.h>

int handle_open(const struct rw_host *host, struct rw_run *run, void **self, struct rw_error *err)
{
    struct handle *handle = malloc(sizeof *handle);
    if (!handle)
        return host->fail(err, ENOMEM, "out of memory");
    *handle = (struct handle){host, run};
    *self = handle;
    return 0;
}
