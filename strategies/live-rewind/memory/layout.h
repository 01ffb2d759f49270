/* Which mappings the client has, where, and with which protections. */
#pragma once

#include "live-rewind/memory/maps.h"

struct layout {
    struct maps captured;
    struct maps now; /* It is valid from layout_survey to layout_restore. */
    uint64_t program_break;
    uint64_t locked_kb;
    bool knows_advice; /* `now` has the details of each mapping. */
    bool warned_of_advice;
    LR_ARRAY(int) held_fds;
};

/* Optional: does the slow part of layout_capture while the client still runs. */
int layout_read_ahead(struct live *lr);
/* Needs the data directory's tree. */
int layout_capture(struct live *lr);
/* Tells the tree what was written through new shared mappings, before files are restored. */
int layout_survey(struct live *lr);
/* After files are restored. Leaves calls in the queue. */
int layout_restore(struct live *lr);
int layout_verify(struct live *lr);
/* Unmaps the data directory's cached pages, so that the kernel can drop them. Needs `now`. */
int layout_release_cached(struct live *lr);
void layout_free(struct live *lr);
