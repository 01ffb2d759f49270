/* Whose files we may trust. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Root, the user whom we run as, or the one who started us through sudo. */
bool rw_user_is_ours(uid_t uid);
