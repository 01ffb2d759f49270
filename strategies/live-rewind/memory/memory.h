/* The content of the client's memory, and which of its pages are resident. */
#pragma once

#include "live-rewind/ranges.h"

/* Needs the captured layout. `precopied` is what precopy_memory gave, or empty. */
int memory_capture(struct live *lr, const lr_ranges *precopied);
/* Needs the layout restored. Verifies as `lr->verify` says. */
int memory_restore(struct live *lr);
/* These two surround a timed step. The second counts the faults that tracking has cost the client,
 * and returns RW_ASK_RETAKE if they have bent the step's time and would not happen again. */
int memory_begin_timing(struct live *lr);
int memory_end_timing(struct live *lr);
void memory_free(struct live *lr);
