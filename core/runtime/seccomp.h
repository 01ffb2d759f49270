/* Denies a client io_uring, whose queues neither CRIU nor a rewind can save. `io_uring_setup` then
 * fails with ENOSYS, as on a kernel without it, and every other system call stays allowed. */
#pragma once

/* The filter as a seccomp profile in JSON, which Podman and Docker both read. */
extern const char rw_seccomp_no_io_uring_profile[];

/* Installs the filter in the calling thread, for good and for all that it starts. It is safe
 * between fork and exec. Returns 0, or -1 with errno. */
int rw_seccomp_deny_io_uring(void);
