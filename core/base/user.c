#include "core/base/user.h"

#include "core/base/text.h"

#include <unistd.h>

bool rw_user_is_ours(uid_t uid)
{
    RW_AUTO_FREE char *number = rw_format("%u", uid);
    return uid == 0 || uid == geteuid() || rw_streq(getenv("SUDO_UID"), number);
}
