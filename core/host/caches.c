#include "core/host/caches.h"

#include "core/base/file.h"

#include <fcntl.h>
#include <unistd.h>

static const char *control_file(const char *path)
{
    return rw_has_text(path) ? path : "/proc/sys/vm/drop_caches";
}

int rw_caches_check(const char *path, struct rw_error *err)
{
    RW_AUTO_CLOSE int fd = open(control_file(path), O_WRONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd >= 0)
        return 0;
    rw_error_set_errno(err, "drop_memory_caches needs to write to %s", control_file(path));
    rw_error_append(err, "; run as root, or set runner.drop_caches_path to a writable mount of it");
    return -1;
}

int rw_caches_drop(const char *path, struct rw_error *err)
{
    sync();
    if (rw_file_set(control_file(path), "3", err) < 0)
        return rw_wrap(err, "dropping the page cache");
    return 0;
}

void rw_caches_drop_file(const char *file)
{
    RW_AUTO_CLOSE int fd = file ? open(file, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    if (fd < 0)
        return;
    (void)fdatasync(fd);
    (void)posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
}
