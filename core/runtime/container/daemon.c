#include "core/runtime/container/daemon.h"

#include "core/base/cancel.h"
#include "core/base/fault.h"
#include "core/base/file.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#define UNIX_SCHEME "unix://"
#define TCP_SCHEME "tcp://"
#define CALL_TIMEOUT_NS (300 * RW_SECOND)
#define LONG_CALL_TIMEOUT_NS (7200 * RW_SECOND)
#define REMOVAL_TIMEOUT_NS (60 * RW_SECOND)
#define PING_TIMEOUT_NS (30 * RW_SECOND)

static const struct dialect {
    const char *title;
    const char *variable;
    const char *default_endpoint;
    const char *how_to_start;
    const char *undo_kind;
    const char *remove_query;
} dialects[] = {
    [RW_PODMAN] = {"Podman", "CONTAINER_HOST", UNIX_SCHEME RW_PODMAN_SOCKET,
                   "systemctl start podman.socket", "podman-containers",
                   /* The reference names `v`, and the service reads `volumes`. */
                   "force=true&timeout=0&v=true&volumes=true"},
    [RW_DOCKER] = {"Docker", "DOCKER_HOST", UNIX_SCHEME "/var/run/docker.sock",
                   "systemctl start docker", "docker-containers", "force=true&v=true"},
};

const char *rw_daemon_socket(const char *endpoint)
{
    return rw_starts_with(endpoint, UNIX_SCHEME) ? endpoint + strlen(UNIX_SCHEME) : NULL;
}

static int send_to(struct rw_daemon *daemon, const char *path, struct rw_http_request request,
                   struct rw_http_response *response, struct rw_error *err)
{
    request.unix_socket = rw_daemon_socket(daemon->endpoint);
    const char *host = request.unix_socket ? "localhost" : daemon->endpoint + strlen(TCP_SCHEME);
    RW_AUTO_FREE char *url = rw_format("http://%s%s/%s", host, daemon->api_prefix, path);
    request.url = url;
    return rw_http_send(daemon->http, &request, response, err);
}

static int refusal(const struct rw_daemon *daemon, const struct rw_http_response *response,
                   struct rw_error *err)
{
    RW_AUTO_JSON cJSON *reply = cJSON_Parse(rw_buf_text(&response->body));
    const char *message = rw_json_text(reply, "message");
    RW_AUTO_FREE char *quote = rw_excerpt(
        rw_span_trim(rw_span_of(message ? message : rw_buf_text(&response->body))), 1500);
    int code = response->status == 404 ? ENOENT : EIO;
    return rw_fail(err, response->status == 409 ? EEXIST : code, "%s answers %d: %s",
                   dialects[daemon->kind].title, response->status, quote);
}

/* Podman before 4.4 fails to inspect a container whose process ends at that very moment. */
static bool lost_race_with_exit(const struct rw_http_response *response)
{
    return response->status == 500 && strstr(rw_buf_text(&response->body), "no such process");
}

int rw_daemon_call(struct rw_daemon *daemon, const struct rw_daemon_call *call,
                   struct rw_error *err, const char *path_format, ...)
{
    va_list args;
    va_start(args, path_format);
    RW_AUTO_FREE char *path = rw_vformat(path_format, args);
    va_end(args);
    const struct rw_http_request request = {
        .method = call->method,
        .headers = RW_ARGV(call->upload_path ? "Content-Type: application/x-tar"
                                             : "Content-Type: application/json"),
        .body = rw_span_of(call->json ? rw_buf_text(&call->json->text) : ""),
        .body_path = call->upload_path,
        .timeout_ns = call->is_long ? LONG_CALL_TIMEOUT_NS : CALL_TIMEOUT_NS,
        .on_data = call->on_data,
        .context = call->context,
    };

