#include "core/rpc/client.h"

#include "core/base/cancel.h"
#include "core/base/file.h"
#include "core/base/units.h"
#include "core/http/http.h"
#include "core/rpc/jwt.h"
#include "core/rpc/reply.h"
#include "core/rpc/request.h"
#include "core/rpc/response.h"

#include <curl/curl.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* The clock starts before this many last bytes are written: no client can start without them, and
 * writing them costs no more than the system call. */
#define LAST_BYTES 1
/* Servers drop idle connections after as little as 5 s, and a request must not meet that. */
#define MAX_IDLE_NS (2 * RW_SECOND)
#define RECEIVE_BYTES 65536

struct rw_rpc {
    char *host;
    char *port;
    char *header_start;
    bool has_secret;
    uint8_t secret[RW_JWT_SECRET_BYTES];
    int socket;
    int pidfd;
    int64_t last_used_ns;
    int64_t timeout_ns; /* The timeout and deadline are those of the call in progress. */
    int64_t deadline_ns;
    struct rw_buf received;
};

static char *url_part(CURLU *url, CURLUPart which)
{
    char *part = NULL;
    curl_url_get(url, which, &part, CURLU_DEFAULT_PORT);
    char *copy = rw_strdup(part ? part : "");
    curl_free(part);
    return copy;
}

static int read_url(struct rw_rpc *rpc, const char *text, struct rw_error *err)
{
    if (rw_url_check_plain_http(text, err) < 0)
        return -1;
    CURLU *url = curl_url();
    curl_url_set(url, CURLUPART_URL, text, 0);
    RW_AUTO_FREE char *host = url_part(url, CURLUPART_HOST);
    RW_AUTO_FREE char *path = url_part(url, CURLUPART_PATH);
    RW_AUTO_FREE char *query = url_part(url, CURLUPART_QUERY);
    rpc->port = url_part(url, CURLUPART_PORT);
    curl_url_cleanup(url);
    rpc->host = *host == '[' ? rw_strndup(host + 1, strlen(host) - 2) : rw_strdup(host);
    rpc->header_start =
        rw_format("POST %s%s%s HTTP/1.1\r\nHost: %s:%s\r\nContent-Type: application/json\r\n", path,
                  *query ? "?" : "", query, host, rpc->port);
    return 0;
}

int rw_rpc_new(const char *url, const char *jwt_hex, struct rw_rpc **rpc, struct rw_error *err)
{
    *rpc = rw_alloc(1, sizeof **rpc);
    **rpc = (struct rw_rpc){.socket = -1, .pidfd = -1, .has_secret = jwt_hex != NULL};
    if (read_url(*rpc, url, err) == 0 &&
        (!jwt_hex || rw_jwt_parse_secret(jwt_hex, (*rpc)->secret, err) == 0))
        return 0;
    rw_rpc_free(RW_TAKE(*rpc));
    return -1;
}

void rw_rpc_free(struct rw_rpc *rpc)
{
    if (!rpc)
        return;
    rw_rpc_disconnect(rpc);
    rw_buf_free(&rpc->received);
    free(rpc->host);
    free(rpc->port);
    free(rpc->header_start);
    free(rpc);
}

