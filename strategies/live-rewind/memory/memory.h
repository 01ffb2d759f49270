/* The content of the client's memory, and which of its pages are resident. */
#pragma once

#include "live-rewind/ranges.h"

/* Needs the captured layout. `precopied` is what precopy_memory gave, or empty. */
int memory_capture(struct live *lr, const lr_ranges *precopied);
/* Needs the layout restored. Verifies as `lr->verify` says. */
int memory_restore(struct live *lr);
void memory_free(struct live *lr);
