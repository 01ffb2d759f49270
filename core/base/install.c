#include "core/base/install.h"

#include "core/base/file.h"

#include <unistd.h>

char *rw_install_path(const char *relative)
{
    RW_AUTO_FREE char *program = realpath("/proc/self/exe", NULL);
    RW_AUTO_FREE char *bin = rw_path_dir(program ? program : "/usr/bin/rewind-bench");
    RW_AUTO_FREE char *prefix = rw_path_dir(bin);
    return rw_path_join(prefix, relative);
}

bool rw_user_is_ours(uid_t uid)
{
    RW_AUTO_FREE char *number = rw_format("%u", uid);
    return uid == 0 || uid == geteuid() || rw_streq(getenv("SUDO_UID"), number);
}
