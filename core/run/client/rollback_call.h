/* The call with which a client's definition moves its head back. */
#pragma once

#include "core/run/client/client.h"

/* Makes that call, which the definition must have, within its pause if it has one. */
enum rw_call_outcome rw_client_set_head(struct rw_client *client, const struct rw_block *target,
                                        struct rw_error *err);
