/* The places where a client runs: "process", "external", "podman" and "docker", behind one
 * interface. Whatever would outlive us is in the undo journal before it exists. */
#pragma once

#include "core/base/status.h"
#include "core/runtime/task.h"

/* Makes the runtimes' undo kinds known. Call it before a journal is opened or cleaned. */
void rw_runtime_register_undo(void);

/* NULL for an unknown name. Touches nothing. */
const struct rw_runtime_traits *rw_runtime_traits(const char *name);

/* Connects, and checks that the runtime can serve. Podman's socket is $CONTAINER_HOST
 * (unix://PATH), else the rootful default; Docker's is $DOCKER_HOST, else its default. Changes
 * nothing on the host. `undo` must outlast the runtime and its clients; it may be NULL if nothing
 * will be run. */
enum rw_status rw_runtime_open(const char *name, struct rw_undo *undo, struct rw_runtime **runtime,
                               struct rw_error *err);
void rw_runtime_close(struct rw_runtime *runtime); /* It takes NULL. */
/* "4.3.1"; "" where there is no daemon. */
const char *rw_runtime_version(const struct rw_runtime *runtime);

/* Has the image at hand. `pull_policy` is "never", "if-not-present" or "missing"; anything else
 * pulls. `*digest` ("sha256:...") is the caller's, and NULL where there are no images. */
int rw_runtime_fetch_image(struct rw_runtime *runtime, const char *image, const char *pull_policy,
                           char **digest, struct rw_error *err);
/* Appends a regular file of an image to `content`. ENOENT if there is none. */
int rw_runtime_read_image_file(struct rw_runtime *runtime, const char *image, const char *path,
                               struct rw_buf *content, struct rw_error *err);

/* For preflight: the executable exists, the limits can be set here. Reads only `executable`,
 * `entrypoint`, the URLs and `limits`. */
enum rw_status rw_runtime_check_launch(struct rw_runtime *runtime, const struct rw_launch *launch,
                                       struct rw_error *err);
/* For preflight: whether this host could serve the request. */
int rw_runtime_checkpoint_check(struct rw_runtime *runtime,
                                const struct rw_checkpoint_request *request, struct rw_error *err);
