/* A plugin runs with all of our privileges, which are often root's, so nobody else may be able to
 * change it. */
#pragma once

#include "core/base/error.h"

/* Follows `path` to its file. Fails with EPERM if that, or a folder or link on the way, can be
 * changed by anybody but root, the user who runs us (also through sudo), or somebody who could
 * replace this program anyway. So `*real_path` still names the checked file when it is opened. */
int rw_plugin_resolve_trusted(const char *path, char **real_path, struct rw_error *err);
