#include "core/base/fault.h"

#include "core/base/file.h"
#include "core/base/text.h"

#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void note_visit(const char *path, const char *point)
{
    RW_AUTO_CLOSE int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    if (fd >= 0)
        dprintf(fd, "%s\n", point);
}

/* `armed` reads POINT:VISIT:ACTION. Returns the action if this is that visit, else NULL. */
static const char *due_action(const char *armed, const char *point)
{
    static atomic_ulong visits;
    size_t length = strlen(point);
    if (strncmp(armed, point, length) != 0 || armed[length] != ':')
        return NULL;
    char *rest = NULL;
    unsigned long visit = strtoul(armed + length + 1, &rest, 10);
    return *rest == ':' && ++visits == visit ? rest + 1 : NULL;
}

int rw_fault(const char *point, struct rw_error *err)
{
    const char *log = getenv("REWIND_FAULT_LOG");
    if (log)
        note_visit(log, point);
    const char *armed = getenv("REWIND_FAULT");
    const char *action = armed ? due_action(armed, point) : NULL;
    if (!action)
        return 0;
    if (rw_streq(action, "fail"))
        return rw_fail(err, EIO, "REWIND_FAULT made the step '%s' fail", point);
    kill(getpid(), rw_streq(action, "kill") ? SIGKILL : SIGTERM);
    return 0;
}
