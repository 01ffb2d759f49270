/* The page faults that write tracking costs the client in a timed step. */
#pragma once

#include "live-rewind/live.h"

int tracking_faults_begin(struct live *lr);
/* Counts them. Returns RW_ASK_RETAKE if they have bent the step's time and would not happen again.
 */
int tracking_faults_end(struct live *lr);
