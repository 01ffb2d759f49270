/* Where this program's own files are, and whose files it trusts. The build tree and an installation
 * have the same shape: bin/rewind-bench, lib/rewind-bench/ and share/rewind-bench/. */
#pragma once

#include "core/base/mem.h"

#include <sys/types.h>

#define RW_PLUGIN_DIR "lib/rewind-bench/plugins"
#define RW_HELPER_DIR "lib/rewind-bench"
#define RW_SHARE_DIR "share/rewind-bench"

/* `relative`, below the parent of the directory that holds this program. */
char *rw_install_path(const char *relative) RW_RETURNS_NEW;
/* Root, the user whom we run as, or the one who started us through sudo. */
bool rw_user_is_ours(uid_t uid);
