/* Faults of a daemon, played by a stand-in on a Unix socket. */
#include "core/base/file.h"
#include "core/runtime/container/image.h"
#include "core/runtime/container/podman.h"
#include "core/runtime/runtime.h"
#include "tests/unit/support/scratch.h"

#include <criterion/criterion.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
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

/* One answer for each connection, in order. A tilde is sent as a NUL. */
static void *serve(void *answers)
{
    for (const char *const *answer = (const char *const *)answers; *answer; answer++) {
        RW_AUTO_CLOSE int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
        char head[4096] = "";
        if (fd < 0 || read(fd, head, sizeof head - 1) <= 0 || !strstr(head, " HTTP/"))
            break;
        rw_buf_printf(&requests, "%.*s\n", (int)(strstr(head, " HTTP/") - head), head);
        RW_AUTO_FREE char *bytes = rw_strdup(*answer);
        for (char *tilde = bytes; (tilde = strchr(tilde, '~'));)
            *tilde++ = '\0';
        rw_write_all(fd, bytes, strlen(*answer), NULL);
    }
    shutdown(listener, SHUT_RDWR);
    return NULL;
}

/* Returns its endpoint. */
static char *start_serving(const char *const answers[])
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    rw_copy_text(address.sun_path, sizeof address.sun_path, scratch_path("api.sock"));
    listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    cr_assert(listener >= 0 && bind(listener, (struct sockaddr *)&address, sizeof address) == 0 &&
              listen(listener, 1) == 0 &&
              pthread_create(&server, NULL, serve, (void *)answers) == 0);
    return rw_format("unix://%s", address.sun_path);
}

