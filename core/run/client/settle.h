/* What comes between a client's last untimed call and a timed one. */
#pragma once

#include "core/run/client/client.h"

/* What has filled the client's heap since the last chance to have it collected. */
enum rw_garbage { RW_GARBAGE_TO_KEEP, RW_GARBAGE_OF_RESET, RW_GARBAGE_OF_SETUP };
/* Waits for rest, has the garbage collected where that is due,
 * and wakes a client that has worked for long. Fails when cancelled, or if the collection fails. */
int rw_client_settle(struct rw_client *client, enum rw_garbage garbage, struct rw_error *err);
