/* JSON-RPC over one kept-alive HTTP connection, with no proxy.
 *
 * The socket is driven by hand, not through libcurl, so that nothing but the kernel stands between
 * the two clock readings of a timed call. */
#pragma once

#include "core/json/tree.h"
#include "core/rpc/outcome.h"

struct rw_rpc;

/* `url` is http://host[:port][/path]. With `jwt_hex` (32 bytes, "0x" optional) every call carries a
 * fresh token. Nothing is connected before the first call. */
int rw_rpc_new(const char *url, const char *jwt_hex, struct rw_rpc **rpc, struct rw_error *err);
void rw_rpc_free(struct rw_rpc *rpc);
void rw_rpc_disconnect(struct rw_rpc *rpc);
/* Calls fail as soon as this descriptor, the client's pidfd, is readable. -1 stands for none. */
void rw_rpc_watch(struct rw_rpc *rpc, int pidfd);

struct rw_reply {
    int http_status;
    struct rw_span body; /* It is valid until the next call. */
    /* From just before the request's last bytes were written until the body's last were read. */
    int64_t duration_ns;
};

/* The timed call. It fails only where no whole answer came. A request is never sent twice. */
enum rw_call_outcome rw_rpc_send(struct rw_rpc *rpc, struct rw_span request, int64_t timeout_ns,
                                 struct rw_reply *reply, struct rw_error *err);

/* An ordinary call with id 1; `params` is JSON text. `*result`, if wanted, is the caller's. */
enum rw_call_outcome rw_rpc_call(struct rw_rpc *rpc, const char *method, const char *params,
                                 int64_t timeout_ns, cJSON **result, struct rw_error *err);
/* The same, giving the result as JSON text that is valid until the next call. */
enum rw_call_outcome rw_rpc_ask(struct rw_rpc *rpc, const char *method, const char *params,
                                int64_t timeout_ns, struct rw_span *result, struct rw_error *err);

/* Loopback ports that are free now, all different. */
int rw_free_ports(uint16_t ports[], size_t count, struct rw_error *err);
