/* Learning which pages of a mapping the client drops with madvise. The kernel holds each such call
 * until we have read of it, so a thread of ours does nothing else. */
#pragma once

#include "live-rewind/ranges.h"

/* Returns a userfaultfd that tracks writes like lr->uffd, and also reports drops; or -1. */
int drops_watch(struct live *lr);
/* Comes before a rewind's own drops, each of which would otherwise wake another CPU. */
void drops_bring_reader_here(struct live *lr);
/* The addresses within `range` that were dropped since drops_forget. */
lr_ranges drops_within(struct live *lr, struct range range);
void drops_forget(struct live *lr);
void drops_free(struct live *lr);