    RW_AUTO_RESPONSE struct rw_http_response response = {0};
    if (!call->cancellable)
        rw_cancel_hold();
    int sent = send_to(daemon, path, request, &response, err);
    if (sent == 0 && rw_streq(call->method, "GET") && lost_race_with_exit(&response))
        sent = send_to(daemon, path, request, &response, err);
    if (!call->cancellable)
        rw_cancel_release();
    if (sent < 0)
        return -1;
    if (response.status / 100 != 2)
        return refusal(daemon, &response, err);
    if (call->reply && rw_json_parse(rw_span_of(rw_buf_text(&response.body)), call->reply, err) < 0)
        return rw_wrap(err, "%s's answer to %s", dialects[daemon->kind].title, path);
    return rw_streq(call->method, "GET") ? 0 : rw_fault("daemon-acted", err);
}

/* We watch the client's process and bind our directories, so the daemon must be on this machine. */
static int check_endpoint(const struct dialect *dialect, const char *endpoint, struct rw_error *err)
{
    const char *path = rw_daemon_socket(endpoint);
    if (path ? *path == '/'
             : rw_starts_with(endpoint, TCP_SCHEME "127.0.0.1:") ||
                   rw_starts_with(endpoint, TCP_SCHEME "localhost:"))
        return 0;
    RW_AUTO_FREE char *shown = rw_url_redact(endpoint, true);
    return rw_fail(err, EINVAL,
                   "%s is '%s', but %s must run on this machine: use unix:///PATH, or "
                   "tcp://127.0.0.1:PORT without TLS",
                   dialect->variable, shown, dialect->title);
}

/* Docker refuses API versions that are too new for it and ones that are too old, so we speak its
 * own: the fields that we use are the same in all of them. */
static int negotiate(struct rw_daemon *daemon, struct rw_error *err)
{
    const struct dialect *dialect = &dialects[daemon->kind];
    RW_AUTO_RESPONSE struct rw_http_response response = {0};
    if (send_to(daemon, "_ping", (struct rw_http_request){.timeout_ns = PING_TIMEOUT_NS}, &response,
                err) < 0) {
        rw_error_append(err, " (start it with '%s' and run as root, or set %s)",
                        dialect->how_to_start, dialect->variable);
        return rw_wrap(err, "%s does not answer at %s", dialect->title, daemon->endpoint);
    }
    const char *api = rw_http_header(&response, "Api-Version");
    const char *version = rw_http_header(&response, "Libpod-Api-Version");
    const char *server =
        rw_http_header(&response, "Server"); /* It reads "Docker/20.10.24 (linux)". */
    if (daemon->kind == RW_DOCKER && !version)
        version = server && strchr(server, '/') ? strchr(server, '/') + 1 : "";
    if (response.status != 200 || !version || !api || api[strspn(api, "0123456789.")])
        return rw_fail(err, EPROTO, "what answers at %s is not %s", daemon->endpoint,
                       dialect->title);
    rw_copy_text(daemon->version, RW_MIN(strcspn(version, " ") + 1, sizeof daemon->version),
                 version);
    if (daemon->kind == RW_PODMAN && strtol(version, NULL, 10) < 4)
        return rw_fail(err, ENOTSUP, "Podman %s is too old: 4.0 or later is needed", version);
    (void)snprintf(daemon->api_prefix, sizeof daemon->api_prefix, "/v%s",
                   daemon->kind == RW_PODMAN ? "4.0.0/libpod" : api);
    return 0;
}

int rw_daemon_connect(enum rw_daemon_kind kind, const char *endpoint, struct rw_daemon **daemon,
                      struct rw_error *err)
{
    const struct dialect *dialect = &dialects[kind];
    if (!endpoint)
        endpoint = getenv(dialect->variable);
    if (!rw_has_text(endpoint))
        endpoint = dialect->default_endpoint;
    if (check_endpoint(dialect, endpoint, err) < 0)
        return -1;

    struct rw_daemon *made = rw_alloc(1, sizeof *made);
    *made =
        (struct rw_daemon){.kind = kind, .endpoint = rw_strdup(endpoint), .http = rw_http_new()};
    if (negotiate(made, err) < 0) {
        rw_daemon_free(made);
        return -1;
    }
    *daemon = made;
    return 0;
}

void rw_daemon_free(struct rw_daemon *daemon)
{
    if (!daemon)
        return;
    rw_http_free(daemon->http);
    free(daemon->endpoint);
    free(daemon);
}