static int connect_to(enum rw_daemon_kind kind, const char *const answers[])
{
    RW_AUTO_FREE char *endpoint = start_serving(answers);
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

Test(daemon, asks_again_if_the_container_ended_while_it_was_inspected)
{
    const char *gone =
        "HTTP/1.0 500 Error\r\n\r\n{\"message\":\"read /proc/7/cgroup: no such process\"}";
    const char *found = OK "{\"Id\":\"11\"}";
    const char *const *answers = RW_ARGV(VERSION, gone, found, gone, OK);
    RW_AUTO_JSON cJSON *details = NULL;
    assert_ok(connect_to(RW_DOCKER, answers));
    assert_ok(rw_daemon_call(connected, RW_GET(&details), &err, "containers/11/json"));
    cr_assert_str_eq(rw_json_text(details, "Id"), "11");
    assert_fails_with(rw_daemon_call(connected, RW_POST(NULL, NULL), &err, "containers/11/start"),
                      "no such process");
    finish();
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

Test(daemon, waits_for_a_removal_that_is_under_way)
{
#define BUSY "HTTP/1.0 409 Conflict\r\n\r\n{\"message\":\"being removed\"}"
    const char *const *answers = RW_ARGV(VERSION, BUSY, BUSY, "HTTP/1.0 404 Not Found\r\n\r\n",
                                         "HTTP/1.0 500 Error\r\n\r\nstuck");
    assert_ok(connect_to(RW_DOCKER, answers));
    assert_ok(rw_daemon_remove_container(connected, "11", &err));
    assert_fails_with(rw_daemon_remove_container(connected, "22", &err), "500: stuck");
    finish();
}

Test(daemon, does_without_a_capability_that_docker_lacks)
{
    const char *const *answers = RW_ARGV(
        VERSION, "HTTP/1.0 400 Bad Request\r\n\r\ninvalid CapAdd: capability not supported here",
        OK "{\"Id\":\"11\"}", "HTTP/1.0 500 Error\r\n\r\nno start", OK, OK "[]");
    RW_AUTO_FREE char *endpoint = start_serving(answers);
    setenv("DOCKER_HOST", endpoint, 1);
    const struct rw_launch launch = {.image = "a", .capabilities = RW_ARGV("CAP_BPF")};
    struct rw_undo *undo = NULL;
    struct rw_runtime *runtime = NULL;
    struct rw_task *task = NULL;
    rw_runtime_register_undo();
    assert_ok(rw_undo_open("a test", &undo, &err));
    assert_ok(rw_runtime_open("docker", undo, &runtime, &err));
    assert_ok(rw_task_new(runtime, &launch, &task, &err));
    assert_fails_with(rw_task_start(task, &err), "no start");
    rw_task_free(task);
    rw_runtime_close(runtime);
    assert_ok(rw_undo_close(undo, &err));
    finish();
}

#define PODMAN(version)                                                                            \
    "HTTP/1.0 200 OK\r\nApi-Version: 1.41\r\nLibpod-Api-Version: " version "\r\n\r\n"
#define OCI_RUNTIME(about)                                                                         \
    OK "{\"host\":{\"ociRuntime\":{\"name\":\"default\",\"version\":\"" about "\"}}}"

static int choose_with_runc_installed(uint32_t pre_dump_rounds)
{
    cr_assert_eq(chmod(scratch_write("runc", ""), 0700), 0);
    setenv("PATH", scratch_dir(), 1);
    const struct rw_checkpoint_request request = {.pre_dump_rounds = pre_dump_rounds};
    return rw_podman_choose_oci_runtime(connected, &request, &err);
}

Test(daemon, judges_the_crun_of_a_podman_that_cannot_be_asked_for_runc)
{
    const char *const *answers = RW_ARGV(
        PODMAN("5.8.2"), OCI_RUNTIME("runc version 1.4.1"), OCI_RUNTIME("crun version 1.27\\n+CAP"),
        OCI_RUNTIME("crun version 1.8.1\\n+CRIU"), OCI_RUNTIME("crun version 1.8.1\\n+CRIU"),
        OCI_RUNTIME("crun version 1.26\\n+CRIU"));
    assert_ok(connect_to(RW_PODMAN, answers));
    assert_ok(choose_with_runc_installed(1));
    assert_fails_with(choose_with_runc_installed(0),
                      "cannot checkpoint: install runc, set runtime");
    assert_ok(choose_with_runc_installed(0));
    assert_fails_with(choose_with_runc_installed(1), "pre-dump does not work");
    assert_ok(choose_with_runc_installed(1));
    cr_assert_null(connected->oci_runtime);
    finish();
}

Test(daemon, asks_podman_6_for_runc)
{
    const char *const *answers = RW_ARGV(PODMAN("6.0.0"), OCI_RUNTIME("crun version 1.27\\n+CAP"));
    assert_ok(connect_to(RW_PODMAN, answers));
    assert_ok(choose_with_runc_installed(0));
    cr_assert_str_eq(connected->oci_runtime, "runc");
    finish();
}

/* Frames of Docker's log: a time of one digit, and two bytes of text. */
#define OUT(time, text) "\1~~~~~~\4" #time " " text
#define ERR(time, text) "\2~~~~~~\4" #time " " text

static int fetch_output(bool is_last)
{
    static struct rw_container_output output;
    RW_AUTO_CLOSE int to =
        open(scratch_path("log"), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    return rw_container_output_fetch(&output, connected, "11", to, is_last, &err);
}

Test(daemon, fetches_only_the_end_of_a_log_and_cuts_no_line)
{
#define LOGS "GET /v1.52/containers/11/logs?stdout=1&stderr=1&timestamps=1&tail="
    const char *const *answers = RW_ARGV(
        VERSION, OK OUT(1, "a\n") ERR(2, "bb") OUT(3, "a\n") ERR(2, "bb"),
        /* The first tail is too short. */
        OK ERR(2, "bb") ERR(2, "b\n"), OK OUT(3, "a\n") ERR(2, "bb") ERR(2, "bb") ERR(2, "b\n"),
        OK ERR(2, "b\n") OUT(4, "cc"), OK ERR(2, "b\n") OUT(4, "cc"));
    assert_ok(connect_to(RW_DOCKER, answers));
    assert_ok(fetch_output(false));
    cr_assert_str_eq(scratch_read(scratch_path("log")), "a\na\n");
    assert_ok(fetch_output(false));
    assert_ok(fetch_output(false));
    assert_ok(fetch_output(true));
    cr_assert_str_eq(scratch_read(scratch_path("log")), "a\na\nbbbbbbb\ncc");
    cr_assert_str_eq(finish(),
                     "GET /_ping\n" LOGS "all\n" LOGS "64\n" LOGS "512\n" LOGS "64\n" LOGS "64\n");
}

Test(daemon, takes_no_error_in_a_log_for_the_clients_words)
{
    const char *const *answers = RW_ARGV(VERSION, OK OUT(1, "a\n") "\3~~~~~~\5lost\n",
                                         OK "\1~~~~~~\4"
                                            "1 ");
    assert_ok(connect_to(RW_DOCKER, answers));
    assert_fails_with(fetch_output(true), "cannot read the container's log: lost");
    assert_fails_with(fetch_output(true), "ends within a record");
    cr_assert_str_eq(scratch_read(scratch_path("log")), "");
    finish();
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
