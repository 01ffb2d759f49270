/* Faults of a daemon, played by a stand-in on a Unix socket. */
#include "core/base/file.h"
#include "core/runtime/image.h"
#include "tests/support/scratch.h"

#include <criterion/criterion.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>
#include <utime.h>

#define OK "HTTP/1.0 200 OK\r\n\r\n"
#define VERSION "HTTP/1.0 200 OK\r\nApi-Version: 1.52\r\nServer: Docker/29.0.0 (linux)\r\n\r\n"
#define NO_IMAGE "HTTP/1.0 404 Not Found\r\n\r\n{\"message\":\"no such image\"}"

static struct rw_error err;
static struct rw_daemon *connected;
static struct rw_buf requests;
static int listener = -1;
static pthread_t server;

/* One answer for each connection, in order. */
static void *serve(void *answers)
{
    for (const char *const *answer = (const char *const *)answers; *answer; answer++) {
        RW_AUTO_CLOSE int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
        char head[4096] = "";
        if (fd < 0 || read(fd, head, sizeof head - 1) <= 0 || !strstr(head, " HTTP/"))
            break;
        rw_buf_printf(&requests, "%.*s\n", (int)(strstr(head, " HTTP/") - head), head);
        rw_write_all(fd, *answer, strlen(*answer), NULL);
    }
    shutdown(listener, SHUT_RDWR);
    return NULL;
}

static int connect_to(enum rw_daemon_kind kind, const char *const answers[])
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    rw_copy_text(address.sun_path, sizeof address.sun_path, scratch_path("api.sock"));
    listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    cr_assert(listener >= 0 && bind(listener, (struct sockaddr *)&address, sizeof address) == 0 &&
              listen(listener, 1) == 0 &&
              pthread_create(&server, NULL, serve, (void *)answers) == 0);
    RW_AUTO_FREE char *endpoint = rw_format("unix://%s", address.sun_path);
    return rw_daemon_connect(kind, endpoint, &connected, &err);
}

/* The requests that it got, a line each. */
static const char *finish(void)
{
    shutdown(listener, SHUT_RDWR);
    pthread_join(server, NULL);
    rw_daemon_free(RW_TAKE(connected));
    return rw_buf_text(&requests);
}

Test(daemon, pulls_one_tag_in_the_daemons_own_api_version)
{
    const char *const *answers =
        RW_ARGV(VERSION, NO_IMAGE, OK "{\"status\":\"Pulling\"}\r\n",
                OK "{\"Id\":\"sha256:11\",\"RepoDigests\":[\"box:5000/geth@sha256:22\"]}");
    RW_AUTO_FREE char *digest = NULL;
    assert_ok(connect_to(RW_DOCKER, answers));
    assert_ok(rw_image_fetch(connected, "box:5000/geth", "if-not-present", &digest, &err));
    cr_assert_str_eq(digest, "sha256:22");
    cr_assert_str_eq(finish(), "GET /_ping\n"
                               "GET /v1.52/images/box:5000/geth/json\n"
                               "POST /v1.52/images/create?fromImage=box%3A5000%2Fgeth%3Alatest\n"
                               "GET /v1.52/images/box:5000/geth/json\n");
}

Test(daemon, pulls_nothing_that_is_present_unless_told_to)
{
    const char *const *answers = RW_ARGV(VERSION, OK "{\"Id\":\"11\",\"RepoDigests\":[]}");
    RW_AUTO_FREE char *digest = NULL;
    assert_ok(connect_to(RW_DOCKER, answers));
    assert_ok(rw_image_fetch(connected, "geth", "missing", &digest, &err));
    cr_assert_str_eq(digest, "sha256:11");
    cr_assert_null(strstr(finish(), "POST"));
}

Test(daemon, a_failed_pull_fails_although_an_old_image_is_there)
{
    const char *const *answers = RW_ARGV(
        VERSION, OK "{\"status\":\"Downloading\"}\n{\"errorDetail\":{\"message\":\"disk full\"}}",
        OK "{\"stream\":\"Copying\"}\n{\"error\":\"bad digest\"}\n",
        "HTTP/1.0 200 OK\r\nContent-Length: 999\r\n\r\n{\"status\":\"Downloading\"}\n",
        OK "{\"Id\":\"sha256:11\"}");
    char *digest = NULL;
    assert_ok(connect_to(RW_DOCKER, answers));
    assert_fails_with(rw_image_fetch(connected, "a:1", "always", &digest, &err),
                      "pulling a:1: disk full");
    assert_fails_with(rw_image_fetch(connected, "a:1", "always", &digest, &err), "bad digest");
    assert_fails_with(rw_image_fetch(connected, "a:1", "always", &digest, &err), "pulling a:1");
    cr_assert_null(strstr(finish(), "/json"));
}

Test(daemon, refuses_an_old_podman)
{
    const char *const *answers =
        RW_ARGV("HTTP/1.0 200 OK\r\nApi-Version: 1.40\r\nLibpod-Api-Version: 3.4.4\r\n\r\n");
    assert_fails_with(connect_to(RW_PODMAN, answers), "Podman 3.4.4 is too old");
    finish();
}

Test(daemon, refuses_another_kind_of_server)
{
    const char *const *answers = RW_ARGV(OK "<html>");
    assert_fails_with(connect_to(RW_DOCKER, answers), "is not Docker");
    finish();
}

Test(daemon, says_how_to_start_a_missing_one)
{
    RW_AUTO_FREE char *endpoint = rw_format("unix://%s", scratch_path("none.sock"));
    setenv("CONTAINER_HOST", endpoint, 1);
    assert_fails_with(rw_daemon_connect(RW_PODMAN, NULL, &connected, &err), endpoint);
    cr_assert(strstr(err.message, "systemctl start podman.socket"));
}

Test(daemon, refuses_an_endpoint_that_is_no_local_socket)
{
    setenv("DOCKER_HOST", "ssh://me:secret@127.0.0.1", 1);
    assert_fails_with(rw_daemon_connect(RW_DOCKER, NULL, &connected, &err), "on this machine");
    cr_assert_null(strstr(err.message, "secret"));
}

/* Undoes the containers of a service that no longer listens on a socket made at that time. */
static int undo_behind(const char *socket_name, time_t made)
{
    const char *path = scratch_write(socket_name, "");
    cr_assert_eq(utime(path, &(struct utimbuf){made, made}), 0);
    RW_AUTO_FREE char *endpoint = rw_format("unix://%s", path);
    const struct rw_daemon dead = {.kind = RW_PODMAN, .endpoint = endpoint};
    struct rw_undo *undo = NULL;
    rw_undo_register(rw_daemon_undo_kinds);
    assert_ok(rw_undo_open("a test", &undo, &err));
    assert_ok(rw_daemon_undo_push(&dead, undo, "run=1", NULL, &err));
    return rw_undo_close(undo, &err);
}

Test(daemon, a_reboot_takes_the_containers_of_a_private_service_only)
{
    assert_ok(undo_behind(RW_PRIVATE_SOCKET_NAME, 0));
    assert_fails_with(undo_behind(RW_PRIVATE_SOCKET_NAME, time(NULL)), "does not answer");
    assert_fails_with(undo_behind("podman.sock", 0), "does not answer");
}