/* Docker answers 409 while it is removing the container for somebody else, such as a killed run. */
static int remove_or_await_removal(struct rw_daemon *daemon, const char *id, struct rw_error *why)
{
    int64_t deadline = rw_deadline(REMOVAL_TIMEOUT_NS);
    while (rw_daemon_call(daemon, &(struct rw_daemon_call){.method = "DELETE"}, why,
                          "containers/%s?%s", id, dialects[daemon->kind].remove_query) < 0)
        if (why->code != EEXIST || rw_now_ns() > deadline || rw_sleep(20 * RW_MS, why) < 0)
            return -1;
    return 0;
}

int rw_daemon_remove_container(struct rw_daemon *daemon, const char *id, struct rw_error *err)
{
    if (rw_fault("container-remove", err) < 0)
        return -1;
    struct rw_error why;
    rw_cancel_hold();
    int result = remove_or_await_removal(daemon, id, &why);
    rw_cancel_release();
    if (result == 0 || why.code == ENOENT)
        return 0;
    return rw_fail(err, why.code, "removing container %.12s: %s", id, why.message);
}

int rw_daemon_remove_labelled(struct rw_daemon *daemon, const char *label, struct rw_error *err)
{
    RW_AUTO_JW struct rw_jw filter = {.compact = true};
    rw_jw_object(&filter, NULL);
    rw_jw_strings(&filter, "label", RW_ARGV(label));
    rw_jw_end_object(&filter);
    RW_AUTO_FREE char *escaped = rw_url_escape(rw_buf_text(&filter.text), "");
    RW_AUTO_JSON cJSON *containers = NULL;
    if (rw_daemon_call(daemon, RW_GET(&containers), err, "containers/json?all=true&filters=%s",
                       escaped) < 0)
        return -1;

    int result = 0;
    const cJSON *container = NULL;
    cJSON_ArrayForEach (container, containers) {
        const char *id = rw_json_text(container, "Id");
        if (id && rw_daemon_remove_container(daemon, id, err) < 0)
            result = -1;
    }
    return result;
}

int rw_daemon_undo_push(const struct rw_daemon *daemon, struct rw_undo *undo, const char *label,
                        rw_undo_id *id, struct rw_error *err)
{
    return rw_undo_push(undo, dialects[daemon->kind].undo_kind, RW_ARGV(daemon->endpoint, label),
                        id, err);
}

static bool is_from_an_earlier_boot(const char *path)
{
    struct stat status;
    struct timespec uptime;
    return stat(path, &status) == 0 && clock_gettime(CLOCK_BOOTTIME, &uptime) == 0 &&
           status.st_mtime < time(NULL) - uptime.tv_sec - 1;
}

/* A private service took its containers along if its directory is gone, or the host has restarted.
 * A system service's directory, below /run, also goes at each boot, and its containers do not. */
static bool is_gone_for_good(const char *endpoint)
{
    const char *path = rw_daemon_socket(endpoint);
    if (!path || rw_path_within(path, "/run") || rw_path_within(path, "/var/run"))
        return false;
    RW_AUTO_FREE char *dir = rw_path_dir(path);
    return !rw_exists(dir) ||
           (rw_streq(rw_path_base(path), RW_PRIVATE_SOCKET_NAME) && is_from_an_earlier_boot(path));
}

/* Arguments: endpoint, label. */
static int undo_containers(enum rw_daemon_kind kind, const char *const args[], struct rw_error *err)
{
    if (is_gone_for_good(args[0]))
        return 0;
    struct rw_daemon *daemon = NULL;
    if (rw_daemon_connect(kind, args[0], &daemon, err) < 0)
        return -1;
    int result = rw_daemon_remove_labelled(daemon, args[1], err);
    rw_daemon_free(daemon);
    return result;
}

static int undo_podman(const char *const args[], struct rw_error *err)
{
    return undo_containers(RW_PODMAN, args, err);
}

static int undo_docker(const char *const args[], struct rw_error *err)
{
    return undo_containers(RW_DOCKER, args, err);
}

const struct rw_undo_kind rw_daemon_undo_kinds[] = {
    {"podman-containers", 2, undo_podman},
    {"docker-containers", 2, undo_docker},
    {0},
};
