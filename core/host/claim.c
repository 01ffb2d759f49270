#include "core/host/claim.h"

#include <fcntl.h>

static struct flock byte_of(enum rw_claim claim, short type)
{
    return (struct flock){.l_type = type, .l_start = claim, .l_len = 1};
}

int rw_claim_open(const char *dir)
{
    return open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

void rw_claim_make(int fd, enum rw_claim claim)
{
    struct flock byte = byte_of(claim, F_RDLCK);
    (void)fcntl(fd, F_OFD_SETLK, &byte);
}

void rw_claim_drop(int fd, enum rw_claim claim)
{
    struct flock byte = byte_of(claim, F_UNLCK);
    (void)fcntl(fd, F_OFD_SETLK, &byte);
}

bool rw_claim_is_contested(int fd, enum rw_claim claim)
{
    struct flock byte = byte_of(claim, F_WRLCK);
    return fcntl(fd, F_OFD_GETLK, &byte) == 0 && byte.l_type != F_UNLCK;
}