void rw_rpc_disconnect(struct rw_rpc *rpc)
{
    /* A reset, so that neither end lingers in a closing state that a checkpoint would catch. */
    struct linger at_once = {.l_onoff = 1};
    if (rpc->socket >= 0)
        setsockopt(rpc->socket, SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
    rw_close(&rpc->socket);
}

void rw_rpc_watch(struct rw_rpc *rpc, int pidfd)
{
    rpc->pidfd = pidfd;
}

static enum rw_call_outcome await(struct rw_rpc *rpc, short event, struct rw_error *err)
{
    struct pollfd fds[] = {{.fd = rpc->socket, .events = event},
                           {.fd = rpc->pidfd, .events = POLLIN}};
    int ready = rw_wait(fds, RW_COUNT(fds), rpc->deadline_ns, err);
    if (ready == 0)
        return rw_fail_as(RW_CALL_TIMED_OUT, err, ETIMEDOUT, "no answer within %s",
                          rw_show_go_duration(rpc->timeout_ns).text);
    if (ready > 0 && !fds[0].revents)
        return rw_fail_as(RW_CALL_CLIENT_EXITED, err, ESRCH, "the client exited");
    return ready < 0 ? -1 : 0;
}

static enum rw_call_outcome connect_to(struct rw_rpc *rpc, const struct addrinfo *address,
                                       struct rw_error *err)
{
    rpc->socket = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (rpc->socket < 0)
        return rw_fail_errno(err, "open a socket");
    int code = connect(rpc->socket, address->ai_addr, address->ai_addrlen) < 0 ? errno : 0;
    if (code == EINPROGRESS) {
        enum rw_call_outcome outcome = await(rpc, POLLOUT, err);
        if (outcome < 0)
            return outcome;
        getsockopt(rpc->socket, SOL_SOCKET, SO_ERROR, &code, &(socklen_t){sizeof code});
    }
    if (code)
        return rw_fail_as(RW_CALL_UNREACHABLE, err, ECONNREFUSED, "connect to %s:%s: %s", rpc->host,
                          rpc->port, strerror(code));
    setsockopt(rpc->socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    return 0;
}

static enum rw_call_outcome ensure_connected(struct rw_rpc *rpc, struct rw_error *err)
{
    /* Between calls there is nothing to read, unless the other end has gone. */
    struct pollfd idle = {.fd = rpc->socket, .events = POLLIN};
    if (rpc->socket >= 0 && rw_now_ns() - rpc->last_used_ns < MAX_IDLE_NS && poll(&idle, 1, 0) == 0)
        return 0;
    struct addrinfo *addresses = NULL;
    int code = getaddrinfo(rpc->host, rpc->port, &(struct addrinfo){.ai_socktype = SOCK_STREAM},
                           &addresses);
    if (code)
        return rw_fail_as(RW_CALL_UNREACHABLE, err, ECONNREFUSED, "look up %s: %s", rpc->host,
                          gai_strerror(code));
    enum rw_call_outcome result = RW_CALL_UNREACHABLE;
    for (const struct addrinfo *next = addresses; next && result < 0; next = next->ai_next) {
        rw_rpc_disconnect(rpc);
        result = connect_to(rpc, next, err);
    }
    freeaddrinfo(addresses);
    return result;
}

/* A server may answer, say with 401 or 413, and close before it has read everything. So a broken
 * pipe is no failure here: what it said, or its silence, is reported by the reading. */
static enum rw_call_outcome transmit(struct rw_rpc *rpc, struct rw_span bytes, int flags,
                                     int64_t *started_ns, struct rw_error *err)
{
    enum rw_call_outcome outcome = RW_CALL_OK;
    while (bytes.length && outcome == RW_CALL_OK) {
        *started_ns = rw_now_ns();
        ssize_t sent = send(rpc->socket, bytes.data, bytes.length, flags | MSG_NOSIGNAL);
        if (sent >= 0)
            bytes = (struct rw_span){bytes.data + sent, bytes.length - (size_t)sent};
        else if (errno != EAGAIN && errno != EINTR)
            return 0;
        else
            outcome = await(rpc, POLLOUT, err);
    }
    return outcome;
}

static enum rw_call_outcome receive(struct rw_rpc *rpc, struct rw_response *response,
                                    int64_t *ended_ns, struct rw_error *err)
{
    struct rw_buf *in = &rpc->received;
    for (int whole = 0; !whole;) {
        if (in->length > RW_RPC_MAX_REPLY_BYTES)
            return rw_fail_as(RW_CALL_MALFORMED, err, EPROTO, "the answer is longer than %s",
                              rw_show_size(RW_RPC_MAX_REPLY_BYTES).text);
        enum rw_call_outcome outcome =
            rw_buf_try_reserve(in, RECEIVE_BYTES, err) ?: await(rpc, POLLIN, err);
        if (outcome < 0)
            return outcome;
        ssize_t got = recv(rpc->socket, in->data + in->length, in->capacity - in->length - 1, 0);
        if (got > 0) {
            *ended_ns = rw_now_ns();
            in->length += (size_t)got;
            in->data[in->length] = '\0';
        } else if (got < 0 && (errno == EAGAIN || errno == EINTR)) {
            continue;
        }
        whole = rw_response_advance(response, in, got <= 0, err);
        if (whole < 0)
            return RW_CALL_MALFORMED;
        /* A server without TCP_NODELAY holds the rest back until this part is acknowledged, which
         * the kernel would put off for 40 ms, all of them timed. */
        if (!whole)
            setsockopt(rpc->socket, IPPROTO_TCP, TCP_QUICKACK, &(int){1}, sizeof(int));
    }
    return 0;
}

static enum rw_call_outcome exchange(struct rw_rpc *rpc, struct rw_span request,
                                     struct rw_reply *reply, struct rw_error *err)
{
    RW_AUTO_BUF struct rw_buf header = {0};
    rw_buf_printf(&header, "%sContent-Length: %zu\r\n", rpc->header_start, request.length);
    if (rpc->has_secret) {
        rw_buf_add_text(&header, "Authorization: Bearer ");
        rw_jwt_append(&header, rpc->secret, rw_unix_seconds());
        rw_buf_add_text(&header, "\r\n");
    }
    rw_buf_add_text(&header, "\r\n");

    struct rw_span most = {request.data, request.length - RW_MIN(request.length, LAST_BYTES)};
    struct rw_span last = {request.data + most.length, request.length - most.length};
    struct rw_response response = {0};
    int64_t started_ns = 0;
    int64_t ended_ns = 0;
    enum rw_call_outcome outcome =
        transmit(rpc, rw_span_of_buf(&header), MSG_MORE, &started_ns, err);
    outcome = outcome ?: transmit(rpc, most, MSG_MORE, &started_ns, err);
    outcome = outcome ?: transmit(rpc, last, 0, &started_ns, err);
    outcome = outcome ?: receive(rpc, &response, &ended_ns, err);
    if (outcome < 0)
        return outcome;

    *reply =
        (struct rw_reply){.http_status = response.status,
                          .body = {rpc->received.data + response.body_start, response.body_length},
                          .duration_ns = ended_ns - started_ns};
    rpc->last_used_ns = ended_ns;
    if (!response.keep_alive || response.status != 200)
        rw_rpc_disconnect(rpc);
    return 0;
}

enum rw_call_outcome rw_rpc_send(struct rw_rpc *rpc, struct rw_span request, int64_t timeout_ns,
                                 struct rw_reply *reply, struct rw_error *err)
{
    *reply = (struct rw_reply){0};
    rpc->timeout_ns = timeout_ns;
    rpc->deadline_ns = rw_deadline(timeout_ns);
    rw_buf_truncate(&rpc->received, 0);
    enum rw_call_outcome outcome =
        rw_cancel_check(err) ?: rw_buf_try_reserve(&rpc->received, RECEIVE_BYTES, err);
    outcome = outcome ?: ensure_connected(rpc, err) ?: exchange(rpc, request, reply, err);
    if (outcome < 0)
        rw_rpc_disconnect(rpc);
    return outcome;
}

enum rw_call_outcome rw_rpc_ask(struct rw_rpc *rpc, const char *method, const char *params,
                                int64_t timeout_ns, struct rw_span *result, struct rw_error *err)
{
    RW_AUTO_FREE char *request = rw_request_text(method, params);
    struct rw_reply reply;
    enum rw_call_outcome outcome = rw_rpc_send(rpc, rw_span_of(request), timeout_ns, &reply, err)
                                       ?: rw_reply_result(&reply, rw_span_of("1"), result, err);
    return outcome < 0 ? rw_wrap_as(outcome, err, "%s", method) : RW_CALL_OK;
}

enum rw_call_outcome rw_rpc_call(struct rw_rpc *rpc, const char *method, const char *params,
                                 int64_t timeout_ns, cJSON **result, struct rw_error *err)
{
    struct rw_span text = {0};
    return rw_rpc_ask(rpc, method, params, timeout_ns, &text, err)
               ?: (result ? rw_json_parse(text, result, err) : 0);
}
